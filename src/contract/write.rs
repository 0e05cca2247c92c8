//! Writes answers in the contract's canonical form, which [`judge`](super::judge) reads back.

use super::finding::test_location;
use super::paths::escaped;
use crate::model::change::Side;
use crate::model::finding::Finding;

pub fn write_findings(findings: &[Finding]) -> String {
    // A test by itself goes first, or it would be read as part of the finding above it.
    let (tests, cited): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| is_lone_test(finding));
    let mut written: Vec<String> = tests.into_iter().map(evidence).collect();
    written.extend(cited.into_iter().map(write_finding));
    written.join("\n")
}

pub fn write_all_clear(files: &[String]) -> String {
    let name = |path: &String| {
        let plain = path
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-".contains(c));
        if plain {
            path.clone()
        } else {
            format!("`{}`", escaped(path))
        }
    };
    let names: Vec<String> = files.iter().map(name).collect();
    match names.is_empty() {
        true => "NO ISSUES FOUND\n".to_owned(),
        false => format!("NO ISSUES FOUND\nReviewed: {}\n", names.join(", ")),
    }
}

fn is_lone_test(finding: &Finding) -> bool {
    let own_place = finding
        .test
        .as_ref()
        .and_then(|test| test_location(test).ok());
    own_place.is_some_and(|at| at == finding.at)
}

fn write_finding(finding: &Finding) -> String {
    let at = &finding.at;
    let marker = if at.side == Side::Old { "-" } else { "" };
    let quote: Vec<String> = at
        .excerpt
        .lines
        .iter()
        .map(|line| format!("{marker}{line}"))
        .collect();
    let has_code = !at.excerpt.marked().trim().is_empty();
    let fields = [
        ("Quote", has_code.then(|| quote.join("\n"))),
        ("Summary", Some(finding.summary.clone())),
        ("Priority", finding.priority.map(|p| p.label().to_owned())),
        ("Category", Some(finding.category.clone())),
        ("Tier", finding.tier.map(|tier| tier.to_string())),
        ("Expected", finding.expected.clone()),
        ("Actual", finding.actual.clone()),
        ("Reproducer", finding.reproducer.clone()),
    ];
    let mut text = format!(
        "{}: {}:{}\n",
        finding.kind.label(),
        escaped(&at.path),
        at.line
    );
    for (label, value) in fields {
        text.extend(value.map(|value| field(label, &value)));
    }
    for at in &finding.also_at {
        text += &format!("Also: {}:{}\n", escaped(&at.path), at.line);
    }
    text + &evidence(finding)
}

/// Writes a finding's test and its repair.
fn evidence(finding: &Finding) -> String {
    let mut text = String::new();
    if let Some(test) = &finding.test {
        text += &fenced("", test.code.trim_end());
    }
    if let Some(repair) = &finding.repair {
        text += &fenced("diff", repair.diff.trim_end_matches('\n'));
    }
    text
}

/// A value that could be mistaken for more of the answer goes inside a fence.
fn field(label: &str, value: &str) -> String {
    let line = value.trim();
    if line.contains('\n') || line.starts_with("```") || line.starts_with("~~~") {
        format!("{label}:\n{}", fenced("", value.trim_end()))
    } else {
        format!("{label}: {line}\n")
    }
}

fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}\n")
}
