//! Puts the plugin into Claude Code, takes it out, and says what state it is in.

mod bundle;
pub mod doctor;
mod host;
mod install;
mod programs;
pub mod rules;

pub use bundle::{sessions_folder, start_line};
pub use install::{install, uninstall};
pub use programs::REINSTALL;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
