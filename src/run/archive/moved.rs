//! Finds where a reproduced bug's code stands now, even if it was edited. Its test has said that
//! the bug is there, so unlike a dismissal's anchor this takes the likeliest place.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;

use crate::contract;
use crate::model::change::{LineKind, Side};
use crate::model::finding::Location;
use crate::review::edit::common_ends;
use crate::run::workspace::Workspace;

/// How alike two lines must be, out of 100, for one to be taken as the other after an edit.
const ALIKE: usize = 60;

/// The place of `at`, which was taken from the commit `then`, in the change under review. `None`
/// if its file is gone and nothing like it was added elsewhere.
pub fn follow(workspace: &Workspace, at: &Location, then: &str) -> Result<Option<Location>> {
    let (change, code) = (workspace.change()?, workspace.code()?);
    let path = change.file(&at.path).map_or(&at.path, |file| &file.path);
    let text = workspace.text(Side::New, path)?;
    let lines = Vec::from_iter(text.unwrap_or_default().lines());
    let before = workspace.repo.text_at(then, &at.path).ok().flatten();
    let guess = shifted(at.line, before.as_deref(), &lines);

    let quote = at.excerpt.marked();
    let unedited = contract::locate_exactly(path, Some(guess), Some(&quote), &code)?.ok();
    if let Some(found) = unedited.filter(|found| found.side == at.side && found.path == *path) {
        return Ok(Some(found));
    }
    let here = (1..).zip(&lines).map(|(line, text)| (path, line, *text));
    let mut candidates = Vec::from_iter(here);
    for file in change
        .files
        .iter()
        .filter(|f| f.path != *path && f.skipped.is_none())
    {
        let added = file.lines().filter(|line| line.kind == LineKind::Added);
        candidates.extend(added.map(|line| (&file.path, line.new, line.text)));
    }
    let cited = tokens(
        quote
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default(),
    );
    let rank = |(file, line, text): &(&String, u32, &str)| {
        let likeness = likeness(&cited, &tokens(text));
        let rank = (Reverse(likeness), *file != path, line.abs_diff(guess));
        (likeness >= ALIKE).then_some(rank)
    };
    let ranked = candidates
        .iter()
        .filter_map(|found| Some((rank(found)?, found)));
    let same_spot = || {
        candidates
            .iter()
            .find(|found| (found.0, found.1) == (path, guess))
    };
    let best = ranked.min_by_key(|(rank, _)| *rank).map(|(_, found)| found);
    let Some((path, line, _)) = best.or_else(same_spot) else {
        return Ok(None);
    };
    Ok(contract::locate_exactly(path, Some(*line), None, &code)?.ok())
}

/// Where `line` of the text `before` would be among `lines`, going by what both start and end with.
fn shifted(line: u32, before: Option<&str>, lines: &[&str]) -> u32 {
    let (old, mut line) = (
        Vec::from_iter(before.unwrap_or_default().lines()),
        line as usize,
    );
    let (opening, closing) = common_ends(&old, lines);
    if line > old.len() - closing && line <= old.len() {
        line = line + lines.len() - old.len();
    } else if line > opening {
        line = line.min(lines.len() - closing);
    }
    line.clamp(1, lines.len().max(1)) as u32
}

/// A line's words, and its other characters one by one.
fn tokens(line: &str) -> HashSet<&str> {
    let found = lazy_regex::regex!(r"\w+|\S").find_iter(line);
    found.map(|token| token.as_str()).collect()
}

fn likeness(a: &HashSet<&str>, b: &HashSet<&str>) -> usize {
    200 * a.intersection(b).count() / (a.len() + b.len()).max(1)
}
