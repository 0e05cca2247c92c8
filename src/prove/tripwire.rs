//! Finds out whether a passing test runs some code, by making that code crash and running the test
//! again. A test that still passes never reached it.

use anyhow::Result;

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
/// and then on being loaded at all.
fn wirings(at: &Location, text: &str) -> Vec<String> {
    let mut wirings = Vec::new();
    if at.side == change::Side::New {
        let row = at.line.saturating_sub(1) as usize;
        wirings.extend(match parse_tree(&at.path, text) {
            Some((language, tree)) => in_function(language, &tree, text, row),
            None => before_line(&at.path, text, row),
        });
    }
    wirings.push(broken(text));
    wirings
}

/// Puts a crash first in the outermost function around `row`. A test that calls the function and
/// is turned back by a guard has put the claim to the test.
fn in_function(
    language: Language,
    tree: &tree_sitter::Tree,
    text: &str,
    row: usize,
) -> Option<String> {
    let column = text.lines().nth(row)?.trim_end().len().checked_sub(1)?;
    let point = tree_sitter::Point::new(row, column);
    let innermost = tree.root_node().descendant_for_point_range(point, point)?;
    let mut body = None;
    for node in std::iter::successors(Some(innermost), tree_sitter::Node::parent) {
        if ["func", "method"]
            .iter()
            .any(|word| node.kind().contains(word))
        {
            let block = node.child_by_field_name("body");
            body = block.filter(|b| b.kind().ends_with("block")).or(body);
        }
    }
    let body = body?;
    let (start, crash) = match language {
        Language::Python => {
            let before = text[..body.start_byte()].rsplit('\n').next()?;
            let separator = match before.trim().is_empty() {
                true => format!("\n{before}"),
                false => "; ".to_owned(),
            };
            let crash = format!("__import__('os')._exit(86){separator}");
            (body.start_byte(), crash)
        }
        Language::JavaScript => (
            body.start_byte() + 1,
            "if (Date.now()) throw new Error('gainsay');".to_owned(),
        ),
        Language::Rust => (
            body.start_byte() + 1,
            "if true { ::core::panic!() }".to_owned(),
        ),
        Language::Go => (body.start_byte() + 1, "panic(\"gainsay\");".to_owned()),
    };
    Some(format!(
        "{}{crash}{}",
        text.get(..start)?,
        text.get(start..)?
    ))
}

/// Puts a crash on a line of its own before `row`, in a language that we have no parser for.
fn before_line(path: &str, text: &str, row: usize) -> Option<String> {
    let crash = match path.rsplit_once('.')?.1 {
        "rb" => "exit!(86)\n",
        "java" => "if (true) throw new Error();\n",
        "kt" => "if (true) throw Error()\n",
        "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" => "__builtin_trap();\n",
        _ => return None,
    };
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    lines.insert(row.min(lines.len()), crash);
    Some(lines.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_crash_goes_first_in_the_cited_function_and_the_file_still_parses() {
        for (path, text, row, expected) in [
            (
                "a.py",
                "def f(a): return a\n",
                0,
                "def f(a): __import__('os')._exit(86); return a",
            ),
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
                "A) {if (Date",
            ),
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
                "int {panic(",
            ),
        ] {
            let (language, tree) = parse_tree(path, text).unwrap();
            let wired = in_function(language, &tree, text, row).unwrap();
            assert!(wired.contains(expected), "{wired}");
            assert!(!parse_tree(path, &wired).unwrap().1.root_node().has_error());
        }
    }
}
