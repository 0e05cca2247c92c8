//! Turns lines of any common syntax into one shape: groups of items with commas between them.
//!
//! Indented YAML, an INI section and an XML element all come out as `key = (item, item)` would.

use std::ops::Range;

use crate::scrub::assignments::is_comment;
use crate::scrub::files::{Format, listed};
use crate::scrub::lines::Line;
use crate::scrub::passages::{column, is_attribute};
use crate::scrub::tokens::{self, Bracket, Kind, Token};
use crate::scrub::{literal, names};

const DEEPEST: usize = 32;

/// A token, or a group and what it holds.
pub struct Term<'t> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'t str,
    pub inner: Box<[Self]>,
}

impl Term<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// Returns the terms of `lines`, and those of each comment among them as a statement of its own.
pub fn of_lines<'t>(text: &'t str, lines: &[Line<'t>]) -> Vec<Term<'t>> {
    let mut tree = Tree::new(text);
    let is_commented_out = lines.iter().all(|line| is_comment(line.body));
    for mut line in lines.iter().copied() {
        if is_commented_out {
            let code = line.body.trim_start().trim_start_matches(['#', '/', '*']);
            (line.start, line.body) = (line.start + line.body.len() - code.len(), code);
        }
        tree.add_line(&line);
    }
    tree.finish()
}

/// Returns the terms of a string that holds code of its own, such as a template or a script.
pub fn of_string(text: &str, range: Range<usize>) -> Vec<Term<'_>> {
    let mut tree = Tree::new(text);
    tree.add_tokens(&tokens::split(text, range));
    tree.finish()
}

/// A group that is still open.
struct Open {
    bracket: Bracket,
    /// The index of its first term.
    first: usize,
    /// A line that starts left of this column ends an indented group.
    column: usize,
}

#[derive(Default)]
struct Tree<'t> {
    text: &'t str,
    terms: Vec<Term<'t>>,
    open: Vec<Open>,
    comments: Vec<Vec<Token>>,
    previous: Option<Line<'t>>,
    /// The column of the `password: |` whose lines are being read.
    text_block: Option<usize>,
}

