//! Text from outside: decoding it, and making it safe to show.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// Decodes a file as people save it: UTF-8 or UTF-16, with or without a BOM, any line ending.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// Drops the escape sequences with which programs colour their output and move the cursor.
pub fn without_colour(text: &str) -> String {
    // The crate drops tabs too, and test runners lay their output out with those.
    let columns: Vec<String> = text
        .split('\t')
        .map(strip_ansi_escapes::strip_str)
        .collect();
    columns.join("\t")
}

/// Spells out characters that would drive a terminal or reorder what it shows. Newlines and tabs
/// stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(unsafe_char) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if unsafe_char(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}

/// [`printable`] text that cannot start a line of its own.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// At most `limit` characters, the last being an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    let mut starts = text.char_indices().skip(limit.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some((cut, _)), Some(_)) => Cow::Owned(format!("{}…", &text[..cut])),
        _ => Cow::Borrowed(text),
    }
}

/// "1 file", "2 files".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// A byte limit as people read it.
pub fn size(bytes: usize) -> String {
    match (bytes % (1 << 20), bytes % (1 << 10)) {
        (0, _) => format!("{} MiB", bytes >> 20),
        (_, 0) => format!("{} KiB", bytes >> 10),
        _ => count(bytes, "byte"),
    }
}

/// Twelve hex digits that stand for `parts`, the same in every release.
pub fn fingerprint(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let digest = hasher.finalize();
    digest[..6].iter().map(|b| format!("{b:02x}")).collect()
}
