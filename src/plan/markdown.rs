//! Sorts a plan's lines into headings, table rows, code and text, with comments blanked.
//!
//! pulldown-cmark decides what is code, a comment or a table. The lines keep their raw spelling,
//! since rendering would eat the stars in a glob.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::{fences, fields, marks};

/// How often unclosed blocks are opened one at a time. After that every opener inside them goes at
/// once, which keeps a file full of them linear.
const CAREFUL_REPAIRS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Heading(usize),
    TableHead,
    TableRow,
    Code,
    /// A line that starts a list item.
    Bullet,
    Text,
    Blank,
}

#[derive(Debug)]
pub struct Line<'a> {
    pub role: Role,
    /// From 1.
    pub number: usize,
    pub span: Range<usize>,
    /// Columns before the bullet or the text.
    pub indent: usize,
    /// Without quote, list and heading markers.
    pub text: &'a str,
}

pub struct Document {
    /// The source, byte for byte, but with spaces for comments.
    visible: String,
    layout: Layout,
}

/// Offsets into the source, each list in order.
#[derive(Default)]
struct Layout {
    code: Vec<Range<usize>>,
    comments: Vec<Range<usize>>,
    unclosed: Vec<Range<usize>>,
    /// Where blocks start that cannot be told from their first line alone.
    starts: Vec<(usize, Role)>,
}

/// Drops a byte order mark and makes every line end in `\n`.
pub fn normalize(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{FEFF}');
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

impl Document {
    pub fn new(source: &str) -> Self {
        let mut visible = source.to_owned();
        fences::flatten(&mut visible);
        let mut layout = Layout::of(&visible);
        for round in 0..=CAREFUL_REPAIRS {
            if layout.unclosed.is_empty() {
                break;
            }
            for block in &layout.unclosed {
                defuse(&mut visible, block.clone(), round == CAREFUL_REPAIRS);
            }
            layout = Layout::of(&visible);
        }
        for comment in &layout.comments {
            let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
            let blanks: String = visible[comment.clone()].bytes().map(blank).collect();
            visible.replace_range(comment.clone(), &blanks);
        }
        Self { visible, layout }
    }

    pub fn lines(&self) -> Vec<Line<'_>> {
        let mut code = self.layout.code.iter().peekable();
        let mut starts = self.layout.starts.iter().peekable();
        let mut end = 0;
        let lines = self.visible.split_inclusive('\n').enumerate();
        let classify = |(index, raw): (usize, _)| {
            let span = end..end + str::len(raw);
            end = span.end;
            while code.next_if(|block| block.end <= span.start).is_some() {}
            let mut parsed = None;
            while let Some((_, role)) = starts.next_if(|(start, _)| *start < span.end) {
                parsed = Some(*role);
            }
            let text_start = span.end - str::trim_start(raw).len();
            let in_code = |block: &&Range<_>| block.start < span.end && text_start < block.end;
            if code.peek().is_some_and(in_code) {
                parsed = Some(Role::Code);
            }
            Line::new(raw, index + 1, span, parsed)
        };
        let mut lines: Vec<Line> = lines.map(classify).collect();
        self.join_wrapped_statuses(&mut lines);
        lines
    }

    /// A Status label and a box on the line below it are one line.
    fn join_wrapped_statuses<'a>(&'a self, lines: &mut [Line<'a>]) {
        for at in 1..lines.len() {
            let (label, below) = (&lines[at - 1], &lines[at]);
            // Under a heading, a box with words after it is a task of its own.
            let is_task = matches!(label.role, Role::Heading(_))
                && below
                    .text
                    .split_once(']')
                    .is_some_and(|(_, rest)| rest.contains(char::is_alphanumeric));
            if below.role == Role::Text
                && label.role != Role::Code
                && !is_task
                && marks::leading_box(below.text).is_some()
                && fields::awaits_box(label.text)
            {
                let both = &self.visible[label.span.start..below.span.end];
                lines[at - 1].text = both[both.find(label.text).unwrap_or(0)..].trim_end();
                (lines[at].role, lines[at].text) = (Role::Blank, "");
            }
        }
    }
}

