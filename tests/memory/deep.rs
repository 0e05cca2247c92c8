//! Dismissals in a deep review, where they also save calls and retire rules.

use crate::common::{Project, assert_contains};
use crate::script::{self, OLD_BUG, Reviewed, bug, claim, shop};
use crate::support::{each, listed};

const RULE: &str = "a slice ends after its size";

/// A review that finds `claims`, and whose amplifier finds one sibling by [`RULE`].
fn amplified(project: &Project, claims: &str) -> Reviewed {
    script::verify(project, &["--amplify"], claims, |job| match &*job.role {
        "amplifier" => Some(format!(
            "Rule: {RULE}\n\n{}",
            claim("feed.py", OLD_BUG, "a sibling")
        )),
        "matcher" => Some("PAIR 1\nVerdict: unsure".to_owned()),
        _ => None,
    })
}

#[test]
fn not_real_retires_the_rule_and_wont_fix_keeps_it() {
    let project = shop();
    let dismissed = bug("a page holds one item too many");
    let first = amplified(&project, &dismissed);
    let id = first.finding("a page holds one item too many")["id"]
        .as_str()
        .unwrap();
    let both = dismissed
        + &claim(
            "pager.py",
            "def page(items, start, size):",
            "size is ignored",
        );

    project
        .gainsay(&["dismiss", id, "--wont-fix"])
        .expect_code(0);
    assert_eq!(each(&listed(&project), "rule"), [RULE]);
    let kept = amplified(&project, &both);
    assert_eq!(kept.summaries(), ["a sibling", "size is ignored"]);
    assert!(
        !kept
            .jobs
            .iter()
            .any(|job| job.is_about("scorer", "too many"))
    );

    project
        .gainsay(&["dismiss", id, "--not-real"])
        .expect_code(0);
    let retired = amplified(&project, &both);
    assert_eq!(retired.summaries(), ["size is ignored"]);
    assert_contains(&retired.report["not_covered"].to_string(), RULE);
}

#[test]
fn a_finding_that_was_let_through_is_not_asked_about_again() {
    let project = shop();
    let first = script::verify(
        &project,
        &[],
        &bug("a page holds one item too many"),
        |_| None,
    );
    let id = &each(&first.report["findings"], "id")[0];
    project
        .gainsay(&["dismiss", id, "--wont-fix"])
        .expect_code(0);

    let other = format!(
        "DEFECT: pager.py:7\nSummary: a negative start wraps\nQuote: {}\nExpected: an error\nActual: the last items\nReproducer: page([1, 2], -1, 1)\n",
        script::BUG
    );
    let again = amplified(&project, &other);
    assert_eq!(again.asked("matcher").len(), 1);
    assert_eq!(again.finding("a negative start wraps")["status"], "new");
    assert_contains(
        &again.report["notes"].to_string(),
        &format!("dismissed finding {id}"),
    );
}
