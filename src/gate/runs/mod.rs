//! What a command line and its output show about the project's tests.

mod aim;
mod output;
pub mod runners;
pub mod summary;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use aim::aims;

use super::event::Ending;
use super::ledger::Outcome;
use super::shell::{self, Form, Hidden, Step};
use output::View;
use runners::Runner;
use summary::Summary;

/// The most commands of one line that are judged and recorded, counted from its end.
pub const MOST_STEPS: usize = 100;

/// What is known of the tests in one run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tests {
    Some,
    None,
    /// The output does not say.
    Untold,
    /// The runner reported a failure.
    Failed,
    /// Gradle skipped them as up to date.
    Cached,
}

/// How one step ended, and what it showed of tests if it is a run of them.
pub type Finding = (Outcome, Option<Tests>);

/// A line that has ended.
pub struct Line<'a> {
    pub text: &'a str,
    pub steps: &'a [Step],
    pub cwd: &'a Path,
    pub ending: Ending,
    pub output: &'a str,
    /// The words of each plain command in `[gate] commands`.
    pub checks: &'a [Vec<String>],
}

/// What a line's steps showed.
pub struct Findings {
    pub by_step: Vec<Finding>,
    /// A summary that any of several steps may have printed, and the last of those steps.
    pub unclaimed: Option<(usize, Finding)>,
}

impl Line<'_> {
    /// Judges each step by its exit status and by the summary that it printed.
    ///
    /// A summary belongs to the line's known runners. If it has none, the summary belongs to
    /// whichever step could have started one.
    pub fn findings(&self) -> Findings {
        let mut found = Findings {
            by_step: Vec::new(),
            unclaimed: None,
        };
        let (mut known, mut launchers) = (Vec::new(), Vec::new());
        for (at, step) in self.steps.iter().enumerate() {
            found.by_step.push((status(step, self.ending), None));
            if at + MOST_STEPS < self.steps.len() {
                continue;
            }
            if let Some(runner) = runner(step, self.checks) {
                known.push((at, runner));
            } else if runners::may_launch(step) {
                launchers.push(at);
            }
        }
        if known.is_empty() && launchers.is_empty() {
            return found;
        }
        let own = output::Own::of(self);
        let summary = Summary::of(&own.text, self.cwd);
        let report = Report {
            line: self,
            genuine: own.is_certain && summary.is_beyond(self.text),
            summary,
            runners: known.len().max(1),
        };
        for &(at, runner) in &known {
            found.by_step[at] = report.of_runner(at, runner);
        }
        if known.is_empty() {
            launchers.retain(|&at| !matches!(View::of(self.steps, at), View::Unseen));
            match launchers[..] {
                [] => {}
                [only] => found.by_step[only] = report.of_launcher(only),
                [.., last] => found.unclaimed = report.of_several(&launchers).map(|f| (last, f)),
            }
        }
        found
    }
}

/// What kind of test runner `step` is, if it is known to be one.
pub fn runner(step: &Step, checks: &[Vec<String>]) -> Option<Runner> {
    if step.form != Form::Simple {
        return None;
    }
    let known = runners::kind(&step.words);
    let spelled = |word: &String| word.trim_start_matches("./").to_owned();
    let is_check = |check: &Vec<String>| {
        let start = step.words.iter().take(check.len());
        start.map(spelled).eq(check.iter().map(spelled))
    };
    match (checks.iter().any(is_check), known) {
        (true, Some(_)) => Some(Runner::Target),
        (true, None) => Some(Runner::Check),
        (false, known) => known,
    }
}

/// How `step` ended, as far as the line's exit status tells.
fn status(step: &Step, ending: Ending) -> Outcome {
    match (ending, step.hidden) {
        (Ending::TimedOut, _) => Outcome::Hidden(Hidden::Timeout),
        (Ending::Backgrounded, _) => Outcome::Hidden(Hidden::Background),
        (_, Some(why)) => Outcome::Hidden(why),
        (Ending::Passed, None) => Outcome::Passed,
        (Ending::Answered, None) => Outcome::Answered,
        (Ending::Failed, None) => Outcome::Failed,
    }
}

/// A line's output, read as a report on tests.
struct Report<'a> {
    line: &'a Line<'a>,
    summary: Summary,
    /// No file that the line prints, and none of its own text, can be the summary's source.
    genuine: bool,
    /// How many steps should each have printed a summary.
    runners: usize,
}

