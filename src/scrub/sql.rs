//! Values that SQL names by their column, in `INSERT` and `COPY`.

use std::collections::HashMap;
use std::ops::Range;

use super::columns::{Columns, Header};
use super::evidence::Evidence;
use super::files::listed;
use super::hit::Hit;
use super::lines::{Line, Role};
use super::look::Look;
use super::tokens::{self, Bracket, Kind, Token};

pub const KEYWORDS: [&str; 4] = ["insert ", "replace into", "create table", "from stdin"];

/// Words that stand between a statement's verb and its table.
const FILLERS: &str = "into table if not exists or ignore replace only all";
const CONSTRAINTS: &str = "primary foreign unique constraint check index";
const MOST_COLUMNS: usize = 2000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Step {
    #[default]
    Outside,
    /// Before the list of columns.
    Table,
    Columns,
    /// After that list.
    Listed,
    Rows,
}

#[derive(Default)]
pub struct Sql {
    step: Step,
    is_definition: bool,
    table: String,
    names_read: usize,
    headings: Vec<String>,
    header: Header,
    /// The columns of the tables defined so far, for an `INSERT` that lists none.
    defined: HashMap<String, Header>,
    depth: usize,
    /// The first string of each cell in the present row.
    row: Vec<String>,
    /// Whether the present column or cell has had its name or string.
    is_filled: bool,
}

impl Sql {
    pub fn is_open(&self) -> bool {
        self.step != Step::Outside
    }

    /// Reads a line that holds a keyword, or that goes on with an open statement.
    pub fn read(&mut self, line: &Line, columns: &mut Columns, hits: &mut Vec<Hit>) {
        // Rows go on from hunk to hunk, but not from file to file.
        if line.role == Role::FileHeader {
            self.step = Step::Outside;
        }
        if line.role != Role::FileHeader && (line.role == Role::Content || !self.is_open()) {
            self.walk(line, 0..line.body.len(), columns, hits);
        }
    }

    fn walk(
        &mut self,
        line: &Line,
        within: Range<usize>,
        columns: &mut Columns,
        hits: &mut Vec<Hit>,
    ) {
        let is_whole_line = within.len() == line.body.len();
        for token in tokens::split(line.body, within) {
            let text = &line.body[token.range.clone()];
            // A program holds its SQL in strings, which may each hold a part.
            let is_sql = token.kind == Kind::Text && self.depth == 0 && text.contains([' ', '(']);
            if is_whole_line && is_sql {
                self.walk(line, token.range, columns, hits);
            } else {
                self.read_token(line, &token, columns, hits);
            }
        }
    }

    fn read_token(
        &mut self,
        line: &Line,
        token: &Token,
        columns: &mut Columns,
        hits: &mut Vec<Hit>,
    ) {
        let text = &line.body[token.range.clone()];
        let is_word = |list| token.kind == Kind::Word && listed(list, text);
        match (self.step, token.kind) {
            (Step::Table, _) if is_word(FILLERS) => {}
            (_, _) if self.depth == 0 && is_word("insert replace create copy") => {
                (self.step, self.is_definition) = (Step::Table, is_word("create"));
                self.headings.clear();
                self.names_read = 0;
            }
            (Step::Outside, _) => {}
            (_, Kind::Semicolon) => (self.step, self.depth) = (Step::Outside, 0),
            (Step::Table, _) if is_word("values value") => {
                self.header = self.defined.get(&self.table).cloned().unwrap_or_default();
                self.start_rows();
            }
            // Past a schema, a table and an alias, this is prose.
            (Step::Table, Kind::Word | Kind::Text) if self.names_read == 4 => {
                self.step = Step::Outside
            }
            (Step::Table, Kind::Word | Kind::Text) => {
                self.table = last_name(text);
                self.names_read += 1;
            }
            (Step::Table, Kind::Open(Bracket::Round)) => {
                (self.step, self.depth, self.is_filled) = (Step::Columns, 1, false)
            }
            (Step::Columns, _) => self.read_column(token.kind, text),
            (Step::Listed, _) if is_word("values value") => self.start_rows(),
            (Step::Listed, _) if is_word("stdin") => columns.expect_rows(self.header.clone()),
            (Step::Listed, Kind::Word) if !is_word("from") => self.step = Step::Outside,
            (Step::Rows, _) => hits.extend(self.read_cell(line, token)),
            _ => {}
        }
    }

    fn start_rows(&mut self) {
        self.step = if self.header.is_telling() {
            Step::Rows
        } else {
            Step::Outside
        };
    }

    fn read_column(&mut self, kind: Kind, text: &str) {
        match kind {
            Kind::Open(_) => self.depth += 1,
            Kind::Close => self.depth -= 1,
            Kind::Comma if self.depth == 1 => self.is_filled = false,
            Kind::Word | Kind::Text if !self.is_filled => {
                self.is_filled = true;
                if !(self.is_definition && kind == Kind::Word && listed(CONSTRAINTS, text)) {
                    self.headings.push(text.to_owned());
                }
            }
            _ => {}
        }
        if self.headings.len() > MOST_COLUMNS {
            (self.step, self.depth) = (Step::Outside, 0);
        } else if self.depth == 0 {
            self.header = Header::of(&Vec::from_iter(self.headings.iter().map(String::as_str)));
            self.step = Step::Listed;
            if self.is_definition {
                self.defined.insert(self.table.clone(), self.header.clone());
                self.step = Step::Outside;
            }
        }
    }

    fn read_cell(&mut self, line: &Line, token: &Token) -> Option<Hit<'static>> {
        match token.kind {
            Kind::Open(_) if self.depth == 0 => {
                (self.depth, self.is_filled, self.row) = (1, false, vec![String::new()]);
            }
            Kind::Open(_) => self.depth += 1,
            Kind::Close if self.depth > 0 => self.depth -= 1,
            Kind::Comma if self.depth == 1 => {
                self.row.push(String::new());
                self.is_filled = false;
            }
            Kind::Close | Kind::Word
                if self.depth == 0 && !line.body.trim_start().starts_with("--") =>
            {
                self.step = Step::Outside;
            }
            // Only the first string counts, as in `crypt('VALUE', gen_salt('bf'))`.
            Kind::Text if self.depth > 0 && !self.is_filled => {
                self.is_filled = true;
                let index = self.row.len() - 1;
                self.row[index] = line.body[token.range.clone()].to_owned();
                let labels = Vec::from_iter(self.row.iter().take(3).map(String::as_str));
                let class = self.header.class_at(index, &labels)?;
                let hit = Evidence::new(class, Look::Other).judge(line, token.range.clone());
                return hit.map(|hit| hit.sure_if(false));
            }
            _ => {}
        }
        None
    }
}

/// Returns a table's name without its schema, in lower case.
fn last_name(name: &str) -> String {
    name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase()
}
