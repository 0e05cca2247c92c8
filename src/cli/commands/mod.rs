//! The subcommands of `gainsay`, a file for each group.

pub mod checks;
pub mod setup;
