//! `gainsay untested`, with real toolchains.

use serde_json::Value;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::toolchains::gainsay;
use crate::{places, replace};

#[track_caller]
fn untested(project: &Project, code: i32, args: &[&str]) -> Value {
    gainsay(project, &[&["untested", "--format", "json"], args].concat())
        .expect_code(code)
        .json()
}

fn python_tests(tests: &[(&str, &str)]) -> String {
    let method =
        |(name, body): &(&str, &str)| format!("    def test_{name}(self):\n        {body}\n\n");
    let methods: String = tests.iter().map(method).collect();
    format!("import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n{methods}")
}

const SHOP: &str = "def price(n):\n    return n * 2\n\n\ndef tax(n):\n    return n // 10\n";

fn shop(tests: &[(&str, &str)]) -> Project {
    Project::with(&[("shop.py", SHOP), ("test_shop.py", &python_tests(tests))])
}

#[test]
fn of_two_edits_in_one_hunk_the_one_no_test_notices_is_reported() {
    let project = shop(&[("broken", "assert shop.tax(0) == 1")]);
    replace(&project, "shop.py", "* 2", "* 3");
    replace(&project, "shop.py", "// 10", "// 5");
    let tests = [
        ("broken", "assert shop.tax(0) == 1"),
        ("price", "assert shop.price(1) == 3"),
        ("free", "assert shop.price(0) == 0"),
    ];
    project.write("test_shop.py", python_tests(&tests));
    let before = project.git(&["diff"]);

    let report = untested(&project, 0, &[]);
    assert_eq!(places(&report), ["shop.py:6"]);
    let finding = &report["findings"][0];
    assert_eq!(finding["kind"], "MISSING-TEST");
    assert_eq!(finding["proof_reason"], "2 tests passed with this undone");
    let notes = report["notes"].to_string();
    assert_contains(&notes, "Already red on base");
    assert_contains(&notes, "test_broken");
    assert_contains(
        &notes,
        "`test_free` (test_shop.py:13) also passes with the whole change undone",
    );
    assert_lacks(&notes, "`test_price`");
    assert_eq!(project.git(&["diff"]), before);

    let text = gainsay(&project, &["show"]).expect_code(0).stdout;
    for said in [
        "proof: 2 tests passed with this undone",
        "The tests' sandbox: ",
        "test_shop.py: not undone (it is part of the tests)",
        "\nFound 1 missing test.\n",
    ] {
        assert_contains(&text, said);
    }
    assert_lacks(&text, "model read");
    let page = gainsay(&project, &["show", "--format", "html"]).expect_code(0);
    assert_lacks(&page.stdout, "On base, the test passes.");
}

#[test]
fn comments_formatting_imports_and_dead_code_need_no_test() {
    let project = shop(&[("price", "assert shop.price(1) == 2")]);
    project.write(
        "shop.py",
        "import os\r\n\r\ndef price(n):\r\n    \"\"\"Doubles.\"\"\"\r\n    return (n*2)  # why\r\n",
    );
    let report = untested(&project, 0, &[]);
    assert_eq!(places(&report), [""; 0]);
    assert_contains(&report["notes"].to_string(), "no tests were run");
}

#[test]
fn a_change_that_breaks_a_test_has_no_baseline() {
    let project = shop(&[("price", "assert shop.price(1) == 2")]);
    replace(&project, "shop.py", "* 2", "* 3");
    let report = untested(&project, 3, &[]);
    assert_eq!(
        (&report["outcome"], places(&report).len()),
        (&"incomplete".into(), 0)
    );
    assert_contains(
        &report["not_covered"].to_string(),
        "the tests are not green",
    );
    assert_contains(&report["not_covered"].to_string(), "test_price");
}

#[test]
fn what_the_budget_did_not_reach_is_listed() {
    let project = shop(&[("slow", "__import__('time').sleep(600)")]);
    replace(&project, "shop.py", "* 2", "* 3");
    let report = untested(&project, 3, &["--budget", "1"]);
    assert_contains(
        &report["not_covered"].to_string(),
        "shop.py: not reached at line 2",
    );
    assert_eq!(report["files"][0]["reviewed"], false);
}

#[test]
fn rewrapping_adjacent_strings_is_formatting() {
    let project = Project::with(&[("a.py", "x = ('a'\n     'b')\n")]);
    project.write("a.py", "x = (\n    'a'\n    'b'\n)\n");
    let report = untested(&project, 0, &[]);
    assert_contains(&report["notes"].to_string(), "no tests were run");
}

