//! What a real parser says about one file: its definitions, its imports, and what each mention of
//! a name is. Pure: text in, facts out.

mod compare;
mod definitions;
mod file_kind;
mod go;
mod javascript;
mod language;
mod mentions;
mod node;
mod python;
mod rust;
mod statements;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

pub use compare::{same_code, same_statements};
pub use definitions::{Definition, DefinitionKind};
pub use file_kind::{FileKind, file_kind, is_code, is_prose};
pub use language::{Language, is_test_path};
pub use mentions::{Import, Mention, Role, is_word_at};

use node::At;

/// Larger files are data or build output, and are not parsed.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;

/// What each language module answers about the nodes of its grammar.
trait Grammar {
    /// What `at` defines, if it is a definition.
    fn definition(&self, at: At) -> Option<definitions::Declared>;
    /// Adds what `at` imports, if it is an import.
    fn imports(&self, at: At, found: &mut Vec<Import>);
    /// What the identifier `at` does where it stands. `None` when it names nothing in the code.
    fn role(&self, at: At) -> Option<Role>;
    /// Whether names bound inside a node of this kind end with it.
    fn is_scope(&self, kind: &str) -> bool;
    /// The bytes in which the name bound at `at` holds, when that is less than its whole scope.
    fn reach(&self, at: At) -> Option<Range<usize>>;
    /// What the word at `word` does, if it is code although it is inside the string `at`.
    fn role_in_string(&self, _at: At, _word: &Range<usize>) -> Option<Role> {
        None
    }
}

/// The bare syntax tree. `None` for a language we have no parser for.
pub fn parse_tree(path: &str, text: &str) -> Option<(Language, Tree)> {
    let (language, grammar) = language::grammar_for(path)?;
    let mut parser = Parser::new();
    parser.set_language(&grammar).ok()?;
    Some((language, parser.parse(text, None)?))
}

/// A parsed file.
pub struct Source {
    pub language: Language,
    text: String,
    tree: Tree,
    in_test_file: bool,
    outline: OnceCell<definitions::Outline>,
}

impl Source {
    /// `None` for a language we have no parser for, and for text over [`MAX_SOURCE_BYTES`].
    pub fn parse(path: &str, text: impl Into<String>) -> Option<Self> {
        let text = text.into();
        if text.len() > MAX_SOURCE_BYTES {
            return None;
        }
        let (language, tree) = parse_tree(path, &text)?;
        Some(Self {
            language,
            text,
            tree,
            in_test_file: is_test_path(path),
            outline: OnceCell::new(),
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the parser had to guess, so that a definition may have been missed.
    pub fn has_errors(&self) -> bool {
        self.tree.root_node().has_error()
    }

    fn at<'a>(&'a self, node: Node<'a>) -> At<'a> {
        At::new(node, &self.text)
    }

    fn root(&self) -> At<'_> {
        self.at(self.tree.root_node())
    }
}
