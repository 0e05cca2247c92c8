//! Everything we ask of git, through its plumbing commands.

mod objects;
mod repo;

pub use objects::TreeEntry;
pub use repo::Repo;
