//! Tells an answer's own words from the code it carries.
//!
//! A CommonMark parser will not do: models wrap an answer in a fence and nest fences of the same
//! length inside it.

use super::fields::{label_of, undecorated};
use super::repair::is_diff_language;
use super::test_file::path_comment;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Block<'a> {
    /// A line in the model's own voice.
    Text(&'a str),
    /// A line that continues a `Quote:`, and so is never a header, a label or an all-clear.
    Quoted(&'a str),
    /// The lines between two fences, less the fence's own indentation.
    Fenced {
        language: &'a str,
        lines: Vec<&'a str>,
    },
}

impl Block<'_> {
    pub fn is_blank(&self) -> bool {
        matches!(self, Block::Text(line) if line.trim().is_empty())
    }
}

/// Splits `text` into blocks. A fence around a line that `opens` an answer only wraps that answer,
/// and is taken off.
pub fn scan<'a>(text: &'a str, opens: &dyn Fn(&str) -> bool) -> Vec<Block<'a>> {
    let text = text.trim_start_matches('\u{FEFF}');
    let lines: Vec<&str> = text.lines().map(|l| l.trim_end_matches('\r')).collect();
    let mut scanner = Scanner {
        longest_closer: longest_closers(&lines),
        lines: &lines,
        opens,
        wrapper: None,
        opened: false,
        quote: None,
        blocks: Vec::new(),
    };
    let mut at = 0;
    while at < lines.len() {
        at = scanner.take(at);
    }
    scanner.blocks
}

#[derive(Clone, Copy)]
struct Fence<'a> {
    tildes: bool,
    length: usize,
    indent: usize,
    language: &'a str,
}

impl<'a> Fence<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let text = line.trim();
        let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let language = text.trim_start_matches(mark);
        let length = text.len() - language.len();
        (length >= 3 && !language.contains(mark)).then(|| Self {
            tildes: mark == '~',
            length,
            indent: indent(line),
            language: language.trim(),
        })
    }

    fn closes(self, opener: Self) -> bool {
        // In a diff, a fence that is one column in is a line of context.
        let is_context = is_diff_language(opener.language) && self.indent == opener.indent + 1;
        self.language.is_empty()
            && !is_context
            && self.tildes == opener.tildes
            && self.length >= opener.length
            && self.indent < opener.indent + 4
    }

    fn may_hold_prose(self) -> bool {
        let plain = [
            "",
            "text",
            "txt",
            "plain",
            "plaintext",
            "markdown",
            "md",
            "yaml",
        ];
        plain
            .iter()
            .any(|name| self.language.eq_ignore_ascii_case(name))
    }
}

/// For each line, the longest bare fence of backticks and of tildes that comes after it.
fn longest_closers(lines: &[&str]) -> Vec<[usize; 2]> {
    let mut longest = [0; 2];
    let mut after = vec![longest; lines.len()];
    for (at, line) in lines.iter().enumerate().rev() {
        after[at] = longest;
        if let Some(fence) = Fence::parse(line).filter(|f| f.language.is_empty()) {
            let slot = &mut longest[usize::from(fence.tildes)];
            *slot = fence.length.max(*slot);
        }
    }
    after
}

#[derive(Clone, Copy)]
struct OpenQuote {
    column: usize,
    empty: bool,
}

struct Scanner<'a, 's> {
    lines: &'s [&'a str],
    longest_closer: Vec<[usize; 2]>,
    opens: &'s dyn Fn(&str) -> bool,
    wrapper: Option<Fence<'a>>,
    /// Whether the answer proper has begun.
    opened: bool,
    quote: Option<OpenQuote>,
    blocks: Vec<Block<'a>>,
}

