//! Finds behaviour that no test notices: from a green baseline, undoes each source hunk in a
//! scratch copy and runs the tests.

mod baseline;
mod new_tests;
mod pieces;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(super) use baseline::why_no_result;
pub use new_tests::NewTest;

use super::codebase::is_foreign;
use super::first_few;
use super::place::Places;
use crate::git::Repo;
use crate::model::change::{Change, FileDiff, LineKind, Scope, Side, Status};
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Priority, Proof, ProofResult};
use crate::prove::{Edit, Run, Selection, Workbench};
use crate::syntax::{FileKind, Language, file_kind, is_test_path};
use crate::sys::text::count;
use baseline::{Baseline, Verdict};
use pieces::{Piece, Subject};

const SOURCE: &str = "check:untested";
const OUT_OF_TIME: &str =
    "the time budget ran out; raise --budget, or narrow the change with -- PATH";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Untested {
    pub findings: Vec<Finding>,
    /// Files in which every hunk that can change behaviour was tried.
    pub tried: BTreeSet<String>,
    /// How many undone pieces made a test fail.
    pub noticed: usize,
    /// Pieces whose run says nothing either way. A hunk and its first part are one place.
    pub inconclusive: BTreeSet<Unsettled>,
    pub not_reached: Vec<Unsettled>,
    /// Left out of every comparison, and never blamed on the change.
    pub red_on_base: BTreeSet<String>,
    pub pass_without_change: Vec<NewTest>,
    /// Where the tests ran, if any did.
    pub sandbox: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unsettled {
    pub path: String,
    pub line: u32,
    pub reason: String,
}

impl Untested {
    /// What a reviewer of the tests should know besides the findings, a line each.
    pub fn facts(&self) -> Vec<String> {
        let red = (!self.red_on_base.is_empty()).then(|| {
            format!(
                "Already red on base, and not blamed on the change: {}",
                first_few(&self.red_on_base, 50)
            )
        });
        let passing = self
            .pass_without_change
            .iter()
            .map(|NewTest { path, line, name }| {
                format!(
                    "The new test `{name}` ({path}:{line}) also passes with the whole change undone"
                )
            });
        red.into_iter().chain(passing).collect()
    }
}

/// Runs until the workbench's budget is spent. `progress` hears what is about to be run.
pub fn analyse(
    repo: &Repo,
    scope: &Scope,
    change: &Change,
    bench: &mut Workbench,
    progress: &dyn Fn(&str),
) -> Result<Untested> {
    let mut by_language: BTreeMap<Option<Language>, Vec<&FileDiff>> = BTreeMap::new();
    for file in change
        .files
        .iter()
        .filter(|file| file.skipped.is_none() && is_product_source(&file.path))
    {
        by_language
            .entry(Language::of(&file.path))
            .or_default()
            .push(file);
    }
    let mut trial = Trial {
        repo,
        scope,
        change,
        bench,
        progress,
        places: Places::new(change)?,
        result: Untested::default(),
    };
    // Each language has its own suite, so that one without tests does not stop the others.
    for files in by_language.values() {
        trial.try_files(files)?;
    }
    let mut result = trial.result;
    result.sandbox = bench.sandbox_in_use();
    for missed in &result.not_reached {
        result.tried.remove(&missed.path);
    }
    Ok(result)
}

/// Whether a file is code that tests should hold. It may be in any language, since a command from
/// settings can run its tests.
pub fn is_product_source(path: &str) -> bool {
    let beside_the_product =
        |folder| matches!(folder, "examples" | "benches" | "benchmarks" | "docs");
    file_kind(path) == FileKind::Source
        && !is_foreign(path)
        && !path.split('/').any(beside_the_product)
}

struct Trial<'a, 'b> {
    repo: &'a Repo,
    scope: &'a Scope,
    change: &'a Change,
    bench: &'b mut Workbench,
    progress: &'a dyn Fn(&str),
    places: Places<'a>,
    result: Untested,
}

impl<'a> Trial<'a, '_> {
    fn try_files(&mut self, files: &[&'a FileDiff]) -> Result<()> {
        let subjects = self.subjects(files)?;
        let mut queue = VecDeque::new();
        for subject in &subjects {
            let path = &subject.file.path;
            if self.bench.remaining().is_zero() {
                let line = subject.file.hunks.first().map_or(1, |hunk| hunk.new_start);
                self.result.not_reached.push(Unsettled {
                    path: path.clone(),
                    line,
                    reason: OUT_OF_TIME.into(),
                });
            } else if subject.file.status != Status::Deleted {
                self.result.tried.insert(path.clone());
                queue.extend(subject.pieces().into_iter().map(|piece| (subject, piece)));
            }
        }
        if queue.is_empty() {
            return Ok(());
        }
        (self.progress)("running the tests as they are");
        let paths: BTreeSet<String> = queue
            .iter()
            .map(|(subject, _)| subject.file.path.clone())
            .collect();
        match Baseline::establish(self.bench, self.scope, Vec::from_iter(paths))? {
            Ok(baseline) => {
                self.bench.limit_suites(baseline.patience);
                self.result
                    .red_on_base
                    .extend(baseline.red_on_base.iter().cloned());
                self.try_pieces(&baseline, queue)?;
                self.try_new_tests(&baseline, &subjects)?;
            }
            Err(reason) => {
                let missed = queue
                    .iter()
                    .map(|(subject, piece)| unsettled(subject, piece, &reason));
                self.result.not_reached.extend(missed);
            }
        }
        Ok(())
    }

    fn subjects(&self, files: &[&'a FileDiff]) -> Result<Vec<Subject<'a>>> {
        let (base, head) = (&self.scope.base, &self.scope.head);
        let names = files.iter().flat_map(|file| {
            [
                format!("{base}:{}", file.old_path()),
                format!("{head}:{}", file.path),
            ]
        });
        let mut blobs = self.repo.blobs(&names.collect::<Vec<_>>())?.into_iter();
        let mut next = || blobs.next().flatten().unwrap_or_default();
        Ok(files
            .iter()
            .map(|file| Subject::new(file, next(), next()))
            .collect())
    }

    /// Undoes each piece in turn. A hunk's parts wait until every whole hunk has been tried.
    fn try_pieces(
        &mut self,
        baseline: &Baseline,
        mut queue: VecDeque<(&Subject<'a>, Piece<'a>)>,
    ) -> Result<()> {
        let mut done = 0;
        while let Some((subject, piece)) = queue.pop_front() {
            done += 1;
            let place = unsettled(subject, &piece, OUT_OF_TIME);
            if self.bench.remaining().is_zero() {
                self.result.not_reached.push(place);
                continue;
            }
            (self.progress)(&format!(
                "undoing {}:{} ({done} of {})",
                place.path,
                place.line,
                done + queue.len()
            ));
            let edit = Edit {
                path: place.path.clone(),
                content: Some(subject.without(&piece)),
            };
            let run = self.bench.run_suite(
                &self.scope.head,
                &[edit],
                &Selection::Covering(&baseline.paths),
            )?;
            match baseline.read(&run) {
                Verdict::Unnoticed => {
                    let finding = self.finding(subject, &piece, run);
                    self.result.findings.extend(finding);
                    continue;
                }
                Verdict::Noticed => self.result.noticed += 1,
                _ if self.bench.remaining().is_zero() => {
                    self.result.not_reached.push(place);
                    continue;
                }
                Verdict::NotReached(reason) => {
                    self.result.not_reached.push(Unsettled { reason, ..place })
                }
                Verdict::Inconclusive(reason) => {
                    self.result
                        .inconclusive
                        .insert(Unsettled { reason, ..place });
                }
            }
            queue.extend(piece.parts.into_iter().map(|part| (subject, part)));
        }
        Ok(())
    }

    fn try_new_tests(&mut self, baseline: &Baseline, subjects: &[Subject]) -> Result<()> {
        let mut tests = new_tests::added_by(self.repo, self.scope, self.change)?;
        tests.retain(|test| test.passed_both(&baseline.passed, &baseline.passed));
        if tests.is_empty() || self.bench.remaining().is_zero() {
            return Ok(());
        }
        (self.progress)("running the new tests with the whole change undone");
        let overlay = self.wholly_undone(subjects)?;
        let run = self.bench.run_suite(
            &self.scope.head,
            &overlay,
            &Selection::Covering(&baseline.paths),
        )?;
        tests.retain(|test| test.passed_both(&baseline.passed, &run.passed));
        self.result.pass_without_change.append(&mut tests);
        Ok(())
    }

    /// Everything but the tests as it was on base, be it source, data or configuration.
    fn wholly_undone(&self, subjects: &[Subject]) -> Result<Vec<Edit>> {
        let files = self
            .change
            .files
            .iter()
            .filter(|file| !is_test_path(&file.path));
        let on_base = |file: &FileDiff| format!("{}:{}", self.scope.base, file.old_path());
        let blobs = self
            .repo
            .blobs(&files.clone().map(on_base).collect::<Vec<_>>())?;
        let (mut deleted, mut restored) = (Vec::new(), Vec::new());
        for (file, blob) in files.zip(blobs) {
            if file.status == Status::Added || file.renamed_from.is_some() {
                deleted.push(Edit {
                    path: file.path.clone(),
                    content: None,
                });
            }
            if let Some(blob) = blob.filter(|_| file.status != Status::Added) {
                let subject = subjects
                    .iter()
                    .find(|subject| subject.file.path == file.path);
                restored.push(Edit {
                    path: file.old_path().to_owned(),
                    content: Some(subject.map_or(blob, Subject::without_any)),
                });
            }
        }
        deleted.append(&mut restored);
        Ok(deleted)
    }

    fn finding(&mut self, subject: &Subject<'a>, piece: &Piece<'a>, run: Run) -> Option<Finding> {
        let anchor = subject.anchor(piece)?;
        let (side, line) = if anchor.kind == LineKind::Added {
            (Side::New, anchor.new)
        } else {
            (Side::Old, anchor.old)
        };
        let at = self.places.in_hunk(subject.file, piece.hunk, side, line);
        let what = subject
            .function_at(&anchor)
            .map_or("this change".into(), |name| {
                format!("this change to `{name}`")
            });
        let [added, removed] =
            [LineKind::Added, LineKind::Removed].map(|kind| piece.of_kind(kind).count());
        let undone = match (added, removed) {
            (_, 0) => format!("{} taken out", count(added, "line")),
            (0, _) => format!("{} put back", count(removed, "line")),
            _ => format!("{} taken out and {removed} put back", count(added, "line")),
        };
        Some(Finding {
            expected: Some("A test fails without it, unless it changes no behaviour".into()),
            actual: Some(format!("With {undone}, no test fails that passed before")),
            priority: Some(Priority::P3),
            proof: green_run(run, "this undone"),
            ..Finding::new(
                Kind::MissingTest,
                at,
                "test-coverage",
                &format!("No test notices when {what} is undone"),
                SOURCE,
            )
        })
    }
}

/// The proof of a missing test: a run that stayed green.
pub(super) fn green_run(run: Run, with: &str) -> Proof {
    Proof {
        result: ProofResult::Introduced,
        reason: format!("{} passed with {with}", count(run.passed.len(), "test")),
        runner: run.runner,
        sandbox: run.sandbox,
        head_output: Some(format!("passed: {}", first_few(&run.passed, 8))),
        base_output: None,
    }
}

fn unsettled<'a>(subject: &Subject<'a>, piece: &Piece<'a>, reason: &str) -> Unsettled {
    Unsettled {
        path: subject.file.path.clone(),
        line: subject.anchor(piece).map_or(1, |line| line.new),
        reason: reason.to_owned(),
    }
}
