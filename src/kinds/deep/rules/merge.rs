//! Merges claims about one bug, so that it is verified once. In doubt they stay apart: a duplicate
//! costs a call, and a wrong merge loses a bug.

use std::collections::{BTreeSet, HashSet};

use lazy_regex::regex_captures;
use serde::Serialize;

use super::form::same_sentence;
use super::place::near;
use super::siblings::AMPLIFIER;
use crate::contract::records::{self, Form};
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location};
use crate::review::matching::wording::Wording;

/// Claims this many lines apart may cite two ends of one fault.
const REACH: u32 = 15;

const FORM: Form = Form {
    headers: &[("same", &["same"]), ("none", &["no duplicates"])],
    fields: &[],
};

/// A claim that became part of another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Merged {
    pub id: String,
    pub into: String,
    pub path: String,
    pub line: u32,
    pub summary: String,
    pub sources: Vec<String>,
}

/// The ids of the claims in each answer. Whoever made two claims at once has judged them to be two
/// bugs; the same angle reading another part of the change has not.
#[derive(Debug, Default)]
pub struct Answers(pub Vec<Vec<String>>);

impl Answers {
    /// Replaces the ids of merged claims with the ids that they now go by.
    pub fn follow(&mut self, merged: &[Merged]) {
        for id in self.0.iter_mut().flatten() {
            if let Some(claim) = merged.iter().find(|claim| claim.id == *id) {
                id.clone_from(&claim.into);
            }
        }
    }

    /// Returns true if two claims must not be merged: one answer made both, or just one of them is
    /// about a missing test.
    pub fn tell_apart(&self, a: &Finding, b: &Finding) -> bool {
        let made_both = |ids: &Vec<String>| ids.contains(&a.id) && ids.contains(&b.id);
        is_gap(a) != is_gap(b) || self.0.iter().any(made_both)
    }
}

fn is_gap(claim: &Finding) -> bool {
    claim.kind == Kind::MissingTest
}

