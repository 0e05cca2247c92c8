//! Puts a model's test into a copy and runs it, once or as often as it takes to trust the result.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::outcome::{Blame, Reading};
use super::placement::{Placement, Snippet, placements};
use super::runner::{Pick, Runner, Tests};
use super::scratch::{Item, Layout};
use super::verdict;
use super::workbench::{Attempt, Side, Workbench};
use crate::model::claim::TestFile;
use crate::syntax::is_test_path;

/// A test with the runner that head chose for it.
pub(super) struct Job {
    pub snippet: Snippet,
    pub runner: Runner,
    /// Head's version of the file that the test joins.
    host: Option<String>,
}

/// A job's run on one version of the code.
pub(super) struct Trial {
    pub attempt: Attempt,
    /// The files that hold the test, each with its whole text.
    pub files: Vec<(String, String)>,
    /// A run without the test, where the runner cannot run it alone.
    before: Option<Reading>,
    /// The test is a script, in a file that the runner is sure to load.
    passes_silently: bool,
}

impl From<Reading> for Trial {
    fn from(reading: Reading) -> Self {
        Self {
            attempt: reading.into(),
            files: Vec::new(),
            before: None,
            passes_silently: false,
        }
    }
}

impl Trial {
    pub fn reading(&self) -> &Reading {
        &self.attempt.reading
    }

    /// Returns `reading` without the failures that the file had before the test joined it.
    fn discount(&self, reading: Reading) -> Reading {
        let own = match &self.before {
            Some(before) => verdict::without_known_failures(reading, before, self.passes_silently),
            None => reading,
        };
        match own {
            Reading::Ran(cases) => Reading::of(cases),
            unfinished => unfinished,
        }
    }
}

/// How many runs must agree. Each pair is a number of runs that is enough once that many seconds
/// have gone on them, so a quick test is run more often than a slow one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Repeats(&'static [(usize, u64)]);

impl Repeats {
    /// For each side of a proof. Chance would have to favour both.
    pub const TO_PROVE: Self = Self(&[(6, 0), (3, 1), (2, 20)]);
    /// The same, where the test or the change is seen to use chance or the clock.
    pub const TO_PROVE_WITH_CHANCE: Self = Self(&[(12, 0), (6, 30)]);
    /// For a pass that clears the code, which has no other side to check it.
    pub const TO_CLEAR: Self = Self(&[(20, 0), (10, 5), (4, 60)]);

    fn are_done(self, runs: usize, spent: Duration) -> bool {
        let mut steps = self.0.iter();
        steps.any(|&(enough, seconds)| runs >= enough && spent.as_secs() >= seconds)
    }
}

impl Workbench {
    /// Picks the test's runner, or says why it cannot be run.
    pub(super) fn job(&self, test: &TestFile, head: &Layout) -> Result<Result<Job, String>> {
        let snippet = match Snippet::new(test) {
            Ok(snippet) => snippet,
            Err(reason) => return Ok(Err(reason)),
        };
        let path = &snippet.path;
        if !head.has_room_for(path.as_bytes()) || head.get(path).is_some_and(Item::is_link) {
            return Ok(Err(format!(
                "the test's path, {path}, is a folder or leads through a link or a file"
            )));
        }
        let host = head.text(path)?;
        let text = format!("{}\n{}", host.as_deref().unwrap_or_default(), snippet.code);
        let runner = Runner::for_file(&self.settings, head, path, &text)?;
        Ok(runner.map(|runner| Job {
            snippet,
            runner,
            host,
        }))
    }

