//! Runs the tests that came with findings. One that does not build goes back to its author once.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::contract::answer::{Answer as Parsed, Claim};
use crate::model::claim::{DropReason, Dropped, Kind, TestFile};
use crate::model::finding::{Finding, Proof, ProofResult};
use crate::prove::{Proved, Workbench};
use crate::review::outcome::{Draft, Gap};
use crate::review::{material, roles};
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::state::Status;
use crate::run::workspace::Workspace;
use crate::scrub::Scrubber;

const MENDING: &str = "mend-test/";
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

/// Gives a proof to each finding that has a test and no proof yet. Takes out and returns those
/// whose test passes on head. A recipe that calls it more than once gives each call its own `key`.
pub fn prove(pass: &mut Pass, key: &str, findings: &mut Vec<Finding>) -> Step<Vec<Dropped>> {
    let waiting = |f: &Finding| {
        f.test
            .clone()
            .filter(|_| f.proof.result == ProofResult::NotRun)
    };
    let numbered = findings.iter().enumerate();
    let tests: Vec<(usize, TestFile)> = numbered
        .filter_map(|(at, f)| Some((at, waiting(f)?)))
        .collect();
    let mut results = round(pass, &format!("{key}/first"), &tests)?;
    try_spares(pass, key, findings, &mut results)?;
    if pass.has_models() {
        let mended = ask_authors(pass, key, findings, &results)?;
        // The later result for a finding is applied last, and so stands.
        results.extend(round(pass, &format!("{key}/mended"), &mended)?);
        for (at, test) in mended {
            findings[at].test = Some(test);
        }
    }
    let mut passed = vec![false; findings.len()];
    for (at, result) in results {
        match result {
            // A missing test comes with the test to add, so its passing refutes nothing.
            Proved::PassedOnHead if findings[at].kind == Kind::MissingTest => {
                findings[at].proof = Proof {
                    result: ProofResult::Inconclusive,
                    ..Proof::not_run("the test it proposes passes on head, so it can be added")
                };
            }
            Proved::PassedOnHead => passed[at] = true,
            Proved::Settled(proof) | Proved::DidNotBuild(proof) => findings[at].proof = proof,
        }
    }
    let mut passed = passed.into_iter();
    let refuted = findings.extract_if(.., |_| passed.next() == Some(true));
    let dropped =
        |finding: Finding| finding.dropped(DropReason::NotReproduced, "its test passes on head");
    Ok(refuted.map(dropped).collect())
}

/// Where a merged claim's test showed nothing, the first of its group's other tests that reproduces
/// the bug takes its place. One careless test must not sink what another reviewer proved.
fn try_spares(
    pass: &mut Pass,
    key: &str,
    findings: &mut [Finding],
    results: &mut [(usize, Proved)],
) -> Step<()> {
    let shows_it = |result: &Proved| matches!(result, Proved::Settled(p) if p.result.reproduced());
    for (at, result) in results {
        let finding = &mut findings[*at];
        let spares = std::mem::take(&mut finding.spare_tests);
        for (number, (spare, _)) in spares.into_iter().enumerate().take(MOST_SPARES) {
            if shows_it(result) || finding.kind == Kind::MissingTest {
                break;
            }
            let key = format!("{key}/spare/{at}/{number}");
            let tried = round(pass, &key, &[(*at, spare.clone())])?;
            if let Some((_, proved)) = tried.into_iter().find(|(_, proved)| shows_it(proved)) {
                (finding.test, *result) = (Some(spare), proved);
            }
        }
    }
    Ok(())
}

