//! Runs the tests that came with findings. One that does not build, or that passes, goes back to
//! its author once.

pub(super) mod mending;
pub(super) mod running;

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use self::mending::{Mend, Reply, UNBUILT, amended};
use self::running::{Author, record, run_tests, subject};
use crate::model::claim::{DropReason, Dropped, Kind};
use crate::model::finding::{Finding, ProofResult};
use crate::prove::{OnHead, Proved, Workbench};
use crate::review::outcome::{Draft, Gap};
use crate::run::pass::{self, Answer, Pass, Step};
use crate::run::state::Status;
use crate::run::workspace::Workspace;

const CANNOT_SHOW: &str = "its author says that no test can show it here";
const MOST_SPARES: usize = 3;

/// What came of running some tests, and how much of the review's budget it took.
#[derive(Debug, Serialize, Deserialize)]
struct Round<T> {
    results: T,
    spent: Duration,
}

/// [`Pass::once`] for an effect that runs tests. All such effects of a review share one budget.
pub fn with_workbench<T: Serialize + DeserializeOwned>(
    pass: &mut Pass,
    key: &str,
    effect: impl FnOnce(&Workspace, &mut Workbench) -> Result<T>,
) -> Step<T> {
    let earlier: Vec<Round<IgnoredAny>> = pass.state().saved_under(&workbench_key(""));
    let spent: Duration = earlier.iter().map(|round| round.spent).sum();
    let round = pass.once(&workbench_key(key), |workspace| {
        let (settings, started) = (&workspace.settings.prove, Instant::now());
        let budget = settings.budget().saturating_sub(spent);
        let mut workbench = Workbench::open(&workspace.repo, settings, budget);
        workbench.include(&workspace.repo.unrecorded(&workspace.scope)?);
        Ok(Round {
            results: effect(workspace, &mut workbench)?,
            spent: started.elapsed(),
        })
    })?;
    Ok(round.results)
}

/// The name under which [`with_workbench`] saves its effect.
pub fn workbench_key(key: &str) -> String {
    format!("tests/{key}")
}

pub fn run(pass: &mut Pass, draft: &mut Draft) -> Step<()> {
    let dropped = prove(pass, "review", &mut draft.findings)?;
    draft.dropped.extend(dropped);
    Ok(())
}

/// Where a finding stands after its test has run.
struct Case {
    /// Its place in the list of findings.
    at: usize,
    proved: Proved,
    /// Why it is to be dropped, if it is.
    refuted: Option<(DropReason, String)>,
    /// What its test had done when it last went back to its author.
    went_back: Option<OnHead>,
}

/// Gives a proof to each finding that has a test and no proof yet. Takes out and returns those
/// that their own test, or their author, has refuted. `key` names the round in its jobs' keys.
pub fn prove(pass: &mut Pass, key: &str, findings: &mut Vec<Finding>) -> Step<Vec<Dropped>> {
    let mut waiting = Vec::from_iter(findings.iter().enumerate());
    waiting.retain(|(_, f)| f.test.is_some() && f.proof.result == ProofResult::NotRun);
    let (places, waiting): (Vec<usize>, Vec<&Finding>) = waiting.into_iter().unzip();
    let mut cases = Vec::new();
    for (at, proved) in places
        .into_iter()
        .zip(run_tests(pass, &waiting, Author::Reviewer)?)
    {
        cases.push(Case::new(at, proved, &findings[at]));
    }
    for case in &mut cases {
        try_spares(pass, &mut findings[case.at], case)?;
    }
    if pass.has_models() {
        // A test that was mended to build may then pass, and goes back for that too.
        for _ in 0..2 {
            ask_authors(pass, key, findings, &mut cases)?;
        }
    }

    let mut reasons = vec![None; findings.len()];
    for case in cases {
        record(&mut findings[case.at], &case.proved);
        reasons[case.at] = case.refuted;
    }
    let mut dropped = Vec::new();
    for (finding, reason) in std::mem::take(findings).into_iter().zip(reasons) {
        match reason {
            Some((reason, detail)) => dropped.push(finding.dropped(reason, detail)),
            None => findings.push(finding),
        }
    }
    Ok(dropped)
}

impl Case {
    fn new(at: usize, mut proved: Proved, finding: &Finding) -> Self {
        // A missing test comes with the test to add, so its passing refutes nothing.
        let passed = matches!(proved.on_head, OnHead::Cleared | OnHead::Missed);
        if passed && finding.kind == Kind::MissingTest {
            if proved.on_head == OnHead::Cleared {
                proved.proof.reason =
                    "the test it proposes passes on head, so it can be added".to_owned();
            }
            proved.on_head = OnHead::Other;
        }
        let refuted = (proved.on_head == OnHead::Cleared)
            .then(|| (DropReason::NotReproduced, proved.proof.reason.clone()));
        Self {
            at,
            proved,
            refuted,
            went_back: None,
        }
    }

