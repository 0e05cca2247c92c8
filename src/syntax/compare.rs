//! Whether two versions of a file differ in anything but comments and formatting.

use std::borrow::Cow;

use super::node::At;
use super::{Language, Source};

/// Imports, and what TypeScript erases.
const DECLARATIONS: &[&str] = &[
    "use_declaration",
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "package_clause",
    "interface_declaration",
    "type_alias_declaration",
    "ambient_declaration",
    "function_signature",
    "type_annotation",
];

/// Whether only comments and formatting differ. `None` when a text cannot be parsed without guessing.
pub fn same_code(path: &str, old: &str, new: &str) -> Option<bool> {
    same_without(path, [old, new], |_| false)
}

/// [`same_code`], but imports and TypeScript's types may differ too.
pub fn same_statements(path: &str, old: &str, new: &str) -> Option<bool> {
    same_without(path, [old, new], is_declaration)
}

fn same_without(path: &str, texts: [&str; 2], skipped: fn(At) -> bool) -> Option<bool> {
    let [old, new] =
        texts.map(|text| Source::parse(path, text).filter(|source| !source.has_errors()));
    Some(old?.tokens(skipped) == new?.tokens(skipped))
}

pub(super) fn is_declaration(at: At) -> bool {
    let exported = at
        .field("declaration")
        .filter(|_| at.kind() == "export_statement");
    // `import "./polyfill"` is there for what it does.
    let for_effect = || at.field("source").is_some() && at.child_of_kind("import_clause").is_none();
    DECLARATIONS.contains(&exported.unwrap_or(at).kind()) && !for_effect()
}

#[derive(PartialEq)]
enum Token<'a> {
    /// A node opens, this many nodes deep. In Python the nesting is all that indentation means.
    Open(&'a str, usize),
    Text(Cow<'a, str>),
}

impl Source {
    fn tokens(&self, skipped: fn(At) -> bool) -> Vec<Token<'_>> {
        let mut tokens = Vec::new();
        // The depths of the open nodes that count, which leaves out redundant parentheses.
        let mut open: Vec<usize> = Vec::new();
        self.root().walk(|at, depth| {
            while open.pop_if(|outer| *outer >= depth).is_some() {}
            if is_comment(at, self.language) || is_layout(at, self.language) || skipped(at) {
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
    let literal = at.kind().ends_with("string") || at.kind().ends_with("string_literal");
    at.node.is_named() && literal && at.kind() != "concatenated_string"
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
