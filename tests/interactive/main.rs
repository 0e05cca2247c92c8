//! The plugin in an interactive Claude Code, driven through tmux against a scripted API.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/coordinator.rs"]
mod coordinator;
#[path = "../common/host.rs"]
mod host;
#[path = "../common/pager.rs"]
mod pager;

mod commands;
mod fixing;
mod grants;
mod models;
mod stopping;
mod terminal;
mod view;
