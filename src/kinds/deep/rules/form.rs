//! What the roles' small answer forms have in common.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::contract::blocks::{self, Block};
use crate::contract::fields::{Fields, Labels, field_of};
use crate::contract::{self, Code};
use crate::model::finding::Location;

pub const AT: (&str, &[&str]) = (
    "at",
    &[
        "at", "lines", "line", "location", "evidence", "where", "file",
    ],
);
pub const QUOTE: (&str, &[&str]) = ("quote", &["quote", "quoted code", "code"]);
pub const REASON: (&str, &[&str]) = (
    "reason",
    &["reason", "why", "because", "reasoning", "explanation"],
);

/// The answer's blocks, out of any fence that wraps a line with one of these labels.
pub fn scan<'a>(answer: &'a str, labels: &Labels, opens: &dyn Fn(&str) -> bool) -> Vec<Block<'a>> {
    blocks::scan(answer, &|line| {
        opens(line) || field_of(line, labels).is_some()
    })
}

/// The lines in the model's own voice.
pub fn spoken<'a>(blocks: &[Block<'a>]) -> impl Iterator<Item = &'a str> {
    blocks.iter().filter_map(|block| match block {
        Block::Text(line) => Some(*line),
        _ => None,
    })
}

/// Lower-case words with single spaces, so that case, spacing and punctuation do not count.
pub fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// Whether two sentences are the same to the letter. Symbols count, as `<` and `>` must.
pub fn same_sentence(one: &str, other: &str) -> bool {
    let letters = |text: &str| {
        let text = text.trim_end().trim_end_matches('.').to_lowercase();
        text.replace(|c: char| c.is_whitespace() || "`'\"".contains(c), "")
    };
    letters(one) == letters(other)
}

/// A field's value, unless it says that there is none.
pub fn given(fields: &Fields, name: &str) -> Option<String> {
    let is_nothing = |value: &String| matches!(&*plain_words(value), "" | "none" | "n a" | "no");
    fields.get(name).filter(|value| !is_nothing(value))
}

/// Whether a `Quote:` holds code. One that says there is none is located by its line number alone.
pub fn is_quote(text: &str) -> bool {
    let is_blank = text
        .chars()
        .all(|c| c.is_whitespace() || "`*-–—.…".contains(c));
    let words = plain_words(text);
    !is_blank && !matches!(&*words, "none" | "none found" | "n a" | "not applicable")
}

/// Lines that a model points to, as yet unchecked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    pub path: String,
    pub line: Option<u32>,
    pub quote: Option<String>,
}

impl Citation {
    /// Each `At:` with the `Quote:` that goes with it.
    pub fn all(fields: &Fields) -> Vec<Self> {
        let mut quotes = fields.all("quote");
        let cited = fields.all("at").map(|at| Self::parse(&at, quotes.next()));
        let mut cited: Vec<Self> = cited.collect();
        cited.extend(quotes.map(|quote| Self::parse("", Some(quote))));
        cited
    }

    pub fn parse(at: &str, quote: Option<String>) -> Self {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(.*?)(?:(?::|#L|,? lines? )\s*([0-9]+).*)?$").expect("a valid pattern")
        });
        let at = at.lines().next().unwrap_or_default();
        let at = at.trim_start_matches(['-', ' ']).replace(['`', '*'], "");
        let found = PLACE.captures(&at);
        let part = |n| Some(found.as_ref()?.get(n)?.as_str().trim());
        Self {
            path: part(1).unwrap_or_default().to_owned(),
            line: part(2).and_then(|number| number.parse().ok()),
            quote: quote.filter(|quote| is_quote(quote)),
        }
    }

    /// Where it points, or why it points nowhere. With no path, it is looked for in `home`.
    pub fn locate(&self, home: &str, code: &dyn Code) -> Result<Result<Location, String>> {
        let first = self.path.split('-').next().unwrap_or_default();
        let names_a_file = self.line.is_some() || self.path.contains(['.', '/']);
        let (path, line) = match first.parse::<u32>() {
            Ok(line) if !names_a_file => (home, Some(line)),
            _ if self.path.is_empty() => (home, self.line),
            _ => (&*self.path, self.line),
        };
        if line.is_none() && self.quote.is_none() {
            return Ok(Err("it gives neither a line nor a quote".to_owned()));
        }
        let located = contract::locate(path, line, self.quote.as_deref(), code)?;
        Ok(located.map_err(|(_, why)| why))
    }

    /// Whether its quote is a passage of the task. A word or two would be in any task.
    pub fn is_from(&self, spec: Option<&str>) -> bool {
        const FEWEST_WORDS: usize = 3;
        let quote = plain_words(self.quote.as_deref().unwrap_or_default());
        quote.split(' ').count() >= FEWEST_WORDS
            && spec.is_some_and(|spec| plain_words(spec).contains(&quote))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_read_however_it_is_written() {
        for at in [
            "src/a b.py:14",
            "`src/a b.py:14-16`",
            "src/a b.py#L14",
            "- src/a b.py, line 14 (the slice)",
        ] {
            let cited = Citation::parse(at, None);
            assert_eq!((&*cited.path, cited.line), ("src/a b.py", Some(14)), "{at}");
        }
    }

    #[test]
    fn symbols_tell_sentences_apart_and_dress_does_not() {
        assert!(same_sentence("`Size` is  too big.", "size is too big"));
        assert!(!same_sentence("fails when n < 0", "fails when n > 0"));
    }
}
