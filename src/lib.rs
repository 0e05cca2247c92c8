//! Adversarial code review: models make claims, code checks them.
//!
//! The product is three binaries, and their command lines are its interface. This library holds
//! their shared code and exports only their entry points.

#![cfg_attr(not(test), warn(clippy::unwrap_used))]

mod checks;
mod cli;
mod contract;
mod cross;
mod gate;
mod git;
mod kinds;
mod model;
mod plan;
mod prove;
mod report;
mod review;
mod run;
mod scrub;
mod settings;
mod setup;
mod steps;
mod syntax;
mod sys;
mod vendor;

pub use cli::cross_review::main as cross_review_main;
pub use cli::main as gainsay_main;
pub use cli::tracker::main as evidence_tracker_main;
