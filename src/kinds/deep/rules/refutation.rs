//! Reads a refuter's answer, and decides what it does to the claim.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::form::{AT, QUOTE, REASON, quotes_the_task};
use super::place::near;
use crate::contract::fields::{Fields, Labels};
use crate::contract::records::{self, choice};
use crate::contract::{Citation, Code};
use crate::model::finding::Finding;
use crate::sys::text::shorten;

const LABELS: &Labels = &[
    ("verdict", &["verdict"]),
    ("fact", &["fact"]),
    ("wrong test", &["test is wrong"]),
    AT,
    QUOTE,
    REASON,
];

const WORDS: [(&str, Word); 3] = [
    ("stands", Word::Stands),
    ("depends", Word::Depends),
    ("refuted", Word::Refuted),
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
        Word::Depends => (said.fields.given("fact"))
            .map(|fact| Fate::Plausible(format!("depends on: {}", brief(&fact))))
            .ok_or_else(|| "DEPENDS needs `Fact:`, naming what you could not check".to_owned()),
        Word::Refuted if finding.proof.result.reproduced() => {
            Ok(said.against_a_failing_test(finding, code, spec)?)
        }
        Word::Refuted => {
            let reason = said.fields.get("reason").unwrap_or_default();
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
        let (mut places, mut fault) = (Vec::new(), "it cites none".to_owned());
        for citation in Citation::all(&self.fields, "at") {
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

    /// Refutes a reproduced claim only if the refuter quotes something that shows its test to be wrong.
    fn against_a_failing_test(
        &self,
        finding: &Finding,
        code: &dyn Code,
        spec: Option<&str>,
    ) -> Result<Fate> {
        let mut shown = false;
        for cited in Citation::all(&self.fields, "at") {
            // The faulted line is no evidence of its own intent.
            let at = cited.locate_as_evidence(&finding.at.path, code)?;
            shown |= quotes_the_task(&cited, spec) || at.is_ok_and(|at| !near(&at, &finding.at, 0));
        }
        Ok(match self.fields.given("wrong test") {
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
    let fields = records::read_one(answer, LABELS).fields;
    let words: Vec<Option<Word>> = fields.all("verdict").map(|v| choice(&v, &WORDS)).collect();
    match words[..] {
        [Some(word), ..] if words.iter().all(|other| *other == Some(word)) => {
            Ok(Said { word, fields })
        }
        _ => Err(
            "it needs one verdict: `VERDICT: STANDS`, `VERDICT: DEPENDS` or \
                  `VERDICT: REFUTED`"
                .to_owned(),
        ),
    }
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
            "```\r\n**Verdict:** stands\r\nAt: 3\r\n```",
            "## Verdict\nStands\n\nQuote: `limit = size + 1`",
        ] {
            assert_eq!(fate(answer), confirmed, "{answer}");
        }
        let plausible = Fate::Plausible("depends on: the proxy strips it".to_owned());
        assert_eq!(
            fate("VERDICT: DEPENDS\nFact: the proxy strips it"),
            Ok(plausible)
        );
        assert!(matches!(fate("Verdict: refuted."), Ok(Fate::Refuted(_))));
    }

    #[test]
    fn a_verdict_without_its_evidence_goes_back() {
        for answer in [
            "VERDICT: STANDS",
            "VERDICT: STANDS\nAt: app.py:3\nQuote: invented()",
            "VERDICT: DEPENDS\nFact: none",
            "VERDICT: STANDS\nAt: app.py:3\nVERDICT: REFUTED",
            "Verdict: unsure",
            "It stands.",
        ] {
            assert!(fate(answer).is_err(), "{answer}");
        }
    }
}
