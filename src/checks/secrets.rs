//! Secrets that a change adds. The value itself never leaves this file.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use anyhow::Result;

use super::Checked;
use super::place::{Places, side_of};
use crate::model::change::{Change, FileDiff, Hunk, LineKind, Side};
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location};
use crate::scrub::{Secret, find_secrets};
use crate::syntax::is_test_path;

const SOURCE: &str = "check:secret";
const MAX_FINDINGS: usize = 100;

pub fn check(change: &Change, checked: &mut Checked) -> Result<()> {
    let mut places = Places::new(change)?;
    let removed = LazyCell::new(|| removed_text(change));
    let mut findings = 0;
    for (file, hunk) in change
        .files
        .iter()
        .flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)))
    {
        let text = side_of(hunk, Side::New);
        let mut last_named = None;
        for (line, secret) in added_secrets(file, hunk, &text) {
            if last_named == Some(line) {
                continue;
            }
            let kind = &secret.kind;
            // Test suites keep throwaway keys for their own servers.
            let fixture = is_test_path(&file.path) && kind.contains("private-key");
            if !secret.sure || fixture {
                checked.add_fact(
                    &file.path,
                    &format!("line {line} adds what may be a credential ({kind})"),
                );
            } else if findings >= MAX_FINDINGS {
                findings += 1;
            } else if removed.contains(&text[secret.range]) {
                continue;
            } else {
                findings += 1;
                checked.add_finding(
                    &file.path,
                    finding(places.in_hunk(file, hunk, Side::New, line), kind),
                );
            }
            last_named = Some(line);
        }
    }
    if findings > MAX_FINDINGS {
        checked.not_reached.push(format!(
            "The change adds about {findings} secrets; only the first {MAX_FINDINGS} are listed"
        ));
    }
    Ok(())
}

/// A value that the change only moves or re-indents was there before.
fn removed_text(change: &Change) -> String {
    let lines = change.files.iter().flat_map(FileDiff::lines);
    lines
        .filter(|line| line.kind == LineKind::Removed)
        .flat_map(|line| [line.text, "\n"])
        .collect()
}

/// The secrets in `text`, the hunk's new side, each with the first added line it is on. A line's sure
/// ones come first.
fn added_secrets(file: &FileDiff, hunk: &Hunk, text: &str) -> Vec<(u32, Secret)> {
    let added: BTreeSet<u32> = hunk
        .lines()
        .filter(|line| line.kind == LineKind::Added)
        .map(|line| line.new)
        .collect();
    if added.is_empty() {
        return Vec::new();
    }
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_at = |offset| hunk.new_start + ends.partition_point(|&end| end < offset) as u32;
    let on_added_line = |secret: Secret| {
        let last = secret.range.end.saturating_sub(1).max(secret.range.start);
        let line = *added
            .range(line_at(secret.range.start)..=line_at(last))
            .next()?;
        Some((line, secret))
    };
    let mut secrets: Vec<_> = find_secrets(Some(&file.path), text)
        .into_iter()
        .filter_map(on_added_line)
        .collect();
    secrets.sort_by_key(|(line, secret)| (*line, !secret.sure));
    secrets
}

fn finding(at: Location, kind: &str) -> Finding {
    Finding {
        expected: Some("Credentials come from the environment or a secret store".into()),
        actual: Some("The value is in the file, where anyone with the repository or its history can read it. Remove it, and revoke it if it was ever pushed".into()),
        tier: Some(2),
        ..Finding::new(Kind::Vulnerability, at, "security", &format!("The change adds a secret ({kind})"), SOURCE)
    }
}
