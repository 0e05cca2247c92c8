//! Finds out whether a passing test runs some code, by making that code crash and running the test
//! again. A test that still passes never reached it.

use anyhow::Result;
use tree_sitter::{Node, Point, Tree};

use super::outcome::Reading;
use super::proof::Inquiry;
use super::scratch::{Item, Layout};
use super::verdict;
use super::workbench::{Side, Workbench};
use crate::model::change;
use crate::model::finding::Location;
use crate::syntax::{FileKind, Language, file_kind, parse_tree};
use crate::sys::text::one_line;

/// A first line that no language or data format accepts.
const NONSENSE: &str = ")]}\"'( gainsay: this file is broken on purpose\n";

impl Workbench {
    /// Says why the test's pass on head is no evidence about the cited code, if it is none.
    pub(super) fn misses_cited_code(&mut self, inquiry: &Inquiry) -> Result<Option<String>> {
        let head = &inquiry.sides.head;
        let mut missed = None;
        for at in &inquiry.evidence.cited {
            let Some(text) = head.text(&at.path)? else {
                // The change removed the file, so there is nothing of it to run.
                return Ok(None);
            };
            let mut reading = Reading::Ran(Vec::new());
            for wired in wirings(at, &text) {
                let mut layout = Layout::clone(head);
                layout.put(&at.path, Item::file(wired));
                let trial = self.trial(&inquiry.job, Side::Head, &layout)?;
                reading = trial.attempt.reading;
                // A crash that does not compile says nothing of what runs.
                if trial.attempt.setup.is_some() {
                    break;
                }
            }
            missed = Some(match reading {
                Reading::NotRun(why) => format!(
                    "the test passes on head, but whether it runs the cited code is not known: {why}"
                ),
                reading if verdict::is_pass(&reading) => format!(
                    "the test passes on head, but never runs the cited code in {}",
                    one_line(&at.path)
                ),
                _ => return Ok(None),
            });
        }
        Ok(missed)
    }

    /// Returns true if the test passes on base even when none of the changed code can be loaded.
    /// It then tells the two sides apart by something other than running them.
    pub(super) fn passes_with_base_broken(&mut self, inquiry: &Inquiry) -> Result<bool> {
        let sides = &inquiry.sides;
        let is_edited_code = |path: &String| {
            file_kind(path) == FileKind::Source && sides.base.has(path) && sides.touches(path)
        };
        let mut cited = inquiry.evidence.cited.iter();
        if !cited.all(|at| is_edited_code(&at.path)) {
            return Ok(false);
        }
        let mut paths = sides.changed.clone();
        paths.retain(|path| file_kind(path) == FileKind::Source && sides.base.has(path));
        let mut layout = Layout::clone(&sides.base);
        for (path, text) in paths.iter().zip(sides.base.texts(&paths)?) {
            layout.put(path, Item::file(broken(&text)));
        }
        let trial = self.trial(&inquiry.job, Side::Base, &layout)?;
        Ok(verdict::is_pass(trial.reading()))
    }
}

fn broken(text: &str) -> String {
    format!("{NONSENSE}{text}")
}

/// Versions of the cited file that crash, the most exact first: on entering the cited function,
/// and then on being loaded at all. A crash ends the process, since a test may expect an exception.
fn wirings(at: &Location, text: &str) -> Vec<String> {
    let mut wirings = Vec::new();
    if at.side == change::Side::New {
        let row = at.line.saturating_sub(1) as usize;
        wirings = match parse_tree(&at.path, text) {
            Some((language, tree)) => in_function(language, &tree, text, row),
            None => beside_line(&at.path, text, row),
        };
    }
    wirings.push(broken(text));
    wirings
}

