//! The pure decisions of simplify.
