//! Values that a table names: by their column, or by the label of their row. Covers CSV and its
//! kin, Markdown, and the rows of PostgreSQL's `COPY`.

use std::ops::Range;

use super::evidence::Evidence;
use super::files::Format;
use super::hit::Hit;
use super::lines::{Line, Role};
use super::literal;
use super::look::Look;
use super::names::{self, Class};

const DELIMITERS: [u8; 4] = [b'\t', b',', b';', b'|'];
const LONGEST_HEADING: usize = 48;
const LONGEST_HEADER: usize = 8 << 10;

/// What a table's header says of its columns.
#[derive(Debug, Clone, Default)]
pub struct Header {
    width: usize,
    /// The columns that hold secrets, by index.
    secrets: Vec<(usize, Class)>,
    /// The columns that hold the value of whatever the row names.
    values: Vec<usize>,
}

impl Header {
    pub fn of(headings: &[&str]) -> Self {
        let mut header = Self {
            width: headings.len(),
            ..Self::default()
        };
        for (index, heading) in headings.iter().enumerate() {
            if let Some(class) = class_of_label(heading) {
                header.secrets.push((index, class));
            } else if names::gives_value(heading) {
                header.values.push(index);
            }
        }
        header
    }

    pub fn is_telling(&self) -> bool {
        !self.secrets.is_empty() || !self.values.is_empty()
    }

    /// Returns what the header, or a label before it in `row`, says of the cell at `index`.
    pub fn evidence_at(&self, index: usize, row: &[&str]) -> Option<Evidence<'static>> {
        let class = match self.secrets.iter().find(|(column, _)| *column == index) {
            Some((_, class)) => *class,
            None if self.values.contains(&index) => label_in(&row[..index.min(row.len())])?,
            None => return None,
        };
        Some(Evidence::new(class, Look::Other))
    }
}

fn class_of_label(text: &str) -> Option<Class> {
    let text = text.split(" (").next().unwrap_or(text);
    let is_label =
        text.len() <= LONGEST_HEADING && text.split(' ').count() <= 3 && !text.contains('[');
    is_label.then(|| names::classify(text))?
}

fn label_in(cells: &[&str]) -> Option<Class> {
    cells
        .iter()
        .take(3)
        .filter_map(|cell| class_of_label(cell))
        .max()
}

struct Table {
    delimiter: u8,
    /// `None` when the header is above the hunk.
    header: Option<Header>,
    /// Whether the header is one that a diff removes, with no new one seen yet.
    is_removed: bool,
}

#[derive(Default)]
pub struct Columns(Option<Table>);

impl Columns {
    /// Starts a table of tab-separated rows, whose header was given some other way.
    pub fn expect_rows(&mut self, header: Header) {
        let (delimiter, header) = (b'\t', Some(header));
        self.0 = Some(Table {
            delimiter,
            header,
            is_removed: false,
        });
    }

    /// Call it on every line. `has_name` says that the line may hold a secret's name.
    pub fn read(&mut self, line: &Line, has_name: bool, hits: &mut Vec<Hit>) {
        if line.role == Role::FileHeader || (line.role == Role::HunkHeader && !line.file.table) {
            self.0 = None;
        }
        if line.role == Role::FileHeader || (line.role == Role::HunkHeader && line.body.is_empty())
        {
            return;
        }
        if let Some(table) = &self.0 {
            let cells = cells(line.body, table.delimiter);
            if table.has_row(line, cells.len()) {
                return table.read_row(line, &cells, hits);
            }
        }
        self.0 = Table::starting_at(line, has_name);
        if let Some(table) = &mut self.0 {
            // The line may be a row after all.
            let header = table.header.take();
            table.read_row(line, &cells(line.body, table.delimiter), hits);
            table.header = header;
        }
    }
}

