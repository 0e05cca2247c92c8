//! Decides whether a test proves a finding. A failure proves nothing until the same test is seen
//! to pass: on base, or on head with the finding's repair.

use std::rc::Rc;

use anyhow::Result;
use lazy_regex::regex_is_match;
use serde::{Deserialize, Serialize};

use super::outcome::{Blame, Reading};
use super::repair::Objection;
use super::sides::Sides;
use super::suite::Edit;
use super::trial::{Job, Repeats, Trial};
use super::verdict::{self, Verdict, inconclusive};
use super::workbench::{OUT_OF_TIME, Side, Workbench};
use super::{doubts, peeking};
use crate::model::claim::TestFile;
use crate::model::finding::{Location, Proof};
use crate::sys::log;

/// What a finding offers as evidence.
#[derive(Debug)]
pub struct Evidence<'a> {
    pub test: &'a TestFile,
    /// The repair's edits to head, or why its diff could not be placed.
    pub repair: Option<Result<Vec<Edit>, String>>,
    /// The code that the finding blames. The first place is the main one.
    pub cited: Vec<&'a Location>,
    /// A pass may cost the finding its place, and so must be repeated many times.
    pub may_refute: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proved {
    pub proof: Proof,
    pub on_head: OnHead,
    pub repair_verified: bool,
    /// What the test, or a nearby one, printed when the repair did not hold.
    pub repair_output: Option<String>,
}

/// How the test did on the reviewed code, as far as its author can act on that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnHead {
    /// It ran the cited code and passed every time, which speaks against the finding.
    Cleared,
    /// It passed, in a way that says nothing about the finding.
    Missed,
    DidNotBuild,
    /// It failed, or could not be run. The proof says what that shows.
    Other,
}

impl From<Proof> for Proved {
    fn from(proof: Proof) -> Self {
        Self {
            proof,
            on_head: OnHead::Other,
            repair_verified: false,
            repair_output: None,
        }
    }
}

impl Proved {
    pub fn reproduced(&self) -> bool {
        self.proof.result.reproduced()
    }

    /// Returns true if the time budget ended before its runs did.
    pub fn ran_out_of_time(&self) -> bool {
        self.proof.reason.contains(OUT_OF_TIME)
    }

    fn settle(&mut self, (result, reason): Verdict) {
        (self.proof.result, self.proof.reason) = (result, reason);
    }
}

/// One test on its way to a verdict.
pub(super) struct Inquiry<'a> {
    pub evidence: &'a Evidence<'a>,
    pub sides: Rc<Sides>,
    pub job: Job,
    pub on_head: Trial,
    pub repeats: Repeats,
}

impl Inquiry<'_> {
    pub fn timed_out(&self) -> bool {
        matches!(self.on_head.reading(), Reading::TimedOut(_))
    }

    /// Returns true if the test ran into gainsay's own time limit, which no sound test comes near.
    pub fn hangs(&self, workbench: &Workbench) -> bool {
        self.timed_out() && self.on_head.attempt.elapsed >= workbench.settings.timeout()
    }
}

impl Workbench {
    pub fn prove(&mut self, evidence: &Evidence, base: &str, head: &str) -> Result<Proved> {
        let sides = self.sides(base, head)?;
        let job = match self.job(evidence.test, &sides.head)? {
            Ok(job) => job,
            Err(reason) => return Ok(Proof::not_run(reason).into()),
        };
        let on_head = self.trial(&job, Side::Head, &sides.head)?;
        let run = self.summary(&on_head.attempt);
        let mut proved = Proved::from(Proof {
            runner: run.runner,
            sandbox: run.sandbox,
            head_output: unless_empty(run.output),
            ..Proof::not_run("")
        });
        let inquiry = Inquiry {
            repeats: repeats_for(evidence, &sides, on_head.reading()),
            evidence,
            sides,
            job,
            on_head,
        };
        let verdict = if verdict::is_pass(inquiry.on_head.reading()) {
            self.weigh_pass(&inquiry, &mut proved)?
        } else {
            self.weigh_failure(&inquiry, &mut proved)?
        };
        log::note("prove", || format!("{}: {verdict:?}", evidence.test.path));
        proved.settle(verdict);
        if let Some(stale) = self.stale_output()
            && !proved.reproduced()
            && !proved.proof.reason.contains(&stale)
        {
            proved.proof.reason += &format!("; {stale}");
        }
        Ok(proved)
    }

