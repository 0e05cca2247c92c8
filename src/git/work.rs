//! The user's current work, which is what a review with no target is about.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::branches::Branch;
use super::revision::{Base, NoFork, short};
use super::snapshot::{Seen, Snapshot, Untracked};
use super::target::between;
use super::{Repo, Target, stand_ins};
use crate::model::change::{FileDiff, LeftOut, Scope};
use crate::settings::review::Skip;
use crate::settings::{PROJECT_FILE, Settings};
use crate::sys::threads;

const UNCOMMITTED: &str = "uncommitted work";
const STAGED: &str = "staged work";

/// How far back the commits of the current work go.
enum Commits {
    Since(Base),
    /// This is the default branch, or a branch with no commits of its own yet.
    None,
    /// The history that is here cannot tell.
    Unknown(LeftOut),
}

impl Repo {
    pub(super) fn uncommitted(&self, pathspecs: &[String]) -> Result<Scope> {
        let head = self.head()?;
        let snapshot =
            self.snapshot_of(self.look()?, head.as_deref(), pathspecs, Untracked::All)?;
        self.against_last_commit(head.as_deref(), &snapshot)
    }

    pub(super) fn staged(&self) -> Result<Scope> {
        let head = self.head()?;
        let index = self.index_as_commit(head.as_deref())?;
        let base = self.last_commit(head.as_deref())?;
        Ok(Scope {
            uncommitted: index != base.commit,
            ..between(base, index, STAGED.to_owned())
        })
    }

    /// The target, or else the current branch as far as it is committed.
    pub fn committed(&self, target: &Target) -> Result<Scope> {
        if target.spec.is_some() {
            return self.resolve(target);
        }
        let head = self.head()?;
        let head = head.context("there are no commits yet; commit the work, or leave out --pr")?;
        let branch = self.current_branch()?;
        if branch.is_none()
            && target.base.is_none()
            && let Commits::Since(fork) = self.own_commits(&head)?
        {
            let name = format!("commit {}", short(&head));
            return self.narrowed(&target.paths, |_| Ok(between(fork, head, name)));
        }
        self.resolve(&Target {
            spec: Some(branch.map_or(head, |name| format!("refs/heads/{name}"))),
            ..target.clone()
        })
    }

    /// Whether a review from `base` to `head`, narrowed to `paths`, was shown all of `work` as it
    /// is now. Files are compared, so committing the work after its review changes nothing.
    pub fn covers(&self, base: &str, head: &str, paths: &[String], work: &Scope) -> Result<bool> {
        let (Ok(before), Ok(after)) = (self.tree_id(base), self.tree_id(head)) else {
            // git has pruned them.
            return Ok(false);
        };
        if after != self.tree_id(&work.head)? && !self.moved_since(head)?.is_empty() {
            return Ok(false);
        }
        let starts_in_time = before == self.tree_id(&work.base)?
            || before == self.empty_tree()?
            || self.is_ancestor(base, &work.base).unwrap_or(false);
        Ok(starts_in_time
            && self.changed_paths(&work.base, &work.head, paths)?
                == self.changed_paths(&work.base, &work.head, &[])?)
    }

    /// The untracked files that a narrowed review of the working tree kept out of its head commit,
    /// from the root. The code under review may need them to run.
    pub fn unrecorded(&self, scope: &Scope) -> Result<Vec<PathBuf>> {
        if !scope.uncommitted || scope.paths.is_empty() || scope.target == STAGED {
            return Ok(Vec::new());
        }
        self.untracked_outside(&scope.paths)
    }

    /// The branch since it forked, or since `base`, with uncommitted work. Where the branch has no
    /// commits of its own, uncommitted work or else the last commit.
    pub(super) fn current_work(&self, base: Option<&str>, pathspecs: &[String]) -> Result<Scope> {
        let head = self.head()?;
        if let Some(base) = base {
            let snapshot =
                self.snapshot_of(self.look()?, head.as_deref(), pathspecs, Untracked::All)?;
            let base = self.chosen_base(base, &snapshot.commit)?;
            return Ok(up_to(snapshot, head.as_deref(), base, "HEAD"));
        }
        let Some(head) = head else {
            return self.uncommitted(pathspecs);
        };
        let history = || (self.own_commits(&head), self.skip_at(&head));
        let ((commits, skip), seen) = threads::both(history, || self.look());
        let unknown = match commits? {
            Commits::Since(fork) => {
                let snapshot = self.snapshot_of(seen?, Some(&head), pathspecs, Untracked::All)?;
                let branch = self.current_branch()?;
                let name = branch.map_or("HEAD".to_owned(), |name| format!("branch {name}"));
                return Ok(up_to(snapshot, Some(&head), fork, &name));
            }
            Commits::None => None,
            Commits::Unknown(gap) => Some(gap),
        };
        let mut scope = self.uncommitted_or_last(seen?, &head, pathspecs, &skip?)?;
        scope.left_out.extend(unknown);
        Ok(scope)
    }

