//! What holds for every kind of review: saved answers, upgrades and the debug log.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/pager.rs"]
mod pager;

mod debug_log;
mod upgrades;
