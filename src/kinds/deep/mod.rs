//! `/deep-review`: many angles find, and every claim is merged, scored and refuted before it counts.

mod amplifying;
mod closing;
mod delivery;
mod finders;
mod fixing;
mod flags;
mod merging;
pub mod opening;
mod refuting;
pub mod rules;
mod scoring;
mod sweep;
mod view;

use serde::{Deserialize, Serialize};

pub use self::flags::Flags;
use crate::kinds::deep::rules::claims;
use crate::kinds::deep::rules::conclusion::is_confirmed_in_diff;
use crate::kinds::deep::rules::excuses::is_old_issue;
use crate::kinds::deep::rules::forecast::verifying;
use crate::kinds::deep::rules::gate::Floor;
use crate::kinds::deep::rules::mode::{Amplify, Mode};
use crate::model::claim::{self, DropReason, Dropped};
use crate::model::finding::{Finding, Verdict};
use crate::review::outcome::{Draft, Gap};
use crate::run::kind::Kind;
use crate::run::pass::{Pass, Ruling, Step};
use crate::steps::{checks, dismissals, proofs, prover, second_opinion};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub mode: Mode,
    pub min_impact: Option<u8>,
    pub amplify: Amplify,
    pub fix: bool,
    /// Ids in the branch or its commits, until a ticket is handed over.
    pub tickets: Vec<String>,
}

impl Options {
    fn floor(&self) -> Floor {
        let default = Floor::Default(self.mode.floor());
        self.min_impact.map_or(default, Floor::Explicit)
    }
}

impl Kind for Options {
    const NAME: &str = "deep";
    const FAMILY: Option<&str> = Some("code-review");

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        follow(pass, self)
    }

    fn advise(&self, pass: &Pass, draft: &mut Draft) {
        closing::advise(pass, self, draft);
    }

    fn looks_for(&self, finding: &Finding) -> bool {
        self.mode != Mode::Security
            || finding.kind == claim::Kind::Vulnerability
            || ["security", "concurrency", "contracts"].contains(&&*finding.category)
    }
}

fn follow(pass: &mut Pass, options: &Options) -> Step<Draft> {
    let mut draft = Draft {
        by_axis: true,
        ..Draft::default()
    };
    let mut fixes = None;
    if pass.has_models() {
        let mut found = finders::find(pass, options, &mut draft);
        if second_opinion::goes_last(pass) {
            let answers = found?;
            second_opinion::keep_calls(pass, verifying(draft.findings.len()))?;
            found = Ok(answers);
        }
        // Otherwise asked together, so that neither waits for the other.
        let second = second_opinion::ask(pass);
        let mut answers = found?;
        let mut second = second?;
        if let second_opinion::Opinion::Given(given) = &mut second {
            claims::screen_second_opinion(&mut given.judgement);
        }
        answers.0.push(second_opinion::merge(second, &mut draft));
        merging::merge(pass, "found", 0, answers, &mut draft)?;
        let refuted = verify(pass, "found", options, &mut draft)?;
        fixes = follow_up(pass, options, &refuted, &mut draft)?;
    }
    checks::run(pass, &mut draft)?;
    // What was dismissed during the run must be neither fixed nor a cause of the advice.
    dismissals::apply(pass, "deep/last", &mut draft)?;
    if let Some(fixes) = fixes {
        delivery::deliver(pass, fixes, &mut draft)?;
    }
    closing::close(pass, options, &mut draft)?;
    Ok(draft)
}

/// Leaves in `batch` the claims that survive, and those that could not be verified. Returns those
/// that a refuter or their own test showed to be wrong.
fn verify(pass: &mut Pass, key: &str, options: &Options, batch: &mut Draft) -> Step<Vec<Finding>> {
    let mut claims = batch.findings.clone();
    dismissals::apply(pass, &format!("deep/{key}"), batch)?;
    let passing = proofs::prove(pass, &format!("deep/{key}"), &mut batch.findings)?;
    batch.dropped.extend(passing);
    let code = pass.workspace.code()?;
    let old = batch.findings.extract_if(.., |f| is_old_issue(f, &code));
    let why = "an old issue in untouched code: its test fails on base too";
    let old = old.map(|finding| finding.dropped(DropReason::BelowThreshold, why));
    batch.dropped.extend(old);
    let passed = scoring::gate(pass, key, options.floor(), batch)?;
    refuting::try_all(pass, key, passed, batch)?;
    claims.retain(|claim| batch.dropped.iter().any(|dropped| refutes(dropped, claim)));
    Ok(claims)
}

