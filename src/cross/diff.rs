//! Finds the diff in free text. Callers paste it among a task and rules, and models retype it, so
//! a hunk's line counts are a hint and nothing here is an error.

use std::collections::{HashMap, HashSet};

use super::header::Header;
use crate::model::change::{Change, FileDiff, Hunk, HunkHeader, Status};

/// Free text, taken apart.
#[derive(Debug, Default)]
pub struct Pieces {
    /// The text before the first file's diff.
    pub before: String,
    pub change: Change,
    /// All other text that is not diff, in order.
    pub after: String,
}

pub fn take_apart(text: &str) -> Pieces {
    let lines: Vec<&str> = text.lines().collect();
    let crlf = Vec::from_iter(
        text.split_inclusive('\n')
            .map(|line| line.ends_with("\r\n")),
    );
    let mut rest = lines.as_slice();
    let (mut pieces, mut files) = (Pieces::default(), Vec::new());
    while let Some((line, others)) = rest.split_first() {
        if let Some((file, others)) = read_file(rest, &crlf[lines.len() - rest.len()..]) {
            files.push(file);
            rest = others;
            continue;
        }
        let prose = match files.is_empty() {
            true => &mut pieces.before,
            false => &mut pieces.after,
        };
        prose.extend([line, "\n"]);
        rest = others;
    }
    pieces.change = gather(files);
    pieces
}

/// A series of commits may change one file twice. It is listed once, with its hunks in order.
fn gather(diffs: Vec<FileDiff>) -> Change {
    let mut files: Vec<FileDiff> = Vec::new();
    let (mut seen, mut repeated) = (HashMap::new(), HashSet::new());
    for file in diffs {
        let index = *seen.entry(file.path.clone()).or_insert(files.len());
        let Some(earlier) = files.get_mut(index) else {
            files.push(file);
            continue;
        };
        earlier.hunks.extend(file.hunks);
        earlier.skipped.take_if(|_| !earlier.hunks.is_empty());
        repeated.insert(index);
    }
    for index in repeated {
        let end = |hunk: &Hunk| hunk.lines().last().map(|line| line.new);
        files[index].hunks.sort_by_cached_key(end);
    }
    Change { files }
}

type Lines<'a> = &'a [&'a str];

/// `crlf` says of each line whether it ended in CRLF.
fn read_file<'a>(lines: Lines<'a>, crlf: &[bool]) -> Option<(FileDiff, Lines<'a>)> {
    let (header, mut rest) = Header::read(lines)?;
    let (mut hunks, mut note) = (Vec::new(), None);
    while let Some((range, body, others)) = find_hunk(rest, header.from_git, hunks.is_empty()) {
        let start = lines.len() - others.len() - body.len();
        let mut text = String::new();
        for (line, &has_return) in body.iter().zip(&crlf[start..]) {
            // Where the header has one too, it came with the paste and is not the code's.
            let end = if has_return && !crlf[0] { "\r\n" } else { "\n" };
            text.extend(
                range
                    .marked(line)
                    .map(|(mark, code)| format!("{mark}{code}{end}")),
            );
        }
        if text.is_empty() {
            break;
        }
        note = note.or(final_newline(body));
        hunks.push(Hunk {
            old_start: range.old_start,
            new_start: range.new_start,
            heading: range.heading,
            body: text,
        });
        rest = others;
    }
    let mut file = header.into_file(hunks)?;
    if let Some(note) = note.filter(|_| file.status == Status::Modified) {
        file.note = Some(
            file.note
                .map_or(note.to_owned(), |other| format!("{other}; {note}")),
        );
    }
    Some((file, rest))
}

/// The hunk that `lines` starts with: its range, its body, and the lines after it.
fn find_hunk(lines: Lines, from_git: bool, first: bool) -> Option<(Range, Lines, Lines)> {
    let blanks = lines.iter().take_while(|line| line.is_empty()).count();
    let may_lack_range = || first && blanks == 0 && !(from_git && starts_prose(lines));
    let (range, body) = match lines[blanks..].split_first()? {
        (line, body) if line.starts_with("@@") => (Range::parse(line), body),
        (line, _) if line.starts_with(['+', '-']) && may_lack_range() => {
            (Range::parse("@@"), lines)
        }
        _ => return None,
    };
    let counted = range.counted_length(body, from_git);
    let (body, rest) = body.split_at(counted.unwrap_or_else(|| shaped_length(body)));
    Some((range, body, rest))
}