    /// The verdict on a test whose first run on head passed.
    fn weigh_pass(&mut self, inquiry: &Inquiry, proved: &mut Proved) -> Result<Verdict> {
        let on_head = &inquiry.on_head;
        let repeats = match inquiry.evidence.may_refute {
            true => Repeats::TO_CLEAR,
            false => inquiry.repeats,
        };
        if let Some(other) = self.dissent_from_pass(on_head, repeats, verdict::is_pass)? {
            proved.proof.head_output = self.output_of(other.clone());
            return Ok(verdict::unsteady(&other, "head"));
        }
        proved.on_head = OnHead::Missed;
        if doubts::holds_placeholder(inquiry) {
            return Ok(inconclusive(
                "the test passes on head, but holds a placeholder where the code has a secret",
            ));
        }
        if let Some(reason) = self.misses_cited_code(inquiry)? {
            return Ok(inconclusive(reason));
        }
        proved.on_head = OnHead::Cleared;
        Ok(inconclusive("its test passes on head"))
    }

    /// The verdict on a test whose first run on head did not pass.
    fn weigh_failure(&mut self, inquiry: &Inquiry, proved: &mut Proved) -> Result<Verdict> {
        let Inquiry { job, sides, .. } = inquiry;
        let reading = inquiry.on_head.reading();
        let unbuilt = matches!(reading, Reading::Unbuilt(Blame::Test, _));
        // A missing name or a wrong call is the test's own fault, unless the change made it so.
        let may_be_a_broken_caller = unbuilt && inquiry.on_head.attempt.setup.is_some();
        // A time limit is a verdict only where a repair brings the test inside it.
        let timed_out = inquiry.timed_out() && inquiry.evidence.repair.is_some();
        if unbuilt {
            proved.on_head = OnHead::DidNotBuild;
        }
        let undecided = verdict::undecided(reading, "head");
        if let Some(verdict) = &undecided
            && !may_be_a_broken_caller
            && !timed_out
        {
            return Ok(verdict.clone());
        }
        if peeking::reads_source(&job.snippet.code, sides) {
            return Ok(inconclusive(
                "the test reads the code's text instead of running it",
            ));
        }

        let on_base = self.trial(job, Side::Base, &sides.base)?;
        proved.proof.base_output = self.output_of(on_base.reading().clone());
        let picks_tests = job.runner.picks_tests();
        let passes = |base: &Reading| verdict::clears(base, reading, picks_tests);
        let passes_on_base = passes(on_base.reading());
        if !passes_on_base {
            if let Some(verdict) = undecided.filter(|_| unbuilt) {
                proved.proof.base_output = None;
                return Ok(verdict);
            }
            if inquiry.evidence.repair.is_none() {
                return Ok(verdict::needs_a_repair(on_base.reading()));
            }
        }

        if unbuilt && let Some(path) = self.test_that_was_moved_on(inquiry)? {
            return Ok(inconclusive(format!(
                "the test did not build on head, but the change rewrote its own test ({path}) to drop such calls; a test of a caller that it missed would settle it"
            )));
        }

        proved.on_head = OnHead::Other;
        if !timed_out && let Some(verdict) = self.unsteady_on_head(inquiry)? {
            return Ok(verdict);
        }

        let objection = match self.try_repair(inquiry)? {
            Ok(caveat) => {
                // After the repair's runs, so that a machine that was only busy for a while shows.
                if timed_out
                    && !inquiry.hangs(self)
                    && let Some(verdict) = self.unsteady_on_head(inquiry)?
                {
                    return Ok(verdict);
                }
                proved.repair_verified = true;
                let (result, mut reason) = match passes_on_base {
                    true => verdict::introduced(reading),
                    false => verdict::proved_by_repair(inquiry, on_base.reading()),
                };
                if let Some(caveat) = caveat {
                    reason += &format!("; {caveat}");
                }
                return Ok((result, reason));
            }
            Err(objection) => objection,
        };
        proved.repair_output = objection.output.clone();
        if !passes_on_base || timed_out {
            let fails = if timed_out { "timed out" } else { "fails" };
            let wanted = match objection.leaves_red {
                true => "a repair that makes it pass",
                false => "a repair without that fault",
            };
            return Ok(inconclusive(format!(
                "the test {fails} on head, but {}; {wanted} would settle it",
                objection.reason
            )));
        }
        // A verified repair would have made these runs needless.
        if let Some(other) = self.dissent_from_pass(&on_base, inquiry.repeats, passes)? {
            return Ok(verdict::unsteady(&other, "base"));
        }
        self.weigh_base_alone(inquiry, &objection)
    }

