//! Marks findings new, still open or fixed, against the last review of the same work.
//!
//! A model that misses a bug has not fixed it. Such a finding is carried from report to report
//! until it is raised again or its code changes.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::change::Change;
use crate::model::claim::DropReason;
use crate::model::finding::{Finding, Standing};
use crate::model::report::{Outcome, Report};
use crate::review::fingerprints::{self, Heir};
use crate::review::matching::anchor::Anchor;
use crate::review::matching::wording::Wording;
use crate::review::outcome::Draft;
use crate::run::archive::places::{Fit, Places, anchors, is_only_a_test};
use crate::run::archive::{Archive, moment};
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use crate::sys::process::Ending;

/// The JSON report's key for a [`Rerun`].
const KEY: &str = "rerun";
const REPORTS_SEARCHED: usize = 50;
/// The overlap in wording that makes two findings one, on the same code and on rewritten code.
/// A status hides nothing, so this can be less strict than a dismissal.
const ALIKE_IN_PLACE: f32 = 0.35;
const ALIKE_REWRITTEN: f32 = 0.6;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Rerun {
    /// The run that this one was compared with.
    previous: String,
    /// Earlier findings that were neither raised again nor fixed, by the run that reported them.
    not_raised: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Comparison {
    rerun: Option<Rerun>,
    /// Places in the draft.
    still_open: Vec<usize>,
    #[serde(default)]
    fingerprints: Vec<(usize, String)>,
    fixed: Vec<Finding>,
    notes: Vec<String>,
}

pub fn mark(
    pass: &mut Pass,
    family: &[&str],
    looks_for: &dyn Fn(&Finding) -> bool,
    draft: &mut Draft,
) -> Step<()> {
    let started = pass.state().started.clone();
    let comparison = pass.once("rerun", |workspace| {
        let now = Now {
            workspace,
            draft,
            family,
            looks_for,
            started: &started,
        };
        Ok(now.compare().unwrap_or_else(|error| Comparison {
            notes: vec![format!(
                "This review was not compared with earlier ones: {error:#}"
            )],
            ..Comparison::default()
        }))
    })?;
    draft.notes.extend(comparison.notes);
    let Some(rerun) = comparison.rerun else {
        return Ok(());
    };
    for (index, finding) in draft.findings.iter_mut().enumerate() {
        let open = comparison.still_open.contains(&index);
        // `--fix` may have marked it fixed already.
        finding.status.get_or_insert(if open {
            Standing::StillOpen
        } else {
            Standing::New
        });
    }
    for (index, print) in comparison.fingerprints {
        if let Some(finding) = draft.findings.get_mut(index) {
            finding.fingerprint = Some(print);
        }
    }
    draft.fixed.extend(comparison.fixed);
    let rerun = serde_json::to_value(rerun).map_err(anyhow::Error::from)?;
    draft.details.insert(KEY.to_owned(), rerun);
    Ok(())
}

/// The review that is ending.
struct Now<'a> {
    workspace: &'a Workspace,
    draft: &'a Draft,
    /// The kinds of review that look for the same things.
    family: &'a [&'a str],
    looks_for: &'a dyn Fn(&Finding) -> bool,
    started: &'a str,
}

/// A finding that was open when the previous review ended.
struct Earlier {
    run: String,
    /// Whether it came from a run without a model, which another such run can see fixed.
    by_checks: bool,
    finding: Finding,
    print: String,
    anchor: Anchor,
}

