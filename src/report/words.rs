//! What every format says of a report and its findings. Nothing here is escaped for any of them.

use std::collections::BTreeMap;

use crate::model::claim::Dropped;
use crate::model::finding::{
    Axis, Finding, Location, Priority, Proof, ProofResult, Standing, Verdict,
};
use crate::model::report::{OpinionStatus, Outcome, Report, SecondOpinion};
use crate::review::outcome::ALL_CLEAR;
use crate::review::rank::{stated_priority, verified_repair};
use crate::sys::text::{count, one_line};

/// A list longer than this is for a program to read, and the JSON report has all of it.
pub const LONGEST_LIST: usize = 50;

/// Whether a reader needs more than the finding's one line. One that nobody ranked may be serious.
pub fn is_shown_in_full(finding: &Finding) -> bool {
    finding.proof.result.reproduced()
        || stated_priority(finding).is_none_or(|priority| priority <= Priority::P1)
}

/// A doubt's reader must class every finding, and its ledger says what comes next.
pub fn is_doubt(report: &Report) -> bool {
    report.recipe == "doubt"
}

/// The findings in their order, under each axis that a deep review keeps apart.
pub fn groups(report: &Report) -> Vec<(Option<Axis>, Vec<&Finding>)> {
    if report.recipe != "deep" {
        return vec![(None, report.findings.iter().collect())];
    }
    let mut groups = Vec::new();
    for axis in [None].into_iter().chain(Axis::ALL.map(Some)) {
        let findings = report.findings.iter();
        let on_it = findings.filter(|f| f.grade.as_ref().map(|grade| grade.axis) == axis);
        groups.push((axis, on_it.collect()));
    }
    groups
}

/// What was reviewed, with the count by priority: "branch x: 2 files, 3 findings (1 P0, 2 P2)".
pub fn subject(report: &Report) -> String {
    let mut text = report.target.clone();
    if !report.paths.is_empty() {
        text += &format!(", narrowed to {}", report.paths.join(" "));
    }
    text += &format!(": {}", count(report.files.len(), "file"));
    if !report.findings.is_empty() {
        text += &format!(", {}", count(report.findings.len(), "finding"));
    }
    text.extend(tally(report).map(|tally| format!(" ({tally})")));
    text
}

/// "1 P0, 2 P2", if any finding has a priority.
pub fn tally(report: &Report) -> Option<String> {
    let mut counts = BTreeMap::new();
    for priority in report
        .findings
        .iter()
        .filter_map(|finding| finding.priority)
    {
        *counts.entry(priority).or_insert(0) += 1;
    }
    let counts = counts.iter().map(|(p, n)| format!("{n} {}", p.label()));
    Some(Vec::from_iter(counts).join(", ")).filter(|tally| !tally.is_empty())
}

pub fn place(at: &Location) -> String {
    format!("{}:{}", at.path, at.line)
}

/// The few words that a finding's one line has room for: "reproduced", "still open".
pub fn marks(finding: &Finding) -> Vec<String> {
    let mut marks = Vec::new();
    match (finding.proof.result, finding.verdict) {
        (ProofResult::PreExisting, _) => marks.push("reproduced, also on base".to_owned()),
        (result, _) if result.reproduced() => marks.push("reproduced".to_owned()),
        (_, Some(Verdict::Confirmed)) => marks.push("confirmed".to_owned()),
        (_, Some(Verdict::Plausible)) => marks.push("plausible".to_owned()),
        (ProofResult::Inconclusive, None) => marks.push("inconclusive".to_owned()),
        _ => {}
    }
    marks.extend(finding.status.map(|status| status.label().to_owned()));
    if !finding.also_at.is_empty() {
        marks.push(count(finding.also_at.len() + 1, "place"));
    }
    if !finding.merged.is_empty() {
        marks.push(count(finding.merged.len() + 1, "claim"));
    }
    marks
}

