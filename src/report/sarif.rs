//! The report as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value, json};

use super::words::details;
use crate::model::change::Side;
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location, Priority, ProofResult, Standing, Verdict};
use crate::model::report::{Outcome, Report};
use crate::review::fingerprints;
use crate::review::outcome::disarm;
use crate::review::rank::stated_priority;
use crate::sys::text::printable;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(report: &Report) -> Value {
    let kinds: BTreeSet<Kind> = report.findings.iter().map(|finding| finding.kind).collect();
    let prints = fingerprints::of(&report.findings);
    let results = report
        .findings
        .iter()
        .zip(prints)
        .map(|(f, print)| result(f, &print));
    let degraded = report
        .second_opinion
        .iter()
        .filter_map(|opinion| opinion.detail.as_ref());
    let warnings = report
        .not_covered
        .iter()
        .chain(degraded)
        .map(|text| notification("warning", text));
    let notes = report.notes.iter().map(|text| notification("note", text));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "gainsay",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": kinds.into_iter().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                // A reader must not take an incomplete review's empty results for a clean one.
                "executionSuccessful": report.outcome != Outcome::Incomplete,
                "toolExecutionNotifications": warnings.chain(notes).collect::<Vec<_>>(),
            }],
            "results": results.collect::<Vec<_>>(),
            "properties": {
                "run": report.run, "base": report.base, "head": report.head,
                "outcome": report.outcome, "dropped": report.dropped,
            },
        }],
    })
}

fn rule(kind: Kind) -> Value {
    let description = match kind {
        Kind::Defect => "The code does not do what it should.",
        Kind::Vulnerability => "An attacker can cross a trust boundary.",
        Kind::MissingTest => "No test would notice if this behaviour changed.",
    };
    json!({ "id": kind.label(), "shortDescription": { "text": description } })
}

fn result(finding: &Finding, print: &str) -> Value {
    let at = &finding.at;
    let deleted = (at.side == Side::Old)
        .then(|| "This line was deleted; its number is the old one.".to_owned());
    let lines = details(finding)
        .into_iter()
        .map(|(label, text)| format!("{label}: {text}"));
    let text: Vec<String> = [finding.summary.clone()]
        .into_iter()
        .chain(deleted)
        .chain(lines)
        .collect();
    let mut result = json!({
        "ruleId": finding.kind.label(),
        "level": level(finding),
        "message": message(&text.join("\n")),
        "locations": [{ "physicalLocation": physical(at) }],
        "partialFingerprints": { "gainsayCode/v1": print },
        "properties": {
            "id": finding.id, "category": finding.category, "side": at.side, "inDiff": at.in_diff,
            "proof": finding.proof.result, "sources": finding.sources, "priority": finding.priority,
        },
    });
    if !finding.also_at.is_empty() {
        let places = (1..).zip(&finding.also_at);
        let places = places.map(|(id, at)| json!({ "id": id, "physicalLocation": physical(at) }));
        result["relatedLocations"] = places.collect();
    }
    if let Some(status) = finding.status {
        result["baselineState"] = if status == Standing::New {
            "new"
        } else {
            "unchanged"
        }
        .into();
    }
    result
}

/// The level of the finding's priority. One that nobody ranked goes by how well it is proven.
fn level(finding: &Finding) -> &'static str {
    let proven = matches!(
        finding.proof.result,
        ProofResult::Introduced | ProofResult::NewCode
    ) || finding.verdict == Some(Verdict::Confirmed);
    match stated_priority(finding) {
        Some(Priority::P0 | Priority::P1) => "error",
        None if proven && finding.kind != Kind::MissingTest => "error",
        Some(Priority::P2) | None => "warning",
        Some(Priority::P3) => "note",
    }
}

fn physical(at: &Location) -> Value {
    let more_lines = at.excerpt.lines.len().saturating_sub(1) as u64;
    json!({
        "artifactLocation": { "uri": uri(&at.path), "uriBaseId": "%SRCROOT%" },
        "region": {
            "startLine": at.line.max(1),
            "endLine": u64::from(at.line.max(1)) + more_lines,
            "snippet": { "text": at.excerpt.marked() },
        },
    })
}

fn notification(level: &str, text: &str) -> Value {
    json!({ "level": level, "message": message(text) })
}

/// In SARIF's plain text `[x](y)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    let mut text = printable(text).into_owned();
    disarm(&mut text);
    if text.contains("](") {
        text = text
            .replace('\\', "\\\\")
            .replace('[', "\\[")
            .replace(']', "\\]");
    }
    if text
        .split('{')
        .skip(1)
        .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    {
        text = text.replace('{', "{{").replace('}', "}}");
    }
    json!({ "text": text })
}

fn uri(path: &str) -> String {
    let mut uri = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            let _ = write!(uri, "%{byte:02X}");
        }
    }
    uri
}
