//! What a run keeps on disk. The change itself is not here: it is read again from its commits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::recipes::Recipe;
use super::spec::Spec;
use super::steps::second_opinion;
use crate::model::change::Scope;
use crate::model::claim::Dropped;
use crate::model::report::Report;
use crate::sys::stored::Stored;
use crate::vendor::Backend;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub id: String,
    pub started: String,
    pub origin: Origin,
    pub scope: Scope,
    pub request: Request,
    pub jobs: Vec<Job>,
    /// The results of effects that have run, by key.
    pub effects: BTreeMap<String, Value>,
    pub calls: u32,
    pub tokens: Option<u64>,
    pub report: Option<Report>,
}

impl Stored for State {
    const FORMAT: u32 = 1;
}

impl State {
    pub fn open_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.status == Status::Open)
    }

    /// Whether one more call fits under `--max-calls`, beside those already promised.
    pub fn can_afford_a_call(&self) -> bool {
        let promised = self.calls as usize + self.open_jobs().count();
        let limit = self.request.max_calls;
        limit.is_none_or(|limit| promised < limit as usize)
    }
}

/// Who began the run, so that `gainsay next` and the hooks find their own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub worktree: String,
    pub session: Option<String>,
    /// The host's id for the turn in which the user typed one of our commands.
    pub turn: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub recipe: Recipe,
    pub answerer: Answerer,
    pub spec: Option<Spec>,
    pub run_tests: bool,
    pub cross: second_opinion::Choice,
    pub max_calls: Option<u32>,
}

impl Request {
    pub fn new(recipe: Recipe, answerer: Answerer) -> Self {
        Self {
            recipe,
            answerer,
            spec: None,
            run_tests: true,
            cross: second_opinion::Choice::default(),
            max_calls: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answerer {
    /// Claude Code's sub-agents, or whoever calls `gainsay submit`.
    Host,
    Backend(Backend),
    /// No model is asked anything.
    Nobody,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    /// The recipe's name for it, the same on every pass.
    pub key: String,
    pub role: String,
    pub model: String,
    pub status: Status,
    /// Why its first answer went back.
    pub sent_back: Option<String>,
    /// Claims from answers that were not accepted.
    pub dropped: Vec<Dropped>,
    /// How often the host began an agent for it.
    pub dispatches: u32,
    /// The host's agents whose answer has been taken.
    pub heard_from: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Open,
    /// The task's verdict on an accepted answer.
    Answered(Value),
    Failed(String),
}
