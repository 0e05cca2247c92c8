//! Values that stand on a later line than the name that marks them as secret.

use std::ops::Range;

use super::{Assignments, LONGEST_NAME, judge};
use crate::scrub::files::{Format, listed};
use crate::scrub::hit::Hit;
use crate::scrub::lines::{Line, Lines, Role};
use crate::scrub::literal::{self, after_spaces};
use crate::scrub::names::{self, Class};
use crate::scrub::values;

/// The keys of a pair of fields, one for a name and one for its value.
const NAME_FIELDS: &str = "name key ParameterKey";
const VALUE_FIELDS: &str = "value default string ParameterValue";

/// A name whose value is on the lines after it.
#[derive(Debug, Clone)]
pub enum Awaited {
    /// `password =`, and a string, a list's items or a `value` field on the next lines.
    Literal,
    /// `- name: DB_PASSWORD`, and `value: …` on the next lines: two, where a diff changes it.
    ValueField,
    /// `password: |`, and the lines indented further than this.
    Block(usize),
    /// `variable "db_password" {`, and its `default` before the block ends.
    Default,
}

impl Assignments {
    pub fn awaits_value(&self) -> bool {
        self.awaited.is_some()
    }

    /// Reads `line` as the value of a name on an earlier line. Call it first, on every line.
    pub fn read_continuation(&mut self, line: &Line, following: &Lines, hits: &mut Vec<Hit>) {
        if line.role != Role::Content {
            self.awaited = None;
        }
        let body = line.body;
        if let Some((awaited, name, class)) = &self.awaited {
            let indent = after_spaces(body, 0);
            let (value, goes_on) = match *awaited {
                Awaited::Literal => {
                    let is_mixed = |value: &Range<usize>| values::is_mixed(&body[value.clone()]);
                    let quoted_or_text = |value: &Range<usize>| {
                        line.file.format != Format::Code
                            || body[..value.start].ends_with(['"', '\''])
                    };
                    let item = indent + 2 * usize::from(body[indent..].starts_with("- "));
                    let value = lone_value(line, item)
                        .or_else(|| value_field(body).filter(is_mixed).filter(quoted_or_text));
                    (value.clone(), value.is_some())
                }
                Awaited::ValueField => {
                    let value = value_field(body);
                    (value.clone(), value.is_some())
                }
                Awaited::Block(outer) if indent <= outer => (None, body.trim().is_empty()),
                Awaited::Block(_) => (Some(literal::to_line_end(body, indent)), true),
                Awaited::Default => (default_value(body), !body.starts_with('}')),
            };
            hits.extend(value.and_then(|value| judge(line, value, name, *class)));
            if !goes_on {
                self.awaited = None;
            }
        }
        hits.extend(self.manifest.read(line, following));
    }

    pub(super) fn await_value(&mut self, body: &str, rest: &str, name: &str, class: Class) {
        let rest = rest.trim_end();
        // A list or an object under such a name more often holds rules about the secret.
        let class = match rest {
            "[" => Class::Key,
            "{" => class.min(Class::Token),
            _ => class,
        };
        let awaited = match rest {
            "" | "(" | "\\" | "[" | "{" => Awaited::Literal,
            "|" | "|-" | "|+" | ">" | ">-" => {
                Awaited::Block(body.len() - body.trim_start_matches([' ', '-']).len())
            }
            _ => return,
        };
        self.awaited = Some((awaited, name.to_owned(), class));
    }

    /// Notes `name: DB_PASSWORD` or `variable "db_password" {`, whose value is a field below.
    pub(super) fn note_field(&mut self, body: &str, span: Range<usize>) {
        if body.len() > 2 * LONGEST_NAME {
            return;
        }
        let awaited = if &body[..span.start] == "variable \"" && body.trim_end().ends_with('{') {
            Awaited::Default
        } else if field(body).is_some_and(|(key, value)| listed(NAME_FIELDS, key) && value == span)
        {
            Awaited::ValueField
        } else {
            return;
        };
        let name = &body[span];
        if let Some(class) = names::classify(name) {
            self.awaited = Some((awaited, name.to_owned(), class));
        }
    }
}

/// Follows Kubernetes manifests, where everything in a Secret's data is secret.
#[derive(Default)]
pub struct Manifest {
    is_secret: bool,
    in_data: bool,
}

impl Manifest {
    fn read(&mut self, line: &Line, following: &Lines) -> Option<Hit<'static>> {
        let body = line.body;
        if line.role == Role::FileHeader {
            *self = Self::default();
        }
        if self.in_data && line.role == Role::Content && is_nested(body) {
            let whole = || literal::to_line_end(body, after_spaces(body, 0));
            let value = field(body).map_or_else(whole, |(_, value)| value);
            // A Secret holds host names and ports too, which are no secret elsewhere.
            let echoes = values::is_mixed(&body[value.clone()]);
            return judge(line, value, "", Class::Secret).map(|hit| hit.echoing_if(echoes));
        }
        self.in_data = false;
        match body.as_bytes().trim_ascii_end() {
            b"stringData:" => self.in_data = true,
            b"data:" => self.in_data = self.is_secret || secret_kind_follows(following.clone()),
            b"kind: Secret" => self.is_secret = true,
            [b'k', b'i', b'n', b'd', b':', ..] | b"---" => self.is_secret = false,
            _ => {}
        }
        None
    }
}

/// Tools sort a manifest's keys, which puts `kind` after `data`.
fn secret_kind_follows(mut lines: Lines) -> bool {
    let is_passed = |line: &Line| {
        line.role == Role::Content && (is_nested(line.body) || line.body.starts_with("immutable:"))
    };
    lines
        .find(|line| !is_passed(line))
        .is_some_and(|line| line.body.trim_end() == "kind: Secret")
}

fn is_nested(body: &str) -> bool {
    body.is_empty() || body.starts_with([' ', '\t', '#'])
}

/// The string in Terraform's `default = "…"`.
fn default_value(body: &str) -> Option<Range<usize>> {
    let value = body
        .trim_start()
        .strip_prefix("default")?
        .trim_start()
        .strip_prefix('=')?;
    literal::quoted(body, after_spaces(body, body.len() - value.len()))
}

fn value_field(body: &str) -> Option<Range<usize>> {
    let (key, value) = field(body)?;
    listed(VALUE_FIELDS, key).then_some(value)
}

/// The key and value of a line that is one field, in YAML, JSON or XML.
fn field(body: &str) -> Option<(&str, Range<usize>)> {
    if let Some((tag, rest)) = body
        .trim_start()
        .strip_prefix('<')
        .and_then(|rest| rest.split_once('>'))
    {
        let at = body.len() - rest.len();
        return Some((tag, at..at + rest.find("</")?));
    }
    let colon = body.find(':')?;
    let key = body[..colon].trim_matches([' ', '\t', '-', '"']);
    let at = after_spaces(body, colon + 1);
    Some((
        key,
        literal::quoted(body, at).unwrap_or_else(|| literal::to_line_end(body, at)),
    ))
}

/// The value that makes up a whole line: a string, or outside code a word with digits in it.
fn lone_value(line: &Line, at: usize) -> Option<Range<usize>> {
    let body = line.body;
    let value = literal::quoted(body, at).or_else(|| {
        let word = literal::bare(body, at, b":=(<");
        (line.file.format != Format::Code && values::is_mixed(&body[word.clone()])).then_some(word)
    })?;
    let is_docstring = body[at..].starts_with("\"\"\"");
    (!is_docstring
        && body[value.end..]
            .bytes()
            .all(|b| b"\"'`,;) +\\".contains(&b)))
    .then_some(value)
}
