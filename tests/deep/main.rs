//! The deep review, through the built `gainsay`, with scripted answers.

#[path = "../common/mod.rs"]
mod common;

mod angles;
mod cost;
mod fixing;
mod modes;
mod script;
mod siblings;
mod sweeps;
mod verifying;
