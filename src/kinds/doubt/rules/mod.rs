//! The rules of `/doubt`: what is handed over, how findings are classed, and when it must stop.

pub mod classing;
pub mod handover;
pub mod ledger;
pub mod summary;
