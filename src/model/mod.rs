//! The types every layer shares: a change, a model's claims about it, and the report.

pub mod change;
pub mod claim;
pub mod finding;
pub mod report;
pub mod usage;
