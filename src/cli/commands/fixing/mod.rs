//! What follows a review: `verify`, `keep`, and `apply` for a repair. None calls a model.

pub mod keep;
pub mod repair;
pub mod verify;

use anyhow::Result;

use crate::cli::out;
use crate::git::Repo;
use crate::model::report::Report;
use crate::prove::Workbench;
use crate::run::archive::Archive;
use crate::run::subject::settings_at;

/// Every stored report, newest first. Warns of those that cannot be read.
pub fn reports(repo: &Repo) -> Vec<Report> {
    let (reports, warnings) = Archive::of(repo).reports();
    warnings.iter().for_each(|warning| out::warn(warning));
    reports
}

/// A workbench with the settings that the review had.
fn workbench(repo: &Repo, report: &Report) -> Result<Workbench> {
    let prove = settings_at(repo, &report.base)?.prove;
    Ok(Workbench::open(repo, &prove, prove.budget()))
}
