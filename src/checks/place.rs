//! Locations for the checks' findings, with every secret in their excerpts masked.

use anyhow::Result;

use crate::model::change::{Change, FileDiff, Hunk, LineKind, Side};
use crate::model::finding::{Excerpt, Location};
use crate::scrub::Scrubber;
use crate::settings::scrub::Scrub;
use crate::sys::text::shorten;

const CONTEXT: usize = 2;
const MAX_LINE_CHARS: usize = 400;

/// Masks secrets by the built-in rules, which no setting can weaken.
pub struct Masker(Scrubber);

impl Masker {
    pub fn new() -> Result<Self> {
        Ok(Self(Scrubber::new(&Scrub::default())?))
    }

    /// Text is masked whole and cut afterwards, since a secret may span lines or a cut.
    pub fn lines(&mut self, path: &str, text: &str) -> Vec<String> {
        let masked = self.0.mask_secrets(Some(path), text);
        masked
            .lines()
            .map(|line| shorten(line, MAX_LINE_CHARS).into_owned())
            .collect()
    }

    /// One line of text, such as a commit's subject.
    pub fn phrase(&mut self, text: &str) -> String {
        shorten(&self.0.mask_secrets(None, text.trim()), 160).into_owned()
    }
}

pub struct Places<'a> {
    change: &'a Change,
    pub masker: Masker,
}

impl<'a> Places<'a> {
    pub fn new(change: &'a Change) -> Result<Self> {
        Ok(Self {
            change,
            masker: Masker::new()?,
        })
    }

    /// A line of a file on the new side, changed or not.
    pub fn in_text(&mut self, path: &str, text: &str, line: u32) -> Location {
        let mut lines = self.change.file(path).into_iter().flat_map(FileDiff::lines);
        Location {
            path: path.to_owned(),
            line,
            side: Side::New,
            in_diff: lines.any(|shown| shown.kind != LineKind::Removed && shown.new == line),
            excerpt: excerpt(
                &self.masker.lines(path, text),
                line.saturating_sub(1) as usize,
            ),
        }
    }

    pub fn in_hunk(&mut self, file: &FileDiff, hunk: &Hunk, side: Side, line: u32) -> Location {
        let start = if side == Side::New {
            hunk.new_start
        } else {
            hunk.old_start
        };
        let lines = self.masker.lines(&file.path, &side_of(hunk, side));
        Location {
            path: file.path.clone(),
            line,
            side,
            in_diff: true,
            excerpt: excerpt(&lines, line.saturating_sub(start) as usize),
        }
    }
}

/// The text of a hunk as it stands in the file on one side.
pub fn side_of(hunk: &Hunk, side: Side) -> String {
    let absent = if side == Side::New {
        LineKind::Removed
    } else {
        LineKind::Added
    };
    hunk.lines()
        .filter(|line| line.kind != absent)
        .flat_map(|line| [line.text, "\n"])
        .collect()
}

fn excerpt(lines: &[String], index: usize) -> Excerpt {
    let take = |from: usize, to: usize| lines.iter().take(to).skip(from).cloned().collect();
    Excerpt {
        before: take(index.saturating_sub(CONTEXT), index),
        lines: take(index, index + 1),
        after: take(index + 1, index + 1 + CONTEXT),
    }
}