impl Now<'_> {
    fn compare(&self) -> Result<Comparison> {
        let archive = Archive::of(&self.workspace.repo);
        let (reports, notes) = archive.recent_reports(REPORTS_SEARCHED);
        let mut comparison = Comparison {
            notes,
            ..Comparison::default()
        };
        let Some(previous) = self.previous(&reports)? else {
            return Ok(comparison);
        };
        let mut rerun = Rerun {
            previous: previous.run.clone(),
            ..Rerun::default()
        };
        let (dismissals, _) = archive.dismissals();
        let mut places = Places::new(self.workspace);
        let (mut unchanged, mut heirs) = (Vec::new(), Vec::new());
        for earlier in open_after(previous, &archive, &self.workspace.repo)? {
            let finding = &earlier.finding;
            let changed = !is_only_a_test(finding) && places.has_changed(&earlier.anchor)?;
            let raised = self.raised_again(&earlier, changed, &mut places)?;
            let dropped = self
                .draft
                .dropped
                .iter()
                .find(|claim| claim.id.as_ref() == Some(&finding.id));
            let passes_now = finding.proof.result.reproduced()
                && dropped.is_some_and(|claim| claim.reason == DropReason::NotReproduced);
            let answered = dropped.is_some() || dismissals.iter().any(|d| d.id == finding.id);
            if !raised.is_empty() {
                let heir =
                    |&at: &usize| Heir::new(at, &self.draft.findings[at], finding, &earlier.print);
                heirs.extend(raised.iter().map(heir));
                comparison.still_open.extend(raised);
            } else if passes_now || changed && self.reviewed_again(&earlier)? {
                let status = Some(Standing::Fixed);
                comparison.fixed.push(Finding {
                    status,
                    ..earlier.finding
                });
            } else if !answered && self.may_come_back(finding)? {
                if !changed && self.reviewed_again(&earlier)? {
                    unchanged.push(finding.id.clone());
                }
                rerun
                    .not_raised
                    .entry(earlier.run)
                    .or_default()
                    .push(earlier.finding.id);
            }
        }
        if !unchanged.is_empty() {
            comparison.notes.push(format!(
                "Reported earlier and not this time, though the cited code has not changed: {}. `gainsay show ID` has each.",
                unchanged.join(", ")
            ));
        }
        comparison.fingerprints = Vec::from_iter(fingerprints::hand_down(heirs));
        comparison.rerun = Some(rerun);
        Ok(comparison)
    }

    fn previous<'r>(&self, reports: &'r [Report]) -> Result<Option<&'r Report>> {
        let (scope, files) = (&self.workspace.scope, paths_of(self.workspace.change()?));
        let is_pull = |target: &str| target.starts_with("pull request");
        for report in reports {
            let related = moment(&report.started) < moment(self.started)
                && self.family.contains(&&*report.recipe)
                && report.files.iter().any(|file| files.contains(&*file.path))
                && !(is_pull(&report.target)
                    && is_pull(&scope.target)
                    && report.target != scope.target);
            if related && !self.is_other_work(&report.head)? && !self.is_other_work(&report.base)? {
                return Ok(Some(report));
            }
        }
        Ok(None)
    }

    /// Whether `commit` is on a branch and yet not behind this review: it is another branch's, or
    /// lies ahead. One that was amended or rebased is on no branch any more.
    fn is_other_work(&self, commit: &str) -> Result<bool> {
        let (repo, scope) = (&self.workspace.repo, &self.workspace.scope);
        if [&scope.head, &scope.base]
            .iter()
            .any(|ours| *ours == commit)
        {
            return Ok(false);
        }
        let behind = repo.git([
            "merge-base",
            "--is-ancestor",
            "--end-of-options",
            commit,
            &scope.head,
        ]);
        if repo.attempt(behind)?.ending != Ending::Exited(1) {
            return Ok(false);
        }
        let branch = repo.git([
            "for-each-ref",
            "--count=1",
            &format!("--contains={commit}"),
            "refs/heads",
        ]);
        Ok(!repo.output(branch)?.is_empty())
    }

    /// The draft's findings that are `earlier` again. An edit that did not cure it leaves it open.
    fn raised_again(
        &self,
        earlier: &Earlier,
        changed: bool,
        places: &mut Places,
    ) -> Result<Vec<usize>> {
        let (then, path) = (
            Wording::of(&earlier.finding),
            self.path_now(&earlier.finding)?,
        );
        let mut raised = Vec::new();
        for (index, finding) in self.draft.findings.iter().enumerate() {
            let enough = match places.fit(&earlier.anchor, finding)? {
                Fit::Same | Fit::Wider => ALIKE_IN_PLACE,
                Fit::Elsewhere if changed && finding.at.path == path => ALIKE_REWRITTEN,
                Fit::Elsewhere => continue,
            };
            let now = Wording::of(finding);
            if then.is_same(&now) || then.overlap(&now) >= enough {
                raised.push(index);
            }
        }
        Ok(raised)
    }

    fn reviewed_again(&self, earlier: &Earlier) -> Result<bool> {
        let Some(file) = self.workspace.change()?.file(&earlier.finding.at.path) else {
            return Ok(false);
        };
        let missed = self
            .draft
            .gaps
            .iter()
            .any(|gap| gap.files.contains(&file.path));
        let read = self.draft.read.contains(&file.path) && (self.looks_for)(&earlier.finding);
        Ok((read || earlier.by_checks) && !missed && file.skipped.is_none())
    }

    /// Once its file has left the change, a finding belongs to other work.
    fn may_come_back(&self, finding: &Finding) -> Result<bool> {
        let narrowed = !self.workspace.scope.paths.is_empty();
        Ok(narrowed || self.workspace.change()?.file(&finding.at.path).is_some())
    }

    fn path_now<'f>(&'f self, finding: &'f Finding) -> Result<&'f str> {
        let file = self.workspace.change()?.file(&finding.at.path);
        Ok(file.map_or(&finding.at.path, |file| &file.path))
    }
}

fn open_after(previous: &Report, archive: &Archive, repo: &Repo) -> Result<Vec<Earlier>> {
    let of = |report: &Report, findings: Vec<&Finding>| -> Result<Vec<Earlier>> {
        let anchors = anchors(repo, report, &findings)?;
        let ids = report.findings.iter().map(|finding| &finding.id);
        let prints: BTreeMap<_, _> = ids.zip(fingerprints::of(&report.findings)).collect();
        let earlier = |(finding, anchor): (&Finding, Anchor)| Earlier {
            run: report.run.clone(),
            by_checks: report.outcome == Outcome::ChecksOnly,
            finding: finding.clone(),
            print: prints[&finding.id].clone(),
            anchor,
        };
        Ok(findings.into_iter().zip(anchors).map(earlier).collect())
    };
    let mut open = of(previous, previous.findings.iter().collect())?;
    let carried = previous
        .details
        .get(KEY)
        .and_then(|saved| Rerun::deserialize(saved).ok());
    for (run, ids) in carried.unwrap_or_default().not_raised {
        if let Some(report) = archive.report(&run) {
            let findings = report
                .findings
                .iter()
                .filter(|finding| ids.contains(&finding.id));
            open.extend(of(&report, findings.collect())?);
        }
    }
    Ok(open)
}

fn paths_of(change: &Change) -> HashSet<&str> {
    change
        .files
        .iter()
        .flat_map(|file| [&*file.path, file.old_path()])
        .collect()
}
