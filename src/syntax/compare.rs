//! Whether two versions of a file differ in anything but comments and formatting.

use std::borrow::Cow;

use super::node::At;
use super::{Language, Source};

/// `None` when either text cannot be parsed without guessing.
pub fn same_code(path: &str, old: &str, new: &str) -> Option<bool> {
    let parse = |text| Source::parse(path, text).filter(|source| !source.has_errors());
    Some(parse(old)?.tokens() == parse(new)?.tokens())
}

#[derive(PartialEq)]
enum Token<'a> {
    /// A node opens, this many nodes deep. In Python the nesting is all that indentation means.
    Open(&'a str, usize),
    Text(Cow<'a, str>),
}

impl Source {
    fn tokens(&self) -> Vec<Token<'_>> {
        let mut tokens = Vec::new();
        // The depths of the open nodes that count, which leaves out redundant parentheses.
        let mut open: Vec<usize> = Vec::new();
        self.root().walk(|at, depth| {
            while open.pop_if(|outer| *outer >= depth).is_some() {}
            if is_comment(at, self.language) || is_layout(at, self.language) {
                return false;
            }
            if is_string(at) {
                tokens.push(Token::Text(requote(at.text(), self.language)));
                return false;
            }
            if at.node.child_count() == 0 && depth > 0 {
                tokens.push(Token::Text(at.text().into()));
            } else if at.kind() != "parenthesized_expression" {
                tokens.push(Token::Open(at.kind(), open.len()));
                open.push(depth);
            }
            true
        });
        tokens
    }
}

pub(super) fn is_comment(at: At, language: Language) -> bool {
    match at.kind() {
        // Go's compiler reads these.
        "comment" if language == Language::Go => !at.text().starts_with("//go:"),
        "comment" | "line_comment" | "block_comment" => true,
        // A docstring.
        "expression_statement" if language == Language::Python => {
            matches!(at.children()[..], [only] if only.kind() == "string" && only.child_of_kind("interpolation").is_none())
        }
        _ => false,
    }
}

/// Punctuation that a formatter adds and removes, and whose meaning the tree's shape already has.
fn is_layout(at: At, language: Language) -> bool {
    let parent_is = |kinds: &[&str]| {
        at.parent()
            .is_some_and(|parent| kinds.contains(&parent.kind()))
    };
    match at.kind() {
        "line_continuation" | "\n" => true,
        ";" => language != Language::Rust,
        // A macro sees its commas, `x[1,]` is not `x[1]`, and `[1,,2]` has a hole.
        "," if parent_is(&["token_tree", "array"]) => at
            .node
            .next_sibling()
            .is_some_and(|next| matches!(next.kind(), ")" | "]" | "}")),
        "," => !parent_is(&["subscript", "array_pattern"]),
        "(" | ")" => parent_is(&["parenthesized_expression", "import_from_statement"]),
        _ => false,
    }
}

fn is_string(at: At) -> bool {
    at.node.is_named() && (at.kind().ends_with("string") || at.kind().ends_with("string_literal"))
}

/// Where both kinds of quote mean the same, and neither is inside, spells the string with one.
fn requote(string: &str, language: Language) -> Cow<'_, str> {
    let either_quote = matches!(language, Language::Python | Language::JavaScript);
    if either_quote && !string.contains('"') && string.matches('\'').count() == 2 {
        string.replace('\'', "\"").into()
    } else {
        string.into()
    }
}
