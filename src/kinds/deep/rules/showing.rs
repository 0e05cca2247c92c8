//! The sections of a job that show claims, and the part of the change that they are about.

use std::fmt::Write;

use super::angles::reviewable;
use super::place::cites;
use super::siblings::is_sibling;
use crate::contract::prompt;
use crate::model::change::{Change, DiffLine, FileDiff, Hunk, LineKind, Side};
use crate::model::finding::Finding;
use crate::review::material::{fence, numbered};
use crate::sys::text::{one_line, shorten};

/// A change up to this size is shown whole.
const WHOLE_BYTES: usize = 40 << 10;
/// Of a larger one, this many lines of diff are shared among the claims.
const NEARBY_LINES: usize = 500;
const MOST_FILES: usize = 100;
const FIELD_CHARS: usize = 1500;
const TEST_CHARS: usize = 6000;

/// What is claimed, with nothing of who claims it, why they believe it, or how it was scored.
pub fn claim(finding: &Finding) -> String {
    let at = &finding.at;
    let side = match at.side {
        Side::New => "",
        Side::Old => " (a removed line, by its old number)",
    };
    let kind = finding.kind.label();
    let mut text = format!("{kind}: {}:{}{side}\n", one_line(&at.path), at.line);
    let quote = at.excerpt.marked();
    let fields = [
        ("Summary", Some(&finding.summary)),
        ("Quote", Some(&quote)),
        ("Expected", finding.expected.as_ref()),
        ("Actual", finding.actual.as_ref()),
        ("Reproducer", finding.reproducer.as_ref()),
    ];
    for (label, value) in fields {
        if let Some(value) = value {
            let _ = writeln!(text, "{label}: {}", shorten(value.trim(), FIELD_CHARS));
        }
    }
    for at in &finding.also_at {
        let _ = writeln!(text, "Also: {}:{}", one_line(&at.path), at.line);
    }
    text
}

/// Claims under their numbers, each in its own fence so that none can pose as another.
pub fn claims(findings: &[&Finding], remark: impl Fn(usize) -> String) -> String {
    let shown = |(index, finding): (usize, &&Finding)| {
        let (number, claim) = (index + 1, fence("claim", &claim(finding)));
        format!("### Claim {number}\n\n{claim}{}", remark(index))
    };
    let all: String = findings.iter().enumerate().map(shown).collect();
    prompt!("deep/claims").to_owned() + &all
}

/// What a judge of the claim must know about its kind.
pub fn kind(finding: &Finding) -> String {
    let category = one_line(&finding.category);
    let sibling = match is_sibling(finding) {
        true => prompt!("deep/is-a-sibling"),
        false => "",
    };
    format!("Category: `{category}`\n\n{sibling}")
}

/// The claim's test and what came of running it, if it has one.
pub fn test(finding: &Finding) -> String {
    let (Some(test), proof) = (&finding.test, &finding.proof) else {
        return String::new();
    };
    let output = proof.head_output.as_deref().unwrap_or_default();
    let shown = format!(
        "{}\n\nResult: {} ({})\n{}",
        shorten(&test.code, TEST_CHARS),
        proof.result.label(),
        proof.reason,
        shorten(output, TEST_CHARS),
    );
    prompt!("deep/claims-test").to_owned() + &fence("test", &shown)
}

/// The whole change if it is small, else what lies around the claims.
pub fn change_around(change: &Change, findings: &[&Finding]) -> String {
    let hunks = reviewable(change).flat_map(|file| &file.hunks);
    let is_small = hunks.map(|hunk| hunk.body.len()).sum::<usize>() <= WHOLE_BYTES;
    let (files, which) = if is_small {
        (reviewable(change).cloned().collect(), String::new())
    } else {
        let reach = NEARBY_LINES / (2 * findings.len().max(1));
        let near = reviewable(change).filter_map(|file| around(file, findings, reach));
        let paths = change.files.iter().take(MOST_FILES);
        let paths: String = paths.map(|file| one_line(&file.path) + "\n").collect();
        let which = prompt!("deep/change-in-part");
        (near.collect(), format!("{which}{}", fence("files", &paths)))
    };
    let diff = fence("diff", &numbered(&Change { files }));
    [prompt!("deep/change"), &diff, &which].concat()
}

fn around(file: &FileDiff, findings: &[&Finding], reach: usize) -> Option<FileDiff> {
    let here = || findings.iter().filter(|found| found.at.path == file.path);
    let cut = |hunk: &Hunk| {
        let lines: Vec<DiffLine> = hunk.lines().collect();
        let mut shown = vec![false; lines.len()];
        for at in here().filter_map(|found| lines.iter().position(|l| cites(&found.at, l))) {
            shown[at.saturating_sub(reach)..lines.len().min(at + reach + 1)].fill(true);
        }
        let marked: Vec<(DiffLine, bool)> = lines.into_iter().zip(shown).collect();
        let runs = marked.split(|(_, shown)| !shown);
        let runs = runs.filter(|run| !run.is_empty());
        runs.map(|run| hunk_of(run.iter().map(|(line, _)| line), &run[0].0))
            .collect::<Vec<_>>()
    };
    here().next()?;
    let hunks: Vec<Hunk> = file.hunks.iter().flat_map(cut).collect();
    (!hunks.is_empty()).then(|| FileDiff {
        hunks,
        ..file.clone()
    })
}

fn hunk_of<'a>(lines: impl Iterator<Item = &'a DiffLine<'a>>, first: &DiffLine) -> Hunk {
    let line = |line: &DiffLine| {
        let marker = match line.kind {
            LineKind::Context => ' ',
            LineKind::Added => '+',
            LineKind::Removed => '-',
        };
        format!("{marker}{}\n", shorten(line.text, FIELD_CHARS))
    };
    Hunk {
        old_start: first.old,
        new_start: first.new,
        heading: String::new(),
        body: lines.map(line).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::specimens::{change, finding};
    use super::*;

    #[test]
    fn a_large_change_is_shown_only_around_the_claim() {
        let body: String = (1..=9000).map(|n| format!("+line {n}\n")).collect();
        let shown = change_around(&change("app.py", 1, &body), &[&finding(5000, "x", "y")]);
        assert!(shown.contains("  5000 +line 5000\n"));
        assert!(shown.len() < WHOLE_BYTES && !shown.contains("line 100\n"));
    }
}
