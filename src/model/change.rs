//! A change between two commits, as files and hunks.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Opens a file's note when its hunks leave out part of what changed.
const NOT_SHOWN: &str = "not shown: ";

/// What a review looks at, pinned to commits.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scope {
    /// A commit, or the empty tree when `head` has nothing before it.
    pub base: String,
    /// Uncommitted work is pinned as a commit that no ref names.
    pub head: String,
    /// What was asked for, in words: "uncommitted work", "branch feature", "pull request #7".
    pub target: String,
    /// Why the base is what it is: "where feature forked from origin/main".
    pub base_reason: String,
    /// Whether `head` is a snapshot of the working tree.
    pub uncommitted: bool,
    /// Pathspecs, from the repository's root, that narrow the change.
    pub paths: Vec<String>,
    /// A pull request's title and description.
    pub description: Option<String>,
    /// Work that no reviewer is shown, such as a nested repository or the bulk of a data file.
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Clone, Default)]
pub struct Change {
    pub files: Vec<FileDiff>,
}

impl Change {
    /// The file that has this path after the change, else the one that had it before.
    pub fn file(&self, path: &str) -> Option<&FileDiff> {
        let files = || self.files.iter();
        let renamed = || files().find(|file| file.renamed_from.as_deref() == Some(path));
        files().find(|file| file.path == path).or_else(renamed)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Added,
    Deleted,
    Modified,
}

#[derive(Debug, Clone)]
pub struct FileDiff {
    /// From the repository's root. A deleted file keeps the path it had.
    pub path: String,
    pub renamed_from: Option<String>,
    pub status: Status,
    /// What the hunks do not show: "now executable", "a symbolic link".
    pub note: Option<String>,
    pub hunks: Vec<Hunk>,
    /// Why no reviewer gets this file: "binary", "lock file", "generated".
    pub skipped: Option<String>,
}

impl FileDiff {
    pub fn old_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }

    pub fn add_note(&mut self, note: &str) {
        self.note = Some(match self.note.take() {
            Some(earlier) => format!("{earlier}; {note}"),
            None => note.to_owned(),
        });
    }

    /// Records that the hunks leave `what` out. It must be the file's last note.
    pub fn leave_unshown(&mut self, what: &str) {
        self.add_note(&format!("{NOT_SHOWN}{what}"));
    }

    /// The part of this file's change that reviewers do not get, in words.
    pub fn unshown(&self) -> Option<&str> {
        let note = self.note.as_deref()?;
        Some(&note[note.find(NOT_SHOWN)?..])
    }

    /// Whether the change adds this file with nothing in it but white space.
    pub fn is_new_and_empty(&self) -> bool {
        self.status == Status::Added && self.lines().all(|line| line.text.trim().is_empty())
    }

    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        self.hunks.iter().flat_map(Hunk::lines)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// The number of the hunk's first line on each side, or of the next line if it has none there.
    pub old_start: u32,
    pub new_start: u32,
    /// The enclosing function, as git guesses it.
    pub heading: String,
    /// Lines that each start with ` `, `+` or `-` and end with `\n`. A file's own `\r` is kept.
    pub body: String,
}

impl Hunk {
    /// Hunks that hold `lines`: a new one starts wherever their numbers jump. Those in which
    /// nothing changes are dropped.
    pub fn gather<'a>(lines: impl IntoIterator<Item = DiffLine<'a>>) -> Vec<Self> {
        let mut hunks: Vec<Self> = Vec::new();
        let (mut old, mut new) = (0, 0);
        for line in lines {
            let (in_old, in_new) = (line.kind != LineKind::Added, line.kind != LineKind::Removed);
            if hunks.is_empty() || (in_old && line.old != old) || (in_new && line.new != new) {
                (old, new) = (line.old, line.new);
                hunks.push(Self {
                    old_start: old,
                    new_start: new,
                    heading: String::new(),
                    body: String::new(),
                });
            }
            if let Some(hunk) = hunks.last_mut() {
                hunk.body.extend([line.kind.marker(), line.text, "\n"]);
            }
            old += u32::from(in_old);
            new += u32::from(in_new);
        }
        hunks.retain(|hunk| hunk.lines().any(|line| line.kind != LineKind::Context));
        hunks
    }

    pub fn header(&self) -> HunkHeader<'_> {
        let without = |kind| self.lines().filter(|line| line.kind != kind).count() as u32;
        HunkHeader {
            old_start: self.old_start,
            old_lines: without(LineKind::Added),
            new_start: self.new_start,
            new_lines: without(LineKind::Removed),
            heading: &self.heading,
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        let (mut old, mut new) = (self.old_start, self.new_start);
        self.body.lines().map(move |line| {
            let kind = match line.as_bytes().first() {
                Some(b'+') => LineKind::Added,
                Some(b'-') => LineKind::Removed,
                _ => LineKind::Context,
            };
            let text = line.get(1..).unwrap_or_default();
            let line = DiffLine {
                kind,
                old,
                new,
                text,
            };
            old = old.saturating_add((kind != LineKind::Added).into());
            new = new.saturating_add((kind != LineKind::Removed).into());
            line
        })
    }
}

