//! What a review's results add up to. Clean is earned: only here can a review be called clean.

use std::collections::{BTreeMap, BTreeSet};

use super::matching::wording::Wording;
use super::rank::{self, Cause};
use crate::model::change::{Change, LeftOut};
use crate::model::claim::Dropped;
use crate::model::finding::Finding;
use crate::model::report::{FileCoverage, Outcome, SecondOpinion, Section};

pub const ALL_CLEAR: &str = "NO ISSUES FOUND";

/// What a recipe gathers on its way to a report.
#[derive(Debug, Default)]
pub struct Draft {
    pub findings: Vec<Finding>,
    /// Whether findings are ranked only within their axis.
    pub by_axis: bool,
    /// The ids of pairs of findings that are one bug.
    pub linked: Vec<(String, String)>,
    /// For each finding of a built-in check, how to tell a reviewer's that repeats it.
    pub causes: Vec<Cause>,
    pub dropped: Vec<Dropped>,
    /// Whether the change was put to a reviewer at all. If so, each file needs to be in `read`.
    pub put_to_reviewers: bool,
    pub read: BTreeSet<String>,
    /// Why a file is not in `read`, for a recipe whose reason is not that it asks no model.
    pub unread: BTreeMap<String, &'static str>,
    /// Work that should have been done and was not. Any of it makes the review incomplete.
    pub gaps: Vec<Gap>,
    /// What was left out on purpose.
    pub not_covered: Vec<String>,
    pub notes: Vec<String>,
    pub second_opinion: Option<SecondOpinion>,
    pub fixed: Vec<Finding>,
    /// Sums up results that are not findings. A review that has any is not clean.
    pub headline: Option<String>,
    pub sections: Vec<Section>,
    pub details: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone)]
pub struct Gap {
    /// The files that went unreviewed because of it, if any.
    pub files: Vec<String>,
    pub reason: String,
}

impl Draft {
    /// Adds findings, and gives the ids that they go by. One that is here already only gains the
    /// new sources and test.
    pub fn add(&mut self, findings: impl IntoIterator<Item = Finding>) -> Vec<String> {
        let mut ids = Vec::new();
        for mut finding in findings {
            let same = |known: &&mut Finding| {
                (known.kind, &known.summary, &known.at)
                    == (finding.kind, &finding.summary, &finding.at)
                    && Wording::of(known).is_same(&Wording::of(&finding))
            };
            if let Some(known) = self.findings.iter_mut().find(same) {
                known.absorb(&finding);
                ids.push(known.id.clone());
                continue;
            }
            // The same claim about the same code in two places is two findings.
            while self.findings.iter().any(|known| known.id == finding.id) {
                finding.id = crate::sys::text::fingerprint(&[&finding.id]);
            }
            ids.push(finding.id.clone());
            self.findings.push(finding);
        }
        ids
    }
}

/// Puts the draft in its final order, completes `not_covered`, and gives the verdict.
pub fn settle(
    draft: &mut Draft,
    change: &Change,
    left_out: &[LeftOut],
) -> (Outcome, Vec<FileCoverage>) {
    let (files, mut reasons, whole) = coverage(draft, change);
    reasons.extend(
        left_out
            .iter()
            .map(|out| format!("{}: {}", out.path, out.reason)),
    );
    draft.not_covered.splice(..0, reasons);
    draft.not_covered.dedup();
    rank::fold(&mut draft.findings, &draft.linked, &draft.causes);
    rank::order(&mut draft.findings, draft.by_axis);
    for mut claim in std::mem::take(&mut draft.dropped) {
        disarm(&mut claim.summary);
        disarm(&mut claim.detail);
        if !draft.dropped.contains(&claim) {
            draft.dropped.push(claim);
        }
    }
    draft
        .not_covered
        .iter_mut()
        .chain(&mut draft.notes)
        .for_each(disarm);
    let outcome = if !whole {
        Outcome::Incomplete
    } else if !draft.put_to_reviewers {
        Outcome::ChecksOnly
    } else if draft.findings.is_empty() && draft.headline.is_none() {
        Outcome::Clean
    } else {
        Outcome::Findings
    };
    (outcome, files)
}

/// Each file's standing, the reasons for those not reviewed, and whether nothing is missing.
fn coverage(draft: &Draft, change: &Change) -> (Vec<FileCoverage>, Vec<String>, bool) {
    let mut missed = BTreeMap::new();
    let mut reasons = Vec::new();
    for gap in &draft.gaps {
        if gap.files.is_empty() {
            reasons.push(gap.reason.clone());
        }
        for file in &gap.files {
            missed.entry(file).or_insert(&*gap.reason);
        }
    }
    let mut whole = draft.gaps.is_empty();
    let mut files = Vec::new();
    for file in &change.files {
        let path = &file.path;
        let reason = match (&file.skipped, missed.get(path)) {
            (Some(why), _) => Some(format!("skipped ({why})")),
            (None, Some(reason)) => Some((*reason).to_owned()),
            (None, None) if draft.read.contains(path) => None,
            (None, None) if draft.put_to_reviewers => {
                whole = false;
                Some("no reviewer read it".to_owned())
            }
            (None, None) => {
                let reason = draft.unread.get(path).unwrap_or(&"no model read it");
                Some((*reason).to_owned())
            }
        };
        files.push(FileCoverage {
            path: path.clone(),
            renamed_from: file.renamed_from.clone(),
            reviewed: reason.is_none(),
        });
        reasons.extend(reason.map(|reason| format!("{path}: {reason}")));
    }
    (files, reasons, whole)
}

/// Scripts search our output for the all-clear, so a mention of it must not look like one.
pub fn disarm(text: &mut String) {
    if text.contains(ALL_CLEAR) {
        *text = text.replace(ALL_CLEAR, &ALL_CLEAR.to_lowercase());
    }
}
