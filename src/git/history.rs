//! Reads a branch's past: where it stood, what went into it, and what its commits say.

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::Repo;
use super::repo::records;
use super::revision::quoted;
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
