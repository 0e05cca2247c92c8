//! Reads a scorer's answer: two numbers a claim, and perhaps an excuse.

use std::collections::BTreeMap;

use lazy_regex::regex_captures;
use serde::{Deserialize, Serialize};

use super::excuses::Excuse;
use super::form::{AT, QUOTE, REASON};
use crate::contract::Citation;
use crate::contract::fields::Fields;
use crate::contract::records::{self, Form, choice};

const FORM: Form = Form {
    headers: &[("claim", &["claim"])],
    fields: &[
        ("confidence", &["confidence"]),
        ("impact", &["impact"]),
        ("latent", &["latent"]),
        ("excuse", &["excuse"]),
        ("test", &["test"]),
        AT,
        QUOTE,
        REASON,
    ],
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub confidence: u8,
    pub impact: u8,
    /// Whether it is a race, or a trap that no caller has fallen into yet.
    pub is_latent: bool,
    pub excuse: Option<Excuse>,
    pub reason: Option<String>,
}

/// Returns the scores, by index among the `count` claims. A claim whose record is outside the form
/// is left out, and so is scored again.
pub fn read(answer: &str, count: usize) -> BTreeMap<usize, Score> {
    let mut scores = BTreeMap::new();
    for record in records::read(answer, &FORM) {
        let number = record.number.or_else(|| record.value.parse().ok());
        if let Some(number) = number.filter(|number| (1..=count).contains(number))
            && let Some(score) = score(&record.fields)
        {
            scores.insert(number - 1, score);
        }
    }
    scores
}

fn score(fields: &Fields) -> Option<Score> {
    let excuse = match fields.given("excuse") {
        Some(said) if choice(&said, &[("none", ())]).is_none() => {
            let cited = Citation::all(fields, "at").into_iter().next();
            Some(Excuse::read(&said, cited, fields.get("test").as_deref())?)
        }
        _ => None,
    };
    let latent = [
        ("race", true),
        ("trap", true),
        ("no", false),
        ("none", false),
    ];
    Some(Score {
        confidence: percentage(&fields.get("confidence")?)?,
        impact: percentage(&fields.get("impact")?)?,
        is_latent: (fields.given("latent")).map_or(Some(false), |said| choice(&said, &latent))?,
        excuse,
        reason: fields.get("reason"),
    })
}

/// Reads a whole number from 0 to 100. "0.9" and "8/10" are on some other scale.
fn percentage(value: &str) -> Option<u8> {
    let (_, number) = regex_captures!(r"^[*`]*([0-9]{1,3})(?:/100|%)?[*`]*\.?(?:$|\s)", value)?;
    number.parse().ok().filter(|&number| number <= 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(answer: &str, count: usize) -> Vec<(usize, u8, u8)> {
        let scores = read(answer, count).into_iter();
        scores.map(|(n, s)| (n, s.confidence, s.impact)).collect()
    }

    #[test]
    fn scores_are_read_however_they_are_dressed() {
        let answer = "I looked.\r\n```\r\nCLAIM 1\r\nConfidence: 90\r\nImpact: 70/100\r\nExcuse: none\r\n```\r\n\
                      **CLAIM #2**\n- **Impact:** 1 (cosmetic)\n- **Confidence:** 2%\nLatent: Trap\n";
        assert_eq!(numbers(answer, 3), [(0, 90, 70), (1, 2, 1)]);
        let scores = read(answer, 3);
        assert!(scores[&0].excuse.is_none() && !scores[&0].is_latent && scores[&1].is_latent);
    }

    #[test]
    fn a_value_outside_the_form_is_no_score() {
        for bad in [
            "101",
            "0.9",
            "8/10",
            "high",
            "-5",
            "9\nExcuse: unlikely",
            "9\nLatent: maybe",
        ] {
            let answer = format!("CLAIM 1\nConfidence: {bad}\nImpact: 50");
            assert_eq!(numbers(&answer, 1), [], "{bad}");
        }
        assert_eq!(numbers("CLAIM 4\nConfidence: 9\nImpact: 9", 3), []);
    }

    #[test]
    fn the_example_in_the_job_reads_back() {
        let form = crate::contract::prompt!("deep/scorer-answer");
        let scores = read(form.split("```").nth(1).unwrap(), 3);
        assert!(!scores[&0].is_latent && scores[&1].is_latent);
        assert!(matches!(scores[&2].excuse, Some(Excuse::Silenced(Some(_)))));
    }
}
