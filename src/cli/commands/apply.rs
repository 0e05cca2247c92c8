//! `check-opinion`.

use anyhow::Result;

use crate::cli::{Exit, out};
use crate::setup::doctor::{Status, opinion};
use crate::sys::text::printable;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Say whether agentm's opinion `good` still matches the reviewer; exits 1 if it has drifted
    #[command(hide = true)]
    CheckOpinion,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::CheckOpinion => check_opinion(),
        }
    }
}

fn check_opinion() -> Result<Exit> {
    let check = opinion::drift();
    let (status, exit) = match check.status {
        Status::Ok => ("ok", Exit::Finished),
        Status::Skipped => ("skipped", Exit::Finished),
        Status::Warning | Status::Problem => ("drift", Exit::CouldNotRun),
    };
    let remedy = check.remedy.map(|remedy| format!("fix: {remedy}\n"));
    let said = format!("{status}: {}\n{}", check.detail, remedy.unwrap_or_default());
    out::print(&printable(&said))?;
    Ok(exit)
}
