//! Places a citation in the code. The quote outranks the line number.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use lazy_regex::regex;

use super::code::Code;
use super::fields::says_none;
use super::listing::{Listing, Row, Span};
use super::quote::{self, Needle};
use super::{paths, scattered};
use crate::model::change::{LineKind, Side, Status};
use crate::model::claim::DropReason;
use crate::model::finding::{Excerpt, Location};
use crate::sys::text::{one_line, shorten};

/// How far a quote such as `}` may move a finding.
const TRIVIAL_REACH: u32 = 3;
/// A short path that fits more files than this is not worth trying in each.
const MAX_CANDIDATES: usize = 8;
const SHOWN_CHARS: usize = 160;

pub type Located = Result<Location, (DropReason, String)>;

/// Where a citation points, or why it points nowhere. The outer error is a failure to read the code.
pub fn locate(
    path: &str,
    line: Option<u32>,
    quote: Option<&str>,
    code: &dyn Code,
) -> Result<Located> {
    Locator::new(code).locate(path, line, quote)
}

/// [`locate`] where all of the quote must be there, in order.
pub fn locate_exactly(
    path: &str,
    line: Option<u32>,
    quote: Option<&str>,
    code: &dyn Code,
) -> Result<Located> {
    let mut locator = Locator::new(code);
    locator.forgives = false;
    locator.locate(path, line, quote)
}

/// Locates many citations, preparing each file once.
pub struct Locator<'a> {
    code: &'a dyn Code,
    files: HashMap<&'a str, File<'a>>,
    /// Whether a quote may be placed by [`scattered`] lines.
    forgives: bool,
}

impl<'a> Locator<'a> {
    pub fn new(code: &'a dyn Code) -> Self {
        Self {
            code,
            files: HashMap::new(),
            forgives: true,
        }
    }

    pub fn locate(
        &mut self,
        path: &str,
        line: Option<u32>,
        quote: Option<&str>,
    ) -> Result<Located> {
        let forgives = self.forgives;
        let candidates = paths::resolve(path, self.code)?;
        let path = shown(path);
        let ambiguous = format!(
            "{path} could be any of {} files; give the whole path",
            candidates.len()
        );
        match candidates.as_slice() {
            [] => Ok(Err((
                DropReason::NoSuchFile,
                format!("there is no file {path}"),
            ))),
            [only] => Ok(self.file(only)?.locate(line, quote, forgives)),
            several if several.len() > MAX_CANDIDATES || quote.is_none() => {
                Ok(Err((DropReason::NoSuchFile, ambiguous)))
            }
            several => {
                let mut found = Vec::new();
                for forgives in [false, forgives] {
                    if found.is_empty() {
                        for path in several {
                            found.extend(self.file(path)?.locate(line, quote, forgives));
                        }
                    }
                }
                let only = found.pop().filter(|_| found.is_empty());
                Ok(only.ok_or((DropReason::NoSuchFile, ambiguous)))
            }
        }
    }

    fn file(&mut self, path: &'a str) -> Result<&File<'a>> {
        Ok(match self.files.entry(path) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(File::read(path, self.code)?),
        })
    }
}

/// A model's words, fit to go inside a one-line reason. The all-clear's own words are left out,
/// since a report that is not clean prints the reason.
pub fn shown(text: &str) -> String {
    let text = regex!(r"(?i)no issues found").replace_all(text.trim(), "…");
    one_line(&shorten(&text, SHOWN_CHARS))
}

struct File<'a> {
    path: &'a str,
    new: Listing<'a>,
    old: Listing<'a>,
    diff: Listing<'a>,
}

struct Match {
    side: Side,
    span: Span,
    /// Lines from the cited one, or 0 when none was cited.
    distance: u32,
    /// Lines from the cited one to the match's first.
    shift: u32,
    changed: bool,
}

impl Match {
    /// The cited line wins outright. Away from it, a changed line beats a somewhat nearer one.
    fn rank(&self) -> (u64, bool, u32) {
        let distance = u64::from(self.distance);
        let weighted = if self.changed || distance == 0 {
            distance
        } else {
            3 * distance + 3
        };
        (weighted, !self.changed, self.shift)
    }
}

impl<'a> File<'a> {
    fn read(path: &'a str, code: &'a dyn Code) -> Result<Self> {
        let diff = code.change().file(path);
        let new = match diff {
            Some(file) if file.status == Status::Deleted => None,
            _ => code.text(Side::New, path)?,
        };
        let old = match diff {
            Some(file) if file.status != Status::Added => code.text(Side::Old, file.old_path())?,
            _ => None,
        };
        Ok(Self {
            path,
            new: Listing::of_side(Side::New, new, diff),
            old: Listing::of_side(Side::Old, old, diff),
            diff: Listing::of_diff(diff.filter(|file| file.status == Status::Modified)),
        })
    }

