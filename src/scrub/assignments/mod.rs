//! Values given to a name that says "secret", in code, configuration, commands and prose.

mod blocks;
mod labels;
mod link;
mod manifest;
mod unquoted;

use std::ops::Range;

use super::evidence::judge;
use super::files::{Format, listed};
use super::hit::Hit;
use super::lines::{Line, Lines};
use super::literal;
use super::names::{self, Class};
use super::placeholder;
use blocks::Blocks;
use link::Link;
use manifest::Manifest;
use unquoted::Assignment;

const LONGEST_NAME: usize = 120;
/// An unquoted value is judged by this much of it, which keeps `key=key=…` linear.
const JUDGED_BYTES: usize = 256;

#[derive(Default)]
pub struct Assignments {
    blocks: Blocks,
    manifest: Manifest,
}

impl Assignments {
    /// Returns true while a name on an earlier line speaks for the next.
    pub fn is_open(&self) -> bool {
        self.blocks.is_open()
    }

    /// Reads `line` as the value of a name on an earlier line. Call it first, on every line.
    pub fn read_continuation(&mut self, line: &Line, following: &Lines, hits: &mut Vec<Hit>) {
        hits.extend(self.blocks.read(line));
        hits.extend(self.manifest.read(line, following));
    }

    /// Reads the name around the keyword at `at`. Returns how far the line is now dealt with.
    pub fn read_name(&mut self, line: &Line, at: usize, hits: &mut Vec<Hit>) -> usize {
        let body = line.body;
        let span = name_around(body, at);
        let name = &body[span.clone()];
        if name.len() > LONGEST_NAME || placeholder::has_kind_at(body, span.start) {
            return span.end;
        }
        let Some((link, value_at)) = link::after(body, span.clone()) else {
            self.blocks.open_for(line, span.clone());
            hits.extend(labels::read(line, span.clone()));
            return span.end;
        };
        let quoted = literal::quoted(body, value_at).filter(|_| link != Link::Element);
        let needs_quotes = link == Link::Quoted
            || (link == Link::Loose
                && !body[..value_at].ends_with(" is ")
                && !body[..value_at].ends_with(" is: "));
        if quoted.is_none() && needs_quotes {
            self.blocks.open_for(line, span.clone());
            hits.extend(labels::read(line, span.clone()));
            return span.end;
        }
        let Some(class) = names::classify(name) else {
            return span.end;
        };
        let class = weaken(class, link, name);
        // In code, `if token:` heads no value.
        let is_key = line.file.format != Format::Code
            || body[..span.start].bytes().all(|b| b" \t\"'".contains(&b));
        if matches!(link, Link::Equals | Link::Element) || (link == Link::Colon && is_key) {
            self.blocks.open_under(line, &body[value_at..], name, class);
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
            hits.extend(labels::read(line, span.clone()));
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

/// Returns the class that a name has through `link`. A loose link is weak evidence, unless the name
/// is a constant's or a setter's.
fn weaken(class: Class, link: Link, name: &str) -> Class {
    let method = name.rsplit('.').next().unwrap_or(name);
    let first = names::words(method).next().unwrap_or_default();
    let is_explicit = (names::is_upper_snake(name) && name.contains('_'))
        || (class == Class::Password && (listed("set with", first) || name.starts_with('.')));
    match link {
        Link::Loose if class == Class::Token => Class::Key,
        Link::Loose if !is_explicit => class.min(Class::Token),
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
