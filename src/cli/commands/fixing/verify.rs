//! `gainsay verify`: whether the working tree has been reviewed, with no proven bug left.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::cli::commands::replay::Format;
use crate::cli::{Exit, out};
use crate::git::{Repo, Target, TreeEntry};
use crate::kinds;
use crate::model::change::Scope;
use crate::model::finding::Priority;
use crate::model::report::{Outcome, Report, SCHEMA};
use crate::prove::{Replayed, Workbench};
use crate::report::text::both_ends;
use crate::run::archive::Archive;
use crate::run::archive::proven::{self, Proven};
use crate::run::archive::work::{Stamp, Work, branch_of};
use crate::run::subject::settings_at;
use crate::scrub::Scrubber;
use crate::sys::text::{count, one_line, printable};

const OUTPUT_LINES: usize = 12;

/// A proven bug, and what its test does now.
#[derive(Debug, Serialize)]
struct Checked {
    id: String,
    priority: Option<Priority>,
    path: String,
    line: u32,
    summary: String,
    result: TestResult,
    /// Why the test could not be run.
    reason: Option<String>,
    output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum TestResult {
    Failed,
    NotRun,
    Passed,
}

pub fn run(repo: &Repo, format: Format) -> Result<Exit> {
    let repo = &repo.transient()?;
    let scope = repo.resolve(&Target::default())?;
    let archive = Archive::of(repo);
    let (mut reports, warnings) = archive.recent_reports();
    let (dismissals, more_warnings) = archive.dismissals();
    for warning in warnings.iter().chain(&more_warnings) {
        out::warn(warning);
    }
    let family = kinds::bug_finders();
    reports.retain(|report| family.contains(&&*report.recipe));
    let covering = covering(repo, &scope, &reports)?;
    let review = match leaves_out_a_submodule(repo, &scope)? {
        true => None,
        false => covering,
    };

    let (files, branch) = (changed_files(repo, &scope)?, branch_of(repo, &scope)?);
    let files = files.split_terminator('\0').collect();
    let mut work = Work::new(repo, &scope, files, branch.as_deref())?;
    if let Some(review) = covering {
        work.adopt(review);
    }
    let mut bugs = proven::gather(&reports, &mut work, &dismissals)?;
    bugs.retain(|bug| bug.is_the_changes);
    let mut checked = replay(repo, &scope, &bugs)?;
    checked.sort_by_key(|bug| (bug.result, bug.priority));

    let (result, exit) = match (checked.first().map(|bug| bug.result), review) {
        (Some(TestResult::Failed), _) => ("failed", Exit::Unfixed),
        (Some(TestResult::NotRun), _) => ("not-run", Exit::Incomplete),
        (_, None) => ("not-reviewed", Exit::Incomplete),
        (_, Some(_)) => ("verified", Exit::Finished),
    };
    match format {
        Format::Json => out::print_json(&json!({
            "schema": SCHEMA, "result": result, "head": scope.head,
            "review": review.map(|review| &review.run), "findings": checked,
        }))?,
        Format::Text => {
            let mut lines = String::from_iter(checked.iter().map(as_text));
            for out in &scope.left_out {
                lines += &(one_line(&format!("not covered: {}: {}", out.path, out.reason)) + "\n");
            }
            out::print(&(lines + &verdict(&scope, &checked, review) + "\n"))?;
        }
    }
    Ok(exit)
}

/// The newest complete review by a model that was shown all of the work as it is now.
fn covering<'r>(repo: &Repo, work: &Scope, reports: &'r [Report]) -> Result<Option<&'r Report>> {
    let is_complete = |report: &&Report| {
        matches!(report.outcome, Outcome::Clean | Outcome::Findings)
            && report.calls > 0
            && !Stamp::of(report).one_aspect
    };
    let complete = Vec::from_iter(reports.iter().filter(is_complete));
    // One call rules out the reviews of other trees, however many are stored.
    let heads = complete.iter().map(|report| &report.head);
    let asked = [&work.head].into_iter().chain(heads);
    let asked = String::from_iter(asked.map(|commit| format!("{commit}^{{tree}}\n")));
    let command = repo.git(["cat-file", "--batch-check=%(objectname)"]);
    let trees = repo.text(command.stdin(asked))?;
    let mut trees = trees.lines();
    let ours = trees.next();
    for (report, tree) in complete.into_iter().zip(trees) {
        if Some(tree) == ours && repo.covers(&report.base, &report.head, &report.paths, work)? {
            return Ok(Some(report));
        }
    }
    Ok(None)
}

