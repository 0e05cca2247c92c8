//! `apply`, for repairs and for the removals of simplify; and `check-opinion`, for `scripts/check-opinion`.

use anyhow::{Result, bail};

use super::fixing::{repair, reports};
use super::options::current_repo;
use crate::cli::{Exit, out};
use crate::git::Repo;
use crate::kinds::simplify::{Tests, apply};
use crate::model::report::Report;
use crate::model::usage::UsageError;
use crate::review::rank::claims;
use crate::run::archive::{find_finding, id_fits, typed_id};
use crate::setup::doctor::{Status, opinion};
use crate::sys::text::{one_line, printable};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Take a finding's verified repair, or make removals that `review --simplify` proposed
    ///
    /// Edits the working tree and stages nothing. Changes nothing if one of the files has changed
    /// since the report, or if what a proposal rested on no longer holds. Name all the removals for
    /// one file together.
    #[command(after_help = "Example:\n  gainsay apply 3f2a1c9d0e11 8be07c")]
    Apply {
        /// A finding's or a removal's id, or its first four or more characters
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
            Self::Apply { ids } => apply_all(&current_repo()?, &ids),
            Self::CheckOpinion => check_opinion(),
        }
    }
}

fn apply_all(repo: &Repo, typed: &[String]) -> Result<Exit> {
    let reports = reports(repo);
    let ids = typed.iter().flat_map(|ids| ids.split(',')).map(typed_id);
    let (mut findings, mut others) = (Vec::new(), Vec::new());
    for id in ids.filter(|id| !id.is_empty()) {
        let mut known = reports.iter().flat_map(|r| &r.findings).flat_map(claims);
        match known.any(|finding| id_fits(&finding.id, &id)) {
            true => findings.push(find_finding(&reports, &id)?),
            false => others.push(id),
        }
    }
    if findings.is_empty() {
        return make_removals(repo, &reports, &others);
    }
    if !others.is_empty() {
        apply::find(&reports, &others)?;
        bail!(UsageError(
            "give repairs and removals in separate commands".to_owned()
        ));
    }
    repair::apply(repo, &findings)?;
    Ok(Exit::Finished)
}

fn make_removals(repo: &Repo, reports: &[Report], ids: &[String]) -> Result<Exit> {
    let mut removals = apply::find(reports, ids)?;
    apply::apply(repo, &mut removals)?;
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
