//! Turns a scope into files and hunks, the same under any git setting.

use std::sync::{MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};

use super::patch::{self, Patch, Record, Version};
use super::repo::checked;
use super::{Repo, TreeEntry, bulk, kinds, notebook, stand_ins};
use crate::model::change::{Change, FileDiff, Scope, Side, Status};
use crate::sys::process::{Cmd, Ending};
use crate::sys::text;

pub(super) const MAX_DIFF_BYTES: usize = 64 << 20;
pub(super) const MAX_FILES: usize = 50_000;
pub(super) const HOW_TO_NARROW: &str = "narrow it with `-- PATH…`, leave a path out with \
    `-- ':!PATH'`, or review fewer commits";
pub(super) const UNEXPECTED: &str = "git printed a diff in an unexpected form";

/// Everything about a patch's shape that a setting could otherwise decide.
pub(super) const PATCH_OPTIONS: [&str; 8] = [
    "--patch",
    "--unified=3",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
];

/// A changed path while its [`FileDiff`] is being worked out.
pub(super) struct Entry<'a> {
    pub record: Record<'a>,
    pub patch: Patch,
    pub skipped: Option<&'static str>,
    /// The side that is binary, when the other is text.
    pub binary_side: Option<Side>,
    /// Whether `patch` is of a notebook's cells.
    pub is_notebook: bool,
}

impl Repo {
    /// The files and hunks of a scope as reviewers get them: notebooks as their cells, and bulk data
    /// by a sample. They depend on the scope's two commits and its paths alone.
    pub fn change(&self, scope: &Scope) -> Result<Change> {
        if let Some((base, head, change)) = self.previewed().take()
            && (base == scope.base && head == scope.head && scope.paths.is_empty())
        {
            return Ok(change);
        }
        let mut change = self.read_change(scope, true)?;
        for file in change.files.iter_mut().filter(|f| f.skipped.is_none()) {
            stand_ins::mark(file);
            if file.skipped.is_none() && file.unshown().is_none() {
                bulk::sample(file);
            }
        }
        Ok(change)
    }

    /// [`Repo::change`] for a scope with no paths, kept for the review that may follow.
    pub(super) fn preview(&self, scope: &Scope) -> Result<Change> {
        let change = self.change(scope)?;
        *self.previewed() = Some((scope.base.clone(), scope.head.clone(), change.clone()));
        Ok(change)
    }

    fn previewed(&self) -> MutexGuard<'_, Option<(String, String, Change)>> {
        let change = self.learned.change.lock();
        change.unwrap_or_else(PoisonError::into_inner)
    }

    /// Every changed line of a scope as git stores it, for a check that must miss none.
    pub fn whole_change(&self, scope: &Scope) -> Result<Change> {
        self.read_change(scope, false)
    }

    fn read_change(&self, scope: &Scope, as_cells: bool) -> Result<Change> {
        let output = self.bounded_diff(self.diff_tree(scope))?;
        let (records, patches) = patch::split_records(&output).context(UNEXPECTED)?;
        let (folders, files): (Vec<_>, Vec<_>) = records.into_iter().partition(Record::is_folder);
        ensure!(
            files.len() <= MAX_FILES,
            "the change has {} files, over the limit of {MAX_FILES}; {HOW_TO_NARROW}",
            files.len()
        );
        let mut entries = pair(files, patches).context(UNEXPECTED)?;
        self.reveal_text(&mut entries, MAX_DIFF_BYTES - output.len())?;
        self.mark_generated(&scope.base, &folders, &mut entries)?;
        if as_cells {
            self.diff_notebooks(&mut entries)?;
        }
        let files = entries.into_iter().map(Entry::finish).collect();
        Ok(Change { files })
    }

    fn diff_tree(&self, scope: &Scope) -> Cmd {
        // git calls a file over the threshold binary without loading it, which bounds its memory.
        let threshold = format!("core.bigFileThreshold={MAX_DIFF_BYTES}");
        self.git_on_objects(["-c", &threshold, "-c", "diff.suppressBlankEmpty=false"])
            .args(["diff-tree", "-r", "-t", "--raw", "-z", "--full-index"])
            .args(["--find-renames", "-l1000"])
            .args(["--submodule=short", "--ignore-submodules=none"])
            .args(PATCH_OPTIONS)
            .args(["--end-of-options", &scope.base, &scope.head, "--"])
            .args(&scope.paths)
    }

    fn bounded_diff(&self, command: Cmd) -> Result<Vec<u8>> {
        let finished = self.attempt(command.max_output(MAX_DIFF_BYTES))?;
        if finished.ending == Ending::TooMuchOutput {
            return Err(too_large());
        }
        Ok(checked(finished)
            .context("could not read the change")?
            .stdout)
    }
}

