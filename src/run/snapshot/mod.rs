//! The copy of the project that reviewers read, and what is kept out of it.
//!
//! It lives outside the project, where the user's own tools cannot come across it, and it outlives
//! its run so that the next review rewrites only what differs.

mod files;
mod slot;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use slot::run_holding;

use super::state::BUILD;
use crate::git::{self, Repo, TreeEntry};
use crate::model::change::{Change, Scope};
use crate::review::known_secrets::KnownSecrets;
use crate::scrub::{self, FileMasker};
use crate::settings::review::Skip;
use crate::settings::{self, Settings};
use crate::setup::rules::Rules;
use crate::sys::{fs, log, text};
use files::Wanted;
use slot::Slot;

const SUFFIX: &str = ".under-review";
/// Among a run's working files, says that its snapshot is complete.
const READY: &str = "snapshot-ready";
/// A secret file is read this far for values that other files may repeat.
const MAX_SECRET_FILE_BYTES: usize = 1 << 20;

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
    pub secrets: &'a KnownSecrets,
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
        let slot = Slot::claim(self.repo, working_files)?;
        self.fill(&slot)
            .with_context(|| format!("could not write the snapshot {}", slot.tree().display()))?;
        std::fs::write(ready, "")?;
        Ok(slot.tree())
    }

    fn fill(&self, slot: &Slot) -> Result<()> {
        let (repo, head) = (self.repo, &self.scope.head);
        let absent = repo.fetch_missing(&[head])?;
        let mut entries = repo.tree(head)?;
        entries.retain(|entry| entry.mode != TreeEntry::SUBMODULE && !absent.contains(&entry.id));
        let masker = masker_for(repo, self.settings, &entries)?;

        let changed = self.change.files.iter().map(|file| &*file.path);
        let changed: HashSet<&str> = changed.collect();
        let (skip, skip_now) = (Skip::new(&self.settings.review.skip)?, checkouts_skip(repo));
        let denied = Rules::load(&repo.root).reads();
        let recipe = masker.fingerprint() + BUILD;
        // The change's own secrets are masked by value in its files, as they are in its diff.
        let recipe_in_change = [&recipe, &self.scope.base, head]
            .map(String::as_str)
            .concat();
        let mut wanted = Vec::with_capacity(entries.len());
        for entry in entries {
            let path = entry.path().into_owned();
            let in_change = changed.contains(&*path);
            // A rule that is newer than the base keeps a file private, but hides no changed one.
            let is_withheld = scrub::is_secret_file(&path)
                || denied.is_match(&path)
                || skip.covers(&path)
                || (!in_change && skip_now.as_ref().is_some_and(|skip| skip.covers(&path)));
            if let Some(place) = reading_path(&path).filter(|_| !is_withheld) {
                wanted.push(Wanted {
                    place,
                    path,
                    id: entry.id,
                    recipe: if in_change {
                        &recipe_in_change
                    } else {
                        &recipe
                    },
                });
            }
        }
        let total = wanted.len();
        let written = files::mirror(repo, slot, &wanted, &|path, bytes| {
            let cells = git::is_notebook(path).then(|| git::readable(path, bytes));
            let bytes = cells.as_ref().map_or(bytes, String::as_bytes);
            let Some(masked) = masker.mask(path, bytes) else {
                return b"[not copied: this file is binary]\n".to_vec();
            };
            match str::from_utf8(&masked) {
                Ok(text) if changed.contains(path) => self.secrets.mask(text).into_bytes(),
                _ => masked.into_owned(),
            }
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

/// A masker that knows the values in the project's secret files, tracked or not, since other files
/// may repeat them with nothing to say what they are.
fn masker_for(repo: &Repo, settings: &Settings, entries: &[TreeEntry]) -> Result<FileMasker> {
    let mut masker = FileMasker::new(&settings.scrub)?;
    let mut tracked: Vec<&TreeEntry> = entries.iter().collect();
    tracked.retain(|entry| entry.mode != TreeEntry::LINK && scrub::is_secret_file(&entry.path()));
    let ids: Vec<&str> = tracked.iter().map(|entry| &*entry.id).collect();
    repo.visit_blobs(&ids, MAX_SECRET_FILE_BYTES, |index, blob| {
        if let Some(blob) = blob {
            masker.learn(&tracked[index].path(), blob.bytes);
        }
        Ok(())
    })?;
    for path in repo.untracked_and_ignored()? {
        if scrub::is_secret_file(&path)
            && let Some(bytes) = read_plain_file(&repo.root.join(&path), MAX_SECRET_FILE_BYTES)
        {
            masker.learn(&path, &bytes);
        }
    }
    Ok(masker)
}

/// `review.skip` as the user's checkout has it now. Settings that cannot be read add nothing: the
/// change under review may be what breaks them.
fn checkouts_skip(repo: &Repo) -> Option<Skip> {
    let bytes = read_plain_file(&repo.root.join(settings::PROJECT_FILE), settings::MAX_BYTES)?;
    let text = text::decode(&bytes);
    Skip::new(&Settings::load(Some(&text)).ok()?.review.skip).ok()
}

/// `None` for a link, a pipe or a device too, which could lead anywhere or never end.
fn read_plain_file(path: &Path, limit: usize) -> Option<Vec<u8>> {
    path.symlink_metadata()
        .ok()
        .filter(std::fs::Metadata::is_file)?;
    fs::read_bounded(std::fs::File::open(path).ok()?, limit).ok()
}

/// Where a path goes in the snapshot. `None` for one that would leave it, which only a forged tree
/// can hold.
fn reading_path(path: &str) -> Option<String> {
    let mut placed = String::with_capacity(path.len());
    let mut names = path.split('/').peekable();
    while let Some(name) = names.next() {
        if matches!(name, "" | "." | "..") {
            return None;
        }
        let is_last = names.peek().is_none();
        // git takes a folder with a `HEAD` for a repository, and a notebook is no longer JSON.
        let is_renamed = LOADED_NAMES
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
            || (is_last && (name.eq_ignore_ascii_case("HEAD") || git::is_notebook(name)));
        placed += name;
        placed += if is_renamed { SUFFIX } else { "" };
        placed += if is_last { "" } else { "/" };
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
            assert_eq!(reading_path(path).as_deref(), Some(placed));
        }
    }

    #[test]
    fn no_path_leaves_the_folder() {
        for path in ["../x", "a/../../x", "/etc/x", "", "a/./b"] {
            assert_eq!(reading_path(path), None, "{path}");
        }
    }
}
