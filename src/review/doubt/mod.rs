//! The pure decisions of doubt.
