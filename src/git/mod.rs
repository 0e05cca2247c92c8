//! Everything we ask of git, through its plumbing commands.

mod amended;
mod branches;
mod bulk;
mod change;
mod forge;
mod fork;
mod generated;
mod hidden;
mod history;
mod index;
mod kinds;
mod listing;
mod notebook;
mod objects;
mod partial;
mod patch;
mod pathspec;
mod pull;
mod repo;
mod revision;
mod scratch_commit;
mod snapshot;
mod stacked;
mod stand_ins;
mod status;
mod target;
mod transient;
mod work;

pub use listing::{Listing, TreeEntry};
pub use notebook::{is_notebook, readable};
pub use repo::Repo;
pub use target::Target;
