//! What a run keeps on disk. The change itself is not here: it is read again from its commits.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::recipe::Recipe;
use super::spec::Spec;
use crate::model::change::Scope;
use crate::model::claim::Dropped;
use crate::model::report::Report;
use crate::sys::stored::Stored;
use crate::vendor::Backend;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub id: String,
    /// The build that began the run. No other continues it, since recipes change between builds.
    #[serde(default)]
    pub build: String,
    pub started: String,
    pub origin: Origin,
    pub scope: Scope,
    pub request: Request,
    pub jobs: Vec<Job>,
    /// The results of effects that have run, by key.
    pub(super) effects: BTreeMap<String, Value>,
    /// What the driver has to say in the report.
    #[serde(default)]
    pub notes: Vec<String>,
    pub calls: u32,
    pub tokens: Option<u64>,
    pub report: Option<Report>,
}

impl Stored for State {
    const FORMAT: u32 = 1;
}

/// A hash of the sources and prompts that this binary was built from.
pub(super) const BUILD: &str = env!("GAINSAY_BUILD");

impl State {
    /// Returns true for an unfinished run that another build began. It cannot go on.
    pub fn is_stranded(&self) -> bool {
        self.report.is_none() && self.build != BUILD
    }

    pub fn open_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.status == Status::Open)
    }

    pub fn has_saved(&self, key: &str) -> bool {
        self.effects.contains_key(key)
    }

    /// Returns the result of the effect `key`, if it has run.
    pub fn saved<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.effects.get(key)?).ok()
    }

    /// Returns the results of the effects that have run under one step's `prefix`.
    pub fn saved_under<T: DeserializeOwned>(&self, prefix: &str) -> Vec<T> {
        let effects = self.effects.iter();
        let own = effects.filter(|(key, _)| key.starts_with(prefix));
        own.flat_map(|(_, saved)| T::deserialize(saved)).collect()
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
    /// The host's id for the turn in which a hook began it.
    pub turn: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub recipe: Recipe,
    pub answerer: Answerer,
    pub spec: Option<Spec>,
    /// Whether agentm is still to be asked for the task, once a job needs it.
    #[serde(default)]
    pub task_waits: bool,
    /// The model that `--model` names for the backend.
    #[serde(default)]
    pub model: Option<String>,
    pub run_tests: bool,
    pub cross: Choice,
    pub max_calls: Option<u32>,
}

impl Request {
    pub fn new(recipe: Recipe, answerer: Answerer) -> Self {
        Self {
            recipe,
            answerer,
            spec: None,
            task_waits: false,
            model: None,
            run_tests: true,
            cross: Choice::default(),
            max_calls: None,
        }
    }
}

/// The user's word on a second opinion.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Choice {
    #[default]
    Unsaid,
    Declined,
    /// By the standing setting.
    Never,
    Wanted(Wish),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    pub backend: Backend,
    pub model: Option<String>,
    /// Whether material that needed masking may go, under `scrub.confirm`.
    pub confirmed: bool,
    /// Whether code saw the user ask. In Claude Code a model may have written the flag.
    pub vouched: bool,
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
    /// What a person sees it called.
    #[serde(default)]
    pub label: String,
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
