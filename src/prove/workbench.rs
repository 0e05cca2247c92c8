//! Holds what runs share (the sandbox, the scratch copies, the time budget) and carries one out.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::installed::{Installed, Tools};
use super::outcome::{Reading, Run, Status};
use super::output::tidy;
use super::runner::{Pick, Printed, Request, Runner, Tests};
use super::sandbox::{self, Policy, Sandbox};
use super::scratch::{Copy, Dirs, Layout, Slot};
use crate::git::Repo;
use crate::settings::prove::Prove;
use crate::sys::paths;
use crate::sys::process::Ending;

const OUT_OF_TIME: &str = "the time budget for running tests was spent; raise `budget` under [prove] in ~/.config/gainsay/config.toml";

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
    layout: Layout,
    helpers: Layout,
    policy: Policy,
    argv: Vec<String>,
    timeout: Duration,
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
            Entry::Vacant(new) => new.insert(Rc::new(Layout::of(&self.repo, commit)?)).clone(),
        })
    }

    fn copy(&mut self, side: Side) -> Result<&mut Copy> {
        let sees_above = !matches!(self.sandbox, Some(Ok(Sandbox::Bubblewrap { .. })));
        let slot = match &mut self.slot {
            Some(slot) => slot,
            empty => empty.insert(Slot::acquire(&self.repo, sees_above, self.deadline)?),
        };
        // The names do not tell a test which side it is on.
        let name = if side == Side::Head { "a" } else { "b" };
        Ok(match self.copies.entry(side) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(new) => new.insert(Copy::open(&slot.dir, name)?),
        })
    }

    /// Builds `layout` in the side's copy and runs `tests` there.
    pub(super) fn attempt(
        &mut self,
        side: Side,
        mut layout: Layout,
        runner: &Runner,
        tests: &Tests,
        timeout: Duration,
    ) -> Result<Attempt> {
        if self.remaining().is_zero() {
            return Ok(Reading::NotRun(OUT_OF_TIME.to_owned()).into());
        }
        let sandbox = match self
            .sandbox
            .get_or_insert_with(|| Sandbox::choose(&self.settings))
        {
            Ok(sandbox) => sandbox.clone(),
            Err(reason) => return Ok(Reading::NotRun(reason.clone()).into()),
        };
        let dirs = self.copy(side)?.dirs.clone();
        let request = Request {
            layout: &layout,
            installed: &self.installed,
            dirs: &dirs,
            tests,
        };
        let plan = match runner.plan(&request)? {
            Ok(plan) => plan,
            Err(reading) => return Ok(reading.into()),
        };
        for path in plan.tools.borrowed.paths() {
            if let (false, Some(item)) = (layout.has(path), plan.tools.borrowed.get(path)) {
                layout.put(path, item.clone());
            }
        }
        let setup = Setup {
            side,
            sandbox,
            runner: runner.clone(),
            tests: tests.clone(),
            layout,
            policy: self.policy(&plan.tools, &dirs, &plan.cwd),
            helpers: plan.tools.helpers,
            argv: plan.run,
            timeout,
        };
        self.restore(&setup)?;
        let built = plan
            .build
            .map(|argv| self.execute(&setup, &argv, Duration::MAX))
            .transpose()?;
        match built {
            Some((printed, _)) if printed.ending != Ending::Exited(0) => {
                let runner = Some(runner.name(&printed));
                Ok(Attempt {
                    runner,
                    ..self.read(&setup, &printed).into()
                })
            }
            _ => {
                let attempt = self.repeat(&setup)?;
                Ok(Attempt {
                    setup: Some(setup),
                    ..attempt
                })
            }
        }
    }

    /// Undoes whatever earlier runs wrote.
    pub(super) fn restore(&mut self, setup: &Setup) -> Result<()> {
        self.copy(setup.side)?.reset(&setup.layout, &setup.helpers)
    }

    /// Runs the tests again, in the copy as the last run left it.
    pub(super) fn repeat(&mut self, setup: &Setup) -> Result<Attempt> {
        let (printed, elapsed) = self.execute(setup, &setup.argv, setup.timeout)?;
        let runner = Some(setup.runner.name(&printed));
        Ok(Attempt {
            reading: self.read(setup, &printed),
            runner,
            elapsed,
            setup: None,
        })
    }

    fn execute(
        &mut self,
        setup: &Setup,
        argv: &[String],
        timeout: Duration,
    ) -> Result<(Printed, Duration)> {
        let finished = setup
            .sandbox
            .run(&setup.policy, argv, timeout.min(self.remaining()));
        let finished = finished.context("could not start the sandbox")?;
        let results = self.copy(setup.side)?.take_results();
        Ok((Printed::new(&finished, results), finished.elapsed))
    }

    fn read(&self, setup: &Setup, printed: &Printed) -> Reading {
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

    fn policy(&self, tools: &Tools, dirs: &Dirs, cwd: &str) -> Policy {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let system = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from);
        let path: Vec<String> = tools
            .path
            .iter()
            .chain(&system)
            .map(|dir| text(dir))
            .collect();
        let basics = [
            ("PATH", path.join(":")),
            ("HOME", text(&dirs.tmp.join("home"))),
            ("TMPDIR", text(&dirs.tmp.join("tmp"))),
            ("LANG", "C.UTF-8".to_owned()),
            ("CI", "true".to_owned()),
            ("NO_COLOR", "1".to_owned()),
            (
                "GIT_CEILING_DIRECTORIES",
                text(dirs.tree.parent().unwrap_or(&dirs.tree)),
            ),
        ];
        let basics = basics.map(|(name, value)| (name.to_owned(), value));
        let expand = |path: &PathBuf| match (path.strip_prefix("~"), paths::home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.repo.root.join(path),
        };
        let wanted: Vec<PathBuf> = self
            .settings
            .readable
            .iter()
            .map(expand)
            .chain(tools.readable.clone())
            .collect();
        Policy {
            readable: sandbox::readable(&wanted, &self.installed.private()),
            writable: [&dirs.tree, &dirs.tmp, &dirs.cache, &dirs.shared]
                .map(PathBuf::clone)
                .into(),
            cwd: dirs.tree.join(cwd),
            env: basics
                .into_iter()
                .chain(tools.env.clone())
                .chain(self.settings.env.clone())
                .collect(),
            memory: self.settings.memory_bytes(),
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
