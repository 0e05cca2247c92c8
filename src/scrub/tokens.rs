//! Splits a line of code in any common language into words, strings and brackets.

use std::ops::Range;

use super::{literal, placeholder};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name or a number, with the path that leads to it, as in `process.env.HOME`.
    Word,
    /// A string literal. The range is its text.
    Text,
    /// A value without quotes, such as the text of an element.
    Bare,
    /// A whole line of a block of text.
    Line,
    /// The `<name` that opens an element.
    Tag,
    /// `</name>` or `/>`.
    EndTag,
    /// The `//` or `#` that starts a comment.
    Comment,
    Open(Bracket),
    Close,
    Comma,
    /// `=`, `:=` or `=>`.
    Equals,
    Colon,
    Question,
    /// `||`, `??`, `?:` or Perl's `//`.
    Or,
    Semicolon,
    Other,
}

/// What holds a group together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Curly,
    Element,
    /// Indentation, or a section's heading.
    Indent,
    /// The arguments of a call without brackets.
    Unwritten,
}

impl Bracket {
    pub fn is_written(self) -> bool {
        matches!(self, Self::Round | Self::Square | Self::Curly)
    }
}

#[derive(Debug, Clone)]
pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

/// Returns the tokens of `body[within]`. A quote that the line does not close is no string.
pub fn split(body: &str, within: Range<usize>) -> Vec<Token> {
    let (body, mut at) = (&body[..within.end], within.start);
    let mut tokens = Vec::with_capacity(24);
    // After one quote is found unclosed the rest are too, and looking again would not be linear.
    let mut unclosed: Vec<&str> = Vec::new();
    while at < body.len() {
        if body.as_bytes()[at].is_ascii_whitespace() {
            at += 1;
        } else if let Some((range, end)) = string(body, at, &mut unclosed) {
            let kind = Kind::Text;
            tokens.push(Token { kind, range });
            at = end;
        } else {
            let (kind, length) = unquoted(body, at);
            tokens.push(Token {
                kind,
                range: at..at + length,
            });
            at += length;
            if let Some(range) = content(body, at) {
                at = range.end;
                tokens.push(Token {
                    kind: Kind::Bare,
                    range,
                });
            }
        }
    }
    tokens
}

/// Returns the text of the string that opens at `at`, and where its closing quote ends.
/// `unclosed` holds the quotes that the line is known not to close.
pub fn string(body: &str, at: usize, unclosed: &mut Vec<&str>) -> Option<(Range<usize>, usize)> {
    let prefix = body.as_bytes()[at..].iter().take(2);
    let open = at
        + prefix
            .take_while(|b| matches!(b, b'b' | b'r' | b'f' | b'u' | b'N' | b'E' | b'@' | b'$'))
            .count();
    let is_apostrophe = body.as_bytes().get(open) == Some(&b'\'')
        && body[..at].ends_with(|c: char| c.is_alphanumeric() || c == '&');
    (!is_apostrophe).then(|| quoted_at(body, open, unclosed))?
}

/// The same for a quote at exactly `open`, whatever stands before it.
pub fn quoted_at(
    body: &str,
    open: usize,
    unclosed: &mut Vec<&str>,
) -> Option<(Range<usize>, usize)> {
    let quote = match body.as_bytes().get(open..)? {
        [b'"', b'"', b'"', ..] => "\"\"\"",
        [b'\'', b'\'', b'\'', ..] => "'''",
        [b'\\', b'"', ..] => "\\\"",
        [b'"', ..] => "\"",
        [b'\'', ..] => "'",
        [b'`', ..] => "`",
        _ => return None,
    };
    if unclosed.contains(&quote) {
        return None;
    }
    let start = open + quote.len();
    let Some(end) = literal::closing(body, start, quote) else {
        unclosed.push(quote);
        return None;
    };
    Some((start..end, end + quote.len()))
}