fn refutes(dropped: &Dropped, claim: &Finding) -> bool {
    matches!(
        dropped.reason,
        DropReason::Refuted | DropReason::NotReproduced
    ) && dropped.id.as_ref() == Some(&claim.id)
}

/// Hunts the siblings of what was confirmed, proves the worst findings and stages fixes, as far as
/// the options say.
fn follow_up(
    pass: &mut Pass,
    options: &Options,
    refuted: &[Finding],
    draft: &mut Draft,
) -> Step<Option<Vec<fixing::Fix>>> {
    let ids = |findings: &[Finding], wanted: fn(&Finding) -> bool| -> Vec<String> {
        let chosen = findings.iter().filter(|finding| wanted(finding));
        chosen.map(|finding| finding.id.clone()).collect()
    };
    if options.amplify == Amplify::All {
        let confirmed = ids(&draft.findings, |f| f.verdict == Some(Verdict::Confirmed));
        amplifying::amplify(pass, options, &confirmed, refuted, draft)?;
    }
    // Before any fix, so that the fix has a test to pass.
    prove_the_worst(pass, draft)?;
    if !options.fix {
        return Ok(None);
    }
    let fixable = ids(&draft.findings, is_confirmed_in_diff);
    let mut fixes = fixing::attempt_all(pass, &fixable, draft)?;
    if options.amplify == Amplify::Fixed {
        let fixed = fixes.iter().filter(|fix| fix.staged.is_ok());
        let fixed: Vec<String> = fixed.map(|fix| fix.finding.id.clone()).collect();
        let known = draft.findings.len();
        amplifying::amplify(pass, options, &fixed, refuted, draft)?;
        let fixable = ids(&draft.findings[known..], is_confirmed_in_diff);
        fixes.extend(fixing::attempt_all(pass, &fixable, draft)?);
    }
    Ok(Some(fixes))
}

/// Has the prover write tests for what survived. As in scoring, a reproduced finding is certain.
fn prove_the_worst(pass: &mut Pass, draft: &mut Draft) -> Step<()> {
    prover::run(pass, &mut draft.findings)?;
    for finding in &mut draft.findings {
        if let (true, Some(grade)) = (finding.proof.result.reproduced(), &mut finding.grade) {
            grade.confidence = 100;
        }
    }
    Ok(())
}

/// Keeps a claim that nobody could judge, and makes the review incomplete.
fn leave_unverified(finding: Finding, why: &str, draft: &mut Draft) {
    gap(format!("{} is unverified: {why}", named(&finding)), draft);
    draft.findings.push(finding);
}

fn gap(reason: String, draft: &mut Draft) {
    let files = Vec::new();
    draft.gaps.push(Gap { files, reason });
}

/// Accepts an answer that could be read, and sends any other back with the reason.
fn ruling<V>(read: Result<V, String>) -> Ruling<V> {
    let rejected = |reason| Ruling::Rejected {
        reason,
        dropped: Vec::new(),
    };
    read.map_or_else(rejected, Ruling::Accepted)
}

fn named(finding: &Finding) -> String {
    format!("[{}] {}:{}", finding.id, finding.at.path, finding.at.line)
}

/// Appends to a list under one of the JSON report's keys.
fn record(draft: &mut Draft, key: &str, items: impl IntoIterator<Item = serde_json::Value>) {
    let list = draft.details.entry(key).or_insert(serde_json::json!([]));
    if let Some(list) = list.as_array_mut() {
        list.extend(items);
    }
}
