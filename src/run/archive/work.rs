//! Which stored reviews are of the work at hand, and not of another branch or of work long done.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::change::Scope;
use crate::model::report::Report;
use crate::sys::process::Ending;

/// What a report records of itself for later reviews and for `gainsay verify`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Stamp {
    /// The branch that was checked out, if the review was of that checkout.
    pub branch: Option<String>,
    /// Whether it looked only for one kind of fault, as an audit alone does.
    pub one_aspect: bool,
}

impl Stamp {
    /// Its key in the JSON report.
    pub const KEY: &str = "work";

    pub fn of(report: &Report) -> Self {
        let saved = report.details.get(Self::KEY);
        saved
            .and_then(|saved| Self::deserialize(saved).ok())
            .unwrap_or_default()
    }
}

/// How an earlier review stands to this work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    None,
    /// It read some of the same files, in commits that this work now builds on or has rewritten.
    Behind,
    /// It began where this work does, or within it.
    Within,
}

pub struct Work<'a> {
    repo: &'a Repo,
    scope: &'a Scope,
    /// The files that the work changes, by their old names too.
    files: HashSet<&'a str>,
    branch: Option<&'a str>,
    /// The work's own commits, and those that it starts from.
    own: HashSet<String>,
    starts: HashSet<String>,
    /// Both of those for all that the branch has not yet shared, of which the work may be a part.
    /// This and `branches` are read when first needed.
    unshared: Option<HashSet<String>>,
    /// Each local branch's tip, and whether a worktree has it checked out.
    branches: Option<HashMap<String, (String, bool)>>,
    is_behind: HashMap<String, Option<bool>>,
}

/// The branch that is checked out, if `scope` ends at that checkout.
pub fn branch_of(repo: &Repo, scope: &Scope) -> Result<Option<String>> {
    if scope.uncommitted || repo.head()?.as_ref() == Some(&scope.head) {
        return repo.current_branch();
    }
    Ok(None)
}

impl<'a> Work<'a> {
    pub fn new(
        repo: &'a Repo,
        scope: &'a Scope,
        files: HashSet<&'a str>,
        branch: Option<&'a str>,
    ) -> Result<Self> {
        let mut work = Self {
            repo,
            scope,
            files,
            branch,
            own: HashSet::new(),
            starts: HashSet::from([scope.base.clone()]),
            unshared: None,
            branches: None,
            is_behind: HashMap::new(),
        };
        for line in work.commits_since(&scope.base)?.lines() {
            match line.strip_prefix('-') {
                Some(start) => work.starts.insert(start.to_owned()),
                None => work.own.insert(line.to_owned()),
            };
        }
        Ok(work)
    }

    fn is_unshared(&mut self, commit: &str) -> Result<bool> {
        if self.unshared.is_none() {
            let mainline = self.repo.mainline().map(|(_, tip)| tip);
            let mut unshared = HashSet::new();
            for shared in mainline
                .iter()
                .map(String::as_str)
                .chain(["HEAD@{upstream}"])
            {
                let listed = self.commits_since(shared)?.replace('-', "");
                unshared.extend(listed.lines().map(str::to_owned));
            }
            self.unshared = Some(unshared);
        }
        Ok(self.unshared.iter().any(|all| all.contains(commit)))
    }

    fn local_branch(&mut self, name: &str) -> Result<Option<(String, bool)>> {
        if self.branches.is_none() {
            let format = "--format=%(refname:strip=2) %(objectname) %(worktreepath)";
            let command = self.repo.git(["for-each-ref", format, "refs/heads"]);
            let mut branches = HashMap::new();
            for line in self.repo.text(command)?.lines() {
                let mut fields = line.split_whitespace().map(str::to_owned);
                if let (Some(name), Some(tip)) = (fields.next(), fields.next()) {
                    branches.insert(name, (tip, fields.next().is_some()));
                }
            }
            self.branches = Some(branches);
        }
        Ok(self
            .branches
            .as_ref()
            .and_then(|all| all.get(name).cloned()))
    }

    /// A line for each commit after `start`, and one that opens with `-` for each that those start
    /// from. Empty if git does not know `start`, as when a branch has no upstream.
    fn commits_since(&self, start: &str) -> Result<String> {
        let args = [
            "rev-list",
            "--boundary",
            &self.scope.head,
            "--not",
            start,
            "--",
        ];
        Ok(self
            .repo
            .attempt(self.repo.git(args))?
            .stdout_text()
            .to_string())
    }

    /// Counts as part of this work a review that is known to have read it, whatever its branch.
    pub fn adopt(&mut self, report: &Report) {
        self.own.insert(report.head.clone());
    }

    pub fn shares_a_file(&self, report: &Report) -> bool {
        let mut files = report.files.iter();
        files.any(|file| self.files.contains(&*file.path))
    }

    pub fn tie(&mut self, report: &Report) -> Result<Tie> {
        let branch = Stamp::of(report).branch;
        let is_same_branch = branch.is_some() && branch.as_deref() == self.branch;
        let is_own = self.own.contains(&report.head);
        let is_within = is_own
            || self.starts.contains(&report.base)
            || self.own.contains(&report.base)
            || is_same_branch && self.is_unshared(&report.base)?;
        let shares_a_file = self.shares_a_file(report);
        let is_pull = |target: &str| target.starts_with("pull request");
        let is_other_pull = is_pull(&report.target)
            && is_pull(&self.scope.target)
            && report.target != self.scope.target;
        if is_other_pull || !(is_within || shares_a_file) {
            return Ok(Tie::None);
        }
        let is_ours = match branch {
            _ if is_same_branch || is_own => true,
            Some(branch) => is_within && shares_a_file && self.came_along(&branch, report)?,
            None => shares_a_file && !self.is_elsewhere(report)?,
        };
        Ok(match (is_ours, is_within) {
            (false, _) => Tie::None,
            (true, false) => Tie::Behind,
            (true, true) => Tie::Within,
        })
    }

    /// Whether work that was reviewed on another branch was brought here: that branch was renamed,
    /// or was left as it stood when this one was cut from it.
    fn came_along(&mut self, branch: &str, report: &Report) -> Result<bool> {
        match self.local_branch(branch)? {
            // With no branch of our own, the checkout that has it may be the very one we review.
            Some((_, true)) if self.branch.is_some() => Ok(false),
            Some((tip, _)) => Ok(self.is_behind(&tip)? == Some(true)),
            None => Ok(!self.is_elsewhere(report)?),
        }
    }

    /// Whether the report's commits are on a branch and yet not behind this work: they are another
    /// branch's, or lie ahead. One that was amended or rebased is on no branch any more.
    fn is_elsewhere(&mut self, report: &Report) -> Result<bool> {
        for commit in [&report.head, &report.base] {
            if *commit == self.scope.base || self.is_behind(commit)? != Some(false) {
                continue;
            }
            let contains = format!("--contains={commit}");
            let args = ["for-each-ref", "--count=1", &contains, "refs/heads"];
            if !self.repo.output(self.repo.git(args))?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the work's head descends from `commit`. `None` if git no longer has it.
    fn is_behind(&mut self, commit: &str) -> Result<Option<bool>> {
        if !self.is_behind.contains_key(commit) {
            let command = self
                .repo
                .git(["merge-base", "--is-ancestor", "--end-of-options"]);
            let answer = match self
                .repo
                .attempt(command.args([commit, &self.scope.head]))?
                .ending
            {
                Ending::Exited(0) => Some(true),
                Ending::Exited(1) => Some(false),
                _ => None,
            };
            self.is_behind.insert(commit.to_owned(), answer);
        }
        Ok(self.is_behind[commit])
    }
}
