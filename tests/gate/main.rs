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
mod plans;
mod properties;
mod shell;
mod status;
