//! The pure decisions of deep.
