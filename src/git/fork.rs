//! Finds where a branch forked. When in doubt it goes further back: a base that is too early shows
//! reviewers more than the branch did, but one that is too late hides some of it.

use std::collections::HashSet;

use anyhow::Result;

use super::Repo;
use super::branches::{Branch, Branches};
use super::revision::{Base, NoFork, quoted};

/// A branch that a change may be meant for.
pub(super) struct Trunk<'a> {
    pub shown: &'a str,
    pub id: &'a str,
    /// Where the change starts if this branch took it in by a fast-forward, which leaves no trace.
    pub if_absorbed: Option<&'a str>,
}

impl Repo {
    /// The ref that `name` stands for; empty when it is not one.
    pub(super) fn full_name(&self, name: &str) -> Result<String> {
        let command = self.git(["rev-parse", "--verify", "--symbolic-full-name"]);
        self.text(command.args(["--end-of-options", name]))
    }

    /// Where a branch forked from the nearest branch it could have been cut from. `None` for a
    /// long-lived branch that has nothing the others lack.
    pub(super) fn fork_of(&self, branch: &Branch, branches: &Branches) -> Result<Option<Base>> {
        let is_alone = || branches.all.len() == 1 && !self.is_shallow();
        match branches
            .trunks
            .iter()
            .position(|name| name == branch.name())
        {
            Some(rank) => self.fork_of_trunk(branch, rank, branches),
            None if branch.is_local() && is_alone() => Ok(None),
            None => self.fork_of_topic(branch, branches).map(Some),
        }
    }

    /// `dev` is compared with the default branch, and the default branch with its remote copies.
    fn fork_of_trunk(
        &self,
        branch: &Branch,
        rank: usize,
        branches: &Branches,
    ) -> Result<Option<Base>> {
        let others = branches.trunks[..rank.max(1)].iter();
        let others = others.flat_map(|name| branches.named(name));
        let others = others.filter(|other| rank > 0 || (branch.is_local() && !other.is_local()));
        let trunks: Vec<Trunk> = others.map(|other| trunk(other, Some(&branch.id))).collect();
        let nearest = self.nearest_fork(branch.shown(), &branch.id, &trunks)?;
        if let (None, Some(first), true) = (&nearest, trunks.first(), self.is_shallow()) {
            return Err(self.unrelated(branch.shown(), first.shown));
        }
        Ok(nearest.filter(|base| base.commit != branch.id))
    }

    fn fork_of_topic(&self, branch: &Branch, branches: &Branches) -> Result<Base> {
        let origin = self.origin_of(branch, branches)?;
        let mut trunks = Vec::new();
        for (rank, name) in branches.trunks.iter().enumerate() {
            let tip = (rank == 0).then_some(branch.id.as_str());
            let if_absorbed = origin.created_at.as_deref().or(tip);
            trunks.extend(branches.named(name).map(|other| trunk(other, if_absorbed)));
        }
        let nearest = self.nearest_fork(branch.shown(), &branch.id, &trunks)?;
        let base = self.past_parent(branch, branches, &origin, nearest)?;
        match (base, trunks.first()) {
            (Some(base), _) => Ok(base),
            (None, Some(first)) => Err(self.unrelated(branch.shown(), first.shown)),
            (None, None) => {
                let how = if self.is_shallow() {
                    " with `git fetch --unshallow`"
                } else {
                    ""
                };
                let name = quoted(branch.shown());
                Err(NoFork(format!(
                    "cannot tell which branch {name} was cut from; fetch that branch{how}, and \
                     name it with `--base REF`"
                ))
                .into())
            }
        }
    }

    /// The fork point that leaves the fewest commits up to `tip`. Earlier trunks win ties.
    pub(super) fn nearest_fork(
        &self,
        name: &str,
        tip: &str,
        trunks: &[Trunk],
    ) -> Result<Option<Base>> {
        let mut seen = HashSet::new();
        let mut forks: Vec<Base> = Vec::new();
        for trunk in trunks.iter().filter(|trunk| seen.insert(trunk.id)) {
            let fork = self.fork_from(name, tip, trunk)?;
            let is_new = |fork: &Base| forks.iter().all(|known| known.commit != fork.commit);
            forks.extend(fork.filter(is_new));
        }
        if forks.len() < 2 {
            return Ok(forks.pop());
        }
        let measured = |fork: Base| Ok((self.distance(&fork.commit, tip)?, fork));
        let measured: Vec<_> = forks.into_iter().map(measured).collect::<Result<_>>()?;
        let nearest = measured.into_iter().min_by_key(|(distance, _)| *distance);
        Ok(nearest.map(|(_, fork)| fork))
    }

    fn fork_from(&self, name: &str, tip: &str, trunk: &Trunk) -> Result<Option<Base>> {
        let shown = trunk.shown;
        let forked = format!("where {name} forked from {shown}");
        let common = self.merge_base(tip, trunk.id)?;
        if common.as_deref() != Some(tip) {
            return Ok(common.map(|commit| Base::new(commit, forked)));
        }
        let before = self.before_merge(tip, trunk.id)?;
        let Some(before) = before.as_deref().or(trunk.if_absorbed) else {
            return Ok(None);
        };
        Ok(self.merge_base(tip, before)?.map(|commit| {
            let reason = if commit == tip {
                format!("{name} has no commits that {shown} lacks")
            } else {
                format!("{forked}, which has since merged it")
            };
            Base::new(commit, reason)
        }))
    }
}

pub(super) fn trunk<'a>(branch: &'a Branch, if_absorbed: Option<&'a str>) -> Trunk<'a> {
    Trunk {
        shown: branch.shown(),
        id: &branch.id,
        if_absorbed,
    }
}
