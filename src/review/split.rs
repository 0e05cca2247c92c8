//! Cuts a change into parts.
