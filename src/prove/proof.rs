//! Runs a model's test on head, and then as much more as it takes to say what the failure shows.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::outcome::{Blame, Outcome, Reading, Run};
use super::placement::{Placement, Snippet, placements};
use super::runner::{Pick, Runner, Tests};
use super::scratch::{Item, Layout};
use super::source::Source;
use super::vacuous;
use super::verdict::{self, Verdict, inconclusive};
use super::workbench::{Attempt, Side, Workbench};
use crate::model::claim::TestFile;
use crate::model::finding::{Proof, ProofResult};
use crate::syntax::is_test_path;

/// How many runs must agree, on head and on base.
const RUNS: (usize, usize) = (2, 1);
/// The same for a test that uses chance or the clock, which two runs would often let through.
const RUNS_WITH_CHANCE: (usize, usize) = (12, 4);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proved {
    Settled(Proof),
    PassedOnHead,
    /// Its author could mend it. The proof is `inconclusive`, with the error as head's output.
    DidNotBuild(Proof),
}

/// A test with the runner that head chose for it.
struct Job {
    snippet: Snippet,
    runner: Runner,
    /// Head's version of the file that the test joins.
    host: Option<String>,
}

/// A job's run on one side.
struct Trial {
    attempt: Attempt,
    /// A run without the test, where the runner cannot run it alone.
    before: Option<Reading>,
    /// The test is a script, in a file that the runner is sure to load.
    passes_silently: bool,
}

impl From<Reading> for Trial {
    fn from(reading: Reading) -> Self {
        Self {
            attempt: reading.into(),
            before: None,
            passes_silently: false,
        }
    }
}

impl Trial {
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

impl Workbench {
    pub fn run_test(&mut self, test: &TestFile, commit: &str) -> Result<Run> {
        let layout = self.layout(commit)?;
        let trial = match self.job(test, &layout)? {
            Ok(job) => self.trial(&job, Side::Head, &layout)?,
            Err(reason) => Reading::NotRun(reason).into(),
        };
        Ok(self.summary(&trial.attempt))
    }

    pub fn prove(&mut self, test: &TestFile, base: &str, head: &str) -> Result<Proved> {
        let layout = self.layout(head)?;
        let job = match self.job(test, &layout)? {
            Ok(job) => job,
            Err(reason) => return Ok(Proved::Settled(Proof::not_run(reason))),
        };
        let on_head = self.trial(&job, Side::Head, &layout)?;
        let (reading, run) = (&on_head.attempt.reading, self.summary(&on_head.attempt));
        if run.outcome == Outcome::Passed {
            return Ok(Proved::PassedOnHead);
        }
        let says_nothing = || {
            let source = Source::parse(&job.snippet.path, &job.snippet.code)?;
            vacuous::reason(&source, layout.paths()).map(inconclusive)
        };
        let mut broke_a_caller = false;
        if job.runner.finds_names_as_it_runs() && says_nothing().is_none() {
            broke_a_caller = self.worked_only_on_base(&job, &on_head, base)?;
        }
        let early = broke_a_caller
            .then(verdict::broke_a_caller)
            .or_else(|| verdict::undecided(reading, "head"))
            .or_else(says_nothing)
            .or_else(|| verdict::stopped_by_sandbox(&reading.output(), &job.snippet.code));
        let ((result, reason), base_output) = match early {
            Some(verdict) => (verdict, String::new()),
            None => self.compare(&job, &on_head, base)?,
        };
        let some = |output: String| (!output.is_empty()).then_some(output);
        let proof = Proof {
            result,
            reason,
            runner: run.runner,
            sandbox: run.sandbox,
            head_output: some(run.output),
            base_output: some(base_output),
        };
        Ok(match reading {
            Reading::Unbuilt(Blame::Test, _) if !broke_a_caller => Proved::DidNotBuild(proof),
            _ => Proved::Settled(proof),
        })
    }

    /// A missing name or a wrong call is the test's own fault, unless the change made it so.
    fn worked_only_on_base(&mut self, job: &Job, on_head: &Trial, base: &str) -> Result<bool> {
        let unbuilt = |reading: &Reading| matches!(reading, Reading::Unbuilt(Blame::Test, _));
        if !unbuilt(&on_head.attempt.reading) {
            return Ok(false);
        }
        let layout = self.layout(base)?;
        let on_base = self.trial(job, Side::Base, &layout)?;
        Ok(on_base.attempt.reading.outcome() == Outcome::Passed && unbuilt(&self.again(on_head)?))
    }