/// What a hunk's `\ No newline at end of file` lines say has changed.
fn final_newline(body: Lines) -> Option<&'static str> {
    let lacks = |mark| {
        let mut pairs = body.array_windows();
        pairs.any(|[line, next]| line.starts_with(mark) && next.starts_with("\\ "))
    };
    match (lacks('-'), lacks('+')) {
        (false, true) => Some("no longer ends with a newline"),
        (true, false) => Some("now ends with a newline"),
        _ => None,
    }
}

/// A hunk's `@@` line.
struct Range {
    old_start: u32,
    new_start: u32,
    /// Lines on the old and the new side, when the line gives them.
    counts: Option<(u32, u32)>,
    /// Marker columns: one, or one a parent in a merge's combined diff.
    columns: usize,
    heading: String,
}

impl Range {
    fn parse(line: &str) -> Self {
        let header = HunkHeader::parse(line);
        let columns = line.bytes().take_while(|&b| b == b'@').count() - 1;
        let counts = header.map(|header| (header.old_lines, header.new_lines));
        Self {
            old_start: header.map_or(1, |header| header.old_start),
            new_start: header.map_or(1, |header| header.new_start),
            counts: counts.filter(|_| columns == 1),
            columns,
            heading: header.map_or("", |header| header.heading).to_owned(),
        }
    }

    /// The body's length, if the counts are right about it.
    fn counted_length(&self, body: Lines, from_git: bool) -> Option<usize> {
        let (mut old, mut new) = self.counts?;
        let mut length = 0;
        while old > 0 || new > 0 || body.get(length).is_some_and(|l| l.starts_with("\\ ")) {
            // Only git puts a line of its own between files; elsewhere `---` may start the next.
            if !from_git && Header::names_one_file(&body[length..]) {
                return None;
            }
            match body.get(length)?.bytes().next() {
                Some(b'-') => old = old.checked_sub(1)?,
                Some(b'+') => new = new.checked_sub(1)?,
                Some(b' ') | None => (old, new) = (old.checked_sub(1)?, new.checked_sub(1)?),
                Some(b'\\') => {}
                Some(_) => return None,
            }
            length += 1;
        }
        let rest = &body[length..];
        (!continues_hunk(rest) || starts_prose(rest)).then_some(length)
    }

    /// A line's marker and text. `None` for `\ No newline at end of file`.
    fn marked<'a>(&self, line: &'a str) -> Option<(char, &'a str)> {
        let (marks, text) = line.split_at_checked(self.columns).unwrap_or((line, ""));
        let mark = marks.chars().find(|&mark| mark != ' ').unwrap_or(' ');
        matches!(mark, ' ' | '+' | '-').then_some((mark, text))
    }
}

/// How far the lines look like a hunk's. An editor may have emptied its blank lines.
fn shaped_length(body: Lines) -> usize {
    let mut length = 0;
    for (index, line) in body.iter().enumerate() {
        if continues_hunk(&body[index..]) || line.starts_with("\\ ") {
            length = index + 1;
        } else if !line.is_empty() {
            break;
        }
    }
    length
}

/// Whether lines that could be removed code are likelier a list, or a heading between dashes.
fn starts_prose(lines: Lines) -> bool {
    let first = lines.first().copied().unwrap_or_default();
    let is_item = first.starts_with("- ") && !first.starts_with("-  ");
    let is_heading = first.starts_with("---") && first.trim_end().ends_with("--");
    let adds = |line: &&str| line.starts_with('+');
    (is_item || is_heading) && !lines[..shaped_length(lines)].iter().any(adds)
}

