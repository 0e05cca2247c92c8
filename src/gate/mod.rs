//! The evidence gate.