/// Puts a crash first in the outermost function around `row`. A test that calls the function and
/// is turned back by a guard has put the claim to the test.
fn in_function(language: Language, tree: &Tree, text: &str, row: usize) -> Vec<String> {
    const KILL_NODE: &str = "Function('process.kill(process.pid, 9)')()";
    let Some(body) = body_around(tree, text, row) else {
        return Vec::new();
    };
    let (before, own, after) = (
        &text[..body.start_byte()],
        &text[body.byte_range()],
        &text[body.end_byte()..],
    );
    let first_in_block =
        |crash: &str| format!("{{{crash};{}", own.strip_prefix('{').unwrap_or(own));
    let bodies = match language {
        Language::Python => {
            let indent = before.rsplit('\n').next().unwrap_or_default();
            let separator = match indent.trim().is_empty() {
                true => format!("\n{indent}"),
                false => "; ".to_owned(),
            };
            vec![format!("__import__('os')._exit(86){separator}{own}")]
        }
        Language::JavaScript if own.starts_with('{') => vec![first_in_block(KILL_NODE)],
        Language::JavaScript => vec![format!("({KILL_NODE}, {own})")],
        // The first does not build in a `const fn`, or without the standard library.
        Language::Rust => vec![
            first_in_block("if true { ::std::process::abort() }"),
            first_in_block("if true { ::core::panic!() }"),
        ],
        Language::Go => vec![first_in_block("go panic(\"gainsay\"); <-make(chan int)")],
    };
    bodies
        .iter()
        .map(|body| format!("{before}{body}{after}"))
        .collect()
}

/// The body of the outermost function that holds the end of line `row`.
fn body_around<'t>(tree: &'t Tree, text: &str, row: usize) -> Option<Node<'t>> {
    let line = text
        .lines()
        .nth(row)?
        .trim_end()
        .trim_end_matches([';', ',']);
    let point = Point::new(row, line.len().checked_sub(1)?);
    let innermost = tree.root_node().descendant_for_point_range(point, point)?;
    let mut body = None;
    for node in std::iter::successors(Some(innermost), Node::parent) {
        if node.kind().contains("func") || node.kind().contains("method") {
            body = node.child_by_field_name("body").or(body);
        }
    }
    body
}

/// Puts a crash on a line of its own before `row`, or else after it, in a language that we have no
/// parser for.
fn beside_line(path: &str, text: &str, row: usize) -> Vec<String> {
    let crash = match path.rsplit('.').next() {
        Some("rb") => "exit!(86)\n",
        Some("java" | "kt") => "Runtime.getRuntime().halt(86);\n",
        Some("c" | "cc" | "cpp" | "cxx" | "h" | "hpp") => "__builtin_trap();\n",
        _ => return Vec::new(),
    };
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let mut wirings = Vec::new();
    for (before, after) in [row, row + 1]
        .into_iter()
        .flat_map(|at| lines.split_at_checked(at))
    {
        wirings.push([&before.concat(), crash, &after.concat()].concat());
    }
    wirings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crash_goes_first_in_the_cited_function_and_the_file_still_parses() {
        for (path, text, row, expected) in [
            ("a.py", "def f(a): return a\n", 0, "_exit(86); return a"),
            (
                "a.py",
                "def f(a):\n\tif a:\n\t\treturn 1\n",
                2,
                "_exit(86)\n\tif a:",
            ),
            (
                "a.ts",
                "function f(a: A) {\n  a.map(() => {\n  g();\n});\n}\n",
                2,
                "A) {Function(",
            ),
            ("a.js", "const f = (a) => a ?? 1;\n", 0, "(), a ?? 1);"),
            (
                "a.rs",
                "impl A {\n    fn f() -> u8 { 1 }\n}\n",
                1,
                "u8 {if true",
            ),
            (
                "a.go",
                "package a\nfunc F() int {\n\treturn 1\n}\n",
                2,
                "int {go panic(",
            ),
        ] {
            let (language, tree) = parse_tree(path, text).unwrap();
            let wired = &in_function(language, &tree, text, row)[0];
            assert!(wired.contains(expected), "{wired}");
            assert!(!parse_tree(path, wired).unwrap().1.root_node().has_error());
        }
    }
}
