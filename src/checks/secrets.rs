//! Secrets that a change adds. The value itself never leaves this file.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::Checked;
use super::place::{Places, side_of};
use crate::git::{self, Repo};
use crate::model::change::{Change, FileDiff, Hunk, LineKind, Scope, Side};
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location, Priority};
use crate::scrub::{Secret, find_secrets};
use crate::syntax::is_test_path;

/// What a reviewer calls a secret that it finds on the same line.
const WORDS: &str = "secret secrets credential credentials password token key hardcoded coded";
const SOURCE: &str = "check:secret";
const MAX_PLACES: usize = 100;

pub fn check(repo: &Repo, scope: &Scope, change: &Change, checked: &mut Checked) -> Result<()> {
    // A secret in a notebook's output, or past a sample of bulk data, is committed all the same.
    let is_abridged = |file: &FileDiff| file.unshown().is_some() || git::is_notebook(&file.path);
    if change.files.iter().any(is_abridged) {
        return report(&repo.whole_change(scope)?, checked);
    }
    report(change, checked)
}

fn report(change: &Change, checked: &mut Checked) -> Result<()> {
    let mut places = Places::new(change)?;
    let removed = LazyCell::new(|| removed_text(change));
    // Each value is one finding, however many lines add it.
    let mut reported: HashMap<String, usize> = HashMap::new();
    let (mut listed, mut unlisted) = (0, 0);
    for file in &change.files {
        for hunk in &file.hunks {
            let text = side_of(hunk, Side::New);
            let mut last_named = None;
            for (line, secret) in added_secrets(file, hunk, &text) {
                if last_named == Some(line) {
                    continue;
                }
                let (kind, value) = (&secret.kind, &text[secret.range]);
                // Test suites keep throwaway keys for their own servers.
                let is_key = kind.contains("private-key");
                if !secret.sure || (is_key && is_test_path(&file.path)) {
                    let fact = format!("line {line} adds what may be a credential ({kind})");
                    checked.add_fact(&file.path, &fact);
                } else if listed >= MAX_PLACES {
                    unlisted += 1;
                } else if removed.contains(value) {
                    continue;
                } else {
                    listed += 1;
                    let at = places.in_hunk(file, hunk, Side::New, line);
                    // Only a key's first line is at hand, and different keys can open alike.
                    match reported.get(value).filter(|_| !is_key) {
                        Some(&index) => checked.add_place(&file.path, index, at),
                        None => {
                            reported.insert(value.to_owned(), checked.findings.len());
                            let words = Vec::from_iter(WORDS.split(' '));
                            checked.add_finding(&file.path, finding(at, kind), &words);
                        }
                    }
                }
                last_named = Some(line);
            }
        }
    }
    if unlisted > 0 {
        checked.not_reached.push(format!(
            "The change adds about {} secrets; only the first {MAX_PLACES} are listed",
            listed + unlisted
        ));
    }
    Ok(())
}

/// The lines that the change removes. A value among them was only moved or re-indented.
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
        priority: Some(Priority::P0),
        ..Finding::new(Kind::Vulnerability, at, "security", &format!("The change adds a secret ({kind})"), SOURCE)
    }
}
