//! Holds what runs share (the sandbox, the scratch copies, the time budget) and carries one out.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::caches::{Caches, InUse};
use super::installed::Installed;
use super::outcome::{Reading, Run, Status};
use super::output::tidy;
use super::runner::{Pick, Printed, Request, Runner, Tests};
use super::sandbox::{Policy, Sandbox};
use super::scratch::{Copy, Item, Layout, Slot};
use super::sides::Sides;
use super::supply::{self, Supply};
use crate::git::Repo;
use crate::settings::prove::Prove;
use crate::sys::paths;
use crate::sys::process::Ending;

pub(super) const OUT_OF_TIME: &str = "the time budget for running tests was spent; raise `budget` under [prove] in ~/.config/gainsay/config.toml";

/// Each has its own folder and build cache, so neither can run the other's code.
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
    pub(super) supply: Supply,
    pub(super) caches: Caches,
    // Before the slot, so that they save their state while its lock is still held.
    copies: HashMap<Side, Copy>,
    slot: Option<Slot>,
}

/// A run that has been made, and can be made again.
#[derive(Debug)]
pub(super) struct Attempt {
    pub reading: Reading,
    pub runner: Option<String>,
    /// The run's own time, its build excluded.
    pub elapsed: Duration,
    pub setup: Option<Setup>,
}

impl From<Reading> for Attempt {
    fn from(reading: Reading) -> Self {
        Self {
            reading,
            runner: None,
            elapsed: Duration::ZERO,
            setup: None,
        }
    }
}

#[derive(Debug)]
pub(super) struct Setup {
    side: Side,
    sandbox: Sandbox,
    runner: Runner,
    tests: Tests,
    pub layout: Layout,
    helpers: Layout,
    pub policy: Policy,
    caches: InUse,
    build: Option<Vec<String>>,
    argv: Vec<String>,
    timeout: Duration,
}

#[derive(Debug, Clone, Copy)]
enum Stage {
    Build,
    Test,
}

/// One start of a program in the sandbox.
struct Ran {
    printed: Printed,
    elapsed: Duration,
    /// The limit that it was stopped for, worded to follow "the test".
    over_limit: Option<String>,
}

/// What came of [`Workbench::run_script`].
#[derive(Debug, Default)]
pub(super) struct Scripted {
    pub succeeded: bool,
    pub output: String,
    /// The files that it wrote in the copy.
    pub files: Vec<(String, Item)>,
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
            supply: Supply::default(),
            caches: Caches::default(),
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
            _ => Rc::new(Sides::compare(base, head)?),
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

    /// Builds `layout` in the side's copy, with the ignored files that it needs, and runs `tests`.
    pub(super) fn attempt(
        &mut self,
        side: Side,
        layout: Layout,
        runner: &Runner,
        tests: &Tests,
        timeout: Duration,
    ) -> Result<Attempt> {
        loop {
            if let Err(reason) = self.ready() {
                return Ok(Reading::NotRun(reason).into());
            }
            let supplied = match self.supplied(side, layout.clone(), tests)? {
                Ok(supplied) => supplied,
                Err(reading) => return Ok(reading.into()),
            };
            let setup = match self.set_up(side, supplied, runner, tests, timeout)? {
                Ok(setup) => setup,
                Err(reading) => return Ok(reading.into()),
            };
            let unbuilt = self.compile(&setup)?;
            let was_built = unbuilt.is_none();
            let attempt = unbuilt.map_or_else(|| self.repeat(&setup), Ok)?;
            if !self.learns_from(&attempt.reading, &setup.layout, tests)? {
                let setup = was_built.then_some(setup);
                return Ok(Attempt { setup, ..attempt });
            }
        }
    }

    /// Runs a shell script in a copy of `layout`, with the toolchain of the file at `like`.
    pub(super) fn run_script(
        &mut self,
        side: Side,
        layout: Layout,
        script: &str,
        like: &str,
    ) -> Result<Scripted> {
        let mut settings = self.settings.clone();
        settings.command = Some(script.to_owned());
        let tests = Tests::existing(like, Pick::Suite);
        let setup = match Runner::for_file(&settings, &layout, like, "")? {
            Ok(runner) => self.set_up(side, layout, &runner, &tests, Duration::MAX)?,
            Err(reason) => Err(Reading::NotRun(reason)),
        };
        let Ok(setup) = setup else {
            return Ok(Scripted::default());
        };
        // A command that the settings call a build may fill the caches. One that was guessed may not.
        let ran = match self.settings.build {
            Some(_) => self.execute_build(&setup, &setup.argv)?,
            None => self.execute(&setup, &setup.argv, Stage::Build)?,
        };
        Ok(Scripted {
            succeeded: ran.printed.ending == Ending::Exited(0),
            output: ran.printed.all(),
            files: self.copy(side)?.written(&setup.layout)?,
        })
    }

