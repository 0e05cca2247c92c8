//! Arguments, printing, exit codes and hook replies.

mod commands;
pub mod cross_review;
mod debug_log;
mod format;
mod hook;
mod out;
mod progress;
mod terminal;
pub mod tracker;

use std::process::ExitCode;

use clap::Parser;

use crate::model::usage::UsageError;

const AFTER_HELP: &str = "Examples:
  gainsay install                 add the plugin to Claude Code
  gainsay review --with claude    review this branch, with its uncommitted work
  gainsay review                  only the checks that need no model

Exit codes: 0 finished, whatever was found; 1 could not run; 2 usage error; 3 incomplete;
4 `verify` found a proven bug.";

/// Adversarial code review: models make claims, code checks them.
#[derive(Debug, Parser)]
#[command(name = "gainsay", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Review(commands::review::Command),
    #[command(flatten)]
    Jobs(commands::jobs::Command),
    Ticket(commands::ticket::Ticket),
    #[command(flatten)]
    History(commands::history::Command),
    #[command(flatten)]
    Replay(commands::replay::Command),
    #[command(flatten)]
    Doubt(commands::doubt::Command),
    #[command(flatten)]
    Apply(commands::apply::Command),
    #[command(flatten)]
    Checks(commands::checks::Command),
    #[command(flatten)]
    Setup(commands::setup::Command),
    /// Answer one of Claude Code's hook events, given on stdin
    #[command(hide = true)]
    Hook,
    /// Answer a second-opinion job, for `cross-review --job`
    #[command(hide = true)]
    SecondOpinion(commands::second_opinion::Carry),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// Whatever it found: findings are advice, since some will be wrong.
    Finished = 0,
    CouldNotRun = 1,
    Usage = 2,
    Incomplete = 3,
    /// `verify` found a proven bug.
    Unfixed = 4,
}

/// Runs the `gainsay` binary.
pub fn main() -> ExitCode {
    crate::sys::reaper::supervise();
    debug_log::open();
    let result = match Cli::parse().command {
        Command::Review(command) => command.run(),
        Command::Jobs(command) => command.run(),
        Command::Ticket(command) => command.run(),
        Command::History(command) => command.run(),
        Command::Doubt(command) => command.run(),
        Command::Apply(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Hook => hook::run(),
        Command::SecondOpinion(command) => command.run(),
        Command::Checks(command) => command.run(),
        Command::Setup(command) => command.run(),
    };
    let exit = result.unwrap_or_else(|error| {
        out::warn(&format!("error: {error:#}"));
        if error.is::<UsageError>() {
            Exit::Usage
        } else {
            Exit::CouldNotRun
        }
    });
    ExitCode::from(exit as u8)
}
