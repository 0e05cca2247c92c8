//! A place that a model points to, as it wrote it.

use anyhow::Result;
use lazy_regex::regex;
use serde::{Deserialize, Serialize};

use super::code::Code;
use super::fields::{Fields, says_none};
use super::locate::{locate, locate_exactly};
use super::quote::is_vacant;
use crate::model::finding::Location;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    pub path: Option<String>,
    pub line: CitedLine,
    /// The end of a range, as in `a.py:3-9`.
    pub last: Option<u32>,
    /// What follows the location, or everything when there is none.
    pub tail: String,
    pub quote: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CitedLine {
    #[default]
    Absent,
    Number(u32),
    /// Something else where the number belongs, such as `N/A`.
    Unreadable(String),
}

impl Citation {
    /// Reads the place in a line that may hold other words too.
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches([' ', '*', ':']).trim_end();
        let numbered = regex!(
            r#"(?xi)
            (?: [`*"']* (?: :\s*(?:lines?\s*|[L~])? | \#L ) | [`*"']* ,?\s+ (?<paren>\()? (?:at\s+|on\s+)? lines?\s+ )
            (?<line>[0-9]+) (?: :[0-9]+ | C[0-9]+ )?
            (?: \s?[-–]\s?L?(?<last>[0-9]+) (?::[0-9]+)? | \.\.[0-9]+ )? (?: ,\s?[0-9]+ (?:-[0-9]+)? )*
            (?<end> $ | [\s`*"',;:)\]–—+] | \.(?:\s|$) )"#
        );
        let unreadable =
            regex!(r#"^(.*?[./][^\s:]*|[^\s:]+):(?:([^\s:`*]+)| (?i:(n/a|unknown)))(?:[\s`*]|$)"#);
        let numbered = numbered.captures(text);
        let last = (numbered.as_ref()).and_then(|found| found.name("last")?.as_str().parse().ok());
        let numbered = numbered.and_then(|found| {
            let path = &text[..found.get(0)?.start()];
            let number = found["line"].parse().unwrap_or(u32::MAX);
            Some((path, CitedLine::Number(number), found.name("end")?.start()))
        });
        let unreadable = unreadable.captures(text).and_then(|found| {
            let word = found.get(2).or(found.get(3))?;
            let line = CitedLine::Unreadable(word.as_str().to_owned());
            Some((found.get(1)?.as_str(), line, word.end()))
        });
        // "a.py:N/A, unlike b.py:3" cites a.py, while "a:b c.py:3" is one path.
        let cited = match (numbered, unreadable) {
            (Some(_), Some(first)) if regex!(r"(?i)^[^ ]*: ?n/a").is_match(text) => Some(first),
            (numbered, unreadable) => numbered.or(unreadable),
        };
        match cited.filter(|(path, ..)| !path.is_empty()) {
            Some((path, line, end)) => {
                let (lead, path) = bare_path(path);
                let tail = [tidy(lead), tidy(&text[end..])].join(" ").trim().to_owned();
                Self {
                    path: Some(path.to_owned()),
                    line,
                    last,
                    tail,
                    quote: None,
                }
            }
            None => Self::without_line(text),
        }
    }

    fn without_line(text: &str) -> Self {
        let path = regex!(
            r"^(?:`([^`]+)`|(\S*[./]\S*[A-Za-z0-9]|.*?\.[A-Za-z][A-Za-z0-9]*))[*`]*(?:$|:? +[-–—(\[]|: )"
        );
        let path = path
            .captures(text)
            .and_then(|found| found.get(1).or(found.get(2)));
        let path = path.filter(|path| !says_none(path.as_str()));
        Self {
            path: path.map(|path| bare_path(path.as_str()).1.to_owned()),
            tail: tidy(&text[path.map_or(0, |path| path.end())..]).to_owned(),
            ..Self::default()
        }
    }

    /// Reads a field that holds only a place, so a bare number is a line and a bare word a file.
    /// With no `quote`, code in backticks after the place is taken for it.
    pub fn given(place: &str, quote: Option<String>) -> Self {
        let place = place.lines().next().unwrap_or_default();
        let mut cited = Self::parse(place.strip_prefix("- ").unwrap_or(place));
        if cited.path.is_none() {
            let bare = cited.tail.trim_matches('`');
            match regex!(r"(?i)^(?:lines? )?([0-9]{1,9})(?:$|[-–, ])").captures(bare) {
                Some(found) => cited.line = CitedLine::Number(found[1].parse().unwrap_or_default()),
                None if !bare.is_empty() && !says_none(bare) => cited.path = Some(bare.to_owned()),
                None => {}
            }
            cited.tail.clear();
        }
        let inline = cited.tail.split('`').nth(1).map(str::to_owned);
        cited.quote = quote.or(inline).filter(|quote| !says_none(quote));
        cited
    }

    /// Pairs each of a record's `place` fields with the `quote` field of the same rank.
    pub fn all(fields: &Fields, place: &str) -> Vec<Self> {
        let mut quotes = fields.all("quote");
        let mut cited = Vec::new();
        for place in fields.all(place) {
            cited.push(Self::given(&place, quotes.next()));
        }
        cited.extend(quotes.map(|quote| Self::given("", Some(quote))));
        cited
    }

    /// Reads every `path:line` of a list, whether written with commas or one to a line.
    pub fn list(text: &str) -> Vec<Self> {
        let mut places = Vec::new();
        for line in text.lines() {
            let line = regex!(r"^\s*[-*•]\s+").replace(line, "");
            let mut start = 0;
            let joints = regex!(r":L?[0-9]+(?:[-–][0-9]+)?`?(?:[,;] (?:and )?| and )");
            for end in joints.find_iter(&line).map(|joint| joint.end()) {
                places.push(Self::parse(&line[start..end]));
                start = end;
            }
            places.push(Self::parse(&line[start..]));
        }
        places.retain(|place| place.path.is_some() && place.number().is_some());
        places
    }

    pub fn number(&self) -> Option<u32> {
        match self.line {
            CitedLine::Number(line) => Some(line),
            _ => None,
        }
    }

    pub fn has_quote(&self) -> bool {
        self.quote.as_deref().is_some_and(is_quote)
    }

    /// Returns where it points, or why it points nowhere. With no path, it is looked for in `home`.
    pub fn locate(&self, home: &str, code: &dyn Code) -> Result<Result<Location, String>> {
        let path = self.path.as_deref().unwrap_or(home);
        let located = locate(path, self.number(), self.quote.as_deref(), code)?;
        Ok(located.map_err(|(_, why)| why))
    }

    /// [`Citation::locate`] for evidence that can overturn a claim. A line number alone shows
    /// nothing, and neither does a quote with an invented line in it.
    pub fn locate_as_evidence(
        &self,
        home: &str,
        code: &dyn Code,
    ) -> Result<Result<Location, String>> {
        let has_words = |quote: &&str| is_quote(quote) && quote.contains(char::is_alphanumeric);
        let Some(quote) = self.quote.as_deref().filter(has_words) else {
            return Ok(Err("it quotes no word of the cited lines".to_owned()));
        };
        let path = self.path.as_deref().unwrap_or(home);
        let located = locate_exactly(path, self.number(), Some(quote), code)?;
        Ok(located.map_err(|(_, why)| why))
    }
}

/// The words before a path that is set off in backticks, and the path without its markup.
fn bare_path(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches(['`', '*', '"', '\'', ' ']);
    let (lead, path) = text.rsplit_once('`').unwrap_or(("", text));
    let mut path = path.trim_start_matches(['*', '"', '\'', ' ']);
    for (open, close) in [('[', ']'), ('(', ')'), ('<', '>')] {
        if !path.contains(close) {
            path = path.trim_start_matches(open);
        }
    }
    let lead = lead.trim_end_matches([' ', '(', '[']);
    (lead.trim_end_matches(" in").trim_end_matches(" at"), path)
}

/// Words beside a location, without the punctuation and markup that tied them to it.
pub(super) fn tidy(text: &str) -> &str {
    let joint = regex!(r#"^[`*"')]*(?:\]\([^()\s]*\)|\])?[\s*:,;.|–—-]*"#);
    let text = &text[joint.find(text).map_or(0, |found| found.end())..];
    text.trim_end_matches([' ', '*', '-', '–', '—'])
}

/// Returns true if a `Quote:` holds code, and not only wildcards or a word for "none".
pub fn is_quote(text: &str) -> bool {
    !says_none(text) && !is_vacant(text)
}
