//! The arguments that several subcommands share, and the run they describe.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::second_opinion;
use crate::git::{self, Repo};
use crate::kinds;
use crate::model::change::Scope;
use crate::run::kind::{Asked, TaskLookup};
use crate::run::spec::Spec;
use crate::run::state::{Answerer, Origin, Request};
use crate::run::subject::Subject;
use crate::settings::Settings;

#[derive(Debug, clap::Args)]
pub struct Target {
    /// A commit, A..B, A...B, a branch, #N or a pull request's URL [default: the branch since it
    /// forked, with uncommitted work; on the default branch, uncommitted work or else the last commit]
    #[arg(value_name = "TARGET")]
    pub spec: Option<String>,

    /// Only what is not committed
    #[arg(long, conflicts_with_all = ["spec", "base"])]
    uncommitted: bool,

    /// Only what is staged: the index against HEAD
    #[arg(long, conflicts_with_all = ["spec", "base", "uncommitted"])]
    staged: bool,

    /// Compare with this commit, whatever the target would choose
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,

    /// Narrow the change to these paths
    #[arg(last = true, value_name = "PATH")]
    pub paths: Vec<String>,
}

impl Target {
    pub fn resolve(&self, repo: &Repo) -> Result<Scope> {
        repo.resolve(&self.as_typed())
    }

    fn as_typed(&self) -> git::Target {
        let spec = if self.uncommitted {
            Some(git::Target::UNCOMMITTED)
        } else if self.staged {
            Some(git::Target::STAGED)
        } else {
            self.spec.as_deref()
        };
        git::Target {
            spec: spec.map(str::to_owned),
            base: self.base.clone(),
            paths: self.paths.clone(),
        }
    }
}

/// What `review` and `start` both take.
#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub target: Target,

    /// A file that says what the change is meant to do
    #[arg(long = "spec", id = "spec_file", value_name = "FILE")]
    pub spec: Option<PathBuf>,

    /// Do not run the tests that come with findings
    #[arg(long)]
    pub no_run: bool,

    /// Make at most this many model calls; what is left over is reported as not covered
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_calls: Option<u32>,

    #[command(flatten)]
    pub cross: second_opinion::Flags,

    #[command(flatten)]
    kind: kinds::Flags,
}

impl Options {
    /// Pins the change and reads what bears on it. `answerer` is chosen once the settings are known.
    pub fn plan(
        &self,
        repo: &Repo,
        answerer: impl FnOnce(&Settings) -> Result<Answerer>,
    ) -> Result<(Subject, Request)> {
        let asked = Asked {
            target: self.target.as_typed(),
            has_spec: self.spec.is_some(),
        };
        let chosen = self.kind.choose(repo, &asked)?;
        let subject = Subject::read(repo, chosen.scope)?;
        let request = Request {
            answerer: answerer(&subject.settings)?,
            spec: self.task(repo, &subject, chosen.task)?,
            task_waits: chosen.task == TaskLookup::WhenNeeded,
            recipe: chosen.recipe,
            model: None,
            run_tests: !self.no_run,
            cross: self.cross.choice(&subject.settings)?,
            max_calls: self.max_calls,
        };
        Ok((subject, request))
    }

    fn task(&self, repo: &Repo, subject: &Subject, lookup: TaskLookup) -> Result<Option<Spec>> {
        match (&self.spec, lookup) {
            (Some(file), _) => Spec::read(file).map(Some),
            (None, TaskLookup::Never) => Ok(None),
            (None, TaskLookup::WhenNeeded) => Spec::find(repo, subject),
            (None, TaskLookup::AtStart) => {
                Ok(Spec::find(repo, subject)?.or_else(|| Spec::from_agentm(repo, &subject.scope)))
            }
        }
    }
}

pub fn current_repo() -> Result<Repo> {
    let dir = std::env::current_dir().context("the current folder is gone; cd into a checkout")?;
    Repo::discover(&dir)
}

pub fn origin(repo: &Repo) -> Origin {
    let session = std::env::var("CLAUDE_CODE_SESSION_ID").ok();
    Origin::new(repo, session.filter(|id| !id.is_empty()))
}
