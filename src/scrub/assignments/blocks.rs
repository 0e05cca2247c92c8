//! Values that a name on an earlier line speaks for: those under it, and the field beside it.

use std::ops::Range;

use super::LONGEST_NAME;
use crate::scrub::evidence::Evidence;
use crate::scrub::files::{Format, listed};
use crate::scrub::hit::Hit;
use crate::scrub::lines::{Line, Role};
use crate::scrub::literal::{self, after_spaces};
use crate::scrub::look::Look;
use crate::scrub::names::{self, Class};

const DEEPEST: usize = 16;
/// A field is looked for this many lines below its name.
const FURTHEST_FIELD: usize = 8;

/// Which lines a name speaks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// `password =`: a value by itself on the next line, and otherwise as [`Reach::Under`].
    Next,
    /// `password: {`: the keys and items that are indented further.
    Under,
    /// A key under such a name, whose own keys say less.
    Deeper,
    /// A key under such a name that is about something else.
    Nothing,
    /// `password: |`: whole lines that are indented further.
    Text,
    /// `[passwords]`: the keys up to the next section.
    Section,
    /// `name: DB_PASSWORD`: the `value` among this many more lines at the same depth.
    Beside(usize),
}

struct Block {
    name: String,
    class: Class,
    indent: usize,
    reach: Reach,
}

/// The names in force, innermost last.
#[derive(Default)]
pub struct Blocks(Vec<Block>);

impl Blocks {
    pub fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    /// Opens a block if `rest`, which follows `name` and its `=` or `:`, leaves the value to come.
    pub fn open_under(&mut self, line: &Line, rest: &str, name: &str, class: Class) {
        let reach = match rest.trim_end() {
            "" | "(" | "\\" => Reach::Next,
            "[" | "{" => Reach::Under,
            "|" | "|-" | "|+" | ">" | ">-" => Reach::Text,
            _ => return,
        };
        self.push(name, class, key_column(line.body), reach);
    }

    /// Opens a block if the name at `span` heads one, or is the name field of a pair.
    pub fn open_for(&mut self, line: &Line, span: Range<usize>) {
        let body = line.body;
        if body.len() > 2 * LONGEST_NAME {
            return;
        }
        let (before, after) = (body[..span.start].trim_start(), body[span.end..].trim_end());
        let is_code = line.file.format == Format::Code;
        let is_alone = before.len() == 1 && matches!(after, "\"," | "',");
        let (name, reach) = match field(body) {
            _ if !is_code && matches!(after, "\" {" | " {") => (span, Reach::Under),
            _ if !is_code && before == "[" && after == "]" => (span, Reach::Section),
            None if before.starts_with('<')
                && before.ends_with("name=\"")
                && !after.contains('/') =>
            {
                (span, Reach::Under)
            }
            _ if is_alone => (span, Reach::Beside(FURTHEST_FIELD)),
            Some((key, value)) if is_name_field(key) && value.contains(&span.start) => {
                let lines = if before.starts_with('<') {
                    1
                } else {
                    FURTHEST_FIELD
                };
                (value, Reach::Beside(lines))
            }
            _ => return,
        };
        if let Some(class) = names::classify(&body[name.clone()]) {
            self.push(&body[name], class, key_column(body), reach);
        }
    }

    fn push(&mut self, name: &str, class: Class, indent: usize, reach: Reach) {
        if self.0.len() >= DEEPEST {
            self.0.remove(0);
        }
        let name = name.to_owned();
        self.0.push(Block {
            name,
            class,
            indent,
            reach,
        });
    }

    /// Returns the secret on `line` that an earlier name speaks for. Call it first, on every line.
    pub fn read(&mut self, line: &Line) -> Option<Hit<'static>> {
        if line.role != Role::Content {
            self.0.clear();
        }
        if self.0.is_empty() || line.body.trim().is_empty() {
            return None;
        }
        while self.0.pop_if(|block| !block.holds(line)).is_some() {}
        let block = self.0.last_mut()?;
        let (value, evidence) = match block.reach {
            Reach::Nothing => return None,
            Reach::Text => {
                let value = literal::to_line_end(line.body, after_spaces(line.body, 0));
                (value, Evidence::new(block.class, Look::Other))
            }
            Reach::Beside(_) => block.read_beside(line)?,
            _ => match lone_value(line) {
                Some(value) => (value, block.of_item(line)?),
                None => self.read_key(line)?,
            },
        };
        let is_bare = !line.body[..value.start].ends_with(['"', '\'', '`', '>']);
        let block = self.0.last()?;
        let least = match line.file.format {
            _ if !is_bare || block.reach == Reach::Text => evidence.least,
            _ if line.body[value.start..].starts_with(['!', '&', '*', '[', '{', '|', '>']) => {
                return None;
            }
            Format::Code => return None,
            Format::Unknown => evidence.least.max(Look::Identifier),
            _ => evidence.least,
        };
        Evidence { least, ..evidence }.judge(line, value, &block.name)
    }

    /// Reads `key: value` under the innermost name, and opens a block if the value is to come.
    fn read_key(&mut self, line: &Line) -> Option<(Range<usize>, Evidence)> {
        let block = self.0.last_mut()?;
        if block.reach == Reach::Next {
            block.reach = Reach::Under;
        }
        let (key, value) = field(line.body)?;
        let evidence = block.nested(key);
        if matches!(line.body[value.start..].trim_end(), "" | "{" | "[") {
            let reach = evidence.map_or(Reach::Nothing, |_| Reach::Deeper);
            let (name, class) = (block.name.clone(), block.class);
            self.push(&name, class, key_column(line.body), reach);
            return None;
        }
        Some((value, evidence?))
    }
}

