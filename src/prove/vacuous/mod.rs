//! Spots a failing test that says nothing about the code: one that could never pass, never runs
//! the project, or only looks at which version it was given.
//!
//! In doubt it lets the test stand: a name it does not know is taken for the project's.

mod doomed;
mod names;
mod peeking;
mod shapes;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use self::names::HARNESS;
use self::shapes::{bound_by, is_name, is_scalar, is_statement, value_of};
use super::output::pattern;
use super::source::{Source, descendants};

/// Why the test proves nothing, if that can be told from its text. `paths` are the project's files.
pub fn reason<'a>(source: &Source, paths: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let test = Test::new(source);
    if test.is_doomed() {
        Some("the test fails whatever the code does")
    } else if STARTS_CODE.is_match(&test.code) && !SEARCHES_TEXT.is_match(&test.code) {
        None
    } else if test.reads_source(paths) {
        Some("the test looks at the code's text or names instead of running it")
    } else if !test.uses_project() {
        Some("the test never runs the project's code")
    } else {
        None
    }
}

/// Whether `code` chooses its inputs by chance or by the clock.
pub fn leaves_things_to_chance(code: &str) -> bool {
    static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)random|\brand\b|fastrand|uuid|secrets\.|getpid|process(\.pid|::id)|\btime\.(time|perf|mono)|hrtime|\bnow\(|new Date\(\)|\bhash\(",
        )
    });
    CHANCE.is_match(code)
}

/// Ways to run the project without naming it.
static STARTS_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(subprocess|runpy|import_module|spec_from_file_location|__import__|child_process|exec\.Command|Command::|os\.system|doctest|runIn\w+Context)|\b(exec|eval)\(",
    )
});
static SEARCHES_TEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"["'`](grep|git|cat|rg)[ "'`]"#));
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^((debug_)?assert|self\.assert|expect\(|t\.(ok|is|true|same|\w*[eE]qual)\()")
});
struct Test<'s> {
    source: &'s Source<'s>,
    nodes: Vec<Node<'s>>,
    /// The text without its comments.
    code: String,
    /// Variables that hold one plain literal for good.
    constants: HashSet<&'s str>,
    /// The framework's names that the test has not taken for variables of its own.
    harness: HashSet<&'s str>,
}

impl<'s> Test<'s> {
    fn new(source: &'s Source<'s>) -> Self {
        let nodes = source.nodes();
        let mut code = source.text.to_owned();
        for comment in nodes
            .iter()
            .rev()
            .filter(|node| node.kind().ends_with("comment"))
        {
            code.replace_range(
                comment.byte_range(),
                &" ".repeat(comment.byte_range().len()),
            );
        }
        let mut bound: HashMap<&str, bool> = HashMap::new();
        let mut harness: HashSet<&str> = HARNESS.split(' ').collect();
        for node in &nodes {
            for name in bound_by(*node)
                .into_iter()
                .flat_map(descendants)
                .filter(|n| is_name(*n))
            {
                let value = value_of(*node);
                if value.is_some()
                    && !source.of(*node).starts_with("self.")
                    && source.imported_from(*node).is_none()
                {
                    harness.remove(source.of(name));
                }
                let fixed =
                    !source.of(*node).starts_with("let mut") && value.is_some_and(is_scalar);
                bound
                    .entry(source.of(name))
                    .and_modify(|once| *once = false)
                    .or_insert(fixed);
            }
        }
        let constants = bound
            .into_iter()
            .filter(|(_, fixed)| *fixed)
            .map(|(name, _)| name)
            .collect();
        Self {
            source,
            nodes,
            code,
            constants,
            harness,
        }
    }

    fn is_assertion(&self, node: Node) -> bool {
        is_statement(node) && ASSERTION.is_match(self.source.of(node))
    }
}