    fn own_commits(&self, head: &str) -> Result<Commits> {
        let branches = self.branches()?;
        let attached = branches.find(&self.full_name("HEAD")?);
        let detached = Branch {
            full: "HEAD".to_owned(),
            id: head.to_owned(),
            upstream: String::new(),
        };
        // A detached `HEAD` at the tip of a branch stands for that branch.
        let trunks = branches.trunks.iter().flat_map(|name| branches.named(name));
        let same_tip = trunks.chain(&branches.all).find(|other| other.id == head);
        let branch = attached.or(same_tip).unwrap_or(&detached);
        if branches
            .trunks
            .first()
            .is_some_and(|name| name == branch.name())
        {
            return Ok(Commits::None);
        }
        let error = match self.fork_of(branch, &branches) {
            Ok(Some(fork)) if fork.commit != head => return Ok(Commits::Since(fork)),
            Ok(_) => return Ok(Commits::None),
            Err(error) => error.downcast::<NoFork>()?,
        };
        if self.is_shallow() && attached.is_some() {
            bail!("{error}; or review less, with `--uncommitted` or `HEAD`");
        }
        // In a whole history, a branch that was cut from nothing is a default branch of its own.
        if !self.is_shallow() && self.origin_of(branch, &branches)?.created_at.is_none() {
            return Ok(Commits::None);
        }
        Ok(Commits::Unknown(LeftOut {
            path: "earlier commits".to_owned(),
            reason: error.0,
        }))
    }

    /// `review.skip` as it is in `commit`. Settings that cannot be read are reported later, if they
    /// are the base's.
    fn skip_at(&self, commit: &str) -> Result<Skip> {
        let settings = Settings::load(self.text_at(commit, PROJECT_FILE)?.as_deref());
        let skip = settings.and_then(|settings| Skip::new(&settings.review.skip));
        Ok(skip.unwrap_or_default())
    }

    /// Uncommitted work, unless all of it is files that no reviewer would read anyway.
    fn uncommitted_or_last(
        &self,
        seen: Seen,
        head: &str,
        pathspecs: &[String],
        skip: &Skip,
    ) -> Result<Scope> {
        let snapshot =
            self.snapshot_of(seen, Some(head), pathspecs, Untracked::IfAnyIsWork(skip))?;
        let uncommitted = self.against_last_commit(Some(head), &snapshot)?;
        let mut left_out = snapshot.left_out;
        if uncommitted.uncommitted {
            // Only the part that was asked for has to be within the limits on a change.
            let change = self.preview(&uncommitted).ok().map(|mut change| {
                skip.mark(&mut change);
                change
            });
            let idle = change.filter(|change| !change.files.iter().any(counts_as_work));
            let Some(change) = idle.filter(|_| !snapshot.has_unrecorded_work) else {
                return match snapshot.has_strays {
                    true => self.uncommitted(pathspecs),
                    false => Ok(uncommitted),
                };
            };
            left_out.extend(change.files.into_iter().filter_map(|file| {
                Some(LeftOut {
                    reason: format!("uncommitted, and skipped ({})", file.skipped?),
                    path: file.path,
                })
            }));
        }
        let name = format!("the last commit, {}", short(head));
        Ok(Scope {
            left_out,
            ..between(self.parent_of(head)?, head.to_owned(), name)
        })
    }

    fn against_last_commit(&self, head: Option<&str>, snapshot: &Snapshot) -> Result<Scope> {
        let base = self.last_commit(head)?;
        Ok(Scope {
            uncommitted: snapshot.differs_from(head),
            left_out: snapshot.left_out.clone(),
            ..between(base, snapshot.commit.clone(), UNCOMMITTED.to_owned())
        })
    }

    fn last_commit(&self, head: Option<&str>) -> Result<Base> {
        Ok(match head {
            Some(head) => Base::new(head, "the last commit"),
            None => Base::new(self.empty_tree()?, "there are no commits yet"),
        })
    }
}

/// The scope from `base` to the working tree, whose commits are called `name`.
fn up_to(snapshot: Snapshot, head: Option<&str>, base: Base, name: &str) -> Scope {
    let uncommitted = snapshot.differs_from(head);
    let target = if uncommitted {
        format!("{name} with {UNCOMMITTED}")
    } else {
        name.to_owned()
    };
    Scope {
        uncommitted,
        left_out: snapshot.left_out,
        ..between(base, snapshot.commit, target)
    }
}

/// Whether a changed file is somebody's work. One that stands for content which we cannot read
/// is, since an older commit must not be cleared in its place.
fn counts_as_work(file: &FileDiff) -> bool {
    match &file.skipped {
        Some(why) => stand_ins::REASONS.contains(&why.as_str()),
        None => !file.is_new_and_empty(),
    }
}