impl Block {
    fn holds(&self, line: &Line) -> bool {
        let column = key_column(line.body);
        match self.reach {
            Reach::Section => !line.body.trim_start().starts_with('['),
            Reach::Beside(lines) => {
                let starts_item = line.body.trim_start().starts_with("- ");
                lines > 0 && column >= self.indent && !(starts_item && column == self.indent)
            }
            Reach::Next if lone_value(line).is_some() => true,
            _ => column > self.indent,
        }
    }

    fn nested(&self, key: &str) -> Option<Evidence> {
        let evidence = Evidence::nested(&self.name, key)?;
        Some(match self.reach {
            Reach::Deeper => Evidence::new(evidence.class, Look::Strong),
            _ => evidence,
        })
    }

    /// Returns what the name says of a value that is alone on its line.
    fn of_item(&self, line: &Line) -> Option<Evidence> {
        let text = line.body.trim_start();
        match self.reach {
            Reach::Next if text.starts_with(['"', '\'', '`']) => {
                Some(Evidence::new(self.class, Look::Other))
            }
            Reach::Next if !text.starts_with("- ") => Some(Evidence::new(self.class, Look::Word)),
            _ => self.nested(""),
        }
    }

    fn read_beside(&mut self, line: &Line) -> Option<(Range<usize>, Evidence)> {
        // A diff may show the old value before the new.
        if let Reach::Beside(lines) = &mut self.reach {
            *lines -= usize::from(line.marker != Some(b'-'));
        }
        let (key, value) = field(line.body).filter(|_| key_column(line.body) == self.indent)?;
        let least = match key {
            "td" | "dd" => Look::Word,
            _ if key == "string" || names::gives_value(key) => Look::Other,
            _ => return None,
        };
        Some((value, Evidence::new(self.class, least)))
    }
}

fn is_name_field(key: &str) -> bool {
    names::gives_name(key) || listed("td th dt", key)
}

/// Returns the column at which a line's text starts, past any `- ` of a list.
fn key_column(body: &str) -> usize {
    let indent = after_spaces(body, 0);
    match body[indent..].starts_with("- ") {
        true => after_spaces(body, indent + 1),
        false => indent,
    }
}

/// Returns the key and value of a line that is one field, in YAML, JSON, TOML, HCL or XML.
pub fn field(body: &str) -> Option<(&str, Range<usize>)> {
    let element = body.trim_start().strip_prefix('<');
    if let Some((tag, rest)) = element.and_then(|rest| rest.split_once('>')) {
        let at = body.len() - rest.len();
        return Some((tag, at..at + rest.find("</")?));
    }
    let joint = body.find([':', '='])?;
    let key = body[..joint].trim_matches([' ', '\t', '-', '"', '\'', '{']);
    let at = after_spaces(
        body,
        joint + 1 + usize::from(body[joint..].starts_with("=> ")),
    );
    let value = literal::quoted(body, at).unwrap_or_else(|| literal::to_line_end(body, at));
    (!key.contains([' ', '(', '#'])).then_some((key, value))
}

/// Returns the string, or the word, that makes up a whole line.
fn lone_value(line: &Line) -> Option<Range<usize>> {
    let (body, at) = (line.body, key_column(line.body));
    let value = literal::quoted(body, at).unwrap_or_else(|| literal::bare(body, at, b":=(<[{}],"));
    let is_alone = body[value.end..]
        .bytes()
        .all(|b| b"\"'`,;) +\\".contains(&b));
    let is_docstring = body[at..].starts_with("\"\"\"");
    (is_alone && !is_docstring && !value.is_empty()).then_some(value)
}
