//! The lines that name a file in a diff, as git, `diff -u` and people write them.

use crate::model::change::{FileDiff, Hunk, Status};

const NO_FILE: &str = "/dev/null";
const GIT_STARTS: [&str; 3] = ["diff --git ", "diff --cc ", "diff --combined "];
/// What git may say of a file that tells a reviewer nothing.
const BOOKKEEPING: [&str; 6] = [
    "index ",
    "old mode ",
    "mode ",
    "similarity index ",
    "dissimilarity index ",
    "copy from ",
];

#[derive(Debug, Default)]
pub struct Header {
    pub from_git: bool,
    /// The two paths as written, prefixes and all.
    old: String,
    new: String,
    /// Paths from lines that give them with no prefix.
    renamed_from: Option<String>,
    moved_to: Option<String>,
    status: Option<Status>,
    note: Option<String>,
    binary: bool,
}

type Lines<'a> = &'a [&'a str];

impl Header {
    /// The header that `lines` starts with, and the lines after it.
    pub fn read(lines: Lines) -> Option<(Self, Lines)> {
        let (first, mut rest) = lines.split_first()?;
        let mut header = Self::default();
        if let Some(names) = GIT_STARTS.iter().find_map(|s| first.strip_prefix(s)) {
            header.from_git = true;
            (header.old, header.new) = git_names(names.trim_end());
            while let Some(others) = header.read_detail(rest) {
                rest = others;
            }
        } else if !first.starts_with("diff -") {
            rest = lines;
        }
        match plain_names(rest) {
            Some((old, new)) => {
                header.take_names(old, new);
                Some((header, &rest[2..]))
            }
            None => header.from_git.then_some((header, rest)),
        }
    }

    /// Whether a `---`, a `+++` and a hunk come next.
    pub fn starts_plain(lines: Lines) -> bool {
        plain_names(lines).is_some() && lines.get(2).is_some_and(|line| line.starts_with("@@"))
    }

    /// Whether they also name one file, which two lines of code seldom do.
    pub fn names_one_file(lines: Lines) -> bool {
        let agree = |(old, new): (String, String)| {
            old == NO_FILE || new == NO_FILE || old.rsplit('/').next() == new.rsplit('/').next()
        };
        Self::starts_plain(lines) && plain_names(lines).is_some_and(agree)
    }

    /// `None` when what looked like a header was prose.
    pub fn into_file(self, hunks: Vec<Hunk>) -> Option<FileDiff> {
        let path = self.moved_to.unwrap_or_else(|| path(&self.old, &self.new));
        let is_diff = !path.is_empty() && (self.from_git || !hunks.is_empty());
        is_diff.then(|| FileDiff {
            path,
            renamed_from: self.renamed_from,
            status: self.status.unwrap_or(Status::Modified),
            note: self.note,
            skipped: (self.binary && hunks.is_empty()).then(|| "binary".to_owned()),
            hunks,
        })
    }

    fn take_names(&mut self, old: String, new: String) {
        if old == NO_FILE {
            self.status = Some(Status::Added);
        } else {
            self.old = old;
        }
        if new == NO_FILE {
            self.status = Some(Status::Deleted);
        } else {
            self.new = new;
        }
    }

    /// Reads one of git's extended header lines.
    fn read_detail<'a>(&mut self, lines: Lines<'a>) -> Option<Lines<'a>> {
        let (line, rest) = lines.split_first()?;
        let value = |start| line.strip_prefix(start).map(unquote);
        if let Some(path) = value("rename from ") {
            self.renamed_from = Some(path);
        } else if let Some(path) = value("rename to ").or_else(|| value("copy to ")) {
            self.moved_to = Some(path);
        } else if let Some(mode) = value("new mode ") {
            self.note = Some(format!("mode is now {mode}"));
        } else if let Some(note) = value("note: ") {
            self.note = Some(note);
        } else if line.starts_with("new file") {
            self.status = Some(Status::Added);
        } else if line.starts_with("deleted file") {
            self.status = Some(Status::Deleted);
        } else if line.starts_with("Binary files ") {
            self.binary = true;
        } else if *line == "GIT binary patch" {
            self.binary = true;
            let data = rest.iter().take_while(|line| is_binary_data(line)).count();
            return Some(&rest[data..]);
        } else if !BOOKKEEPING.iter().any(|start| line.starts_with(start)) {
            return None;
        }
        Some(rest)
    }
}

fn is_binary_data(line: &str) -> bool {
    let is_base85 = line.len() % 5 == 1 && !line.contains(' ');
    line.is_empty() || is_base85 || line.starts_with("literal ") || line.starts_with("delta ")
}

fn plain_names(lines: Lines) -> Option<(String, String)> {
    let name = |line: &str, start| {
        let name = line.strip_prefix(start)?.split('\t').next()?;
        Some(unquote(name.trim()))
    };
    Some((name(lines.first()?, "--- ")?, name(lines.get(1)?, "+++ ")?))
}

/// Names may hold spaces, but unless the file moved the two are the same length.
fn git_names(names: &str) -> (String, String) {
    let halves = names.split_at_checked(names.len() / 2);
    let halves = halves.and_then(|(old, new)| Some((old, new.strip_prefix(' ')?)));
    let at_prefix = || Some(names.split_at(names.find(" b/")? + 1));
    let (old, new) = halves.or_else(at_prefix).unwrap_or((names, names));
    (unquote(old.trim_end()), unquote(new))
}

/// The path without its side's prefix: a first folder that the two sides do not share.
fn path(old: &str, new: &str) -> String {
    let named = if new.is_empty() { old } else { new };
    let bare = match (old.split_once('/'), new.split_once('/')) {
        _ if old == new => named,
        (Some((_, old_rest)), Some((_, rest))) if old_rest == rest => rest,
        (Some(("a", _)) | None, Some(("b", rest))) => rest,
        (Some(("a", rest)), None) if new.is_empty() => rest,
        _ => named,
    };
    bare.trim_start_matches("./").to_owned()
}

/// Undoes git's C-style quoting.
fn unquote(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|n| n.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut bytes, mut source) = (Vec::new(), inner.bytes());
    while let Some(byte) = source.next() {
        let escaped = (byte == b'\\').then(|| source.next()).flatten();
        bytes.push(match escaped {
            None => byte,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(first @ b'0'..=b'3') => {
                let digits = source.by_ref().take(2);
                digits.fold(first - b'0', |value, digit| value << 3 | digit & 7)
            }
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
