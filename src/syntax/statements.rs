//! Lines as things that run: which do, and a file with one statement taken out.

use std::collections::BTreeSet;

use super::compare::{is_comment, is_declaration};
use super::node::At;
use super::{Language, Source};

/// Nodes that hold a list of statements.
const BLOCKS: &[&str] = &[
    "block",
    "statement_block",
    "statement_list",
    "module",
    "program",
    "source_file",
];

/// A file without one of its statements.
pub struct Deletion {
    pub statement: String,
    /// Has as many lines as before.
    pub remainder: String,
}

impl Source {
    /// The lines that hold more than space, comments, imports and declarations of types.
    pub fn running_lines(&self) -> BTreeSet<u32> {
        let mut lines = BTreeSet::new();
        self.root().walk(|at, depth| {
            if is_comment(at, self.language) || is_declaration(at) {
                return false;
            }
            let is_leaf = at.node.child_count() == 0 || at.kind().contains("string");
            if depth > 0 && is_leaf && !at.text().trim().is_empty() {
                lines.extend(at.first_line()..=at.last_line());
            }
            true
        });
        lines
    }

    /// The lines that the imports at the top level span.
    pub fn import_lines(&self) -> BTreeSet<u32> {
        let is_import =
            |at: &At| at.kind().starts_with("import_") || at.kind() == "use_declaration";
        let imports = self.root().children().into_iter().filter(is_import);
        imports
            .flat_map(|at| at.first_line()..=at.last_line())
            .collect()
    }

    /// Takes out the innermost statement that spans the start of `line`. `None` for a line that is
    /// blank or a comment.
    pub fn without_statement(&self, line: u32) -> Option<Deletion> {
        let mut lines = self.text.split_inclusive('\n');
        let start: usize = lines
            .by_ref()
            .take(line.checked_sub(1)? as usize)
            .map(str::len)
            .sum();
        let offset = start + lines.next()?.find(|c: char| !c.is_whitespace())?;
        let token = self.at(self
            .tree
            .root_node()
            .descendant_for_byte_range(offset, offset + 1)?);
        let is_statement = |at: &At| {
            at.node.is_named()
                && at
                    .parent()
                    .is_some_and(|block| BLOCKS.contains(&block.kind()))
        };
        let outwards = || std::iter::once(token).chain(token.ancestors());
        if outwards().any(|at| is_comment(at, self.language)) {
            return None;
        }
        let statement = outwards().find(is_statement)?;
        let filler = if self.language == Language::Python {
            "pass"
        } else {
            ""
        };
        let (before, after) = (
            &self.text[..statement.bytes().start],
            &self.text[statement.bytes().end..],
        );
        let newlines = "\n".repeat(statement.text().matches('\n').count());
        Some(Deletion {
            statement: statement.text().to_owned(),
            remainder: format!("{before}{filler}{newlines}{after}"),
        })
    }
}
