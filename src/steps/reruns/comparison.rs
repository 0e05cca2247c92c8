//! Finds which earlier findings this review raised again, and which argued ones are fixed.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::git::Repo;
use crate::model::finding::{Finding, Standing};
use crate::model::report::{Outcome, Report};
use crate::review::fingerprints::{self, Heir};
use crate::review::matching::anchor::Anchor;
use crate::review::matching::wording::Wording;
use crate::review::outcome::Draft;
use crate::review::rank::claims;
use crate::run::archive::Archive;
use crate::run::archive::places::{Fit, Places, anchors, is_only_a_test};
use crate::run::archive::proven::{Proven, is_proven};
use crate::run::workspace::Workspace;

/// The JSON report's key for a [`Rerun`].
const KEY: &str = "rerun";

#[derive(Debug, Default, Serialize, Deserialize)]
struct Rerun {
    /// The run that this one was compared with.
    previous: String,
    /// Argued findings that were neither raised again nor fixed, by the run that reported them.
    not_raised: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    rerun: Option<Rerun>,
    /// The id of an earlier finding, and of one in the draft that is the same.
    pub raised: Vec<(String, String)>,
    /// The SARIF fingerprints that findings inherit, by their ids.
    fingerprints: BTreeMap<String, String>,
    fixed: Vec<Finding>,
    notes: Vec<String>,
}

impl Comparison {
    pub fn failed(error: anyhow::Error) -> Self {
        Self {
            notes: vec![format!(
                "This review was not compared with earlier ones: {error:#}"
            )],
            ..Self::default()
        }
    }

    pub fn record(mut self, draft: &mut Draft) {
        for finding in &mut draft.findings {
            finding.fingerprint = self.fingerprints.remove(&finding.id);
        }
        // A finding that was folded into another is fixed with it, and needs no line of its own.
        let folded = self.fixed.iter().flat_map(|finding| &finding.merged);
        let folded = Vec::from_iter(folded.map(|finding| finding.id.clone()));
        self.fixed.retain(|finding| !folded.contains(&finding.id));
        draft.fixed.extend(self.fixed);
        draft.notes.extend(self.notes);
        draft
            .details
            .extend(self.rerun.map(|rerun| (KEY.to_owned(), json!(rerun))));
    }
}

/// The review that is ending.
pub struct Now<'a> {
    pub workspace: &'a Workspace,
    pub draft: &'a Draft,
    pub looks_for: &'a dyn Fn(&Finding) -> bool,
}

/// A finding that was open when the previous review ended.
struct Earlier {
    run: String,
    /// Whether it came from a run without a model, which another such run can see fixed.
    by_checks: bool,
    finding: Finding,
    /// Its SARIF fingerprint. One that was folded into another had none.
    print: Option<String>,
    anchor: Anchor,
}

