//! The matcher's job: pairs of claims about the same code, and its word on each.

use serde::{Deserialize, Serialize};

use super::wording::Wording;
use crate::contract::prompt;
use crate::contract::records::{self, Form, choice};
use crate::model::finding::Finding;
use crate::review::material::fence;
use crate::sys::text::{count, shorten};

pub const ROLE: &str = "matcher";

const FIELD_CHARS: usize = 600;

const FORM: Form = Form {
    headers: &[("pair", &["pair"])],
    fields: &[("why", &["why", "reason"]), ("verdict", &["verdict"])],
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    Different,
    Unsure,
}

pub fn brief(pairs: &[(&Wording, &Finding)]) -> String {
    let mut text = format!("## {} to compare\n\n", count(pairs.len(), "pair"));
    for (number, (earlier, finding)) in (1..).zip(pairs) {
        text += &format!(
            "### Pair {number}\n\nThe code, with the cited lines marked:\n\n{}The earlier claim:\n\n{}The new claim:\n\n{}",
            fence("code", &code(finding)),
            fence("claim", &claim(earlier)),
            fence("claim", &claim(&Wording::of(finding))),
        );
    }
    text + prompt!("matcher")
}

fn code(finding: &Finding) -> String {
    let (at, excerpt) = (&finding.at, &finding.at.excerpt);
    let parts = [
        ("  ", &excerpt.before),
        ("> ", &excerpt.lines),
        ("  ", &excerpt.after),
    ];
    let lines = parts
        .iter()
        .flat_map(|(mark, lines)| lines.iter().map(move |line| format!("\n{mark}{line}")));
    format!("{}:{}{}", at.path, at.line, lines.collect::<String>())
}

fn claim(wording: &Wording) -> String {
    let fields = [
        ("Summary", Some(&wording.summary)),
        ("Expected", wording.expected.as_ref()),
        ("Actual", wording.actual.as_ref()),
        ("Reproducer", wording.reproducer.as_ref()),
    ];
    let line = |(label, text): (&str, Option<&String>)| {
        Some(format!("{label}: {}\n", shorten(text?, FIELD_CHARS)))
    };
    fields.into_iter().filter_map(line).collect()
}

/// The verdict on each of `pairs`, or why the answer must go back.
pub fn read(answer: &str, pairs: usize) -> Result<Vec<Verdict>, String> {
    let records = records::read(answer, &FORM);
    let mut verdicts = Vec::new();
    for number in 1..=pairs {
        let about_it = records
            .iter()
            .filter(|record| record.number == Some(number));
        let said = Vec::from_iter(about_it.flat_map(|record| record.fields.all("verdict")));
        let [said] = &said[..] else {
            return Err(format!("`PAIR {number}` needs exactly one `Verdict:`"));
        };
        verdicts.push(verdict(said).ok_or(format!(
            "the verdict on pair {number} must be `same`, `different` or `unsure`, with nothing after it"
        ))?);
    }
    Ok(verdicts)
}

/// `same` hides a finding, so it counts only when it stands alone: a remark may be a doubt.
fn verdict(said: &str) -> Option<Verdict> {
    let options = [
        ("same", Verdict::Same),
        ("different", Verdict::Different),
        ("unsure", Verdict::Unsure),
    ];
    let line = said.lines().next()?;
    let is_alone = line
        .trim_matches(['*', '`', '"', '.', ' '])
        .eq_ignore_ascii_case("same");
    choice(line, &options).filter(|verdict| *verdict != Verdict::Same || is_alone)
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Different, Same, Unsure};
    use super::*;

    #[test]
    fn verdicts_are_read_however_they_are_dressed() {
        assert_eq!(
            read(prompt!("matcher"), 3),
            Ok(vec![Different, Same, Unsure])
        );
        let dressed = "Here:\r\n### Pair 2\r\n- **Verdict:** `SAME`.\r\n\r\nPAIR 1:\r\nVerdict: different, I think";
        assert_eq!(read(dressed, 2), Ok(vec![Different, Same]));
    }

    #[test]
    fn doubt_is_never_read_as_the_same() {
        for unusable in [
            "PAIR 1\nVerdict: same\nPAIR 1\nVerdict: different",
            "PAIR 1\nVerdict: same line, another bug",
            "PAIR 1\nVerdict: same, probably",
            "PAIR 1\nVerdict: same?",
            "PAIR 9\nVerdict: same",
            "They look the same to me.",
            "",
        ] {
            assert!(read(unusable, 1).is_err(), "{unusable}");
        }
    }
}
