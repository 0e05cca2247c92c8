//! Reads what the test engineer adds to the contract: claims paired with tests, and set-up lines
//! that it suspects a test can do without.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Ground, regex};
use crate::contract::fields::{label_of, undecorated};
use crate::sys::text::{one_line, shorten};

const PAIR: &str = "`- the claim -> path/to/test_file::test_name`";

static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?xi) ^ (?: hollow(?:[-\x20]test)? | try[-\x20]without ) [*_`]* : [\s*`]*
          (?<path>[^`]+?) : (?<line>[0-9]{1,9})
          (?: [\s`(,—–-]* (?: (?:in|for)\s+`? )? (?: (?<file>[^\s`]+\.\w+):: )? (?<test>.*?) ) [\s`)*]* $",
    )
});

/// A set-up line, and the test that should fail without it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suspect {
    pub path: String,
    pub line: u32,
    pub test_path: Option<String>,
    pub test_name: Option<String>,
}

pub fn suspects(answer: &str) -> Vec<Suspect> {
    answer.lines().filter_map(suspect).collect()
}

pub fn without_suspects(answer: &str) -> String {
    let kept = answer.lines().filter(|line| suspect(line).is_none());
    kept.flat_map(|line| [line, "\n"]).collect()
}

fn suspect(line: &str) -> Option<Suspect> {
    let found = SUSPECT.captures(undecorated(line))?;
    // Without its file, whatever follows the place is a remark.
    let test_path = found.name("file").map(|file| file.as_str().to_owned());
    let name = found["test"].rsplit("::").next().unwrap_or_default();
    Some(Suspect {
        path: found["path"].trim_start_matches("./").to_owned(),
        line: found["line"].parse().ok()?,
        test_name: test_path.as_ref().map(|_| name.to_owned()),
        test_path,
    })
}

/// An all-clear's claims, each with its test as written. Empty if it says that there are none.
pub fn pairs(lines: &[String]) -> Result<Vec<Ground>, String> {
    let mut reader = Reader::default();
    lines.iter().for_each(|line| reader.read(line));
    if let Some(bare) = reader.pairs.iter().find(|pair| pair.evidence.is_empty()) {
        let claim = one_line(&shorten(&bare.subject, 120));
        return Err(format!(
            "the claim \"{claim}\" has no test; pair it as {PAIR}, or report a MISSING-TEST"
        ));
    }
    if reader.pairs.is_empty() && !reader.says_none {
        return Err(unpaired());
    }
    Ok(reader.pairs)
}

pub fn unpaired() -> String {
    format!("the all-clear pairs no claim with a test; under `Claims:`, list each as {PAIR}")
}

#[derive(Default)]
struct Reader {
    pairs: Vec<Ground>,
    under_claims: bool,
    says_none: bool,
}

impl Reader {
    fn read(&mut self, line: &str) {
        static HEADING: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\b(?:claims|coverage|pairs|behaviou?rs)\b"));
        static NONE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)^\W*(?:none|n/a)\b"));
        if line.starts_with('|') {
            return self.row(line);
        }
        if let Some(test) = line.strip_prefix("->") {
            return self.complete(test.trim());
        }
        let is_item = line.starts_with(|c: char| "-+•".contains(c) || c.is_ascii_digit())
            || line.starts_with("* ");
        let (label, value) = label_of(line).unwrap_or_default();
        match label.trim_end_matches(|c: char| c == ' ' || c.is_ascii_digit()) {
            "claim" => self.add(value, true),
            "test" | "tests" | "tested by" | "covered by" => self.complete(value),
            label if HEADING.is_match(label) && (!is_item || value.is_empty()) => {
                self.under_claims = true;
                self.says_none |= NONE.is_match(value);
                self.add(value, false);
            }
            label if label.contains("reviewed") || label.starts_with("categories") => {
                self.under_claims = false;
            }
            _ if self.under_claims && self.pairs.is_empty() && NONE.is_match(line) => {
                // A claim can start with the word too, and then it has a test.
                self.add(undecorated(line), false);
                self.says_none = self.pairs.is_empty();
            }
            _ => self.add(undecorated(line), self.under_claims && is_item),
        }
    }

    /// Text that `is_claim` counts even when no test can be told apart in it.
    fn add(&mut self, text: &str, is_claim: bool) {
        static SURE: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"^(.*)(?:→|->|=>|\b(?:covered|tested|pinned|verified) (?:by|in)\b:?|\b[Tt]est: )(.*)$",
            )
        });
        static LIKELY: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"^(.*?)(?:: | [—–-] | \()\s*(`?(?:[\w./@-]+\.\w+[:`)]|[Tt]est\w).*)$")
        });
        let (subject, evidence) = match SURE.captures(text).or_else(|| LIKELY.captures(text)) {
            Some(found) => (trimmed(&found[1]), trimmed(&found[2])),
            None if is_claim => (trimmed(text), String::new()),
            None => return,
        };
        match subject.is_empty() {
            true => self.complete(&evidence),
            false => self.pairs.push(Ground { subject, evidence }),
        }
    }

    /// Gives the last claim a test that stands on a line of its own.
    fn complete(&mut self, test: &str) {
        if let Some(pair) = self.pairs.last_mut() {
            pair.evidence = trimmed(&format!("{}, {test}", pair.evidence));
        }
    }

    fn row(&mut self, line: &str) {
        let cells: Vec<&str> = line.trim_matches(['|', ' ']).split('|').collect();
        if line.chars().all(|c| "|-: ".contains(c)) {
            // What stood above the rule was the table's header.
            self.pairs.pop();
        } else if let [subject, rest @ ..] = &cells[..] {
            self.pairs.push(Ground {
                subject: trimmed(subject),
                evidence: trimmed(&rest.join(" ")),
            });
        }
    }
}

fn trimmed(text: &str) -> String {
    text.trim_matches([' ', '\t', '*', ',', '—', '–', ':'])
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Ground>, String> {
        pairs(&Vec::from_iter(text.lines().map(str::to_owned)))
    }

    #[test]
    fn a_pair_is_read_however_it_is_written() {
        for text in [
            "Reviewed:\n- a.py\nClaims:\n- pages are full -> t.py::test_a",
            "Behavioral claims verified:\n1. pages are full → t.py::test_a",
            "Claim: pages are full\nTest: t.py::test_a",
            "Claims:\n- pages are full\n-> t.py::test_a",
            "- pages are full: t.py::test_a",
            "- pages are full — covered by t.py::test_a",
            "| Claim | Test |\n|---|---|\n| pages are full | t.py::test_a |",
        ] {
            let pair = Ground {
                subject: "pages are full".to_owned(),
                evidence: "t.py::test_a".to_owned(),
            };
            assert_eq!(read(text), Ok(vec![pair]), "{text}");
        }
    }

    #[test]
    fn a_claim_without_a_test_and_an_all_clear_without_claims_go_back() {
        let bare = read("Claims:\n- one -> t.py::test_a\n- pages are full");
        assert!(bare.unwrap_err().contains("\"pages are full\" has no test"));
        assert_eq!(read("Reviewed: a.py\nAll is tested."), Err(unpaired()));
        assert_eq!(read("Claims: none, since only comments change"), Ok(vec![]));
    }

    #[test]
    fn a_suspect_line_is_taken_out_of_the_answer() {
        let answer = "a\nHOLLOW: conftest.py:4 in t.py::C::test_a\n- **Hollow:** `t.py:9` (why)\n";
        assert_eq!(without_suspects(answer), "a\n");
        let [shared, own] = suspects(answer).try_into().unwrap();
        assert_eq!(shared.test_path.as_deref(), Some("t.py"));
        assert_eq!(shared.test_name.as_deref(), Some("test_a"));
        assert_eq!((&*own.path, own.line, own.test_name), ("t.py", 9, None));
    }
}
