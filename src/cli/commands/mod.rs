//! The subcommands of `gainsay`, a file for each group.

pub mod apply;
pub mod checks;
pub mod doubt;
pub mod fixing;
pub mod history;
pub mod jobs;
pub mod options;
pub mod replay;
pub mod review;
pub mod second_opinion;
pub mod setup;
pub mod ticket;
