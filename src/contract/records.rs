//! Reads the forms that a job dictates: records that open with a keyword and hold labelled fields.
//!
//! ```text
//! SCENARIO 2: CONCEDED        the keyword, a number and a value
//! Fix: return early           a field
//! ```
//!
//! Dressing such as bold, bullets and wrapping fences is ignored. Meaning is never guessed: a value
//! is one of a closed set, or the answer goes back.

use lazy_regex::regex;

use super::blocks::{self, Block};
use super::fields::{Fields, Labels, field_of, undecorated};
use super::{repair, test_file};
use crate::model::claim::TestFile;

/// The records that an answer may hold.
#[derive(Debug, Clone, Copy, Default)]
pub struct Form {
    /// Each kind of record, with the lower-case keywords that open it.
    pub headers: &'static Labels,
    pub fields: &'static Labels,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// Its name among the form's headers.
    pub name: &'static str,
    /// The number after the keyword.
    pub number: Option<usize>,
    /// The rest of its first line.
    pub value: String,
    pub fields: Fields,
    fences: Vec<Fence>,
}

#[derive(Debug, PartialEq, Eq)]
struct Fence {
    /// The last field that was opened before it.
    field: Option<&'static str>,
    language: String,
    lines: Vec<String>,
}

/// Returns the answer's records in order. Whatever comes before the first is left out.
pub fn read(answer: &str, form: &Form) -> Vec<Record> {
    let blocks = blocks::scan(answer, &|line| form.header(line).is_some());
    let mut records = Vec::new();
    for chunk in blocks.chunk_by(|_, next| form.opened_by(next).is_none()) {
        if let Some(record) = form.opened_by(&chunk[0]) {
            records.push(record.with_body(&chunk[1..], form.fields));
        }
    }
    records
}

/// Reads an answer that is one record with no header.
pub fn read_one(answer: &str, labels: &Labels) -> Record {
    let is_field = |line: &str| field_of(line, labels).is_some();
    Record::default().with_body(&blocks::scan(answer, &is_field), labels)
}

/// Returns the option that `value` opens with, in any letter case. A remark may follow it after
/// punctuation, or after a space if the option is in capitals: "guarded reads race" is no choice.
pub fn choice<T: Copy>(value: &str, options: &[(&str, T)]) -> Option<T> {
    let value = undecorated(value.trim_start()).trim_start_matches(['"', '\'']);
    for &(spelling, option) in options {
        let Some(rest) = after_keyword(value, spelling) else {
            continue;
        };
        let is_closed = regex!(r#"^[*_`"']*(?:[ \t]*(?:$|[\n,;:.!()\]|–—])|\s+--?\s)"#);
        let is_shouted = !value[..spelling.len()].contains(char::is_lowercase);
        if is_closed.is_match(rest) || (is_shouted && rest.starts_with(' ')) {
            return Some(option);
        }
    }
    None
}

/// Returns what follows `keyword` at the start of `text`. Spaces, `-` and `_` count as the same.
fn after_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(keyword.len())?;
    let plain = |byte: u8| match byte {
        b'-' | b'_' => b' ',
        other => other.to_ascii_lowercase(),
    };
    let is_same = start.bytes().map(plain).eq(keyword.bytes().map(plain));
    is_same.then_some(rest)
}

impl Form {
    /// Returns the record that a line opens, with no body yet.
    pub(super) fn header(&self, line: &str) -> Option<Record> {
        let shape = regex!(
            r"(?x)^ (?: [\ \#]* (?<number>[0-9]{1,6}) )? [*_`]* (?: \s*\([^()]*\)[*_]* )?
              (?: \s*$ | \s*[:：–—] | \.[*_]*(?:\s|$) | \s+-\s | (?<space>\s) ) (?: (?:\*+|_+) (?:\s|$) )?"
        );
        let text = undecorated(line);
        for &(name, keywords) in self.headers {
            for keyword in keywords {
                let Some(rest) = after_keyword(text, keyword) else {
                    continue;
                };
                let Some(found) = shape.captures(rest) else {
                    continue;
                };
                // The same words open sentences: "Claim 2 is the worst".
                let is_shouted = !text[..keyword.len()].contains(char::is_lowercase);
                if found.name("space").is_some() && !is_shouted {
                    continue;
                }
                let value = rest[found.get_match().end()..].trim();
                return Some(Record {
                    name,
                    number: found.name("number").and_then(|n| n.as_str().parse().ok()),
                    value: value.trim_end_matches("**").trim_end().to_owned(),
                    ..Record::default()
                });
            }
        }
        None
    }

    fn opened_by(&self, block: &Block) -> Option<Record> {
        match block {
            Block::Text(line) => self.header(line),
            _ => None,
        }
    }
}

impl Record {
    pub(super) fn with_body(mut self, body: &[Block], labels: &Labels) -> Self {
        let mut field = None;
        for block in body {
            match block {
                Block::Text(line) => field = field_of(line, labels).map(|(name, _)| name).or(field),
                Block::Quoted(_) => {}
                Block::Fenced { language, lines } => self.fences.push(Fence {
                    field: field.take(),
                    language: (*language).to_owned(),
                    lines: lines.iter().map(|&line| line.to_owned()).collect(),
                }),
            }
        }
        self.fields = Fields::gather(body, labels);
        self
    }

    /// The value and the unlabelled lines below it, without their bullets.
    pub fn items(&self) -> Vec<&str> {
        let below = self.fields.loose.iter();
        let below = below.map(
            |line| match regex!(r"^\s*(?:[-*+•]|[0-9]+[.)])\s+").find(line) {
                Some(bullet) => line[bullet.end()..].trim(),
                None => line.trim(),
            },
        );
        let items = std::iter::once(self.value.as_str()).chain(below);
        items.filter(|item| !item.is_empty()).collect()
    }

    /// The lines of the fence that follows a field's label, exactly as written.
    pub fn fence_after(&self, field: &str) -> Option<&[String]> {
        let fence = self
            .fences
            .iter()
            .find(|fence| fence.field == Some(field))?;
        Some(&fence.lines)
    }

    /// The first fence that holds a test, known by the path comment on its first line.
    pub fn test(&self) -> Option<TestFile> {
        let mut others = self.fences.iter().filter(|fence| fence.diff().is_none());
        others.find_map(|fence| test_file::from_fence(&fence.borrowed()))
    }

    /// Its `diff` blocks as one diff. Hunks with no file header are taken to be about `path:line`.
    pub fn repair(&self, path: &str, line: u32) -> Option<String> {
        let diffs = self.fences.iter().filter_map(Fence::diff);
        let diff: String = diffs
            .map(|diff| repair::completed(&diff, path, line))
            .collect();
        (!diff.is_empty()).then_some(diff)
    }
}

impl Fence {
    fn borrowed(&self) -> Vec<&str> {
        self.lines.iter().map(String::as_str).collect()
    }

    fn diff(&self) -> Option<String> {
        repair::from_fence(&self.language, &self.borrowed())
    }
}
