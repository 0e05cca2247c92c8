//! The state of a suite before anything is undone, against which each later run is read.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use crate::checks::first_few;
use crate::model::change::Scope;
use crate::prove::{Outcome, Run, Selection, Workbench};

/// A suite that is green on head, but for tests that were red before the change.
pub struct Baseline {
    /// The source files whose projects make up the suite.
    pub paths: Vec<String>,
    pub passed: Vec<String>,
    pub red_on_base: BTreeSet<String>,
    /// Past this, undoing a hunk has made a test hang.
    pub patience: Duration,
}

/// What the tests made of an undone piece.
pub enum Verdict {
    Noticed,
    Unnoticed,
    Inconclusive(String),
    NotReached(String),
}

impl Baseline {
    /// The baseline, or why there can be none.
    pub fn establish(
        bench: &mut Workbench,
        scope: &Scope,
        paths: Vec<String>,
    ) -> Result<Result<Self, String>> {
        let selection = Selection::Covering(&paths);
        bench.limit_suites(bench.remaining());
        let head = bench.run_suite(&scope.head, &[], &selection)?;
        let red: BTreeSet<String> = match &head.outcome {
            Outcome::Passed => BTreeSet::new(),
            Outcome::Failed(names) => names.iter().cloned().collect(),
            _ => return Ok(Err(why_no_result(&head))),
        };
        if !red.is_empty() {
            let before = bench.run_suite(&scope.base, &[], &selection)?;
            if let Some(reason) = not_green(&red, &before, &head) {
                return Ok(Err(reason));
            }
        }
        Ok(Ok(Self {
            paths,
            passed: head.passed,
            red_on_base: red,
            patience: (head.elapsed * 5).max(Duration::from_secs(20)),
        }))
    }

    pub fn read(&self, run: &Run) -> Verdict {
        match &run.outcome {
            Outcome::Failed(names) if names.iter().any(|name| !self.red_on_base.contains(name)) => {
                Verdict::Noticed
            }
            Outcome::Passed | Outcome::Failed(_) if run.passed.len() >= self.passed.len() => {
                Verdict::Unnoticed
            }
            Outcome::Passed | Outcome::Failed(_) | Outcome::NoTests => {
                Verdict::Inconclusive("fewer tests run without it".into())
            }
            Outcome::DidNotBuild => {
                Verdict::Inconclusive("the code does not build without it".into())
            }
            Outcome::TimedOut => {
                Verdict::Inconclusive("the tests ran out of time without it".into())
            }
            Outcome::NotRun(reason) => Verdict::NotReached(reason.clone()),
        }
    }
}

/// Why tests that are `red` on head leave nothing to compare with, if they do.
fn not_green(red: &BTreeSet<String>, base: &Run, head: &Run) -> Option<String> {
    let was_red =
        |name: &&String| matches!(&base.outcome, Outcome::Failed(names) if names.contains(name));
    let (old, new): (Vec<&String>, Vec<&String>) = red.iter().partition(was_red);
    let already = format!("already red on base: {}", first_few(&old, 20));
    if new.is_empty() {
        return head
            .passed
            .is_empty()
            .then(|| format!("no test passes; {already}"));
    }
    let failing = format!("the tests are not green; failing: {}", first_few(&new, 20));
    Some(if old.is_empty() {
        failing
    } else {
        format!("{failing}; {already}")
    })
}

/// For a run that neither passed nor failed.
pub fn why_no_result(run: &Run) -> String {
    match &run.outcome {
        Outcome::NotRun(reason) => reason.clone(),
        Outcome::NoTests => {
            "no tests were found; if they need a command of their own, set `suite` under [prove]"
                .into()
        }
        Outcome::TimedOut => "the tests did not finish in time; raise --budget".into(),
        _ => {
            let error = run
                .output
                .lines()
                .find(|line| line.to_lowercase().contains("error"));
            format!(
                "the tests do not build{}",
                error
                    .map(|line| format!(": {}", line.trim()))
                    .unwrap_or_default()
            )
        }
    }
}