fn continues_hunk(lines: Lines) -> bool {
    match lines {
        // A mail's signature, and a Markdown rule.
        [] | ["-- " | "--" | "---", ..] => false,
        [line, ..] => line.starts_with([' ', '+', '-']) && !Header::starts_plain(lines),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUNK: &str = "@@ -3,2 +3,2 @@ def f\n keep\n-old\n+new\n";

    fn paths(text: &str) -> Vec<String> {
        let files = take_apart(text).change.files;
        files.into_iter().map(|file| file.path).collect()
    }

    fn bodies(text: &str) -> Vec<String> {
        let files = take_apart(text).change.files;
        let hunks = files.into_iter().flat_map(|file| file.hunks);
        hunks.map(|hunk| hunk.body).collect()
    }

    #[test]
    fn the_text_around_a_diff_is_kept_apart() {
        let text = format!(
            "=== DIFF ===\n```diff\ndiff --git a/x b/x\nindex 1..2\n--- a/x\n+++ b/x\n{HUNK}```\n\
             \n=== RULES ===\n- no panics\n"
        );
        for text in [text.clone(), text.replace('\n', "\r\n")] {
            let pieces = take_apart(&text);
            assert_eq!(pieces.before, "=== DIFF ===\n```diff\n");
            assert_eq!(pieces.after, "```\n\n=== RULES ===\n- no panics\n");
            let hunk = &pieces.change.files[0].hunks[0];
            assert_eq!((hunk.new_start, &*hunk.heading), (3, "def f"));
            assert_eq!(hunk.body, " keep\n-old\n+new\n");
        }
    }

    #[test]
    fn paths_come_out_as_the_repository_has_them() {
        let cases = [
            ("diff --git a/a b.py b/a b.py", "a b.py"),
            ("diff --git a/x a/x\n--- a/x\n+++ a/x", "a/x"),
            ("diff --git i/x w/x\n--- i/x\n+++ w/x", "x"),
            ("diff --git a/x b/x\n--- a/x\n+++ /dev/null", "x"),
            ("diff --git b/x b/x\n--- /dev/null\n+++ b/x", "b/x"),
            (r#"diff --git "a/caf\303\251" "b/caf\303\251""#, "café"),
            ("diff --git a/x b/y\nrename from x\nrename to y", "y"),
            ("--- x.orig\t2026-01-01\n+++ x\t2026-01-02", "x"),
            ("diff -ru old/s/x new/s/x\n--- old/s/x\n+++ new/s/x", "s/x"),
            ("--- /dev/null\n+++ b/x", "x"),
            ("diff --cc x\n--- a/x\n+++ b/x", "x"),
        ];
        for (header, path) in cases {
            assert_eq!(paths(&format!("{header}\n{HUNK}")), [path], "{header}");
        }
    }

    #[test]
    fn miscounted_hunks_keep_every_line_and_no_more() {
        for range in ["-1,9 +1,9", "-1 +1", "-1,3 +1,3", "-1,4 +1,4", "..."] {
            let text = format!(
                "--- a/x\n+++ b/x\n@@ {range} @@\n a\n-b\n+c\n--- a/y\n+++ b/y\n{HUNK}\nThe end\n"
            );
            assert_eq!(paths(&text), ["x", "y"], "{range}");
            assert_eq!(bodies(&text)[0], " a\n-b\n+c\n", "{range}");
        }
    }

    #[test]
    fn lines_that_look_like_headers_stay_in_their_hunk() {
        let text = format!("diff --git a/x b/x\n@@ -1 +1 @@\n--- c\n+++ c\n{HUNK}");
        assert_eq!(paths(&text), ["x"]);
        assert_eq!(bodies(&text)[0], "--- c\n+++ c\n");
    }

    #[test]
    fn markers_and_signatures_are_not_code() {
        let text = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n\n-a\n\\ No newline\n+b\n\\ No newline\n-- \n2.39\n";
        assert_eq!(bodies(text), [" \n-a\n+b\n"]);
        let merge = "diff --cc x\n@@@ -1,2 -1,2 +1,2 @@@\n  a\n- b\n -c\n++d\n";
        assert_eq!(bodies(merge), [" a\n-b\n-c\n+d\n"]);
    }

    #[test]
    fn a_file_without_hunks_still_counts() {
        let text = "diff --git a/p.png b/p.png\nnew file mode 100644\nBinary files differ\n";
        let file = &take_apart(text).change.files[0];
        assert_eq!(file.status, Status::Added);
        assert_eq!(file.skipped.as_deref(), Some("binary"));
    }

    #[test]
    fn prose_holds_no_diff() {
        let text = "diff the two\n--- notes ---\n+++ good +++\nA plan.\n@@ odd\n- a\n";
        assert_eq!(take_apart(text).before, text);
    }

    #[test]
    fn a_lost_final_newline_is_noted() {
        let text = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n";
        let note = take_apart(text).change.files.remove(0).note;
        assert_eq!(note.as_deref(), Some("no longer ends with a newline"));
    }

    #[test]
    fn a_file_that_is_binary_in_one_commit_keeps_the_hunks_of_another() {
        let header = "diff --git a/x b/x\n";
        let text = format!("{header}Binary files differ\n{header}{HUNK}");
        assert_eq!(take_apart(&text).change.files[0].skipped, None);
    }
}
