//! What is installed, live and missing, each with its remedy. It changes nothing of the user's.

mod machine;
pub mod opinion;
mod plans;
mod plugin;
mod proofs;
pub mod second_opinion;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::programs::{self, Binaries};
use crate::git::Repo;
use crate::settings::{self, PROJECT_FILE, Settings};
use crate::sys::fs;

/// In the order shown. To add a check, write a function of this shape and list it here.
const EXAMINATIONS: &[fn(&Subject) -> Vec<Check>] = &[
    machine::git,
    machine::binaries,
    plugin::in_host,
    machine::as_configured,
    proofs::examine,
    plans::examine,
    second_opinion::examine,
    opinion::examine,
];

/// What every examination may look at.
struct Subject {
    binaries: Binaries,
    cwd: PathBuf,
    /// The top of the working tree, or `cwd` outside one.
    project: PathBuf,
    repo: Option<Repo>,
}

impl Subject {
    /// The text of the project's settings, as it is in the working tree.
    fn project_text(&self) -> Result<Option<String>> {
        let file = self.project.join(PROJECT_FILE);
        fs::if_present(fs::read_text(&file, settings::MAX_BYTES))
            .with_context(|| format!("could not read {}", file.display()))
    }

    fn settings(&self) -> Result<Settings> {
        let main = self
            .repo
            .as_ref()
            .map_or(&*self.project, Repo::main_checkout);
        Settings::load_for(&[&self.project, main], self.project_text()?.as_deref())
    }
}

pub fn examine() -> Result<Vec<Check>> {
    let cwd = std::env::current_dir().context("the current folder is gone; cd to another")?;
    let repo = Repo::discover(&cwd).ok();
    let subject = Subject {
        binaries: programs::binaries()?,
        project: repo.as_ref().map_or(&cwd, |repo| &repo.root).clone(),
        repo,
        cwd,
    };
    Ok(EXAMINATIONS
        .iter()
        .flat_map(|examine| examine(&subject))
        .collect())
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It could not be examined, or is optional and absent. This is never a pass.
    Skipped,
    /// It works, less well than it should.
    Warning,
    /// Some part of gainsay does not work.
    Problem,
}

impl Check {
    fn new(name: &'static str, status: Status, detail: impl Into<String>) -> Self {
        let (detail, remedy) = (detail.into(), None);
        Self {
            name,
            status,
            detail,
            remedy,
        }
    }

    fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Ok, detail)
    }

    fn skipped(name: &'static str, detail: impl Into<String>) -> Self {
        Self::new(name, Status::Skipped, detail)
    }

    fn warning(name: &'static str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(name, Status::Warning, detail).with_remedy(remedy)
    }

    fn problem(name: &'static str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(name, Status::Problem, detail).with_remedy(remedy)
    }

    fn with_remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }
}
