//! A change as a plain unified diff, which is also the measure of a part's size.

use crate::model::change::{Change, FileDiff, Hunk, HunkHeader, Status};
use crate::sys::text::one_line;

impl Change {
    pub fn plain_diff(&self) -> String {
        self.files.iter().map(FileDiff::plain_diff).collect()
    }
}

impl FileDiff {
    pub fn plain_diff(&self) -> String {
        let mut text = file_header(self);
        for hunk in &self.hunks {
            text.push_str(&hunk_header(hunk));
            text.push_str(&hunk.body);
        }
        text
    }
}

pub fn file_header(file: &FileDiff) -> String {
    let (old, new) = (quoted("a/", file.old_path()), quoted("b/", &file.path));
    let mut text = format!("diff --git {old} {new}\n");
    if let Some(from) = &file.renamed_from {
        text += &format!(
            "rename from {}\nrename to {}\n",
            quoted("", from),
            quoted("", &file.path)
        );
    }
    if let Some(note) = &file.note {
        text += &format!("note: {}\n", one_line(note));
    }
    let (old, new) = match file.status {
        Status::Added => ("/dev/null", new.as_str()),
        Status::Deleted => (old.as_str(), "/dev/null"),
        Status::Modified if file.hunks.is_empty() => return text,
        Status::Modified => (old.as_str(), new.as_str()),
    };
    text + &format!("--- {old}\n+++ {new}\n")
}

pub fn hunk_header(hunk: &Hunk) -> String {
    format!("{}\n", hunk.header())
}

/// The length of the longest header that a stretch of this hunk can have.
pub fn longest_hunk_header(hunk: &Hunk) -> usize {
    let lines = hunk.lines().count() as u32;
    let longest = HunkHeader {
        old_start: hunk.old_start.saturating_add(lines),
        old_lines: lines,
        new_start: hunk.new_start.saturating_add(lines),
        new_lines: lines,
        heading: &hunk.heading,
    };
    longest.to_string().len() + 1
}

/// A path as git writes it: in C quotes when it holds what would break the line.
fn quoted(prefix: &str, path: &str) -> String {
    if !path.contains(|c: char| c.is_ascii_control() || c == '"' || c == '\\') {
        return format!("{prefix}{path}");
    }
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\t' | '\r' => c.escape_default().to_string(),
        c if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        c => c.to_string(),
    };
    format!(
        "\"{prefix}{}\"",
        path.chars().map(escape).collect::<String>()
    )
}
