//! Arguments, printing, exit codes and hook replies.

mod commands;
pub mod cross_review;
mod out;
pub mod tracker;

use std::process::ExitCode;

use clap::Parser;

/// Adversarial code review: models make claims, code checks them.
#[derive(Debug, Parser)]
#[command(name = "gainsay", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Checks(commands::checks::Command),
    #[command(flatten)]
    Setup(commands::setup::Command),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// Whatever it found: findings are advice, since some will be wrong.
    Finished = 0,
    CouldNotRun = 1,
    Usage = 2,
    Incomplete = 3,
}

/// A mistake in the arguments that clap cannot see. It exits with [`Exit::Usage`].
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

/// Runs the `gainsay` binary.
pub fn main() -> ExitCode {
    crate::sys::reaper::supervise();
    let result = match Cli::parse().command {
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
