//! The repository's branches, which of them others are cut from, and what a reflog remembers.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::Repo;
use super::revision::is_id;

/// Long-lived branches by their usual names, the likeliest default first.
pub(super) const TRUNK_NAMES: [&str; 8] = [
    "main",
    "master",
    "trunk",
    "mainline",
    "develop",
    "development",
    "dev",
    "devel",
];

/// This many of [`TRUNK_NAMES`] are trusted over a remote's default that has an unusual name.
const USUAL_DEFAULTS: usize = 3;

#[derive(Debug, Clone)]
pub(super) struct Branch {
    /// `refs/heads/x` or `refs/remotes/origin/x`.
    pub full: String,
    pub id: String,
    /// The full name of the branch it tracks, or empty.
    pub upstream: String,
}

impl Branch {
    /// `x` or `origin/x`.
    pub fn shown(&self) -> &str {
        self.full.splitn(3, '/').last().unwrap_or(&self.full)
    }

    /// `x`, wherever it lives.
    pub fn name(&self) -> &str {
        bare_name(&self.full)
    }

    pub fn is_local(&self) -> bool {
        self.full.starts_with("refs/heads/")
    }
}

fn bare_name(full: &str) -> &str {
    let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    full.strip_prefix("refs/heads/")
        .or_else(remote)
        .unwrap_or(full)
}

#[derive(Debug, Default)]
pub(super) struct Branches {
    /// Local branches first.
    pub all: Vec<Branch>,
    /// The names of the long-lived branches that exist, the default first.
    pub trunks: Vec<String>,
}

impl Branches {
    pub fn find(&self, full: &str) -> Option<&Branch> {
        self.all.iter().find(|branch| branch.full == full)
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Branch> {
        self.all.iter().filter(move |branch| branch.name() == name)
    }

    /// The branch itself if it is local, else the local one that stands for it.
    fn local_copy<'a>(&'a self, branch: &'a Branch) -> Option<&'a Branch> {
        if branch.is_local() {
            return Some(branch);
        }
        self.named(branch.name()).find(|copy| copy.is_local())
    }

    fn parse(listing: &str) -> Self {
        let mut branches = Self::default();
        let mut defaults = Vec::new();
        for line in listing.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                [full, id, upstream, "", "commit"] => branches.all.push(Branch {
                    full: full.to_owned(),
                    id: id.to_owned(),
                    upstream: upstream.to_owned(),
                }),
                [full, _, _, target, _] if full.ends_with("/HEAD") => {
                    let rank =
                        ["upstream", "origin"].map(|r| full != format!("refs/remotes/{r}/HEAD"));
                    defaults.push((rank, bare_name(target)));
                }
                _ => {}
            }
        }
        defaults.sort_unstable();
        // A clone of a checkout takes whatever branch was checked out for the remote's default.
        let defaults = defaults.into_iter().map(|(_, name)| name);
        let (likely, doubtful): (Vec<_>, Vec<_>) =
            defaults.partition(|name| TRUNK_NAMES.contains(name));
        let (usual, rest) = TRUNK_NAMES.split_at(USUAL_DEFAULTS);
        let names = [&likely[..], usual, &doubtful[..], rest].concat();
        for name in names {
            if branches.named(name).next().is_some() && !branches.trunks.iter().any(|t| t == name) {
                branches.trunks.push(name.to_owned());
            }
        }
        branches
    }
}

/// What a local branch's reflog says. It may have expired, or never have been kept.
#[derive(Debug, Default)]
pub(super) struct Origin {
    /// The commit it was created at, or that all of it was since rebased onto.
    pub created_at: Option<String>,
    /// What it was created from, as typed then: `HEAD`, `origin/dev`.
    pub created_from: String,
    /// Every commit that it was created at or rebased onto.
    pub starts: HashSet<String>,
    /// Commits that were made on it.
    pub own: HashSet<String>,
    /// For each rebase, oldest first: the tip before it, and the commit it went onto.
    rebases: Vec<(String, String)>,
}

impl Origin {
    pub fn is_from(&self, branch: &Branch) -> bool {
        self.created_from == branch.shown() || self.created_from == branch.full
    }

    fn parse(reflog: &str, name: &str) -> Self {
        let mut origin = Self::default();
        let mut before = "";
        for (id, what) in reflog.lines().rev().filter_map(|line| line.split_once(' ')) {
            if let Some((_, onto)) = what.split_once("(finish): refs/heads/")
                && let Some(onto) = onto.rsplit(' ').next().filter(|onto| is_id(onto))
                && !before.is_empty()
            {
                origin.starts.insert(onto.to_owned());
                origin.rebases.push((before.to_owned(), onto.to_owned()));
            }
            before = id;
            if let Some(source) = what.strip_prefix("branch: Created from ") {
                // Checking out a remote's copy continues a branch; it does not start one.
                if !source.ends_with(&format!("/{name}")) {
                    origin.created_at = Some(id.to_owned());
                    origin.starts.insert(id.to_owned());
                    source.clone_into(&mut origin.created_from);
                }
            } else if ["commit", "cherry-pick", "revert", "am", "rebase"]
                .iter()
                .any(|action| what.starts_with(action))
            {
                origin.own.insert(id.to_owned());
            }
        }
        origin
    }
}

impl Repo {
    /// The branch that is checked out. `None` when `HEAD` is detached, or there are no commits yet.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let command = self.git([
            "rev-parse",
            "--quiet",
            "--verify",
            "--symbolic-full-name",
            "HEAD",
        ]);
        let full = self.optional(command)?.unwrap_or_default();
        Ok(full.strip_prefix("refs/heads/").map(str::to_owned))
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

    pub(super) fn branches(&self) -> Result<Branches> {
        let format = "--format=%(refname) %(objectname) %(upstream) %(symref) %(objecttype)";
        let listing =
            self.text(self.git(["for-each-ref", format, "refs/heads", "refs/remotes"]))?;
        Ok(Branches::parse(&listing))
    }

    pub(super) fn origin_of(&self, branch: &Branch, branches: &Branches) -> Result<Origin> {
        let Some(local) = branches.local_copy(branch) else {
            return Ok(Origin::default());
        };
        let command = self.git(["log", "--walk-reflogs", "--no-show-signature"]);
        let command = command.args(["--encoding=UTF-8", "--format=%H %gs", &local.full, "--"]);
        let mut origin = Origin::parse(&self.text(command)?, local.name());
        for (before, onto) in std::mem::take(&mut origin.rebases) {
            // A rebase onto some of its own commits, as to squash the rest, moves no start.
            if origin.created_at.is_some() && self.merge_base(&before, &onto)? == origin.created_at
            {
                origin.created_at = Some(onto);
            }
        }
        Ok(origin)
    }
}
