//! Failing runs, which hold up a task that has no Evidence line.

use std::path::Path;

use anyhow::Result;

use super::runs::{name, verdict};
use super::{Judge, Pool, Want};
use crate::gate::ledger::{Basis, Entry, Outcome, Run};
use crate::gate::runs::Tests;

/// A command whose latest run failed.
#[derive(Clone)]
pub struct Red<'a> {
    pub entry: &'a Entry<Run>,
    pub command: String,
    /// The task names it. Otherwise it is the latest run of the project's tests.
    pub is_own: bool,
}

/// Whether the run failed, and not for want of a runner or of tests.
fn is_red(run: &Run) -> bool {
    run.outcome == Outcome::Failed && run.tests != Some(Tests::None)
}

impl<'a> Judge<'a> {
    /// The failure that holds up a task with these wants: of its own command, or else of the tests.
    pub(super) fn red(&mut self, wants: &[Want]) -> Option<Red<'a>> {
        let mut found = None;
        for want in wants {
            let red = match self.reds.get(want) {
                Some(known) => known.clone(),
                None => self.red_for(want),
            };
            self.reds.insert(want.clone(), red.clone());
            match red {
                Some(own) if own.is_own => return Some(own),
                other => found = found.or(other),
            }
        }
        found
    }

    fn red_for(&self, want: &Want) -> Option<Red<'a>> {
        let entry = match want {
            Want::TestRun { .. } => self.latest_test_run().filter(|entry| is_red(&entry.what)),
            _ => {
                let ways = self.ways(want);
                let mut latest = ways.iter().flatten().filter_map(verdict);
                latest.find(|entry| is_red(&entry.what))
            }
        }?;
        Some(Red {
            entry,
            command: name(want, &entry.what),
            is_own: !matches!(want, Want::TestRun { .. }),
        })
    }

    /// The latest run of the project's tests that is known to have passed or failed.
    fn latest_test_run(&self) -> Option<&'a Entry<Run>> {
        let is_decisive = |entry: &&Entry<Run>| {
            let run = &entry.what;
            let is_green = run.outcome == Outcome::Passed && run.tests == Some(Tests::Some);
            (is_green || is_red(run) && run.tests.is_some()) && self.tests_this_project(run)
        };
        let latest = self.runs.notable.iter().filter_map(verdict);
        latest
            .filter(is_decisive)
            .max_by_key(|entry| entry.position)
    }

    /// Cuts `wants` down to what can still satisfy a task while `red` stands.
    pub(super) fn despite(&mut self, red: &Red, mut wants: Vec<Want>) -> Result<Vec<Want>> {
        let (run, after) = (&red.entry.what, red.entry.position);
        if red.is_own && run.tests.is_some() {
            // Other tests say nothing of the task's own, which would fail again on the same files.
            let changed = self.changed(Path::new(&run.dir), &run.moment, after)?;
            if changed.is_none() && !self.passed_another_way(red) {
                return Ok(Vec::new());
            }
        }
        wants.retain(Want::is_run);
        for want in &mut wants {
            if let Want::TestRun { .. } = want {
                *want = Want::TestRun { after };
            }
        }
        Ok(wants)
    }

    /// Whether the failed command has since passed behind a launcher, such as `uv run`.
    fn passed_another_way(&self, red: &Red) -> bool {
        let failed = red.entry.what.shown.as_deref().unwrap_or(&red.command);
        self.state.runs.iter().any(|entry| {
            let shown = entry.what.shown.as_deref().unwrap_or_default();
            entry.position > red.entry.position
                && entry.what.outcome == Outcome::Passed
                && shown.contains(failed)
        })
    }

    /// Pays with `red` itself, for a task that asks for a failing test.
    pub(super) fn spend_failure(&mut self, red: &Red, pool: Pool) -> Result<Option<Basis>> {
        if !self.is_in(red.entry, pool)? {
            return Ok(None);
        }
        self.spends.insert(red.entry.position);
        Ok(Some(Basis::Failure(red.command.clone())))
    }
}