/// A job to mend a test that was never answered is a gap, like any other job.
pub fn account_for(pass: &Pass, draft: &mut Draft) {
    for job in pass
        .state()
        .jobs
        .iter()
        .filter(|job| job.key.starts_with(MENDING))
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

fn round(pass: &mut Pass, key: &str, tests: &[(usize, TestFile)]) -> Step<Vec<(usize, Proved)>> {
    let places = tests.iter().map(|(at, _)| *at);
    if tests.is_empty() || !pass.request().run_tests {
        let skipped = |at| (at, Proved::Settled(Proof::not_run("--no-run was given")));
        return Ok(places.map(skipped).collect());
    }
    let results = with_workbench(pass, &format!("proofs/{key}"), |workspace, workbench| {
        run_all(workspace, workbench, tests)
    })?;
    Ok(places.zip(results).collect())
}

fn run_all(
    workspace: &Workspace,
    workbench: &mut Workbench,
    tests: &[(usize, TestFile)],
) -> Result<Vec<Proved>> {
    let scope = &workspace.scope;
    let mut scrubber = Scrubber::new(&workspace.settings.scrub)?;
    let mut results: Vec<Proved> = Vec::new();
    for (done, (_, test)) in tests.iter().enumerate() {
        let earlier = tests[..done].iter().position(|(_, other)| other == test);
        // A full disk costs a finding its proof, and must not cost the user the review.
        let unable = |error| Proved::Settled(Proof::not_run(format!("{error:#}")));
        let mut result = match earlier {
            Some(same) => results[same].clone(),
            None => workbench
                .prove(test, &scope.base, &scope.head)
                .unwrap_or_else(unable),
        };
        if let Proved::Settled(proof) | Proved::DidNotBuild(proof) = &mut result {
            for output in proof.head_output.iter_mut().chain(&mut proof.base_output) {
                *output = scrubber.mask_secrets(None, output);
            }
        }
        results.push(result);
    }
    Ok(results)
}

/// The tests that their authors sent in place of ones that did not build.
fn ask_authors(
    pass: &mut Pass,
    key: &str,
    findings: &[Finding],
    results: &[(usize, Proved)],
) -> Step<Vec<(usize, TestFile)>> {
    let (mut places, mut tasks) = (Vec::new(), Vec::new());
    for (at, result) in results {
        if let (Proved::DidNotBuild(proof), Some(test)) = (result, &findings[*at].test) {
            places.push(*at);
            tasks.push(Mend {
                finding: &findings[*at],
                test,
                proof,
            });
        }
    }
    let answers = pass.ask_all(&format!("{MENDING}{key}"), &tasks)?;
    let mended = |(at, answer): (usize, Answer<Option<TestFile>>)| match answer {
        Answer::Given(Some(test)) if Some(&test) != findings[at].test.as_ref() => Some((at, test)),
        _ => None,
    };
    Ok(places.into_iter().zip(answers).filter_map(mended).collect())
}

struct Mend<'a> {
    finding: &'a Finding,
    test: &'a TestFile,
    proof: &'a Proof,
}

const MEND: &str = "\
## This job is to mend a test

The review is over. You made the finding below and gave a test for it, and the test did not build, \
so it has shown nothing yet. Read the error, then look up the real names, signatures and imports in \
the code and in the project's own tests. Nothing can be installed.

";

const MEND_ANSWER: &str = "\
## Your answer

Give the whole corrected test in one fenced block whose first line is a comment with its path, \
and no findings. Change the path if that was the fault. The test must still call the real code and \
assert the right behaviour, so that it fails now because of this defect and passes once it is fixed. \
This is its last run. If you cannot write such a test, say why in a sentence and give no block.
";

impl Task for Mend<'_> {
    type Verdict = Option<TestFile>;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!([&self.finding.id, &self.test.code])
    }

    /// A second opinion's author is another vendor's model, which cannot look up the right names.
    fn role(&self) -> &str {
        let is_reader =
            |source: &&String| roles::prompt(source).is_ok() && !source.ends_with("-cross");
        self.finding
            .sources
            .iter()
            .find(is_reader)
            .map_or(roles::REVIEWER, String::as_str)
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let finding = Finding {
            test: Some(self.test.clone()),
            ..self.finding.clone()
        };
        Ok([
            MEND.to_owned(),
            material::fence("finding", &crate::contract::write_findings(&[finding])),
            "\n".to_owned(),
            material::fence(
                "error",
                self.proof.head_output.as_deref().unwrap_or_default(),
            ),
            "\n".to_owned(),
            workspace.where_to_read()?,
            MEND_ANSWER.to_owned(),
        ]
        .concat())
    }

    fn judge(&self, _: &Workspace, answer: &str) -> Result<Ruling<Option<TestFile>>> {
        let mut tests = Vec::new();
        for claim in Parsed::parse(answer).claims {
            match claim {
                Claim::Test(test) => tests.push(test),
                // An author who repeats the review must not lend this finding another's test.
                Claim::Cited(cited) if cited.summary.as_ref() == Some(&self.finding.summary) => {
                    return Ok(Ruling::Accepted(cited.test));
                }
                Claim::Cited(cited) => tests.extend(cited.test),
            }
        }
        Ok(Ruling::Accepted(tests.pop().filter(|_| tests.is_empty())))
    }
}