/// What is claimed and how it was checked, as labelled lines.
pub fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let also_at = Vec::from_iter(finding.also_at.iter().map(place)).join(", ");
    let lines = [
        ("also at", Some(also_at).filter(|places| !places.is_empty())),
        ("expected", finding.expected.clone()),
        ("actual", finding.actual.clone()),
        ("reproducer", finding.reproducer.clone()),
        ("tier", finding.tier.map(tier)),
        ("priority", scores(finding)),
        ("verdict", verdict_on(finding)),
        ("rule", finding.rule.clone()),
        ("status", finding.status.map(|s| s.label().to_owned())),
        ("proof", proof(finding)),
    ];
    let mut details = Vec::new();
    for (label, text) in lines {
        details.extend(text.map(|text| (label, text)));
    }
    for other in &finding.merged {
        details.push(("same cause", format!("[{}] {}", other.id, other.summary)));
    }
    details
}

fn tier(tier: u8) -> String {
    match tier {
        1 => "1, the LLM API".to_owned(),
        2 => "2, persistence".to_owned(),
        3 => "3, system execution".to_owned(),
        other => other.to_string(),
    }
}

fn scores(finding: &Finding) -> Option<String> {
    let (grade, priority) = (finding.grade.as_ref()?, finding.priority?.label());
    Some(format!(
        "{priority}, {} (impact {}, confidence {})",
        finding.category, grade.impact, grade.confidence
    ))
}

fn verdict_on(finding: &Finding) -> Option<String> {
    let word = match finding.verdict? {
        Verdict::Confirmed => "CONFIRMED",
        Verdict::Plausible => "PLAUSIBLE",
    };
    Some(match &finding.verdict_reason {
        Some(why) => format!("{word} ({why})"),
        None => word.to_owned(),
    })
}

/// What its test did. That there was no test to run is no news.
fn proof(finding: &Finding) -> Option<String> {
    let proof = &finding.proof;
    match (proof.result, &finding.test) {
        (ProofResult::NotRun, None) if proof.reason == Proof::NO_TEST => None,
        // The proof of a missing test is a green run, which the results of a failing one misname.
        (result, None) if result.reproduced() => Some(proof.reason.clone()),
        (result, _) => Some(format!("{} ({})", result.label(), proof.reason)),
    }
}

/// The path of the finding's test, and what ran it.
pub fn test(finding: &Finding) -> Option<String> {
    let (mut text, proof) = (one_line(&finding.test.as_ref()?.path), &finding.proof);
    text.extend(proof.runner.iter().map(|name| format!(", run by {name}")));
    text.extend(
        proof
            .sandbox
            .iter()
            .map(|name| format!(", sandbox: {name}")),
    );
    Some(text)
}

/// Commands for the reader, each with what it is for. `ID` stands for any finding's id where the
/// command fits several.
pub fn next_steps(report: &Report) -> Vec<(String, &'static str)> {
    if is_doubt(report) {
        return Vec::new();
    }
    let findings = &report.findings;
    let is_open = |finding: &&Finding| finding.status != Some(Standing::Fixed);
    let ids = |fits: fn(&Finding) -> bool| {
        let mut fitting = findings.iter().filter(is_open).filter(|f| fits(f));
        let first = fitting.next()?;
        Some(
            fitting
                .next()
                .map_or(one_line(&first.id), |_| "ID".to_owned()),
        )
    };
    let proven = ids(|f| f.proof.result.reproduced() && f.test.is_some());
    let steps = [
        (
            ids(|f| !is_shown_in_full(f)).map(|id| format!("show {id}")),
            "expand a finding that has only one line",
        ),
        (
            ids(|f| verified_repair(f).is_some()).map(|id| format!("apply {id}")),
            "take its verified repair",
        ),
        (
            proven.as_ref().map(|id| format!("replay {id}")),
            "after a fix, run its test: it is fixed only when that passes",
        ),
        (
            proven.as_ref().map(|id| format!("keep {id}")),
            "add that test to the project",
        ),
        (
            ids(|_| true).map(|id| format!("dismiss {id} --not-real")),
            "if the user finds it wrong; --wont-fix if it may stay",
        ),
        (
            ids(|_| true).map(|_| "verify".to_owned()),
            "after fixing and reviewing again: is any proven bug left?",
        ),
    ];
    let steps = steps.into_iter();
    let steps = steps.filter_map(|(command, why)| Some((format!("gainsay {}", command?), why)));
    steps.collect()
}

