//! A task's labelled lines: `**Status:**`, `**Evidence:**` and `**Verification:**`.

use std::iter::Peekable;
use std::slice::Iter;

use super::markdown::{Line, Role};
use super::marks;

const STATUS: &str = "status";
const EVIDENCE: &str = "evidence";
const VERIFICATION: &str = "verification";
const EMPHASIS: [char; 2] = ['*', '_'];
const COLONS: [char; 2] = [':', '：'];
/// The most bytes in a bold label of the plan's own, such as `**What:**`.
const LONGEST_LABEL: usize = 40;

#[derive(Debug, Clone, Default)]
pub struct Fields {
    /// One for each Evidence label. Lines of a code block are written as code spans.
    pub evidence: Vec<String>,
    pub verification: String,
}

impl Fields {
    pub fn of(lines: &[&Line]) -> Self {
        Self {
            evidence: values(lines, EVIDENCE),
            verification: values(lines, VERIFICATION).join("\n"),
        }
    }

    /// From a table's row, whose columns may have the labels as their names.
    pub fn of_row(head: &[&str], cells: &[&str]) -> Self {
        let column = |name: &'static str| {
            let named = head
                .iter()
                .zip(cells)
                .filter(move |(h, _)| is_only(h, name));
            named.map(|(_, cell)| cell.replace("\\|", "|"))
        };
        Self {
            evidence: column(EVIDENCE).collect(),
            verification: column(VERIFICATION).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.evidence.is_empty() && self.verification.is_empty()
    }
}

/// Whether the box on this Status line is ticked. `None` for any other line.
pub fn status(line: &Line) -> Option<bool> {
    if line.role == Role::Code || !marks::may_hold_box(line.text) {
        return None;
    }
    let (before, value) = labelled(line.text, STATUS)?;
    let decoration = |c: char| !c.is_alphanumeric() && !"[(☐☑☒".contains(c);
    let after_word = || marks::leading_box(value.split_once(' ')?.1.trim_start());
    let (done, rest) =
        marks::box_or_link(value.trim_start_matches(decoration)).or_else(after_word)?;
    let mid_sentence = ends_in_word(before) && rest.contains(char::is_alphanumeric);
    let follows_field = matches!(line.role, Role::Heading(_)) || starts_with_bold_label(before);
    (!mid_sentence || follows_field && marks::is_note(rest)).then_some(done)
}

/// Whether `text` is a Status label with nothing after it.
pub fn awaits_box(text: &str) -> bool {
    after_label(text, STATUS) == Some("")
}

fn ends_in_word(text: &str) -> bool {
    text.trim_end().ends_with(char::is_alphanumeric)
}

/// What stands on a Status line before its label.
pub fn before_status(text: &str) -> &str {
    labelled(text, STATUS).map_or(text, |(before, _)| before.trim_end())
}

/// Whether `text` starts with one of our labels.
pub fn is_labelled(text: &str) -> bool {
    let labels = [STATUS, EVIDENCE, VERIFICATION];
    labels.iter().any(|name| after_label(text, name).is_some())
}

fn is_only(text: &str, name: &str) -> bool {
    let bare = text.trim_matches(|c: char| !c.is_alphanumeric());
    bare.eq_ignore_ascii_case(name)
}

/// What is before and after the label `name`. It leads the line, or is bold and outside code.
fn labelled<'a>(text: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let icon = |c: char| !c.is_alphanumeric() && !c.is_ascii_punctuation();
    if let Some(value) = after_label(text.trim_start_matches(icon), name) {
        return Some(("", up_to_next_label(value)));
    }
    bold_starts(text).find_map(|at| {
        let (before, rest) = text.split_at(at);
        let value = after_label(rest, name)?;
        // With no colon, a bold word in a sentence is only stressed. A Status is known by its box.
        let label = rest.trim_end().strip_suffix(value)?;
        let stressed = name != STATUS && ends_in_word(before) && !label.contains(COLONS);
        (!stressed).then(|| (before, up_to_next_label(value)))
    })
}

