//! Everything we ask of git, through its plumbing commands.

mod branches;
mod change;
mod deep_fix;
mod deep_scope;
mod export;
mod forge;
mod fork;
mod generated;
mod hidden;
mod kinds;
mod objects;
mod patch;
mod pathspec;
mod pull;
mod repo;
mod revision;
mod snapshot;
mod status;
mod target;

pub use objects::TreeEntry;
pub use repo::Repo;
pub use target::Target;