    /// Plans a run, and makes the side's copy hold what it needs.
    fn set_up(
        &mut self,
        side: Side,
        mut layout: Layout,
        runner: &Runner,
        tests: &Tests,
        timeout: Duration,
    ) -> Result<Result<Setup, Reading>> {
        let sandbox = match self.ready() {
            Ok(sandbox) => sandbox,
            Err(reason) => return Ok(Err(Reading::NotRun(reason))),
        };
        let dirs = self.copy(side)?.dirs.clone();
        let request = Request {
            layout: &layout,
            installed: &self.installed,
            dirs: &dirs,
            tests,
        };
        let mut plan = match runner.plan(&request)? {
            Ok(plan) => plan,
            Err(reading) => return Ok(Err(reading)),
        };
        supply::point_at_copy(self, &layout, &dirs.tree, &mut plan.tools)?;
        for path in plan.tools.borrowed.paths() {
            if let Some(item) = plan.tools.borrowed.get(path) {
                layout.lend(path, item);
            }
        }
        let setup = Setup {
            side,
            sandbox,
            runner: runner.clone(),
            tests: tests.clone(),
            policy: self.policy(&plan.tools, &dirs, &plan.cwd),
            caches: self.open_caches(&layout, &plan.tools, &dirs)?,
            layout,
            helpers: plan.tools.helpers,
            build: plan.build,
            argv: plan.run,
            timeout,
        };
        self.restore(&setup)?;
        Ok(Ok(setup))
    }

    /// Runs the build step, if there is one, and returns the result if it fails.
    fn compile(&mut self, setup: &Setup) -> Result<Option<Attempt>> {
        let Some(argv) = &setup.build else {
            return Ok(None);
        };
        let ran = self.execute_build(setup, argv)?;
        Ok((ran.printed.ending != Ending::Exited(0)).then(|| Attempt {
            runner: Some(setup.runner.name(&ran.printed)),
            ..self.read(setup, &ran).into()
        }))
    }

    /// Runs a build, whose work in the caches is kept for later reviews.
    fn execute_build(&mut self, setup: &Setup, argv: &[String]) -> Result<Ran> {
        self.undo_caches(&setup.caches)?;
        let ran = self.execute(setup, argv, Stage::Build)?;
        self.seal_caches(&setup.caches)?;
        Ok(ran)
    }

    /// Undoes whatever earlier runs wrote.
    pub(super) fn restore(&mut self, setup: &Setup) -> Result<()> {
        self.copy(setup.side)?.reset(&setup.layout, &setup.helpers)
    }

    /// Runs the tests again, in the copy as the last run left it.
    pub(super) fn repeat(&mut self, setup: &Setup) -> Result<Attempt> {
        let ran = self.execute(setup, &setup.argv, Stage::Test)?;
        Ok(Attempt {
            reading: self.read(setup, &ran),
            runner: Some(setup.runner.name(&ran.printed)),
            elapsed: ran.elapsed,
            setup: None,
        })
    }

    fn execute(&mut self, setup: &Setup, argv: &[String], stage: Stage) -> Result<Ran> {
        /// A compiler writes far more than a test should.
        const DISK_FOR_A_BUILD: u64 = 8;
        let mut policy = setup.policy.clone();
        let mut timeout = self.remaining();
        match stage {
            Stage::Build => policy.limits.disk *= DISK_FOR_A_BUILD,
            Stage::Test => timeout = timeout.min(setup.timeout),
        }
        policy.spare = Some(self.copy(setup.side)?.fresh_folder()?);
        let ended = setup.sandbox.run(&policy, argv, timeout);
        let (finished, over_limit) = ended.context("could not start the sandbox")?;
        let results = self.copy(setup.side)?.take_results();
        if over_limit.is_some() {
            self.restore(setup)?;
            self.copy(setup.side)?.fresh_folder()?;
            self.undo_caches(&setup.caches)?;
        }
        Ok(Ran {
            printed: Printed::new(&finished, results),
            elapsed: finished.elapsed,
            over_limit,
        })
    }

    fn read(&self, setup: &Setup, ran: &Ran) -> Reading {
        let printed = &ran.printed;
        if let Some(what) = &ran.over_limit {
            return Reading::Unclear(format!("the test {what}"), printed.all());
        }
        match printed.ending {
            Ending::TimedOut if self.remaining().is_zero() => {
                Reading::NotRun(OUT_OF_TIME.to_owned())
            }
            Ending::TimedOut => Reading::TimedOut(printed.all()),
            Ending::TooMuchOutput => {
                Reading::Unclear(format!("the test {}", printed.ending), printed.all())
            }
            _ => setup.runner.read(printed, &setup.tests),
        }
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