/// A hunk's `@@ -1,2 +1,3 @@ heading` line. Its starts are as in [`Hunk`]; in the text, a side with
/// no lines is numbered by the line before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HunkHeader<'a> {
    pub old_start: u32,
    pub old_lines: u32,
    pub new_start: u32,
    pub new_lines: u32,
    /// The rest of the line.
    pub heading: &'a str,
}

impl<'a> HunkHeader<'a> {
    /// Reads the line as git writes it or as people retype it. Of a merge's combined diff it gives
    /// the first parent's side.
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut rest = line
            .strip_prefix('@')?
            .trim_start_matches('@')
            .trim_start_matches(' ');
        let (old_start, old_lines) = side(&mut rest, '-')?;
        while side(&mut rest, '-').is_some() {}
        let (new_start, new_lines) = side(&mut rest, '+')?;
        let rest = rest.trim_start_matches('@');
        Some(Self {
            old_start,
            old_lines,
            new_start,
            new_lines,
            heading: rest.strip_prefix(' ').unwrap_or(rest),
        })
    }
}

/// Takes one side of a hunk header off `rest`, and returns its start and length.
fn side(rest: &mut &str, sign: char) -> Option<(u32, u32)> {
    let text = rest.strip_prefix(sign)?;
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != ',')
        .unwrap_or(text.len());
    let (start, lines) = text[..end].split_once(',').unwrap_or((&text[..end], "1"));
    let (start, lines): (u32, u32) = (start.parse().ok()?, lines.parse().ok()?);
    *rest = text[end..].trim_start_matches(' ');
    Some((start.saturating_add((lines == 0).into()), lines))
}

impl fmt::Display for HunkHeader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let old = self.old_start.saturating_sub((self.old_lines == 0).into());
        let new = self.new_start.saturating_sub((self.new_lines == 0).into());
        write!(
            f,
            "@@ -{old},{} +{new},{} @@",
            self.old_lines, self.new_lines
        )?;
        match self.heading.trim_end() {
            "" => Ok(()),
            heading => write!(f, " {heading}"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl LineKind {
    /// What such a line starts with in a diff.
    pub fn marker(self) -> &'static str {
        match self {
            Self::Context => " ",
            Self::Added => "+",
            Self::Removed => "-",
        }
    }
}

/// A line's number on a side where it does not exist is that of the line that follows it there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DiffLine<'a> {
    pub kind: LineKind,
    pub old: u32,
    pub new: u32,
    pub text: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    New,
    Old,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunk_header_reads_back_as_it_was_written() {
        for line in [
            "@@ -0,0 +1,2 @@",
            "@@ -7,0 +8,1 @@ fn f() {",
            "@@ -3,2 +2,0 @@",
        ] {
            assert_eq!(HunkHeader::parse(line).unwrap().to_string(), line);
        }
        let header = HunkHeader::parse("@@ -7,0 +9 @@ a @@ b").unwrap();
        assert_eq!((header.old_start, header.new_start), (8, 9));
        assert_eq!((header.new_lines, header.heading), (1, "a @@ b"));
        assert_eq!(HunkHeader::parse("@@ @@"), None);
    }
}
