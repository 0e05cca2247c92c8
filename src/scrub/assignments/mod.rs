//! Values given to a name that says "secret", in code, configuration, commands and prose.

mod link;

use std::ops::Range;

use super::files::{Format, listed};
use super::hit::Hit;
use super::lines::{Line, Role};
use super::literal::{self, after_spaces};
use super::names::{self, Class};
use super::{placeholder, values};
use link::Link;

const LONGEST_NAME: usize = 120;
const LONGEST_ELEMENT: usize = 4096;
/// An unquoted value is judged by this much of it, which keeps `key=key=…` linear.
const JUDGED_BYTES: usize = 256;
/// What follows `password:` in a declaration or a sentence.
const TYPES_AND_WORDS: &str = "int bool bytes any char varchar number object unknown never void self this \
    value val input data args config options params result env new await async function def lambda fn \
    not if the a an used see use set must should will can may string u8 i32 i64 u32 u64 f64 int32 int64 uint32 uint64";

/// A name whose value is on the lines after it.
#[derive(Debug, Clone)]
enum Awaited {
    /// `password =`, and a string on the next line.
    Literal,
    /// `- name: DB_PASSWORD`, and `value: …` on the next lines: two, where a diff changes it.
    ValueField,
    /// `password: |`, and the lines indented further than this.
    Block(usize),
    /// The `data:` of a Kubernetes Secret, and the fields indented further than this.
    Fields(usize),
}

#[derive(Default)]
pub struct Assignments {
    awaited: Option<(Awaited, String, Class)>,
    in_kubernetes_secret: bool,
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
            return span.end;
        };
        let quoted = literal::quoted(body, value_at).filter(|_| link != Link::Element);
        let needs_quotes = link == Link::Quoted
            || (link == Link::Loose
                && !body[..value_at].ends_with(" is ")
                && !body[..value_at].ends_with(" is: "));
        if quoted.is_none() && needs_quotes {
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
        let (value, is_literal) = match quoted {
            Some(value) => (value.clone(), !closes_a_string(body, span.start, value)),
            None => assignment.unquoted(value_at),
        };
        let Some(mut hit) = is_literal
            .then(|| judge(line, value, name, class))
            .flatten()
        else {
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

    /// Reads `line` as the value of a name on an earlier line. Call it first, on every line.
    pub fn read_continuation(&mut self, line: &Line, hits: &mut Vec<Hit>) {
        if line.role != Role::Content {
            self.awaited = None;
            self.in_kubernetes_secret &= line.role == Role::HunkHeader;
        }
        let body = line.body;
        if let Some((awaited, name, class)) = &self.awaited {
            let indent = after_spaces(body, 0);
            let (value, goes_on) = match *awaited {
                Awaited::Literal => {
                    let value = lone_value(line, indent);
                    (value.clone(), value.is_some())
                }
                Awaited::ValueField => {
                    let value = field(body).filter(|(key, _)| listed("value default", key));
                    (value.clone().map(|(_, value)| value), value.is_some())
                }
                Awaited::Block(outer) | Awaited::Fields(outer) if indent <= outer => {
                    (None, body.trim().is_empty())
                }
                Awaited::Block(_) => (Some(literal::to_line_end(body, indent)), true),
                Awaited::Fields(_) => (field(body).map(|(_, value)| value), true),
            };
            if let Some(hit) = value.and_then(|value| judge(line, value, name, *class)) {
                // A Secret holds host names and ports too, which are no secret elsewhere.
                let echoes = !name.is_empty() || values::is_mixed(&body[hit.range.clone()]);
                hits.push(hit.echoing_if(echoes));
            }
            if !goes_on {
                self.awaited = None;
            }
        }
        if let Some(kind) = body.strip_prefix("kind: ") {
            self.in_kubernetes_secret = kind.trim() == "Secret";
        } else if body == "stringData:" || (self.in_kubernetes_secret && body == "data:") {
            self.awaited = Some((Awaited::Fields(0), String::new(), Class::Secret));
        }
    }

    fn await_value(&mut self, body: &str, rest: &str, name: &str, class: Class) {
        let awaited = match rest.trim_end() {
            "" | "(" | "\\" => Awaited::Literal,
            "|" | "|-" | "|+" | ">" | ">-" => {
                Awaited::Block(body.len() - body.trim_start_matches([' ', '-']).len())
            }
            _ => return,
        };
        self.awaited = Some((awaited, name.to_owned(), class));
    }

    /// Notes `name: DB_PASSWORD` or `variable "db_password" {`, whose value is a field below.
    fn note_field(&mut self, body: &str, span: Range<usize>) {
        if body.len() > 2 * LONGEST_NAME {
            return;
        }
        let is_field =
            field(body).is_some_and(|(key, value)| listed("name key", key) && value == span);
        if let Some(class) = is_field
            .then(|| names::classify(&body[span.clone()]))
            .flatten()
        {
            self.awaited = Some((Awaited::ValueField, body[span].to_owned(), class));
        }
    }
}

struct Assignment<'a> {
    line: &'a Line<'a>,
    name: &'a str,
    name_at: usize,
    class: Class,
    link: Link,
}

