//! Installing, checking and removing the plugin, in the real Claude Code.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/host.rs"]
mod host;

mod completions;
mod doctor;
mod harness;
mod install;
mod launcher;
mod marketplace;
mod support;
