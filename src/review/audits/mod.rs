//! The pure decisions of audits.
