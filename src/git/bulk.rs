//! Cuts the diff of bulk data down to a sample, so that a fixture costs one part and not eighty.

use super::notebook;
use crate::model::change::{DiffLine, FileDiff, Hunk, LineKind};
use crate::sys::repo_path::file_name;

/// Formats that hold records or a program's output, and that nobody writes at length by hand.
const RECORDS: &str = "csv tsv psv tab jsonl ndjson geojson har log dat arff svg snap pem";
const MAX_RECORD_BYTES: usize = 32 << 10;
/// Formats that people write too, but not this much of in one change.
const DOCUMENTS: &str = "json xml yaml yml txt golden out po";
const MAX_DOCUMENT_BYTES: usize = 256 << 10;

/// The sample holds this many lines from the start of each run of added or removed lines.
const LINES_A_RUN: usize = 20;
const SAMPLE_LINES: usize = 80;
const LINE_BYTES: usize = 500;

/// Replaces the hunks of a bulk data file by a sample of them. Code is never sampled.
pub(super) fn sample(file: &mut FileDiff) {
    if !is_bulk(file) {
        return;
    }
    let mut kept: Vec<DiffLine> = Vec::new();
    let (mut run, mut previous) = (0, LineKind::Context);
    for line in file.lines() {
        run = if line.kind == previous { run + 1 } else { 1 };
        previous = line.kind;
        if run <= LINES_A_RUN {
            let text = start_of(line.text);
            kept.push(DiffLine { text, ..line });
        }
        if kept.len() == SAMPLE_LINES {
            break;
        }
    }
    let shown = kept.iter().filter(|line| is_changed(line)).count();
    let changed = file.lines().filter(is_changed).count();
    file.hunks = Hunk::gather(kept);
    file.leave_unshown(&format!(
        "bulk data, beyond a sample from {shown} of its {changed} changed lines"
    ));
}

fn is_changed(line: &DiffLine) -> bool {
    line.kind != LineKind::Context
}

fn is_bulk(file: &FileDiff) -> bool {
    let bytes: usize = file.hunks.iter().map(|hunk| hunk.body.len()).sum();
    if bytes <= MAX_RECORD_BYTES {
        return false;
    }
    let name = file_name(&file.path).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, end)| end);
    let is_in = |list: &str| list.split(' ').any(|known| known == extension);
    if is_in(RECORDS) {
        return true;
    }
    // A notebook that could not be read as cells is here as its JSON.
    let is_document = is_in(DOCUMENTS) || notebook::is_unread(file);
    bytes > MAX_DOCUMENT_BYTES && (is_document || (extension == "sql" && is_dump(file)))
}

/// Whether nearly all of a change to an SQL file is rows.
fn is_dump(file: &FileDiff) -> bool {
    let (mut rows, mut all) = (0, 0);
    for line in file.lines().filter(is_changed) {
        let text = line.text.trim_start();
        let inserts = text
            .get(..6)
            .is_some_and(|word| word.eq_ignore_ascii_case("insert"));
        if inserts || text.starts_with('(') || text.contains('\t') {
            rows += text.len();
        }
        all += text.len();
    }
    rows * 10 >= all * 9
}

/// The start of a long line. It ends between two values, since half a secret cannot be recognised.
fn start_of(line: &str) -> &str {
    if line.len() <= LINE_BYTES {
        return line;
    }
    let start = &line[..line.floor_char_boundary(LINE_BYTES)];
    start
        .rfind([',', ';', '\t', '<'])
        .map_or("", |end| &start[..end])
}
