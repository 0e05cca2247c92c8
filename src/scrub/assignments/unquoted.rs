//! Where a value without quotes ends, and whether it is a literal or code.

use std::ops::Range;

use super::link::Link;
use super::{JUDGED_BYTES, is_comment};
use crate::scrub::files::{Format, listed};
use crate::scrub::lines::Line;
use crate::scrub::names::{self, Class};
use crate::scrub::{literal, placeholder, values};

const LONGEST_ELEMENT: usize = 4096;
/// Further into a line than this, quotes are not counted.
const LONGEST_LEAD: usize = 400;
/// What follows `password:` in a declaration or a sentence.
const TYPES_AND_WORDS: &str = "int bool bytes any char varchar number object unknown never void self this \
    value val input data args config options params result env new await async function def lambda fn \
    not if the a an used see use set must should will can may string u8 i32 i64 u32 u64 f64 int32 int64 uint32 uint64";

pub struct Assignment<'a> {
    pub line: &'a Line<'a>,
    pub name: &'a str,
    pub name_at: usize,
    pub class: Class,
    pub link: Link,
}

impl Assignment<'_> {
    /// The unquoted value at `at`, and whether it is a literal and not code.
    pub fn unquoted(&self, at: usize) -> (Range<usize>, bool) {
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
            let is_literal = !self.is_code(&body[value.clone()], true);
            return (value, is_literal);
        }
        if let Some(value) = self.passphrase(at) {
            return (value, true);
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
                in_query
                    || in_list
                    || self.name.starts_with('-')
                    || (before.ends_with('=') && self.is_outside_code())
                    || (!ends_like_code && self.is_among_pairs(word.end))
                    || (!ends_like_code
                        && (names::is_upper_snake(self.name)
                            || format >= Format::Config
                            || (opens_line && format != Format::Code)))
            }
            _ => false,
        };
        let is_setting = format >= Format::Config
            && opens_line
            && !ends_like_code
            && !text.starts_with(['!', '&', '*', '[', '{', '#']);
        let is_text = is_setting || (is_shell_like && self.is_outside_code());
        let is_literal = !self.is_code(&text, is_text)
            && (is_shell_like
                || is_setting
                || self.reads_as_literal(&text, opens_line && ends_line && !ends_like_code));
        (value, is_literal)
    }

    /// The several words that an INI or properties file gives to a name, as opposed to a command.
    fn passphrase(&self, at: usize) -> Option<Range<usize>> {
        let Line { body, file, .. } = *self.line;
        let is_entry = file.format >= Format::Config
            && (self.link == Link::Equals
                || (self.link == Link::Tight && !names::is_upper_snake(self.name)))
            && literal::after_spaces(body, 0) == self.name_at;
        if !is_entry {
            return None;
        }
        let value = literal::to_line_end(body, at);
        let text = body[value.clone()].split(" ;").next()?.trim_end();
        let is_passphrase = text.contains(' ')
            && !text.contains(['=', '$', '/', '|', ';', '\\', '(', '[', '{', '"'])
            && values::is_secret(text, self.name, self.class, file);
        is_passphrase.then(|| value.start..value.start + text.len())
    }

    /// Whether another `name=value` stands beside this one, as in a connection string.
    fn is_among_pairs(&self, end: usize) -> bool {
        let body = self.line.body;
        let before =
            &body[body.ceil_char_boundary(self.name_at.saturating_sub(JUDGED_BYTES))..self.name_at];
        let follows_pair = before
            .strip_suffix(' ')
            .and_then(|before| before.rsplit(' ').next()?.split_once('='))
            .is_some_and(|(key, value)| {
                !key.is_empty() && !value.is_empty() && !value.ends_with([',', '('])
            });
        let precedes_pair = match body.as_bytes()[end..] {
            [separator @ (b' ' | b';'), ref rest @ ..] => {
                let in_key = |b: &&u8| {
                    b.is_ascii_alphabetic() || **b == b'_' || (**b == b' ' && separator == b';')
                };
                let length = rest.iter().take_while(in_key).count();
                length > 0 && rest.get(length) == Some(&b'=')
            }
            _ => false,
        };
        (follows_pair || precedes_pair) && self.is_outside_code()
    }

    fn is_outside_code(&self) -> bool {
        self.line.file.format != Format::Code || self.is_in_string()
    }

    fn is_in_string(&self) -> bool {
        let before = &self.line.body[..self.name_at];
        before.len() < LONGEST_LEAD && before.matches(['"', '\'']).count() % 2 == 1
    }

    /// Where a word `is_text`, `Winter.Rain` is a password, and `var.db_password` still names one.
    fn is_code(&self, text: &str, is_text: bool) -> bool {
        let is_dotted_secret = || {
            is_text
                && self.class >= Class::Secret
                && !text.contains(['(', '[', '<', '{', ':', '>'])
                && !text.starts_with(['$', '@'])
                && (values::is_mixed(text) || !names::mentions_secret(text))
        };
        is_expression(text) && !is_dotted_secret()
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
            let in_string = self.link == Link::Tight && self.is_in_string();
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

/// A call, an index, a generic type or a dotted path.
pub fn is_expression(text: &str) -> bool {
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