impl Report<'_> {
    fn of_runner(&self, at: usize, runner: Runner) -> Finding {
        let step = &self.line.steps[at];
        let status = status(step, self.line.ending);
        let (outcome, tests) = match status {
            _ if runners::is_dry(&step.words) => (status, Tests::None),
            Outcome::Hidden(Hidden::Background | Hidden::Timeout) => (status, Tests::Untold),
            Outcome::Passed => self.after_success(runner),
            _ if self.vouches_for(at) => (Outcome::Passed, Tests::Some),
            Outcome::Hidden(_) if !self.shows_trouble(at) => (status, Tests::Untold),
            _ if self.summary.has_failure() => (Outcome::Failed, Tests::Failed),
            _ if self.summary.lacks_a_suite() => (Outcome::Failed, Tests::None),
            _ => (Outcome::Failed, Tests::Untold),
        };
        (outcome, Some(tests))
    }

    /// Judges a runner that exited 0.
    fn after_success(&self, runner: Runner) -> (Outcome, Tests) {
        let summary = &self.summary;
        let ran_some = summary.has_a_pass();
        // A runner's own status outranks what its tests print. A script's may swallow a failure.
        let is_sure = runner == Runner::Reporting && self.runners == 1 && ran_some;
        if !is_sure && summary.has_failure() {
            return (Outcome::Failed, Tests::Failed);
        }
        let tests = match runner {
            _ if ran_some => Tests::Some,
            Runner::Check => Tests::Some,
            _ if summary.is_cached() => Tests::Cached,
            _ if summary.says_none_ran() => Tests::None,
            Runner::Target => Tests::Some,
            Runner::Reporting => Tests::Untold,
        };
        (Outcome::Passed, tests)
    }

    /// Judges a step that is a run of tests only if it printed their summary.
    fn of_launcher(&self, at: usize) -> Finding {
        let step = &self.line.steps[at];
        let status = status(step, self.line.ending);
        let has_summary = !self.summary.passes.is_empty();
        match status {
            _ if !self.genuine || runners::is_dry(&step.words) => (status, None),
            Outcome::Hidden(Hidden::Background | Hidden::Timeout) => (status, None),
            _ if self.summary.has_failure() => (Outcome::Failed, Some(Tests::Failed)),
            Outcome::Passed if has_summary => (status, Some(Tests::Some)),
            _ if self.vouches_for(at) => (Outcome::Passed, Some(Tests::Some)),
            _ if has_summary => (status, Some(Tests::Untold)),
            _ if self.summary.is_cached() => (status, Some(Tests::Cached)),
            _ => (status, None),
        }
    }

    /// Judges a summary that one of these steps printed. It is a pass only if it is for them all.
    fn of_several(&self, launchers: &[usize]) -> Option<Finding> {
        let findings = launchers.iter().map(|&at| self.of_launcher(at));
        findings
            .filter(|(_, tests)| tests.is_some())
            .min_by_key(|(outcome, _)| *outcome == Outcome::Passed)
    }

    /// Whether the summary alone shows that the step's tests passed.
    fn vouches_for(&self, at: usize) -> bool {
        let passes = &self.summary.passes;
        self.genuine
            && passes.len() >= self.runners
            && !self.surely_failed(at)
            && View::of(self.line.steps, at).would_show_failure(passes)
            && !self.summary.has_failure()
            && !self.summary.has_alarm()
    }

    /// Whether the line failed, and no command after this step could be the one that did.
    fn surely_failed(&self, at: usize) -> bool {
        let steps = self.line.steps;
        let could_fail = |later: usize| {
            let step = &steps[later];
            step.hidden.is_none()
                && step.form == Form::Simple
                && !shell::is_fed(steps, later)
                && !matches!(shell::program(&step.words), "echo" | "printf" | "true")
        };
        steps[at].hidden.is_none() && !(at + 1..steps.len()).any(could_fail)
    }

    /// Whether the output shows that a runner whose status is hidden went wrong.
    fn shows_trouble(&self, at: usize) -> bool {
        let summary = &self.summary;
        !matches!(View::of(self.line.steps, at), View::Unseen)
            && (summary.has_failure()
                || summary.has_alarm()
                || summary.passes.is_empty() && summary.has_failed_assertion())
    }
}

#[cfg(test)]
mod tests;
