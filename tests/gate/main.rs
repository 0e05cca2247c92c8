//! The evidence gate, through the built `evidence-tracker`.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/host.rs"]
mod host;

mod agent;
mod cases;
mod evidence;
mod faults;
mod in_host;
mod naming;
mod plans;
mod properties;
mod runs;
mod shell;
mod status;
mod worktrees;
