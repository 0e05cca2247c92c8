//! `/gainsay:code-review` and its agent, in the real Claude Code against a scripted API.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/coordinator.rs"]
mod coordinator;
#[path = "../common/host.rs"]
mod host;
#[path = "../common/pager.rs"]
mod pager;

mod code_review;
mod neighbours;
mod sessions;
mod verify;