impl Table {
    fn starting_at(line: &Line, has_name: bool) -> Option<Self> {
        let (body, is_data) = (line.body, line.file.table);
        let is_drawn = matches!(body.as_bytes().trim_ascii(), [b'|', .., b'|']);
        if !(is_data || is_drawn || has_name) || body.len() > LONGEST_HEADER && !is_data {
            return None;
        }
        let count = |delimiter: &u8| memchr::memchr_iter(*delimiter, body.as_bytes()).count();
        let delimiter = DELIMITERS
            .into_iter()
            .max_by_key(count)
            .filter(|d| count(d) > 0)?;
        let delimiter = if is_drawn { b'|' } else { delimiter };
        let in_heading =
            |c: char| c.is_alphanumeric() || " _-.\"".contains(c) || c == char::from(delimiter);
        // Elsewhere a list of names is more often code: `user, password, host`.
        let is_bare =
            || body.chars().all(in_heading) && !body.contains(", ") && !body.starts_with('\t');
        if !is_data && !is_drawn && !is_bare() {
            return None;
        }
        let cells = cells(body, delimiter);
        let headings: Vec<&str> = cells.iter().map(|cell| &body[cell.clone()]).collect();
        let header = Header::of(&headings);
        let is_header = match is_data {
            true => !line.is_mid_file || header.is_telling(),
            false => header.is_telling() || !line.is_mid_file,
        };
        let is_table = is_data || is_drawn || (header.is_telling() && !headings.contains(&""));
        is_table.then(|| Self {
            delimiter,
            header: is_header.then_some(header),
            is_removed: line.marker == Some(b'-'),
        })
    }

    fn has_row(&self, line: &Line, width: usize) -> bool {
        let is_rule = line.body.starts_with("--") && line.body.contains("-+-");
        match &self.header {
            // A diff that changes the header shows the old one first.
            Some(_) if line.file.table => !(self.is_removed && line.marker == Some(b'+')),
            None if line.file.table => true,
            _ if is_rule || line.body.trim_start().starts_with("+-") => true,
            Some(header) if self.delimiter != b'|' => width == header.width,
            _ => width > 1,
        }
    }

    fn read_row(&self, line: &Line, cells: &[Range<usize>], hits: &mut Vec<Hit>) {
        let row: Vec<&str> = cells.iter().map(|cell| &line.body[cell.clone()]).collect();
        let label = if line.file.format == Format::Code {
            None
        } else {
            label_in(&row)
        };
        for (index, cell) in cells.iter().enumerate() {
            let by_header = self
                .header
                .as_ref()
                .and_then(|header| header.evidence_at(index, &row));
            let evidence = match (by_header, label) {
                (Some(evidence), _) if !row[index].contains(' ') || line.file.table => evidence,
                (_, Some(class)) if index == 1 && row.len() == 2 => {
                    Evidence::new(class, Look::Word)
                }
                (_, Some(class)) if index > 0 => Evidence::new(class, Look::Mixed),
                // With the header out of sight, any column may be the one.
                _ if self.header.is_none() && line.is_mid_file && line.file.table => {
                    Evidence::new(Class::Password, Look::Strong)
                }
                _ => continue,
            };
            hits.extend(evidence.judge(line, cell.clone()));
        }
    }
}

/// Returns the text of each cell, less its padding, quotes and emphasis.
fn cells(body: &str, delimiter: u8) -> Vec<Range<usize>> {
    let mut row = 0..body.len();
    if delimiter == b'|' {
        row = literal::trimmed(body, row, char::is_whitespace);
        if body[row.clone()].len() > 1 && body[row.clone()].starts_with('|') {
            row = row.start + 1..row.end - usize::from(body[row].ends_with('|'));
        }
    }
    let (mut cells, mut start, mut is_quoted) = (Vec::new(), row.start, false);
    for at in row.clone() {
        match body.as_bytes()[at] {
            b'"' if delimiter != b'|' => is_quoted = !is_quoted,
            byte if byte == delimiter && !is_quoted && !body[..at].ends_with('\\') => {
                cells.push(unwrapped(body, start..at));
                start = at + 1;
            }
            _ => {}
        }
    }
    cells.push(unwrapped(body, start..row.end));
    cells
}

fn unwrapped(body: &str, cell: Range<usize>) -> Range<usize> {
    let mut cell = literal::trimmed(body, cell, char::is_whitespace);
    // `account / VALUE`
    if let Some((account, _)) = body[cell.clone()].split_once(" / ") {
        cell.start += account.len() + " / ".len();
    }
    for mark in ["**", "\"", "'", "`"] {
        let text = &body[cell.clone()];
        if text.len() >= 2 * mark.len() && text.starts_with(mark) && text.ends_with(mark) {
            cell = cell.start + mark.len()..cell.end - mark.len();
        }
    }
    cell
}