    /// A test goes back once for not building, and once for passing.
    fn goes_back(&self) -> bool {
        match self.proved.on_head {
            OnHead::Other => false,
            OnHead::DidNotBuild => self.went_back.is_none(),
            OnHead::Cleared | OnHead::Missed => {
                matches!(self.went_back, None | Some(OnHead::DidNotBuild))
            }
        }
    }

    /// Keeps the finding whatever its test did, and adds why to the proof's reason.
    fn keep(&mut self, why: &str) {
        self.refuted = None;
        self.proved.proof.reason += &format!("; {why}");
    }
}

/// Where a merged claim's test showed nothing, the first of its group's other tests that reproduces
/// the bug takes its place. One careless test must not sink what another reviewer proved.
fn try_spares(pass: &mut Pass, finding: &mut Finding, case: &mut Case) -> Step<()> {
    let spares = std::mem::take(&mut finding.spare_tests);
    for (test, repair) in spares.into_iter().take(MOST_SPARES) {
        if case.proved.reproduced() || finding.kind == Kind::MissingTest {
            break;
        }
        let other = amended(finding, Some(test), repair.map(|repair| repair.diff));
        let mut results = run_tests(pass, &[&other], Author::Reviewer)?;
        if let Some(proved) = results.pop().filter(Proved::reproduced) {
            *case = Case::new(case.at, proved, &other);
            *finding = other;
        }
    }
    Ok(())
}

/// Sends each test that did not build, or that passed, back to its author, and acts on the reply.
fn ask_authors(
    pass: &mut Pass,
    key: &str,
    findings: &mut [Finding],
    cases: &mut [Case],
) -> Step<()> {
    let mut asked = Vec::from_iter(cases.iter_mut());
    asked.retain(|case| case.goes_back());
    let mut answers = Vec::new();
    for case in &asked {
        let (finding, proved) = (&findings[case.at], &case.proved);
        let task = Mend { finding, proved };
        answers.push(pass.ask(&task.key(key), &task));
    }

    let mut mended = Vec::new();
    for (case, answer) in asked.into_iter().zip(pass::all(answers)?) {
        let finding = &mut findings[case.at];
        case.went_back = Some(case.proved.on_head);
        match answer {
            Answer::Given(Reply::Mended { test, repair }) => {
                let other = amended(finding, test, repair);
                if subject(&other) != subject(finding) {
                    *finding = other;
                    mended.push(case);
                }
            }
            Answer::Given(Reply::Withdrawn(why)) => {
                let result = &case.proved.proof.reason;
                let reason = match case.proved.on_head {
                    OnHead::Cleared => DropReason::NotReproduced,
                    _ => DropReason::Refuted,
                };
                let detail = format!("{result}, and its author withdrew it: {why}");
                case.refuted = Some((reason, detail));
            }
            Answer::Given(Reply::CannotShow(why)) => case.keep(&format!("{CANNOT_SHOW}: {why}")),
            Answer::Missing(why) if case.refuted.is_some() => {
                case.keep(&format!("its author {why}"));
            }
            Answer::Missing(_) => {}
        }
    }
    let again = Vec::from_iter(mended.iter().map(|case| &findings[case.at]));
    for (case, proved) in mended
        .into_iter()
        .zip(run_tests(pass, &again, Author::Reviewer)?)
    {
        *case = Case {
            went_back: case.went_back,
            ..Case::new(case.at, proved, &findings[case.at])
        };
    }
    Ok(())
}

/// Returns true if the finding's author has said that no test can show it here.
pub fn cannot_be_shown(finding: &Finding) -> bool {
    finding.proof.reason.contains(CANNOT_SHOW)
}

/// A job to mend a test that was never answered is a gap, like any other job.
pub fn account_for(pass: &Pass, draft: &mut Draft) {
    for job in pass
        .state()
        .jobs
        .iter()
        .filter(|job| job.key.starts_with(UNBUILT))
    {
        let why = match &job.status {
            Status::Answered(_) => continue,
            Status::Open => "never answered",
            Status::Failed(why) => why,
        };
        let reason = format!(
            "a test that did not build was not mended: {} {why}",
            job.role
        );
        draft.gaps.push(Gap {
            files: Vec::new(),
            reason,
        });
    }
}
