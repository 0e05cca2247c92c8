//! The `evidence-tracker` binary: a hook when given no arguments, and two commands for people.

mod claude;
#[cfg(test)]
mod fuzz;

use std::io::{IsTerminal, Read};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

pub(super) use claude::without_lone_surrogates;

use super::{Exit, out};
use crate::gate::{self, status};
use crate::sys::paths;

/// The evidence gate: no task in a plan is ticked without evidence.
///
/// With no command, it answers one Claude Code hook event from standard input.
#[derive(Debug, Parser)]
#[command(name = "evidence-tracker", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show each task, what it needs, and what each tick rested on
    Status,
    /// Clear the evidence gathered so far in this project, or in this session when run from one
    Reset,
}

/// Runs the binary.
pub fn main() -> ExitCode {
    super::debug_log::open();
    if std::env::args_os().len() == 1 && !std::io::stdin().is_terminal() {
        return hook();
    }
    if std::env::args_os().len() == 1 {
        let _ = Cli::command().print_long_help();
        return ExitCode::from(Exit::Usage as u8);
    }
    let exit = match run(Cli::parse().command) {
        Ok(()) => Exit::Finished,
        Err(error) => {
            out::warn(&format!("error: {error:#}"));
            Exit::CouldNotRun
        }
    };
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> Result<()> {
    let dir = match paths::from_env(claude::PROJECT_DIR) {
        Some(dir) => dir,
        None => std::env::current_dir().context("could not find the current folder")?,
    };
    let session = std::env::var(claude::SESSION_ID)
        .ok()
        .filter(|id| !id.is_empty());
    out::print(&match command {
        Command::Status => status::report(&dir, session.as_deref())?,
        Command::Reset => status::reset(&dir, session.as_deref())?,
    })
}

fn hook() -> ExitCode {
    // The gate reports a panic as the cause of a refusal; a backtrace would bury that.
    std::panic::set_hook(Box::new(|_| {}));
    // With SIGXFSZ caught, a file size limit is an error to report and not our death.
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        Arc::new(AtomicBool::new(false)),
    );
    let mut stdin = std::io::stdin().lock();
    let mut input = Vec::with_capacity(16 << 10);
    let _ = (&mut stdin)
        .take(claude::MAX_EVENT_BYTES as u64 + 1)
        .read_to_end(&mut input);
    if input.len() > claude::MAX_EVENT_BYTES {
        // The host must not meet a closed pipe.
        let _ = std::io::copy(&mut stdin, &mut std::io::sink());
    }
    claude::respond(match claude::event(&input) {
        Ok(Some(event)) => gate::answer(&event),
        Ok(None) => gate::event::Reply::Pass,
        Err(reply) => reply,
    })
}