    fn locate(&self, line: Option<u32>, quote: Option<&str>, forgives: bool) -> Located {
        let path = shown(self.path);
        if let Some(quote) = quote.filter(|quote| !says_none(quote)) {
            if let Some(found) = quote::needles(quote)
                .iter()
                .find_map(|round| self.best(round, line))
            {
                return Ok(self.location(found.side, &found.span));
            }
            if forgives && let Some(found) = self.best_scattered(quote, line) {
                return Ok(self.location(found.side, &found.span));
            }
            if !quote::is_vacant(quote) {
                let detail = format!("{path} does not have the quoted code: {}", shown(quote));
                return Err((DropReason::QuoteNotFound, detail));
            }
        }
        let Some(line) = line else {
            return Err((
                DropReason::Malformed,
                format!("it gives neither a line of {path} nor a quote"),
            ));
        };
        self.at_line(line).ok_or_else(|| {
            (
                DropReason::QuoteNotFound,
                format!("{path} has no line {line}"),
            )
        })
    }

    fn at_line(&self, line: u32) -> Option<Location> {
        if let Some(row) = self.new.row_numbered(line) {
            return Some(self.location(Side::New, &(row..=row)));
        }
        if let Some(row) = self
            .old
            .row_numbered(line)
            .filter(|&row| self.old.rows[row].changed())
        {
            return Some(self.location(Side::Old, &(row..=row)));
        }
        // With only hunks to go by, a line above one of them exists though its text is unknown.
        (1..self.new.rows.last()?.number)
            .contains(&line)
            .then(|| Location {
                path: self.path.to_owned(),
                line,
                side: Side::New,
                in_diff: false,
                excerpt: Excerpt::default(),
            })
    }

    fn best(&self, needles: &[Needle], cited: Option<u32>) -> Option<Match> {
        let matches = needles
            .iter()
            .filter_map(|needle| self.best_of(needle, cited));
        matches.min_by_key(Match::rank)
    }

    fn best_scattered(&self, quote: &str, cited: Option<u32>) -> Option<Match> {
        for fragments in quote::fragments(quote) {
            let mut matches = Vec::new();
            for side in [Side::New, Side::Old] {
                for run in scattered::find(self.listing(side), &fragments, cited) {
                    matches.push(self.measure(side, run, cited));
                }
                matches.retain(|found| found.side == Side::New || found.changed);
                if !matches.is_empty() {
                    return matches.into_iter().min_by_key(Match::rank);
                }
            }
        }
        None
    }

    fn best_of(&self, needle: &Needle, cited: Option<u32>) -> Option<Match> {
        if needle.trivial && cited.and_then(|line| self.at_line(line)).is_none() {
            return None;
        }
        let nearest = |side, spans: Vec<Span>| {
            let matches = spans
                .into_iter()
                .map(|span| self.measure(side, span, cited));
            matches
                .filter(|found| side == Side::New || found.changed)
                .filter(|found| !needle.trivial || found.distance <= TRIVIAL_REACH)
                .min_by_key(Match::rank)
        };
        let new = nearest(Side::New, self.new.find(needle, cited));
        let old = nearest(Side::Old, self.old.find(needle, cited));
        match (new, old) {
            (Some(new), Some(old)) => {
                // A deleted line that is cited exactly beats its untouched twin elsewhere.
                let exact = old.distance == 0 && new.distance > 0 && !new.changed;
                Some(if needle.removed || exact { old } else { new })
            }
            (None, None) => {
                let mixed = self.diff.find(needle, cited);
                nearest(
                    Side::New,
                    mixed
                        .iter()
                        .filter_map(|span| self.new_side_of(span))
                        .collect(),
                )
            }
            (new, old) => new.or(old),
        }
    }

    /// The new-side rows of a match in the diff, from its first added line.
    fn new_side_of(&self, span: &Span) -> Option<Span> {
        let rows = &self.diff.rows[span.clone()];
        let kept = |row: &&Row| row.kind != Some(LineKind::Removed);
        let added = rows.iter().find(|row| row.kind == Some(LineKind::Added));
        let (first, last) = (added.or(rows.iter().find(kept))?, rows.iter().rfind(kept)?);
        Some(self.new.row_numbered(first.number)?..=self.new.row_numbered(last.number)?)
    }

    fn measure(&self, side: Side, span: Span, cited: Option<u32>) -> Match {
        let rows = &self.listing(side).rows[span.clone()];
        let (first, last) = (rows[0].number, rows[rows.len() - 1].number);
        Match {
            side,
            distance: cited.map_or(0, |line| {
                first.saturating_sub(line).max(line.saturating_sub(last))
            }),
            shift: cited.map_or(0, |line| first.abs_diff(line)),
            changed: rows.iter().any(Row::changed),
            span,
        }
    }

    fn location(&self, side: Side, span: &Span) -> Location {
        let listing = self.listing(side);
        let rows = &listing.rows[span.clone()];
        Location {
            path: self.path.to_owned(),
            line: rows[0].number,
            side,
            in_diff: rows.iter().any(|row| row.kind.is_some()),
            excerpt: listing.excerpt(span),
        }
    }

    fn listing(&self, side: Side) -> &Listing<'a> {
        match side {
            Side::New => &self.new,
            Side::Old => &self.old,
        }
    }
}
