//! Turn 2: reads the Author's answer, and looks for each guard that it cites.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::contract::records::{self, Form, Record, choice};
use crate::contract::{Citation, Code};
use crate::model::change::Side;
use crate::model::finding::Location;
use crate::syntax::{is_prose, is_test_path, same_code};

const FORM: Form = Form {
    headers: &[("scenario", &["scenario"])],
    fields: &[
        ("guard", &["guard"]),
        ("quote", &["quote"]),
        ("why", &["why", "reason"]),
        ("fix", &["fix"]),
    ],
};
const COMMENT_OPENERS: [&str; 7] = ["//", "# ", "/*", "* ", "-- ", "\"\"\"", "<!--"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stance {
    Guarded,
    Conceded,
    Minor,
}

/// What the Author says of one scenario.
#[derive(Debug, PartialEq, Eq)]
pub enum Plea {
    Guard { cited: Citation, why: String },
    Concession { fix: String, minor: bool },
}

/// A plea once code has checked it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Defence {
    Guarded {
        guard: Location,
        why: String,
    },
    /// Why what was cited is no guard.
    Unfounded(String),
    /// The only guard offered is the accused code itself, so it is one word against another.
    Disputed(String),
    Conceded {
        fix: String,
        minor: bool,
    },
}

/// One plea for each scenario, in order. The error is worded to go back to the model.
pub fn parse(answer: &str, scenarios: usize) -> Result<Vec<Plea>, String> {
    let records = records::read(answer, &FORM);
    let mut pleas = Vec::new();
    for number in 1..=scenarios {
        let record = records.iter().rfind(|record| record.number == Some(number));
        let record = record.ok_or(format!("there is no line `SCENARIO {number}:`"))?;
        pleas.push(plea(record).map_err(|need| format!("scenario {number} needs {need}"))?);
    }
    Ok(pleas)
}

/// The error says what the record needs.
fn plea(record: &Record) -> Result<Plea, &'static str> {
    let stances = [
        ("guarded", Stance::Guarded),
        ("conceded", Stance::Conceded),
        ("minor", Stance::Minor),
    ];
    let stance = choice(&record.value, &stances);
    let stance = stance.ok_or("GUARDED, CONCEDED or MINOR right after its number")?;
    let fields = &record.fields;
    if stance != Stance::Guarded {
        return Ok(Plea::Concession {
            fix: fields.get("fix").ok_or("a `Fix:`")?,
            minor: stance == Stance::Minor,
        });
    }
    let cited = (fields.get("guard")).map(|place| Citation::given(&place, fields.get("quote")));
    let cited = cited.filter(|cited| cited.quote.is_some());
    Ok(Plea::Guard {
        cited: cited.ok_or("`Guard: path:line` with a `Quote:`")?,
        why: fields.get("why").unwrap_or_default(),
    })
}

/// Looks up the guard that a plea cites. `accused` is the code that the scenario cites.
pub fn check(plea: Plea, accused: &Location, code: &dyn Code) -> Result<Defence> {
    let (cited, why) = match plea {
        Plea::Concession { fix, minor } => return Ok(Defence::Conceded { fix, minor }),
        Plea::Guard { cited, why } => (cited, why),
    };
    let guard = match cited.locate_as_evidence(&accused.path, code)? {
        Ok(guard) => guard,
        Err(detail) => return Ok(Defence::Unfounded(detail)),
    };
    let lines = &guard.excerpt.lines;
    let is_accused = |line: &String| accused.excerpt.lines.contains(line);
    let text = code.text(guard.side, &guard.path)?.unwrap_or_default();
    Ok(match why_it_never_runs(&guard, text, accused) {
        Some(what) => Defence::Unfounded(format!("{}:{} is {what}", guard.path, guard.line)),
        None if (&guard.path, guard.line) == (&accused.path, accused.line)
            && lines.iter().all(is_accused) =>
        {
            Defence::Disputed(why)
        }
        None => Defence::Guarded { guard, why },
    })
}

fn why_it_never_runs(guard: &Location, text: &str, accused: &Location) -> Option<&'static str> {
    let is_comment = |line: &String| {
        let line = line.trim();
        line.is_empty() || COMMENT_OPENERS.iter().any(|mark| line.starts_with(mark))
    };
    let elsewhere = guard.path != accused.path;
    if guard.side == Side::Old {
        Some("removed by this change")
    } else if elsewhere && is_test_path(&guard.path) && !is_test_path(&accused.path) {
        Some("only a test")
    } else if elsewhere && is_prose(&guard.path) {
        Some("only documentation")
    } else if guard.excerpt.lines.iter().all(is_comment) || words_are_not_code(guard, text) {
        Some("only a comment")
    } else {
        None
    }
}

/// Whether the file's code is the same without the guard's words, as inside a docstring.
fn words_are_not_code(guard: &Location, text: &str) -> bool {
    let first = guard.line as usize;
    let cited = first..first + guard.excerpt.lines.len();
    let lines = (1..).zip(text.split_inclusive('\n'));
    let wordless = String::from_iter(lines.map(|(number, line)| match cited.contains(&number) {
        true => line.replace(char::is_alphanumeric, ""),
        false => line.to_owned(),
    }));
    wordless != text && same_code(&guard.path, text, &wordless) == Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pleas_are_read_however_they_are_dressed_and_ordered() {
        let answer = "```\r\n**Scenario 2: minor**\r\n- **Fix:** clamp it\r\n\r\n### Scenario #1 — guarded\r\nGuard: `a b.py:7` `if not x:`\r\nWhy: it returns\r\n```";
        let cited = Citation::given("`a b.py:7` `if not x:`", None);
        let (why, fix) = ("it returns".into(), "clamp it".into());
        assert_eq!(
            parse(answer, 2).unwrap(),
            [
                Plea::Guard { cited, why },
                Plea::Concession { fix, minor: true }
            ]
        );
    }

    #[test]
    fn a_skipped_scenario_an_unquoted_guard_and_a_bare_concession_go_back() {
        assert!(parse("SCENARIO 1: CONCEDED\nFix: lock it", 2).is_err());
        assert!(parse("SCENARIO 1: GUARDED\nGuard: a.py:3", 1).is_err());
        assert!(parse("SCENARIO 1: CONCEDED", 1).is_err());
        assert!(parse("SCENARIO 1: GUARDED\nFix: none is needed", 1).is_err());
        assert!(parse("", 1).is_err());
    }

    #[test]
    fn the_stance_is_one_of_three_words_and_a_remark_does_not_change_it() {
        let guards = |stance: &str| {
            let answer = format!("SCENARIO 1: {stance}\nGuard: a.py:3\nQuote: if x:\nFix: none");
            Some(matches!(parse(&answer, 1).ok()?[0], Plea::Guard { .. }))
        };
        assert_eq!(
            guards("GUARDED, so there is nothing to concede"),
            Some(true)
        );
        assert_eq!(guards("CONCEDED, as only the read is guarded"), Some(false));
        for words in ["", "not guarded; conceded", "guarded reads race"] {
            assert_eq!(guards(words), None, "{words}");
        }
    }

    #[test]
    fn the_example_in_the_job_reads_back() {
        let pleas = parse(crate::contract::prompt!("debate-author"), 2).unwrap();
        assert!(matches!(
            pleas[..],
            [Plea::Guard { .. }, Plea::Concession { minor: false, .. }]
        ));
    }
}