/// The second opinion in lines. One that was skipped has just one.
pub fn second_opinion(opinion: &SecondOpinion) -> String {
    let mut text = "Second opinion".to_owned();
    text.extend(
        opinion
            .model
            .iter()
            .map(|m| format!(" from {}", one_line(m))),
    );
    if opinion.same_vendor {
        text += " (the same vendor as the first reviewer)";
    }
    text += match opinion.status {
        OpinionStatus::Agreed => ": agrees",
        OpinionStatus::Disagreed => ": disagrees",
        OpinionStatus::Degraded => ": degraded",
        OpinionStatus::Skipped => ": skipped",
    };
    match opinion.detail.as_deref().map(one_line) {
        Some(why) if opinion.status == OpinionStatus::Skipped => text += &format!(" ({why})"),
        Some(detail) => text += &format!("\n{detail}"),
        None => {}
    }
    let groups = [
        ("both found", &opinion.agreed),
        ("only the first reviewer found", &opinion.only_first),
        ("only the second opinion found", &opinion.only_second),
    ];
    for (label, ids) in groups.into_iter().filter(|(_, ids)| !ids.is_empty()) {
        text += &format!("\n  - {label}: {}", one_line(&ids.join(", ")));
    }
    text
}

pub fn fixed(finding: &Finding) -> String {
    format!(
        "[{}] {}: {}",
        finding.id,
        place(&finding.at),
        finding.summary
    )
}

pub fn dropped(claim: &Dropped) -> String {
    let place = match (&claim.path, claim.line) {
        (Some(path), Some(line)) => format!("{path}:{line}: "),
        (Some(path), None) => format!("{path}: "),
        (None, _) => String::new(),
    };
    let reason = claim.reason.label();
    format!("[{reason}] {place}{} ({})", claim.summary, claim.detail)
}

pub fn cost(report: &Report) -> String {
    let calls = count(report.calls as usize, "model call");
    let tokens = String::from_iter(report.tokens.iter().map(|n| format!(", {n} tokens")));
    format!("Run {}: {calls}{tokens}.", one_line(&report.run))
}

/// `gainsay untested` asks no model and reads no file, so a review's words would mislead.
fn untested_verdict(report: &Report) -> String {
    let found = match report.findings.len() {
        0 => "no missing test".to_owned(),
        some => count(some, "missing test"),
    };
    let besides = report
        .headline
        .iter()
        .map(|rest| format!("; {}", one_line(rest)));
    let found = found + &besides.collect::<String>();
    match report.outcome {
        Outcome::Incomplete => format!("INCOMPLETE, since some hunks were not reached: {found}."),
        _ => format!("Found {found}."),
    }
}

pub fn verdict(report: &Report) -> String {
    if report.recipe == "untested" && !report.files.is_empty() {
        return untested_verdict(report);
    }
    let reviewed = report.files.iter().filter(|file| file.reviewed).count();
    let read = format!(
        "{reviewed} of {} reviewed",
        count(report.files.len(), "file")
    );
    let reproduced = report
        .findings
        .iter()
        .filter(|f| f.proof.result.reproduced());
    let found = match (count(report.findings.len(), "finding"), reproduced.count()) {
        (found, 0) => found,
        (found, reproduced) => format!("{found}, {reproduced} reproduced"),
    };
    let found = match &report.headline {
        Some(headline) if report.findings.is_empty() => one_line(headline),
        Some(headline) => format!("{}, {found}", one_line(headline)),
        None => found,
    };
    match report.outcome {
        Outcome::Clean => format!("{ALL_CLEAR}\n{read}."),
        Outcome::Findings => format!("{found}; {read}."),
        Outcome::Incomplete => format!("INCOMPLETE, so this is no all-clear: {found}; {read}."),
        Outcome::ChecksOnly if report.files.is_empty() && report.findings.is_empty() => {
            "No changes: the change is empty, so there is nothing to review and no model was called.".to_owned()
        }
        Outcome::ChecksOnly if report.findings.iter().any(|f| f.test.is_some()) => format!("No model read this change. The built-in checks and earlier tests have {found}."),
        Outcome::ChecksOnly => format!("No model read this change. The built-in checks have {found}."),
    }
}
