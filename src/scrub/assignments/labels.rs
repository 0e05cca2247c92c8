//! Values that follow a secret's name in prose, a comment or a directive, as in
//! `Password for the admin: VALUE` or `bindpw VALUE`.

use std::ops::Range;

use super::is_comment;
use crate::scrub::evidence::Evidence;
use crate::scrub::files::{Format, listed};
use crate::scrub::hit::Hit;
use crate::scrub::lines::Line;
use crate::scrub::look::Look;
use crate::scrub::names::{self, Class};
use crate::scrub::{literal, values};

/// How far a label reaches. These also bound how often one word is read.
const MOST_WORDS: usize = 7;
const MOST_BYTES: usize = 300;
/// Words after which a value is given.
const JOINTS: &str = "is was to = - – — → -> => / |";

pub fn read(line: &Line, name: Range<usize>) -> Option<Hit<'static>> {
    let body = line.body;
    let is_prose = line.file.format != Format::Code || is_comment(body);
    if !is_prose
        || body[..name.end].ends_with('.')
        || !body[name.end..].starts_with([' ', '\t', ':', '*', '`'])
    {
        return None;
    }
    let (word, body) = (
        &body[name.clone()],
        &body[..body.floor_char_boundary(name.end + MOST_BYTES)],
    );
    // `Login: admin / VALUE`
    let is_pair =
        (names::holds_account(word) || word == "admin") && body[name.end..].contains(" / ");
    let evidence = match is_pair {
        true => Evidence::new(Class::Password, Look::Mixed),
        false => Evidence::of_name(word).filter(|evidence| evidence.class > Class::Key)?,
    };
    let mut at = word_at(body, name.end).end;
    let mut previous = &body[name.end..at];
    for index in 0..MOST_WORDS {
        let word = word_at(body, literal::after_spaces(body, at));
        if word.is_empty() {
            return None;
        }
        let label = Label {
            line,
            name: name.clone(),
            evidence,
            is_next: index == 0,
        };
        if let Some(hit) = label.judge(previous, word.clone()) {
            return Some(hit);
        }
        // The word after a colon was the value, unless it is the account in `admin / VALUE`.
        let was_value = previous.ends_with([':', '=']) && !body[word.end..].starts_with(" / ");
        (previous, at) = (&body[word.clone()], word.end);
        if was_value || previous.ends_with(['.', ';']) {
            return None;
        }
    }
    None
}

fn word_at(body: &str, at: usize) -> Range<usize> {
    at..body[at..]
        .find([' ', '\t'])
        .map_or(body.len(), |length| at + length)
}

struct Label<'a> {
    line: &'a Line<'a>,
    name: Range<usize>,
    evidence: Evidence<'a>,
    /// Whether the word to judge is the first after the name.
    is_next: bool,
}

impl Label<'_> {
    fn judge(&self, previous: &str, word: Range<usize>) -> Option<Hit<'static>> {
        let body = self.line.body;
        let is_last = body[word.end..].bytes().all(|b| b" \t|\\*/->".contains(&b));
        let value = unwrapped(body, word.clone());
        let is_quoted = body[..value.start].ends_with(['`', '"', '\'']);
        let has_colon = previous.trim_end_matches(['*', '_']).ends_with(':');
        let is_joined = has_colon || listed(JOINTS, previous);
        let opens_line = body[..self.name.start].trim_start().is_empty();
        let is_note = previous == "="
            && !opens_line
            && body[self.name.clone()].chars().all(char::is_alphabetic)
            && value.end == word.end;
        let is_sentence = !has_colon && !is_note && !listed("- – — → ->", previous);
        // `password: SecretStr` declares a field.
        let is_field =
            opens_line && self.is_next && body[self.name.clone()].starts_with(char::is_lowercase);
        let is_directive =
            is_field && !has_colon && is_last && self.line.file.format == Format::Config;
        let least = match self.evidence.class {
            _ if !is_joined && !(self.is_next && (is_last || is_quoted)) => return None,
            Class::Password if is_directive || is_quoted => Look::Word,
            Class::Password if is_joined && is_last && !is_sentence && !(is_field && has_colon) => {
                Look::Word
            }
            Class::Password => Look::Mixed,
            // `kubectl get secret tls-2` only names one.
            _ if !is_joined && !values::is_random(&body[value.clone()]) => return None,
            _ => Look::Strong,
        };
        self.evidence.at_least(least).judge(self.line, value)
    }
}

/// Returns a word less its quotes, emphasis and closing punctuation.
fn unwrapped(body: &str, word: Range<usize>) -> Range<usize> {
    let text = body[word.clone()].trim_end_matches(['.', ',', ';', ')']);
    let value = literal::trimmed(body, word.start..word.start + text.len(), |c| {
        "`\"'*".contains(c)
    });
    let length = body[value.clone()]
        .find(['`', '"', '\''])
        .unwrap_or(value.len());
    value.start..value.start + length
}
