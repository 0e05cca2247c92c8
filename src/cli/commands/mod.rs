//! The subcommands of `gainsay`, a file for each group.

pub mod checks;
pub mod jobs;
pub mod options;
pub mod replay;
pub mod review;
pub mod second_opinion;
pub mod setup;