/// Where `**` starts a run of stars outside code spans.
fn bold_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let mut in_code = false;
    memchr::memchr2_iter(b'*', b'`', bytes).filter(move |&at| {
        let starts_run = at == 0 || bytes[at - 1] != bytes[at];
        in_code ^= starts_run && bytes[at] == b'`';
        starts_run && !in_code && bytes[at..].starts_with(b"**")
    })
}

fn after_label<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let bare = text.trim_start_matches(EMPHASIS);
    let opener = &text[..text.len() - bare.len()];
    let rest = marks::strip_prefix_ignoring_case(bare, name)?.trim_start();
    let closed = rest.strip_prefix(opener).filter(|_| !opener.is_empty());
    let value = match closed.map(str::trim_start) {
        Some(rest) => rest.strip_prefix(COLONS).unwrap_or(rest),
        None => {
            let rest = rest.strip_prefix(COLONS)?;
            rest.strip_prefix(opener).unwrap_or(rest)
        }
    };
    Some(value.trim())
}

fn up_to_next_label(value: &str) -> &str {
    let next = bold_starts(value).find(|&at| starts_with_bold_label(&value[at..]));
    value[..next.unwrap_or(value.len())].trim_end()
}

fn starts_with_bold_label(text: &str) -> bool {
    let Some(inside) = text.strip_prefix("**") else {
        return false;
    };
    let inside = &inside[..inside.floor_char_boundary(LONGEST_LABEL)];
    let rest = inside.trim_start_matches(|c: char| c.is_alphanumeric() || c == ' ');
    rest.len() < inside.len() && (rest.starts_with(":**") || rest.starts_with("**:"))
}

/// The text of each field called `name`, with the lines that carry it on.
fn values(lines: &[&Line], name: &str) -> Vec<String> {
    let mut values = Vec::new();
    let mut lines = lines.iter().peekable();
    while let Some(label) = lines.next() {
        let value = match label.role {
            Role::Code | Role::Blank => None,
            Role::Heading(_) if name == VERIFICATION && is_only(label.text, name) => Some(""),
            _ => labelled(label.text, name).map(|(_, value)| value),
        };
        if let Some(first) = value {
            values.push(carried_on(label, first, &mut lines, name == EVIDENCE));
        }
    }
    values
}

/// `first` with the lines that carry it on. All of a `binding` field is required of the task, so it
/// takes in less: no code block that stands apart, and no wrapped remark as a line of its own.
fn carried_on(
    label: &Line,
    first: &str,
    lines: &mut Peekable<Iter<&Line>>,
    binding: bool,
) -> String {
    let mut value = first.to_owned();
    let (mut after_blank, mut in_remark) = (false, opens_remark(first));
    while let Some(line) = lines.next_if(|line| {
        let after_gap = after_blank && !value.is_empty();
        let apart = after_gap && line.role == Role::Code && line.indent <= label.indent;
        let awaits_more = value.trim_end_matches(EMPHASIS).ends_with(COLONS);
        carries_on(label, line, after_gap) && (!binding || !apart || awaits_more)
    }) {
        let wraps = binding && in_remark && line.role == Role::Text && !after_blank;
        in_remark = wraps || opens_remark(line.text);
        after_blank = line.role == Role::Blank;
        match line.role {
            Role::Blank => {}
            Role::Code if line.text.starts_with("```") || line.text.starts_with("~~~") => {}
            Role::Code => value.extend(["\n`` ", line.text, " ``"]),
            _ => value.extend([if wraps { " " } else { "\n" }, line.text]),
        }
    }
    value.trim().to_owned()
}

/// Whether `text` has a dash, or a bracket that is still open at its end.
fn opens_remark(text: &str) -> bool {
    text.split(' ').any(|word| matches!(word, "—" | "–" | "-")) || text.rfind('(') > text.rfind(')')
}

fn carries_on(label: &Line, line: &Line, after_gap: bool) -> bool {
    match line.role {
        Role::Blank | Role::Code => true,
        Role::Heading(_) => false,
        _ if is_labelled(line.text) => false,
        _ if line.indent > label.indent || matches!(label.role, Role::Heading(_)) => true,
        _ if after_gap || starts_with_bold_label(line.text) => false,
        Role::Bullet => label.role != Role::Bullet && line.indent == label.indent,
        _ => true,
    }
}
