//! Turn 1: the Skeptic's answer is the ordinary contract, held to the debate's limits.

use serde::{Deserialize, Serialize};

use super::tokens::{self, PER_TEST, SCENARIOS};
use crate::contract::Judgement;
use crate::contract::answer::{Answer, Claim, is_contract_line};
use crate::contract::fields::{Labels, field_of, label_of};
use crate::model::claim::{DropReason, TestFile};
use crate::model::finding::Finding;

#[rustfmt::skip]
const LENSES: &Labels = &[
    ("Edge cases", &["edge cases", "edge case", "edge cases examined", "edge cases checked"]),
    ("Contention", &["contention", "concurrency", "races", "contention examined", "contention checked"]),
    ("Error paths", &["error paths", "error path", "error handling", "error paths examined", "error paths checked"]),
];
const TRIGGER_LABELS: [&str; 3] = ["trigger", "trigger scenario", "concrete trigger"];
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

/// The answer as the contract reads it, and what it says was examined.
pub fn take_apart(answer: &str) -> (String, Vec<Lens>) {
    let parsed = Answer::parse(answer);
    let own_words: Vec<&str> = parsed.prose.lines().collect();
    let (mut plain, mut said) = (String::new(), Vec::new());
    let mut lines = answer.lines().peekable();
    while let Some(line) = lines.next() {
        let labelled = label_of(line).filter(|_| own_words.contains(&line));
        match (labelled, field_of(line, LENSES)) {
            (Some(_), Some((lens, value))) if !value.is_empty() => {
                said.push((lens, value.to_owned()));
            }
            (Some(_), Some((lens, _))) => {
                let items = std::iter::from_fn(|| lines.next_if(|line| is_item(line)));
                let items = Vec::from_iter(items.map(|item| item.trim_start()[2..].trim()));
                said.extend((!items.is_empty()).then(|| (lens, items.join("; "))));
            }
            (Some((label, value)), _) if TRIGGER_LABELS.contains(&&*label) => {
                plain += &format!("Reproducer: {value}\n");
            }
            _ => plain += &format!("{line}\n"),
        }
    }
    let categories = parsed.all_clear.map(|clear| clear.categories);
    let lens = |&(name, spellings): &(&str, &[&str])| {
        let detail = said.iter().find(|(lens, _)| *lens == name);
        let mut listed = categories.iter().flatten();
        let is_it = |category: &&String| {
            let category = category.to_lowercase();
            spellings.iter().any(|word| category.contains(word))
        };
        let examined = detail.map(|(_, value)| value.clone());
        Lens {
            name: name.to_owned(),
            examined: examined.or_else(|| listed.find(is_it).cloned()),
        }
    };
    (plain, LENSES.iter().map(lens).collect())
}

/// Whether the line goes on with a list under a lens, and starts nothing else.
fn is_item(line: &str) -> bool {
    (["- ", "* "].iter()).any(|bullet| line.trim_start().starts_with(bullet))
        && field_of(line, LENSES).is_none()
        && !is_contract_line(line)
        && !label_of(line).is_some_and(|(label, _)| TRIGGER_LABELS.contains(&&*label))
}

/// The tokens of the answer's argument: all of it but its tests, and an all-clear's file names.
pub fn measure(answer: &str, files: &[String]) -> Result<usize, String> {
    let claims = Answer::parse(answer).claims;
    let mut exempt = 0;
    if claims.is_empty() {
        let named = files.iter().filter(|file| answer.contains(*file));
        exempt += named.map(|file| tokens::estimate(file)).sum::<usize>();
    }
    let tests = claims.iter().filter_map(|claim| match claim {
        Claim::Cited(cited) => cited.test.as_ref(),
        Claim::Test(test) => Some(test),
    });
    for test in tests.take(SCENARIOS) {
        exempt += measure_test(test)?;
    }
    tokens::within_a_turn(tokens::estimate(answer).saturating_sub(exempt))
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
        Some(detail) if judgement.findings.is_empty() => Err(format!(
            "no finding in the answer is a failure scenario: {detail}"
        )),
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
        let (plain, lenses) = take_apart(&format!("{clear}{lists}"));
        assert_eq!(plain, clear);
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
            "- Reproducer: f(0)\n",
        ] {
            let (plain, _) = take_apart(&format!("- Edge cases:\n  - empty: fine\n{line}"));
            assert_eq!(plain, line);
        }
        let (plain, _) = take_apart("- Edge cases:\n  - empty\n- Trigger: f(0)\n");
        assert_eq!(plain, "Reproducer: f(0)\n");
    }
}
