//! The subcommands of `gainsay`, a file for each group.

pub mod apply;
pub mod audits;
pub mod checks;
pub mod debate;
pub mod deep;
pub mod doubt;
pub mod history;
pub mod jobs;
pub mod options;
pub mod replay;
pub mod review;
pub mod second_opinion;
pub mod setup;
pub mod simplify;
pub mod ticket;