/// Whether a submodule holds uncommitted work, which no review is shown.
fn leaves_out_a_submodule(repo: &Repo, work: &Scope) -> Result<bool> {
    if work.left_out.is_empty() {
        return Ok(false);
    }
    let mut submodules = repo.tree(&work.head)?;
    submodules.retain(|entry| entry.mode == TreeEntry::SUBMODULE);
    Ok(work
        .left_out
        .iter()
        .any(|out| submodules.iter().any(|entry| entry.path() == out.path)))
}

/// The paths that the work changes, each ended by a NUL. The diff itself is not needed.
fn changed_files(repo: &Repo, work: &Scope) -> Result<String> {
    let command = repo.git(["diff-tree", "-r", "-z", "--name-only", "--no-renames"]);
    let listed = repo.output(command.args([&work.base, &work.head]))?;
    Ok(String::from_utf8_lossy(&listed).into_owned())
}

fn replay(repo: &Repo, work: &Scope, bugs: &[Proven]) -> Result<Vec<Checked>> {
    if bugs.is_empty() {
        return Ok(Vec::new());
    }
    let settings = settings_at(repo, &work.base)?;
    let mut bench = Workbench::open(repo, &settings.prove, settings.prove.budget());
    let mut scrubber = Scrubber::new(&settings.scrub)?;
    let mut checked = Vec::new();
    for bug in bugs {
        let (trial, finding) = (bug.replay(repo, &mut bench, &work.head), &bug.finding);
        let (result, reason) = match trial.result {
            Replayed::Fails => (TestResult::Failed, None),
            Replayed::CouldNotRun(why) => (TestResult::NotRun, Some(why)),
            Replayed::Passes => (TestResult::Passed, None),
        };
        checked.push(Checked {
            id: finding.id.clone(),
            priority: finding.priority,
            path: finding.at.path.clone(),
            line: finding.at.line,
            summary: finding.summary.clone(),
            result,
            reason,
            output: scrubber.mask_secrets(None, &trial.output),
        });
    }
    Ok(checked)
}

fn as_text(bug: &Checked) -> String {
    let result = match bug.result {
        TestResult::Failed => "still fails",
        TestResult::NotRun => "could not be run",
        TestResult::Passed => "fixed",
    };
    let mut line = format!(
        "{result}: [{}] {}:{}: {}",
        bug.id, bug.path, bug.line, bug.summary
    );
    line.extend(bug.reason.iter().map(|why| format!(" ({why})")));
    let mut text = one_line(&line) + "\n";
    for line in both_ends(&printable(&bug.output), OUTPUT_LINES).lines() {
        text += &format!("  | {line}\n");
    }
    text
}

fn verdict(work: &Scope, checked: &[Checked], review: Option<&Report>) -> String {
    let with = |result| checked.iter().filter(|bug| bug.result == result).count();
    let target = one_line(&work.target);
    match (with(TestResult::Failed), with(TestResult::NotRun), review) {
        (failed @ 1.., _, _) => format!(
            "Not verified: {} left. `gainsay show ID` has the details; fix the code and run this again.",
            count(failed, "proven bug")
        ),
        (_, not_run @ 1.., _) => format!(
            "Not verified: {} could not be run. If one no longer applies, the user can say so with \
             `gainsay dismiss ID --wont-fix`.",
            count(not_run, "test")
        ),
        (_, _, None) => format!(
            "Not verified: no complete review by a model covers {target} as it is now. Run \
             /gainsay:code-review or `gainsay review --with BACKEND`, then this again."
        ),
        (_, _, Some(review)) => format!(
            "Verified: run {} reviewed {target} as it is now, and no proven bug is left.",
            one_line(&review.run)
        ),
    }
}
