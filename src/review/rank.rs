//! The order of findings.
