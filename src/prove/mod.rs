//! Runs tests, a model's or the project's own, in sandboxed scratch copies of a commit.

mod installed;
mod outcome;
mod output;
mod pins;
mod placement;
mod proof;
mod runner;
mod sandbox;
mod scratch;
mod source;
mod suite;
mod vacuous;
mod verdict;
mod workbench;

pub use outcome::{Outcome, Run};
pub use proof::Proved;
pub use sandbox::sandbox_status;
pub use suite::{Edit, Selection};
pub use workbench::Workbench;
