//! Reads what the test engineer adds to the contract: claims paired with tests, and set-up lines
//! that it suspects a test can do without.

use lazy_regex::regex_captures;
use serde::{Deserialize, Serialize};

use super::Ground;
use crate::contract::Citation;
use crate::contract::answer::Answer;
use crate::contract::records::{Form, choice};
use crate::sys::text::{one_line, shorten};

pub const FORM: Form = Form {
    headers: &[("claims", &["claims"]), ("hollow", &["hollow"])],
    fields: &[],
};

const PAIR: &str = "`- the claim -> path/to/test_file::test_name`";

/// A set-up line, and the test that should fail without it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suspect {
    pub path: String,
    pub line: u32,
    pub test_path: Option<String>,
    pub test_name: Option<String>,
}

pub fn suspects(answer: &Answer) -> Vec<Suspect> {
    let lines = answer.records_named("hollow").flat_map(|r| r.items());
    lines.filter_map(suspect).collect()
}

fn suspect(line: &str) -> Option<Suspect> {
    let cited = Citation::parse(line);
    // Without its file, whatever follows the place is a remark.
    let test = regex_captures!(r"([^\s`(]+\.\w+)::(?:[^`]*::)?([^`]*[^`)*\s])", &cited.tail);
    Some(Suspect {
        line: cited.number()?,
        path: cited.path.as_ref()?.trim_start_matches("./").to_owned(),
        test_path: test.map(|(_, path, _)| path.to_owned()),
        test_name: test.map(|(_, _, name)| name.to_owned()),
    })
}

/// Returns an all-clear's claims, each with its test as written, or none for `Claims: none`.
pub fn pairs(answer: &Answer) -> Result<Vec<Ground>, String> {
    let items: Vec<&str> = answer
        .records_named("claims")
        .flat_map(|r| r.items())
        .collect();
    if items.is_empty() {
        return Err(unpaired());
    }
    let mut pairs = Vec::new();
    for item in &items {
        match regex_captures!(r"^(.*\S)\s*(?:->|→)\s*(\S.*)$", item) {
            Some((_, claim, test)) => pairs.push(Ground {
                subject: claim.trim_matches('*').to_owned(),
                evidence: test.trim_matches('*').to_owned(),
            }),
            None if items.len() == 1 && choice(item, &[("none", ())]).is_some() => {}
            None => {
                let claim = one_line(&shorten(item, 120));
                return Err(format!(
                    "the claim \"{claim}\" has no test; pair it on one line as {PAIR}, or report a MISSING-TEST"
                ));
            }
        }
    }
    Ok(pairs)
}

pub fn unpaired() -> String {
    format!("the all-clear pairs no claim with a test; under `Claims:`, list each as {PAIR}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Ground>, String> {
        pairs(&Answer::parse_with(text, &FORM))
    }

    #[test]
    fn a_pair_is_read_however_it_is_dressed() {
        for text in [
            "Reviewed:\n- a.py\nClaims:\n- pages are full -> t.py::test_a",
            "**Claims:**\r\n\r\n1. pages are full → t.py::test_a\r\n\r\nThat is all.",
            "Claims: pages are full -> t.py::test_a\nHOLLOW: t.py:3",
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
    fn a_suspect_line_may_name_its_test() {
        let answer = "a\nHOLLOW: conftest.py:4 in t.py::C::test_a\n- **Hollow:** `t.py:9` (why)\n";
        let [shared, own] = suspects(&Answer::parse_with(answer, &FORM))
            .try_into()
            .unwrap();
        assert_eq!(shared.test_path.as_deref(), Some("t.py"));
        assert_eq!(shared.test_name.as_deref(), Some("test_a"));
        assert_eq!((&*own.path, own.line, own.test_name), ("t.py", 9, None));
    }

    #[test]
    fn the_example_in_the_job_reads_back() {
        let example = crate::contract::prompt!("test-audit").split("```").nth(3);
        assert_eq!(read(example.unwrap()).map(|pairs| pairs.len()), Ok(2));
    }
}
