//! Pins the working tree as a commit, through a copy of the index. Only objects are written.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::change::MAX_FILES;
use super::index::{IndexCopy, MAX_UNTRACKED_BYTES, Plan};
use super::repo::names;
use super::{Repo, kinds};
use crate::model::change::LeftOut;
use crate::scrub::is_secret_file;
use crate::settings::review::Skip;
use crate::sys::{text, threads};

#[derive(Debug, Clone)]
pub(super) struct Snapshot {
    /// `HEAD` itself when nothing differs from it. Otherwise no ref names it.
    pub commit: String,
    /// Whether there is work that the commit lacks: inside a submodule, or outside the paths asked
    /// for.
    pub has_unrecorded_work: bool,
    /// Whether untracked files were left unrecorded because none of them is work.
    pub has_strays: bool,
    pub left_out: Vec<LeftOut>,
}

/// The working tree as git has just found it.
pub(super) struct Seen<'a> {
    index: IndexCopy<'a>,
    plan: Plan,
}

/// Which of the untracked files within the paths asked for are recorded.
#[derive(Clone, Copy)]
pub(super) enum Untracked<'a> {
    All,
    /// All but the files that exist to hold secrets.
    NoSecrets,
    /// None, if no reviewer would read any of them. Otherwise all.
    IfAnyIsWork(&'a Skip),
}

impl Snapshot {
    /// Whether the working tree is anything other than `head`.
    pub fn differs_from(&self, head: Option<&str>) -> bool {
        head != Some(&self.commit) || self.has_unrecorded_work
    }
}

impl Repo {
    /// The working tree now, untracked files included, as a commit that only the returned
    /// [`Repo::transient`] repository has. The same tree and `HEAD` give the same commit.
    pub fn working_tree(&self) -> Result<(Self, String)> {
        self.pin_for_now(Untracked::All)
    }

    /// As [`Repo::working_tree`], for a search of the code: without untracked secret files.
    pub fn working_tree_to_search(&self) -> Result<(Self, String)> {
        self.pin_for_now(Untracked::NoSecrets)
    }

    fn pin_for_now(&self, untracked: Untracked) -> Result<(Self, String)> {
        let repo = self.transient()?;
        let (seen, head) = threads::both(|| repo.look(), || repo.head());
        let snapshot = repo.snapshot_of(seen?, head?.as_deref(), &[], untracked)?;
        Ok((repo, snapshot.commit))
    }

