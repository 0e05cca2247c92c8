//! Finds where a value written after a name starts and ends, in any common language.

use std::ops::Range;

use super::placeholder;

/// The text inside the string literal at `open`, which may be prefixed (`b"…"`),
/// escaped (`\"…\"`), or cut off by the end of the line.
pub fn quoted(line: &str, open: usize) -> Option<Range<usize>> {
    let rest = &line[open..];
    let prefix = rest
        .bytes()
        .take(3)
        .take_while(|b| b"brufBRUFLN@#$".contains(b))
        .count();
    let quote = ["\"\"\"", "'''", "\\\"", "\\'", "&quot;", "\"", "'", "`"]
        .into_iter()
        .find(|quote| rest[prefix..].starts_with(quote))?;
    let start = open + prefix + quote.len();
    Some(start..closing(line, start, quote).unwrap_or(line.len()))
}

/// Where the literal whose text starts at `start` ends.
pub fn closing(line: &str, start: usize, quote: &str) -> Option<usize> {
    let bytes = line.as_bytes();
    let (first, mut at) = (*quote.as_bytes().first()?, start);
    loop {
        at += memchr::memchr2(first, b'\\', bytes.get(at..)?)?;
        if bytes[at..].starts_with(quote.as_bytes()) {
            return Some(at);
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
}

/// The unquoted word at `at`. It ends at a space, a quote, an escape, a closing tag or one of `stops`.
pub fn bare(line: &str, at: usize, stops: &[u8]) -> Range<usize> {
    let bytes = line.as_bytes();
    let mut end = at;
    while let Some(&byte) = bytes.get(end) {
        let is_escape =
            byte == b'\\' && matches!(bytes.get(end + 1), None | Some(b'n' | b'r' | b'"'));
        if byte.is_ascii_whitespace()
            || b"\"'`".contains(&byte)
            || stops.contains(&byte)
            || is_escape
            || (byte == b'<' && tag_length(&line[end..]).is_some() && bytes[end + 1] == b'/')
        {
            break;
        }
        end += if byte == b'[' {
            placeholder::length_at_start(&line[end..]).unwrap_or(1)
        } else {
            1
        };
    }
    at..end
}

/// The length of the `<name>` or `</name>` that `text` starts with.
pub fn tag_length(text: &str) -> Option<usize> {
    let name = text.strip_prefix("</").or(text.strip_prefix('<'))?;
    let in_name = |b: &u8| b.is_ascii_alphabetic() || b":-".contains(b);
    let length = name.bytes().take_while(in_name).count();
    (length > 0 && name[length..].starts_with('>')).then_some(text.len() - name.len() + length + 1)
}

/// `at` moved past spaces and tabs.
pub fn after_spaces(line: &str, at: usize) -> usize {
    at + line.as_bytes()[at..]
        .iter()
        .take_while(|b| matches!(b, b' ' | b'\t'))
        .count()
}

/// The range of `line[range]` without the characters that `strip` picks from either end.
pub fn trimmed(line: &str, range: Range<usize>, strip: impl Fn(char) -> bool) -> Range<usize> {
    let rest = line[range.clone()].trim_start_matches(&strip);
    let start = range.end - rest.len();
    start..start + rest.trim_end_matches(&strip).len()
}

/// The value that runs from `at` to the end of the line, less a trailing ` # comment`.
pub fn to_line_end(line: &str, at: usize) -> Range<usize> {
    let end = line[at..]
        .find(" #")
        .map_or(line.len(), |comment| at + comment);
    trimmed(line, at..end, char::is_whitespace)
}
