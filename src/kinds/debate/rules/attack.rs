//! Turn 1: the Skeptic's answer is the ordinary contract, held to the debate's limits.

use serde::{Deserialize, Serialize};

use super::tokens::{self, PER_TEST, SCENARIOS};
use crate::contract::Judgement;
use crate::contract::answer::{Answer, Claim};
use crate::contract::records::Form;
use crate::model::claim::{DropReason, TestFile};
use crate::model::finding::Finding;

/// The lines in which the Skeptic says what it examined.
pub const LENSES: Form = Form {
    headers: &[
        ("Edge cases", &["edge cases"]),
        ("Contention", &["contention"]),
        ("Error paths", &["error paths"]),
    ],
    fields: &[],
};
const STYLE: [&str; 6] = [
    "style",
    "naming",
    "formatting",
    "readability",
    "nit",
    "typo",
];

/// One of the three things that a clean debate accounts for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lens {
    pub name: String,
    /// What the Skeptic says it tried.
    pub examined: Option<String>,
}

/// Returns what the answer says of each lens, on its own line or among the categories checked.
pub fn lenses(answer: &Answer) -> Vec<Lens> {
    let mut lenses = Vec::new();
    for &(name, _) in LENSES.headers {
        let said: Vec<&str> = answer.records_named(name).flat_map(|r| r.items()).collect();
        let mut categories = answer.all_clear.iter().flat_map(|clear| &clear.categories);
        let listed = categories.find(|category| category.eq_ignore_ascii_case(name));
        lenses.push(Lens {
            name: name.to_owned(),
            examined: match said.is_empty() {
                true => listed.cloned(),
                false => Some(said.join("; ")),
            },
        });
    }
    lenses
}

/// Returns the tokens of the argument in `text`: all of it but its tests, their repairs and an
/// all-clear's file names.
pub fn measure(text: &str, answer: &Answer, files: &[String]) -> Result<usize, String> {
    let mut exempt = 0;
    if answer.claims.is_empty() {
        let named = files.iter().filter(|file| text.contains(*file));
        exempt += named.map(|file| tokens::estimate(file)).sum::<usize>();
    }
    let tested = answer.claims.iter().filter_map(|claim| match claim {
        Claim::Cited(cited) => Some((cited.test.as_ref()?, cited.repairs.concat())),
        Claim::Test(test) => Some((test, String::new())),
    });
    for (test, repair) in tested.take(SCENARIOS) {
        exempt += measure_test(test)? + tokens::estimate(&repair);
    }
    tokens::within_a_turn(tokens::estimate(text).saturating_sub(exempt))
}

pub fn measure_test(test: &TestFile) -> Result<usize, String> {
    match tokens::estimate(&test.code) {
        size if size <= PER_TEST => Ok(size),
        size => Err(format!(
            "a test is about {size} tokens, and the limit is {PER_TEST}; shorten it or leave it out"
        )),
    }
}

/// Keeps the first two findings that are scenarios, and drops the rest with the reason.
pub fn keep_scenarios(judgement: &mut Judgement) -> Result<(), String> {
    let mut last_fault = None;
    for finding in std::mem::take(&mut judgement.findings) {
        match fault(&finding, judgement.findings.len()) {
            Some((reason, detail)) => {
                last_fault = Some(detail);
                judgement.dropped.push(finding.dropped(reason, detail));
            }
            None => judgement.findings.push(finding),
        }
    }
    match last_fault {
        Some(detail) if judgement.findings.is_empty() && judgement.cannot_review.is_none() => Err(
            format!("no finding in the answer is a failure scenario: {detail}"),
        ),
        _ => Ok(()),
    }
}

fn fault(finding: &Finding, kept: usize) -> Option<(DropReason, &'static str)> {
    if (finding.category.split('-')).any(|word| STYLE.contains(&word)) {
        Some((DropReason::BelowThreshold, "a debate is not about style"))
    } else if finding.reproducer.is_none() && finding.test.is_none() {
        let detail = "it has no concrete trigger on a `Reproducer:` line";
        Some((DropReason::Malformed, detail))
    } else if kept == SCENARIOS {
        let detail = "a debate takes only the first two scenarios";
        Some((DropReason::BelowThreshold, detail))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_examined_may_be_a_list() {
        let clear = "NO ISSUES FOUND\nReviewed: a.py\n";
        let lists =
            "**Edge cases:**\n- empty\n- `None`\n- Contention:\n- Error paths:\n  * bad JSON\n";
        let lenses = lenses(&Answer::parse_with(&format!("{clear}{lists}"), &LENSES));
        let examined = Vec::from_iter(lenses.iter().map(|lens| lens.examined.as_deref()));
        assert_eq!(examined, [Some("empty; `None`"), None, Some("bad JSON")]);
    }

    #[test]
    fn a_list_ends_at_a_line_that_the_contract_reads() {
        for line in [
            "- Files reviewed: a.py\n",
            "- Not reviewed: b.py\n",
            "- NO ISSUES FOUND\n",
            "- DEFECT 1: a.py:3\n",
            "- Trigger: f(0)\n",
        ] {
            let answer =
                Answer::parse_with(&format!("- Edge cases:\n  - empty: fine\n{line}"), &LENSES);
            assert_eq!(
                lenses(&answer)[0].examined.as_deref(),
                Some("empty: fine"),
                "{line}"
            );
        }
    }
}
