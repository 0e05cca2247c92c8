//! What the hooks remember of one Claude Code session: its reviews, and their agents at work.
//!
//! Agents run in the background, so a review spans many turns. The record is in Claude Code's own
//! folder, where sandboxed Bash cannot write itself a grant and no `cd` loses it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::run::{Run, store};
use crate::sys::fs::{self, Survives};
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::text::fingerprint;
use crate::{kinds, setup};

/// As long as the runs that it names.
const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);
/// More than the host makes at once.
const CALLS_KEPT: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    /// The one that the conversation last dealt with comes last.
    pub reviews: Vec<Review>,
    /// Background agents whose end the host has not announced yet, by the host's id.
    pub agents: BTreeMap<String, Agent>,
    /// Agents with no job whose answer has gone back once.
    pub sent_back: BTreeSet<String>,
    /// The latest Bash calls that a hook has acted on.
    pub calls: Vec<String>,
    /// The user typed a command whose run the model has yet to begin.
    pub invited: bool,
    /// Whether the findings view is ours, and not another review's.
    pub guards_view: bool,
}

impl Stored for Session {
    const FORMAT: u32 = 1;
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub run: String,
    pub worktree: PathBuf,
    pub grant: Grant,
    pub phase: Phase,
    /// The host's id for the latest turn that drove it.
    pub turn: Option<String>,
    /// The model has been told to ask the engine what comes next, and has not yet.
    pub next_is_due: bool,
    /// The user has been told where it stands, and nothing has moved since.
    pub told: bool,
    /// The agent for whose announcement a hook is advancing the run.
    pub advancing_for: Option<String>,
    /// The jobs of this round whose agents the user stopped.
    pub killed: Vec<String>,
}

/// What goes through without a permission prompt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grant {
    /// For another session's run.
    #[default]
    Nothing,
    /// Our agents' reads of the run's snapshot, for a run that the model began in the shell.
    Reads,
    /// Those, and the commands that drive the run, for one that the user began.
    Commands,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[default]
    Going,
    /// By the user, who has said nothing since.
    Stopped,
    /// Stopped, but the user has spoken since and may have asked for it to go on.
    Resumable,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub job: String,
    /// The run went on with its answer before the host announced its end.
    pub collected: bool,
}

impl Session {
    /// Returns the session's record, which is empty if it has had no review.
    pub fn read(id: Option<&str>) -> Result<Self> {
        Ok(match stored::load(&file(id)?)? {
            Loaded::Found(session) => session,
            Loaded::Missing | Loaded::SetAside(_) => Self::default(),
        })
    }

    /// Changes the record under a lock, which `change` must not hold for long.
    pub fn update<T>(id: Option<&str>, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let (folder, file) = (setup::sessions_folder()?, file(id)?);
        let _lock = fs::lock(&folder.join("lock"))
            .with_context(|| format!("could not write in {}", folder.display()))?;
        let before = Self::read(id)?;
        let mut session = before.clone();
        let result = change(&mut session);
        if before == Self::default() {
            remove_old(&folder);
        }
        if session != before {
            stored::save_to_survive(Survives::Kill, &file, &session)?;
        }
        Ok(result)
    }

    pub fn review(&self, run: &str) -> Option<&Review> {
        self.reviews.iter().find(|review| review.run == run)
    }

    pub fn review_mut(&mut self, run: &str) -> Option<&mut Review> {
        self.reviews.iter_mut().find(|review| review.run == run)
    }

    pub fn review_of_job(&self, job: &str) -> Option<&Review> {
        self.review(store::run_of(job)?)
    }

    pub fn grants_commands(&self, run: &str) -> bool {
        self.review(run)
            .is_some_and(|review| review.grant == Grant::Commands)
    }

    pub fn is_stopped(&self, job: &str) -> bool {
        self.review_of_job(job)
            .is_some_and(|review| review.phase != Phase::Going)
    }

    /// Makes `run` the review that the conversation is dealing with, in the turn `turn`.
    pub fn take_up(&mut self, run: &Run, turn: Option<&str>) -> &mut Review {
        let known = self.reviews.iter().position(|it| it.run == run.id());
        let review = match known {
            Some(index) => self.reviews.remove(index),
            None => Review {
                run: run.id().to_owned(),
                worktree: run.workspace.repo.root.clone(),
                ..Review::default()
            },
        };
        self.guards_view = true;
        self.reviews.push_mut(Review {
            phase: Phase::Going,
            turn: turn.map(str::to_owned),
            told: false,
            ..review
        })
    }

    /// Returns true for the first hook that asks about this Bash call. The host starts two for a
    /// command line that is too intricate for their `if` rules, and only one may carry it out.
    pub fn claim(&mut self, call: &str) -> bool {
        let is_first = !self.calls.iter().any(|known| known == call);
        self.calls.insert(0, call.to_owned());
        self.calls.truncate(CALLS_KEPT);
        is_first
    }

    /// Returns the jobs of `run` that agents still hold.
    pub fn at_work(&self, run: &str) -> Vec<&str> {
        let agents = self.agents.values().filter(|agent| !agent.collected);
        let jobs = agents.map(|agent| agent.job.as_str());
        jobs.filter(|job| store::run_of(job) == Some(run)).collect()
    }
}

impl Review {
    pub fn open(&self) -> Result<Run> {
        kinds::open(Repo::discover(&self.worktree)?, &self.run)
    }
}

fn file(session: Option<&str>) -> Result<PathBuf> {
    let name = fingerprint(&[session.unwrap_or_default()]);
    Ok(setup::sessions_folder()?.join(format!("{name}.json")))
}

fn remove_old(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|meta| meta.modified());
        let old = modified.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_FOR));
        if old && entry.file_name() != "lock" {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
