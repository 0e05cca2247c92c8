//! The pure decisions of matching.
