//! Marks findings new, still open or fixed, against the earlier reviews of the same work.
//!
//! A model that misses a bug has not fixed it. One that was reproduced stays in the report until
//! its test passes. One that was only argued is remembered until it is raised again or its code
//! changes.

mod carried;
mod comparison;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::change::Side;
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location, Standing};
use crate::review::outcome::{Draft, Gap};
use crate::run::archive::proven::{self, Proven, is_proven};
use crate::run::archive::work::{Stamp, Tie, Work, branch_of};
use crate::run::archive::{Archive, moment};
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use carried::Fate;
use comparison::{Comparison, Now};

/// What the archive holds of this work.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Past {
    branch: Option<String>,
    /// The run to compare with.
    previous: Option<String>,
    proven: Vec<Proven>,
    notes: Vec<String>,
    /// Why earlier proofs could not be looked up.
    trouble: Option<String>,
}

/// `family` names the kinds of review that look for the same things as this one. `looks_for` says
/// whether this one would have raised a finding that is still there.
pub fn mark(
    pass: &mut Pass,
    family: &[&str],
    looks_for: &dyn Fn(&Finding) -> bool,
    draft: &mut Draft,
) -> Step<()> {
    let started = pass.state().started.clone();
    let past = pass.once("reruns/past", |workspace| {
        let mut past = Past::default();
        if let Err(error) = past.look_up(workspace, family, &started) {
            past.trouble = Some(format!("{error:#}"));
        }
        Ok(past)
    })?;
    let stamp = Stamp {
        branch: past.branch,
        one_aspect: !looks_for(&any_defect()),
    };
    draft.details.insert(Stamp::KEY.to_owned(), json!(stamp));
    draft.notes.extend(past.notes);
    draft.gaps.extend(past.trouble.map(|why| Gap {
        files: Vec::new(),
        reason: format!(
            "earlier reviews were not looked up, so a proven bug may be missing: {why}"
        ),
    }));
    let Some(previous) = past.previous else {
        return Ok(());
    };
    let fates = carried::replay(pass, &past.proven)?;
    let comparison = pass.once("reruns/compared", |workspace| {
        let now = Now {
            workspace,
            draft,
            looks_for,
        };
        Ok(now
            .compare(&previous, &past.proven)
            .unwrap_or_else(Comparison::failed))
    })?;
    for finding in &mut draft.findings {
        let is_old = comparison.raised.iter().any(|(_, now)| *now == finding.id);
        let status = if is_old {
            Standing::StillOpen
        } else {
            Standing::New
        };
        // `--fix` may have marked it fixed already.
        finding.status.get_or_insert(status);
    }
    for (bug, fate) in past.proven.iter().zip(fates) {
        record(bug, fate, &comparison, draft);
    }
    comparison.record(draft);
    Ok(())
}

impl Past {
    fn look_up(&mut self, workspace: &Workspace, family: &[&str], started: &str) -> Result<()> {
        let (repo, scope) = (&workspace.repo, &workspace.scope);
        let archive = Archive::of(repo);
        let mut reports;
        (reports, self.notes) = archive.recent_reports();
        reports.retain(|r| moment(&r.started) < moment(started) && family.contains(&&*r.recipe));
        self.branch = branch_of(repo, scope)?;
        if reports.is_empty() {
            return Ok(());
        }
        let files = workspace.change()?.files.iter();
        let files = files
            .flat_map(|file| [&*file.path, file.old_path()])
            .collect();
        let mut work = Work::new(repo, scope, files, self.branch.as_deref())?;
        self.proven = proven::gather(&reports, &mut work, &archive.dismissals().0)?;
        self.previous = self.proven.first().map(|bug| bug.run.clone());
        for report in &reports {
            if work.shares_a_file(report) && work.tie(report)? != Tie::None {
                self.previous = Some(report.run.clone());
                break;
            }
        }
        Ok(())
    }
}

/// Puts a proven bug where its replay says that it belongs.
fn record(bug: &Proven, fate: Fate, comparison: &Comparison, draft: &mut Draft) {
    let raised = comparison
        .raised
        .iter()
        .filter(|(then, _)| *then == bug.finding.id);
    let raised = Vec::from_iter(raised.map(|(_, now)| now));
    match fate {
        Fate::Open(carried) => keep_open(*carried, raised.first().copied(), draft),
        Fate::Passes if raised.is_empty() && !bug.was_fixed => draft.fixed.push(Finding {
            status: Some(Standing::Fixed),
            ..bug.finding.clone()
        }),
        Fate::Passes => {}
        Fate::Unknown(why) => draft.not_covered.push(why),
    }
}

/// Adds a bug that is still open. `raised` is the finding in which a reviewer made the claim again.
fn keep_open(carried: Finding, raised: Option<&String>, draft: &mut Draft) {
    let Some(again) = draft.findings.iter_mut().find(|f| f.id == carried.id) else {
        draft
            .linked
            .extend(raised.map(|id| (id.clone(), carried.id.clone())));
        draft.findings.push(carried);
        return;
    };
    if again.status != Some(Standing::Fixed) {
        again.status = Some(Standing::StillOpen);
    }
    if !is_proven(again) && (is_proven(&carried) || again.test.is_none()) {
        (again.test, again.proof, again.repair) = (carried.test, carried.proof, carried.repair);
        again.priority = again
            .priority
            .or(carried.priority.filter(|_| !carried.priority_assumed));
    }
}

/// A finding that every full review looks for, and no review of one aspect does.
fn any_defect() -> Finding {
    let nowhere = Location {
        path: String::new(),
        line: 1,
        side: Side::New,
        in_diff: true,
        excerpt: Default::default(),
    };
    Finding::new(Kind::Defect, nowhere, "correctness", "", "")
}
