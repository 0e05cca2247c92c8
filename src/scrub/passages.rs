//! Picks the lines that belong with a keyword: the rest of its statement, what is indented under
//! it, and the fields beside it.

use std::collections::VecDeque;
use std::ops::Range;

use super::assignments::is_comment;
use super::files::Format;
use super::hit::Hit;
use super::lines::{Line, Role};
use super::literal::after_spaces;
use super::tokens::{self, Kind};
use super::{commands, names, outline};

/// How many lines a passage takes in before a keyword, and after one.
const BEFORE: usize = 4;
const AFTER: usize = 16;
/// A longer passage is read in parts.
const MOST_LINES: usize = 2000;
const MOST_BYTES: usize = 1 << 20;

/// Lines that belong together, from one side of a diff.
pub struct Passage<'t> {
    /// All of the text as one line, so that a range may be of any of `lines`.
    pub whole: Line<'t>,
    pub lines: Vec<Line<'t>>,
    cues: &'t [usize],
}

impl Passage<'_> {
    /// Returns true if a keyword starts in `range`.
    pub fn has_cue(&self, range: Range<usize>) -> bool {
        let first = self.cues.partition_point(|&at| at < range.start);
        self.cues.get(first).is_some_and(|&at| at < range.end)
    }
}

#[derive(Default)]
pub struct Passages<'t> {
    text: &'t str,
    /// How many lines in a row have been as an earlier search left them.
    unchanged: usize,
    /// Whether the passage may read otherwise than in that search.
    is_new: bool,
    recent: VecDeque<Line<'t>>,
    lines: Vec<Line<'t>>,
    /// Where the keywords in `lines` start in the text, in order.
    cues: Vec<usize>,
    /// Lines that start in this column or further right belong to the passage.
    column: usize,
    /// How many more lines may follow with no keyword.
    left: usize,
}

impl<'t> Passages<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// Call it on every line, with the places of its keywords. Hits have ranges of the text.
    pub fn read(&mut self, line: &Line<'t>, cues: &[usize], is_new: bool, hits: &mut Vec<Hit>) {
        self.unchanged = if is_new { 0 } else { self.unchanged + 1 };
        if line.role == Role::Content && is_filler(line.body.trim_ascii()) {
            return;
        }
        if let Some(last) = self.lines.last()
            && !self.goes_on(last, line)
        {
            self.finish(hits);
        }
        if line.role != Role::Content {
            self.recent.clear();
        }
        if !cues.is_empty() && line.role != Role::FileHeader {
            self.add_cues(line, cues);
        }
        if !self.cues.is_empty() {
            self.lines.push(*line);
            self.left -= 1;
            // A change also moves the bounds of the passages below it.
            self.is_new |= self.unchanged <= AFTER;
        }
        if line.role == Role::Content {
            if self.recent.len() == BEFORE {
                self.recent.pop_front();
            }
            self.recent.push_back(*line);
        }
    }

    fn goes_on(&self, last: &Line, line: &Line) -> bool {
        let has_room = self.left > 0
            && self.lines.len() < MOST_LINES
            && line.start - self.lines[0].start < MOST_BYTES;
        // A hunk header repeats a line from further up, which may be the parent of its lines.
        let may_lead = last.role == Role::Content || heads_data(last);
        (has_room && may_lead && line.role == Role::Content)
            && (column(line) >= self.column || is_joined(last, line))
    }

    fn add_cues(&mut self, line: &Line<'t>, cues: &[usize]) {
        let is_label = is_label(line);
        if self.lines.is_empty() {
            let mut first = *line;
            for earlier in self.recent.iter().rev() {
                let is_sibling = is_label && column(earlier) >= column(line);
                if !is_sibling && !is_joined(earlier, &first) {
                    break;
                }
                self.lines.insert(0, *earlier);
                first = *earlier;
            }
            self.column = usize::MAX;
        }
        self.cues.extend(cues.iter().map(|at| line.start + at));
        let body = line.body.trim_ascii_end();
        let is_code = line.file.format == Format::Code;
        if !is_code || !(body.ends_with(':') || body.ends_with(") {")) {
            self.column = self.column.min(column(line) + usize::from(!is_label));
        }
        self.left = self
            .left
            .max(if heads_data(line) { MOST_LINES } else { AFTER });
    }

    /// Reads the passage gathered so far. Each side of a diff is read by itself.
    pub fn finish(&mut self, hits: &mut Vec<Hit>) {
        let any = |test: fn(&Line) -> bool| self.lines.iter().any(test);
        if self.is_new && any(|line| may_hold_literal(line) || commands::has_flag(line.body)) {
            if any(|line| line.marker == Some(b'-')) && any(|line| line.marker == Some(b'+')) {
                self.read_without(b'-', hits);
                self.read_without(b'+', hits);
            } else {
                self.read_lines(self.lines.clone(), hits);
            }
        }
        self.lines.clear();
        self.cues.clear();
        (self.left, self.is_new) = (0, false);
    }

    fn read_without(&self, marker: u8, hits: &mut Vec<Hit>) {
        let side = self.lines.iter().filter(|line| line.marker != Some(marker));
        self.read_lines(side.copied().collect(), hits);
    }

    fn read_lines(&self, lines: Vec<Line<'t>>, hits: &mut Vec<Hit>) {
        if lines.iter().all(|line| line.body.len() <= MOST_BYTES) {
            return self.read_passage(lines, hits);
        }
        for part in lines.iter().flat_map(parts) {
            self.read_passage(vec![part], hits);
        }
    }

    fn read_passage(&self, lines: Vec<Line<'t>>, hits: &mut Vec<Hit>) {
        let (mut whole, cues) = (lines[0], &self.cues[..]);
        (whole.start, whole.body) = (0, self.text);
        let passage = Passage { whole, lines, cues };
        let found = [commands::read(&passage), outline::read(&passage)];
        hits.extend(found.into_iter().flatten().map(|hit| hit.placed(&whole)));
    }
}

