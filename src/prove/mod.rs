//! Runs tests, a model's or the project's own, in sandboxed scratch copies of a commit.

mod caches;
mod doubts;
mod installed;
mod nearby;
mod neighbours;
mod outcome;
mod output;
mod peeking;
mod pins;
mod placement;
mod policy;
mod proof;
mod repair;
mod replay;
mod runner;
mod sandbox;
mod scratch;
mod sides;
mod source;
mod stale;
mod suite;
mod supply;
mod testable;
mod trial;
mod tripwire;
mod verdict;
mod workbench;

pub use outcome::{Outcome, Run};
pub use proof::{Evidence, OnHead, Proved};
pub use replay::{Replay, Replayed};
pub use sandbox::sandbox_status;
pub use suite::{Edit, Selection};
pub use workbench::Workbench;