/// Returns the kind and length of the token at `at`.
fn unquoted(body: &str, at: usize) -> (Kind, usize) {
    let (before, rest) = body.as_bytes().split_at(at);
    let follows_word = before.last().is_some_and(u8::is_ascii_alphanumeric);
    let in_tag = |b: &&u8| b.is_ascii_alphanumeric() || b"_-.:".contains(b);
    match rest {
        [b'[', ..] if let Some(length) = placeholder::length_at_start(&body[at..]) => {
            (Kind::Other, length)
        }
        [b'(', ..] => (Kind::Open(Bracket::Round), 1),
        [b'[', ..] => (Kind::Open(Bracket::Square), 1),
        [b'{', ..] => (Kind::Open(Bracket::Curly), 1),
        [b')' | b']' | b'}', ..] => (Kind::Close, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b'=' | b'!', b'=', b'=', ..] | [b'"', b'"', b'"', ..] => (Kind::Other, 3),
        [b'=' | b'!' | b'<' | b'>', b'=', ..] => (Kind::Other, 2),
        [b'|', b'|', b'=', ..] | [b'?', b'?', b'=', ..] => (Kind::Or, 3),
        [b'|', b'|', ..] | [b'?', b'?' | b':', ..] | [b'/', b'/', b' ', b'\'' | b'"', ..] => {
            (Kind::Or, 2)
        }
        [b':', b'=', ..] | [b'=', b'>', ..] => (Kind::Equals, 2),
        [b'=', ..] => (Kind::Equals, 1),
        [b'?', b' ', ..] => (Kind::Question, 1),
        [b'/', b'/', b' ', ..] | [b'#', b' ', ..] if !follows_word => (Kind::Comment, 2),
        [b'/', b'>', ..] => (Kind::EndTag, 2),
        [b'<', b'/', name @ ..] => {
            let length = name.iter().take_while(in_tag).count();
            (
                Kind::EndTag,
                2 + length + usize::from(name.get(length) == Some(&b'>')),
            )
        }
        [b'<', name @ ..] if !follows_word && name.first().is_some_and(u8::is_ascii_alphabetic) => {
            (Kind::Tag, 1 + name.iter().take_while(in_tag).count())
        }
        // A symbol, as in Ruby.
        [b':', name @ ..]
            if matches!(before.last(), Some(b' ' | b'(' | b'['))
                && name.first().is_some_and(u8::is_ascii_alphabetic) =>
        {
            (Kind::Word, 1 + word_length(name))
        }
        _ => match word_length(rest) {
            0 if rest[0] == b':' => (Kind::Colon, 1),
            0 => (Kind::Other, 1),
            length => (Kind::Word, length),
        },
    }
}

/// Returns the plain text between a tag that ends before `at` and a closing tag.
fn content(body: &str, at: usize) -> Option<Range<usize>> {
    let rest = body[..at].ends_with('>').then(|| &body.as_bytes()[at..])?;
    let length = memchr::memchr2(b'<', b'>', rest)?;
    (length > 0 && rest[length..].starts_with(b"</")).then_some(at..at + length)
}

/// Returns the length of `string>` in `get<string>(…)`.
fn type_arguments(bytes: &[u8]) -> Option<usize> {
    let length = 1 + bytes
        .iter()
        .take(32)
        .position(|b| !b.is_ascii_alphanumeric())?;
    matches!(bytes[length - 1..], [b'>', b'(' | b':', ..]).then_some(length)
}

fn word_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &bytes[length..] {
            [b':', b':', ..] | [b'-', b'>', ..] | [b'?', b'.', ..] => 2,
            [b'-', next, ..] if next.is_ascii_alphabetic() || *next == b'-' => 1,
            [b'<', rest @ ..]
                if length > 0
                    && let Some(types) = type_arguments(rest) =>
            {
                1 + types
            }
            [b'_' | b'$' | b'.' | 0x80.., ..] => 1,
            [byte, ..] if byte.is_ascii_alphanumeric() => 1,
            _ => return length,
        };
    }
}
