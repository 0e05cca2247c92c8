//! Scores claims in batches, checks the scorer's excuses, and applies the gate.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{leave_unverified, named, ruling};
use crate::contract::prompt;
use crate::kinds::deep::rules::excuses::{Checked, same_failure};
use crate::kinds::deep::rules::forecast::CLAIMS_A_SCORER;
use crate::kinds::deep::rules::gate::{self, Floor};
use crate::kinds::deep::rules::scores::{self, Score};
use crate::kinds::deep::rules::showing;
use crate::model::claim::DropReason;
use crate::model::finding::{Finding, Grade};
use crate::prove::{Outcome, Selection, Workbench};
use crate::review::material::fence;
use crate::review::outcome::Draft;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::steps::proofs::with_workbench;
use crate::sys::log;
use crate::sys::text::{count, fingerprint, shorten};

const MOST_CLAIMS: usize = 10 * CLAIMS_A_SCORER;
/// A flaky test gets this many runs on base to show its failure.
const RUNS_ON_BASE: usize = 3;

struct Claim {
    finding: Finding,
    /// Why an earlier score's excuse did not hold.
    failed_excuse: Option<String>,
}

/// Takes every claim out of `batch`, and gives back those that pass, graded. The rest return to it
/// as dropped or unverified.
pub fn gate(pass: &mut Pass, key: &str, floor: Floor, batch: &mut Draft) -> Step<Vec<Finding>> {
    let mut findings = std::mem::take(&mut batch.findings);
    for finding in findings.split_off(findings.len().min(MOST_CLAIMS)) {
        let why = format!("the cap of {MOST_CLAIMS} claims to score was reached");
        leave_unverified(finding, &why, batch);
    }
    let fresh = |finding| Claim {
        finding,
        failed_excuse: None,
    };
    let mut sorter = Sorter {
        floor,
        batch,
        passed: Vec::new(),
    };
    let claims = findings.into_iter().map(fresh).collect();
    let again = sorter.round(pass, &format!("{key}/first"), claims)?;
    for claim in sorter.round(pass, &format!("{key}/again"), again)? {
        leave_unverified(claim.finding, "the scorer gave it no score", sorter.batch);
    }
    Ok(sorter.passed)
}

struct Sorter<'a> {
    floor: Floor,
    batch: &'a mut Draft,
    passed: Vec<Finding>,
}

impl Sorter<'_> {
    /// Gives back the claims that need another score.
    fn round(&mut self, pass: &mut Pass, key: &str, claims: Vec<Claim>) -> Step<Vec<Claim>> {
        let tasks: Vec<Scoring> = claims.chunks(CLAIMS_A_SCORER).map(Scoring).collect();
        let answers = pass.ask_all(&format!("score/{key}"), &tasks)?;
        let (mut scored, mut again) = (Vec::new(), Vec::new());
        for (index, claim) in claims.into_iter().enumerate() {
            match &answers[index / CLAIMS_A_SCORER] {
                Answer::Missing(why) => {
                    leave_unverified(claim.finding, &format!("the scorer {why}"), self.batch);
                }
                Answer::Given(scores) => match scores.get(&(index % CLAIMS_A_SCORER)) {
                    Some(score) => scored.push((claim, score.clone())),
                    None => again.push(claim),
                },
            }
        }
        let excuses = check_excuses(pass, key, &scored)?;
        for ((claim, score), excuse) in scored.into_iter().zip(excuses) {
            again.extend(self.sort(claim, &score, excuse));
        }
        Ok(again)
    }

    fn sort(&mut self, claim: Claim, score: &Score, excuse: Option<Checked>) -> Option<Claim> {
        let mut finding = claim.finding;
        log::note("deep", || {
            format!("{} scored {score:?}; excuse {excuse:?}", named(&finding))
        });
        let graded = match (excuse, self.grade(&finding, score)) {
            (Some(Ok(holds)), _) => Err(holds),
            (Some(Err(why)), graded) => {
                let note = format!("An excuse for {} did not hold: {why}", named(&finding));
                self.batch.notes.push(note);
                // Numbers that were lowered for an excuse would silence the claim all the same.
                if graded.is_err() {
                    let failed_excuse = Some(why);
                    return Some(Claim {
                        finding,
                        failed_excuse,
                    });
                }
                graded
            }
            (None, graded) => graded,
        };
        match graded {
            Ok(grade) => {
                finding.priority = Some(gate::priority(grade.impact));
                finding.grade = Some(grade);
                self.passed.push(finding);
            }
            Err(why) => {
                let reason = score
                    .reason
                    .iter()
                    .map(|r| format!("; {}", shorten(r, 300)));
                let detail = why + &reason.collect::<String>();
                let dropped = finding.dropped(DropReason::BelowThreshold, detail);
                self.batch.dropped.push(dropped);
            }
        }
        None
    }

    fn grade(&self, finding: &Finding, score: &Score) -> Result<Grade, String> {
        // A test that fails outranks a scorer's doubt. Only a refuter can fault the test.
        let confidence = match finding.proof.result.reproduced() {
            true => 100,
            false => score.confidence,
        };
        self.floor.check(finding, score)?;
        gate::check_confidence(confidence, score)?;
        Ok(gate::grade(finding, confidence, score.impact))
    }
}

