//! Reads an amplifier's answer: a general rule, and the other places that break it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::claims;
use super::form::same_sentence;
use super::place::{near, on_changed_line};
use crate::contract::answer::Answer;
use crate::contract::records::Form;
use crate::contract::{Asked, Code, Standing};
use crate::model::claim::{DropReason, Dropped};
use crate::model::finding::Finding;
use crate::sys::text::shorten;

pub const AMPLIFIER: &str = "amplifier";
pub const MOST_A_FINDING: usize = 5;
const PREFIX: &str = "sibling:";
const RULE_CHARS: usize = 400;

const FORM: Form = Form {
    headers: &[
        ("rule", &["rule"]),
        ("retired", &["retired"]),
        ("none", &["no siblings"]),
    ],
    fields: &[],
};

/// Returns true for an amplifier's finding outside the change. It is reported, never fixed, and
/// decides nothing.
pub fn is_sibling(finding: &Finding) -> bool {
    finding.category.starts_with(PREFIX)
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Amplified {
    pub rule: String,
    /// The invalidated rule that this one is, if so. Nothing is then kept of the search.
    pub retired: Option<String>,
    pub candidates: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    pub over_cap: usize,
}

/// The inner error goes back to the amplifier, with the claims that fell.
pub fn judge(
    answer: &str,
    parent: &Finding,
    retired: &[String],
    code: &dyn Code,
) -> Result<Result<Amplified, (String, Vec<Dropped>)>> {
    let answer = Answer::parse_with(answer, &FORM);
    if let Some(why) = &answer.cannot_review {
        return Ok(Err((format!("it could not search: {why}"), Vec::new())));
    }
    let first_line = |name| answer.records_named(name).next()?.items().first().copied();
    let Some(rule) = first_line("rule") else {
        let reason = "it states no rule; begin with `Rule:` and one sentence";
        return Ok(Err((reason.to_owned(), Vec::new())));
    };
    let mut amplified = Amplified {
        retired: retired_as(rule, first_line("retired"), retired),
        rule: shorten(rule, RULE_CHARS).into_owned(),
        ..Amplified::default()
    };
    if answer.claims.is_empty() {
        let says_none = answer.records_named("none").next().is_some() || answer.is_all_clear();
        if amplified.retired.is_some() || says_none {
            return Ok(Ok(amplified));
        }
        let reason = "it has no finding, and does not say `NO SIBLINGS`";
        return Ok(Err((reason.to_owned(), Vec::new())));
    }
    let asked = Asked {
        source: AMPLIFIER,
        category: &parent.category,
        files: &[],
    };
    let judgement = claims::judge_answer(&answer, code, &asked, &[])?.judgement;
    if let (Standing::Broken(reason), None) = (judgement.standing, &amplified.retired) {
        return Ok(Err((reason, judgement.dropped)));
    }
    amplified.dropped = judgement.dropped;
    for candidate in judgement.findings {
        amplified.consider(candidate, parent, code);
    }
    Ok(Ok(amplified))
}

/// Returns the retired rule that has the same words, or that the amplifier names by a bare number.
fn retired_as(rule: &str, named: Option<&str>, retired: &[String]) -> Option<String> {
    let numbered = || {
        let number: usize = named?
            .trim_matches(['#', '*', '`', '.', ' '])
            .parse()
            .ok()?;
        retired.get(number.checked_sub(1)?)
    };
    let worded = retired.iter().find(|old| same_sentence(old, rule));
    worded.or_else(numbered).cloned()
}

impl Amplified {
    fn consider(&mut self, mut candidate: Finding, parent: &Finding, code: &dyn Code) {
        let (reason, detail) = if self.retired.is_some() {
            let detail = "its rule was dismissed as not real";
            (DropReason::Dismissed, detail.to_owned())
        } else if (parent.also_at.iter().chain([&parent.at])).any(|at| near(&candidate.at, at, 0)) {
            let detail = format!("it repeats {}, which it was drawn from", parent.id);
            (DropReason::Malformed, detail)
        } else if self.candidates.len() == MOST_A_FINDING {
            self.over_cap += 1;
            let detail = format!("past the cap of {MOST_A_FINDING} siblings a finding");
            (DropReason::BelowThreshold, detail)
        } else {
            candidate.category = match on_changed_line(&candidate.at, code.change()) {
                true => parent.category.clone(),
                false => format!("{PREFIX}{}", parent.category),
            };
            candidate.rule = Some(self.rule.clone());
            return self.candidates.push(candidate);
        };
        self.dropped.push(candidate.dropped(reason, detail));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_retired_only_beyond_doubt() {
        let retired = ["A slice ends at start + size.".to_owned()];
        let is_retired = |rule, named| retired_as(rule, named, &retired).is_some();
        assert!(is_retired("a slice ends at `start + size`", None));
        assert!(is_retired("slices stop after size items", Some("1")));
        assert!(!is_retired("a slice ends at start - size", None));
        for hedge in ["probably 1", "1?", "1, partly", "0", "2"] {
            assert!(!is_retired("slices stop early", Some(hedge)), "{hedge}");
        }
    }
}
