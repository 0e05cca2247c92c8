//! `apply`, the approved half of simplify; and `check-opinion`, for `scripts/check-opinion`.

use anyhow::Result;

use super::options::current_repo;
use crate::cli::{Exit, out};
use crate::kinds::simplify::{Tests, apply};
use crate::run::archive::Archive;
use crate::setup::doctor::{Status, opinion};
use crate::sys::text::{one_line, printable};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make the removals that you approve, from a report of `review --simplify`
    ///
    /// Edits the working tree and stages nothing. Changes nothing if one of their files has changed
    /// since the report, so name all the removals for one file together.
    #[command(after_help = "Example:\n  gainsay apply 3f2a1c9d0e11 8be07c")]
    Apply {
        /// A removal's id, or its first four or more characters
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },

    /// Say whether agentm's opinion `good` still matches the reviewer; exits 1 if it has drifted
    #[command(hide = true)]
    CheckOpinion,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Apply { ids } => make_removals(&ids),
            Self::CheckOpinion => check_opinion(),
        }
    }
}

fn make_removals(ids: &[String]) -> Result<Exit> {
    let repo = current_repo()?;
    let (reports, warnings) = Archive::of(&repo).reports();
    warnings.iter().for_each(|warning| out::warn(warning));
    let removals = apply::find(&reports, ids)?;
    apply::apply(&repo, &removals)?;
    for removal in removals {
        let caveat = match removal.tests {
            Tests::Passed { .. } => "",
            Tests::Unverified { .. } => " (unverified)",
        };
        let proposal = removal.proposal;
        let (id, path, summary) = (proposal.id, proposal.path, proposal.summary);
        out::print(&(one_line(&format!("Applied [{id}] in {path}{caveat}: {summary}")) + "\n"))?;
    }
    Ok(Exit::Finished)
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
