//! Turn 2: reads the Author's answer, and looks for each guard that it cites.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::contract::Code;
use crate::contract::blocks::{self, Block};
use crate::contract::citation::Citation;
use crate::contract::fields::{Fields, Labels, undecorated};
use crate::model::change::Side;
use crate::model::finding::Location;
use crate::syntax::{is_test_path, same_code};

#[rustfmt::skip]
const LABELS: &Labels = &[
    ("guard", &["guard", "type", "invariant", "location", "guarded by"]),
    ("quote", &["quote", "code", "quoted code"]),
    ("why", &["why", "reason", "because", "explanation"]),
    ("fix", &["fix", "smallest guard", "smallest fix", "proposed guard", "proposed fix"]),
    ("stance", &["verdict", "stance", "answer", "response"]),
    ("impact", &["impact"]),
];
const COMMENT_OPENERS: [&str; 7] = ["//", "# ", "/*", "* ", "-- ", "\"\"\"", "<!--"];
const PROSE_ENDINGS: [&str; 4] = [".md", ".rst", ".txt", ".adoc"];

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:scenario|finding|defect|s)\s*#?([0-9]{1,3})\b(.*)").expect("it is valid")
});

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
    let blocks = blocks::scan(answer, &|line| HEADER.is_match(undecorated(line)));
    let records: Vec<&[Block]> = blocks.chunk_by(|_, next| header(next).is_none()).collect();
    let plea_for = |number: usize| {
        let mut numbered = records.iter().filter_map(|record| {
            let (found, rest) = header(&record[0])?;
            (found == number).then_some((rest, &record[1..]))
        });
        let unnumbered = (scenarios == 1 && records.len() == 1).then_some(("", &blocks[..]));
        let Some((rest, body)) = numbered.next_back().or(unnumbered) else {
            return Err(format!("there is no line `SCENARIO {number}:`"));
        };
        plea(rest, &Fields::gather(body, LABELS)).ok_or(format!(
            "scenario {number} needs either `Guard: path:line` with a `Quote:`, or CONCEDED with a `Fix:`"
        ))
    };
    (1..=scenarios).map(plea_for).collect()
}

fn header<'a>(block: &Block<'a>) -> Option<(usize, &'a str)> {
    let Block::Text(line) = block else {
        return None;
    };
    let found = HEADER.captures(undecorated(line))?;
    Some((found[1].parse().ok()?, found.get(2)?.as_str()))
}

fn plea(heading: &str, fields: &Fields) -> Option<Plea> {
    let field = |name| fields.get(name).unwrap_or_default();
    let stance = field("stance");
    let said = format!("{heading} {stance} {}", field("impact")).to_lowercase();
    let words: Vec<&str> = said.split(|c: char| !c.is_alphabetic()).collect();
    let says = |stems: &[&str]| {
        words.iter().enumerate().any(|(at, word)| {
            let denied = words[at.saturating_sub(2)..at].contains(&"not");
            !denied && stems.iter().any(|stem| word.starts_with(stem))
        })
    };
    let minor = says(&["minor", "polish"]);
    let guard = fields.get("guard");
    let mut pleaded = [heading, &stance].into_iter().filter_map(pleads_guarded);
    let is_guarded = pleaded.next() == Some(true) && pleaded.all(|guarded| guarded);
    if !is_guarded && (minor || says(&["concede"]) || guard.is_none()) {
        let fix = fields.get("fix").or(guard)?;
        return Some(Plea::Concession { fix, minor });
    }
    Some(Plea::Guard {
        cited: Citation::parse(&guard?, fields.get("quote"))?,
        why: fields.get("why").unwrap_or_default(),
    })
}

/// The first stance that opens a clause is the plea; what follows it is a remark.
fn pleads_guarded(text: &str) -> Option<bool> {
    static STANCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(?:^|[:,;.()—–]|\s-)[\s*_`]*(?:(guarded)|concede|minor|polish)")
            .expect("it is valid")
    });
    Some(STANCE.captures(text)?.get(1).is_some())
}

/// `accused` is the code that the scenario cites.
pub fn check(plea: Plea, accused: &Location, code: &dyn Code) -> Result<Defence> {
    let (cited, why) = match plea {
        Plea::Concession { fix, minor } => return Ok(Defence::Conceded { fix, minor }),
        Plea::Guard { cited, why } => (cited, why),
    };
    let guard = match cited.locate(code)? {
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
    } else if elsewhere && PROSE_ENDINGS.iter().any(|end| guard.path.ends_with(end)) {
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
        let cited = Citation::parse("a b.py:7", Some("if not x:".into())).unwrap();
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
    fn a_remark_after_the_stance_does_not_reverse_it() {
        let guards = |stance: &str| {
            let answer = format!("SCENARIO 1: {stance}\nGuard: a.py:3\nQuote: if x:\nFix: none");
            matches!(parse(&answer, 1).unwrap()[0], Plea::Guard { .. })
        };
        assert!(guards("GUARDED, so there is nothing to concede"));
        assert!(!guards("CONCEDED, as only the read is guarded"));
        assert!(!guards("not guarded; conceded"));
        assert!(!guards("isn't guarded, conceded"));
        assert!(!guards("the write is never guarded\nVerdict: CONCEDED"));
        assert!(!guards("guarded reads race\nVerdict: CONCEDED"));
        assert!(guards(
            "no rows - GUARDED, nothing to concede\nImpact: minor"
        ));
    }
}
