//! The changes that a deep review's modes look at, and what their history says.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::repo::records;
use super::revision::{Base, quoted};
use super::{Repo, Target};
use crate::model::change::Scope;

/// More than any job has room for.
const MOST_COMMITS: &str = "--max-count=200";

/// A change that went into a branch: a merge, a squash or a direct commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Landed {
    /// Its short id, date and subject.
    pub title: String,
    pub paths: Vec<String>,
}

impl Repo {
    /// `None` when `HEAD` is detached, or there are no commits yet.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let full = match self.head()? {
            Some(_) => self.full_name("HEAD")?,
            None => return Ok(None),
        };
        Ok(full.strip_prefix("refs/heads/").map(str::to_owned))
    }

    /// The branch since it forked, with uncommitted work. A branch with no commits of its own is
    /// reviewed as any working tree is.
    pub fn increment(&self, target: &Target) -> Result<Scope> {
        let is_unnamed = target.spec.is_none() && target.base.is_none();
        let Some(head) = self.head()?.filter(|_| is_unnamed) else {
            return self.resolve(target);
        };
        let fork = self.fork_point("HEAD")?;
        if fork.commit == head {
            return self.resolve(target);
        }
        let mut scope = self.scope_from(fork, target)?;
        if let Some(branch) = self.current_branch()? {
            scope.target = scope
                .target
                .replacen("HEAD", &format!("branch {branch}"), 1);
        }
        Ok(scope)
    }

    /// The target, or else the current branch as far as it is committed.
    pub fn committed(&self, target: &Target) -> Result<Scope> {
        if target.spec.is_some() {
            return self.resolve(target);
        }
        let head = self.head()?;
        let head = head.context("there are no commits yet; commit the work, or leave out --pr")?;
        let branch = self.current_branch()?;
        let named = Target {
            spec: Some(
                branch
                    .as_ref()
                    .map_or(head.clone(), |b| format!("refs/heads/{b}")),
            ),
            ..target.clone()
        };
        if branch.is_some() || target.base.is_some() {
            return self.resolve(&named);
        }
        match self.fork_point("HEAD")? {
            fork if fork.commit == head => self.resolve(&named),
            fork => self.scope_from(fork, &named),
        }
    }

    fn scope_from(&self, base: Base, target: &Target) -> Result<Scope> {
        let based = Target {
            base: Some(base.commit),
            ..target.clone()
        };
        Ok(Scope {
            base_reason: base.reason,
            ..self.resolve(&based)?
        })
    }

    /// The default branch's name and commit: its remote copy, unless the local one is ahead.
    pub fn mainline(&self) -> Result<(String, String)> {
        let branches = self.branches()?;
        let name = branches.trunks.first().map_or("", String::as_str);
        let local = branches.named(name).find(|branch| branch.is_local());
        let remotes = || branches.named(name).filter(|branch| !branch.is_local());
        let tracked = local.and_then(|local| remotes().find(|b| b.full == local.upstream));
        let newest = match (local, tracked.or_else(|| remotes().next())) {
            (Some(local), Some(remote)) if self.is_ancestor(&remote.id, &local.id)? => local,
            (_, Some(branch)) | (Some(branch), None) => branch,
            (None, None) => {
                let head = self.head()?.context("there are no commits to sweep")?;
                return Ok(("HEAD".to_owned(), head));
            }
        };
        Ok((newest.shown().to_owned(), newest.id.clone()))
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool> {
        Ok(self.merge_base(earlier, later)?.as_deref() == Some(earlier))
    }

    /// The last commit that `name` shares with `tip`. `None` when `name` is no commit.
    pub fn shared_with(&self, name: &str, tip: &str) -> Result<Option<String>> {
        let Some(commit) = self.find_commit(name)? else {
            return Ok(None);
        };
        let shared = self.merge_base(&commit, tip)?;
        let remedy = "give --since a commit of the default branch, or a date";
        let shared = shared.with_context(|| format!("{} is unrelated; {remedy}", quoted(name)))?;
        Ok(Some(shared))
    }

    /// Where the branch at `tip` stood just before `time`; the empty tree if it is younger.
    pub fn as_of(&self, tip: &str, time: Timestamp) -> Result<String> {
        let before = format!("--min-age={}", (time.as_second() - 1).max(0));
        let command = self.git(["rev-list", "-1", "--first-parent", &before, tip, "--"]);
        match self.text(command)? {
            commit if !commit.is_empty() => Ok(commit),
            _ if self.is_shallow() => {
                bail!("this clone does not go back that far; run `git fetch --unshallow`")
            }
            _ => self.empty_tree(),
        }
    }

    /// The messages of the change's commits.
    pub fn messages(&self, scope: &Scope) -> Result<String> {
        let command = self.git([
            "rev-list",
            MOST_COMMITS,
            "--no-commit-header",
            "--format=%B",
        ]);
        self.text(command.args(self.revisions(scope)?))
    }

    /// What went into the branch over the change, newest first.
    pub fn landed(&self, scope: &Scope) -> Result<Vec<Landed>> {
        let command = self.git(["rev-list", MOST_COMMITS, "--first-parent"]);
        let commits = self.output(command.args(self.revisions(scope)?))?;
        let command = self
            .git(["diff-tree", "--stdin", "-r", "-z", "--root", "--name-only"])
            .args(["--diff-merges=first-parent", "--format=%x01%h %cs %s"]);
        let mut landed: Vec<Landed> = Vec::new();
        for record in records(&self.output(command.stdin(commits))?) {
            let record = String::from_utf8_lossy(record);
            let record = record.trim_start_matches('\n');
            match (record.strip_prefix('\u{1}'), landed.last_mut()) {
                (Some(title), _) => landed.push(Landed {
                    title: title.to_owned(),
                    paths: Vec::new(),
                }),
                (None, Some(last)) => last.paths.push(record.to_owned()),
                (None, None) => {}
            }
        }
        Ok(landed)
    }

    fn revisions(&self, scope: &Scope) -> Result<Vec<String>> {
        let mut revisions = vec![scope.head.clone()];
        if scope.base != self.empty_tree()? {
            revisions.push(format!("^{}", scope.base));
        }
        revisions.push("--".to_owned());
        Ok(revisions)
    }
}
