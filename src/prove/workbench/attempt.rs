//! Carries out one run of some tests: fills a copy, builds it, and starts the runner there.

use std::time::Duration;

use anyhow::{Context, Result};

use super::{OUT_OF_TIME, Side, Workbench};
use crate::prove::caches::InUse;
use crate::prove::outcome::Reading;
use crate::prove::runner::{Pick, Printed, Request, Runner, Tests};
use crate::prove::sandbox::{Policy, Sandbox};
use crate::prove::scratch::{Item, Layout};
use crate::prove::supply;
use crate::sys::process::Ending;

/// A run that has been made, and can be made again.
#[derive(Debug)]
pub(in crate::prove) struct Attempt {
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
pub(in crate::prove) struct Setup {
    /// Tells it from every other set-up of this workbench.
    number: usize,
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
    reports: Option<&'static str>,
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
pub(in crate::prove) struct Scripted {
    pub succeeded: bool,
    pub output: String,
    /// The files that it wrote in the copy.
    pub files: Vec<(String, Item)>,
}

impl Workbench {
    /// Builds `layout` in the side's copy, with the ignored files that it needs, and runs `tests`.
    pub(in crate::prove) fn attempt(
        &mut self,
        side: Side,
        layout: Layout,
        runner: &Runner,
        tests: &Tests,
        timeout: Duration,
    ) -> Result<Attempt> {
        let side = if runner.compiles() { side } else { Side::Head };
        loop {
            if let Err(reason) = self.ready() {
                return Ok(Reading::NotRun(reason).into());
            }
            let supplied = match self.supplied(side, layout.clone(), tests)? {
                Ok(supplied) => supplied,
                Err(reading) => return Ok(reading.into()),
            };
            let mut setup = match self.set_up(side, supplied, runner, tests, timeout)? {
                Ok(setup) => setup,
                Err(reading) => return Ok(reading.into()),
            };
            let unbuilt = self.compile(&setup)?;
            let was_built = unbuilt.is_none();
            let attempt = unbuilt.map_or_else(|| self.first_run(&mut setup), Ok)?;
            if !self.learns_from(&attempt.reading, &setup.layout, tests)? {
                let setup = was_built.then_some(setup);
                return Ok(Attempt { setup, ..attempt });
            }
        }
    }

    /// Runs a shell script in a copy of `layout`, with the toolchain of the file at `like`.
    pub(in crate::prove) fn run_script(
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
        self.setups += 1;
        let setup = Setup {
            number: self.setups,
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
            reports: plan.reports,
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
    pub(in crate::prove) fn restore(&mut self, setup: &Setup) -> Result<()> {
        self.held.insert(setup.side, setup.number);
        self.copy(setup.side)?.reset(&setup.layout, &setup.helpers)
    }

    /// Makes the copy hold `setup` again, built, if another has used it since.
    pub(in crate::prove) fn resume(&mut self, setup: &Setup) -> Result<()> {
        if self.held.get(&setup.side) != Some(&setup.number) {
            self.restore(setup)?;
            self.compile(setup)?;
        }
        Ok(())
    }

    fn first_run(&mut self, setup: &mut Setup) -> Result<Attempt> {
        let ran = self.execute(setup, &setup.argv, Stage::Test)?;
        // What wrote no report is spared the search of the whole copy for one.
        setup.reports.take_if(|_| ran.printed.results.is_empty());
        Ok(self.attempt_of(setup, &ran))
    }

    /// Runs the tests again, in the copy as the last run left it.
    pub(in crate::prove) fn repeat(&mut self, setup: &Setup) -> Result<Attempt> {
        let ran = self.execute(setup, &setup.argv, Stage::Test)?;
        Ok(self.attempt_of(setup, &ran))
    }

    fn attempt_of(&self, setup: &Setup, ran: &Ran) -> Attempt {
        Attempt {
            reading: self.read(setup, ran),
            runner: Some(setup.runner.name(&ran.printed)),
            elapsed: ran.elapsed,
            setup: None,
        }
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
        policy.spare = Some(self.copy(setup.side)?.begin_run()?);
        let ended = setup.sandbox.run(&policy, argv, timeout);
        let (finished, over_limit) = ended.context("could not start the sandbox")?;
        let copy = self.copy(setup.side)?;
        let results = match (stage, setup.reports) {
            (Stage::Test, Some(prefix)) => copy.take_reports(&setup.layout, prefix),
            _ => copy.take_results(),
        };
        if over_limit.is_some() {
            self.restore(setup)?;
            self.copy(setup.side)?.begin_run()?;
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
}
