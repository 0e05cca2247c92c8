//! Runs a stored test on some other state of the code.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Reading, Run};
use super::scratch::{Item, Layout};
use super::suite::Edit;
use super::trial::{Repeats, Trial};
use super::verdict;
use super::workbench::{Side, Workbench};
use crate::model::claim::TestFile;

#[derive(Debug, Clone)]
pub struct Replay {
    pub result: Replayed,
    /// The run that decided it.
    pub run: Run,
    /// The files that held the test, each with its whole text.
    pub files: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Replayed {
    /// It failed in at least one run.
    Fails,
    /// It ran, unskipped, and passed in every one of many runs.
    Passes,
    CouldNotRun(String),
}

impl Workbench {
    /// Says whether `test` fails or passes on `commit`, with `overlay` written over its files.
    pub fn replay(&mut self, test: &TestFile, commit: &str, overlay: &[Edit]) -> Result<Replay> {
        let layout = overlaid(&*self.layout(commit)?, overlay);
        let mut trial = match self.job(test, &layout)? {
            Ok(job) => self.trial(&job, Side::Head, &layout)?,
            Err(reason) => Trial::from(Reading::NotRun(reason)),
        };
        if verdict::is_pass(trial.reading())
            && let Some(other) =
                self.dissent_from_pass(&trial, Repeats::TO_CLEAR, verdict::is_pass)?
        {
            trial.attempt.reading = other;
        }
        let run = self.summary(&trial.attempt);
        let result = match &run.outcome {
            Outcome::Passed => Replayed::Passes,
            Outcome::Failed(_) => Replayed::Fails,
            Outcome::DidNotBuild => Replayed::CouldNotRun("the test did not build".to_owned()),
            Outcome::NoTests => Replayed::CouldNotRun("no test matched".to_owned()),
            Outcome::TimedOut => Replayed::CouldNotRun("the test timed out".to_owned()),
            Outcome::NotRun(reason) => Replayed::CouldNotRun(reason.clone()),
        };
        Ok(Replay {
            result,
            run,
            files: trial.files,
        })
    }
}

/// Returns `layout` with the edits made.
pub(super) fn overlaid(layout: &Layout, edits: &[Edit]) -> Layout {
    let mut layout = layout.clone();
    for edit in edits {
        match &edit.content {
            Some(content) => layout.put(&edit.path, Item::file(content)),
            None => layout.remove(&edit.path),
        }
    }
    layout
}
