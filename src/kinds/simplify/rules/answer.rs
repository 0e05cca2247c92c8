//! The simplifier's answer as it was written. Nothing here is checked yet.

use crate::contract::Citation;
use crate::contract::answer::Answer;
use crate::contract::fields::says_none;
use crate::contract::records::{Form, Record};

pub const FORM: Form = Form {
    headers: &[
        ("remove", &["remove"]),
        ("also", &["also"]),
        ("long", &["long"]),
    ],
    fields: &[
        ("quote", &["quote", "code"]),
        ("summary", &["summary"]),
        ("existed", &["existed for"]),
        ("safe", &["safe because"]),
        ("replacement", &["replace with"]),
        ("concerns", &["concerns"]),
    ],
};

/// Lines to take out, and what goes in their place.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cut {
    pub at: Citation,
    /// Empty to delete the lines.
    pub replacement: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Written {
    /// The first is the removal itself; the rest are its `ALSO:` edits.
    pub cuts: Vec<Cut>,
    pub summary: Option<String>,
    pub existed_for: Option<String>,
    pub safe_because: Option<String>,
}

pub fn removals(answer: &Answer) -> Vec<Written> {
    let mut removals: Vec<Written> = Vec::new();
    for record in answer.records.iter().filter(|record| record.name != "long") {
        let mut at = Citation::parse(&record.value);
        at.quote = record.fields.get("quote");
        // "Also: mind the docs" is a remark.
        if record.name == "also" && at.path.is_none() && at.quote.is_none() {
            continue;
        }
        let mut removal = removals
            .pop_if(|_| record.name == "also")
            .unwrap_or_default();
        let tail = Some(at.tail.clone()).filter(|tail| !tail.is_empty());
        removal.summary = removal.summary.or(said(record, "summary")).or(tail);
        removal.existed_for = removal.existed_for.or(said(record, "existed"));
        removal.safe_because = removal.safe_because.or(said(record, "safe"));
        removal.cuts.push(Cut {
            at,
            replacement: replacement(record),
        });
        removals.push(removal);
    }
    removals
}

/// Returns each long file or function, with the concerns that are guessed to be mixed in it.
pub fn guesses(answer: &Answer) -> Vec<(Citation, String)> {
    let guess = |record: &Record| {
        Some((
            Citation::given(&record.value, None),
            said(record, "concerns")?,
        ))
    };
    answer.records_named("long").filter_map(guess).collect()
}

fn said(record: &Record, field: &str) -> Option<String> {
    let value = record.fields.get(field)?;
    Some(Vec::from_iter(value.split_whitespace()).join(" "))
}

/// Returns the fence after `Replace with:`, or else the code on that line and those below it.
fn replacement(record: &Record) -> Vec<String> {
    if let Some(lines) = record.fence_after("replacement") {
        return lines.to_vec();
    }
    // Without a fence, code ends at the first blank line.
    let lines = record.fields.lines("replacement").split(String::is_empty);
    match lines
        .into_iter()
        .find(|lines| !lines.is_empty())
        .unwrap_or_default()
    {
        // `None` is Python.
        [only] if only != "None" && (says_none(only) || only.eq_ignore_ascii_case("nothing")) => {
            Vec::new()
        }
        [only] => vec![only.trim_matches('`').to_owned()],
        lines => lines.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<Written> {
        removals(&Answer::parse_with(text, &FORM))
    }

    #[test]
    fn the_example_in_the_job_reads_back() {
        let example = crate::contract::prompt!("simplify")
            .split("````")
            .nth(1)
            .unwrap();
        let [plain, inlined] = read(example).try_into().unwrap();
        let at = &plain.cuts[0].at;
        assert_eq!((at.number(), at.last), (Some(12), Some(20)));
        assert!(plain.cuts[0].replacement.is_empty() && plain.existed_for.is_some());
        assert!(inlined.cuts[0].replacement.is_empty());
        assert_eq!(inlined.cuts[1].replacement, ["    return json.loads(text)"]);
    }

    #[test]
    fn dressing_and_closing_remarks_change_nothing() {
        let text = "Two things.\r\n\r\n### 1. **REMOVE:** `a b.py:3–4` — unused\r\n- **Existed for:** v1\r\n\
                    Replace with: nothing\r\n\r\nAlso see a.py:3\r\n\r\nLONG: big.py\r\nConcerns: a; b\r\n";
        let [removal] = read(text).try_into().unwrap();
        let [cut] = removal.cuts.try_into().unwrap();
        assert_eq!(
            (cut.at.path.as_deref(), cut.at.last),
            (Some("a b.py"), Some(4))
        );
        assert_eq!(removal.summary.as_deref(), Some("unused"));
        assert_eq!(removal.existed_for.as_deref(), Some("v1"));
        assert!(cut.replacement.is_empty());
        assert_eq!(guesses(&Answer::parse_with(text, &FORM))[0].1, "a; b");
    }

    #[test]
    fn code_that_starts_like_a_word_for_nothing_is_a_replacement() {
        let of = |code| {
            read(&format!("REMOVE: a.js:1\nReplace with: {code}"))[0].cuts[0]
                .replacement
                .clone()
        };
        for code in ["nothing = 1;", "nothing();", "None"] {
            assert_eq!(of(code), [code]);
        }
        assert!(of("nothing").is_empty());
    }

    #[test]
    fn a_findings_further_place_is_no_edit() {
        let text = "REMOVE: a.py:1\nQuote: x\n\nDEFECT: a.py:5\nActual: wrong\nAlso: b.py:2\n";
        assert_eq!(read(text)[0].cuts.len(), 1);
    }
}