#[test]
fn a_project_without_tests_is_incomplete() {
    let project = Project::with(&[("shop.py", SHOP)]);
    replace(&project, "shop.py", "* 2", "* 3");
    assert_eq!(places(&untested(&project, 3, &[])), [""; 0]);
}

#[test]
fn inline_rust_tests_stay_while_their_hunk_is_undone() {
    let tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {}\n}\n";
    let project = Project::with(&[
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
        ),
        (
            "src/lib.rs",
            &format!("pub mod tax;\npub fn price(n: u8) -> u8 {{ n * 2 }}\n{tests}"),
        ),
        ("src/tax.rs", "pub fn tax(n: u8) -> u8 { n / 10 }\n"),
    ]);
    replace(&project, "src/lib.rs", "* 2", "* tax::THREE");
    replace(
        &project,
        "src/lib.rs",
        "fn old() {}",
        "fn new() { assert_eq!(super::price(1), 3) }",
    );
    project.write(
        "src/tax.rs",
        "pub const THREE: u8 = 3;\npub fn tax(n: u8) -> u8 { n / 10 }\npub fn unused() {}\n",
    );
    let report = untested(&project, 0, &[]);
    assert_eq!(places(&report), ["src/tax.rs:3"]);
    assert_contains(
        &report["not_covered"].to_string(),
        "src/tax.rs:1: inconclusive, because the code does not build",
    );
    assert_contains(&report["notes"].to_string(), "1 noticed");
    let text = gainsay(&project, &["show"]).expect_code(0).stdout;
    assert_contains(&text, "Found 1 missing test; 1 edit inconclusive.");
}

#[test]
fn each_language_is_tried_against_its_own_suite() {
    let project = Project::with(&[
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "node --test"}}"#,
        ),
        (
            "cart.js",
            "export function total(n) {\n  if (n < 0) return 0\n  return n\n}\n",
        ),
        (
            "cart.test.js",
            "import test from 'node:test'\nimport { total } from './cart.js'\ntest('total', () => { total(1) })\n",
        ),
        ("shop.py", SHOP),
        (
            "test_shop.py",
            &python_tests(&[("tax", "assert shop.tax(10) == 1")]),
        ),
    ]);
    replace(&project, "cart.js", "  if (n < 0) return 0\n", "");
    project.write("fees.py", "def fee():\n    return 1\n");
    let report = untested(&project, 0, &[]);
    assert_eq!(places(&report), ["fees.py:1", "cart.js:2"]);
    assert_eq!(report["findings"][1]["side"], "old");
}

#[test]
fn a_new_test_of_a_changed_data_file_does_not_pass_without_the_change() {
    let source = "import pathlib\n\n\ndef price(n):\n    return n * 2\n\n\ndef rate():\n    return int(pathlib.Path(__file__).with_name('rate.txt').read_text())\n";
    let free = ("free", "assert shop.price(0) == 0");
    let project = Project::with(&[
        ("shop.py", source),
        ("rate.txt", "1\n"),
        ("test_shop.py", &python_tests(&[free])),
    ]);
    replace(&project, "shop.py", "* 2", "* 3");
    project.write("rate.txt", "2\n");
    project.write(
        "test_shop.py",
        python_tests(&[free, ("rate", "assert shop.rate() == 2")]),
    );
    let report = untested(&project, 0, &[]);
    assert_lacks(&report["notes"].to_string(), "`test_rate`");
}

#[test]
fn code_that_runs_unnamed_and_an_import_swapped_in_a_block_are_behaviour() {
    let special = "    def __eq__(self, other):\n        return True\n";
    let route = "@app.route('/')\ndef index():\n    return 1\n";
    for (path, before, old, new, after) in [
        ("a.py", "class Money:\n    n = 1\n", special, "", ""),
        ("a.py", "app = App()\n", route, "", ""),
        (
            "a.go",
            "package p\nimport (\n",
            "\t\"html/template\"\n",
            "\t\"text/template\"\n",
            ")\n",
        ),
    ] {
        let project = Project::with(&[(path, &format!("{before}{old}{after}"))]);
        replace(&project, path, old, new);
        let report = untested(&project, 3, &[]);
        assert_contains(&report["not_covered"].to_string(), path);
    }
}