pub(super) fn too_large() -> anyhow::Error {
    let limit = text::size(MAX_DIFF_BYTES);
    anyhow!("the change is too large: its diff is over the limit of {limit}; {HOW_TO_NARROW}")
}

/// Gives each record its patch. `None` unless they match up exactly.
fn pair<'a>(records: Vec<Record<'a>>, text: &[u8]) -> Option<Vec<Entry<'a>>> {
    let mut patches = patch::patches(text);
    let entry = |record: Record<'a>| {
        let mut patch = patches.next()??;
        if record.changes_type() {
            patch = replacement(patch, patches.next()??);
        }
        let known = |version: Version| kinds::skipped_by_name(&version.path());
        // Both names count, so moving code to such a name, or out of one, does not hide it.
        let skipped = if record.is_submodule() {
            Some(stand_ins::SUBMODULE)
        } else {
            known(record.new).filter(|_| record.is_plain() && known(record.old).is_some())
        };
        Some(Entry {
            record,
            patch,
            skipped,
            binary_side: None,
            is_notebook: false,
        })
    };
    let entries = records.into_iter().map(entry).collect();
    patches.next().is_none().then_some(entries)?
}

/// Joins the removal of all old lines and the addition of all new ones into one hunk.
fn replacement(removal: Patch, addition: Patch) -> Patch {
    let hunks = removal.hunks.into_iter().chain(addition.hunks);
    let joined = hunks.reduce(|mut first, second| {
        first.body.push_str(&second.body);
        first
    });
    Patch {
        hunks: Vec::from_iter(joined),
        withheld: removal.withheld || addition.withheld,
        ..Patch::default()
    }
}

impl Entry<'_> {
    fn finish(self) -> FileDiff {
        let Record { old, new } = self.record;
        let notes = [self.type_note(), self.content_note().map(str::to_owned)];
        FileDiff {
            path: new.path().into_owned(),
            renamed_from: self.record.is_rename().then(|| old.path().into_owned()),
            status: match (old.exists(), new.exists()) {
                (false, _) => Status::Added,
                (_, false) => Status::Deleted,
                _ => Status::Modified,
            },
            note: notes
                .into_iter()
                .flatten()
                .reduce(|a, b| format!("{a}; {b}")),
            hunks: self.patch.hunks,
            skipped: self.skipped.map(str::to_owned),
        }
    }

    fn type_note(&self) -> Option<String> {
        let Record { old, new } = self.record;
        let kind = |version: Version| match version.mode {
            TreeEntry::LINK => "a symbolic link",
            TreeEntry::SUBMODULE => "a submodule",
            _ => "a file",
        };
        if self.record.changes_type() {
            return Some(format!("was {}, now {}", kind(old), kind(new)));
        }
        let latest = if new.exists() { new } else { old };
        let note = match (old.mode, new.mode) {
            _ if !latest.is_file() => kind(latest),
            (_, 0) => return None,
            (before, after) if before == after => return None,
            (0, TreeEntry::EXECUTABLE) => "executable",
            (_, TreeEntry::EXECUTABLE) => "now executable",
            (TreeEntry::EXECUTABLE, _) => "no longer executable",
            _ => return None,
        };
        Some(note.to_owned())
    }

    fn content_note(&self) -> Option<&'static str> {
        let (Record { old, new }, patch) = (self.record, &self.patch);
        let on_both_sides = old.exists() && new.exists();
        if old.id == new.id {
            let moved = self.record.is_rename();
            return moved.then_some("renamed with no change to its content");
        }
        match (patch.old_lacks_newline, patch.new_lacks_newline) {
            _ if self.is_notebook => Some(notebook::AS_CELLS),
            _ if self.binary_side == Some(Side::New) => Some("now binary, which is not shown"),
            _ if self.binary_side == Some(Side::Old) => Some("was binary, which is not shown"),
            _ if patch.withheld || self.record.changes_type() => None,
            _ if !on_both_sides => patch.hunks.is_empty().then_some("an empty file"),
            _ if patch.hunks.is_empty() => Some("only its encoding changed"),
            (false, true) => Some("no longer ends with a newline"),
            (true, false) => Some("now ends with a newline"),
            _ => None,
        }
    }
}
