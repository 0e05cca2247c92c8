//! Decides which hunks the page shows, and under which line each finding goes.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use crate::model::change::{Change, FileDiff, Hunk, LineKind, Side};
use crate::model::finding::Finding;
use crate::sys::text::shorten;

/// Past this many lines, only hunks that hold a finding are shown.
const MOST_LINES: usize = 20_000;
const LONGEST_LINE: usize = 1_000;

#[derive(Debug, Default, Serialize)]
pub struct Layout {
    files: Vec<File>,
    /// Findings on lines that no hunk holds, by their index in the report.
    elsewhere: BTreeSet<usize>,
}

#[derive(Debug, Serialize)]
struct File {
    path: String,
    remarks: Vec<String>,
    findings: usize,
    hunks: Vec<Vec<Row>>,
    hidden_hunks: usize,
}

#[derive(Debug, Serialize)]
struct Row {
    kind: &'static str,
    old: Option<u32>,
    new: Option<u32>,
    text: String,
    findings: Vec<usize>,
}

type Places<'a> = HashMap<(&'a str, Side, u32), Vec<usize>>;

pub fn arrange(findings: &[Finding], change: Option<&Change>) -> Layout {
    let mut places = Places::new();
    for (index, Finding { at, .. }) in findings.iter().enumerate() {
        places
            .entry((&at.path, at.side, at.line))
            .or_default()
            .push(index);
    }
    let mut room = MOST_LINES;
    let mut files = Vec::new();
    for file in change.iter().flat_map(|change| &change.files) {
        let mut hunks: Vec<Vec<Row>> = Vec::new();
        for hunk in &file.hunks {
            let rows = rows(file, hunk, &mut places);
            let fits = rows.len() <= room && file.skipped.is_none();
            if fits || rows.iter().any(|row| !row.findings.is_empty()) {
                room = room.saturating_sub(rows.len());
                hunks.push(rows);
            }
        }
        let renamed = file.renamed_from.iter().map(|old| format!("was {old}"));
        files.push(File {
            path: file.path.clone(),
            remarks: renamed
                .chain(file.note.clone())
                .chain(file.skipped.clone())
                .collect(),
            findings: hunks.iter().flatten().map(|row| row.findings.len()).sum(),
            hidden_hunks: file.hunks.len() - hunks.len(),
            hunks,
        });
    }
    files.sort_by_key(|file| file.findings == 0);
    Layout {
        files,
        elsewhere: places.into_values().flatten().collect(),
    }
}

/// Takes each finding that it places out of `places`.
fn rows<'a>(file: &'a FileDiff, hunk: &Hunk, places: &mut Places<'a>) -> Vec<Row> {
    let row = |line: crate::model::change::DiffLine| {
        let old = (line.kind != LineKind::Added).then_some(line.old);
        let new = (line.kind != LineKind::Removed).then_some(line.new);
        let keys = [
            new.map(|number| (&*file.path, Side::New, number)),
            old.map(|number| (&*file.path, Side::Old, number)),
            old.map(|number| (file.old_path(), Side::Old, number)),
        ];
        let placed = keys
            .into_iter()
            .flatten()
            .filter_map(|key| places.remove(&key));
        Row {
            kind: match line.kind {
                LineKind::Context => "same",
                LineKind::Added => "added",
                LineKind::Removed => "removed",
            },
            old,
            new,
            text: shorten(line.text, LONGEST_LINE).into_owned(),
            findings: placed.flatten().collect(),
        }
    };
    hunk.lines().map(row).collect()
}
