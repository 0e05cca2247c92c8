//! Findings as the input of Claude Code's `ReportFindings` tool.

use serde_json::{Value, json};

use super::words;
use crate::model::change::Side;
use crate::model::finding::{Finding, Priority, ProofResult, Verdict};
use crate::model::report::Report;
use crate::review::outcome::disarm;
use crate::review::rank::stated_priority;
use crate::sys::text::{one_line, printable, shorten};

/// The tool's own limits. The text report always has every finding.
const MOST_FINDINGS: usize = 32;
const SHORT_SUMMARY: usize = 60;
const CATEGORY: usize = 40;

pub fn input(report: &Report) -> Value {
    // A deep review is ordered by axis, and the limit must not cut a later axis's worst findings.
    let mut shown = Vec::from_iter(report.findings.iter().enumerate());
    shown.sort_by_key(|(_, finding)| finding.priority);
    shown.truncate(MOST_FINDINGS);
    shown.sort_by_key(|(index, _)| *index);
    json!({ "findings": Vec::from_iter(shown.into_iter().map(|(_, finding)| entry(finding))) })
}

fn entry(finding: &Finding) -> Value {
    let details = words::details(finding).into_iter();
    let scenario: Vec<String> = details
        .map(|(label, text)| format!("{label}: {text}"))
        .collect();
    let confirmed = match finding.verdict {
        Some(verdict) => verdict == Verdict::Confirmed,
        None => finding.proof.result.reproduced(),
    };
    // In the diff, a test that fails on both sides is as often a case that new behaviour misses.
    let old = finding.proof.result == ProofResult::PreExisting && !finding.at.in_diff;
    let severity = match stated_priority(finding) {
        _ if old => "pre_existing",
        Some(Priority::P3) => "nit",
        _ => "important",
    };
    let (mut summary, mut scenario) = (one_line(&headline(finding)), scenario.join("\n"));
    disarm(&mut summary);
    disarm(&mut scenario);
    let mut entry = json!({
        "file": one_line(&finding.at.path),
        "summary": format!("{summary} [{}]", finding.id),
        "short_summary": within(&summary, SHORT_SUMMARY),
        "failure_scenario": printable(&scenario),
        "category": within(&finding.category, CATEGORY),
        "severity": severity,
        "verdict": if confirmed { "CONFIRMED" } else { "PLAUSIBLE" },
    });
    // A deleted line's number would point at other code in the file as it is now.
    if finding.at.side == Side::New {
        entry["line"] = finding.at.line.into();
    }
    entry
}

/// The view shows one line until it is expanded, so the priority and the proof lead that line.
fn headline(finding: &Finding) -> String {
    let priority = finding.priority.map(Priority::label);
    let reproduced = finding.proof.result.reproduced().then_some("reproduced");
    match Vec::from_iter(priority.into_iter().chain(reproduced)).join(", ") {
        none if none.is_empty() => finding.summary.clone(),
        marks => format!("{marks}: {}", finding.summary),
    }
}

/// The host counts UTF-16 units.
fn within(text: &str, units: usize) -> String {
    let text = one_line(text);
    let mut cuts = (1..=units).rev().map(|chars| shorten(&text, chars));
    let fitting = cuts.find(|cut| cut.encode_utf16().count() <= units);
    fitting.unwrap_or_default().into_owned()
}