    /// The verdict on a test that has failed once on head, with its output on base.
    fn compare(&mut self, job: &Job, on_head: &Trial, base: &str) -> Result<(Verdict, String)> {
        let chancy = vacuous::leaves_things_to_chance(&job.snippet.code);
        let (head_runs, base_runs) = if chancy { RUNS_WITH_CHANCE } else { RUNS };
        let flaky = |side| inconclusive(format!("the test is flaky: its runs on {side} disagree"));
        let mut failing = on_head.attempt.reading.failed();
        for _ in 1..head_runs {
            // Not restored, so a test that fails only the first time shows itself.
            let again = self.again(on_head)?;
            let failed = again.failed();
            failing.retain(|name| failed.contains(name));
            if failing.is_empty() {
                let verdict = verdict::undecided(&again, "a later run of head");
                return Ok((verdict.unwrap_or_else(|| flaky("head")), String::new()));
            }
        }
        let layout = self.layout(base)?;
        let on_base = self.trial(job, Side::Base, &layout)?;
        let output = self.summary(&on_base.attempt).output;
        let judge = |base: &Reading| {
            // A command's results may be single assertions, which need not recur from run to run.
            if !job.runner.picks_tests() {
                return verdict::against_base(&failing, head_runs, base);
            }
            let base = verdict::without_controls(base, &on_head.attempt.reading);
            verdict::against_base(&failing, head_runs, &base)
        };
        let verdict = judge(&on_base.attempt.reading);
        for _ in (1..base_runs).filter(|_| verdict.0 == ProofResult::Introduced) {
            on_base
                .attempt
                .setup
                .iter()
                .try_for_each(|setup| self.restore(setup))?;
            if judge(&self.again(&on_base)?) != verdict {
                return Ok((flaky("base"), output));
            }
        }
        Ok((verdict, output))
    }

    fn again(&mut self, trial: &Trial) -> Result<Reading> {
        Ok(match &trial.attempt.setup {
            Some(setup) => trial.discount(self.repeat(setup)?.reading),
            None => Reading::Ran(Vec::new()),
        })
    }

    fn job(&self, test: &TestFile, head: &Layout) -> Result<Result<Job, String>> {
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
    fn trial(&mut self, job: &Job, side: Side, layout: &Layout) -> Result<Trial> {
        let path = &job.snippet.path;
        if job.host.is_some() && !layout.has(path) && !is_test_path(path) {
            return Ok(Reading::Unbuilt(Blame::Test, format!("there is no {path}")).into());
        }
        let mut unbuilt = Vec::new();
        for placement in placements(&job.snippet, layout, job.host.as_deref())? {
            let trial = self.place_and_run(job, side, layout, placement)?;
            if !matches!(
                trial.attempt.reading,
                Reading::Unbuilt(Blame::Test, _) | Reading::Unclear(..)
            ) {
                return Ok(trial);
            }
            unbuilt.push(trial);
        }
        // It may be run again, and the copy holds the last placement.
        if let [first, _, ..] = &unbuilt[..]
            && let Some(setup) = &first.attempt.setup
        {
            self.restore(setup)?;
        }
        let first = unbuilt.into_iter().next();
        Ok(first.unwrap_or_else(|| Reading::Ran(Vec::new()).into()))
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
        } = placement;
        let timeout = self.settings.timeout();
        if !job.runner.picks_tests() {
            tests.pick = Pick::File;
        }
        let mut layout = layout.clone();
        let mut before = None;
        if (joins.is_some() && tests.pick == Pick::File) || !job.runner.picks_files() {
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
        for (path, text) in files {
            layout.put(&path, Item::file(text));
        }
        let attempt = self.attempt(side, layout, &job.runner, &tests, timeout)?;
        let mut trial = Trial {
            attempt,
            before,
            passes_silently: tests.is_script && job.runner.picks_files(),
        };
        trial.attempt.reading = trial.discount(trial.attempt.reading.clone());
        Ok(trial)
    }
}
