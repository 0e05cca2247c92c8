//! Holds what runs share: the sandbox, the scratch copies and the time budget.

mod attempt;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

pub(super) use self::attempt::{Attempt, Setup};
use super::caches::Caches;
use super::installed::Installed;
use super::outcome::{Run, Status};
use super::output::tidy;
use super::runner::{Pick, Tests};
use super::sandbox::Sandbox;
use super::scratch::{Copy, Layout, Slot};
use super::sides::Sides;
use super::supply::Supply;
use crate::git::Repo;
use crate::settings::prove::Prove;
use crate::sys::paths;

pub(super) const OUT_OF_TIME: &str = "the time budget for running tests was spent; raise `budget` under [prove] in ~/.config/gainsay/config.toml";

/// Where a runner compiles, each has its own copy and build cache, which keeps both builds warm.
/// Other runners use head's copy for both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Head,
    Base,
}

/// Opening one does nothing: the sandbox is checked, and a copy made, when a test first needs it.
#[derive(Debug)]
pub struct Workbench {
    pub(super) repo: Repo,
    pub(super) settings: Prove,
    pub(super) installed: Installed,
    deadline: Instant,
    suite_limit: Option<Duration>,
    sandbox: Option<Result<Sandbox, String>>,
    layouts: HashMap<String, Rc<Layout>>,
    /// The change that the latest proof was about.
    sides: Option<Rc<Sides>>,
    /// Test files, by path and id, that pass nothing on its head. One may take a whole time-out to
    /// show that, so it is not run for a second repair.
    pub(super) never_green: HashSet<(String, String)>,
    pub(super) supply: Supply,
    pub(super) caches: Caches,
    /// How many runs have been set up, and which of them each copy holds.
    setups: usize,
    held: HashMap<Side, usize>,
    // Before the slot, so that they save their state while its lock is still held.
    copies: HashMap<Side, Copy>,
    slot: Option<Slot>,
}

impl Workbench {
    pub fn open(repo: &Repo, settings: &Prove, budget: Duration) -> Self {
        const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);
        Self {
            repo: repo.clone(),
            settings: settings.clone(),
            installed: Installed::new(repo),
            deadline: Instant::now() + budget.min(LONGEST),
            suite_limit: None,
            sandbox: None,
            layouts: HashMap::new(),
            sides: None,
            never_green: HashSet::new(),
            supply: Supply::default(),
            caches: Caches::default(),
            setups: 0,
            held: HashMap::new(),
            copies: HashMap::new(),
            slot: None,
        }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// The sandbox as a report names it, once a test has needed one.
    pub fn sandbox_in_use(&self) -> Option<String> {
        self.sandbox.iter().flatten().map(Sandbox::describe).next()
    }

    /// Sets how long each later run of the project's own tests may take, its build excluded.
    pub fn limit_suites(&mut self, limit: Duration) {
        self.suite_limit = Some(limit);
    }

    pub(super) fn suite_timeout(&self, tests: &Tests) -> Duration {
        let whole = matches!(tests.pick, Pick::Suite | Pick::File);
        self.suite_limit.unwrap_or(if whole {
            Duration::MAX
        } else {
            self.settings.timeout()
        })
    }

    pub(super) fn layout(&mut self, commit: &str) -> Result<Rc<Layout>> {
        Ok(match self.layouts.entry(commit.to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                let absent = self.repo.fetch_missing(&[commit])?;
                new.insert(Rc::new(Layout::of(&self.repo, commit)?.without(&absent)))
                    .clone()
            }
        })
    }

    pub(super) fn sides(&mut self, base: &str, head: &str) -> Result<Rc<Sides>> {
        let (base, head) = (self.layout(base)?, self.layout(head)?);
        let known = self.sides.take();
        let sides = match known {
            Some(known) if Rc::ptr_eq(&known.base, &base) && Rc::ptr_eq(&known.head, &head) => {
                known
            }
            _ => {
                self.never_green.clear();
                Rc::new(Sides::compare(base, head)?)
            }
        };
        Ok(self.sides.insert(sides).clone())
    }

    /// Returns true if the change that is being proved touches `path`.
    pub(super) fn is_changed(&self, path: &str) -> bool {
        self.sides.as_ref().is_some_and(|sides| sides.touches(path))
    }

    /// Returns the sandbox, or why nothing more can be run.
    pub(super) fn ready(&mut self) -> Result<Sandbox, String> {
        if self.remaining().is_zero() {
            return Err(OUT_OF_TIME.to_owned());
        }
        let chosen = self
            .sandbox
            .get_or_insert_with(|| Sandbox::choose(&self.settings));
        chosen.clone()
    }

    pub(super) fn slot(&mut self) -> Result<&Slot> {
        let sees_above = !matches!(self.sandbox, Some(Ok(Sandbox::Bubblewrap { .. })));
        Ok(match &mut self.slot {
            Some(slot) => slot,
            empty => empty.insert(Slot::acquire(&self.repo, sees_above, self.deadline)?),
        })
    }

    fn copy(&mut self, side: Side) -> Result<&mut Copy> {
        let slot = self.slot()?.dir.clone();
        // The names do not tell a test which side it is on.
        let name = if side == Side::Head { "a" } else { "b" };
        Ok(match self.copies.entry(side) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(new) => new.insert(Copy::open(&slot, name)?),
        })
    }

    /// The attempt as callers see it.
    pub(super) fn summary(&self, attempt: &Attempt) -> Run {
        let home = paths::home();
        let mut folders: Vec<(&Path, &str)> = Vec::new();
        for Copy { dirs, .. } in self.copies.values() {
            folders.extend([
                (&*dirs.tree, ""),
                (&dirs.tmp, "<scratch>"),
                (&dirs.cache, "<scratch>"),
                (&dirs.shared, "<scratch>"),
            ]);
        }
        folders.extend(
            self.installed
                .checkouts()
                .into_iter()
                .map(|root| (root, "")),
        );
        folders.extend(home.as_deref().map(|home| (home, "~")));
        Run {
            outcome: attempt.reading.outcome(),
            passed: attempt.reading.names(|status| status == Status::Passed),
            output: tidy(&attempt.reading.output(), &folders),
            runner: attempt.runner.clone(),
            sandbox: self.sandbox_in_use().filter(|_| attempt.runner.is_some()),
            elapsed: attempt.elapsed,
        }
    }
}
