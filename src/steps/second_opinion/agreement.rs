//! Sets the second opinion's findings beside the first reviewer's.

use super::Given;
use crate::model::finding::{Finding, Location};
use crate::model::report::{OpinionStatus, SecondOpinion};
use crate::review::matching::wording::Wording;
use crate::review::outcome::Draft;

/// Two reviewers agree on a finding when both cite its lines. If they also word it alike it
/// becomes one finding; if not both are kept, since one line can hold two bugs. `ids` gains
/// the id that each of the second's claims goes by.
pub fn compare(given: Given, draft: &mut Draft, ids: &mut Vec<String>) -> SecondOpinion {
    draft
        .notes
        .extend(given.judgement.note("the second opinion"));
    let first_count = draft.findings.len();
    let theirs: Vec<Location> = given
        .judgement
        .findings
        .iter()
        .map(|f| f.at.clone())
        .collect();
    for finding in given.judgement.findings {
        let mut firsts = draft.findings[..first_count].iter_mut();
        match firsts.find(|first| same_claim(first, &finding)) {
            Some(first) => {
                ids.push(first.id.clone());
                draft.notes.extend(absorb(first, finding));
            }
            None => ids.extend(draft.add([finding])),
        }
    }
    draft.dropped.extend(given.judgement.dropped);

    let (firsts, seconds) = draft.findings.split_at(first_count);
    let (mut agreed, mut only_first, mut only_second) = (Vec::new(), Vec::new(), Vec::new());
    for finding in firsts {
        let shared = theirs.iter().any(|at| overlap(at, &finding.at));
        if shared { &mut agreed } else { &mut only_first }.push(finding.id.clone());
    }
    for finding in seconds {
        let shared = firsts.iter().any(|first| overlap(&first.at, &finding.at));
        if shared {
            &mut agreed
        } else {
            &mut only_second
        }
        .push(finding.id.clone());
    }
    let first_answered = !draft.read.is_empty() || first_count > 0;
    let agrees = first_answered && only_first.is_empty() && only_second.is_empty();
    let gaps = given
        .not_covered
        .iter()
        .map(|(file, why)| format!("it did not cover {file} ({why})"));
    let alone = (!first_answered).then(|| "the first reviewer gave nothing to compare".to_owned());
    let remarks: Vec<String> = alone.into_iter().chain(gaps).collect();
    SecondOpinion {
        status: if agrees {
            OpinionStatus::Agreed
        } else {
            OpinionStatus::Disagreed
        },
        model: Some(given.model),
        same_vendor: given.same_vendor,
        detail: (!remarks.is_empty()).then(|| remarks.join("; ")),
        agreed,
        only_first,
        only_second,
    }
}

/// Merges `second` into `first`. Returns a note with the second's wording, if that differs.
fn absorb(first: &mut Finding, second: Finding) -> Option<String> {
    first.absorb(&second);
    let (id, summary) = (&first.id, second.summary);
    (first.summary != summary).then(|| format!("The second opinion put {id} this way: {summary}"))
}

fn overlap(a: &Location, b: &Location) -> bool {
    let end = |at: &Location| at.line as usize + at.excerpt.lines.len().max(1);
    (&a.path, a.side) == (&b.path, b.side)
        && (a.line as usize) < end(b)
        && (b.line as usize) < end(a)
}

/// Returns true if both findings cite the same lines and are worded alike.
fn same_claim(a: &Finding, b: &Finding) -> bool {
    a.kind == b.kind
        && overlap(&a.at, &b.at)
        && (a.id == b.id || Wording::of(a).mostly_agrees(&Wording::of(b)))
}