/// Checks each claim's excuse, if it has one. A claim whose excuse has failed once gets no other.
fn check_excuses(
    pass: &mut Pass,
    key: &str,
    scored: &[(Claim, Score)],
) -> Step<Vec<Option<Checked>>> {
    if scored.iter().all(|(_, score)| score.excuse.is_none()) {
        return Ok(vec![None; scored.len()]);
    }
    let may_run = pass.request().run_tests;
    let ids = Vec::from_iter(scored.iter().map(|(claim, _)| &*claim.finding.id));
    let key = format!("deep/excuses/{key}/{}", fingerprint(&ids));
    with_workbench(pass, &key, |workspace, bench| {
        let code = workspace.code()?;
        let spec = workspace.spec.as_ref().map(|spec| &*spec.text);
        let check = |(claim, score): &(Claim, Score)| {
            let run = |path: &str, name: Option<&str>| match may_run {
                true => is_red_on_base(bench, workspace, &Selection::File { path, name }),
                false => Err("--no-run kept the test from being run on base".to_owned()),
            };
            let excuse = score.excuse.as_ref();
            let excuse = excuse.filter(|_| claim.failed_excuse.is_none());
            let checked = excuse.map(|e| e.check((&claim.finding, score), &code, spec, run));
            checked.transpose()
        };
        scored.iter().map(check).collect()
    })
}

fn is_red_on_base(bench: &mut Workbench, workspace: &Workspace, test: &Selection) -> Checked {
    let mut failure = |commit: &str| {
        let run = bench.run_suite(commit, &[], test);
        let run = run.map_err(|error| format!("the test could not be run: {error:#}"))?;
        match run.outcome {
            Outcome::Failed(names) => Ok(Some((names, run.output))),
            Outcome::Passed => Ok(None),
            Outcome::NotRun(why) => Err(format!("the test was not run: {why}")),
            _ => Err("the test did not run to a result".to_owned()),
        }
    };
    let on_head = failure(&workspace.scope.head)?;
    let mut why = "the test passes on base";
    for _ in 0..RUNS_ON_BASE {
        let Some(on_base) = failure(&workspace.scope.base)? else {
            continue;
        };
        let is_same = |(names, output): &(Vec<String>, String)| {
            same_failure((&on_base.0, &on_base.1), (names, output))
        };
        if on_head.as_ref().is_none_or(is_same) {
            return Ok("the test fails on base, and in no new way on head".to_owned());
        }
        why = "the test is red on base, but now fails in a different way";
    }
    Err(why.to_owned())
}

struct Scoring<'a>(&'a [Claim]);

impl Scoring<'_> {
    fn remarks(&self, index: usize) -> String {
        let Claim {
            finding,
            failed_excuse,
        } = &self.0[index];
        let mut remarks = showing::kind(finding);
        if finding.proof.result.reproduced() {
            let result = finding.proof.result.label();
            remarks += &prompt!("deep/scorer-reproduced").replace("{result}", result);
        }
        if let Some(why) = failed_excuse {
            remarks += prompt!("deep/scorer-failed-excuse");
            remarks += &fence("check", why);
        }
        remarks
    }
}

impl Task for Scoring<'_> {
    type Verdict = BTreeMap<usize, Score>;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(Vec::from_iter(self.0.iter().map(|claim| &claim.finding.id)))
    }

    fn label(&self) -> String {
        format!("score {}", count(self.0.len(), "claim"))
    }

    fn role(&self) -> &str {
        "scorer"
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let findings: Vec<&Finding> = self.0.iter().map(|claim| &claim.finding).collect();
        let paths: Vec<String> = findings.iter().map(|f| f.at.path.clone()).collect();
        Ok([
            workspace.where_to_read()?,
            workspace.task_and_rules(&paths)?,
            showing::change_around(workspace.change()?, &findings),
            showing::claims(&findings, |index| self.remarks(index)),
            prompt!("deep/scorer-answer").to_owned(),
        ]
        .concat())
    }

    fn judge(&self, _: &Workspace, answer: &str) -> Result<Ruling<Self::Verdict>> {
        let scores = Some(scores::read(answer, self.0.len())).filter(|all| !all.is_empty());
        let fault = "it scores no claim; give each `CLAIM n`, then `Confidence:` and `Impact:` as \
                     whole numbers from 0 to 100, each on its own line. `Excuse:` and `Latent:` \
                     take only the listed values";
        Ok(ruling(scores.ok_or_else(|| fault.to_owned())))
    }
}
