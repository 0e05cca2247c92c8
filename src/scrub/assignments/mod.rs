//! Values given to a name that says "secret", in code, configuration, commands and prose.

mod later_lines;
mod link;
mod nearby;
mod unquoted;

use std::ops::Range;

use super::files::listed;
use super::hit::Hit;
use super::lines::Line;
use super::literal;
use super::names::{self, Class};
use super::{placeholder, values};
use later_lines::{Awaited, Manifest};
use link::Link;
use unquoted::Assignment;

const LONGEST_NAME: usize = 120;
/// An unquoted value is judged by this much of it, which keeps `key=key=…` linear.
const JUDGED_BYTES: usize = 256;
#[derive(Default)]
pub struct Assignments {
    awaited: Option<(Awaited, String, Class)>,
    manifest: Manifest,
}

impl Assignments {
    /// Reads the name around the keyword at `at`. Returns how far the line is now dealt with.
    pub fn read_name(&mut self, line: &Line, at: usize, hits: &mut Vec<Hit>) -> usize {
        let body = line.body;
        let span = name_around(body, at);
        let name = &body[span.clone()];
        if name.len() > LONGEST_NAME || placeholder::has_kind_at(body, span.start) {
            return span.end;
        }
        let Some((link, value_at)) = link::after(body, span.clone()) else {
            self.note_field(body, span.clone());
            nearby::read(line, span.clone(), hits);
            return span.end;
        };
        let quoted = literal::quoted(body, value_at).filter(|_| link != Link::Element);
        let needs_quotes = link == Link::Quoted
            || (link == Link::Loose
                && !body[..value_at].ends_with(" is ")
                && !body[..value_at].ends_with(" is: "));
        if quoted.is_none() && needs_quotes {
            nearby::read(line, span.clone(), hits);
            return span.end;
        }
        let Some(class) = names::classify(name) else {
            return span.end;
        };
        let class = weaken(class, link, name);
        if matches!(link, Link::Equals | Link::Colon | Link::Element) {
            self.await_value(body, &body[value_at..], name, class);
        }
        let assignment = Assignment {
            line,
            name,
            name_at: span.start,
            class,
            link,
        };
        let quoted = quoted.map(|first| match link {
            Link::Equals => second_of_pair(body, span.start, &first).unwrap_or(first),
            _ => first,
        });
        let (value, is_literal) = match quoted {
            Some(value) => (value.clone(), !closes_a_string(body, span.start, value)),
            None => assignment.unquoted(value_at),
        };
        let Some(mut hit) = is_literal
            .then(|| judge(line, value, name, class))
            .flatten()
        else {
            nearby::read(line, span.clone(), hits);
            return span.end;
        };
        if hit.range.start == value_at
            && hit.range.len() > JUDGED_BYTES / 2
            && link != Link::Element
        {
            hit.range.end = literal::bare(body, hit.range.end, b"&;").end;
        }
        let end = hit.range.end;
        hits.push(hit);
        end
    }
}

/// In `user, password = "app", "…"` the name's value is the second.
fn second_of_pair(body: &str, name_at: usize, first: &Range<usize>) -> Option<Range<usize>> {
    let rest = body.get(first.end + 1..)?.strip_prefix(", ")?;
    let second = body[..name_at]
        .ends_with(", ")
        .then(|| literal::quoted(body, body.len() - rest.len()))??;
    (second.end + 1 == body.trim_end().len()).then_some(second)
}

/// A loose link is weak evidence, unless the name is a variable's, as in `getenv("DB_PASSWORD", "x")`.
fn weaken(class: Class, link: Link, name: &str) -> Class {
    let is_explicit = (names::is_upper_snake(name) && name.contains('_'))
        || listed("setPassword", name.rsplit('.').next().unwrap_or(name));
    match link {
        Link::Loose if class == Class::Token => Class::Key,
        Link::Loose if !is_explicit => class.min(Class::Token),
        _ => class,
    }
}

fn judge(line: &Line, value: Range<usize>, name: &str, class: Class) -> Option<Hit<'static>> {
    let schemes = ["Bearer ", "Basic ", "Token ", "token "];
    let scheme = schemes
        .iter()
        .find(|scheme| line.body[value.clone()].starts_with(**scheme));
    let value = value.start + scheme.map_or(0, |scheme| scheme.len())..value.end;
    let class = if scheme.is_some() {
        class.min(Class::Token)
    } else {
        class
    };
    let text = &line.body[value.clone()];
    values::is_secret(text, name, class, line.file).then(|| {
        Hit::new(value, class.kind()).sure_if(values::is_convincing(text, class, line.file))
    })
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
