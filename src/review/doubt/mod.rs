//! The rules of `/doubt`: what is handed over, how findings are classed, and when it must stop.

pub mod citation;
pub mod classing;
pub mod handover;
pub mod ledger;
pub mod summary;