impl<'t> Tree<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            terms: Vec::with_capacity(32),
            ..Self::default()
        }
    }

    fn finish(mut self) -> Vec<Term<'t>> {
        self.close_to(0);
        for comment in std::mem::take(&mut self.comments) {
            self.push(Kind::Semicolon, 0..0);
            self.add_tokens(&comment);
            self.close_to(0);
        }
        self.terms
    }

    fn add_line(&mut self, line: &Line<'t>) {
        let (body, at) = (line.body, column(line));
        let placed = |range: Range<usize>| line.start + range.start..line.start + range.end;
        self.text_block.take_if(|column| at <= *column);
        if self.text_block.is_some() {
            self.push(Kind::Or, 0..0);
            return self.push(Kind::Line, placed(literal::to_line_end(body, at)));
        }
        let mut tokens = tokens::split(self.text, placed(at..body.len()));
        if let Some(start) = tokens.iter().position(|token| token.kind == Kind::Comment) {
            self.comments.push(tokens.split_off(start));
        }
        if tokens.is_empty() {
            return;
        }
        let is_data = line.file.format != Format::Code;
        let field = field(body, at).filter(|_| is_data);
        self.start_line(line, field.is_some());
        if let Some(name) = section(body).filter(|_| is_data) {
            self.close_to(0);
            self.push_key(placed(name));
            self.open(Bracket::Indent, 0);
        } else if let Some((key, value)) = field.filter(|(_, value)| is_plain(&body[value.clone()]))
        {
            self.push_key(placed(key.clone()));
            if !listed("| |- |+ > >-", &body[value.clone()]) {
                self.push(Kind::Bare, placed(value));
            } else if names::classify(&body[key]).is_some() {
                self.text_block = Some(at);
            }
        } else if is_data && is_lone_word(body[at..].trim_end()) {
            self.push(Kind::Bare, placed(literal::to_line_end(body, at)));
        } else {
            // In code, `if token:` heads no value.
            if !is_data && tokens.len() > 2 && body.trim_end().ends_with(':') {
                tokens.pop();
            }
            self.add_tokens(&tokens);
        }
        self.previous = Some(*line);
    }

    /// Ends or starts whatever a line break and the new line's indentation do.
    fn start_line(&mut self, line: &Line, is_field: bool) {
        let Some(previous) = self.previous else {
            return self.start_entry(line, is_field);
        };
        let (text, last) = (line.body.trim_start(), self.last());
        let is_listed = text.starts_with("- ");
        // A list may stand in the same column as its key.
        let at = line.body.len() - text.len() + usize::from(is_listed);
        let awaits_value = matches!(last, Some(Kind::Equals | Kind::Colon | Kind::Or));
        let heads_group = awaits_value && (is_field || is_listed);
        if heads_group && at > column(&previous) {
            self.open(Bracket::Indent, at);
        } else if heads_group
            || !(awaits_value
                || text.starts_with(['.', '?', ':'])
                || text.starts_with("||")
                || previous.body.ends_with(['\\', '?'])
                || is_attribute(previous.body.trim()))
        {
            while let Some(open) = self.open.last()
                && match open.bracket {
                    Bracket::Indent => at < open.column,
                    Bracket::Unwritten => last != Some(Kind::Comma),
                    _ => false,
                }
            {
                self.close_to(self.open.len() - 1);
            }
            self.push(Kind::Comma, 0..0);
        }
        self.start_entry(line, is_field);
    }

    /// Opens the group that `- key: value` starts.
    fn start_entry(&mut self, line: &Line, is_field: bool) {
        if is_field && line.body.trim_start().starts_with("- ") {
            self.open(Bracket::Indent, column(line));
        }
    }

    fn add_tokens(&mut self, tokens: &[Token]) {
        for (index, token) in tokens.iter().enumerate() {
            let next = |step: usize| tokens.get(index + step).map(|token| token.kind);
            let range = token.range.clone();
            match token.kind {
                Kind::Open(bracket) => self.open(bracket, 0),
                Kind::Close => self.close(|open| open.is_written()),
                Kind::Tag => {
                    self.push_key(range.start + 1..range.end);
                    self.open(Bracket::Element, 0);
                }
                Kind::EndTag => self.close(|open| open == Bracket::Element),
                Kind::Other if &self.text[range.clone()] == ">" => self.end_start_tag(range),
                Kind::Word => {
                    // Attributes and conditions have no commas between them.
                    let is_key = matches!(next(1), Some(Kind::Equals | Kind::Colon));
                    if is_key && (self.has_value() || self.is_in_element()) {
                        self.push(Kind::Comma, 0..0);
                    }
                    // `imap.login "user", "password"`
                    let takes_arguments = next(2) == Some(Kind::Comma)
                        && (next(1) == Some(Kind::Text)
                            || next(1) == Some(Kind::Word)
                                && (self.text[range.clone()].contains('.')
                                    || self.text[range.end..].starts_with(" :")));
                    self.push(Kind::Word, range);
                    if takes_arguments {
                        self.open(Bracket::Unwritten, 0);
                    }
                }
                Kind::Comment => {}
                kind => self.push(kind, range),
            }
        }
    }

    /// Returns true if the present item has just been given a value.
    fn has_value(&self) -> bool {
        let first = self.open.last().map_or(0, |open| open.first);
        let recent = self.terms[first..]
            .iter()
            .rev()
            .take(6)
            .map(|term| term.kind);
        let mut item = recent.take_while(|kind| !matches!(kind, Kind::Comma | Kind::Question));
        self.last() == Some(Kind::Text) || item.position(|kind| kind == Kind::Equals) > Some(0)
    }

    fn is_in_element(&self) -> bool {
        (self.open.last()).is_some_and(|open| open.bracket == Bracket::Element)
    }

    fn end_start_tag(&mut self, range: Range<usize>) {
        let Some(open) = self.open.last().filter(|_| self.is_in_element()) else {
            return self.push(Kind::Other, range);
        };
        let name = open.first.checked_sub(2).map(|key| &self.terms[key]);
        if name.is_some_and(|name| listed("input meta br img", name.text)) {
            self.close_to(self.open.len() - 1);
        }
        self.push(Kind::Comma, 0..0);
    }

    fn last(&self) -> Option<Kind> {
        let first = self.open.last().map_or(0, |open| open.first);
        self.terms[first..].last().map(|term| term.kind)
    }

    fn push(&mut self, kind: Kind, range: Range<usize>) {
        let (start, text, inner) = (range.start, &self.text[range], Box::default());
        self.terms.push(Term {
            kind,
            start,
            text,
            inner,
        });
    }

    fn push_key(&mut self, key: Range<usize>) {
        self.push(Kind::Comma, 0..0);
        self.push(Kind::Word, key);
        self.push(Kind::Equals, 0..0);
    }

    fn open(&mut self, bracket: Bracket, column: usize) {
        if self.open.len() == DEEPEST {
            self.close_to(0);
            self.push(Kind::Semicolon, 0..0);
        }
        self.open.push(Open {
            bracket,
            first: self.terms.len(),
            column,
        });
    }

    /// Closes the innermost group that `matches`. One that opened above the passage ends it all.
    fn close(&mut self, matches: fn(Bracket) -> bool) {
        let depth = self.open.iter().rposition(|open| matches(open.bracket));
        self.close_to(depth.unwrap_or(0));
        if depth.is_none() {
            self.push(Kind::Semicolon, 0..0);
        }
    }

    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth
            && let Some(open) = self.open.pop()
        {
            let inner = self.terms.drain(open.first..).collect();
            let (kind, start, text) = (Kind::Open(open.bracket), 0, "");
            self.terms.push(Term {
                kind,
                start,
                text,
                inner,
            });
        }
    }
}

/// Returns the key and the rest of a line that starts with `key:` or `key =` at `at`.
fn field(body: &str, at: usize) -> Option<(Range<usize>, Range<usize>)> {
    let joint = at + body[at..].find([':', '='])?;
    let key = literal::trimmed(body, at..joint, |c| " \t\"'".contains(c));
    let value = joint + 1 + usize::from(body[joint..].starts_with("=> "));
    let is_in_string = body[at..joint].matches(['"', '\'']).count() % 2 == 1;
    let is_key =
        !key.is_empty() && !is_in_string && !body[key.clone()].contains([' ', '(', '[', '{', '<']);
    is_key.then(|| (key, literal::to_line_end(body, value)))
}

/// Returns true if what follows a key is a value without quotes, and no string, list or code.
fn is_plain(value: &str) -> bool {
    let has_string = value.contains(['"', '\'', '`']) && value.contains([' ', '(', '[']);
    !(value.is_empty()
        || has_string
        || value.starts_with(['"', '\'', '`', '[', '{', '('])
        || value.ends_with(['(', '[', '{', ',', '\\', '"', '\'']))
}

fn is_lone_word(text: &str) -> bool {
    !text.contains(|c| " \"'`:=,;()[]{}<>".contains(c))
}

/// Returns the name in a line such as `[passwords]`.
fn section(body: &str) -> Option<Range<usize>> {
    let name = literal::trimmed(body, 0..body.len(), |c| "[] \t".contains(c));
    let is_section = body[..name.start].ends_with('[') && body.trim_end().ends_with(']');
    (is_section && !body.contains([',', '(', '=', ':'])).then_some(name)
}
