//! Recovers the hunks of text files that git calls binary: one NUL byte is enough for that, and so
//! are UTF-16 and a `-diff` line in `.git/info/attributes`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::change::{Entry, MAX_DIFF_BYTES, PATCH_OPTIONS, UNEXPECTED, too_large};
use super::patch::{self, Patch, Version};
use super::repo::{checked, git_in};
use super::{Repo, TreeEntry, kinds, stand_ins};
use crate::model::change::Side;
use crate::sys::process::Ending;
use crate::sys::reaper::Scratch;
use crate::sys::text;

const MAX_COPIED_BYTES: usize = 4 * MAX_DIFF_BYTES;
const SIDES: [&str; 2] = ["old", "new"];

/// A withheld entry, with each of its sides that holds text.
struct Hidden<'e, 'a> {
    entry: &'e mut Entry<'a>,
    texts: [Option<&'a str>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Text,
    Ciphertext,
    /// Any other binary, or no file at all.
    Other,
}

/// Whether an entry needs a closer look. git's own verdict is not enough: attributes sway it, and
/// it reads only the start of a file.
fn may_be_binary(entry: &Entry) -> bool {
    let holds = |c: char| entry.patch.hunks.iter().any(|hunk| hunk.body.contains(c));
    entry.patch.withheld
        || holds('\0')
        || (holds(char::REPLACEMENT_CHARACTER) && kinds::has_binary_name(&entry.record.new.path()))
}

impl Repo {
    /// Gives every withheld entry its hunks, in at most `room` bytes, or marks it as binary.
    pub(super) fn reveal_text(&self, entries: &mut [Entry], room: usize) -> Result<()> {
        let mut hidden = Vec::new();
        let doubtful = |entry: &&mut Entry| entry.skipped.is_none() && may_be_binary(entry);
        let withheld: Vec<_> = entries.iter_mut().filter(doubtful).collect();
        let sides = withheld.iter().flat_map(|e| [e.record.old, e.record.new]);
        let contents = self.sniff(&sides.collect::<Vec<_>>())?;
        for (entry, &[old, new]) in withheld.into_iter().zip(contents.as_chunks().0) {
            let record = entry.record;
            let is_encrypted = old == Content::Ciphertext || new == Content::Ciphertext;
            let (old, new) = (old == Content::Text, new == Content::Text);
            // Text that a binary replaces is still a removal worth reading.
            if old || new {
                entry.binary_side = [(record.old, old, Side::Old), (record.new, new, Side::New)]
                    .into_iter()
                    .find(|(version, is_text, _)| version.is_file() && !is_text)
                    .map(|(_, _, side)| side);
                let texts = [old.then_some(record.old.id), new.then_some(record.new.id)];
                hidden.push(Hidden { entry, texts });
            } else {
                entry.skipped = Some(if is_encrypted {
                    stand_ins::CIPHERTEXT
                } else {
                    "binary"
                });
                entry.patch = Patch {
                    withheld: true,
                    ..Patch::default()
                };
            }
        }
        if hidden.is_empty() {
            return Ok(());
        }
        self.diff_as_text(hidden, room)
    }

    /// What each holds. Text too large to diff is an error, since skipping it would hide it.
    fn sniff(&self, versions: &[Version]) -> Result<Vec<Content>> {
        let is_blob = |v: &Version| v.exists() && v.mode != TreeEntry::SUBMODULE;
        let blobs: Vec<_> = versions
            .iter()
            .enumerate()
            .filter(|(_, v)| is_blob(v))
            .collect();
        let ids: Vec<&str> = blobs.iter().map(|(_, version)| version.id).collect();
        let mut contents = vec![Content::Other; versions.len()];
        let mut text_bytes = 0;
        self.visit_blobs(&ids, kinds::SAMPLE_BYTES, |index, start| {
            let (at, path) = (blobs[index].0, blobs[index].1.path());
            let cannot_review = || format!("cannot review {}", text::one_line(&path));
            let start = start.with_context(cannot_review)?;
            if stand_ins::is_binary_ciphertext(start.bytes) {
                contents[at] = Content::Ciphertext;
                return Ok(());
            } else if !kinds::is_text(&path, start.bytes) {
                return Ok(());
            }
            contents[at] = Content::Text;
            text_bytes += start.size;
            if start.size > MAX_DIFF_BYTES || text_bytes > MAX_COPIED_BYTES {
                return Err(too_large().context(cannot_review()));
            }
            Ok(())
        })?;
        Ok(contents)
    }

    fn diff_as_text(&self, hidden: Vec<Hidden>, room: usize) -> Result<()> {
        let pairs = TextPairs::new()?;
        for side in 0..SIDES.len() {
            // A side with no text names no blob, which leaves its file empty.
            let ids: Vec<&str> = hidden.iter().map(|h| h.texts[side].unwrap_or("")).collect();
            self.visit_blobs(&ids, MAX_DIFF_BYTES, |index, blob| {
                let bytes = blob.map_or(&[][..], |blob| blob.bytes);
                let decoded = kinds::from_utf16(bytes);
                let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
                pairs.put(
                    side,
                    index,
                    decoded.as_ref().map_or(bytes, String::as_bytes),
                )
            })?;
        }
        let patches = pairs.diff(self, hidden.len(), room)?;
        for (Hidden { entry, .. }, patch) in hidden.into_iter().zip(patches) {
            entry.patch = patch;
        }
        Ok(())
    }

    /// Runs outside any repository and with no settings, since `git diff` obeys them all.
    fn diff_folders(&self, dir: &Path, room: usize) -> Result<Vec<u8>> {
        let command = git_in(dir)
            .away_from_repository(dir)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_COUNT", "0")
            .env("GIT_CONFIG_PARAMETERS", "")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .args(["-c", "core.attributesFile=/dev/null"])
            .args(["diff", "--no-index", "--text", "--no-renames"])
            .args(PATCH_OPTIONS)
            .args(SIDES);
        let finished = self.attempt(command.max_output(room))?;
        match finished.ending {
            Ending::TooMuchOutput => Err(too_large()),
            Ending::Exited(1) => Ok(finished.stdout),
            _ => Ok(checked(finished)?.stdout),
        }
    }
}

/// Numbered pairs of texts in a temporary folder, for git to compare all at once.
pub(super) struct TextPairs(Scratch);

impl TextPairs {
    pub fn new() -> Result<Self> {
        let scratch = Scratch::new().context("could not make a temporary folder")?;
        for name in SIDES {
            fs::create_dir(scratch.path().join(name))?;
        }
        Ok(Self(scratch))
    }

    /// `side` is 0 for the old text and 1 for the new.
    pub fn put(&self, side: usize, index: usize, text: &[u8]) -> Result<()> {
        fs::write(self.file(side, index), text).context("could not write a temporary file")
    }

    /// The patch of each of the first `count` pairs, in at most `room` bytes together.
    pub fn diff(&self, repo: &Repo, count: usize, room: usize) -> Result<Vec<Patch>> {
        let output = repo.diff_folders(self.0.path(), room)?;
        let mut printed = patch::patches(&output);
        let mut patches = Vec::new();
        for index in 0..count {
            patches.push(
                if fs::read(self.file(0, index))? == fs::read(self.file(1, index))? {
                    Patch::default()
                } else {
                    printed.next().flatten().context(UNEXPECTED)?
                },
            );
        }
        Ok(patches)
    }

    fn file(&self, side: usize, index: usize) -> PathBuf {
        self.0.path().join(format!("{}/{index:08}", SIDES[side]))
    }
}
