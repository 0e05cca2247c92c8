//! An edit to a file.