    /// Finds how the working tree differs from the index. No object is written.
    pub(super) fn look(&self) -> Result<Seen<'_>> {
        let mut index = IndexCopy::new(self)?;
        let plan = index.plan_whole()?;
        Ok(Seen { index, plan })
    }

    /// Edits outside `pathspecs` are kept too, as context, unless that would pass the limits.
    /// Untracked files outside them are not, since the user never gave them to git.
    pub(super) fn snapshot_of(
        &self,
        Seen { index, mut plan }: Seen,
        head: Option<&str>,
        pathspecs: &[String],
        untracked: Untracked,
    ) -> Result<Snapshot> {
        let mut has_unrecorded_work = plan.has_dirty_submodule;
        let strays = match untracked {
            Untracked::IfAnyIsWork(skip) => self.all_as_strays(&plan, skip),
            _ => None,
        };
        if !pathspecs.is_empty() {
            let whole = std::mem::replace(&mut plan, index.plan(pathspecs)?);
            has_unrecorded_work |= strays.is_none() && whole.untracked.len() > plan.untracked.len();
            if whole.edited.len() + plan.untracked.len() > MAX_FILES {
                has_unrecorded_work = true;
            } else {
                plan = Plan {
                    untracked: plan.untracked,
                    left_out: plan.left_out,
                    ..whole
                };
            }
        }
        let has_strays = strays.is_some() && !plan.untracked.is_empty();
        if let Some(reasons) = strays {
            for (path, reason) in reasons {
                if plan.untracked.remove(&path).is_some() {
                    plan.leave_out(&path, format!("untracked, and skipped ({reason})"));
                }
            }
        } else if let Untracked::NoSecrets = untracked {
            let is_secret = |path: &[u8]| is_secret_file(&String::from_utf8_lossy(path));
            plan.untracked.retain(|path, _| !is_secret(path));
        }
        if plan.is_too_large() {
            bail!(
                "the uncommitted work is over the limit of {MAX_FILES} files, or {} untracked; \
                 add build output to .gitignore, or narrow it with `-- PATH…`",
                text::size(MAX_UNTRACKED_BYTES)
            );
        }
        let commit = match head {
            Some(head) if plan.is_clean => head.to_owned(),
            _ => self.commit_tree(head, || {
                let tree = index
                    .follow(&mut plan, &[])
                    .and_then(|()| index.write_tree());
                tree.context("could not record the working tree")
            })?,
        };
        Ok(Snapshot {
            commit,
            has_unrecorded_work,
            has_strays,
            left_out: plan.left_out,
        })
    }

    /// Each untracked file with why no reviewer would read it, or `None` if one would be read.
    fn all_as_strays(&self, plan: &Plan, skip: &Skip) -> Option<Vec<(Vec<u8>, &'static str)>> {
        let mut strays = Vec::new();
        for raw_path in plan.untracked.keys() {
            let path = String::from_utf8_lossy(raw_path);
            let reason = match kinds::skipped_by_name(&path) {
                Some(reason) => reason,
                None if skip.covers(&path) => Skip::REASON,
                None => unread_content(&path, &self.root.join(OsStr::from_bytes(raw_path)))?,
            };
            strays.push((raw_path.clone(), reason));
        }
        Some(strays)
    }

    /// The index, as a child of `head`.
    pub(super) fn index_as_commit(&self, head: Option<&str>) -> Result<String> {
        let index = IndexCopy::new(self)?;
        ensure!(
            self.output(index.git(&["ls-files", "--unmerged"]))?
                .is_empty(),
            "the index has conflicts; resolve and `git add` them, or use --uncommitted"
        );
        self.commit_tree(head, || index.write_tree())
    }

    /// The paths at which the working tree now differs from `commit`. No object is written.
    pub fn moved_since(&self, commit: &str) -> Result<Vec<String>> {
        let Seen { index, mut plan } = self.look()?;
        index.follow(&mut plan, &["--info-only"])?;
        let command = index
            .git(&[
                "diff-index",
                "--cached",
                "-z",
                "--name-only",
                "--no-renames",
            ])
            .args(["--ignore-submodules=none", commit, "--"]);
        Ok(names(&self.output(command)?).collect())
    }

    /// The files in the working tree that git does not track. It does not look into ignored folders.
    pub fn untracked_and_ignored(&self) -> Result<Vec<String>> {
        if let Some(paths) = self.learned.outside_index.get() {
            return Ok(paths.clone());
        }
        let list = |which: &[&str]| {
            let command = self.git(["ls-files", "-z", "--others", "--exclude-standard"]);
            self.output(command.args(which))
        };
        let (untracked, ignored) =
            threads::both(|| list(&[]), || list(&["--ignored", "--directory"]));
        let listed = [untracked?, ignored?].concat();
        Ok(names(&listed).filter(|path| !path.ends_with('/')).collect())
    }

    /// The untracked files that `pathspecs` do not match, within the limits on untracked files.
    pub(super) fn untracked_outside(&self, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
        let index = IndexCopy::new(self)?;
        let inside = index.plan(pathspecs)?.untracked;
        let mut outside = index.plan(&[])?;
        outside
            .untracked
            .retain(|path, _| !inside.contains_key(path));
        if outside.is_too_large() {
            return Ok(Vec::new());
        }
        let paths = outside.untracked.into_keys();
        Ok(paths.map(|path| OsString::from_vec(path).into()).collect())
    }

    /// The tree that `write` gives, as a child of `head`, or `head` itself if it has that tree.
    fn commit_tree(
        &self,
        head: Option<&str>,
        write: impl FnOnce() -> Result<String>,
    ) -> Result<String> {
        let (before, tree) = threads::both(|| head.map(|head| self.tree_id(head)), write);
        let (tree, before) = (tree?, before.transpose()?);
        let mut command = self
            .git(["-c", "i18n.commitEncoding=UTF-8", "commit-tree", &tree])
            .args(["--no-gpg-sign", "-m", "Uncommitted work"]);
        if let Some(head) = head {
            if before == Some(tree) {
                return Ok(head.to_owned());
            }
            command = command.args(["-p", head]);
        }
        for who in ["AUTHOR", "COMMITTER"] {
            command = command
                .env(format!("GIT_{who}_NAME"), "gainsay")
                .env(format!("GIT_{who}_EMAIL"), "gainsay@localhost")
                .env(format!("GIT_{who}_DATE"), "2000-01-01T00:00:00Z");
        }
        self.text(command)
    }
}

/// Why no reviewer would read the file at `file`, going by its first bytes.
fn unread_content(path: &str, file: &Path) -> Option<&'static str> {
    file.symlink_metadata().ok().filter(Metadata::is_file)?;
    let mut start = Vec::new();
    let mut reader = File::open(file).ok()?.take(kinds::SAMPLE_BYTES as u64);
    reader.read_to_end(&mut start).ok()?;
    if start.len() < kinds::SAMPLE_BYTES && start.trim_ascii().is_empty() {
        Some("empty")
    } else {
        (!kinds::is_text(path, &start)).then_some("binary")
    }
}