/// Groups, by index, of claims about the same lines that say the same or show the same failure.
pub fn identical(claims: &[Finding], answers: &Answers) -> Vec<Vec<usize>> {
    let wordings: Vec<Wording> = claims.iter().map(Wording::of).collect();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, claim) in claims.iter().enumerate() {
        let same = |group: &&mut Vec<usize>| {
            let (first, said) = (&claims[group[0]], &wordings[group[0]]);
            let repeats =
                || same_sentence(&first.summary, &claim.summary) && said.is_same(&wordings[index]);
            let is_apart = || group.iter().any(|&i| answers.tell_apart(&claims[i], claim));
            near(&first.at, &claim.at, 0)
                && is_gap(first) == is_gap(claim)
                && (repeats() || !is_apart() && said.has_same_evidence(&wordings[index]))
        };
        match groups.iter_mut().find(same) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

/// The claims that only a model can tell apart. The first `settled` are known to be distinct.
pub fn doubtful(claims: &[Finding], answers: &Answers, settled: usize) -> Vec<usize> {
    let wordings: Vec<Wording> = claims.iter().map(Wording::of).collect();
    let mut doubtful = BTreeSet::new();
    for later in settled..claims.len() {
        for earlier in 0..later {
            let (a, b) = (&claims[earlier], &claims[later]);
            let alike = wordings[earlier].resembles(&wordings[later]);
            // Siblings are alike by design, so only citing the same line can make them one. In the
            // diff, which every angle has read, an amplifier mostly finds what is known already.
            let is_amplified = b.sources.iter().any(|source| source == AMPLIFIER);
            let could_be_one = match is_amplified && !(a.at.in_diff && b.at.in_diff) {
                true => near(&a.at, &b.at, 0),
                false => alike || near(&a.at, &b.at, REACH),
            };
            if could_be_one && !answers.tell_apart(a, b) {
                doubtful.extend([earlier, later]);
            }
        }
    }
    doubtful.into_iter().collect()
}

/// The groups that a merger names, as indices among the `count` claims it was shown.
pub fn read_groups(answer: &str, count: usize) -> Result<Vec<Vec<usize>>, String> {
    let records = records::read(answer, &FORM);
    let mut groups = Vec::new();
    let mut seen = HashSet::new();
    for record in records.iter().filter(|record| record.name == "same") {
        let (_, list) = regex_captures!(
            r"^(#?[0-9]+(?:(?:[ ,]|and)+#?[0-9]+)+)\.?(?:$| +[(–—-])",
            &record.value
        )
        .ok_or("a `SAME:` line holds two or more numbers and nothing else")?;
        let digits = list.split(|c: char| !c.is_ascii_digit());
        let mut group = Vec::new();
        for number in digits.filter(|digits| !digits.is_empty()) {
            let known = number.parse().ok().filter(|n| (1..=count).contains(n));
            let index = known.ok_or(format!("there is no claim {number}"))? - 1;
            if !seen.insert(index) {
                return Err(format!("claim {number} is named twice"));
            }
            group.push(index);
        }
        groups.push(group);
    }
    if records.is_empty() {
        return Err("it has no `SAME: 1, 2` line, and does not say `NO DUPLICATES`".to_owned());
    }
    Ok(groups)
}

/// Of a model's groups, those that may be merged. One that joins two claims of a single answer has
/// confused two bugs, and there is no telling which of them the others belong to.
pub fn credible(
    claims: &[Finding],
    answers: &Answers,
    mut groups: Vec<Vec<usize>>,
) -> Vec<Vec<usize>> {
    groups.retain(|group| {
        let apart = |&a: &usize| {
            let mut others = group.iter().filter(|&&b| b != a);
            others.any(|&b| answers.tell_apart(&claims[a], &claims[b]))
        };
        !group.iter().any(apart)
    });
    groups
}

/// Folds each group into its earliest claim, by preference one in the diff, since the merge advice
/// and `--fix` hang on that. The first `settled` claims all stay.
pub fn fold(claims: &mut Vec<Finding>, groups: &[Vec<usize>], settled: usize) -> Vec<Merged> {
    let mut merged = Vec::new();
    let mut gone = vec![false; claims.len()];
    for group in groups {
        let rank = |&i: &usize| (i >= settled, !claims[i].at.in_diff, i);
        let Some(kept) = group.iter().copied().min_by_key(rank) else {
            continue;
        };
        for &index in group.iter().filter(|&&i| i != kept && i >= settled) {
            gone[index] = true;
            let other = claims[index].clone();
            merged.push(absorb(&mut claims[kept], other, kept >= settled));
        }
    }
    let mut gone = gone.into_iter();
    claims.retain(|_| gone.next() == Some(false));
    merged
}

fn absorb(kept: &mut Finding, other: Finding, is_open: bool) -> Merged {
    match is_open {
        true => kept.absorb(&other),
        false => kept.gain_sources(&other),
    }
    if is_open && (kept.kind, other.kind) == (Kind::Defect, Kind::Vulnerability) {
        (kept.kind, kept.tier) = (other.kind, other.tier);
    }
    for at in [&other.at].into_iter().chain(&other.also_at) {
        let is_there = |known: &Location| near(known, at, 0);
        if !is_there(&kept.at) && !kept.also_at.iter().any(is_there) {
            kept.also_at.push(at.clone());
        }
    }
    Merged {
        id: other.id,
        into: kept.id.clone(),
        path: other.at.path,
        line: other.at.line,
        summary: other.summary,
        sources: other.sources,
    }
}

#[cfg(test)]
mod tests {
    use super::super::specimens::finding;
    use super::*;

    #[test]
    fn code_merges_only_the_same_words_on_the_same_lines() {
        let claims = [
            finding(3, "One item too many.", "correctness"),
            finding(3, "a negative size wraps", "security"),
            finding(3, "one item too many", "boundaries"),
            finding(90, "one item too many", "boundaries"),
        ];
        assert_eq!(
            identical(&claims, &Answers::default()),
            [vec![0, 2], vec![1], vec![3]]
        );
    }

    fn answer(claims: &[Finding]) -> Answers {
        Answers(vec![claims.iter().map(|claim| claim.id.clone()).collect()])
    }

    #[test]
    fn one_failure_merges_and_one_symptom_does_not() {
        let claim = |actual: &str, reproducer: &str| Finding {
            actual: Some(actual.to_owned()),
            reproducer: Some(reproducer.to_owned()),
            ..finding(3, actual, "correctness")
        };
        let claims = [
            claim("an extra item", "page([5, 6], 0, 1) returns [5, 6]"),
            claim("pages share an item", "page([5,6],0,1) gives [5,6]"),
            claim("it raises TypeError", "page(7, 0, 1)"),
            claim("it raises TypeError", "page([], 0, '1')"),
        ];
        let groups = |answers| identical(&claims, &answers);
        assert_eq!(groups(Answers::default()), [vec![0, 1], vec![2], vec![3]]);
        assert_eq!(groups(answer(&claims)).len(), 4);
    }

    #[test]
    fn a_missing_test_never_takes_in_the_fault() {
        let mut claims = ["test-coverage", "boundaries"].map(|by| finding(3, "too long", by));
        claims[0].kind = Kind::MissingTest;
        let answers = Answers::default();
        assert_eq!(identical(&claims, &answers).len(), 2);
        assert!(credible(&claims, &answers, vec![vec![0, 1]]).is_empty());
    }

    #[test]
    fn a_model_is_asked_only_about_claims_that_could_be_one() {
        let claims = [
            finding(3, "off by one", "correctness"),
            finding(5, "page too long", "boundaries"),
            finding(200, "lock never released", "concurrency"),
            finding(201, "wrong lock taken", "concurrency"),
        ];
        assert_eq!(doubtful(&claims, &Answers::default(), 0), [0, 1, 2, 3]);
        let answers = answer(&claims[2..]);
        assert_eq!(doubtful(&claims, &answers, 0), [0, 1]);
        assert!(credible(&claims, &answers, vec![vec![0, 2, 3]]).is_empty());
    }

    #[test]
    fn groups_are_read_as_models_write_them() {
        let answer = "Thinking.\n- **SAME:** 1, 3 and #4 (both the slice)\r\nsame: 2, 5";
        assert_eq!(read_groups(answer, 7), Ok(vec![vec![0, 2, 3], vec![1, 4]]));
        assert_eq!(read_groups("**No duplicates.**", 2), Ok(vec![]));
        for bad in [
            "SAME: 1, 9",
            "SAME: 1, 2?",
            "SAME: 1, 2\nSAME: 2, 3",
            "They look alike.",
        ] {
            assert!(read_groups(bad, 3).is_err(), "{bad}");
        }
    }
}
