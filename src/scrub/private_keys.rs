//! Private keys in PEM, OpenSSH, PGP and PuTTY form: whole, on one line, or cut off by a hunk.
//!
//! The `BEGIN` and `END` lines stay, so a reviewer sees what was there.

use std::ops::Range;

use super::files::{Format, listed};
use super::hit::Hit;
use super::lines::{Line, Role};
use super::{literal, values};

const KIND: &str = "private-key";
pub const KEYWORDS: [&str; 5] = ["--begin ", "--end ", "- begin ", "- end ", "private-lines:"];

#[derive(Default, Clone, Copy, PartialEq)]
enum Inside {
    #[default]
    Nothing,
    PrivateKey,
    /// A certificate, a public key or a signature.
    Other,
}

#[derive(Default)]
pub struct PrivateKeys<'t> {
    inside: Inside,
    /// Consecutive lines of base64, as ranges of the whole text.
    run: Vec<Range<usize>>,
    /// Whether the run is to be masked, and whether it is a key beyond doubt.
    masks: bool,
    sure: bool,
    previous: Option<Line<'t>>,
}

impl<'t> PrivateKeys<'t> {
    /// Call it on every line. Adds ranges of the whole text, some from earlier lines.
    pub fn read(&mut self, line: &Line<'t>, has_keyword: bool, hits: &mut Vec<Hit>) {
        if line.role != Role::Content {
            self.finish(hits);
            let hides_the_end = self.inside == Inside::Other || line.role == Role::FileHeader;
            self.inside = if hides_the_end {
                Inside::Nothing
            } else {
                self.inside
            };
        }
        if !(has_keyword && self.read_markers(line, hits)) && line.role != Role::FileHeader {
            self.read_plain(line, hits);
        }
        self.previous = Some(*line);
    }

    pub fn finish(&mut self, hits: &mut Vec<Hit>) {
        let is_long_enough = self.run.iter().map(Range::len).sum::<usize>() >= 40;
        for (index, range) in self.run.drain(..).enumerate().filter(|_| self.masks) {
            let hit = Hit::new(range, KIND).sure_if(self.sure && is_long_enough && index == 0);
            hits.push(Hit {
                continues: index > 0,
                echoes: hit.range.len() >= 32,
                ..hit
            });
        }
        (self.masks, self.sure) = (false, false);
    }

    fn read_plain(&mut self, line: &Line, hits: &mut Vec<Hit>) {
        let body = line.body;
        let expected = self.inside == Inside::PrivateKey
            || !self.run.is_empty()
            || line.file.format.reads_as(Format::Key);
        if !expected && !is_base64_in_the_middle(body) {
            return;
        }
        let material = match base64_line(body) {
            None if self.inside == Inside::PrivateKey => embedded(body, 0..body.len()),
            whole => whole,
        };
        match material {
            Some(range) if self.inside != Inside::Other => {
                // With both ends out of sight, the width that key tools wrap at is all there is to go by.
                let text = &body[range.clone()];
                let is_wrapped = matches!(text.len(), 64 | 70) && is_key_like(text);
                let repeats = self.run.last().is_some_and(|last| last.len() == text.len());
                let is_key_file = line.file.format.reads_as(Format::Key) && is_key_like(text);
                self.masks |=
                    is_key_file || (is_wrapped && (repeats || line.role == Role::HunkHeader));
                self.push(line, range, self.inside == Inside::PrivateKey);
            }
            Some(_) => {}
            None if self.inside == Inside::PrivateKey && is_filler(body) => {}
            None => {
                self.finish(hits);
                self.inside = Inside::Nothing;
            }
        }
    }

    /// Reads the `BEGIN` and `END` markers of a line and what lies between. False if it has none.
    fn read_markers(&mut self, line: &Line, hits: &mut Vec<Hit>) -> bool {
        let body = line.body;
        if body.trim_start().starts_with("Private-Lines:") {
            self.finish(hits);
            self.inside = Inside::PrivateKey;
            return true;
        }
        let mut from = 0;
        while let Some(marker) = next_marker(body, from) {
            let ends_key = marker.is_private && !marker.begins;
            if ends_key && self.run.is_empty() && from == 0 {
                self.take_previous();
            }
            if ends_key || self.inside == Inside::PrivateKey {
                if let Some(range) = embedded(body, from..marker.range.start) {
                    self.push(line, range, true);
                }
                self.masks = true;
            } else if !marker.begins {
                self.masks = false;
            }
            self.finish(hits);
            self.inside = match (marker.begins, marker.is_private) {
                (true, true) => Inside::PrivateKey,
                (true, false) => Inside::Other,
                (false, _) => Inside::Nothing,
            };
            from = marker.range.end;
        }
        if let Some(range) = embedded(body, from..body.len())
            .filter(|_| from > 0 && self.inside == Inside::PrivateKey)
        {
            self.push(line, range, true);
        }
        from > 0
    }

