//! Finds where a branch that is stacked on another one begins, also after that parent has been
//! rewritten or squashed. A commit is left out only on evidence that it is another branch's.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Repo;
use super::branches::{Branch, Branches, Origin};
use super::fork::{Trunk, trunk};
use super::revision::Base;

/// Each branch that went on from where another was created costs a call to git.
const MAX_PARENTS: usize = 8;
/// Bounds on the search for a squashed parent: commits of the branch, commits of each trunk, trial
/// merges in all, and paths on one command line.
const MAX_PREFIXES: usize = 30;
const MAX_LANDINGS: usize = 6;
const MAX_MERGES: usize = 24;
const MAX_PATHS: usize = 100;

/// A branch whose start is being looked for.
struct Child<'a> {
    branch: &'a Branch,
    origin: &'a Origin,
    /// Its first-parent commits since it left the trunk, newest first.
    line: Vec<&'a str>,
    /// Every branch but its own copies, the one that it was created from first.
    others: Vec<&'a Branch>,
}

impl Repo {
    /// Where `branch` left its parent branch, if that is later than `floor`, its fork from the
    /// nearest trunk. Otherwise `floor`.
    pub(super) fn past_parent(
        &self,
        branch: &Branch,
        branches: &Branches,
        origin: &Origin,
        floor: Option<Base>,
    ) -> Result<Option<Base>> {
        let command = self.git(["rev-list", "--first-parent", &branch.id]);
        let stop = floor.as_ref().map(|base| format!("^{}", base.commit));
        let listing = self.text(command.args(stop).arg("--"))?;
        let mut others: Vec<&Branch> = branches.all.iter().collect();
        others.retain(|other| !is_own_copy(other, branch, origin));
        others.sort_by_key(|other| !origin.is_from(other));
        let child = Child {
            branch,
            origin,
            line: listing.lines().collect(),
            others,
        };
        let mut later = self.left_parent(&child)?;
        let Some(floor) = floor else {
            return Ok(later);
        };
        if later.is_none() {
            later = self.left_squashed_parent(&child, branches, &floor.commit)?;
        }
        match later {
            Some(later) if self.is_nearer(&later.commit, &floor.commit, &branch.id)? => {
                Ok(Some(later))
            }
            _ => Ok(Some(floor)),
        }
    }

    /// Whether `later` is a better base than `floor`. Once the trunk has been merged in, each of
    /// them shows somebody else's changes beside the branch's own, so the smaller diff wins.
    fn is_nearer(&self, later: &str, floor: &str, tip: &str) -> Result<bool> {
        Ok(self.is_ancestor(floor, later)?
            || self.changed_paths(later, tip, &[])?.len()
                < self.changed_paths(floor, tip, &[])?.len())
    }

    /// Where the child left a branch that still exists.
    fn left_parent(&self, child: &Child) -> Result<Option<Base>> {
        let (line, origin, name) = (&child.line, child.origin, child.branch.shown());
        let by_id = child.others.iter().rev().map(|other| (&*other.id, *other));
        let tips: HashMap<&str, &Branch> = by_id.collect();
        let created_at = origin.created_at.as_deref();
        if let Some(&tip) = line.first().filter(|&&tip| created_at == Some(tip)) {
            let parent = match tips.get(tip) {
                Some(parent) => Some(*parent),
                None => self.rewrote(tip, child)?,
            };
            return Ok(parent.map(|parent| {
                let reason = format!("{name} has no commits that {} lacks", parent.shown());
                Base::new(tip, reason)
            }));
        }
        // A branch that points into this one's own commits is a backup or a child, not its parent.
        let first_own = line.iter().rposition(|&id| origin.own.contains(id));
        let inherited = &line[first_own.unwrap_or(0)..];
        let amended = self.amended_on(inherited.get(1..).unwrap_or_default(), &child.others)?;
        for &[next, commit] in inherited.array_windows() {
            let parents = match tips.get(commit) {
                Some(parent) => Some(vec![trunk(parent, None)]),
                None if origin.starts.contains(commit) => {
                    Some(self.parting_at(commit, next, child)?)
                }
                None => None,
            };
            let mut rewriter = amended.filter(|&(old, _)| old == commit).map(|(_, by)| by);
            if let Some(parents) = parents {
                // Later than `commit` if the parent has been merged in since.
                if let Some(base) = self.nearest_fork(name, &child.branch.id, &parents)? {
                    return Ok(Some(base));
                }
                rewriter = self.rewrote(commit, child)?.or(rewriter);
            }
            if let Some(parent) = rewriter {
                let parent = parent.shown();
                let reason = format!("where {name} forked from {parent}, since rewritten");
                return Ok(Some(Base::new(commit, reason)));
            }
        }
        Ok(None)
    }