impl<'a> Line<'a> {
    fn new(raw: &'a str, number: usize, span: Range<usize>, parsed: Option<Role>) -> Self {
        let unquoted = raw.trim_start_matches(|c: char| c == '>' || c.is_whitespace());
        let margin = raw[..raw.len() - unquoted.len()].chars();
        let indent = margin.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let (role, text) = match (parsed, unquoted.trim_end()) {
            (Some(Role::Code), text) => (Role::Code, text),
            (_, "") => (Role::Blank, ""),
            // A rule straight under a Status line or a box does not make a heading of it.
            (Some(Role::Heading(_)), text) if fields::is_labelled(text) => by_marker(text),
            (Some(role), text) => match by_marker(text) {
                (Role::Text | Role::TableRow, _) => (role, text),
                marked => marked,
            },
            (None, text) => by_marker(text),
        };
        Self {
            role,
            number,
            span,
            indent,
            text,
        }
    }
}

/// Reads markers more loosely than CommonMark, which sees no list inside `<details>`, for one.
fn by_marker(line: &str) -> (Role, &str) {
    let mut text = line;
    while let Some(rest) = after_bullet(text) {
        text = rest.trim_start_matches(|c: char| c == '>' || c.is_whitespace());
    }
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    if (1..=6).contains(&level) && title.chars().next().is_none_or(char::is_whitespace) {
        let title = title.trim_end_matches('#').trim();
        (Role::Heading(level), title)
    } else if text.len() < line.len() {
        (Role::Bullet, text)
    } else if text.starts_with('|') {
        (Role::TableRow, text)
    } else {
        (Role::Text, text)
    }
}

pub fn after_bullet(text: &str) -> Option<&str> {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_digits.len() < text.len() {
        after_digits.strip_prefix(['.', ')'])?
    } else {
        text.strip_prefix(['-', '*', '+', '•'])?
    };
    let hugs_box = rest.starts_with('[') && marks::leading_box(rest).is_some();
    (rest.starts_with(char::is_whitespace) || hugs_box).then_some(rest)
}

impl Layout {
    fn of(text: &str) -> Self {
        let mut layout = Self::default();
        // Where the open fence's content has got to. What follows that is its closing line.
        let mut fenced_to = None;
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            let source = &text[range.clone()];
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    fenced_to = Some(range.start + source.find('\n').unwrap_or(source.len()));
                }
                Event::Text(_) if fenced_to.is_some() => fenced_to = Some(range.end),
                Event::End(TagEnd::CodeBlock) => {
                    let last_line = fenced_to.take().and_then(|end| text.get(end..range.end));
                    match last_line {
                        Some(line) if !line.contains(['`', '~']) => layout.unclosed.push(range),
                        _ => layout.code.push(range),
                    }
                }
                Event::Start(Tag::HtmlBlock) => layout.add_html(source, range),
                Event::InlineHtml(_) if source.starts_with("<!--") => layout.comments.push(range),
                Event::Start(Tag::Heading { level, .. }) if source.lines().count() == 2 => {
                    let role = Role::Heading(level as usize);
                    layout.starts.push((range.start, role));
                }
                Event::Start(Tag::TableHead) => layout.starts.push((range.start, Role::TableHead)),
                Event::Start(Tag::TableRow) => layout.starts.push((range.start, Role::TableRow)),
                _ => {}
            }
        }
        layout
    }

    fn add_html(&mut self, source: &str, block: Range<usize>) {
        if source.trim_start().starts_with("<pre") && source.contains("</pre>") {
            return self.code.push(block);
        }
        let mut from = 0;
        while let Some(open) = source[from..].find("<!--").map(|at| from + at) {
            let Some(length) = source[open + 2..].find("-->") else {
                return self.unclosed.push(block.start + open..block.end);
            };
            from = open + 2 + length + 3;
            self.comments.push(block.start + open..block.start + from);
        }
    }
}

/// Overwrites the opener of a block that never closes, or `every` opener in it. Offsets stay put.
fn defuse(text: &mut String, block: Range<usize>, every: bool) {
    let first_line = text[block.clone()].find('\n').filter(|_| !every);
    let range = block.start..first_line.map_or(block.end, |length| block.start + length);
    let mut plain = text[range.clone()].to_owned();
    for opener in ["```", "~~~", "<!-"] {
        plain = plain.replace(opener, "...");
    }
    text.replace_range(range, &plain);
}
