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
/// Marks after which a value is given, and words after which one may be.
const DASHES: &str = "- – — → ->";
const JOINTS: &str = "is was to = => / |";
const QUOTES: [char; 3] = ['`', '"', '\''];

pub fn read(line: &Line, name: Range<usize>) -> Option<Hit<'static>> {
    let body = &line.body[..line.body.floor_char_boundary(name.end + MOST_BYTES)];
    let (word, rest) = (&body[name.clone()], &body[name.end..]);
    let is_prose = line.file.format != Format::Code || is_comment(body);
    if !is_prose || word.ends_with('.') || !rest.starts_with([' ', '\t', ':', '*', '`']) {
        return None;
    }
    // `Login: admin / VALUE`
    let evidence = match rest.contains(" / ") && (names::holds_account(word) || word == "admin") {
        true => Evidence::new(Class::Password, Look::Mixed),
        false => Evidence::of_name(word).filter(|evidence| evidence.class > Class::Key)?,
    };
    let opens_line = body[..name.start].trim_start().is_empty();
    let mut previous = word_at(body, name.end);
    for index in 0..MOST_WORDS {
        let next = word_at(body, literal::after_spaces(body, previous.end));
        let (joint, value) = (&body[previous], unwrapped(body, next.clone()));
        let is_last = body[next.end..].bytes().all(|b| b" \t|\\*/->".contains(&b));
        let is_quoted =
            body[..value.start].ends_with(QUOTES) && body[value.end..].starts_with(QUOTES);
        let has_colon = joint.trim_end_matches(['*', '_']).ends_with(':');
        let is_joined = has_colon || listed(DASHES, joint) || listed(JOINTS, joint);
        // `password: SecretStr` declares a field, and `password VALUE` is a directive.
        let is_field = opens_line && index == 0 && word.starts_with(char::is_lowercase);
        let is_given = match joint {
            _ if is_field => !has_colon && line.file.format == Format::Config,
            "=" => !opens_line && word.chars().all(char::is_alphabetic) && value.end == next.end,
            _ => has_colon || listed(DASHES, joint),
        };
        let least = match evidence.class {
            _ if !is_joined && !(index == 0 && (is_last || is_quoted)) => None,
            Class::Password if is_quoted || (is_given && is_last) => match index {
                0 => Some(Look::Identifier),
                _ => Some(Look::Word),
            },
            Class::Password => Some(Look::Mixed),
            // `kubectl get secret tls-2` only names one.
            _ => (is_joined || values::is_random(&body[value.clone()])).then_some(Look::Strong),
        };
        if let Some(hit) = least.and_then(|least| evidence.at_least(least).judge(line, value)) {
            return Some(hit);
        }
        // The word after a colon was the value, unless it is the account in `admin / VALUE`.
        let was_value = joint.ends_with([':', '=']) && !body[next.end..].starts_with(" / ");
        if was_value || next.is_empty() || body[next.clone()].ends_with(['.', ';']) {
            break;
        }
        previous = next;
    }
    None
}

fn word_at(body: &str, at: usize) -> Range<usize> {
    let length = body[at..].find([' ', '\t']);
    at..length.map_or(body.len(), |length| at + length)
}

/// Returns a word less its quotes, emphasis and closing punctuation.
fn unwrapped(body: &str, word: Range<usize>) -> Range<usize> {
    let end = word.start
        + body[word.clone()]
            .trim_end_matches(['.', ',', ';', ')'])
            .len();
    let value = literal::trimmed(body, word.start..end, |c| c == '*' || QUOTES.contains(&c));
    value.start..value.start + body[value.clone()].find(QUOTES).unwrap_or(value.len())
}
