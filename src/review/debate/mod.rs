//! The pure decisions of debate.
