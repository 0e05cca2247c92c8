//! Reads a unified diff without trusting its counts: a hunk runs until the next header.

use lazy_regex::regex_captures;

use crate::model::change::LineKind;

const NO_FILE: &str = "/dev/null";

#[derive(Debug, Default)]
pub struct FilePatch<'a> {
    /// As it was written. `None` before the first header.
    pub path: Option<&'a str>,
    pub creates: bool,
    pub deletes: bool,
    pub hunks: Vec<Hunk<'a>>,
}

#[derive(Debug, Default)]
pub struct Hunk<'a> {
    /// The header's number for the first old line, counted from 1.
    pub start: Option<usize>,
    /// The header counts no old lines, so `start` is the line before the new ones.
    pub is_insertion: bool,
    pub lines: Vec<Line<'a>>,
}

#[derive(Debug)]
pub struct Line<'a> {
    pub kind: LineKind,
    pub text: &'a str,
}

/// The files that the diff changes. Hunks that change nothing are left out.
pub fn files(diff: &str) -> Vec<FilePatch<'_>> {
    let (mut files, mut file) = (Vec::new(), FilePatch::default());
    let mut lines = diff.trim_start_matches('\u{feff}').lines().peekable();
    // Between `diff --git` and the first hunk, lines describe the file and are none of its text.
    let mut is_in_header = false;
    while let Some(line) = lines.next() {
        // A removed `-- comment` starts like a header too, and only the next line tells.
        let new = lines.next_if(|next| line.starts_with("--- ") && next.starts_with("+++ "));
        let opens_hunk = lines.peek().is_some_and(|next| next.starts_with("@@"));
        let names = match new {
            Some(new) => Some((name(line), name(new))),
            None if line.starts_with("+++ ") && opens_hunk => Some((name(line), name(line))),
            None => None,
        };
        if let Some((old, new)) = names {
            files.push(std::mem::take(&mut file));
            (file.creates, file.deletes) = (old == NO_FILE, new == NO_FILE);
            file.path = Some(if file.deletes { old } else { new });
            is_in_header = false;
        } else if line.starts_with("diff --git ") {
            files.push(std::mem::take(&mut file));
            file.path = line.rsplit(' ').next();
            is_in_header = true;
        } else if line.starts_with("@@") {
            file.hunks.push(hunk(line));
            is_in_header = false;
        } else if !is_in_header && !line.starts_with("\\ ") {
            if file.hunks.is_empty() {
                file.hunks.push(Hunk::default());
            }
            let last = file.hunks.len() - 1;
            file.hunks[last].lines.push(body(line));
        }
    }
    files.push(file);
    for file in &mut files {
        file.hunks.retain_mut(trim);
    }
    files.retain(|file| file.deletes || !file.hunks.is_empty());
    files
}

/// The path in a `---` or `+++` line, without its quotes or time.
fn name(header: &str) -> &str {
    let path = header[4..].split('\t').next().unwrap_or_default();
    path.trim().trim_matches(['"', '`'])
}

fn hunk(header: &str) -> Hunk<'static> {
    let numbers = regex_captures!(r"^@@+\s*-([0-9]+)(?:,([0-9]+))?", header);
    Hunk {
        start: numbers.and_then(|(_, start, _)| start.parse().ok()),
        is_insertion: numbers.is_some_and(|(_, _, count)| count == "0"),
        lines: Vec::new(),
    }
}

/// A line with no mark is context that has lost its leading space.
fn body(line: &str) -> Line<'_> {
    let (kind, text) = match line.split_at_checked(1) {
        Some(("+", text)) => (LineKind::Added, text),
        Some(("-", text)) => (LineKind::Removed, text),
        Some((" ", text)) => (LineKind::Context, text),
        _ => (LineKind::Context, line),
    };
    Line { kind, text }
}

/// Drops the blank context that ends a hunk, and says whether the hunk changes anything.
fn trim(hunk: &mut Hunk) -> bool {
    let is_spare = |line: &mut Line| line.kind == LineKind::Context && line.text.trim().is_empty();
    while hunk.lines.pop_if(is_spare).is_some() {}
    hunk.lines.iter().any(|line| line.kind != LineKind::Context)
}
