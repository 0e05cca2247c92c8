//! Sorts the names in a test into its own, the language's, and the project's.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::Test;
use super::shapes::{bound_by, is_literal, is_member, is_name, is_string, value_of};
use crate::prove::output::pattern;
use crate::prove::source::{Source, children, descendants};
use crate::syntax::Language;

/// Names that come from the test framework, and are no input to an assertion.
pub const HARNESS: &str = "assert assert_eq assert_ne debug_assert expect self t len";

/// Whether it is one of unittest's own assertions. Any other may be a helper that runs the project.
pub fn is_matcher(name: &str) -> bool {
    static MATCHER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^assert(Not)?(True|False|In|Is(Not)?(None|Instance)?|Regex|Greater|Less|(Almost|Count|Dict|Greater|Less|List|Set|Tuple)?Equals?)$",
        )
    });
    MATCHER.is_match(name)
}

/// For each language, the standard names and modules that a test can use without the project.
fn standard(language: Language) -> &'static str {
    match language {
        Language::Python => {
            "abs all any bool bytes callable dict dir enumerate float getattr globals hasattr hash id \
             int isinstance iter list max min next object open print range repr set sorted str sum \
             tuple type vars zip AssertionError Exception ImportError OSError RuntimeError ValueError \
             __file__ __name__ tmp_path tmpdir monkeypatch capsys ast collections datetime glob \
             importlib inspect io itertools json math os pathlib pytest random re secrets shutil \
             socket subprocess sys tempfile time unittest uuid"
        }
        Language::JavaScript => {
            "test it describe beforeEach afterEach jest vi vitest tape @jest/globals console process \
             __dirname __filename Array Boolean Date Error JSON Math Number Object Promise RegExp \
             String URL require setTimeout crypto fs os path child_process"
        }
        Language::Rust => {
            "std core env file format include_str include_bytes matches panic print println eprintln \
             vec Box Err None Ok Option Result Some String Vec"
        }
        Language::Go => {
            "append bool byte error float64 int int64 make new panic rune string bytes errors exec \
             filepath fmt io math os rand reflect runtime strings testing time"
        }
    }
}

impl<'s> Test<'s> {
    pub(super) fn uses_project(&self) -> bool {
        let (foreign, variables) = (self.foreign_names(), self.variables());
        let is_the_projects = |node: Node| {
            let name = self.source.of(node);
            // In `let page = page(1)`, the one that is called is not the variable.
            let called = node
                .next_sibling()
                .is_some_and(|next| self.source.of(next).starts_with('('));
            // Nor is the package in `pager := pager.New()`.
            let unbound = variables
                .get(name)
                .is_none_or(|value| value.contains(&node.start_byte()));
            is_name(node) && !is_member(node) && !foreign.contains(name) && (called || unbound)
        };
        self.nodes.iter().any(|&node| {
            (is_the_projects(node)
                || self.is_inherited(node)
                || self.is_loaded_in_place(node)
                || self.is_extension(node))
                && self.import_around(node).is_none()
                && !self.only_mentioned(node)
        })
    }

