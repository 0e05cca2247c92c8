//! Values that directly follow a name that says "secret", in code, configuration and prose.
//!
//! These are read from the raw line, so they are found in text that is cut off or badly quoted.

mod labels;
mod link;
mod unquoted;

use std::ops::Range;

use super::evidence::Evidence;
use super::files::listed;
use super::hit::Hit;
use super::lines::Line;
use super::look::Look;
use super::names::{self, Class};
use super::{literal, placeholder};
use link::Link;
use unquoted::Assignment;

pub use unquoted::is_expression;

const LONGEST_NAME: usize = 120;
/// An unquoted value is judged by this much of it, which keeps `key=key=…` linear.
const JUDGED_BYTES: usize = 256;

/// Reads the name around the keyword at `at`. Returns how far the line is now dealt with.
pub fn read(line: &Line, at: usize, hits: &mut Vec<Hit>) -> usize {
    let span = name_around(line.body, at);
    if span.len() > LONGEST_NAME || placeholder::has_kind_at(line.body, span.start) {
        return span.end;
    }
    if let Some(hit) = assigned(line, span.clone()) {
        let end = hit.range.end;
        hits.push(hit);
        return end;
    }
    hits.extend(labels::read(line, span.clone()));
    span.end
}

/// Returns the secret that the name at `span` is given.
fn assigned(line: &Line, span: Range<usize>) -> Option<Hit<'static>> {
    let (body, name) = (line.body, &line.body[span.clone()]);
    let (link, value_at) = link::after(body, span.clone())?;
    let quoted = literal::quoted(body, value_at).filter(|_| link != Link::Element);
    let needs_quotes = matches!(link, Link::Quoted | Link::Compared)
        || (link == Link::Loose
            && !body[..value_at].ends_with(" is ")
            && !body[..value_at].ends_with(" is: "));
    if quoted.is_none() && needs_quotes {
        return None;
    }
    let class = weaken(names::classify(name)?, link, name);
    let value = match quoted {
        Some(value) if closes_a_string(body, span.start, value.clone()) => return None,
        Some(first) if link == Link::Equals => {
            second_of_pair(body, span.start, &first).unwrap_or(first)
        }
        Some(value) => value,
        None => {
            let name_at = span.start;
            let assignment = Assignment {
                line,
                name,
                name_at,
                class,
                link,
            };
            let (value, is_literal) = assignment.unquoted(value_at);
            is_literal.then_some(value)?
        }
    };
    let least = Look::Other;
    let mut hit = Evidence { name, class, least }.judge(line, value)?;
    if hit.range.start == value_at && hit.range.len() > JUDGED_BYTES / 2 && link != Link::Element {
        hit.range.end = literal::bare(body, hit.range.end, b"&;").end;
    }
    Some(hit)
}

/// In `user, password = "app", "…"` the name's value is the second.
fn second_of_pair(body: &str, name_at: usize, first: &Range<usize>) -> Option<Range<usize>> {
    let rest = body.get(first.end + 1..)?.strip_prefix(", ")?;
    let second = body[..name_at]
        .ends_with(", ")
        .then(|| literal::quoted(body, body.len() - rest.len()))??;
    (second.end + 1 == body.trim_end().len()).then_some(second)
}

/// Returns the class that a name has through `link`. A loose link is weak evidence, unless the name
/// is a constant's or a setter's, or a password is compared.
fn weaken(class: Class, link: Link, name: &str) -> Class {
    let method = name.rsplit('.').next().unwrap_or(name);
    let first = names::words(method).next().unwrap_or_default();
    let is_explicit = (names::is_upper_snake(name) && name.contains('_'))
        || (class == Class::Password && (listed("set with", first) || name.starts_with('.')));
    match link {
        Link::Compared if class == Class::Password => class,
        Link::Loose | Link::Compared if class <= Class::Pass => Class::Key,
        Link::Loose | Link::Compared if !is_explicit => class.min(Class::Token),
        _ => class,
    }
}

fn name_around(body: &str, at: usize) -> Range<usize> {
    let in_name = |b: &&u8| b.is_ascii_alphanumeric() || b"_-.".contains(b);
    let (before, after) = body.as_bytes().split_at(at);
    at - before.iter().rev().take_while(in_name).count()
        ..at + after.iter().take_while(in_name).count()
}

/// In `"password: " + value + "!"`, the quote after the name ends a string and starts none.
fn closes_a_string(body: &str, name_at: usize, value: Range<usize>) -> bool {
    let Some(quote @ (b'"' | b'\'' | b'`')) =
        value.start.checked_sub(1).map(|at| body.as_bytes()[at])
    else {
        return false;
    };
    let text = &body[value.clone()];
    let goes_on_as_code = text.starts_with([' ', ',', ')', '+', ';', '.', ']', '}', '%', '>'])
        || value.end == body.len();
    let from = name_at.saturating_sub(JUDGED_BYTES);
    let earlier = body.as_bytes()[from..value.start - 1]
        .iter()
        .filter(|&&b| b == quote)
        .count();
    goes_on_as_code && earlier % 2 == 1 && !body[..value.start].ends_with("\"\"\"")
}

pub fn is_comment(body: &str) -> bool {
    let body = body[..body.floor_char_boundary(JUDGED_BYTES)].trim_start();
    ["#", "//", "/*", "* ", "-- "]
        .iter()
        .any(|start| body.starts_with(start))
}
