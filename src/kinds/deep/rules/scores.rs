//! Reads a scorer's answer: two numbers a claim, and perhaps an excuse.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::excuses::Excuse;
use super::form::{self, AT, Citation, QUOTE, REASON};
use crate::contract::blocks::Block;
use crate::contract::fields::{Fields, Labels, field_of, label_of, undecorated};

const LABELS: &Labels = &[
    ("number", &["confidence", "impact"]),
    ("excuse", &["excuse", "false positive"]),
    ("test", &["test"]),
    AT,
    QUOTE,
    REASON,
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub confidence: u8,
    pub impact: u8,
    pub excuse: Option<Excuse>,
    pub reason: Option<String>,
}

/// The scores, by index among the `count` claims. A claim without both numbers is left out.
pub fn read(answer: &str, count: usize) -> BTreeMap<usize, Score> {
    let blocks = form::scan(answer, LABELS, &|line| claim_number(line).is_some());
    let number = |block: &Block| match block {
        Block::Text(line) | Block::Quoted(line) => claim_number(line),
        Block::Fenced(_) => None,
    };
    let records = blocks.chunk_by(|_, next| number(next).is_none());
    let scored = records.filter_map(|record| {
        let number = number(&record[0]).or((count == 1).then_some(1))?;
        let score = score(record).filter(|_| (1..=count).contains(&number))?;
        Some((number - 1, score))
    });
    scored.collect()
}

fn claim_number(line: &str) -> Option<usize> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(?:claim|score|finding)[*:# ]*([0-9]+)[*_ ]*(?:$|[:.,(—–-]|conf|imp)")
            .expect("a valid pattern")
    });
    HEADER.captures(undecorated(line))?[1].parse().ok()
}

fn score(record: &[Block]) -> Option<Score> {
    let fields = Fields::gather(record, LABELS);
    let cited = Citation::all(&fields).into_iter().next();
    let excuse = form::given(&fields, "excuse");
    Some(Score {
        confidence: number(record, "confidence")?,
        impact: number(record, "impact")?,
        excuse: excuse.map(|said| Excuse::read(&said, cited, fields.get("test").as_deref())),
        reason: fields.get("reason"),
    })
}

/// A whole number from 0 to 100. "0.9" and "8/10" are on some other scale.
fn number(record: &[Block], name: &str) -> Option<u8> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(confidence|impact)[*_:= ]+([0-9]+(?:[./][0-9]+)?)")
            .expect("a valid pattern")
    });
    let lines = record.iter().filter_map(|block| match block {
        Block::Text(line) | Block::Quoted(line) => Some(*line),
        Block::Fenced(_) => None,
    });
    // Prose can say "will impact 3 callers", so the number's own line comes first.
    let is_number = |line: &str| field_of(line, LABELS).map(|(field, _)| field == "number");
    let mut lines: Vec<&str> = lines
        .filter(|line| is_number(line) != Some(false))
        .collect();
    lines.sort_by_key(|line| {
        let is_own = label_of(line).is_some_and(|(label, _)| label == name);
        (
            !is_own,
            is_number(line).is_none(),
            claim_number(line).is_none(),
        )
    });
    let mut all = lines.into_iter().flat_map(|line| NAMED.captures_iter(line));
    let found = all.find(|found| found[1].eq_ignore_ascii_case(name))?;
    let number = found[2].trim_end_matches("/100").parse().ok();
    number.filter(|&number| number <= 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(answer: &str, count: usize) -> Vec<(usize, u8, u8)> {
        let scores = read(answer, count).into_iter();
        scores.map(|(n, s)| (n, s.confidence, s.impact)).collect()
    }

    #[test]
    fn scores_are_read_as_models_write_them() {
        let answer = "I looked.\r\n```\r\nCLAIM 1\r\nConfidence: 90\r\nImpact: 70/100\r\nExcuse: none\r\n```\r\n\
                      ### Claim 3: confidence 5, impact=10\n**CLAIM #2**\n- **Impact:** 1\n- **Confidence:** 2%\n";
        assert_eq!(numbers(answer, 3), [(0, 90, 70), (1, 2, 1), (2, 5, 10)]);
        assert_eq!(read(answer, 3)[&0].excuse, None);
        assert_eq!(numbers("Confidence: 80\nImpact: 50", 1), [(0, 80, 50)]);
    }

    #[test]
    fn a_number_off_the_scale_is_no_score() {
        for bad in ["101", "0.9", "8/10", "high", "-5"] {
            let answer = format!("CLAIM 1\nConfidence: {bad}\nImpact: 50");
            assert_eq!(numbers(&answer, 1), [], "{bad}");
        }
        assert_eq!(numbers("CLAIM 4\nConfidence: 9\nImpact: 9", 3), []);
    }
}
