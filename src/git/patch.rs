//! Cuts the output of `git diff-tree --raw -z -p` into files and hunks.
//!
//! Paths come from the raw records alone, so nothing is unquoted. Every line inside a hunk starts
//! with a marker, so a file's own text can never pass for a header.

use std::borrow::Cow;

use memchr::{memchr, memmem};

use super::TreeEntry;
use crate::model::change::{Hunk, HunkHeader};

const FILE_HEADER: &[u8] = b"diff --git ";
const HUNK_HEADER: &[u8] = b"@@ -";
const TYPE_BITS: u32 = 0o170_000;

/// One side of a changed path. Its mode is 0 where the path does not exist.
#[derive(Debug, Clone, Copy)]
pub(super) struct Version<'a> {
    pub mode: u32,
    pub id: &'a str,
    pub raw_path: &'a [u8],
}

impl<'a> Version<'a> {
    pub fn exists(&self) -> bool {
        self.mode != 0
    }

    pub fn is_file(&self) -> bool {
        self.mode & TYPE_BITS == TreeEntry::EXECUTABLE & TYPE_BITS
    }

    pub fn path(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.raw_path)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Record<'a> {
    pub old: Version<'a>,
    pub new: Version<'a>,
}

impl Record<'_> {
    pub fn is_folder(&self) -> bool {
        self.old.mode == TreeEntry::FOLDER || self.new.mode == TreeEntry::FOLDER
    }

    /// Neither side is a link or a submodule.
    pub fn is_plain(&self) -> bool {
        [self.old, self.new]
            .iter()
            .all(|v| v.is_file() || !v.exists())
    }

    /// Every side that exists is a submodule's pointer.
    pub fn is_submodule(&self) -> bool {
        [self.old, self.new]
            .iter()
            .all(|v| v.mode == TreeEntry::SUBMODULE || !v.exists())
    }

    pub fn is_rename(&self) -> bool {
        self.old.raw_path != self.new.raw_path
    }

    /// A file that became a link, say. git prints two patches for it.
    pub fn changes_type(&self) -> bool {
        self.old.exists() && self.new.exists() && (self.old.mode ^ self.new.mode) & TYPE_BITS != 0
    }
}

#[derive(Debug, Default)]
pub(super) struct Patch {
    pub hunks: Vec<Hunk>,
    /// git took the file for binary and printed no hunks.
    pub withheld: bool,
    pub old_lacks_newline: bool,
    pub new_lacks_newline: bool,
}

/// The raw records at the start of `output`, and the patches that follow them.
pub(super) fn split_records(mut output: &[u8]) -> Option<(Vec<Record<'_>>, &[u8])> {
    fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let (field, after) = rest.split_at(memchr(0, rest)?);
        *rest = &after[1..];
        Some(field)
    }
    let mut records = Vec::new();
    while let Some(after) = output.strip_prefix(b":") {
        output = after;
        let mut words = str::from_utf8(field(&mut output)?).ok()?.split(' ');
        let mut mode = || u32::from_str_radix(words.next()?, 8).ok();
        let (old_mode, new_mode) = (mode()?, mode()?);
        let (old_id, new_id, status) = (words.next()?, words.next()?, words.next()?);
        let old_path = field(&mut output)?;
        let renamed = status.starts_with('R');
        let new_path = if renamed {
            field(&mut output)?
        } else {
            old_path
        };
        let version = |mode, id, raw_path| Version { mode, id, raw_path };
        records.push(Record {
            old: version(old_mode, old_id, old_path),
            new: version(new_mode, new_id, new_path),
        });
    }
    Some((records, output.strip_prefix(b"\0").unwrap_or(output)))
}

/// Each file's patch, in order; `None` for one that is not as git writes them.
pub(super) fn patches(text: &[u8]) -> impl Iterator<Item = Option<Patch>> {
    sections(text, FILE_HEADER).map(patch)
}

/// The pieces of `text` that each begin with a line that starts with `header`.
fn sections<'a>(text: &'a [u8], header: &'static [u8]) -> impl Iterator<Item = &'a [u8]> {
    let opens_line = move |&at: &usize| at == 0 || text[at - 1] == b'\n';
    let mut starts = memmem::find_iter(text, header)
        .filter(opens_line)
        .peekable();
    std::iter::from_fn(move || {
        let start = starts.next()?;
        Some(&text[start..starts.peek().copied().unwrap_or(text.len())])
    })
}

fn patch(text: &[u8]) -> Option<Patch> {
    let mut patch = Patch::default();
    for section in sections(text, HUNK_HEADER) {
        patch.add_hunk(&String::from_utf8_lossy(section))?;
    }
    patch.withheld = patch.hunks.is_empty() && sections(text, b"Binary files ").next().is_some();
    Some(patch)
}

impl Patch {
    fn add_hunk(&mut self, text: &str) -> Option<()> {
        let (header, lines) = text.split_once('\n')?;
        let header = HunkHeader::parse(header)?;
        let mut body = String::with_capacity(lines.len());
        let mut previous = "";
        for line in lines.split_inclusive('\n') {
            if line.starts_with('\\') {
                self.old_lacks_newline |= !previous.starts_with('+');
                self.new_lacks_newline |= !previous.starts_with('-');
            } else {
                body.push_str(line);
            }
            previous = line;
        }
        self.hunks.push(Hunk {
            old_start: header.old_start,
            new_start: header.new_start,
            heading: header.heading.trim().to_owned(),
            body,
        });
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_headers_stays_in_its_hunk() {
        let text = b"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -3,2 +3,3 @@ f\n--- c\n+++ y\n\
            +diff --git a/y b/y\n @@ -1 +1 @@\n\\ No newline at end of file\n";
        let patches: Vec<Patch> = patches(text).flatten().collect();
        let [Patch { hunks, .. }] = &patches[..] else {
            panic!("{patches:?}");
        };
        let expected = Hunk {
            old_start: 3,
            new_start: 3,
            heading: "f".into(),
            body: "--- c\n+++ y\n+diff --git a/y b/y\n @@ -1 +1 @@\n".into(),
        };
        assert_eq!(hunks, &[expected]);
    }

    #[test]
    fn a_rename_has_two_paths_and_a_cut_record_is_refused() {
        let output = b":100644 100755 a b R090\0:old\0new\0\0diff --git";
        let (records, rest) = split_records(output).unwrap();
        assert_eq!(records[0].old.path(), ":old");
        assert_eq!(records[0].new.path(), "new");
        assert_eq!(rest, b"diff --git");
        assert!(split_records(&output[..30]).is_none());
    }
}
