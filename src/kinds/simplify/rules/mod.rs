//! The decisions of `/simplify`: what a model proposed, where that is, and what it would take away.

pub mod answer;
pub mod fence;
pub mod place;
pub mod splice;

use serde::{Deserialize, Serialize};

use crate::model::claim::{DropReason, Dropped};
use crate::review::edit::{self, Splice};

pub const ROLE: &str = "simplifier";

/// A removal whose lines have been found in the code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: String,
    pub path: String,
    pub line: u32,
    pub summary: String,
    /// Why the code is there: nothing is removed until this can be stated.
    pub existed_for: String,
    pub safe_because: Option<String>,
    /// The first is the removal itself; the rest are what must change with it.
    pub edits: Vec<Splice>,
}

impl Proposal {
    /// Each file that it edits, once.
    pub fn paths(&self) -> Vec<&str> {
        edit::paths(&self.edits)
    }

    pub fn dropped(&self, reason: DropReason, detail: String) -> Dropped {
        Dropped {
            reason,
            detail,
            path: Some(self.path.clone()),
            line: Some(self.line),
            summary: self.summary.clone(),
            sources: vec![ROLE.to_owned()],
            id: None,
        }
    }
}
