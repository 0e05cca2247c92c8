//! The deep review, through the built `gainsay`, with scripted answers.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/coordinator.rs"]
mod coordinator;
#[path = "../common/host.rs"]
mod host;

mod angles;
mod cost;
mod evidence;
mod fixing;
mod in_claude_code;
mod modes;
mod ranking;
mod script;
mod siblings;
mod sweeps;
mod verifying;