    /// The verdict if the test does not keep failing on head as it first did.
    fn unsteady_on_head(&mut self, inquiry: &Inquiry) -> Result<Option<Verdict>> {
        let fails_alike = |again: &Reading| verdict::fails_alike(again, inquiry.on_head.reading());
        let other = self.dissent(&inquiry.on_head, inquiry.repeats, fails_alike)?;
        Ok(other.map(|other| verdict::unsteady(&other, "head")))
    }

    /// The verdict on a test that fails on head and passes on base, with no repair to confirm it.
    fn weigh_base_alone(&mut self, inquiry: &Inquiry, objection: &Objection) -> Result<Verdict> {
        let no_repair = &objection.reason;
        let mut doubt = doubts::other_cause(self, inquiry)?;
        if doubt.is_none() && objection.leaves_red {
            let test = self.test_that_rejects_base(inquiry)?;
            doubt =
                test.map(|test| format!("the change's own test ({test}) says that base was wrong"));
        }
        if let Some(doubt) = doubt {
            return Ok(inconclusive(format!(
                "the test fails on head and passes on base, but {doubt}, and {no_repair}; a repair that makes it pass would settle it"
            )));
        }
        if self.passes_with_base_broken(inquiry)? {
            return Ok(inconclusive("the test never runs the changed code"));
        }
        let (result, mut reason) = verdict::introduced(inquiry.on_head.reading());
        if inquiry.evidence.repair.is_some() {
            reason += &format!(", but {no_repair}");
        }
        Ok((result, reason))
    }

    pub(super) fn output_of(&self, reading: Reading) -> Option<String> {
        unless_empty(self.summary(&reading.into()).output)
    }
}

fn unless_empty(output: String) -> Option<String> {
    (!output.is_empty()).then_some(output)
}

/// Asks for more runs where the test or the cited code is seen to use chance or the clock, or
/// the clock stopped the test.
fn repeats_for(evidence: &Evidence, sides: &Sides, on_head: &Reading) -> Repeats {
    let mut text = evidence.test.code.clone();
    for at in &evidence.cited {
        text += &at.excerpt.marked();
        text += sides.added.get(&at.path).map_or("", String::as_str);
    }
    let uses_chance = regex_is_match!(
        r"(?i)random|rand\b|shuffle|uuid|secrets\.|getpid|process(\.pid|::id)|\btime\.(time|perf|mono)|hrtime|\bnow\b|new Date\(\)|\bhash\(",
        &text
    );
    match uses_chance || matches!(on_head, Reading::TimedOut(_)) {
        true => Repeats::TO_PROVE_WITH_CHANCE,
        false => Repeats::TO_PROVE,
    }
}
