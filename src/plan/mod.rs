//! Plans and their tasks.
