//! Tries each removal against the project's tests in a scratch copy, from a green baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Removal;
use crate::git::Repo;
use crate::kinds::simplify::rules::splice;
use crate::model::change::Side;
use crate::model::claim::{DropReason, Dropped};
use crate::prove::{Edit, Outcome, Run, Selection, Workbench};
use crate::review::edit::{self, Splice};
use crate::run::subject::settings_at;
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
    let mut tried = Tried::default();
    for group in by_suite(workspace.paths(Side::New)?, removals) {
        let suite = match run_tests {
            true => Suite::green(&workspace.repo, &workspace.scope.head, &mut bench, &group),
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

/// Tries on `commit`, all together, those of `removals` that the tests passed without. The inner
/// error says how the tests refute them now.
pub fn try_again(
    repo: &Repo,
    commit: &str,
    removals: &mut [Removal],
) -> Result<Result<(), String>> {
    let is_safe = |removal: &&Removal| matches!(removal.tests, Tests::Passed { .. });
    let safe = Vec::from_iter(removals.iter().filter(is_safe).cloned());
    let prove = settings_at(repo, commit)?.prove;
    let mut bench = Workbench::open(repo, &prove, prove.budget());
    let entries = repo.tree(commit)?;
    let paths = Vec::from_iter(entries.iter().map(|entry| entry.path().into_owned()));
    for group in by_suite(&paths, safe) {
        let edits = Vec::from_iter(group.iter().flat_map(|r| r.proposal.edits.clone()));
        let edits_tests = group.iter().any(|removal| removal.edits_tests);
        let result = match Suite::green(repo, commit, &mut bench, &group) {
            Ok(mut suite) => suite.try_edits(&edits, edits_tests),
            Err(reason) => Ok(Tests::unverified(reason)),
        };
        let tests = match result {
            Ok(tests) => tests,
            Err(why) => return Ok(Err(why)),
        };
        for removal in &mut *removals {
            if group.iter().any(|r| r.proposal.id == removal.proposal.id) {
                removal.tests = tests.clone();
            }
        }
    }
    Ok(Ok(()))
}

/// Groups removals by project and language. Each has its own suite, which neither stops nor
/// vouches for another.
fn by_suite(paths: &[String], removals: Vec<Removal>) -> Vec<Vec<Removal>> {
    let projects = projects(paths);
    let mut groups: BTreeMap<_, Vec<Removal>> = BTreeMap::new();
    for removal in removals {
        let path = &removal.proposal.path;
        let mut folders = Path::new(path).ancestors();
        let project = folders.find_map(|dir| projects.get(dir).copied());
        groups
            .entry((Language::of(path), project))
            .or_default()
            .push(removal);
    }
    groups.into_values().collect()
}

/// The folders that hold a manifest.
fn projects(paths: &[String]) -> BTreeSet<&Path> {
    let is_manifest = |path: &&Path| MANIFESTS.iter().any(|name| path.ends_with(name));
    let manifests = paths.iter().map(Path::new).filter(is_manifest);
    manifests.filter_map(Path::parent).collect()
}

struct Suite<'a> {
    repo: &'a Repo,
    commit: &'a str,
    bench: &'a mut Workbench,
    paths: Vec<String>,
    /// How many tests pass with nothing removed.
    baseline: usize,
}

impl<'a> Suite<'a> {
    /// The suite that covers `removals`, or why it can verify nothing.
    fn green(
        repo: &'a Repo,
        commit: &'a str,
        bench: &'a mut Workbench,
        removals: &[Removal],
    ) -> Result<Self, String> {
        let paths = BTreeSet::from_iter(removals.iter().flat_map(|r| r.proposal.paths()));
        bench.limit_suites(bench.remaining());
        let mut suite = Self {
            repo,
            commit,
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
        let (repo, head) = (self.repo, self.commit);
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