/// Cuts a very long line between tokens, which bounds the size of its tree.
fn parts<'t>(line: &Line<'t>) -> Vec<Line<'t>> {
    let mut cuts = vec![0];
    for token in tokens::split(line.body, 0..line.body.len()) {
        if token.kind != Kind::Text && token.range.start - cuts[cuts.len() - 1] > MOST_BYTES / 2 {
            cuts.push(token.range.start);
        }
    }
    cuts.push(line.body.len());
    let part = |cut: &[usize]| Line {
        start: line.start + cut[0],
        body: &line.body[cut[0]..cut[1]],
        ..*line
    };
    cuts.windows(2).map(part).collect()
}

/// Returns true if the line opens a list, a map or a block of text, which may be of any length.
fn heads_data(line: &Line) -> bool {
    let body = line.body.trim_ascii_end();
    match line.file.format {
        Format::Code => body.ends_with('[') || body.ends_with("= {") || body.ends_with(": {"),
        _ => body
            .trim_end_matches(['|', '>', '-', '+', ' '])
            .ends_with([':', '{', '[', ']']),
    }
}

fn is_filler(text: &str) -> bool {
    text.is_empty() || (text.starts_with("```") && !text.contains(' '))
}

fn may_hold_literal(line: &Line) -> bool {
    line.file.format != Format::Code
        || memchr::memchr3(b'"', b'\'', b'`', line.body.as_bytes()).is_some()
        || line.body.contains("</")
}

/// Returns the column at which a line's text starts, past any `- ` of a list.
pub fn column(line: &Line) -> usize {
    let indent = after_spaces(line.body, 0);
    match line.body[indent..].starts_with("- ") {
        true => after_spaces(line.body, indent + 1),
        false => indent,
    }
}

/// Returns true if the line may name its neighbours, as `name: DB_PASSWORD`, `[passwords]` or
/// `- --password` does.
fn is_label(line: &Line) -> bool {
    let text = &line.body[column(line)..];
    let key = text.split([':', '=']).next().unwrap_or(text).trim_end();
    let is_field = || !key.contains(' ') && names::gives_name(key);
    match line.file.format {
        Format::Code => text[key.len()..].starts_with("=\"") && is_field(),
        _ => {
            let is_word = line.body.trim_start().starts_with("- ") && !text.contains(' ');
            text.starts_with(['<', '[']) || is_word || key == "command" || is_field()
        }
    }
}

/// Returns true if punctuation makes one statement, or one comment, of two lines.
fn is_joined(line: &Line, next: &Line) -> bool {
    if is_comment(line.body) && is_comment(next.body) {
        return true;
    }
    let (text, next) = (line.body.trim_ascii(), next.body.trim_ascii());
    let heads_block = text.ends_with(") {") || (text.ends_with(':') && text.contains(' '));
    (text.ends_with([',', '(', '[', '{', '=', '?', ':', '\\']) && !heads_block)
        || text.ends_with("||")
        || is_attribute(text)
        || next.starts_with(['.', '?', ':', ')', ']', '}'])
        || next.starts_with("||")
}

/// Returns true for a line that says more about the declaration below it, such as its default.
pub fn is_attribute(text: &str) -> bool {
    (text.starts_with("#[") && text.ends_with(']'))
        || (text.starts_with('[') && text.ends_with(")]"))
        || (text.starts_with('@') && text.ends_with(')'))
}
