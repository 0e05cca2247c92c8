//! A change between two commits, as files and hunks.

use serde::{Deserialize, Serialize};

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
    /// What the snapshot had to leave out, such as a nested repository.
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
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
