//! Which language a path holds, and the names each language supplies by itself.

use super::{Grammar, go, javascript, python, rust};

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

/// Whether the file is a program's source in a language that we have no parser for.
pub fn is_unparsed_source(path: &str) -> bool {
    const EXTENSIONS: &str = "bash c cc clj cljs cpp cr cs cxx dart elm erl ex exs f90 fs groovy h hh \
        hpp hs java jl kt lua m ml mm nim php pl pm ps1 r rb scala sh sol svelte swift vb vue zig zsh";
    let extension = path.rsplit_once('.').map_or("", |(_, end)| end);
    (EXTENSIONS.split(' ')).any(|known| known.eq_ignore_ascii_case(extension))
}

/// Whether, by the conventions of any of our languages, the file holds tests or their fixtures.
pub fn is_test_path(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "test",
        "tests",
        "spec",
        "__tests__",
        "__mocks__",
        "__snapshots__",
        "testdata",
        "fixtures",
        "e2e",
    ];
    let unparsed = is_unparsed_source(path);
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_class = unparsed && (name.contains("Test.") || name.contains("Tests."));
    let path = path.to_ascii_lowercase();
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", &path));
    let (stem, _) = file.rsplit_once('.').unwrap_or((file, ""));
    folders.split('/').any(|folder| FOLDERS.contains(&folder))
        || matches!(stem, "test" | "tests" | "conftest")
        || (stem.starts_with("test_") && (unparsed || file.ends_with(".py")))
        || (stem.ends_with("_spec") && unparsed)
        || is_class
        || file.ends_with(".bats")
        || (stem.starts_with("test-") && file.ends_with("js"))
        || ["_test", "_tests", "-test", ".test", ".spec", ".test-d"]
            .iter()
            .any(|end| stem.ends_with(end))
}
