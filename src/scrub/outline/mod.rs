//! Values that their place names: a parent key, a label beside them, the variable whose default
//! they are, or the call that takes them.
//!
//! This file picks the lines around a keyword. [`tree`] turns them into nested groups, whatever
//! their syntax, and [`naming`] asks of each literal there what names it.

mod item;
mod naming;
mod tree;

use std::collections::VecDeque;

use super::files::Format;
use super::hit::Hit;
use super::lines::{Line, Role};
use super::literal::after_spaces;
use super::{names, placeholder};

/// How many lines a passage takes in before a keyword, and after one.
const BEFORE: usize = 4;
const AFTER: usize = 16;
/// A longer passage is read in parts.
const MOST_LINES: usize = 2000;

pub struct Passages<'t> {
    text: &'t str,
    /// Whether passages with no placeholder are known to be clean.
    only_masked: bool,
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
    pub fn new(text: &'t str, only_masked: bool) -> Self {
        Self {
            text,
            only_masked,
            recent: VecDeque::new(),
            lines: Vec::new(),
            cues: Vec::new(),
            column: usize::MAX,
            left: 0,
        }
    }

    /// Call it on every line, with the places of its keywords. Hits have ranges of the text.
    pub fn read(&mut self, line: &Line<'t>, cues: &[usize], hits: &mut Vec<Hit>) {
        if line.role == Role::Content && is_filler(line.body.trim_ascii()) {
            return;
        }
        if line.role != Role::Content || !self.goes_on_with(line) {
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
        } else if line.role == Role::Content {
            if self.recent.len() == BEFORE {
                self.recent.pop_front();
            }
            self.recent.push_back(*line);
        }
        if line.role == Role::HunkHeader {
            self.finish(hits);
        }
    }

    fn goes_on_with(&self, line: &Line) -> bool {
        let Some(last) = self.lines.last() else {
            return false;
        };
        (self.left > 0 && self.lines.len() < MOST_LINES)
            && (column(line) >= self.column || is_joined(last, line))
    }

    fn add_cues(&mut self, line: &Line<'t>, cues: &[usize]) {
        let is_label = is_label(line);
        if self.lines.is_empty() {
            let mut first = *line;
            while let Some(earlier) = self.recent.pop_back()
                && (is_joined(&earlier, &first) || (is_label && column(&earlier) >= column(line)))
            {
                self.lines.insert(0, earlier);
                first = earlier;
            }
            self.recent.clear();
        }
        self.cues.extend(cues.iter().map(|at| line.start + at));
        let body = line.body.trim_ascii_end();
        let is_code = line.file.format == Format::Code;
        if !is_code || !(body.ends_with(':') || body.ends_with(") {")) {
            self.column = self.column.min(column(line) + usize::from(!is_label));
        }
        // A list of secrets may be of any length.
        let heads_data = body.ends_with('[') || (!is_code && body.ends_with([':', '{', ']']));
        self.left = self.left.max(if heads_data { MOST_LINES } else { AFTER });
    }

    /// Reads the passage gathered so far. Each side of a diff is read by itself.
    pub fn finish(&mut self, hits: &mut Vec<Hit>) {
        if self.lines.is_empty() {
            return;
        }
        let lines = &self.lines;
        let is_new = !self.only_masked || lines.iter().any(|line| placeholder::is_in(line.body));
        if is_new && lines.iter().any(may_hold_literal) {
            let has = |marker| lines.iter().any(|line| line.marker == Some(marker));
            let left_out: &[u8] = if has(b'-') && has(b'+') { b"-+" } else { b"?" };
            for &marker in left_out {
                let mut side = lines.clone();
                side.retain(|line| line.marker != Some(marker));
                naming::read(self.text, &side, &self.cues, hits);
            }
        }
        self.lines.clear();
        self.cues.clear();
        (self.column, self.left) = (usize::MAX, 0);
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
fn column(line: &Line) -> usize {
    let indent = after_spaces(line.body, 0);
    match line.body[indent..].starts_with("- ") {
        true => after_spaces(line.body, indent + 1),
        false => indent,
    }
}

/// Returns true if the line may name its neighbours, as `name: DB_PASSWORD` or `[passwords]` does.
fn is_label(line: &Line) -> bool {
    let text = &line.body[column(line)..];
    let key = text.split([':', '=']).next().unwrap_or(text).trim_end();
    let is_field = || !key.contains(' ') && names::gives_name(key);
    match line.file.format {
        Format::Code => text[key.len()..].starts_with("=\"") && is_field(),
        _ => text.starts_with(['<', '[']) || is_field(),
    }
}

/// Returns true if punctuation makes one statement of two lines.
fn is_joined(line: &Line, next: &Line) -> bool {
    let (text, next) = (line.body.trim_ascii(), next.body.trim_ascii());
    let heads_block = text.ends_with(") {") || (text.ends_with(':') && text.contains(' '));
    (text.ends_with([',', '(', '[', '{', '=', '?', ':', '\\']) && !heads_block)
        || text.ends_with("||")
        || is_attribute(text)
        || next.starts_with(['.', '?', ':', ')', ']', '}'])
        || next.starts_with("||")
}

/// Returns true for a line that says more about the declaration below it, such as its default.
fn is_attribute(text: &str) -> bool {
    (text.starts_with("#[") && text.ends_with(']'))
        || (text.starts_with('[') && text.ends_with(")]"))
        || (text.starts_with('@') && text.ends_with(')'))
}
