//! Pins names to commits, and answers questions about ancestry.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, anyhow, bail};

use super::Repo;
use super::repo::{complaint, names};
use crate::sys::text::{one_line, shorten};

/// Where a change starts, and why there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Base {
    /// A commit, or the empty tree.
    pub commit: String,
    pub reason: String,
}

impl Base {
    pub(super) fn new(commit: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            commit: commit.into(),
            reason: reason.into(),
        }
    }
}

/// The history that is here does not show where a branch began.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct NoFork(pub String);

/// A name the user typed, fit for an error.
pub(super) fn quoted(name: &str) -> String {
    format!("`{}`", one_line(&shorten(name, 200)))
}

pub(super) fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn short(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

impl Repo {
    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        self.optional(self.git(["rev-parse", "--quiet", "--verify", "HEAD"]))
    }

    pub fn empty_tree(&self) -> Result<String> {
        self.text(self.git(["hash-object", "-t", "tree", "--stdin"]))
    }

    /// The commit that `name` stands for, if any. A name with two meanings is an error.
    pub(super) fn find_commit(&self, name: &str) -> Result<Option<String>> {
        // All that follows `:/` is text to search for.
        let peel = if name.starts_with(":/") {
            ""
        } else {
            "^{commit}"
        };
        let command = self
            .git(["-c", "core.warnAmbiguousRefs=true", "rev-parse", "--verify"])
            .args(["--end-of-options", &format!("{name}{peel}")]);
        let finished = self.attempt(command)?;
        let said = complaint(&finished);
        if said.contains("refname") && said.contains("is ambiguous") {
            let [branch, tag] = ["heads", "tags"].map(|kind| quoted(&format!("{kind}/{name}")));
            bail!(
                "{} is ambiguous; name it in full, as in {branch} or {tag}",
                quoted(name)
            );
        } else if said.contains("is ambiguous") {
            bail!(
                "{} is ambiguous; give more digits of the commit's id",
                quoted(name)
            );
        } else if !finished.succeeded() && said != "fatal: Needed a single revision" {
            bail!("{} does not name a commit (git: {said})", quoted(name));
        }
        let id = finished.stdout_text().trim().to_owned();
        Ok((finished.succeeded() && !id.starts_with('^')).then_some(id))
    }

    /// As [`Repo::find_commit`], but a branch that only one remote has is found too. Returns the
    /// name that was found, and its commit.
    pub(super) fn pin(&self, name: &str) -> Result<(String, String)> {
        if let Some(id) = self.find_commit(name)? {
            return Ok((name.to_owned(), id));
        }
        let branches = self.branches()?;
        match &branches.named(name).collect::<Vec<_>>()[..] {
            [] => Err(self.unknown(name)),
            [only] => Ok((only.shown().to_owned(), only.id.clone())),
            [first, ..] => bail!(
                "several remotes have a branch {}; name one, as in {}",
                quoted(name),
                quoted(first.shown())
            ),
        }
    }

    /// Two commits in one call to git. `None` at any doubt, which [`Repo::pin`] can explain.
    pub(super) fn pin_both(&self, one: &str, other: &str) -> Option<(String, String)> {
        let command = self
            .git(["-c", "core.warnAmbiguousRefs=true", "cat-file"])
            .args(["--batch-check=%(objectname)", "-z"])
            .stdin(format!("{one}^{{commit}}\0{other}^{{commit}}\0"));
        let finished = self.attempt(command).ok()?;
        let ids = finished.stdout_text();
        let (one, other) = ids.trim_end().split_once('\n')?;
        let sure = finished.succeeded() && finished.stderr.is_empty() && is_id(one) && is_id(other);
        sure.then(|| (one.to_owned(), other.to_owned()))
    }

    fn unknown(&self, name: &str) -> anyhow::Error {
        let remedy = if matches!(self.head(), Ok(None)) {
            "there are no commits yet, so give no target to review the working tree".to_owned()
        } else if name.parse::<u32>().is_ok() {
            format!("for a pull request, write '#{name}'")
        } else if self.root.join(&self.prefix).join(name).exists() {
            format!("to review a path, write {}", quoted(&format!("-- {name}")))
        } else if self.is_shallow() {
            "this clone is shallow, so it may need `git fetch --unshallow`".to_owned()
        } else {
            "check the spelling, or run `git fetch`".to_owned()
        };
        anyhow!(
            "{} is not a commit, branch or tag here; {remedy}",
            quoted(name)
        )
    }

    pub(super) fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// What a single commit is compared with: its first parent.
    pub(super) fn parent_of(&self, commit: &str) -> Result<Base> {
        // The object itself, because everything else shows a shallow boundary as a root commit.
        let object = self.text(self.git(["cat-file", "commit", commit]))?;
        let headers = object.lines().take_while(|line| !line.is_empty());
        let parents: Vec<&str> = headers.filter_map(|l| l.strip_prefix("parent ")).collect();
        match parents[..] {
            [] => Ok(Base::new(
                self.empty_tree()?,
                "a root commit has nothing before it",
            )),
            [parent, ..] if self.is_shallow() && self.find_commit(parent)?.is_none() => bail!(
                "this shallow clone lacks the parent of {}; run `git fetch --deepen=1` or \
                 `git fetch --unshallow`",
                short(commit)
            ),
            [parent] => Ok(Base::new(parent, "the commit's parent")),
            [parent, ..] => Ok(Base::new(parent, "the merge's first parent")),
        }
    }

    pub(super) fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.optional(self.git(["merge-base", one, other]))
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool> {
        Ok(self.merge_base(earlier, later)?.as_deref() == Some(earlier))
    }

    /// The id of a commit's tree, which two commits with the same files share.
    pub(super) fn tree_id(&self, commit: &str) -> Result<String> {
        self.text(self.git(["rev-parse", "--verify", &format!("{commit}^{{tree}}")]))
    }

    /// The paths that differ between two commits, among those that `pathspecs` match.
    pub(super) fn changed_paths(
        &self,
        from: &str,
        to: &str,
        pathspecs: &[String],
    ) -> Result<BTreeSet<String>> {
        let command = self
            .git_on_objects(["diff-tree", "-r", "-z", "--name-only", "--no-renames"])
            .args(["--ignore-submodules=none", from, to, "--"]);
        Ok(names(&self.output(command.args(pathspecs))?).collect())
    }

    /// The error for two histories with no commit in common.
    pub(super) fn unrelated(&self, one: &str, other: &str) -> anyhow::Error {
        let remedy = if self.is_shallow() {
            "this clone is shallow, so run `git fetch --unshallow`"
        } else {
            "name a base with `--base REF`, or compare two commits directly with `A..B`"
        };
        let (one, other) = (one_line(one), one_line(other));
        NoFork(format!(
            "cannot find where {one} forked from {other}; {remedy}"
        ))
        .into()
    }

    /// How many commits `tip` has that `base` lacks.
    pub(super) fn distance(&self, base: &str, tip: &str) -> Result<usize> {
        let count =
            self.text(self.git(["rev-list", "--count", &format!("{base}..{tip}"), "--"]))?;
        count.parse().context("git rev-list printed no count")
    }

    /// Where `trunk` stood just before a merge commit brought `tip` into it. `None` if `tip` is
    /// one of its own commits, as after a fast-forward.
    pub(super) fn before_merge(&self, tip: &str, trunk: &str) -> Result<Option<String>> {
        let range = format!("{tip}..{trunk}");
        let command = self.git(["rev-list", "--ancestry-path", "--parents", &range, "--"]);
        let listing = self.text(command)?;
        let first_parent = |line| {
            let mut ids = str::split(line, ' ');
            ids.next().zip(ids.next())
        };
        let descendants: HashMap<&str, &str> = listing.lines().filter_map(first_parent).collect();
        let walk = std::iter::successors(Some(trunk), |id| descendants.get(id).copied());
        Ok(walk.last().filter(|&id| id != tip).map(str::to_owned))
    }
}
