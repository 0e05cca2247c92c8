//! What running the project's tests adds to the test audit: the hunks that no test notices, and the
//! set-up lines that a test can do without.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::checks::hollow::{self, Conclusion, Experiment};
use crate::checks::untested::{self, Untested};
use crate::contract::prompt;
use crate::git::Repo;
use crate::kinds::audits::rules::Auditor;
use crate::kinds::audits::rules::coverage::Suspect;
use crate::model::change::{Change, Scope};
use crate::model::claim::{DropReason, Dropped};
use crate::prove::Workbench;
use crate::review::material;
use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use crate::steps;
use crate::sys::fs;
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::text::fingerprint;

/// The test engineer waits for these runs, in a hook that the host gives ten minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const MOST_SUSPECTS: usize = 10;
const MOST_LINES_IN_A_JOB: usize = 100;
const NO_RUN: &str = "--no-run was given";

/// What came of undoing each hunk and running the tests.
#[derive(Debug, Serialize, Deserialize)]
pub struct Undone {
    /// The error says why nothing was tried.
    result: Result<Untested, String>,
}

impl Stored for Undone {
    const FORMAT: u32 = 1;
}

impl Undone {
    /// Undoes each hunk and runs the tests. A failure is kept as the result, so the audit goes on.
    pub fn of(repo: &Repo, scope: &Scope, change: &Change, mut bench: Workbench) -> Self {
        let result = untested::analyse(repo, scope, change, &mut bench, &|_| {});
        Self {
            result: result.map_err(|error| format!("{error:#}")),
        }
    }

    /// The section of a job about `files`.
    pub fn section(&self, files: &[String]) -> String {
        let result = match &self.result {
            Ok(result) => result,
            Err(why) => {
                return prompt!("test-audit-not-run").to_owned() + &material::fence("reason", why);
            }
        };
        let found = result.findings.iter();
        let found = found.map(|f| (&f.at.path, f.at.line, "unnoticed", &f.summary));
        let open = result.inconclusive.iter().chain(&result.not_reached);
        let open = open.map(|hunk| (&hunk.path, hunk.line, "unsettled", &hunk.reason));
        let mine = found.chain(open).filter(|(path, ..)| files.contains(path));
        let lines = mine.map(|(path, line, state, text)| format!("{path}:{line}: {state}: {text}"));
        let noticed = format!("Undone pieces that a test noticed: {}", result.noticed);
        let lines = [noticed].into_iter().chain(result.facts()).chain(lines);
        let lines: Vec<String> = lines.take(MOST_LINES_IN_A_JOB).collect();
        prompt!("test-audit-undone").to_owned() + &material::fence("untested", &lines.join("\n"))
    }
}

/// Returns the job's section on the tests. They run when the first such text is asked for, so that
/// `start` stays quick.
pub fn for_job(workspace: &Workspace, run_tests: bool, files: &[String]) -> Result<String> {
    let advice = prompt!("test-audit-reported");
    Ok(undone(workspace, run_tests)?.section(files) + if run_tests { advice } else { "" })
}

/// Returns the files with an unnoticed hunk, or none if the tests have not been run yet.
pub fn files_with_findings(workspace: &Workspace) -> Vec<String> {
    let result = saved(workspace).and_then(|undone| undone.result.ok());
    let findings = result.into_iter().flat_map(|result| result.findings);
    findings.map(|finding| finding.at.path).collect()
}

/// Adds the hunks that no test notices. The test engineer has read those that were not reached.
pub fn record(pass: &mut Pass, draft: &mut Draft) -> Step<()> {
    let run_tests = pass.request().run_tests;
    let undone = pass.once("audit/untested", |workspace| undone(workspace, run_tests))?;
    match undone.result {
        Ok(result) => {
            let missed = steps::untested::gaps(&result.not_reached).into_iter();
            let line =
                |files: Vec<String>, why| format!("{}: `gainsay untested` {why}", files.concat());
            draft
                .not_covered
                .extend(missed.map(|gap| line(gap.files, gap.reason)));
            steps::untested::record(result, draft);
        }
        Err(why) => draft.not_covered.push(format!(
            "`gainsay untested` was skipped, so no hunk was tried against the tests: {why}"
        )),
    }
    Ok(())
}

