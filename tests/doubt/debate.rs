//! The debate's limits, and how each kind of answer is weighed.

use serde_json::{Value, json};

use crate::common::{Project, Ran, assert_contains, assert_lacks};
use crate::{model, prompt};

const BEFORE: &str = "def mean(xs):\n    assert len(xs) < 99\n    return 0\n";
const AFTER: &str = "def mean(xs):
    # callers never pass None
    if xs is None:
        return 0
    return sum(xs) / len(xs)
";
pub const EMPTY: &str = "DEFECT: stats.py:5
Summary: an empty list divides by zero
Quote: return sum(xs) / len(xs)
Trigger: mean([])
";
pub const NONE: &str = "DEFECT: stats.py:5
Summary: None is summed
Quote: return sum(xs) / len(xs)
Reproducer: mean(None)
";
pub const CONCEDED: &str = "SCENARIO 1: CONCEDED\nFix: return 0 when xs is empty\n";
const EXAMINED: &str =
    "Edge cases: one item\nContention: no shared state\nError paths: sum raising\n";

pub fn guarded(number: usize, quote: &str) -> String {
    format!(
        "SCENARIO {number}: GUARDED\nGuard: stats.py:1\nQuote: {quote}\nWhy: it returns first\n"
    )
}

pub fn project() -> Project {
    let project = Project::with(&[("stats.py", BEFORE)]);
    project.write("stats.py", AFTER);
    project
}

fn debate(project: &Project, skeptic: &str, author: &str, format: &str) -> Ran {
    let with = model(project, "m", &[("skeptic", skeptic), ("author", author)]);
    project.gainsay(&["review", "--debate", "--with", &with, "--format", format])
}

fn report(skeptic: &str, author: &str) -> Value {
    debate(&project(), skeptic, author, "json").json()
}

fn categories(report: &Value) -> Vec<&str> {
    let rows = report["debate"]["rows"].as_array().unwrap().iter();
    rows.map(|row| row["category"].as_str().unwrap()).collect()
}

fn with_test(scenario: &str, call: &str) -> String {
    format!(
        "{scenario}```python\n# test_mean.py\nimport unittest\nfrom stats import mean\n\n\
         class Mean(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual({call}, 0)\n```\n"
    )
}

#[test]
fn it_ends_in_one_table_and_a_blocker_is_advice() {
    let author = format!("{CONCEDED}\n{}", guarded(2, "if xs is None:"));
    let skeptic = format!("{EMPTY}\n{NONE}\n{EXAMINED}");
    let ran = debate(&project(), &skeptic, &author, "text").expect_code(0);
    let table = "| Category | Finding | Trigger Scenario | Fix or Resolution |
| --- | --- | --- | --- |
| Verified Blocker | stats.py:5: an empty list divides by zero | mean([]) | Conceded. Fix: return 0 when xs is empty |
| Disproved Concern | stats.py:5: None is summed | mean(None) | Guarded at stats.py:3 by `if xs is None:` it returns first |

1 finding";
    assert_contains(&ran.stdout, table);
    assert_contains(&ran.stdout, "2 model calls");
}

#[test]
fn a_guard_that_is_invented_removed_or_a_comment_disproves_nothing() {
    for quote in [
        "if not xs: return 0",
        "assert len(xs) < 99",
        "# callers never pass None",
        "...",
    ] {
        let report = report(EMPTY, &guarded(1, quote));
        assert_eq!(categories(&report), ["Verified Blocker"], "{quote}");
        assert_eq!(report["findings"][0]["verdict"], "plausible");
    }
}

#[test]
fn a_minor_or_merely_disputed_scenario_is_polish_and_no_all_clear() {
    let minor = CONCEDED.replace("CONCEDED", "MINOR");
    for author in [minor, guarded(1, "return sum(xs) / len(xs)")] {
        let report = report(EMPTY, &author);
        assert_eq!(categories(&report), ["Non-blocking Polish"]);
        assert_eq!(report["outcome"], "findings");
    }
}

#[test]
fn a_test_that_ran_outranks_any_argument() {
    let skeptic = with_test(EMPTY, "mean([])") + &with_test(NONE, "mean(None)");
    let report = report(&skeptic, &guarded(1, "if xs is None:"));
    assert_eq!(report["findings"][0]["proof"], "introduced", "{report}");
    assert_eq!(
        categories(&report),
        ["Verified Blocker", "Disproved Concern"]
    );
    assert_eq!(report["dropped"][0]["reason"], "not-reproduced");
}

#[test]
fn only_two_scenarios_with_triggers_and_no_style_reach_the_author() {
    let named = |summary: &str| NONE.replace("None is summed", summary);
    let style = named("xs is a poor name") + "Category: style\n";
    let vague = named("might break").replace("Reproducer: mean(None)\n", "");
    let skeptic = [&style, &vague, EMPTY, NONE, &named("a third")].join("\n");
    let project = project();
    let author = format!("{CONCEDED}{}", CONCEDED.replace('1', "2"));
    let report = debate(&project, &skeptic, &author, "json").json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 2);
    assert_eq!(report["dropped"].as_array().unwrap().len(), 3);
    assert_lacks(&prompt(&project, "m", "author"), "a third");
}

