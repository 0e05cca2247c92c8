//! Which language a path holds, and the names each language supplies by itself.

use super::{Grammar, file_kind, go, javascript, python, rust};

/// Files of one language can refer to each other, so TypeScript counts as JavaScript.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    Go,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        grammar_for(path).map(|(language, _)| language)
    }

    /// Whether code can use `name` without defining or importing it.
    pub fn has_builtin(self, name: &str) -> bool {
        let builtins = match self {
            Self::Rust => rust::BUILTINS,
            Self::Python => python::BUILTINS,
            Self::JavaScript => javascript::BUILTINS,
            Self::Go => go::BUILTINS,
        };
        builtins.split_whitespace().any(|builtin| builtin == name)
    }

    /// What stands between a module or type and a name in it.
    pub fn separator(self) -> &'static str {
        if self == Self::Rust { "::" } else { "." }
    }

    pub(super) fn grammar(self) -> &'static dyn Grammar {
        match self {
            Self::Rust => &rust::Rust,
            Self::Python => &python::Python,
            Self::JavaScript => &javascript::JavaScript,
            Self::Go => &go::Go,
        }
    }
}

pub(super) fn grammar_for(path: &str) -> Option<(Language, tree_sitter::Language)> {
    let (_, extension) = path.rsplit_once('.')?;
    let (language, grammar) = match extension.to_ascii_lowercase().as_str() {
        "rs" => (Language::Rust, tree_sitter_rust::LANGUAGE),
        "py" | "pyi" => (Language::Python, tree_sitter_python::LANGUAGE),
        "js" | "mjs" | "cjs" | "jsx" => (Language::JavaScript, tree_sitter_javascript::LANGUAGE),
        "ts" | "mts" | "cts" => (
            Language::JavaScript,
            tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        ),
        "tsx" => (Language::JavaScript, tree_sitter_typescript::LANGUAGE_TSX),
        "go" => (Language::Go, tree_sitter_go::LANGUAGE),
        _ => return None,
    };
    Some((language, grammar.into()))
}

/// Returns true if the file holds tests or their support.
pub fn is_test_path(path: &str) -> bool {
    file_kind(path).belongs_to_tests()
}
