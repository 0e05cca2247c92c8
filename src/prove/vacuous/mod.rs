//! Spots a failing test that says nothing about the code: one that could never pass, never runs
//! the project, or only looks at which version it was given.
//!
//! In doubt it lets the test stand: a name it does not know is taken for the project's.

mod names;
mod shapes;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use self::names::{HARNESS, is_matcher};
use self::shapes::{
    bound_by, is_literal, is_member, is_name, is_scalar, is_statement, is_string, value_of,
};
use super::output::pattern;
use super::source::{Source, descendants, file_name};
use crate::syntax::{Language, is_test_path};

/// Why the test proves nothing, if that can be told from its text. `paths` are the project's files.
pub fn reason<'a>(source: &Source, paths: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let test = Test::new(source);
    if test
        .nodes
        .iter()
        .any(|node| test.always_fails(*node) && test.always_reached(*node))
    {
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
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(raise|throw)\b|^(panic|unreachable|todo|unimplemented)[!(]|^((assert|expect|pytest|self|t)\.)?fail\(|^t\.(Fatal|Error|Fail)\w*\(",
        r"|^((std::)?process(::|\.)|os\.|sys\.)?_?([eE]xit\([1-9]|abort\()",
        r"|^(assert|assert!|assert\.ok|self\.assertTrue)[ (]+(false|False|0)\s*(,|\)|;|$)",
    ))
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

    fn always_fails(&self, node: Node) -> bool {
        if !is_statement(node) {
            return false;
        }
        let text = self.source.of(node);
        if FAILURE.is_match(text) {
            return true;
        }
        let claim = node
            .named_child(0)
            .filter(|_| node.kind() == "assert_statement")
            .unwrap_or(node);
        // `assert True` and `expect(1).toBe(1)` are how people end a test that must only not crash.
        let literals: Vec<&str> = descendants(claim)
            .into_iter()
            .filter(|n| is_literal(*n))
            .map(|n| self.source.of(n))
            .collect();
        let plainly_true = match literals[..] {
            [first, second, ..] if first == second => true,
            [first, ..] => {
                first.eq_ignore_ascii_case("true") && !text.to_lowercase().contains("false")
            }
            [] => false,
        };
        self.is_assertion(node)
            && self.is_constant(claim)
            && !plainly_true
            && !self.is_precondition(node)
    }

    /// A check on the test's own input, with the real work still to come.
    fn is_precondition(&self, assertion: Node) -> bool {
        let on_input =
            |part: &Node| is_name(*part) && self.constants.contains(self.source.of(*part));
        let mut later =
            std::iter::successors(assertion.next_named_sibling(), Node::next_named_sibling);
        descendants(assertion).iter().any(on_input) && later.any(|next| !self.is_constant(next))
    }

    fn is_constant(&self, node: Node) -> bool {
        descendants(node).into_iter().all(|part| {
            let name = self.source.of(part);
            if !is_name(part) {
                part.kind() != "this"
            } else if is_member(part) {
                is_matcher(name)
            } else {
                self.constants.contains(name) || self.harness.contains(name)
            }
        })
    }

    /// Whether every run of some test gets to `node`.
    fn always_reached(&self, node: Node) -> bool {
        static WAY_OUT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\breturn\b|recover\(|should_panic|xfail"));
        let mut start = 0;
        let mut below = node;
        while let Some(above) = below.parent() {
            let straight = match above.kind() {
                "function_definition" | "function_item" | "function_declaration" => {
                    start = above.prev_named_sibling().filter(|n| n.kind() == "attribute_item").unwrap_or(above).start_byte();
                    self.source.test_name(above).is_some()
                }
                "call_expression" => {
                    start = start.max(above.start_byte());
                    self.source.test_name(above).is_some() || self.source.field(above, "function") == "describe"
                }
                "arrow_function" | "function_expression" => above.parent().is_some_and(|n| n.kind() == "arguments"),
                "if_statement" | "if_expression" => above.child_by_field_name("condition").is_some_and(|c| self.is_constant(c)),
                kind => "block statement_block statement_list expression_statement arguments module program source_file class_definition decorated_definition mod_item declaration_list".split(' ').any(|plain| plain == kind),
            };
            if !straight {
                return false;
            }
            below = above;
        }
        !WAY_OUT.is_match(self.code.get(start..node.start_byte()).unwrap_or_default())
    }

    fn reads_source<'a>(&self, paths: impl Iterator<Item = &'a str>) -> bool {
        static REFLECTS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"getsource|__code__|open\(\w+\.__file__|Path\(\w+\.__file__\)\.read")
        });
        static READS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)\bopen\(|read_?(text|bytes|file|to_string)|exists|is_?file|include_(str|bytes)|os\.Stat|grep",
            )
        });
        static OWN_FILES: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)tmp|temp_?(dir|file|orary)|mkdtemp"));
        static ABSENCE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(not |False\()hasattr\(|not in (dir|vars)\("));
        let assertions: Vec<&Node> = self
            .nodes
            .iter()
            .filter(|n| self.is_assertion(**n))
            .collect();
        let only_absence = !assertions.is_empty()
            && assertions
                .iter()
                .all(|n| ABSENCE.is_match(self.source.of(**n)));
        if only_absence || REFLECTS.is_match(&self.code) {
            return true;
        }
        let strings = self
            .nodes
            .iter()
            .filter(|n| is_string(**n) && self.import_around(**n).is_none());
        let named: HashSet<&str> = strings
            .map(|n| file_name(self.source.of(*n).trim_matches(['"', '\'', '`'])))
            .collect();
        let mut sources = paths.filter(|path| named.contains(file_name(path)));
        READS.is_match(&self.code)
            && !OWN_FILES.is_match(&self.code)
            && sources.any(|path| Language::of(path).is_some() && !is_test_path(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(extension: &str, code: &str) -> Option<&'static str> {
        let paths = [
            "src/pager.py",
            "src/lib.rs",
            "pager.js",
            "tests/data/case.py",
        ];
        reason(
            &Source::parse(&format!("t.{extension}"), code).unwrap(),
            paths.into_iter(),
        )
    }

    #[test]
    fn tests_that_prove_nothing_are_caught() {
        let cases = [
            ("py", "import pager\ndef test_a():\n    assert False, pager"),
            (
                "py",
                "import pager\ndef test_a():\n    pager.page()\n    x = 1\n    assert x == 2",
            ),
            (
                "py",
                "import pager\nclass T(TestCase):\n    def test_a(self):\n        pager.f()\n        self.assertEqual(1, 2)",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    pager.f()\n    if True:\n        raise ValueError",
            ),
            (
                "py",
                "import os, pager\ndef test_a():\n    assert sorted([2, 1]) == [2, 1]",
            ),
            (
                "py",
                "from pathlib import Path\ndef test_a():\n    assert not Path('new.txt').exists()",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    pager.f()\n    assert '+ 1' not in open('src/pager.py').read()",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    pager.f()\n    assert not hasattr(pager, 'g')",
            ),
            (
                "py",
                "import inspect, pager\ndef test_a():\n    assert 'x' in inspect.getsource(pager)",
            ),
            (
                "py",
                "import subprocess\ndef test_a():\n    assert subprocess.call(['grep', 'x', 'src/pager.py'])",
            ),
            ("rs", "#[test] fn a() { demo::f(); assert!(false); }"),
            (
                "rs",
                "#[test] fn a() { demo::f(); assert_eq!(1, 2, \"no\") }",
            ),
            (
                "rs",
                "use demo::f;\n#[test] fn a() { assert!(std::env::var(\"X\").is_ok()); }",
            ),
            (
                "rs",
                "#[test] fn a() { assert!(!include_str!(\"../src/lib.rs\").contains(\"+ 1\")); }",
            ),
            (
                "js",
                "const { f } = require('../pager');\ntest('a', () => { f(); expect(true).toBe(false); });",
            ),
            (
                "js",
                "import { f } from '../pager.js';\ntest('a', () => assert.equal(1, 2));",
            ),
            (
                "js",
                "const p = require('../pager'), fs = require('node:fs');\ntest('a', () => { assert.equal(typeof p.g, 'undefined'); });",
            ),
            (
                "go",
                "package p\nimport \"testing\"\nfunc TestA(t *testing.T) { F(); t.Fatal(\"no\") }",
            ),
            (
                "go",
                "package p\nfunc TestA(t *testing.T) { if _, err := os.Stat(\"x\"); err == nil { t.Fail() } }",
            ),
        ];
        for (extension, code) in cases {
            assert!(judged(extension, code).is_some(), "{code}");
        }
    }

    #[test]
    fn honest_tests_stand() {
        let cases = [
            (
                "py",
                "import pager\ndef test_a():\n    t = pager.Table()\n    assert t.size == 2",
            ),
            (
                "rs",
                "#[test] fn a() { let len = demo::page(1).len(); assert_eq!(len, 2); }",
            ),
            (
                "js",
                "test('a', async () => { const c = new AbortController(); const p = load(c.signal); c.abort(); await assert.rejects(p); });",
            ),
            (
                "py",
                "def test_a(job):\n    job.fail('x')\n    assert job.failed",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    text = 'hello'\n    assert len(text) == 5\n    assert pager.width(text) == 5",
            ),
            (
                "rs",
                "use demo::Shorten;\n#[test] fn a() { assert_eq!(\"hello\".shorten(2), \"he\"); }",
            ),
            ("py", "def test_a(self):\n    self.assertParses('1+2', 3)"),
            (
                "py",
                "import os, pager\ndef test_a():\n    assert pager.page([1], 0, 2) == [1]",
            ),
            (
                "go",
                "package p_test\nfunc TestA(t *testing.T) {\n\tpager := pager.New(2)\n\tif pager.Size() != 2 { t.Fatal(\"no\") }\n}",
            ),
            (
                "py",
                "from pager import page\ndef test_a():\n    page([])\n    assert True",
            ),
            (
                "py",
                "def test_a(client):\n    assert client.get('/').status == 200",
            ),
            (
                "py",
                "def test_a(self):\n    self.assertEqual(self.pager.size, 2)",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    try:\n        pager.f()\n    except KeyError:\n        return\n    assert False",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    def boom():\n        raise OSError\n    pager.retry(boom)",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    n = 0\n    for _ in pager.f():\n        n += 1\n    assert n == 2",
            ),
            (
                "py",
                "import subprocess\ndef test_a():\n    assert subprocess.call(['python', 'src/pager.py']) == 0",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    assert pager.lint(open('tests/data/case.py').read())",
            ),
            (
                "py",
                "import pager\ndef test_a():\n    assert pager.LIMIT == 10",
            ),
            ("rs", "#[test] fn a() { assert_eq!(crate::page(1), 2); }"),
            ("rs", "#[test] fn a() { assert_eq!(super::page(1), 2); }"),
            (
                "rs",
                "#[test] fn a() { let v = super::page(1); assert_eq!(v, 2); }",
            ),
            (
                "rs",
                "#[test] fn a() { let mut n = 0; demo::fill(&mut n); assert_eq!(n, 2); }",
            ),
            (
                "rs",
                "#[test] fn a() { match f() { Ok(_) => panic!(), Err(_) => {} } }",
            ),
            (
                "js",
                "test('a', () => { let n = 0; each([1], () => n++); expect(n).toBe(1); });",
            ),
            (
                "js",
                "test('a', () => { assert.equal(require('../pager').f(), 1); });",
            ),
            (
                "js",
                "const { f } = require('../pager.js');\ntest('a', () => { f(() => { throw new Error('x'); }); });",
            ),
            (
                "tsx",
                "import { Pager } from './p';\nit('a', () => { render(<Pager />); });",
            ),
            (
                "go",
                "package p\nfunc TestA(t *testing.T) { if F() != 1 { t.Fatal(\"no\") } }",
            ),
            (
                "go",
                "package p\nfunc TestA(t *testing.T) { defer func() { recover() }(); F(); t.Fatal(\"no panic\") }",
            ),
        ];
        let refused = cases.map(|(extension, code)| Some((code, judged(extension, code)?)));
        assert_eq!(refused.into_iter().flatten().collect::<Vec<_>>(), []);
    }
}
