//! Has a model write a test and a repair for the worst findings that have no proof. It sees what
//! they really did, and may try again. Whatever goes wrong here, the findings stay as they were.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::proofs::mending::{FIELDS, Reply, amended, shown};
use super::proofs::running::{Author, record, run_tests, subject};
use super::proofs::{cannot_be_shown, with_workbench};
use crate::contract::prompt;
use crate::contract::records::{self, Form};
use crate::model::change::Change;
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Priority, ProofResult};
use crate::prove::{OnHead, Proved};
use crate::review::material;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::sys::log;
use crate::sys::text::fingerprint;

pub const ROLE: &str = "prover";

const MOST_CALLS: usize = 3;
const FINDINGS_A_CALL: usize = 10;
/// Past this many bytes the diff is left out of the job, and the model reads the files.
const LARGEST_DIFF: usize = 60_000;

const FORM: Form = Form {
    headers: &[("finding", &["finding"])],
    fields: FIELDS,
};

/// A finding that the prover is working on.
struct Attempt {
    /// Its place in the list of findings.
    at: usize,
    /// The finding, with the latest test and repair.
    finding: Finding,
    /// What came of those, if they have run.
    proved: Option<Proved>,
    done: bool,
}

/// Tries to prove the P0 to P2 findings that are not reproduced, in at most three calls.
pub fn run(pass: &mut Pass, findings: &mut [Finding]) -> Step<()> {
    if !pass.has_models() || !pass.request().run_tests {
        return Ok(());
    }
    let mut attempts = attempts(pass, findings)?;
    for call in 1..=MOST_CALLS {
        let open = attempts.iter_mut().filter(|attempt| !attempt.done);
        let mut open = Vec::from_iter(open.take(FINDINGS_A_CALL));
        if open.is_empty() {
            break;
        }
        let task = Prove {
            attempts: open.iter().map(|attempt| &**attempt).collect(),
            call,
        };
        let Answer::Given(replies) = pass.ask(&format!("prove/{call}"), &task)? else {
            break;
        };
        // With nothing new to show it, another call would get the same answer.
        if replies.is_empty() {
            break;
        }
        let mut tried = Vec::new();
        for attempt in &mut open {
            if let Some(reply) = replies.get(&subject(&attempt.finding))
                && attempt.take(reply.clone(), &mut findings[attempt.at])
            {
                tried.push(attempt);
            }
        }
        let candidates = Vec::from_iter(tried.iter().map(|attempt| &attempt.finding));
        let results = run_tests(pass, &candidates, Author::Prover)?;
        let is_out_of_time = results.iter().any(Proved::ran_out_of_time);
        for (attempt, proved) in tried.into_iter().zip(results) {
            attempt.weigh(proved, &mut findings[attempt.at]);
        }
        if is_out_of_time {
            break;
        }
    }
    Ok(())
}

/// The findings to work on, worst first: those that need a proof, where a test can be run.
fn attempts(pass: &mut Pass, findings: &[Finding]) -> Step<Vec<Attempt>> {
    let mut attempts = Vec::new();
    for (at, finding) in findings.iter().enumerate() {
        if needs_a_proof(finding) {
            let has_run = finding.proof.result != ProofResult::NotRun;
            attempts.push(Attempt {
                at,
                finding: finding.clone(),
                proved: has_run.then(|| finding.proof.clone().into()),
                done: false,
            });
        }
    }
    attempts.sort_by_key(|attempt| attempt.finding.priority);
    let mut paths = Vec::from_iter(attempts.iter().map(|a| a.finding.at.path.as_str()));
    paths.sort_unstable();
    paths.dedup();
    if paths.is_empty() {
        return Ok(attempts);
    }
    let key = format!("prover/testable/{}", fingerprint(&paths));
    let testable: Vec<String> = with_workbench(pass, &key, |workspace, workbench| {
        let scope = &workspace.scope;
        let found = workbench.testable(&paths, &scope.base, &scope.head);
        log::note("prover", || format!("testable: {found:?} of {paths:?}"));
        Ok(found.unwrap_or_default())
    })?;
    attempts.retain(|attempt| testable.contains(&attempt.finding.at.path));
    Ok(attempts)
}

