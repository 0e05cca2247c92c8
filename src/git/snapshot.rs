//! Pins the working tree as a commit, through a copy of the index. Only objects are written.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::Repo;
use super::change::MAX_FILES;
use super::index::{IndexCopy, MAX_UNTRACKED_BYTES, Plan};
use super::repo::names;
use crate::model::change::LeftOut;
use crate::sys::text;

#[derive(Debug, Clone)]
pub struct Snapshot {
    /// `HEAD` itself when nothing differs from it. Otherwise no ref names it.
    pub commit: String,
    /// Whether tracked files have edits that the commit lacks: inside a submodule, or too many
    /// outside the paths asked for.
    pub(super) has_unrecorded_edits: bool,
    /// The untracked files outside the paths asked for, empty ones aside.
    pub(super) unrecorded: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl Snapshot {
    /// Whether the working tree is anything other than `head`.
    pub(super) fn differs_from(&self, head: Option<&str>) -> bool {
        head != Some(&self.commit) || self.has_unrecorded_edits || !self.unrecorded.is_empty()
    }
}

impl Repo {
    /// The working tree now, untracked files included. The same tree and `HEAD` give the same
    /// commit.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_for(self.head()?.as_deref(), &[])
    }

    /// Edits outside `pathspecs` are kept too, as context, unless that would pass the limits.
    /// Untracked files outside them are not, since the user never gave them to git.
    pub(super) fn snapshot_for(
        &self,
        head: Option<&str>,
        pathspecs: &[String],
    ) -> Result<Snapshot> {
        let index = IndexCopy::new(self)?;
        let held_back = index.clear_flags()?;
        let mut plan = index.plan(&held_back, &[])?;
        let mut has_unrecorded_edits = plan.has_dirty_submodule;
        let mut unrecorded = Vec::new();
        if !pathspecs.is_empty() {
            let whole = std::mem::replace(&mut plan, index.plan(&held_back, pathspecs)?);
            for (path, &size) in &whole.untracked {
                if size > 0 && !plan.untracked.contains_key(path) {
                    unrecorded.push(String::from_utf8_lossy(path).into_owned());
                }
            }
            if whole.edited.len() + plan.untracked.len() > MAX_FILES {
                has_unrecorded_edits = true;
            } else {
                plan = Plan {
                    untracked: plan.untracked,
                    left_out: plan.left_out,
                    ..whole
                };
            }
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
            _ => {
                let tree = index
                    .follow(&mut plan, &[])
                    .and_then(|()| index.write_tree());
                self.commit_tree(&tree.context("could not record the working tree")?, head)?
            }
        };
        Ok(Snapshot {
            commit,
            has_unrecorded_edits,
            unrecorded,
            left_out: plan.left_out,
        })
    }

    /// The index, as a child of `head`.
    pub(super) fn index_as_commit(&self, head: Option<&str>) -> Result<String> {
        let index = IndexCopy::new(self)?;
        ensure!(
            self.output(index.git(&["ls-files", "--unmerged"]))?
                .is_empty(),
            "the index has conflicts; resolve and `git add` them, or use --uncommitted"
        );
        self.commit_tree(&index.write_tree()?, head)
    }

    /// The paths at which the working tree now differs from `commit`. No object is written.
    pub fn moved_since(&self, commit: &str) -> Result<Vec<String>> {
        let index = IndexCopy::new(self)?;
        let mut plan = index.plan(&index.clear_flags()?, &[])?;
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
        let mut paths = Vec::new();
        for which in [&[][..], &["--ignored", "--directory"]] {
            let command = self.git(["ls-files", "-z", "--others", "--exclude-standard"]);
            paths.extend(names(&self.output(command.args(which))?));
        }
        paths.retain(|path| !path.ends_with('/'));
        Ok(paths)
    }

    /// The untracked files that `pathspecs` do not match, within the limits on untracked files.
    pub(super) fn untracked_outside(&self, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
        let index = IndexCopy::new(self)?;
        let inside = index.plan(&HashSet::new(), pathspecs)?.untracked;
        let mut outside = index.plan(&HashSet::new(), &[])?;
        outside
            .untracked
            .retain(|path, _| !inside.contains_key(path));
        if outside.is_too_large() {
            return Ok(Vec::new());
        }
        let paths = outside.untracked.into_keys();
        Ok(paths.map(|path| OsString::from_vec(path).into()).collect())
    }

    fn commit_tree(&self, tree: &str, head: Option<&str>) -> Result<String> {
        let mut command = self
            .git(["-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree])
            .args(["--no-gpg-sign", "-m", "Uncommitted work"]);
        if let Some(head) = head {
            if self.tree_id(head)? == tree {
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
