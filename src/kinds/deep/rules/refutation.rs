//! Reads a refuter's answer, and decides what it does to the claim.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::form::{self, AT, Citation, QUOTE, REASON, plain_words};
use super::place::near;
use crate::contract::Code;
use crate::contract::fields::{Fields, Labels, label_of, undecorated};
use crate::model::finding::Finding;
use crate::sys::text::shorten;

const LABELS: &Labels = &[
    ("verdict", &["verdict", "answer", "result"]),
    ("fact", &["fact", "depends on", "depends", "unknown"]),
    (
        "wrong test",
        &[
            "test is wrong",
            "wrong test",
            "test wrong",
            "the test is wrong",
        ],
    ),
    AT,
    QUOTE,
    REASON,
];

const REASON_CHARS: usize = 600;

/// Each holds the reason to show.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Confirmed(String),
    Plausible(String),
    Refuted(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Word {
    Stands,
    Depends,
    Refuted,
}

struct Said {
    word: Word,
    /// What follows the word on its line.
    rest: String,
    fields: Fields,
}

/// The inner error goes back to the refuter.
pub fn judge(
    answer: &str,
    finding: &Finding,
    code: &dyn Code,
    spec: Option<&str>,
) -> Result<Result<Fate, String>> {
    let said = match read(answer) {
        Ok(said) => said,
        Err(reason) => return Ok(Err(reason)),
    };
    Ok(match said.word {
        Word::Stands => said.lines(finding, code)?.map(|lines| {
            let reason = said.fields.get("reason").map(|text| brief(&text));
            Fate::Confirmed(reason.map_or(lines.clone(), |why| format!("{lines}: {why}")))
        }),
        Word::Depends => form::given(&said.fields, "fact")
            .or_else(|| said.rest.contains(' ').then(|| said.rest.clone()))
            .map(|fact| Fate::Plausible(format!("depends on: {}", brief(&fact))))
            .ok_or_else(|| "DEPENDS needs `Fact:`, naming what you could not check".to_owned()),
        Word::Refuted if finding.proof.result.reproduced() => {
            Ok(said.against_a_failing_test(finding, code, spec)?)
        }
        Word::Refuted => {
            let reason = said.fields.get("reason").unwrap_or(said.rest);
            Ok(Fate::Refuted(match &*reason {
                "" => "the refuter was not convinced".to_owned(),
                reason => brief(reason),
            }))
        }
    })
}

impl Said {
    /// The places it cites that are really there, or why there are none.
    fn lines(&self, finding: &Finding, code: &dyn Code) -> Result<Result<String, String>> {
        let mut cited = Citation::all(&self.fields);
        if cited.is_empty() && self.rest.contains(':') {
            cited.push(Citation::parse(&self.rest, None));
        }
        let (mut places, mut fault) = (Vec::new(), "it cites none".to_owned());
        for citation in cited {
            match citation.locate(&finding.at.path, code)? {
                Ok(at) => places.push(format!("{}:{}", at.path, at.line)),
                Err(why) => fault = why,
            }
        }
        Ok(match places.is_empty() {
            true => Err(format!(
                "STANDS needs the lines that show it, as `At: path:line` and `Quote:`, and {fault}"
            )),
            false => Ok(places.join(", ")),
        })
    }

    /// An argument does not outweigh a test that fails, unless it shows the test to be wrong.
    fn against_a_failing_test(
        &self,
        finding: &Finding,
        code: &dyn Code,
        spec: Option<&str>,
    ) -> Result<Fate> {
        let mut shown = false;
        for cited in Citation::all(&self.fields)
            .iter()
            .filter(|c| c.quote.is_some())
        {
            // The faulted line is no evidence of its own intent.
            let at = cited.locate(&finding.at.path, code)?;
            shown |= cited.is_from(spec) || at.is_ok_and(|at| !near(&at, &finding.at, 0));
        }
        Ok(match form::given(&self.fields, "wrong test") {
            Some(why) if shown => {
                Fate::Refuted(format!("its test expects the wrong thing: {}", brief(&why)))
            }
            _ => Fate::Confirmed(
                "its test fails; the refuter objected, but did not show the test to be wrong"
                    .to_owned(),
            ),
        })
    }
}

fn read(answer: &str) -> Result<Said, String> {
    let blocks = form::scan(answer, LABELS, &|line| verdict(line).is_some());
    let mut verdicts = form::spoken(&blocks).filter_map(verdict);
    let fields = Fields::gather(&blocks, LABELS);
    let below_its_label = || leading_word(&fields.get("verdict")?);
    let (word, rest) = verdicts.next().or_else(below_its_label).ok_or(
        "it has no verdict; write `VERDICT: STANDS`, `VERDICT: DEPENDS` or `VERDICT: REFUTED`",
    )?;
    if verdicts.any(|(other, _)| other != word) {
        return Err("it gives two different verdicts; give one".to_owned());
    }
    Ok(Said { word, rest, fields })
}

/// A verdict after its label, or by itself in capitals or on a line of its own.
fn verdict(line: &str) -> Option<(Word, String)> {
    if let Some(("verdict", value)) = label_of(line).as_ref().map(|(l, v)| (&**l, v)) {
        return leading_word(value);
    }
    let line = undecorated(line);
    let shouted = line.chars().take(6).all(|c| c.is_ascii_uppercase());
    leading_word(line).filter(|(_, rest)| shouted || rest.is_empty())
}

fn leading_word(text: &str) -> Option<(Word, String)> {
    let text = undecorated(text);
    let (first, rest) = text.split_at(
        text.find(|c: char| !c.is_alphabetic())
            .unwrap_or(text.len()),
    );
    let word = match &*plain_words(first) {
        "stands" | "confirmed" => Word::Stands,
        "depends" | "plausible" => Word::Depends,
        // Mere doubt refutes.
        "refuted" | "unsure" | "uncertain" | "doubtful" | "unproven" => Word::Refuted,
        _ => return None,
    };
    let rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
    let rest = rest.strip_prefix("on ").unwrap_or(rest);
    Some((word, rest.trim().to_owned()))
}

fn brief(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    shorten(&words.join(" "), REASON_CHARS).into_owned()
}

#[cfg(test)]
mod tests {
    use super::super::specimens::{change, finding};
    use super::*;
    use crate::contract::DiffOnly;

    fn fate(answer: &str) -> Result<Fate, String> {
        let code = DiffOnly::new(change("app.py", 3, "-limit = size\n+limit = size + 1\n"));
        judge(answer, &finding(3, "x", "correctness"), &code, None).unwrap()
    }

    #[test]
    fn verdicts_are_read_as_models_write_them() {
        let confirmed = Ok(Fate::Confirmed("app.py:3".to_owned()));
        for answer in [
            "VERDICT: STANDS\nAt: app.py:9\nQuote: limit = size + 1",
            "```\r\n**Verdict:** confirmed\r\nLines: 3\r\n```",
            "STANDS: app.py:3",
            "## Verdict\nStands\n\nQuote: `limit = size + 1`",
        ] {
            assert_eq!(fate(answer), confirmed, "{answer}");
        }
        let plausible = Fate::Plausible("depends on: the proxy strips it".to_owned());
        assert_eq!(fate("DEPENDS on the proxy strips it"), Ok(plausible));
        assert!(matches!(fate("Verdict: unsure"), Ok(Fate::Refuted(_))));
    }

    #[test]
    fn a_verdict_without_its_evidence_goes_back() {
        for answer in [
            "VERDICT: STANDS",
            "VERDICT: STANDS\nAt: app.py:3\nQuote: invented()",
            "VERDICT: DEPENDS\nFact: none",
            "VERDICT: STANDS\nAt: app.py:3\nVERDICT: REFUTED",
            "Confirmed bugs are rare.",
        ] {
            assert!(fate(answer).is_err(), "{answer}");
        }
    }
}