impl Assignment<'_> {
    /// The unquoted value at `at`, and whether it is a literal and not code.
    fn unquoted(&self, at: usize) -> (Range<usize>, bool) {
        let body = self.line.body;
        let before = &body[..self.name_at];
        let in_query = before.ends_with(['?', '&']) || before.ends_with("&amp;");
        let in_list = before.ends_with(';') || before.ends_with("; ");
        let opens_line = before.len() < 200 && listed(" export ENV ARG -", before.trim());
        let stops: &[u8] = match self.link {
            Link::Element => return element_text(body, at),
            Link::ShellDefault => b"}",
            Link::Tight if in_query => b"&#;)<>",
            Link::Tight if !opens_line => b";",
            _ => b"",
        };
        let word = literal::bare(
            &body[..body.floor_char_boundary(at + JUDGED_BYTES)],
            at,
            stops,
        );
        let format = self.line.file.format;
        if opens_line
            && format >= Format::Config
            && self.link == Link::Colon
            && !body[at..].starts_with(['!', '&', '*', '[', '{', '#'])
        {
            let value = literal::to_line_end(body, at);
            let is_literal = !is_expression(&body[value.clone()]);
            return (value, is_literal);
        }
        let written = &body[word.clone()];
        let text = written.trim_end_matches([',', ';', ')', '}', '.']);
        let value = if text.contains(['(', '{']) {
            word.clone()
        } else {
            at..at + text.len()
        };
        let text = placeholder::without(&body[value.clone()]);
        let ends_line = body[word.end..]
            .trim_start()
            .chars()
            .next()
            .is_none_or(|c| c == '#');
        let ends_like_code = written.ends_with([',', ';', ')', '{']);
        let is_shell_like = match self.link {
            Link::ShellDefault => !text.starts_with(['?', '+']),
            Link::Word => {
                !text.starts_with(['-', '<', '['])
                    && (ends_line
                        || !values::is_wordy(&text)
                        || values::is_mixed(&text)
                        || body[word.end..].starts_with(" -"))
                    && !names::is_upper_snake(&text)
            }
            Link::Tight => {
                let in_string = in_query || in_list || self.name.starts_with('-');
                in_string
                    || (!ends_like_code
                        && (names::is_upper_snake(self.name)
                            || (opens_line && format != Format::Code)))
            }
            _ => false,
        };
        let is_literal = !is_expression(&text)
            && (is_shell_like
                || (format >= Format::Config
                    && opens_line
                    && !ends_like_code
                    && !text.starts_with(['!', '&', '*', '[', '{', '#']))
                || self.reads_as_literal(&text, opens_line && ends_line && !ends_like_code));
        (value, is_literal)
    }

    /// Whether a word that could be a variable is more likely a value.
    fn reads_as_literal(&self, text: &str, alone: bool) -> bool {
        let is_identifier = text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let is_sigil = text.starts_with(|c: char| !c.is_ascii_alphanumeric());
        if is_sigil && !values::is_random(text) || listed(TYPES_AND_WORDS, text) {
            return false;
        }
        let is_variable = is_identifier
            && (text.contains('_') || names::mentions_secret(text))
            && values::is_wordy(text);
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        if self.line.file.format == Format::Code && !is_comment(self.line.body) {
            let is_identifier_like = text.contains(['_', '.', ':', '<', '['])
                || (is_identifier && values::is_wordy(text) && digits < 3);
            let in_string = self.link == Link::Tight
                && self.name_at < 400
                && self.line.body[..self.name_at].matches(['"', '\'']).count() % 2 == 1;
            return values::is_mixed(text)
                && (in_string || (text.len() >= 8 && !is_identifier_like));
        }
        let is_word = self.link == Link::Colon
            && self.class == Class::Password
            && text
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
        values::is_random(text)
            || (values::is_mixed(text) && text.len() >= 6 && (!is_variable || digits >= 2))
            || (alone && is_word && !is_variable && self.line.file.format != Format::Code)
    }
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

/// A call, an index, a generic type or a dotted path.
fn is_expression(text: &str) -> bool {
    let text = text.trim_start_matches(['&', '*', '!', '@', '$', ':']);
    let in_path = |b: &u8| b.is_ascii_alphanumeric() || b"_.:?!->".contains(b);
    let (path, rest) = text.split_at(text.bytes().take_while(in_path).count());
    let is_dotted = (path.contains('.') || path.contains("::") || path.contains("->"))
        && path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && path.split(['.', ':', '>']).all(|part| {
            !values::is_random(part) && !part.starts_with(|c: char| c.is_ascii_digit())
        });
    let is_named = !path.is_empty()
        && (!values::is_mixed(path)
            || values::is_wordy(path)
            || path.len() <= 6 && rest.contains([')', ']', '>']));
    let is_applied = rest.starts_with(['(', '[', '<', '{']) && (is_dotted || is_named);
    is_applied || (is_dotted && rest.bytes().all(|b| !b.is_ascii_alphanumeric()))
}

pub fn is_comment(body: &str) -> bool {
    let body = body[..body.floor_char_boundary(JUDGED_BYTES)].trim_start();
    ["#", "//", "/*", "* ", "-- "]
        .iter()
        .any(|start| body.starts_with(start))
}

fn element_text(body: &str, at: usize) -> (Range<usize>, bool) {
    let (start, close) = if body[at..].starts_with("<![CDATA[") {
        (at + 9, b']')
    } else {
        (at, b'<')
    };
    let window = &body.as_bytes()[start..body.len().min(start + LONGEST_ELEMENT)];
    match memchr::memchr2(b'<', close, window) {
        Some(length) => (
            start..start + length,
            start > at || body[start + length..].starts_with("</"),
        ),
        None => (start..start, false),
    }
}

/// The key and value of a line that is one `key: value` field, in YAML or JSON.
fn field(body: &str) -> Option<(&str, Range<usize>)> {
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
