//! A saved review: jobs go out, answers come in, and a report comes last.
//!
//! A recipe is an ordinary function that asks for jobs and effects through a [`pass::Pass`]. The run
//! saves only what came back, and calls the recipe again from its start whenever it needs the next
//! jobs, a job's text or a ruling on an answer. So a run can be killed at any point and resumed
//! without repeating a call. The engine names no kind of review and no step.

pub mod archive;
pub mod host;
pub mod kind;
mod lifecycle;
pub mod pass;
mod recipe;
pub mod reopen;
pub mod snapshot;
pub mod spec;
pub mod state;
pub mod store;
pub mod subject;
pub mod workspace;

pub use lifecycle::{Progress, Receipt, Run};
