//! The copy of the project that reviewers read, and what is kept out of it.
//!
//! It lives outside the project, where the user's own tools cannot come across it, and it outlives
//! its run so that the next review rewrites only what differs.

mod files;
mod maskers;
mod slot;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(super) use maskers::Maskers;
pub use slot::run_holding;

use super::state::BUILD;
use crate::git::{self, Repo, TreeEntry};
use crate::model::change::{Change, Scope};
use crate::settings::review::Skip;
use crate::settings::{self, Settings};
use crate::setup::rules::Rules;
use crate::sys::{fs, log, text};
use files::Wanted;
use maskers::read_plain_file;
use slot::Slot;

const SUFFIX: &str = ".under-review";
/// Among a run's working files, says that its snapshot is complete.
const READY: &str = "snapshot-ready";
/// Stands for a file that cannot be masked.
const BINARY_NOTICE: &[u8] = b"[not copied: this file is binary]\n";

/// What a model's CLI, or git, would load as instructions, settings or hooks.
const LOADED_NAMES: [&str; 13] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    ".mcp.json",
    ".claude",
    ".codex",
    ".gemini",
    ".geminiignore",
    ".agent",
    ".agents",
    ".git",
];

/// What a snapshot is made from.
pub(super) struct Contents<'a> {
    pub repo: &'a Repo,
    pub scope: &'a Scope,
    pub settings: &'a Settings,
    pub change: &'a Change,
    pub maskers: &'a Maskers,
}

/// The snapshot of the run that has these working files, if it is complete and still there.
pub(super) fn made(working_files: &Path) -> Option<PathBuf> {
    let slot = Slot::held_by(working_files)?;
    working_files.join(READY).exists().then(|| slot.tree())
}

impl Contents<'_> {
    /// Makes the snapshot of the run that has these working files, and returns its folder.
    pub fn make(&self, working_files: &Path) -> Result<PathBuf> {
        let _lock = fs::lock(&working_files.join("lock"))?;
        if let Some(folder) = made(working_files) {
            return Ok(folder);
        }
        let ready = working_files.join(READY);
        fs::if_present(std::fs::remove_file(&ready))?;
        let (repo, head) = (self.repo, &self.scope.head);
        let absent = repo.fetch_missing(&[head])?;
        let listing = repo.listing(head)?;
        let mut entries = Vec::from_iter(listing.iter());
        entries.retain(|entry| entry.mode != TreeEntry::SUBMODULE && !absent.contains(&entry.id));
        let slot = Slot::claim(repo, working_files, entries.len())?;
        self.fill(&slot, entries)
            .with_context(|| format!("could not write the snapshot {}", slot.tree().display()))?;
        std::fs::write(ready, "")?;
        Ok(slot.tree())
    }

    fn fill(&self, slot: &Slot, entries: Vec<&TreeEntry>) -> Result<()> {
        let repo = self.repo;
        let changed = self.change.files.iter().map(|file| &*file.path);
        let changed: HashSet<&str> = changed.collect();
        let (skip, skip_now) = (Skip::new(&self.settings.review.skip)?, checkouts_skip(repo));
        let denied = Rules::load(&repo.root).reads();
        let maskers = [&self.maskers.project, &self.maskers.change];
        let recipes = maskers.map(|masker| masker.fingerprint() + BUILD);
        let mut wanted = Vec::with_capacity(entries.len());
        for entry in entries {
            let path = entry.path();
            let in_change = changed.contains(&*path);
            // A rule that is newer than the base keeps a file private, but hides no changed one.
            let is_withheld = self.maskers.secret_paths.contains(&*path)
                || denied.is_match(&*path)
                || skip.covers(&path)
                || (!in_change && skip_now.as_ref().is_some_and(|skip| skip.covers(&path)));
            if let Some(place) = reading_path(path.clone()).filter(|_| !is_withheld) {
                wanted.push(Wanted {
                    place,
                    path,
                    id: &entry.id,
                    recipe: &recipes[usize::from(in_change)],
                });
            }
        }
        let total = wanted.len();
        let written = files::mirror(repo, slot, &wanted, &|path, bytes| {
            let cells = git::is_notebook(path).then(|| git::readable(path, bytes));
            let bytes = cells.as_ref().map_or(bytes, String::as_bytes);
            let masked = maskers[usize::from(changed.contains(path))].mask(path, bytes);
            masked.map_or_else(|| BINARY_NOTICE.to_vec(), Cow::into_owned)
        })?;
        log::note("snapshot", || {
            format!(
                "wrote {written} of {total} files in {}",
                slot.tree().display()
            )
        });
        Ok(())
    }
}

/// `review.skip` as the user's checkout has it now. Settings that cannot be read add nothing: the
/// change under review may be what breaks them.
fn checkouts_skip(repo: &Repo) -> Option<Skip> {
    let bytes = read_plain_file(&repo.root.join(settings::PROJECT_FILE), settings::MAX_BYTES)?;
    let text = text::decode(&bytes);
    Skip::new(&Settings::load(Some(&text)).ok()?.review.skip).ok()
}

/// Where a path goes in the snapshot. `None` for one that would leave it, which only a forged tree
/// can hold.
fn reading_path(path: Cow<str>) -> Option<Cow<str>> {
    let mut renamed_ends = Vec::new();
    let mut start = 0;
    for end in memchr::memchr_iter(b'/', path.as_bytes()).chain([path.len()]) {
        let name = &path[std::mem::replace(&mut start, end + 1)..end];
        if matches!(name, "" | "." | "..") {
            return None;
        }
        // git takes a folder with a `HEAD` for a repository, and a notebook is no longer JSON.
        if LOADED_NAMES
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
            || (end == path.len() && (name.eq_ignore_ascii_case("HEAD") || git::is_notebook(name)))
        {
            renamed_ends.push(end);
        }
    }
    let mut placed = path;
    for end in renamed_ends.into_iter().rev() {
        placed.to_mut().insert_str(end, SUFFIX);
    }
    Some(placed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_cli_would_load_is_renamed() {
        for (path, placed) in [
            ("src/a.py", "src/a.py"),
            ("docs/claude.MD", "docs/claude.MD.under-review"),
            (
                "a/.Claude/AGENTS.md",
                "a/.Claude.under-review/AGENTS.md.under-review",
            ),
            ("head/HEAD", "head/HEAD.under-review"),
        ] {
            assert_eq!(reading_path(path.into()).as_deref(), Some(placed));
        }
    }

    #[test]
    fn no_path_leaves_the_folder() {
        for path in ["../x", "a/../../x", "/etc/x", "", "a/./b"] {
            assert_eq!(reading_path(path.into()), None, "{path}");
        }
    }
}
