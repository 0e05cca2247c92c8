//! Where a finding lies in relation to the change, and to other findings.

use std::ops::Range;

use crate::model::change::{Change, DiffLine, LineKind, Side};
use crate::model::finding::Location;

fn span(at: &Location) -> Range<u32> {
    let length = u32::try_from(at.excerpt.lines.len().max(1)).unwrap_or(u32::MAX);
    at.line..at.line.saturating_add(length)
}

/// Whether two places are within `reach` lines of each other. With 0, whether they share a line.
pub fn near(a: &Location, b: &Location, reach: u32) -> bool {
    let (one, other) = (span(a), span(b));
    a.path == b.path
        && (a.side == b.side || reach > 0)
        && one.start < other.end.saturating_add(reach)
        && other.start < one.end.saturating_add(reach)
}

/// Whether the diff's line is one of those cited.
pub fn cites(at: &Location, line: &DiffLine) -> bool {
    match at.side {
        Side::New => line.kind != LineKind::Removed && span(at).contains(&line.new),
        Side::Old => line.kind != LineKind::Added && span(at).contains(&line.old),
    }
}

/// Stricter than [`Location::in_diff`], which counts a hunk's context too.
pub fn on_changed_line(at: &Location, change: &Change) -> bool {
    let mut lines = change.file(&at.path).into_iter().flat_map(|f| f.lines());
    lines.any(|line| line.kind != LineKind::Context && cites(at, &line))
}

/// Whether the cited lines were added, and in place of nothing.
pub fn is_pure_addition(at: &Location, change: &Change) -> bool {
    let lines = change.file(&at.path).into_iter().flat_map(|f| f.lines());
    let lines: Vec<DiffLine> = lines.collect();
    let edits = lines.split(|line| line.kind == LineKind::Context);
    let cited = edits.filter(|edit| edit.iter().any(|line| cites(at, line)));
    let mut cited = cited.flatten().peekable();
    cited.peek().is_some() && cited.all(|line| line.kind == LineKind::Added)
}
