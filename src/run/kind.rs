//! What the engine needs to know of a kind of review.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::pass::{Pass, Step};
pub use super::recipe::Recipe;
use crate::git::{Repo, Target};
use crate::model::change::Scope;
use crate::model::finding::Finding;
use crate::review::outcome::Draft;

/// Takes a run's recipe from its start to its draft report.
pub type Follow = fn(&mut Pass) -> Step<Draft>;

/// A kind of review, implemented by its options. They are saved with the run.
pub trait Kind: Serialize + DeserializeOwned {
    /// What reports call it. Two kinds may share a name if their options differ.
    const NAME: &str;

    /// A rerun is compared with earlier reviews of the same family, since those look for the same
    /// things. With `None` it is compared with nothing.
    const FAMILY: Option<&str> = Some(Self::NAME);

    fn follow(&self, pass: &mut Pass) -> Step<Draft>;

    /// Adds what rests on the final findings, those carried from an earlier review included.
    fn advise(&self, _pass: &Pass, _draft: &mut Draft) {}

    /// Returns false if this review would not have raised the finding even if it were still there.
    fn looks_for(&self, _finding: &Finding) -> bool {
        true
    }
}

impl Recipe {
    pub fn of<K: Kind>(options: &K) -> Self {
        Self(json!({ K::NAME: options }))
    }

    /// Returns the options if this is a review of kind `K`.
    pub fn options<K: Kind>(&self) -> Option<K> {
        K::deserialize(self.0.get(K::NAME)?).ok()
    }
}

/// Command-line flags that can choose a kind of review.
pub trait Choose {
    /// Returns `None` unless this kind was asked for.
    fn choose(&self, repo: &Repo, asked: &Asked) -> Result<Option<Chosen>>;
}

/// The arguments that every kind takes.
pub struct Asked {
    pub target: Target,
    pub has_spec: bool,
}

pub struct Chosen {
    pub scope: Scope,
    pub recipe: Recipe,
    pub task: TaskLookup,
}

impl Chosen {
    pub fn new(scope: Scope, options: &impl Kind) -> Self {
        Self {
            scope,
            recipe: Recipe::of(options),
            task: TaskLookup::AtStart,
        }
    }
}

/// When to find out what the change was meant to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskLookup {
    AtStart,
    /// The same jobs open with or without a task. Asking agentm takes longer than all the rest of
    /// a start, so that waits until a job's text is needed.
    WhenNeeded,
    /// The change spans many tasks.
    Never,
}
