//! Every run that can still be told of: those with a report, and those that have none yet.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Archive, moment};
use crate::git::Repo;
use crate::model::report::{OpinionStatus, Report};
use crate::run::state::State;
use crate::run::store;

pub struct History {
    /// Newest first, like `unfinished`.
    pub reports: Vec<Report>,
    /// This worktree's runs that have no report, and can still be continued.
    pub unfinished: Vec<State>,
    /// One for each stored file that could not be read.
    pub warnings: Vec<String>,
    /// Whether a run that could not be read may be later than all of these.
    pub latest_in_doubt: bool,
}

#[derive(Debug, Serialize)]
pub struct Opinions {
    pub agreed: usize,
    pub disagreed: usize,
    pub degraded: usize,
    pub skipped: usize,
}

impl History {
    pub fn of(repo: &Repo) -> Self {
        let (mut reports, mut warnings) = Archive::of(repo).reports();
        let (states, errors) = store::recent(repo);
        warnings.extend(errors.iter().map(|error| format!("{error:#}")));
        let mut unfinished = Vec::new();
        for mut state in states {
            let stored = reports.iter().position(|report| report.run == state.id);
            // A run keeps a copy of its report, which outlives damage to the archive's.
            match (state.report.take(), stored) {
                (Some(copy), Some(index)) => reports[index] = copy,
                (Some(copy), None) => reports.push(copy),
                (None, None) if !state.is_stranded() => unfinished.push(state),
                (None, _) => {}
            }
        }
        reports.sort_by_cached_key(|report| Reverse(moment(&report.started)));
        let last_saved = store::last_saved(repo);
        let has_report = |run: &String| reports.iter().any(|report| report.run == *run);
        Self {
            latest_in_doubt: !warnings.is_empty() && !last_saved.as_ref().is_some_and(has_report),
            reports,
            unfinished,
            warnings,
        }
    }

    /// Every run's id, newest first.
    pub fn runs(&self) -> Vec<&str> {
        let reports = self
            .reports
            .iter()
            .map(|report| (&report.started, &*report.run));
        let unfinished = self
            .unfinished
            .iter()
            .map(|state| (&state.started, &*state.id));
        let mut runs: Vec<_> = reports.chain(unfinished).collect();
        runs.sort_by_cached_key(|(started, _)| Reverse(moment(started)));
        runs.into_iter().map(|(_, id)| id).collect()
    }

    pub fn opinions(&self) -> Opinions {
        let opinions = || {
            self.reports
                .iter()
                .flat_map(|report| &report.second_opinion)
        };
        let count = |status| {
            opinions()
                .filter(|opinion| opinion.status == status)
                .count()
        };
        Opinions {
            agreed: count(OpinionStatus::Agreed),
            disagreed: count(OpinionStatus::Disagreed),
            degraded: count(OpinionStatus::Degraded),
            skipped: count(OpinionStatus::Skipped),
        }
    }
}
