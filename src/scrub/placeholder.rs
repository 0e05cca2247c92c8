//! `[REDACTED:kind-N]`: handing placeholders out, and recognising them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::sys::text::fingerprint;

const OPENING: &str = "[REDACTED:";
const MAX_KIND: usize = 48;
const MAX_DIGITS: usize = 8;

static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(OPENING));

#[derive(Default, Clone)]
pub struct Placeholders {
    by_value: HashMap<String, String>,
    last_number: HashMap<String, usize>,
    /// Those that came in with the text. Reusing one would make two values look equal.
    reserved: HashSet<String>,
    /// Numbering starts after this.
    offset: usize,
}

impl Placeholders {
    /// Starts the numbers at a point that depends on `path`, so that different values in files
    /// that are masked separately do not look equal.
    pub fn number_apart(&mut self, path: &str) {
        let digest = usize::from_str_radix(&fingerprint(&[path])[..6], 16).unwrap_or_default();
        self.offset = (1 + digest % 99_999) * 10;
    }

    pub fn reserve_those_in(&mut self, text: &str) {
        self.reserved
            .extend(spans(text).map(|span| text[span].to_owned()));
    }

    pub fn standing_for(&mut self, value: &str, kind: &str) -> &str {
        self.by_value.entry(value.to_owned()).or_insert_with(|| {
            let number = self
                .last_number
                .entry(kind.to_owned())
                .or_insert(self.offset);
            loop {
                *number += 1;
                let placeholder = format!("{OPENING}{kind}-{number}]");
                if !self.reserved.contains(&placeholder) {
                    return placeholder;
                }
            }
        })
    }
}

/// A few short words. Anything looser would let a token pass by posing as a kind.
pub fn is_kind(kind: &str) -> bool {
    let is_word = |word: &str| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let letters = word.bytes().filter(u8::is_ascii_lowercase).count();
        (1..=16).contains(&word.len()) && digits <= 2 && digits + letters == word.len()
    };
    kind.len() <= MAX_KIND && kind.split('-').all(is_word)
}

/// The length of the placeholder that `text` starts with.
pub fn length_at_start(text: &str) -> Option<usize> {
    let rest = text.strip_prefix(OPENING)?;
    let close = rest
        .bytes()
        .take(MAX_KIND + MAX_DIGITS + 2)
        .position(|b| b == b']')?;
    let (kind, number) = rest[..close].rsplit_once('-')?;
    let is_number =
        (1..=MAX_DIGITS).contains(&number.len()) && number.bytes().all(|b| b.is_ascii_digit());
    (is_number && is_kind(kind)).then_some(OPENING.len() + close + 1)
}

/// Whether the word at `at` is a placeholder's kind, and so names nothing.
pub fn has_kind_at(text: &str, at: usize) -> bool {
    text[..at]
        .strip_suffix(OPENING)
        .is_some_and(|before| length_at_start(&text[before.len()..]).is_some())
}

pub fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let span = |start: usize| Some(start..start + length_at_start(&text[start..])?);
    FINDER.find_iter(text.as_bytes()).filter_map(span)
}

pub fn is_in(text: &str) -> bool {
    FINDER.find(text.as_bytes()).is_some()
}

/// `text` less its placeholders.
pub fn without(text: &str) -> Cow<'_, str> {
    let (mut rest, mut done) = (String::new(), 0);
    for span in spans(text) {
        rest.push_str(&text[done..span.start]);
        done = span.end;
    }
    if done == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(rest + &text[done..])
    }
}
