//! Finds the files that the base commit calls generated. The head has no say, so a change cannot
//! exempt itself.

use std::cmp::Reverse;

use anyhow::{Context, Result};

use super::change::Entry;
use super::kinds::{self, GENERATED};
use super::patch::Record;
use super::repo::nul_terminated;
use super::{Repo, TreeEntry};
use crate::model::change::{Hunk, LineKind};
use crate::sys::reaper::Scratch;
use crate::sys::text;

const ATTRIBUTE: &str = "linguist-generated";
const MAX_ATTRIBUTES_BYTES: usize = 1 << 20;

/// Headers are read for this many files, those with the largest diffs. The rest are reviewed.
const MAX_HEADERS: usize = 200;

/// A `.gitattributes` of the base commit.
struct Attributes {
    raw_path: Vec<u8>,
    /// What `cat-file` calls it.
    name: String,
}

impl Repo {
    /// `folders` are the changed ones, which are all that can hold attributes for `entries`.
    pub(super) fn mark_generated(
        &self,
        base: &str,
        folders: &[Record],
        entries: &mut [Entry],
    ) -> Result<()> {
        let open = |entry: &&mut Entry| entry.skipped.is_none() && entry.record.is_plain();
        let mut entries: Vec<&mut Entry> = entries.iter_mut().filter(open).collect();
        if entries.is_empty() {
            return Ok(());
        }
        entries.sort_by_cached_key(|entry| Reverse(header_priority(entry)));
        let with_header = entries.iter().take(MAX_HEADERS);
        let with_header = with_header.take_while(|entry| header_priority(entry).is_some());
        let mut names: Vec<&str> = with_header.map(|entry| entry.record.old.id).collect();
        let headers = names.len();
        let attributes = attribute_files(base, folders);
        names.extend(attributes.iter().map(|file| file.name.as_str()));

        let mut present = Vec::new();
        let mut mentioned = false;
        self.visit_blobs(&names, MAX_ATTRIBUTES_BYTES, |index, blob| {
            let Some(blob) = blob else { return Ok(()) };
            if let Some(file) = index.checked_sub(headers) {
                mentioned |= memchr::memmem::find(blob.bytes, ATTRIBUTE.as_bytes()).is_some();
                present.push((&attributes[file].raw_path, blob.id.to_owned()));
            } else if keeps_marker(blob.bytes, entries[index]) {
                entries[index].skipped = Some(GENERATED);
            }
            Ok(())
        })?;
        if mentioned {
            self.apply_attributes(&present, &mut entries)?;
        }
        Ok(())
    }

    /// Lets git match the patterns, through an index that holds only the base's attribute files.
    fn apply_attributes(
        &self,
        files: &[(&Vec<u8>, String)],
        entries: &mut [&mut Entry],
    ) -> Result<()> {
        let scratch = Scratch::new().context("could not make a temporary folder")?;
        let run = |args: &[&str], input: Vec<u8>| {
            let command = self.git_on_objects(args).stdin(input);
            self.output(command.env("GIT_INDEX_FILE", scratch.path().join("index")))
        };
        let line =
            |(path, id): &(&Vec<u8>, String)| [b"100644 ", id.as_bytes(), b"\t", path].concat();
        let listing = nul_terminated(files.iter().map(line));
        run(&["update-index", "-z", "--index-info"], listing)?;

        let paths = entries.iter().map(|entry| entry.record);
        let paths = nul_terminated(paths.flat_map(|r| [r.old.raw_path, r.new.raw_path]));
        let output = run(
            &["check-attr", "--cached", "-z", "--stdin", ATTRIBUTE],
            paths,
        )?;
        let fields: Vec<&[u8]> = output.split(|&byte| byte == 0).collect();
        for (entry, [_, _, old, _, _, new]) in entries.iter_mut().zip(fields.as_chunks().0) {
            match (*old, *new) {
                (b"set" | b"true", b"set" | b"true") => entry.skipped = Some(GENERATED),
                (_, b"unset" | b"false") => entry.skipped = None,
                _ => {}
            }
        }
        Ok(())
    }
}

/// The size of the diff, for a file whose header in the base is worth reading.
fn header_priority(entry: &Entry) -> Option<usize> {
    let at_top = entry.patch.hunks.first().filter(|hunk| hunk.old_start == 1);
    let first = at_top.and_then(|hunk| hunk.lines().find(|line| line.kind != LineKind::Added));
    let has_none = first.is_some_and(|line| kinds::ends_header(line.text));
    let speaks = entry.record.old.is_file() && !entry.record.is_rename() && !has_none;
    speaks.then(|| entry.patch.hunks.iter().map(|hunk| hunk.body.len()).sum())
}

fn attribute_files(base: &str, folders: &[Record]) -> Vec<Attributes> {
    let root = Attributes {
        raw_path: b".gitattributes".to_vec(),
        name: format!("{base}:.gitattributes"),
    };
    let in_base = folders.iter().filter(|r| r.old.mode == TreeEntry::FOLDER);
    let nested = in_base.map(|Record { old, .. }| Attributes {
        raw_path: [old.raw_path, b"/.gitattributes"].concat(),
        name: format!("{}:.gitattributes", old.id),
    });
    std::iter::once(root).chain(nested).collect()
}

/// Whether the old file opens with a generated header that the change leaves standing. A file that
/// loses its header has been taken over by hand.
fn keeps_marker(old: &[u8], entry: &Entry) -> bool {
    let start = text::decode(&old[..old.len().min(kinds::SAMPLE_BYTES)]);
    let Some(marker) = kinds::generated_marker(&start) else {
        return false;
    };
    let hunks = &entry.patch.hunks;
    let lines = |kind| {
        hunks
            .iter()
            .flat_map(Hunk::lines)
            .filter(move |l| l.kind == kind)
    };
    !entry.record.new.exists()
        || !lines(LineKind::Removed).any(|line| line.text.contains(marker))
        || lines(LineKind::Added).any(|line| kinds::says_generated(line.text))
}
