//! Replays the tests of earlier reviews, and brings each bug that is still open up to date.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::claim::TestFile;
use crate::model::finding::{Finding, ProofResult, Standing};
use crate::prove::{Edit, Replayed, Workbench};
use crate::review::edit::{self, Splice, diff};
use crate::review::rank::verified_repair;
use crate::run::archive::Archive;
use crate::run::archive::moved::follow;
use crate::run::archive::proven::{self, Proven, Trial};
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use crate::scrub::Scrubber;
use crate::steps::proofs::with_workbench;
use crate::sys::log;

#[derive(Debug, Serialize, Deserialize)]
pub enum Fate {
    /// Its test fails, or cannot say. This is the finding to report now.
    Open(Box<Finding>),
    Passes,
    /// Its test cannot run, and its code is gone or it was fixed before. This says so.
    Unknown(String),
}

/// The fate of each of `bugs` on the reviewed head.
pub fn replay(pass: &mut Pass, bugs: &[Proven]) -> Step<Vec<Fate>> {
    if bugs.is_empty() {
        return Ok(Vec::new());
    }
    let run_tests = pass.request().run_tests;
    with_workbench(pass, "reruns/replay", |workspace, bench| {
        let (repo, head) = (&workspace.repo, &workspace.scope.head);
        let mut fates = Vec::new();
        for bug in bugs {
            let trial = match run_tests {
                true => bug.replay(repo, bench, head),
                false => Trial::unable(None, "--no-run was given".to_owned()),
            };
            log::note("reruns", || {
                format!("{}: {:?}", bug.finding.id, trial.result)
            });
            fates.push(fate(workspace, bench, bug, trial)?);
        }
        Ok(fates)
    })
}

fn fate(workspace: &Workspace, bench: &mut Workbench, bug: &Proven, trial: Trial) -> Result<Fate> {
    let unable = match trial.result {
        Replayed::Passes => return Ok(Fate::Passes),
        Replayed::Fails => None,
        Replayed::CouldNotRun(why) => Some(why),
    };
    let mut finding = Finding {
        status: Some(Standing::StillOpen),
        merged: Vec::new(),
        also_at: Vec::new(),
        repair: None,
        ..bug.finding.clone()
    };
    let then = Archive::of(&workspace.repo).report(&bug.run);
    let then = then.as_ref().map_or("", |report| &report.head);
    match (follow(workspace, &finding.at, then)?, &unable) {
        (place, Some(why)) if place.is_none() || bug.was_fixed => {
            return Ok(Fate::Unknown(format!(
                "[{}] {}: its test could not be run again ({why}), so whether it is fixed is not known",
                finding.id, finding.summary
            )));
        }
        (Some(place), _) => finding.at = place,
        (None, _) => finding.at.in_diff = false,
    }
    for at in &bug.finding.also_at {
        finding.also_at.extend(follow(workspace, at, then)?);
    }
    let mut scrubber = Scrubber::new(&workspace.settings.scrub)?;
    let output = scrubber.mask_secrets(None, &trial.output);
    finding.proof.head_output = Some(output).filter(|output| !output.is_empty());
    finding.test = trial.test.or(finding.test);
    if let Some(why) = unable {
        finding.proof.result = ProofResult::Inconclusive;
        finding.proof.reason = format!(
            "its test failed in run {} and could not be run again: {why}",
            bug.run
        );
        return Ok(Fate::Open(Box::new(finding)));
    }
    finding.proof.reason = "its test, from an earlier review, still fails".to_owned();
    if repair_holds(workspace, bench, bug, &finding, then).unwrap_or(false) {
        finding.repair.clone_from(&bug.finding.repair);
    }
    Ok(Fate::Open(Box::new(finding)))
}

/// Whether the bug's verified repair still cures it. `then` is the commit that it was verified on.
fn repair_holds(
    workspace: &Workspace,
    bench: &mut Workbench,
    bug: &Proven,
    now: &Finding,
    then: &str,
) -> Result<bool> {
    let (repo, head) = (&workspace.repo, &workspace.scope.head);
    let (Some(repair), Some(test)) = (verified_repair(&bug.finding), &now.test) else {
        return Ok(false);
    };
    if then == head && bug.finding.test == now.test {
        return Ok(true);
    }
    let read = |path: &str| Ok(repo.blobs(&[format!("{head}:{path}")])?.pop().flatten());
    let Ok(splices) = diff::place(repair, &now.at, &read)? else {
        return Ok(false);
    };
    let overlay = overlay(&splices, &read)?;
    let replay = proven::replay(repo, bench, test, written_for(bug, test), head, &overlay)?;
    Ok(replay.result == Replayed::Passes)
}

fn overlay(splices: &[Splice], read: &edit::Read) -> Result<Vec<Edit>> {
    let files = edit::edited(splices, read)?.into_iter();
    Ok(Vec::from_iter(files.map(|(path, new)| Edit {
        path,
        content: Some(new),
    })))
}

fn written_for<'a>(bug: &'a Proven, test: &TestFile) -> &'a str {
    let found = bug.tests.iter().find(|(known, _)| known == test);
    found.map_or(&bug.run, |(_, run)| run)
}
