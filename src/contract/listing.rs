//! A file's lines on one side of a change, prepared for searching without regard to whitespace.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use memchr::memmem::Finder;

use super::quote::{Needle, Piece, fold};
use crate::model::change::{DiffLine, FileDiff, LineKind, Side, Status};
use crate::model::finding::Excerpt;
use crate::sys::text::shorten;

const CONTEXT_LINES: usize = 2;
const MAX_MARKED_LINES: usize = 20;
const MAX_LINE_CHARS: usize = 400;

/// A search gives up after trying this many pieces, so repetitive code cannot make it quadratic.
const MAX_TRIES: usize = 2000;
/// It is made from the top of the file, and again from this many lines above the cited one.
const LINES_ABOVE: usize = 50;

pub struct Row<'a> {
    pub number: u32,
    /// `None` outside the hunks.
    pub kind: Option<LineKind>,
    pub text: &'a str,
    /// Where the row starts in the squeezed text.
    offset: usize,
    /// The row's position, counting lines that the diff leaves out.
    position: usize,
}

impl Row<'_> {
    pub fn changed(&self) -> bool {
        matches!(self.kind, Some(LineKind::Added | LineKind::Removed))
    }
}

/// Rows, by their index in a listing.
pub type Span = RangeInclusive<usize>;

#[derive(Default)]
pub struct Listing<'a> {
    pub rows: Vec<Row<'a>>,
    /// The rows without whitespace. A newline stands where lines are missing.
    squeezed: String,
    /// For each byte of `squeezed`, whether it continues a word.
    mid_word: Vec<bool>,
}

