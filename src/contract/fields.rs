//! Reads `Label: value` lines however they are dressed, for findings and any other answer format.

use lazy_regex::regex;

use super::blocks::{Block, indent};

/// A line without its heading marks, bullet, number, emoji and opening emphasis.
pub fn undecorated(line: &str) -> &str {
    let decoration =
        regex!(r"^(?:[\s*_`•·–—+\p{So}\x{FE0F}-]|#+\s|\(?[0-9]{1,4}[.)][\s*]|\[[ xX]\]\s)*");
    &line[decoration.find(line).map_or(0, |found| found.end())..]
}

/// The lower-cased label and the value of a `Label: value` line.
pub fn label_of(line: &str) -> Option<(String, &str)> {
    let text = undecorated(line);
    let (head, value) = text.split_once([':', '：'])?;
    let name = head.trim_end_matches(['*', '_', '`', ' ', '\t']);
    let shape = regex!(r"^([A-Za-z][A-Za-z0-9 \t_-]{0,40}?)[*_]*\s*(?:\([^()]*\))?$");
    let words = shape
        .captures(name)?
        .get(1)?
        .as_str()
        .split([' ', '\t', '_', '-']);
    let label = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");

    // Emphasis opened before the label closes before the colon, after it, or at the line's end.
    let before = &line[..line.len() - text.len()];
    let opener = &before[before.trim_end_matches(['*', '_', '`']).len()..];
    let closer: String = opener.chars().rev().collect();
    let mut value = value.trim();
    if !head.contains(&closer) {
        let closed = value
            .strip_prefix(&closer)
            .or_else(|| value.strip_suffix(&closer));
        value = closed.unwrap_or(value).trim();
    }
    Some((label.to_ascii_lowercase(), value))
}

/// Whether a value only says that there is none.
pub fn says_none(text: &str) -> bool {
    let none = regex!(
        r"(?i)^[\s*`(\[]*(?:n/a|none(?: found| identified)?|not applicable|[-–—])[\s*`)\].]*$"
    );
    none.is_match(text)
}

/// Returns true if a line starts with a bullet or a number, as an item of a list does.
pub(super) fn is_item(line: &str) -> bool {
    regex!(r"^\s*(?:[-*+•]|[0-9]+[.)])\s").is_match(line)
}

/// Each field's name, with the lower-case labels that stand for it.
pub type Labels = [(&'static str, &'static [&'static str])];

/// The fields of one finding, all-clear or other record.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Fields {
    /// Text that belongs to no field, by line.
    pub loose: Vec<String>,
    values: Vec<(&'static str, Vec<String>)>,
}

impl Fields {
    /// A value runs over the lines and fences that follow its label. Prose after a blank line joins
    /// it only when another field follows, so closing remarks stay out.
    pub(super) fn gather(blocks: &[Block], labels: &Labels) -> Self {
        let mut gatherer = Gatherer::default();
        for block in blocks {
            match block {
                Block::Text(line) => match field_of(line, labels) {
                    Some((name, value)) => gatherer.open(name, value),
                    None => gatherer.text(line),
                },
                Block::Quoted(line) => gatherer.code(&[line]),
                Block::Fenced { lines, .. } => gatherer.fenced(lines),
            }
        }
        gatherer.close();
        gatherer.fields
    }

    /// The first value given for a field, unless it is blank.
    pub fn get(&self, name: &str) -> Option<String> {
        self.all(name).next()
    }

    /// [`Fields::get`], unless the value only says that there is none.
    pub fn given(&self, name: &str) -> Option<String> {
        self.get(name).filter(|value| !says_none(value))
    }

    /// The lines of a field's first value, with their indentation.
    pub fn lines(&self, name: &str) -> &[String] {
        let found = self.values.iter().find(|(field, _)| *field == name);
        found.map_or(&[], |(_, lines)| lines)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = String> {
        let named = self.values.iter().filter(move |(field, _)| *field == name);
        let values = named.map(|(_, lines)| lines.join("\n").trim().to_owned());
        values.filter(|value| !value.is_empty())
    }
}

/// The field that a line starts, and the value on that line.
pub fn field_of<'a>(line: &'a str, labels: &Labels) -> Option<(&'static str, &'a str)> {
    let as_heading = || {
        let title = undecorated(line).trim_end_matches(['*', ' ']);
        let emphasised = line.trim_start().starts_with("##") || line.trim_end().ends_with("**");
        emphasised.then(|| (title.to_ascii_lowercase(), ""))
    };
    let (label, value) = label_of(line).or_else(as_heading)?;
    let (name, _) = labels
        .iter()
        .find(|(_, spellings)| spellings.contains(&label.as_str()))?;
    Some((name, value))
}

#[derive(Default)]
struct Gatherer {
    fields: Fields,
    open: Option<(&'static str, Vec<String>)>,
    /// Lines since a blank one, which may or may not belong to the open field.
    held: Vec<String>,
    holds_prose: bool,
}

impl Gatherer {
    fn open(&mut self, name: &'static str, value: &str) {
        if !self.in_quote() {
            self.keep_held();
        }
        self.close();
        let first = (!value.is_empty()).then(|| value.to_owned());
        self.open = Some((name, first.into_iter().collect()));
    }

    fn close(&mut self) {
        self.fields.values.extend(self.open.take());
        self.fields
            .loose
            .extend(self.held.drain(..).filter(|line| !line.is_empty()));
        self.holds_prose = false;
    }

    fn text(&mut self, line: &str) {
        let line = line.trim_end();
        if regex!(r"^\s*(?:-{3,}|\*{3,}|_{3,}|={3,})$").is_match(line) {
            return self.close();
        }
        if self.in_quote() && reads_as_prose(line) {
            self.close();
        }
        let Some((_, value)) = &self.open else {
            return self
                .fields
                .loose
                .extend((!line.is_empty()).then(|| line.to_owned()));
        };
        let announced = value.last().is_none_or(|last| last.ends_with(':'));
        let continues = announced || self.held.is_empty() || indent(line) > 0 || self.in_quote();
        if line.is_empty() {
            self.held.push(String::new());
        } else if continues && !self.holds_prose {
            self.code(&[line]);
        } else {
            self.holds_prose = true;
            self.held.push(line.to_owned());
        }
    }

    fn fenced(&mut self, lines: &[&str]) {
        let quoting = self.in_quote();
        let empty = self
            .open
            .as_ref()
            .is_some_and(|(_, value)| value.is_empty());
        if self.holds_prose {
            self.held.extend(lines.iter().map(|&line| line.to_owned()));
        } else if empty || !quoting {
            self.code(lines);
        }
        if quoting {
            self.close();
        }
    }

    fn code(&mut self, lines: &[&str]) {
        self.keep_held();
        if let Some((_, value)) = &mut self.open {
            value.extend(lines.iter().map(|&line| line.to_owned()));
        }
    }

    fn keep_held(&mut self) {
        if let Some((_, value)) = &mut self.open {
            value.append(&mut self.held);
        }
        self.holds_prose = false;
    }

    fn in_quote(&self) -> bool {
        self.open.as_ref().is_some_and(|(name, _)| *name == "quote")
    }
}

/// Whether a line after a quote is the model talking again: a sentence, or a label of its own.
fn reads_as_prose(line: &str) -> bool {
    let sentence =
        regex!(r"^\(?[A-Z][a-z']*(?:[ A-Za-z]{0,30}\**:\**(?: |$)|,?(?: [a-z`][^ ]*){2})");
    sentence.is_match(undecorated(line))
}
