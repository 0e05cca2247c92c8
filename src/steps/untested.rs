//! Finds the hunks that no test notices, and enters them in a report.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use crate::checks::untested::{self, Unsettled, Untested};
use crate::prove::Workbench;
use crate::review::outcome::{Draft, Gap};
use crate::run::Run;
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use crate::sys::text::count;

const KEY: &str = "untested";

/// The analysis, made once in a run, for any recipe.
pub fn step(pass: &mut Pass, budget: Duration) -> Step<Untested> {
    pass.once(KEY, |workspace| analyse(workspace, budget, &|_| {}))
}

/// Makes the analysis ahead of the recipe, for a caller that has somewhere to show progress.
pub fn analyse_ahead(run: &Run, budget: Duration, progress: &dyn Fn(&str)) -> Result<()> {
    run.aside(|pass| {
        pass.once(KEY, |workspace| analyse(workspace, budget, progress))?;
        Ok(())
    })
}

/// Adds everything but what was not reached, which each recipe weighs for itself.
pub fn record(result: Untested, draft: &mut Draft) {
    let (unnoticed, inconclusive) = (result.findings.len(), result.inconclusive.len());
    draft.notes.push(match result.noticed + unnoticed + inconclusive {
        0 if result.not_reached.is_empty() => "No hunk changes the behaviour of source code, so no tests were run".to_owned(),
        0 => "No hunk was undone".to_owned(),
        runs => format!(
            "Undid {}, one at a time: {} noticed by a test, {unnoticed} unnoticed, {inconclusive} inconclusive",
            count(runs, "edit"),
            result.noticed
        ),
    });
    let sandbox = result.sandbox.iter();
    draft
        .notes
        .extend(sandbox.map(|name| format!("The tests' sandbox: {name}")));
    draft.notes.extend(result.facts());
    let inconclusive = result.inconclusive.iter();
    draft
        .not_covered
        .extend(inconclusive.map(|Unsettled { path, line, reason }| {
            format!("{path}:{line}: inconclusive, because {reason}")
        }));
    draft.add(result.findings);
}

/// One gap a file, which names each of its hunks.
pub fn gaps(not_reached: &[Unsettled]) -> Vec<Gap> {
    let mut by_file: BTreeMap<&str, (&str, Vec<String>)> = BTreeMap::new();
    for missed in not_reached {
        by_file
            .entry(&missed.path)
            .or_insert((&missed.reason, Vec::new()))
            .1
            .push(missed.line.to_string());
    }
    let gap = |(path, (reason, lines)): (&str, (&str, Vec<String>))| Gap {
        files: vec![path.to_owned()],
        reason: format!(
            "not reached at {} {}: {reason}",
            if lines.len() == 1 { "line" } else { "lines" },
            lines.join(", ")
        ),
    };
    by_file.into_iter().map(gap).collect()
}

fn analyse(workspace: &Workspace, budget: Duration, progress: &dyn Fn(&str)) -> Result<Untested> {
    let mut bench = Workbench::open(&workspace.repo, &workspace.settings.prove, budget);
    untested::analyse(
        &workspace.repo,
        &workspace.scope,
        workspace.change()?,
        &mut bench,
        progress,
    )
}