    /// The other branches that have `commit` but went on without `next`.
    fn parting_at<'a>(
        &self,
        commit: &str,
        next: &str,
        child: &Child<'a>,
    ) -> Result<Vec<Trunk<'a>>> {
        let command = self.git(["for-each-ref", "--format=%(refname)"]).args([
            "--contains",
            commit,
            "--no-contains",
            next,
        ]);
        let listing = self.text(command.args(["refs/heads", "refs/remotes"]))?;
        let parted: HashSet<&str> = listing.lines().collect();
        let parents = child.others.iter().filter(|b| parted.contains(&*b.full));
        Ok(parents.take(MAX_PARENTS).map(|b| trunk(b, None)).collect())
    }

    /// The branch that once stood at `commit`, and has replaced it by an amend or a rebase.
    fn rewrote<'a>(&self, commit: &str, child: &Child<'a>) -> Result<Option<&'a Branch>> {
        let command = self
            .git(["log", "--walk-reflogs", "--no-show-signature"])
            .args(["--encoding=UTF-8", "--format=%gD %H %gs"]);
        let reflogs =
            self.text(command.args(["--glob=refs/heads", "--glob=refs/remotes", "--"]))?;
        for &other in &child.others {
            let (stood_there, was_reset) = since_standing_at(commit, other, &reflogs);
            if !stood_there && !child.origin.is_from(other) {
                continue;
            }
            let shared = self.merge_base(commit, &other.id)?;
            let Some(shared) = shared.filter(|id| id != commit && *id != other.id) else {
                continue;
            };
            // A reset is also how commits made on the wrong branch are handed over to a new one,
            // so after a reset the old branch must show that it has made those changes again.
            let before = self.changed_paths(&shared, commit, &[])?;
            if !was_reset || before.is_subset(&self.changed_paths(&shared, &other.id, &[])?) {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// The last of the child's first commits whose changes a trunk has taken in under other ids.
    fn left_squashed_parent(
        &self,
        child: &Child,
        branches: &Branches,
        floor: &str,
    ) -> Result<Option<Base>> {
        let [tip, earlier @ ..] = &child.line[..] else {
            return Ok(None);
        };
        let mut ends = earlier[earlier.len().saturating_sub(MAX_PREFIXES)..].to_vec();
        if child.origin.created_at.is_some() {
            ends = earlier.to_vec();
            ends.retain(|&id| child.origin.starts.contains(id));
        }
        let (mut seen, mut merges_left) = (HashSet::new(), MAX_MERGES);
        for other in branches.trunks.iter().flat_map(|name| branches.named(name)) {
            if ends.is_empty() || other.id == floor || !seen.insert(&other.id) {
                continue;
            }
            // With no reflog to mark its start, a branch that is merged as a whole stays whole.
            if child.origin.created_at.is_none()
                && self.is_taken_in(tip, &other.id, &mut merges_left)?
            {
                return Ok(None);
            }
            for &end in &ends {
                if self.is_taken_in(end, &other.id, &mut merges_left)? {
                    let (name, trunk) = (child.branch.shown(), other.shown());
                    let reason = format!("where {name} left commits that {trunk} has since merged");
                    return Ok(Some(Base::new(end, reason)));
                }
            }
        }
        Ok(None)
    }

    /// Whether `trunk`, at some point, already had all that `end` changed since they forked.
    fn is_taken_in(&self, end: &str, trunk: &str, merges_left: &mut usize) -> Result<bool> {
        let Some(fork) = self.merge_base(end, trunk)?.filter(|_| *merges_left > 0) else {
            return Ok(false);
        };
        let paths = self.changed_paths(&fork, end, &[])?;
        if paths.is_empty() || !paths.is_subset(&self.changed_paths(&fork, trunk, &[])?) {
            return Ok(false);
        }
        let command = self
            .git([
                "--literal-pathspecs",
                "rev-list",
                "--first-parent",
                "--reverse",
            ])
            .args([&format!("{fork}..{trunk}"), "--"]);
        let landings = self.text(command.args(paths.iter().take(MAX_PATHS)))?;
        // The trunk may have edited the same lines again, so its earlier states are tried too.
        let earlier = landings.lines().take(MAX_LANDINGS);
        for landing in std::iter::once(trunk).chain(earlier).take(*merges_left) {
            *merges_left -= 1;
            let command = self.git_on_objects(["merge-tree", "--write-tree", landing, end]);
            let merged = self.attempt(self.offline(command))?;
            if merged.succeeded() && merged.stdout_text().trim() == self.tree_id(landing)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether `other` is `branch` itself, or the same branch in another place.
fn is_own_copy(other: &Branch, branch: &Branch, origin: &Origin) -> bool {
    other.name() == branch.name()
        || (other.upstream == branch.full && !branch.is_local())
        || (other.full == branch.upstream && !origin.is_from(other))
}

/// Whether `branch` ever stood at `commit`, and whether it has been reset since. Each line of
/// `reflogs` is `REF@{N} ID WHAT`, and a ref's newest comes first.
fn since_standing_at(commit: &str, branch: &Branch, reflogs: &str) -> (bool, bool) {
    let mut was_reset = false;
    for line in reflogs.lines() {
        let Some((name, entry)) = line.split_once("@{") else {
            continue;
        };
        if name != branch.full && name != branch.shown() {
            continue;
        }
        let mut fields = entry.splitn(3, ' ').skip(1);
        if fields.next() == Some(commit) {
            return (true, was_reset);
        }
        let what = fields.next().unwrap_or_default();
        was_reset |= what.starts_with("reset: ") || what.starts_with("branch: Reset");
    }
    (false, was_reset)
}
