//! Values that SQL names by their column, in `INSERT` and `COPY`.

use std::collections::HashMap;
use std::ops::Range;

use lazy_regex::bytes_regex;

use super::columns::{Columns, Header};
use super::hit::Hit;
use super::lines::{Line, Role};
use super::literal;
use super::tokens::{self, Kind};

pub const KEYWORDS: [&str; 4] = ["insert ", "replace into", "create table", "from stdin"];
const LONGEST_HEAD: usize = 16 << 10;

#[derive(Default)]
pub struct Sql {
    /// The statement so far, until its rows start.
    head: Option<String>,
    /// The columns of the rows that are being read.
    header: Option<Header>,
    /// The columns of the tables defined so far, for an `INSERT` that lists none.
    defined: HashMap<String, Header>,
    depth: usize,
    /// The first string of each cell in the present row.
    row: Vec<String>,
}

impl Sql {
    /// Call it on every line. Rows go on from hunk to hunk, but not from file to file.
    pub fn read(
        &mut self,
        line: &Line,
        has_keyword: bool,
        columns: &mut Columns,
        hits: &mut Vec<Hit>,
    ) {
        let body = line.body;
        if line.role == Role::FileHeader {
            (self.head, self.header) = (None, None);
            return;
        }
        let is_open = self.head.is_some() || self.header.is_some();
        if (is_open && line.role == Role::HunkHeader) || !(is_open || has_keyword) {
            return;
        }
        let verbs = bytes_regex!(r"(?i-u)\b(?:insert|replace into|create table|copy) ");
        let mut at = 0;
        for verb in verbs.find_iter(body.as_bytes()).filter(|_| has_keyword) {
            self.read_part(line, at..verb.start(), columns, hits);
            if self.depth == 0 || self.header.is_none() {
                (self.head, self.header) = (Some(String::new()), None);
            }
            at = verb.start();
        }
        // A program's string ends, and the values for its `?` may follow as a row.
        if let Some(quote) = ["\"", "'", "`"]
            .into_iter()
            .find(|quote| body[..at].ends_with(quote))
            && let Some(end) = literal::closing(body, at, quote)
        {
            self.read_part(line, at..end, columns, hits);
            at = end + 1;
        }
        self.read_part(line, at..body.len(), columns, hits);
    }

    fn read_part(
        &mut self,
        line: &Line,
        mut part: Range<usize>,
        columns: &mut Columns,
        hits: &mut Vec<Hit>,
    ) {
        if let Some(mut head) = self.head.take() {
            let text = &line.body[part.clone()];
            let ends = bytes_regex!(r"(?i-u)\bvalues\b|\) *(?:value|select)\b|from stdin|;");
            let end = ends.find(text.as_bytes());
            head += text[..end.map_or(text.len(), |end| end.start())]
                .split("-- ")
                .next()
                .unwrap_or_default();
            head.push(' ');
            let Some(end) = end else {
                self.head = Some(head).filter(|head| head.len() < LONGEST_HEAD);
                return;
            };
            let (table, listed) = table_of(&head);
            let header = listed.or_else(|| self.defined.get(&table).cloned());
            match (end.as_bytes(), header.filter(Header::is_telling)) {
                (_, None) => {}
                (b";", Some(header)) => _ = self.defined.insert(table, header),
                ([b'f' | b'F', ..], Some(header)) => columns.expect_rows(header),
                (word, header) => {
                    // After `SELECT` the row has no brackets.
                    self.depth = usize::from(word.ends_with(b"t") || word.ends_with(b"T"));
                    (self.header, self.row) = (header, vec![String::new()]);
                }
            }
            part.start += end.end();
        }
        self.read_rows(line, part, hits);
    }

    fn read_rows(&mut self, line: &Line, part: Range<usize>, hits: &mut Vec<Hit>) {
        let is_whole = part.len() == line.body.len();
        if self.header.is_none() || line.body.trim_start().starts_with("--") {
            return;
        }
        for token in tokens::split(line.body, part) {
            let Some(header) = &self.header else { return };
            match (token.kind, self.depth) {
                (Kind::Semicolon, _) | (Kind::Close | Kind::Word, 0) => self.header = None,
                // A program holds its SQL in strings, which may each hold a part.
                (Kind::Text, 0) if is_whole => self.read_rows(line, token.range, hits),
                (Kind::Open(_), 0) => (self.depth, self.row) = (1, vec![String::new()]),
                (Kind::Open(_), _) => self.depth += 1,
                (Kind::Close, _) => self.depth -= 1,
                (Kind::Comma, 1) => self.row.push(String::new()),
                // Only the first string counts, as in `crypt('VALUE', gen_salt('bf'))`.
                (Kind::Text, 1..)
                    if let Some(cell) = self.row.last_mut().filter(|cell| cell.is_empty()) =>
                {
                    *cell = line.body[token.range.clone()].to_owned();
                    let labels = Vec::from_iter(self.row.iter().take(3).map(String::as_str));
                    let evidence = header.evidence_at(self.row.len() - 1, &labels);
                    let hit = evidence.and_then(|evidence| evidence.judge(line, token.range));
                    hits.extend(hit.map(|hit| hit.sure_if(false)));
                }
                _ => {}
            }
        }
    }
}

/// Returns the table that the start of a statement names, and the columns that it lists.
fn table_of(head: &str) -> (String, Option<Header>) {
    let is_break = |c: char| !c.is_alphanumeric() && c != '_';
    let (before, list) = head.split_once('(').unwrap_or((head, ""));
    let table = before.rsplit(is_break).find(|word| !word.is_empty());
    let mut depth = 0;
    let columns = list.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    });
    let names = columns.filter_map(|column| column.split(is_break).find(|word| !word.is_empty()));
    let header = (!list.is_empty()).then(|| Header::of(&Vec::from_iter(names)));
    (table.unwrap_or_default().to_ascii_lowercase(), header)
}
