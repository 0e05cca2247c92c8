//! A place and a quote offered as evidence against a finding, or for it.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::contract::{self, Code};
use crate::model::finding::Location;

static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let place = r"(?is)^[`*\s]*(.+?)[`*]*(?::\s*L?|,?\s+lines?\s+)([0-9]+)(?:[-–][0-9]+)?`?(.*)";
    Regex::new(place).expect("it is valid")
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Citation {
    pub path: String,
    line: Option<u32>,
    quote: String,
}

impl Citation {
    /// `place` is `path:line` or a path. `None` without a quote, which may follow it in backticks.
    pub fn parse(place: &str, quote: Option<String>) -> Option<Self> {
        let found = PLACE.captures(place);
        let (path, line, rest) = match &found {
            Some(found) => (&found[1], found[2].parse().ok(), &found[3]),
            None => (place.trim_matches(['`', '*', ' ']), None, ""),
        };
        Some(Self {
            path: path.to_owned(),
            line,
            quote: quote.or_else(|| rest.split('`').nth(1).map(str::to_owned))?,
        })
    }

    /// Stricter than for a finding: a line number with a quote like `...` or `n/a` shows nothing.
    pub fn locate(&self, code: &dyn Code) -> Result<Result<Location, String>> {
        let at = match contract::locate(&self.path, self.line, Some(&self.quote), code)? {
            Ok(at) => at,
            Err((_, detail)) => return Ok(Err(detail)),
        };
        let text = at.excerpt.marked();
        let is_exact =
            self.quote.contains(char::is_alphanumeric) && text.contains(self.quote.trim());
        let mut words = self.quote.split(|c: char| !c.is_alphanumeric());
        Ok(
            match words.any(|word| word.len() > 1 && text.contains(word)) || is_exact {
                true => Ok(at),
                false => Err(format!("the quote has no word of {}:{}", at.path, at.line)),
            },
        )
    }
}
