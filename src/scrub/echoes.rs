//! Finds a value again where nothing marks it as secret, once it has been found anywhere.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::assignments::is_comment;
use super::detect::Search;
use super::files::{Format, listed};
use super::hit::Hit;
use super::lines::{Line, Lines, Role};
use super::look::EVERYDAY;
use super::{personal, placeholder, values};

/// A longer value is looked for by its start, which bounds the work at each position.
const LONGEST_NEEDLE: usize = 96;
/// Up to this many bytes of values, the faster automaton is quick enough to build.
const SMALL: usize = 4096;

#[derive(Default, Clone)]
pub struct Echoes {
    /// Each value, and its kind.
    known: Vec<(String, String)>,
    seen: HashSet<String>,
    searcher: Option<AhoCorasick>,
}

impl Echoes {
    /// Remembers the values of `hits`, and says whether any was new.
    pub fn learn(&mut self, text: &str, hits: &[Hit]) -> bool {
        let before = self.known.len();
        for hit in hits.iter().filter(|hit| hit.echoes) {
            let value = &text[hit.range.clone()];
            if value.len() >= 4 && !listed(EVERYDAY, value) && self.seen.insert(value.to_owned()) {
                self.known.push((value.to_owned(), hit.kind.to_owned()));
            }
        }
        let learned = self.known.len() > before;
        if learned {
            let needles = || {
                self.known.iter().map(|(value, _)| {
                    &value.as_bytes()[..value.floor_char_boundary(LONGEST_NEEDLE)]
                })
            };
            let is_small = needles().map(<[u8]>::len).sum::<usize>() <= SMALL;
            let kind = if is_small {
                AhoCorasickKind::DFA
            } else {
                AhoCorasickKind::NoncontiguousNFA
            };
            let searcher = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .kind(Some(kind))
                .build(needles());
            self.searcher =
                Some(searcher.expect("text that fits in memory has fewer states than the limit"));
        }
        learned
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|(value, _)| value.as_str())
    }

    pub fn find(&self, text: &str, search: Search) -> Vec<Hit<'_>> {
        let mut hits = Vec::new();
        let Some(searcher) = &self.searcher else {
            return hits;
        };
        // One search of the whole text passes over the many lines that hold no value.
        let mut lines = Lines::new(text, search.path);
        let mut searched = 0;
        while let Some(first) = searcher.find(&text[searched..]) {
            let at = searched + first.start();
            let Some(line) = lines.find(|line| at < line.start + line.body.len()) else {
                break;
            };
            searched = line.start + line.body.len();
            if search.only_masked_lines && !placeholder::is_in(line.body) {
                continue;
            }
            let mut from = 0;
            while let Some(found) = searcher.find(&line.body[from..]) {
                let start = from + found.start();
                let (value, kind) = &self.known[found.pattern().as_usize()];
                let shared = value
                    .bytes()
                    .zip(line.body[start..].bytes())
                    .take_while(|(a, b)| a == b)
                    .count();
                from = line.body.floor_char_boundary(start + shared);
                let wanted = search.personal || !personal::is_personal(kind);
                if wanted && is_echo(&line, start, from) {
                    hits.push(Hit::new(line.start + start..line.start + from, kind));
                }
            }
        }
        hits
    }
}

/// A distinctive value is masked anywhere. One that could be a word or a number is masked only
/// where it stands alone, and never as part of a path or an identifier.
fn is_echo(line: &Line, start: usize, end: usize) -> bool {
    let (before, value, after) = (
        &line.body[..start],
        &line.body[start..end],
        &line.body[end..],
    );
    let is_plain = value
        .chars()
        .all(|c| c.is_alphabetic() || "_-. ".contains(c))
        || value.bytes().all(|b| b.is_ascii_digit());
    if values::is_random(value) {
        return true;
    }
    if line.role == Role::FileHeader {
        return false;
    }
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let after_escape =
        before.ends_with("\\n") || before.ends_with("\\t") || before.ends_with(" -p");
    let stands_alone = (after_escape || !before.ends_with(in_word)) && !after.starts_with(in_word);
    if !is_plain {
        return stands_alone || value.len() >= 8;
    }
    let is_joined = before.ends_with(['.', '/', '-', '$'])
        || after.starts_with(['(', '/', '-'])
        || after.starts_with("://")
        || after
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(in_word));
    let quotes = ['"', '\'', '`'];
    let is_text = line.file.format != Format::Code
        || before.ends_with(quotes)
        || after.starts_with(quotes)
        || is_comment(line.body);
    // A short word is too likely to be there for its ordinary meaning, less so as a whole string.
    let is_string = before.ends_with(quotes) && after.starts_with(quotes);
    stands_alone && !is_joined && is_text && value.len() >= if is_string { 6 } else { 8 }
}
