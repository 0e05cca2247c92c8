//! `--test-audit`, with a real test runner.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::{Run, each, list};

const ONLY: [&str; 2] = ["--test-audit", "--audit-only"];
const NO_RUN: [&str; 3] = ["--test-audit", "--audit-only", "--no-run"];

const SHOP: &str = "def price(n):\n    return n * 2\n\n\ndef tax(n):\n    return n // 10\n";
const TESTS: &str = "import unittest

import shop


class Shop(unittest.TestCase):
    def test_price(self):
        shop.discount = 0
        n = 1
        self.assertEqual(shop.price(n), 3)
";

/// The change alters both functions, and only `price` has a test.
pub fn project() -> Project {
    let old_tests = TESTS.replace("3)", "2)");
    let project = Project::with(&[("shop.py", SHOP), ("test_shop.py", &old_tests)]);
    project.write("shop.py", SHOP.replace("* 2", "* 3").replace("10", "5"));
    project.write("test_shop.py", TESTS);
    project
}

pub fn all_clear(test: &str) -> String {
    format!("COVERAGE ADEQUATE\nReviewed: shop.py, test_shop.py\nClaims:\n- it triples -> {test}\n")
}

#[test]
fn it_starts_from_the_hunks_that_no_test_notices_and_tries_suspect_lines() {
    let project = project();
    let run = Run::start(&project, &ONLY);
    let files = project.root.join(".git/gainsay/runs").join(&run.id);
    assert!(!files.join("files/untested.json").exists());
    assert_contains(&run.text(0), "shop.py:6: unnoticed: No test notices");

    let suspects = "HOLLOW: test_shop.py:8\nHOLLOW: test_shop.py:9\nHOLLOW: ../ghost.py:1\n";
    let report = run.answered(&(all_clear("test_shop.py::Shop::test_price") + suspects));
    let findings = list(&report, "findings");
    assert_eq!(each(findings, "kind"), ["MISSING-TEST"; 2]);
    assert_eq!(each(findings, "path"), ["test_shop.py", "shop.py"]);
    assert_eq!(findings[0]["line"], 8);
    let dropped = each(list(&report, "dropped"), "reason");
    assert_eq!(dropped, ["not-reproduced", "malformed"]);
    assert_eq!(report["claims"][0]["claim"], "it triples");
}

#[test]
fn an_all_clear_pairs_each_claim_with_a_test_that_exists() {
    let project = project();
    let bare = "NO ISSUES FOUND\nReviewed: shop.py, test_shop.py\n";
    for (answer, reason) in [
        (all_clear("test_shop.py::test_tax"), "not in the project"),
        (all_clear("test_price") + "- tax doubles\n", "has no test"),
        (bare.to_owned(), "pairs no claim"),
        (
            format!("{bare}Claims:\n- None is free -> test_shop.py::test_ghost\n"),
            "not in the project",
        ),
        (format!("{bare}Claims: none\n"), "pairs no claim"),
    ] {
        assert_contains(&Run::start(&project, &NO_RUN).rejection(&answer), reason);
    }
    let run = Run::start(&project, &NO_RUN);
    assert_lacks(&run.text(0), "unnoticed");
    let report = run.answered(&all_clear("test_shop.py:10"));
    assert_eq!(report["outcome"], "clean");
    assert_contains(&report["not_covered"].to_string(), "--no-run was given");
}

#[test]
fn a_change_to_comments_alone_has_no_claims() {
    let project = Project::with(&[("shop.py", SHOP)]);
    project.write("shop.py", format!("# Prices.\n{SHOP}"));
    let answer = "NO ISSUES FOUND\nReviewed: shop.py\nClaims: none\n";
    let report = Run::start(&project, &ONLY).answered(answer);
    assert_eq!(report["outcome"], "clean");
}

#[test]
fn a_missing_test_is_not_refuted_by_the_test_that_it_proposes() {
    let project = Project::with(&[("shop.py", SHOP)]);
    project.write("shop.py", SHOP.replace("10", "5"));
    let answer = "MISSING-TEST: shop.py:6\nSummary: the rate is untested\n```python
# test_tax.py
import unittest
import shop

class Tax(unittest.TestCase):
    def test_rate(self):
        self.assertEqual(shop.tax(10), 2)
```";
    let report = Run::start(&project, &ONLY).answered(answer);
    assert_eq!(report["outcome"], "findings");
    assert_contains(&report["findings"][0]["proof_reason"].to_string(), "passes");
    assert!(list(&report, "dropped").is_empty());
}

#[test]
fn a_change_in_a_language_with_no_parser_has_claims_too() {
    let tests = "class ShopTests { void PriceTriples() {} }\n";
    let project = Project::with(&[("Shop.cs", "int rate = 2;\n"), ("ShopTests.cs", tests)]);
    project.write("Shop.cs", "int rate = 3;\n");
    let run = Run::start(&project, &NO_RUN);
    let clear = |claims: &str| format!("NO ISSUES FOUND\nReviewed: Shop.cs\nClaims:{claims}\n");
    assert_contains(&run.rejection(&clear(" none")), "code changes in Shop.cs");
    let report = run.answered(&clear("\n- it triples -> ShopTests.cs::PriceTriples"));
    assert_eq!(report["outcome"], "clean");
}
