//! Tries each removal against the project's tests in a scratch copy, from a green baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Removal;
use crate::kinds::simplify::rules::splice;
use crate::model::change::Side;
use crate::model::claim::{DropReason, Dropped};
use crate::prove::{Edit, Outcome, Run, Selection, Workbench};
use crate::review::edit::{self, Splice};
use crate::run::workspace::Workspace;
use crate::syntax::Language;
use crate::sys::text::count;

const NAMES_SHOWN: usize = 5;
const MANIFESTS: [&str; 6] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
];

/// What the project's tests say of a removal that they do not refute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Tests {
    /// `gone` tests passed before and were removed with the code.
    Passed {
        passed: usize,
        gone: usize,
    },
    Unverified {
        reason: String,
    },
}

impl Tests {
    pub fn unverified(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::Unverified { reason }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tried {
    pub standing: Vec<Removal>,
    pub failed: Vec<Dropped>,
    /// Two removals can each be safe only because of the code that the other takes.
    pub together: Vec<String>,
}

pub fn try_each(workspace: &Workspace, removals: Vec<Removal>, run_tests: bool) -> Result<Tried> {
    let prove = &workspace.settings.prove;
    let mut bench = Workbench::open(&workspace.repo, prove, prove.budget());
    let projects = projects(workspace.paths(Side::New)?);
    // Each project and language has its own suite, which neither stops nor vouches for another.
    let mut by_suite: BTreeMap<_, Vec<Removal>> = BTreeMap::new();
    for removal in removals {
        let path = &removal.proposal.path;
        let project = Path::new(path)
            .ancestors()
            .find_map(|dir| projects.get(dir).copied());
        let suite = (Language::of(path), project);
        by_suite.entry(suite).or_default().push(removal);
    }
    let mut tried = Tried::default();
    for group in by_suite.into_values() {
        let suite = match run_tests {
            true => Suite::green(workspace, &mut bench, &group),
            false => Err("--no-run was given".to_owned()),
        };
        match suite {
            Ok(mut suite) => suite.try_all(group, &mut tried),
            Err(reason) => tried
                .standing
                .extend(group.into_iter().map(|removal| Removal {
                    tests: Tests::unverified(&reason),
                    ..removal
                })),
        }
    }
    Ok(tried)
}

/// The folders that hold a manifest.
fn projects(paths: &[String]) -> BTreeSet<&Path> {
    let is_manifest = |path: &&Path| MANIFESTS.iter().any(|name| path.ends_with(name));
    let manifests = paths.iter().map(Path::new).filter(is_manifest);
    manifests.filter_map(Path::parent).collect()
}

struct Suite<'a> {
    workspace: &'a Workspace,
    bench: &'a mut Workbench,
    paths: Vec<String>,
    /// How many tests pass with nothing removed.
    baseline: usize,
}

impl<'a> Suite<'a> {
    /// The suite that covers `removals`, or why it can verify nothing.
    fn green(
        workspace: &'a Workspace,
        bench: &'a mut Workbench,
        removals: &[Removal],
    ) -> Result<Self, String> {
        let paths = BTreeSet::from_iter(removals.iter().flat_map(|r| r.proposal.paths()));
        bench.limit_suites(bench.remaining());
        let mut suite = Self {
            workspace,
            bench,
            paths: paths.into_iter().map(str::to_owned).collect(),
            baseline: 0,
        };
        let run = suite.run(&[]).map_err(|error| format!("{error:#}"))?;
        match run.outcome {
            Outcome::Passed => suite.baseline = run.passed.len(),
            Outcome::NoTests => return Err("the project has no tests for it".to_owned()),
            Outcome::NotRun(reason) => return Err(reason),
            other => return Err(format!("even with nothing removed, {}", trouble(&other))),
        }
        // Past this, a removal has made a test hang.
        suite
            .bench
            .limit_suites((run.elapsed * 5).max(Duration::from_secs(20)));
        Ok(suite)
    }

    fn try_all(&mut self, removals: Vec<Removal>, tried: &mut Tried) {
        let (mut safe, mut edits, mut edits_tests) = (0, Vec::new(), false);
        for removal in removals {
            match self.try_edits(&removal.proposal.edits, removal.edits_tests) {
                Ok(tests) => {
                    if matches!(tests, Tests::Passed { .. }) {
                        safe += 1;
                        edits.extend(removal.proposal.edits.iter().cloned());
                        edits_tests |= removal.edits_tests;
                    }
                    tried.standing.push(Removal { tests, ..removal });
                }
                Err(why) => {
                    let detail = format!("without it, {why}");
                    tried
                        .failed
                        .push(removal.proposal.dropped(DropReason::Refuted, detail));
                }
            }
        }
        if safe < 2 {
            return;
        }
        let result = match edit::overlap(&edits) {
            Some(Splice { path, first, .. }) => Err(format!("two overlap at {path}:{first}")),
            None => self.try_edits(&edits, edits_tests),
        };
        tried.together.push(match result {
            Ok(Tests::Passed { .. }) => {
                format!("The tests also pass with {safe} safe removals made together")
            }
            Ok(Tests::Unverified { reason }) => {
                format!("The safe removals were not tried together: {reason}")
            }
            Err(why) => format!("Do not apply all the safe removals: with them together, {why}"),
        });
    }

    /// The error says how the tests refute the edits.
    fn try_edits(&mut self, edits: &[Splice], edits_tests: bool) -> Result<Tests, String> {
        let run = match self.run(edits) {
            Ok(run) => run,
            Err(error) => return Ok(Tests::unverified(format!("{error:#}"))),
        };
        let passed = run.passed.len();
        let gone = self.baseline.saturating_sub(passed);
        match run.outcome {
            Outcome::Passed if gone == 0 || edits_tests => Ok(Tests::Passed { passed, gone }),
            Outcome::Passed => Err(format!("{} no longer run", count(gone, "test"))),
            Outcome::NoTests if edits_tests => Ok(Tests::unverified("it removes the only tests")),
            Outcome::NotRun(reason) => Ok(Tests::unverified(reason)),
            other => Err(trouble(&other)),
        }
    }

    fn run(&mut self, edits: &[Splice]) -> Result<Run> {
        let (repo, head) = (&self.workspace.repo, &self.workspace.scope.head);
        let paths = edit::paths(edits);
        let names = Vec::from_iter(paths.iter().map(|path| format!("{head}:{path}")));
        let edit = |(path, content): (&str, Option<Vec<u8>>)| Edit {
            path: path.to_owned(),
            content: splice::apply(path, &content.unwrap_or_default(), edits),
        };
        let overlay = Vec::from_iter(paths.into_iter().zip(repo.blobs(&names)?).map(edit));
        self.bench
            .run_suite(head, &overlay, &Selection::Covering(&self.paths))
    }
}

fn trouble(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Failed(names) => {
            let shown = &names[..names.len().min(NAMES_SHOWN)];
            format!("the tests fail: {}", shown.join(", "))
        }
        Outcome::DidNotBuild => "the tests do not build".to_owned(),
        Outcome::TimedOut => "the tests do not finish in time".to_owned(),
        _ => "no test runs".to_owned(),
    }
}