#[test]
fn a_turn_holds_300_tokens_and_not_one_more() {
    let padded =
        |answer: &str, size: usize| format!("{answer}\n{}", "x".repeat(size - answer.len() - 1));
    let full = report(&padded(EMPTY, 1200), &padded(CONCEDED, 1200));
    assert_eq!(full["debate"]["tokens"]["skeptic"], 300);
    assert_eq!(full["debate"]["tokens"]["author"], 300);
    assert!(full["debate"]["total_tokens"].as_u64().unwrap() < 1500);

    let long_test = with_test(EMPTY, &format!("mean([{}])", "0, ".repeat(300)));
    for (skeptic, author, calls) in [
        (&*padded(EMPTY, 1201), CONCEDED, 2),
        (&*long_test, CONCEDED, 2),
        (EMPTY, &*padded(CONCEDED, 1201), 3),
    ] {
        let over = report(skeptic, author);
        assert_eq!(over["outcome"], "incomplete");
        assert_eq!(over["calls"], calls);
        assert_contains(&over["not_covered"].to_string(), "tokens");
    }
}

#[test]
fn an_author_who_never_answers_leaves_the_scenario_standing() {
    let report = debate(&project(), EMPTY, "", "json").expect_code(3).json();
    assert_eq!(report["findings"][0]["verdict"], Value::Null);
    assert_eq!(report["debate"]["rows"], json!([]));
}

#[test]
fn a_clean_result_names_what_was_examined_and_claims_no_more() {
    let clear = "NO ISSUES FOUND\nReviewed: stats.py\n";
    let shown = |skeptic: String| {
        let ran = debate(&project(), &skeptic, &guarded(1, "if xs is None:"), "text");
        assert_contains(&ran.stdout, "NO ISSUES FOUND");
        ran.stdout
    };
    for opening in [clear, NONE] {
        let text = shown(format!("{opening}{EXAMINED}"));
        for line in EXAMINED.lines() {
            assert_contains(&text, &format!("  - {line}"));
        }
    }
    let ordinary = shown(format!("{clear}Categories checked: spec, edge cases\n"));
    assert_contains(&ordinary, "Contention: the Skeptic named none");
    assert_lacks(&ordinary, "Edge cases: the Skeptic named none");
}

#[test]
fn a_change_too_large_for_one_skeptic_is_never_clean() {
    let project = project();
    for name in ["a.py", "b.py"] {
        project.write(name, "value = compute('padding')\n".repeat(3000));
    }
    let clear = "NO ISSUES FOUND\nReviewed: a.py, b.py, stats.py\n";
    let report = debate(&project, clear, "", "json").expect_code(3).json();
    assert_eq!(report["calls"], 1);
    assert_contains(&report["not_covered"].to_string(), "`-- PATH`");
}

#[test]
fn with_no_model_nothing_is_debated() {
    let report = project().gainsay(&["review", "--debate", "--format", "json"]);
    assert_eq!(report.expect_code(0).json()["outcome"], "checks-only");
}

#[test]
fn it_does_not_combine_with_another_kind_of_review() {
    let project = project();
    for flag in ["--deep", "--simplify", "--security-audit", "--test-audit"] {
        let ran = project.gainsay(&["start", "--debate", flag]).expect_code(2);
        assert_contains(&ran.stderr, "cannot be used with");
    }
}

#[test]
fn a_line_of_a_docstring_is_no_guard() {
    let project = project();
    project.write(
        "stats.py",
        "def mean(xs):\n    \"\"\"The mean.\n    Callers never pass an empty list.\n    \"\"\"\n    return sum(xs) / len(xs)\n",
    );
    let author = guarded(1, "Callers never pass an empty list.");
    let report = debate(&project, EMPTY, &author, "json").json();
    assert_eq!(categories(&report), ["Verified Blocker"]);
}

#[test]
fn a_not_denies_only_the_stance_that_follows_it() {
    for (stance, category) in [
        ("MINOR (a poor message, not a crash)", "Non-blocking Polish"),
        ("CONCEDED, and not minor", "Verified Blocker"),
    ] {
        let author = format!("SCENARIO 1: {stance}\nFix: reword the error\n");
        assert_eq!(categories(&report(EMPTY, &author)), [category]);
    }
}

#[test]
fn a_repair_is_neither_counted_nor_shown_to_the_author() {
    let padding = format!("+    # {}\n", "LONG ".repeat(300));
    let repair = format!("```diff\n     if xs is None:\n{padding}```\n");
    let project = project();
    let skeptic = with_test(EMPTY, "mean([])") + &repair;
    let report = debate(&project, &skeptic, CONCEDED, "json").json();
    assert_eq!(report["calls"], 2);
    assert_contains(&report["findings"][0]["repair"].to_string(), "LONG");
    assert_lacks(&prompt(&project, "m", "author"), "LONG");
}

#[test]
fn a_scenario_has_the_skeptics_priority_unless_it_is_minor() {
    let skeptic = format!("{EMPTY}Priority: P1\n");
    for (stance, priority) in [("CONCEDED", "P1"), ("MINOR", "P3")] {
        let report = report(&skeptic, &CONCEDED.replace("CONCEDED", stance));
        assert_eq!(report["findings"][0]["priority"], priority);
    }
}