    /// The standard names, those imported from standard modules, and the test's own functions.
    fn foreign_names(&self) -> HashSet<&'s str> {
        let words = standard(self.source.language).split_whitespace();
        let standard: HashSet<&str> = words.chain(HARNESS.split(' ')).collect();
        let mut foreign = standard.clone();
        for &node in &self.nodes {
            let module = self.source.imported_from(node);
            if self.source.language == Language::Python && node.kind() == "import_statement" {
                // `import os, pager` names several modules.
                for names in children(node)
                    .into_iter()
                    .map(|module| self.names_in(module))
                {
                    if names.first().is_some_and(|top| standard.contains(top)) {
                        foreign.extend(names);
                    }
                }
            } else if module
                .is_some_and(|module| standard.contains(module) || module.starts_with("node:"))
            {
                foreign.extend(self.names_in(node));
            } else if node.kind().starts_with("function_") || node.kind() == "class_definition" {
                foreign.insert(self.source.field(node, "name"));
            }
        }
        foreign
    }

    fn names_in(&self, node: Node) -> Vec<&'s str> {
        let names = descendants(node).into_iter().filter(|part| is_name(*part));
        names.map(|name| self.source.of(name)).collect()
    }

    /// The test's variables, each with the place of its first value.
    /// `a.b = 1` and `f(b=1)` make no variable of `a` or `b`, and neither does `&T{}` of `T`.
    fn variables(&self) -> HashMap<&'s str, Range<usize>> {
        let declares = |node: &&Node| {
            self.source.imported_from(**node).is_none()
                && !matches!(node.kind(), "keyword_argument" | "unary_expression")
        };
        let mut variables = HashMap::new();
        for &node in self.nodes.iter().filter(declares) {
            let value = value_of(node).map_or(0..0, |value| value.byte_range());
            let targets = bound_by(node).into_iter();
            let plain = targets.filter(|target| !self.source.of(*target).contains(['.', '[', ':']));
            for name in plain.flat_map(|target| self.names_in(target)) {
                variables.entry(name).or_insert_with(|| value.clone());
            }
        }
        variables
    }

    /// The method in `"text".shorten()`, which a trait of the project's may have added.
    fn is_extension(&self, node: Node) -> bool {
        self.source.language == Language::Rust
            && is_member(node)
            && node.prev_named_sibling().is_some_and(is_literal)
    }

    /// `self.pager`, which the class that the test joins has set up.
    fn is_inherited(&self, node: Node) -> bool {
        node.kind() == "attribute"
            && self.source.field(node, "object") == "self"
            && !is_matcher(self.source.field(node, "attribute"))
    }

    /// The path in `require('../pager').page()`.
    fn is_loaded_in_place(&self, node: Node) -> bool {
        let call = || node.parent()?.parent();
        is_string(node)
            && self.source.of(node).get(1..2) == Some(".")
            && call().is_some_and(|call| {
                matches!(self.source.field(call, "function"), "require" | "import")
            })
    }

    pub(super) fn import_around(&self, node: Node) -> Option<&'s str> {
        std::iter::successors(Some(node), Node::parent)
            .find_map(|above| self.source.imported_from(above))
    }

    /// Named without being run: in an attribute, or as the subject of `hasattr` or `typeof`.
    fn only_mentioned(&self, node: Node) -> bool {
        let whole = |above: &Node| {
            matches!(
                above.kind(),
                "attribute" | "member_expression" | "argument_list"
            )
        };
        let mut outward = std::iter::successors(node.parent(), Node::parent);
        let user = outward.clone().find(|above| !whole(above));
        outward.any(|above| above.kind() == "attribute_item")
            || user.is_some_and(|user| {
                matches!(
                    self.source.field(user, "function"),
                    "hasattr" | "dir" | "callable"
                ) || self.source.field(user, "operator") == "typeof"
            })
    }
}

impl<'s> Source<'s> {
    /// The module that `node` imports from, if it is an import.
    pub(super) fn imported_from(&self, node: Node) -> Option<&'s str> {
        static MODULE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?s)^.*?(?:from |import |require\(|import\()\s*['"]([^'"]+)['"]|^(?:from|import|use|pub use|extern crate|package) +([\w.]+?)(?:[.:;, ]|$)"#,
            )
        });
        let is_import = match node.kind() {
            "variable_declarator" => ["require(", "await import("]
                .iter()
                .any(|call| self.field(node, "value").starts_with(call)),
            kind => matches!(
                kind,
                "import_statement"
                    | "import_from_statement"
                    | "import_declaration"
                    | "use_declaration"
                    | "extern_crate_declaration"
                    | "package_clause"
            ),
        };
        let found = is_import.then(|| MODULE.captures(self.of(node)))?;
        Some(
            found
                .and_then(|c| c.get(1).or(c.get(2)))
                .map_or("", |module| module.as_str()),
        )
    }
}