    /// Tries each way of placing the test until one builds. If none does, the first one's error is
    /// the one its author would expect.
    pub(super) fn trial(&mut self, job: &Job, side: Side, layout: &Layout) -> Result<Trial> {
        let path = &job.snippet.path;
        if job.host.is_some() && !layout.has(path) && !is_test_path(path) {
            return Ok(Reading::Unbuilt(Blame::Test, format!("there is no {path}")).into());
        }
        let mut unbuilt = Vec::new();
        for placement in placements(&job.snippet, layout, job.host.as_deref())? {
            let trial = self.place_and_run(job, side, layout, placement)?;
            if !matches!(
                trial.reading(),
                Reading::Unbuilt(Blame::Test, _) | Reading::Unclear(..)
            ) {
                return Ok(trial);
            }
            unbuilt.push(trial);
        }
        let first = unbuilt.into_iter().next();
        Ok(first.unwrap_or_else(|| Reading::Ran(Vec::new()).into()))
    }

    /// Repeats the trial, and returns the first run that `agrees` rejects. The copy is left as each
    /// run leaves it, so a test that fails only once shows itself.
    pub(super) fn dissent(
        &mut self,
        trial: &Trial,
        repeats: Repeats,
        agrees: impl Fn(&Reading) -> bool,
    ) -> Result<Option<Reading>> {
        let dissent = self.repeat_while(trial, repeats, false, agrees)?;
        Ok(dissent.map(|(_, reading)| reading))
    }

    /// [`Self::dissent`] for a test that passed. If its second run disagrees it may have tripped
    /// over its own files, so it starts again with a clean copy for each run.
    pub(super) fn dissent_from_pass(
        &mut self,
        trial: &Trial,
        repeats: Repeats,
        agrees: impl Fn(&Reading) -> bool,
    ) -> Result<Option<Reading>> {
        let dissent = match self.repeat_while(trial, repeats, false, &agrees)? {
            Some((2, _)) => self.repeat_while(trial, repeats, true, &agrees)?,
            other => other,
        };
        Ok(dissent.map(|(_, reading)| reading))
    }

    /// Returns the first run that disagrees, with its number. The trial's own run is the first.
    fn repeat_while(
        &mut self,
        trial: &Trial,
        repeats: Repeats,
        afresh: bool,
        agrees: impl Fn(&Reading) -> bool,
    ) -> Result<Option<(usize, Reading)>> {
        let Some(setup) = &trial.attempt.setup else {
            return Ok(Some((1, trial.reading().clone())));
        };
        self.resume(setup)?;
        let (started, mut runs) = (Instant::now(), 1);
        while !repeats.are_done(runs, trial.attempt.elapsed + started.elapsed()) {
            if afresh {
                self.restore(setup)?;
            }
            let reading = trial.discount(self.repeat(setup)?.reading);
            runs += 1;
            if !agrees(&reading) {
                return Ok(Some((runs, reading)));
            }
        }
        Ok(None)
    }

    fn place_and_run(
        &mut self,
        job: &Job,
        side: Side,
        layout: &Layout,
        placement: Placement,
    ) -> Result<Trial> {
        let Placement {
            files,
            mut tests,
            joins,
            shares_pick,
        } = placement;
        let timeout = self.settings.timeout();
        if !job.runner.picks_tests() {
            tests.pick = Pick::File;
        }
        let mut layout = layout.clone();
        let mut before = None;
        let runs_others = shares_pick || (joins.is_some() && tests.pick == Pick::File);
        if runs_others || !job.runner.picks_files() {
            let mut without = layout.clone();
            // The file may hold the test already.
            let rest = layout
                .text(&tests.path)?
                .and_then(|text| job.snippet.taken_out_of(&text));
            match joins.or(rest) {
                Some(host) => without.put(&tests.path, Item::file(host)),
                None => without.remove(&tests.path),
            }
            let tests = Tests {
                is_script: false,
                ..tests.clone()
            };
            before = Some(
                self.attempt(side, without, &job.runner, &tests, timeout)?
                    .reading,
            );
        }
        for (path, text) in &files {
            layout.put(path, Item::file(text));
        }
        let attempt = self.attempt(side, layout, &job.runner, &tests, timeout)?;
        let mut trial = Trial {
            attempt,
            files,
            before,
            passes_silently: tests.is_script && job.runner.picks_files(),
        };
        trial.attempt.reading = trial.discount(trial.attempt.reading.clone());
        Ok(trial)
    }
}
