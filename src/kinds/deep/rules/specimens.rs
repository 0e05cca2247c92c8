//! Findings and changes for this module's unit tests.

use crate::model::change::{Change, FileDiff, Hunk, Side, Status};
use crate::model::claim::Kind;
use crate::model::finding::{Excerpt, Finding, Location};

pub fn finding(line: u32, summary: &str, source: &str) -> Finding {
    let at = Location {
        path: "app.py".to_owned(),
        line,
        side: Side::New,
        in_diff: true,
        excerpt: Excerpt {
            lines: vec![format!("line {line}")],
            ..Excerpt::default()
        },
    };
    Finding::new(Kind::Defect, at, source, summary, source)
}

/// One modified file, with one hunk that starts at `start` on both sides.
pub fn change(path: &str, start: u32, body: &str) -> Change {
    let hunk = Hunk {
        old_start: start,
        new_start: start,
        heading: String::new(),
        body: body.to_owned(),
    };
    let file = FileDiff {
        path: path.to_owned(),
        renamed_from: None,
        status: Status::Modified,
        note: None,
        hunks: vec![hunk],
        skipped: None,
    };
    Change { files: vec![file] }
}
