//! Gives each finding a priority, folds those with one cause into one, and puts the worst first.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location, Priority, Standing};

/// How to recognise a reviewer's finding about the fault that a built-in check reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cause {
    /// The id of the check's finding.
    pub of: String,
    /// The reviewer must use one of these words, if there are any.
    pub words: Vec<String>,
    /// The changed file that broke the finding's places, if they are elsewhere. Its changed lines
    /// count as places of the fault too, as does any line with one of `words` in a broken file.
    pub origin: Option<String>,
}

impl Cause {
    fn fits(&self, checked: &Finding, claim: &Finding) -> bool {
        let said = [&claim.expected, &claim.actual].into_iter().flatten();
        let mut said = said.chain([&claim.summary]);
        claim.kind != Kind::MissingTest
            && places(claim).any(|at| self.is_at(checked, at))
            && (self.words.is_empty() || said.any(|text| self.is_named_in(text)))
    }

    fn is_at(&self, checked: &Finding, at: &Location) -> bool {
        let shares_a_line = places(checked).any(|own| share_a_line(own, at));
        let Some(origin) = &self.origin else {
            return shares_a_line;
        };
        let shares_a_file = places(checked).any(|own| own.path == at.path);
        shares_a_line
            || at.in_diff && at.path == *origin
            || shares_a_file && self.is_named_in(&at.excerpt.marked())
    }

    fn is_named_in(&self, text: &str) -> bool {
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| self.words.iter().any(|own| own.eq_ignore_ascii_case(word)))
    }
}

/// The finding's own place, then its others.
pub fn places(finding: &Finding) -> impl Iterator<Item = &Location> {
    std::iter::once(&finding.at).chain(&finding.also_at)
}

/// The finding, then those that were folded into it.
pub fn claims(finding: &Finding) -> impl Iterator<Item = &Finding> {
    std::iter::once(finding).chain(&finding.merged)
}

pub fn share_a_line(a: &Location, b: &Location) -> bool {
    let end = |at: &Location| at.line as usize + at.excerpt.lines.len().max(1);
    (&a.path, a.side) == (&b.path, b.side)
        && (a.line as usize) < end(b)
        && (b.line as usize) < end(a)
}

/// The priority that a reviewer, a scorer or a check gave the finding, if one did.
pub fn stated_priority(finding: &Finding) -> Option<Priority> {
    finding.priority.filter(|_| !finding.priority_assumed)
}

/// The finding's repair, if its test was seen to pass with it.
pub fn verified_repair(finding: &Finding) -> Option<&str> {
    let repair = finding.repair.as_ref().filter(|repair| repair.verified);
    repair.map(|repair| repair.diff.as_str())
}

/// Folds findings that are known to have one cause: the pairs of ids in `linked`, and a check's
/// finding with a reviewer's about the same fault. Similar words are not enough, since the same
/// mistake made twice takes two fixes.
pub fn fold(findings: &mut Vec<Finding>, linked: &[(String, String)], causes: &[Cause]) {
    let mut pairs = linked.to_vec();
    for cause in causes {
        let Some(checked) = findings.iter().find(|finding| finding.id == cause.of) else {
            continue;
        };
        let is_claim = |finding: &&Finding| causes.iter().all(|cause| cause.of != finding.id);
        let fitting = findings.iter().filter(is_claim);
        let fitting = fitting.filter(|claim| cause.fits(checked, claim));
        let best = fitting.min_by_key(|claim| !claim.proof.result.reproduced());
        pairs.extend(best.map(|claim| (claim.id.clone(), cause.of.clone())));
    }
    for (one, other) in pairs {
        if let (Some(one), Some(other)) = (holder(findings, &one), holder(findings, &other)) {
            join(findings, one, other);
        }
    }
}

/// The index of the finding that has this id, or has taken in the one that has.
fn holder(findings: &[Finding], id: &str) -> Option<usize> {
    let holds = |finding: &Finding| claims(finding).any(|claim| claim.id == id);
    findings.iter().position(holds)
}

/// Makes one finding of two. The first leads, unless only the second was reproduced.
fn join(findings: &mut Vec<Finding>, first: usize, second: usize) {
    let is_fixed = |at: usize| findings[at].status == Some(Standing::Fixed);
    if first == second || is_fixed(first) != is_fixed(second) {
        return;
    }
    let is_reproduced = |at: usize| findings[at].proof.result.reproduced();
    if is_reproduced(second) && !is_reproduced(first) {
        findings.swap(first, second);
    }
    let mut other = findings.remove(second);
    let lead = &mut findings[first - usize::from(second < first)];
    lead.gain_sources(&other);
    let stated = stated_priority(lead)
        .into_iter()
        .chain(stated_priority(&other));
    (lead.priority, lead.priority_assumed) = (stated.min(), false);
    lead.fingerprint = lead.fingerprint.take().or(other.fingerprint.take());
    if other.status == Some(Standing::StillOpen) {
        lead.status = other.status;
    }
    for at in places(&other) {
        if !places(lead).any(|known| share_a_line(known, at)) {
            lead.also_at.push(at.clone());
        }
    }
    let further = std::mem::take(&mut other.merged);
    lead.merged.push(other);
    lead.merged.extend(further);
}

/// Orders by priority, then reproduced before argued, and otherwise leaves the reviewer's order.
/// With `by_axis`, findings are ranked only within their axis.
pub fn order(findings: &mut [Finding], by_axis: bool) {
    for finding in findings.iter_mut().filter(|f| f.priority.is_none()) {
        finding.priority_assumed = true;
        finding.priority = Some(match finding.kind {
            Kind::Defect | Kind::Vulnerability => Priority::P2,
            Kind::MissingTest => Priority::P3,
        });
    }
    findings.sort_by_key(|finding| {
        let grade = finding.grade.as_ref().filter(|_| by_axis);
        (
            grade.map(|grade| grade.axis),
            finding.priority,
            !finding.proof.result.reproduced(),
            Reverse(grade.map(|grade| grade.impact)),
        )
    });
}