impl<'a> Listing<'a> {
    /// One side of a file, from its `text` if that is known and else from its hunks.
    pub fn of_side(side: Side, text: Option<&'a str>, diff: Option<&'a FileDiff>) -> Self {
        let on_side = |line: DiffLine<'a>| match (side, line.kind) {
            (Side::New, LineKind::Removed) | (Side::Old, LineKind::Added) => None,
            (Side::New, _) => Some((line.new, line)),
            (Side::Old, _) => Some((line.old, line)),
        };
        let in_hunks = diff
            .into_iter()
            .flat_map(FileDiff::lines)
            .filter_map(on_side);
        let mut listing = Self::default();
        let Some(text) = text else {
            in_hunks.for_each(|(number, line)| listing.push(number, Some(line.kind), line.text, 0));
            return listing;
        };
        let kinds: HashMap<u32, LineKind> =
            in_hunks.map(|(number, line)| (number, line.kind)).collect();
        // A skipped file may come without hunks.
        let whole = match diff.map(|file| file.status) {
            Some(Status::Added) => Some(LineKind::Added),
            Some(Status::Deleted) => Some(LineKind::Removed),
            _ => None,
        };
        for (number, line) in (1..).zip(text.trim_start_matches('\u{FEFF}').lines()) {
            listing.push(number, kinds.get(&number).copied().or(whole), line, 0);
        }
        listing
    }

    /// Removed and added lines together, as the diff shows them. Rows carry new-side numbers.
    pub fn of_diff(diff: Option<&'a FileDiff>) -> Self {
        let mut listing = Self::default();
        let mut removed = 0;
        for line in diff.into_iter().flat_map(FileDiff::lines) {
            listing.push(line.new, Some(line.kind), line.text, removed);
            removed += usize::from(line.kind == LineKind::Removed);
        }
        listing
    }

    fn push(&mut self, number: u32, kind: Option<LineKind>, text: &'a str, shift: usize) {
        let position = number as usize + shift;
        if self
            .rows
            .last()
            .is_some_and(|last| last.position + 1 != position)
        {
            self.squeezed.push('\n');
            self.mid_word.push(false);
        }
        let offset = self.squeezed.len();
        self.rows.push(Row {
            number,
            kind,
            text,
            offset,
            position,
        });
        let mut after_word = false;
        for c in text.chars() {
            let in_word = c.is_ascii_alphanumeric() || c == '_';
            self.squeezed.extend(fold(c));
            self.mid_word
                .resize(self.squeezed.len(), in_word && after_word);
            after_word = in_word;
        }
    }

    pub fn row_numbered(&self, number: u32) -> Option<usize> {
        self.rows
            .binary_search_by_key(&number, |row| row.number)
            .ok()
    }

    pub fn find(&self, needle: &Needle, cited: Option<u32>) -> Vec<Span> {
        let (mut spans, finished) = self.find_from(0, needle, cited);
        if let Some(cited) = cited.filter(|_| !finished) {
            let row = self.rows.partition_point(|row| row.number < cited);
            for above in [LINES_ABOVE, 0] {
                let from = self.rows.get(row.saturating_sub(above));
                spans.extend(
                    from.into_iter()
                        .flat_map(|row| self.find_from(row.offset, needle, Some(cited)).0),
                );
            }
        }
        spans
    }

    /// The matches from an offset on, and whether the search reached the end.
    fn find_from(&self, mut from: usize, needle: &Needle, cited: Option<u32>) -> (Vec<Span>, bool) {
        let mut cursors: Vec<Cursor> = needle
            .pieces
            .iter()
            .map(|piece| Cursor::new(&piece.text))
            .collect();
        let mut spans: Vec<Span> = Vec::new();
        for _ in 0..MAX_TRIES / needle.pieces.len() {
            let Some(start) = cursors[0].next(&self.squeezed, from) else {
                return (spans, true);
            };
            from = start + 1;
            let Some(span) = self.match_at(start, needle, &mut cursors) else {
                continue;
            };
            from = self
                .rows
                .get(span.start() + 1)
                .map_or(self.squeezed.len(), |next| next.offset);
            // Of two starts that reach the same end across a gap, the later is the one meant, unless
            // the earlier was cited.
            spans.pop_if(|last| {
                last.end() == span.end() && Some(self.rows[*last.start()].number) != cited
            });
            spans.push(span);
        }
        (spans, false)
    }

    fn match_at(&self, start: usize, needle: &Needle, cursors: &mut [Cursor]) -> Option<Span> {
        if self.splits_a_word(&needle.pieces[0], start) {
            return None;
        }
        let mut end = start + needle.pieces[0].text.len();
        for (piece, cursor) in needle.pieces.iter().zip(cursors).skip(1) {
            let mut at = cursor.next(&self.squeezed, end)?;
            while self.splits_a_word(piece, at) {
                at = cursor.next(&self.squeezed, at + 1)?;
            }
            let position = |offset| self.rows[self.row_at(offset)].position;
            if position(at).saturating_sub(position(end - 1)) > piece.within {
                return None;
            }
            end = at + piece.text.len();
        }
        Some(self.row_at(start)..=self.row_at(end - 1))
    }

    /// `limit = 10` is not a quote of `max_limit = 100`.
    fn splits_a_word(&self, piece: &Piece, at: usize) -> bool {
        let mid_word = |at: usize| self.mid_word.get(at) == Some(&true);
        let (open_start, open_end) = piece.open_ends;
        (mid_word(at) && !open_start) || (mid_word(at + piece.text.len()) && !open_end)
    }

    fn row_at(&self, offset: usize) -> usize {
        self.rows
            .partition_point(|row| row.offset <= offset)
            .saturating_sub(1)
    }

    pub fn excerpt(&self, span: &Span) -> Excerpt {
        let first = *span.start();
        // An excerpt's lines are numbered by counting, so it stops where lines are missing.
        let adjoins = |at: &usize| {
            let apart = |row: &Row| row.position.abs_diff(self.rows[first].position);
            self.rows
                .get(*at)
                .is_some_and(|row| apart(row) == at.abs_diff(first))
        };
        let text = |at: usize| clip(self.rows[at].text);
        let lines: Vec<String> = span
            .clone()
            .take(MAX_MARKED_LINES)
            .take_while(adjoins)
            .map(text)
            .collect();
        let after = (first + lines.len()..).take(CONTEXT_LINES);
        Excerpt {
            before: (first.saturating_sub(CONTEXT_LINES)..first)
                .filter(adjoins)
                .map(text)
                .collect(),
            after: after.take_while(adjoins).map(text).collect(),
            lines,
        }
    }
}

/// A line as an excerpt shows it.
pub fn clip(line: &str) -> String {
    shorten(line.trim_end_matches('\r'), MAX_LINE_CHARS).into_owned()
}

/// Finds a piece at offsets that only grow, so the text is scanned once however many starts ask.
struct Cursor<'n> {
    finder: Finder<'n>,
    /// The last search's result.
    found: Option<Option<usize>>,
}

impl<'n> Cursor<'n> {
    fn new(piece: &'n str) -> Self {
        Self {
            finder: Finder::new(piece),
            found: None,
        }
    }

    fn next(&mut self, text: &str, from: usize) -> Option<usize> {
        if self
            .found
            .is_none_or(|found| found.is_some_and(|at| at < from))
        {
            let rest = text.as_bytes().get(from..)?;
            self.found = Some(self.finder.find(rest).map(|at| from + at));
        }
        self.found?
    }
}
