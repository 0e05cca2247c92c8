//! A saved review: jobs go out, answers come in, and a report comes last.
//!
//! A recipe is an ordinary function that asks for jobs and effects through a [`pass::Pass`]. The run
//! saves only what came back, and calls the recipe again from its start whenever it needs the next
//! jobs, a job's text or a ruling on an answer. So a run can be killed at any point and resumed
//! without repeating a call, and a new recipe adds nothing to the saved format.

pub mod archive;
pub mod host;
mod lifecycle;
pub mod pass;
pub mod recipes;
pub mod reopen;
pub mod spec;
pub mod standalone;
pub mod state;
pub mod steps;
pub mod store;
pub mod subject;
pub mod sweep;
pub mod terminal;
pub mod workspace;

pub use lifecycle::{Progress, Receipt, Run};
