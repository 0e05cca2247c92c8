//! The bugs that this work's earlier reviews reproduced. Only their tests can say that they are fixed.

use std::collections::HashSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::work::{Tie, Work};
use super::{Archive, moment};
use crate::git::Repo;
use crate::model::claim::TestFile;
use crate::model::finding::{Axis, Finding, ProofResult};
use crate::model::report::Report;
use crate::prove::{Edit, Replay, Replayed, Workbench};
use crate::review::known_secrets::KnownSecrets;
use crate::review::matching::ledger::Dismissal;
use crate::review::matching::wording::Wording;
use crate::review::rank::claims;
use crate::run::reopen;
use crate::sys::log;

/// One bug, however often and in whatever words it was reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proven {
    /// As the newest review that reproduced it has it.
    pub finding: Finding,
    /// That review's id and start.
    pub run: String,
    started: String,
    /// Every id that it has gone by.
    pub ids: Vec<String>,
    /// Every test that showed it, newest first, each with the run that it was written for.
    pub tests: Vec<(TestFile, String)>,
    /// Whether the change itself was shown to cause it, and it is no sibling.
    pub is_the_changes: bool,
    /// Whether a later review has said that it was fixed.
    pub was_fixed: bool,
    is_within: bool,
}

pub fn is_proven(finding: &Finding) -> bool {
    finding.proof.result.reproduced() && finding.test.is_some()
}

/// The bugs in those of `reports`, newest first, that are of this work. Left out are dismissed
/// ones, and those that were fixed in commits which this work only builds on.
pub fn gather(
    reports: &[Report],
    work: &mut Work,
    dismissals: &[Dismissal],
) -> Result<Vec<Proven>> {
    let (mut bugs, mut fixed) = (Vec::<Proven>::new(), HashSet::new());
    for report in reports {
        if !report.findings.iter().chain(&report.fixed).any(is_proven) {
            continue;
        }
        let tie = work.tie(report)?;
        log::note("reruns", || {
            format!("run {} is tied to this work: {tie:?}", report.run)
        });
        if tie == Tie::None {
            continue;
        }
        for finding in report.findings.iter().filter(|f| is_proven(f)) {
            let known = bugs.iter().position(|bug| bug.is(finding));
            let at = known.unwrap_or_else(|| {
                bugs.push(Proven::new(finding, report, fixed.contains(&finding.id)));
                bugs.len() - 1
            });
            bugs[at].take_in(finding, &report.run, tie);
        }
        fixed.extend(report.fixed.iter().map(|finding| &finding.id));
    }
    bugs.retain(|bug| bug.is_within || !bug.was_fixed);
    bugs.retain(|bug| !dismissals.iter().any(|d| bug.is_dismissed_by(d)));
    Ok(bugs)
}

impl Proven {
    fn new(finding: &Finding, report: &Report, was_fixed: bool) -> Self {
        Self {
            finding: finding.clone(),
            run: report.run.clone(),
            started: report.started.clone(),
            ids: Vec::new(),
            tests: Vec::new(),
            is_the_changes: false,
            was_fixed,
            is_within: false,
        }
    }

    /// Whether `finding` is this bug. Only ids tell, since one file of tests can serve two findings.
    fn is(&self, finding: &Finding) -> bool {
        claims(finding).any(|claim| self.ids.contains(&claim.id))
    }

    fn take_in(&mut self, finding: &Finding, run: &str, tie: Tie) {
        self.is_within |= tie == Tie::Within;
        for claim in claims(finding) {
            if !self.ids.contains(&claim.id) {
                self.ids.push(claim.id.clone());
            }
            let Some(test) = claim.test.as_ref().filter(|_| is_proven(claim)) else {
                continue;
            };
            match self.tests.iter_mut().find(|(known, _)| known == test) {
                Some((_, written_for)) => run.clone_into(written_for),
                None => self.tests.push((test.clone(), run.to_owned())),
            }
            let is_sibling = claim
                .grade
                .as_ref()
                .is_some_and(|g| g.axis == Axis::Siblings);
            self.is_the_changes |= !is_sibling && claim.proof.result != ProofResult::PreExisting;
        }
    }

    /// A review that showed the bug after the dismissal has found that the dismissal ended.
    fn is_dismissed_by(&self, dismissal: &Dismissal) -> bool {
        let is_reworded = dismissal.anchor.path == self.finding.at.path
            && dismissal.line == self.finding.at.line
            && dismissal.is_worded_as(&Wording::of(&self.finding));
        moment(&dismissal.dismissed) > moment(&self.started)
            && (self.ids.contains(&dismissal.id) || is_reworded)
    }

    /// Runs its tests on `commit`. It fails if any does, and passes only if all do.
    pub fn replay(&self, repo: &Repo, bench: &mut Workbench, commit: &str) -> Trial {
        let mut worst = Trial::unable(None, "it has no test".to_owned());
        for (test, run) in &self.tests {
            let trial = Trial::of(test, replay(repo, bench, test, run, commit, &[]));
            if trial.result == Replayed::Fails {
                return trial;
            }
            if worst.test.is_none() || worst.result == Replayed::Passes {
                worst = trial;
            }
        }
        worst
    }
}

/// What came of a bug's tests.
#[derive(Debug)]
pub struct Trial {
    pub result: Replayed,
    /// The test that decided it.
    pub test: Option<TestFile>,
    /// Not yet masked.
    pub output: String,
}

impl Trial {
    fn of(test: &TestFile, replay: Result<Replay>) -> Self {
        match replay {
            Ok(replay) => Self {
                result: replay.result,
                test: Some(test.clone()),
                output: replay.run.output,
            },
            Err(error) => Self::unable(Some(test.clone()), format!("{error:#}")),
        }
    }

    pub fn unable(test: Option<TestFile>, reason: String) -> Self {
        Self {
            result: Replayed::CouldNotRun(reason),
            test,
            output: String::new(),
        }
    }
}

/// Runs a test that the run `run` stored, on `commit` with `overlay`.
pub fn replay(
    repo: &Repo,
    bench: &mut Workbench,
    test: &TestFile,
    run: &str,
    commit: &str,
    overlay: &[Edit],
) -> Result<Replay> {
    bench.replay(&unmasked(repo, test, run)?, commit, overlay)
}

/// A stored test with the secrets of its change back in place of their placeholders.
pub fn unmasked(repo: &Repo, test: &TestFile, run: &str) -> Result<TestFile> {
    let mut test = test.clone();
    if KnownSecrets::may_be_masked(&test.code)
        && let Some(report) = Archive::of(repo).report(run)
    {
        test.code = KnownSecrets::of(&repo.change(&reopen::scope_of(&report))?)?.unmask(&test.code);
    }
    Ok(test)
}
