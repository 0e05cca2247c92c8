//! Findings as the input of Claude Code's `ReportFindings` tool.

use serde_json::{Value, json};

use crate::model::change::Side;
use crate::model::finding::{Finding, ProofResult, Verdict};
use crate::model::report::Report;
use crate::review::outcome::disarm;
use crate::sys::text::{one_line, printable, shorten};

/// The tool's own limits. The text report always has every finding.
const MOST_FINDINGS: usize = 32;
const SHORT_SUMMARY: usize = 60;
const CATEGORY: usize = 40;

pub fn input(report: &Report) -> Value {
    let findings = report.findings.iter().take(MOST_FINDINGS);
    json!({ "findings": findings.map(entry).collect::<Vec<_>>() })
}

fn entry(finding: &Finding) -> Value {
    let details = super::text::details(finding).into_iter();
    let scenario: Vec<String> = details
        .map(|(label, text)| format!("{label}: {text}"))
        .collect();
    let confirmed = match finding.verdict {
        Some(verdict) => verdict == Verdict::Confirmed,
        None => finding.proof.result.reproduced(),
    };
    // In the diff, a test that fails on both sides is as often a case that new behaviour misses.
    let old = finding.proof.result == ProofResult::PreExisting && !finding.at.in_diff;
    let (mut summary, mut scenario) = (one_line(&finding.summary), scenario.join("\n"));
    disarm(&mut summary);
    disarm(&mut scenario);
    let mut entry = json!({
        "file": one_line(&finding.at.path),
        "summary": format!("{summary} [{}]", finding.id),
        "short_summary": within(&summary, SHORT_SUMMARY),
        "failure_scenario": printable(&scenario),
        "category": within(&finding.category, CATEGORY),
        "severity": if old { "pre_existing" } else { "important" },
        "verdict": if confirmed { "CONFIRMED" } else { "PLAUSIBLE" },
    });
    // A deleted line's number would point at other code in the file as it is now.
    if finding.at.side == Side::New {
        entry["line"] = finding.at.line.into();
    }
    entry
}

/// The host counts UTF-16 units.
fn within(text: &str, units: usize) -> String {
    let text = one_line(text);
    let mut cuts = (1..=units).rev().map(|chars| shorten(&text, chars));
    let fitting = cuts.find(|cut| cut.encode_utf16().count() <= units);
    fitting.unwrap_or_default().into_owned()
}