impl<'a> Scanner<'a, '_> {
    /// Reads the block that starts at a line, and returns the line after it.
    fn take(&mut self, at: usize) -> usize {
        let line = self.lines[at];
        let Some(fence) = Fence::parse(line) else {
            return self.take_line(at);
        };
        self.quote = None;
        match self.wrapper {
            Some(wrapper) if fence.closes(wrapper) && !self.opens_nested(at) => self.wrapper = None,
            None if fence.may_hold_prose() && self.wraps(at) => self.wrapper = Some(fence),
            _ => return self.take_fenced(fence, at),
        }
        self.blocks.push(Block::Text(""));
        at + 1
    }

    fn take_line(&mut self, at: usize) -> usize {
        let line = self.lines[at];
        if self.continues_quote(line) {
            self.quote = self.quote.map(|quote| OpenQuote {
                empty: false,
                ..quote
            });
            self.blocks.push(Block::Quoted(line));
            return at + 1;
        }
        let opens = (self.opens)(line);
        self.opened |= opens;
        let labelled = label_of(line);
        // "Quote: ```python" opens a fence in the middle of a line.
        if let Some((_, value)) = &labelled
            && let Some(fence) = Fence::parse(value)
            && let Some(label) = line.trim_end().strip_suffix(value)
        {
            self.quote = None;
            self.blocks.push(Block::Text(label));
            return self.take_fenced(
                Fence {
                    indent: indent(line),
                    ..fence
                },
                at,
            );
        }
        match labelled {
            Some((label, value)) if super::claims::is_quote_label(&label) => {
                let column = line.len() - undecorated(line).len();
                self.quote = Some(OpenQuote {
                    column,
                    empty: value.is_empty(),
                });
            }
            Some(_) if starts_capitalised(line) => self.quote = None,
            _ if opens => self.quote = None,
            _ => {}
        }
        self.blocks.push(Block::Text(line));
        at + 1
    }

    fn continues_quote(&self, line: &str) -> bool {
        let Some(quote) = self.quote.filter(|_| !line.trim().is_empty()) else {
            return false;
        };
        let deeper = indent(line) >= quote.column + 2;
        if (self.opens)(line) {
            return deeper || quote.empty;
        }
        match label_of(line) {
            // `expected: u32,` and `Timeout: 30,` are code, and `Expected: ...` is the next field.
            Some((label, _)) => {
                deeper && !(starts_capitalised(line) && super::claims::is_label(&label))
            }
            None => deeper || quote.empty,
        }
    }

    fn take_fenced(&mut self, fence: Fence<'a>, at: usize) -> usize {
        let rest = &self.lines[at + 1..];
        let closed = self.longest_closer[at][usize::from(fence.tildes)] >= fence.length
            && !runs_into_next_finding(fence, rest);
        // A fence that is never closed must not swallow the findings after it.
        let ends = |line: &&str| match closed {
            true => Fence::parse(line).is_some_and(|other| other.closes(fence)),
            false => indent(line) == 0 && super::header::parse(line).is_some(),
        };
        let length = rest.iter().position(ends).unwrap_or(rest.len());
        let dedent = |line: &&'a str| &line[indent(line).min(fence.indent)..];
        self.blocks.push(Block::Fenced {
            language: fence.language,
            lines: rest[..length].iter().map(dedent).collect(),
        });
        at + 1 + length + usize::from(closed)
    }

    /// Whether a bare fence inside a wrapper starts code, rather than ending the wrapper.
    fn opens_nested(&self, at: usize) -> bool {
        let next = self.lines.get(at + 1).copied().unwrap_or_default();
        let follows_colon = self.line_before(at).is_some_and(ends_with_colon);
        let followed = !next.trim().is_empty() && Fence::parse(next).is_none();
        path_comment(next).is_some() || (follows_colon && followed)
    }

    fn wraps(&self, at: usize) -> bool {
        let mut inside = self.lines[at + 1..]
            .iter()
            .filter(|line| !line.trim().is_empty());
        let Some(first) = inside.clone().next() else {
            return false;
        };
        if path_comment(first).is_some() || self.belongs_to_field(at) {
            return false;
        }
        if self.opened {
            let announced = self.line_before(at).is_some_and(ends_with_colon);
            return super::header::parse(first).is_some() || (!announced && (self.opens)(first));
        }
        let decides = inside.find(|line| Fence::parse(line).is_some() || (self.opens)(line));
        decides.is_some_and(|line| Fence::parse(line).is_none_or(|f| !f.language.is_empty()))
    }

    fn belongs_to_field(&self, at: usize) -> bool {
        let adjacent = at > 0 && !self.lines[at - 1].trim().is_empty();
        self.line_before(at)
            .is_some_and(|line| match label_of(line) {
                Some((label, _)) if super::claims::is_quote_label(&label) => true,
                Some((label, _)) => {
                    super::claims::is_label(&label)
                        && self.opened
                        && (adjacent || ends_with_colon(line))
                }
                None => false,
            })
    }

    fn line_before(&self, at: usize) -> Option<&'a str> {
        self.lines[..at]
            .iter()
            .rev()
            .copied()
            .find(|line| !line.trim().is_empty())
    }
}

/// Whether the next closer belongs to a later finding's own fence.
fn runs_into_next_finding(fence: Fence, rest: &[&str]) -> bool {
    let mut past_header = false;
    for line in rest {
        match Fence::parse(line) {
            Some(other) if other.closes(fence) => return false,
            Some(other)
                if Fence {
                    language: "",
                    ..other
                }
                .closes(fence) =>
            {
                return past_header;
            }
            _ => past_header |= indent(line) == 0 && super::header::parse(line).is_some(),
        }
    }
    false
}

/// Bytes of spaces and tabs at the start of a line.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn ends_with_colon(line: &str) -> bool {
    line.trim_end().trim_end_matches('*').ends_with(':')
}

fn starts_capitalised(line: &str) -> bool {
    undecorated(line).starts_with(char::is_uppercase)
}