fn needs_a_proof(finding: &Finding) -> bool {
    finding.priority.is_some_and(|own| own <= Priority::P2)
        && finding.kind != Kind::MissingTest
        && !finding.proof.result.reproduced()
        && !cannot_be_shown(finding)
}

impl Attempt {
    /// Takes in the model's reply, and returns true if there is a new test or repair to run.
    fn take(&mut self, reply: Reply, original: &mut Finding) -> bool {
        let remark = match reply {
            Reply::Mended { test, repair } => {
                let next = amended(&self.finding, test, repair);
                let is_new = next.test.is_some() && subject(&next) != subject(&self.finding);
                self.done = !is_new && self.proved.is_some();
                self.finding = next;
                return is_new;
            }
            Reply::Withdrawn(why) => {
                let cleared = self
                    .proved
                    .as_ref()
                    .filter(|p| p.on_head == OnHead::Cleared);
                if cleared.is_some() {
                    original.proof.result = ProofResult::Inconclusive;
                    original.proof.reason = "a test written for it passes on head".to_owned();
                }
                format!("the prover doubts it: {why}")
            }
            Reply::CannotShow(why) => format!("the prover could write no test: {why}"),
        };
        original.proof.reason += &format!("; {remark}");
        self.done = true;
        false
    }

    /// Hands the test and repair to the finding if they proved it, and otherwise keeps the result
    /// for the next call.
    fn weigh(&mut self, proved: Proved, original: &mut Finding) {
        self.done = proved.reproduced();
        if proved.reproduced() {
            original.test = self.finding.test.clone();
            if proved.repair_verified {
                original.repair = self.finding.repair.clone();
            }
            record(original, &proved);
        }
        self.proved = Some(proved);
    }
}

struct Prove<'a> {
    attempts: Vec<&'a Attempt>,
    call: usize,
}

impl Prove<'_> {
    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.attempts.iter().map(|attempt| &attempt.finding)
    }
}

impl Task for Prove<'_> {
    /// By each finding's subject.
    type Verdict = BTreeMap<String, Reply>;

    fn role(&self) -> &str {
        ROLE
    }

    /// The order counts, since the answer refers to the findings by number.
    fn subject(&self) -> Value {
        self.findings().map(subject).collect()
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let mut paths = Vec::from_iter(self.findings().map(|finding| finding.at.path.clone()));
        paths.sort_unstable();
        paths.dedup();
        let mut text = format!("## Try {} of {MOST_CALLS}\n\n", self.call);
        for (number, attempt) in (1..).zip(&self.attempts) {
            let finding = shown(&attempt.finding, attempt.proved.as_ref());
            text += &format!("### Finding {number}\n\n{finding}\n");
        }
        let whole = workspace.change()?;
        let mut part = Change::default();
        part.files
            .extend(paths.iter().flat_map(|path| whole.file(path)).cloned());
        part.files.retain(|file| file.skipped.is_none());
        let diff = material::numbered(&part);
        if !diff.is_empty() && diff.len() <= LARGEST_DIFF {
            let diff = material::fence("diff", &diff);
            text += &format!("## What the change did to these files\n\n{diff}\n");
        }
        text += &super::runner_note::section(workspace, &paths)?;
        Ok(text + &workspace.where_to_read()? + prompt!("proofs/prover-answer"))
    }

    /// Nothing is sent back, since that would cost a call. What cannot be read is passed over.
    fn judge(&self, _: &Workspace, answer: &str) -> Result<Ruling<Self::Verdict>> {
        let findings = Vec::from_iter(self.findings());
        let mut records = records::read(answer, &FORM);
        if records.is_empty() && findings.len() == 1 {
            records.push(records::read_one(answer, FIELDS));
        }
        let mut replies = BTreeMap::new();
        for record in &records {
            let number = record.number.or((findings.len() == 1).then_some(1));
            if let Some(finding) = number.and_then(|n| findings.get(n.checked_sub(1)?))
                && let Some(reply) = Reply::read(record, finding)
            {
                replies.insert(subject(finding), reply);
            }
        }
        Ok(Ruling::Accepted(replies))
    }
}