fn undone(workspace: &Workspace, run_tests: bool) -> Result<Undone> {
    if !run_tests {
        let result = Err(NO_RUN.to_owned());
        return Ok(Undone { result });
    }
    let _one_at_a_time = fs::lock(&file(workspace).with_extension("lock"));
    if let Some(saved) = saved(workspace) {
        return Ok(saved);
    }
    let (repo, prove) = (&workspace.repo, &workspace.settings.prove);
    let bench = Workbench::open(repo, prove, prove.budget().min(LONGEST_WAIT));
    let undone = Undone::of(repo, &workspace.scope, workspace.change()?, bench);
    let undone = serde_json::from_value(workspace.storable(&undone)?)?;
    // Failing to save only costs the next caller the same work.
    let _ = stored::save(&file(workspace), &undone);
    Ok(undone)
}

fn file(workspace: &Workspace) -> PathBuf {
    workspace.working_files.join("untested.json")
}

fn saved(workspace: &Workspace) -> Option<Undone> {
    match stored::load(&file(workspace)) {
        Ok(Loaded::Found(undone)) => Some(undone),
        _ => None,
    }
}

/// Deletes each suspect line in a scratch copy. Only a test that stays green becomes a finding.
pub fn try_suspects(pass: &mut Pass, suspects: &[Suspect], draft: &mut Draft) -> Step<()> {
    if suspects.is_empty() {
        return Ok(());
    }
    let run_tests = pass.request().run_tests;
    let key = format!("audit/hollow/{}", fingerprint(&[&format!("{suspects:?}")]));
    let conclusions = pass.once(&key, |workspace| {
        let (repo, prove) = (&workspace.repo, &workspace.settings.prove);
        let mut bench = Workbench::open(repo, prove, prove.budget());
        let conclude = |(done, suspect): (usize, &Suspect)| match (run_tests, done < MOST_SUSPECTS)
        {
            (false, _) => Conclusion::Inconclusive(NO_RUN.to_owned()),
            (_, false) => Conclusion::Inconclusive(format!("an audit tries {MOST_SUSPECTS} lines")),
            _ => try_suspect(workspace, &mut bench, suspect.clone())
                .unwrap_or_else(|error| Conclusion::Inconclusive(format!("{error:#}"))),
        };
        Ok(Vec::from_iter(suspects.iter().enumerate().map(conclude)))
    })?;
    for (Suspect { path, line, .. }, conclusion) in suspects.iter().zip(conclusions) {
        let dropped = |reason, detail| Dropped {
            reason,
            detail,
            path: Some(path.clone()),
            line: Some(*line),
            summary: "the test may pass without this set-up line".to_owned(),
            sources: vec![Auditor::Tests.role().to_owned()],
            id: None,
        };
        match conclusion {
            Conclusion::Hollow(finding) => drop(draft.add([*finding])),
            Conclusion::Depends => draft.dropped.push(dropped(
                DropReason::NotReproduced,
                "it fails without the line, as it should".to_owned(),
            )),
            Conclusion::Refused(why) => draft.dropped.push(dropped(DropReason::Malformed, why)),
            Conclusion::Inconclusive(why) => draft.not_covered.push(format!(
                "{path}:{line}: whether a test depends on this set-up line is unsettled: {why}"
            )),
        }
    }
    Ok(())
}

fn try_suspect(
    workspace: &Workspace,
    bench: &mut Workbench,
    suspect: Suspect,
) -> Result<Conclusion> {
    let experiment = Experiment {
        path: suspect.path,
        line: suspect.line,
        test_path: suspect.test_path,
        test_name: suspect.test_name,
    };
    let (repo, head) = (&workspace.repo, &workspace.scope.head);
    hollow::try_without(repo, head, workspace.change()?, bench, &experiment)
}