    /// A key's last line is short, and is known for one only by the `END` after it.
    fn take_previous(&mut self) {
        if let Some(line) = self.previous.filter(|line| line.role != Role::FileHeader)
            && let Some(range) = base64_line(line.body)
        {
            self.push(&line, range, false);
        }
    }

    fn push(&mut self, line: &Line, range: Range<usize>, in_key: bool) {
        self.masks |= in_key;
        self.sure |= in_key && !line.file.illustrative && is_key_like(&line.body[range.clone()]);
        self.run
            .push(line.start + range.start..line.start + range.end);
    }
}

struct Marker {
    range: Range<usize>,
    begins: bool,
    is_private: bool,
}

/// The next `-----BEGIN LABEL-----` or `-----END LABEL-----`.
fn next_marker(body: &str, from: usize) -> Option<Marker> {
    body[from..].match_indices("--").find_map(|(at, _)| {
        let at = from + at;
        let rest = &body[at + 2..];
        let rest = rest.strip_prefix(['-', ' ']).unwrap_or(rest);
        let begins = rest.starts_with("BEGIN ");
        if !begins && !rest.starts_with("END ") {
            return None;
        }
        let length = rest
            .bytes()
            .take(60)
            .take_while(|&b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ')
            .count();
        let dashes = rest[length..]
            .bytes()
            .take(5)
            .take_while(|&b| b == b'-')
            .count();
        let start = from + body[from..at].trim_end_matches('-').len();
        let range = start..body.len() - rest.len() + length + dashes;
        Some(Marker {
            range,
            begins,
            is_private: rest[..length].contains("PRIVATE KEY"),
        })
    })
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// A cheap test that rules out nearly every line.
fn is_base64_in_the_middle(body: &str) -> bool {
    let bytes = body.as_bytes().trim_ascii();
    bytes.len() >= 40
        && bytes[bytes.len() / 2 - 12..][..24]
            .iter()
            .all(|&b| is_base64(b))
}

fn is_key_like(text: &str) -> bool {
    text.len() >= 20
        && text.contains(char::is_uppercase)
        && text.contains(char::is_lowercase)
        && !values::is_wordy(text)
}

/// The base64 of a line that holds nothing else but quotes, comment marks and joiners.
fn base64_line(body: &str) -> Option<Range<usize>> {
    let indented = body.trim_start();
    let opened = ["// ", "/// ", "+ ", "b\"", "b'"]
        .iter()
        .find_map(|start| indented.strip_prefix(start))
        .unwrap_or(indented);
    let rest = opened.trim_start_matches([' ', '\t', '"', '\'', '`', '#', '*', '>']);
    let length = rest.bytes().take_while(|&b| is_base64(b)).count();
    let (text, tail) = rest.split_at(length);
    let tail = tail.trim_start_matches("\\r").trim_start_matches("\\n");
    let is_word =
        length < 16 && (text.bytes().all(|b| b.is_ascii_lowercase()) || listed("EOF EOT", text));
    let is_line = length >= 2 && !is_word && tail.bytes().all(|b| b" \t\"'`,;+.)\\".contains(&b));
    let start = body.len() - rest.len();
    is_line.then_some(start..start + length)
}

/// The key material within `range`, from its first stretch of base64 to its last.
fn embedded(body: &str, range: Range<usize>) -> Option<Range<usize>> {
    let bytes = body.as_bytes();
    let is_pure = bytes[range.clone()]
        .iter()
        .all(|&b| is_base64(b) || b"\\ ".contains(&b));
    let mut found: Option<Range<usize>> = None;
    let mut at = range.start;
    while at < range.end {
        if bytes[at] == b'\\' {
            at += if matches!(bytes.get(at + 1), Some(b'n' | b'r')) {
                2
            } else {
                1
            };
            continue;
        }
        let end = at
            + bytes[at..range.end]
                .iter()
                .take_while(|&&b| is_base64(b))
                .count();
        if end > at {
            let stretch = &body[at..end];
            let is_next_line = found.as_ref().is_some_and(|found| {
                at - found.end <= 6 && body[found.end..at].bytes().all(|b| b"\\nr/ ".contains(&b))
            });
            let follows_break = is_pure
                && stretch.len() >= 6
                && (values::is_mixed(stretch) || stretch.starts_with("MI"));
            if is_key_like(stretch) || is_next_line || follows_break {
                found = Some(found.map_or(at, |found| found.start)..end);
            }
        }
        at = end.max(at + 1);
    }
    found
}

/// A line inside a key that holds none of it: blank, a header, or already masked.
fn is_filler(body: &str) -> bool {
    let text = &body[literal::trimmed(body, 0..body.len(), |c| !c.is_alphanumeric())];
    let header = text.split_once(':').map_or("", |(name, _)| name);
    matches!(text, "" | "n")
        || listed("Proc-Type DEK-Info Version Comment", header)
        || body.contains(":private-key-")
}