impl Now<'_> {
    pub fn compare(&self, previous: &str, proven: &[Proven]) -> Result<Comparison> {
        let (repo, archive) = (&self.workspace.repo, Archive::of(&self.workspace.repo));
        let (mut comparison, mut rerun) = (Comparison::default(), Rerun::default());
        previous.clone_into(&mut rerun.previous);
        let (dismissals, _) = archive.dismissals();
        let mut places = Places::new(self.workspace);
        let (mut unchanged, mut heirs) = (Vec::new(), Vec::new());
        for earlier in open_after(previous, proven, &archive, repo)? {
            let (finding, id) = (&earlier.finding, &earlier.finding.id);
            let changed = !is_only_a_test(finding) && places.has_changed(&earlier.anchor)?;
            let raised = self.raised_again(&earlier, changed, &mut places)?;
            let is_replayed = proven.iter().any(|bug| bug.ids.contains(id));
            if let Some(print) = &earlier.print {
                let carried = (is_replayed && raised.is_empty()).then_some(finding);
                let now = raised.iter().copied().chain(carried);
                heirs.extend(now.map(|now| Heir::new(now, finding, print)));
            }
            comparison
                .raised
                .extend(raised.iter().map(|now| (id.clone(), now.id.clone())));
            if !raised.is_empty() || is_replayed || is_proven(finding) {
                continue;
            }
            let is_answered = self.draft.dropped.iter().any(|c| c.id.as_ref() == Some(id))
                || dismissals.iter().any(|dismissal| dismissal.id == *id);
            let is_reviewed = self.reviewed_again(&earlier)?;
            if changed && is_reviewed {
                comparison.fixed.push(Finding {
                    status: Some(Standing::Fixed),
                    ..earlier.finding
                });
            } else if !is_answered && self.may_come_back(finding)? {
                unchanged.extend(is_reviewed.then(|| id.clone()));
                let ids = rerun.not_raised.entry(earlier.run).or_default();
                ids.push(earlier.finding.id);
            }
        }
        if !unchanged.is_empty() {
            comparison.notes.push(format!(
                "Reported earlier and not this time, though the cited code has not changed: {}. `gainsay show ID` has each.",
                unchanged.join(", ")
            ));
        }
        comparison.fingerprints = fingerprints::hand_down(heirs);
        comparison.rerun = Some(rerun);
        Ok(comparison)
    }

    /// The draft's findings that are `earlier` again, the likest first. An edit that did not cure
    /// it leaves it open.
    fn raised_again(
        &self,
        earlier: &Earlier,
        changed: bool,
        places: &mut Places,
    ) -> Result<Vec<&Finding>> {
        let then = Wording::of(&earlier.finding);
        let file = self.workspace.change()?.file(&earlier.finding.at.path);
        let path = file.map_or(&earlier.finding.at.path, |file| &file.path);
        let mut raised = Vec::new();
        for finding in &self.draft.findings {
            let now = Wording::of(finding);
            let is_again = match places.fit(&earlier.anchor, finding)? {
                Fit::Same | Fit::Wider => then.resembles(&now),
                Fit::Elsewhere if !changed => false,
                Fit::Elsewhere if finding.at.path == *path => then.mostly_agrees(&now),
                Fit::Elsewhere => is_proven(finding) && then.has_same_evidence(&now),
            };
            raised.extend(is_again.then(|| (then.overlap(&now), finding)));
        }
        raised.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(raised.into_iter().map(|(_, finding)| finding).collect())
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
}

/// The proven bugs, the argued findings of the run `previous`, and those that it remembered.
fn open_after(
    previous: &str,
    proven: &[Proven],
    archive: &Archive,
    repo: &Repo,
) -> Result<Vec<Earlier>> {
    let report = archive.report(previous);
    let report = report.with_context(|| format!("the report of run {previous} is gone"))?;
    let saved = report.details.get(KEY);
    let rerun = saved.and_then(|saved| Rerun::deserialize(saved).ok());
    let mut wanted = rerun.unwrap_or_default().not_raised;
    let own = report
        .findings
        .iter()
        .flat_map(claims)
        .map(|f| f.id.clone());
    wanted.entry(report.run.clone()).or_default().extend(own);
    for ids in wanted.values_mut() {
        ids.retain(|id| proven.iter().all(|bug| bug.finding.id != *id));
    }
    for bug in proven {
        let ids = wanted.entry(bug.run.clone()).or_default();
        ids.push(bug.finding.id.clone());
    }
    let mut open = Vec::new();
    for (run, ids) in wanted {
        if let Some(report) = archive.report(&run) {
            open.extend(findings_in(&report, &ids, repo)?);
        }
    }
    Ok(open)
}

fn findings_in(report: &Report, ids: &[String], repo: &Repo) -> Result<Vec<Earlier>> {
    let all = report.findings.iter().flat_map(claims);
    let findings = Vec::from_iter(all.filter(|finding| ids.contains(&finding.id)));
    let leads = report.findings.iter().map(|finding| &finding.id);
    let prints = BTreeMap::from_iter(leads.zip(fingerprints::of(&report.findings)));
    let mut earlier = Vec::new();
    for (&finding, anchor) in findings.iter().zip(anchors(repo, report, &findings)?) {
        earlier.push(Earlier {
            run: report.run.clone(),
            by_checks: report.outcome == Outcome::ChecksOnly,
            finding: finding.clone(),
            print: prints.get(&finding.id).cloned(),
            anchor,
        });
    }
    Ok(earlier)
}
