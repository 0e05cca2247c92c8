//! What a model's words must not do to a finding, and what merging must not lose.

use crate::common::assert_contains;
use crate::script::{BUG, Job, OLD_BUG, bug, claim, python_test, review, score, shop, tested_bug};

fn finds(job: &Job, claims: &str) -> Option<String> {
    job.is_angle("security").then(|| claims.to_owned())
}

#[test]
fn a_number_in_the_scorers_reason_is_not_the_score() {
    let scored = "CLAIM 1\nReason: it will impact 3 callers\nConfidence: 90\nImpact: 85";
    let reviewed = review(&shop(), &["--security"], |job| match &*job.role {
        "scorer" => Some(scored.to_owned()),
        _ => finds(job, &bug("too many")),
    });
    assert_eq!(reviewed.finding("too many")["impact"], 85);
}

#[test]
fn a_merged_claim_keeps_its_place_in_the_diff() {
    let reviewed = review(&shop(), &["--security"], |job| match &*job.role {
        "merger" => Some("SAME: 1, 2".to_owned()),
        _ if job.is_angle("contracts") => Some(bug("pages hold extra items")),
        _ => finds(job, &claim("feed.py", OLD_BUG, "pages hold more items")),
    });
    assert_eq!(reviewed.summaries().len(), 1);
    assert_eq!(reviewed.finding("pages hold extra items")["in_diff"], true);
}

#[test]
fn a_failing_test_does_not_fall_to_an_empty_quote_or_to_the_faulted_line() {
    for (line, quote) in [(1, "none"), (7, BUG)] {
        let said = format!(
            "VERDICT: REFUTED\nTest is wrong: it is wanted\nAt: pager.py:{line}\nQuote: {quote}"
        );
        let reviewed = review(&shop(), &["--security"], |job| match &*job.role {
            "refuter" => Some(said.clone()),
            _ => finds(job, &tested_bug("too many")),
        });
        assert_eq!(reviewed.finding("too many")["verdict"], "confirmed");
    }
}

#[test]
fn a_quote_that_says_none_is_no_quote() {
    let unquoted = "DEFECT: pager.py:7\nSummary: vague\nQuote: N/A\nReproducer: call it\n\n";
    let claims = unquoted.to_owned() + &bug("too many");
    let reviewed = review(&shop(), &["--security"], |job| finds(job, &claims));
    assert_eq!(reviewed.dropped("vague")["reason"], "malformed");
}

#[test]
fn a_file_whose_name_begins_with_a_number_can_be_cited() {
    let project = shop();
    project.write("001-init.sql", "name TEXT NOT NULL\n");
    let stands = "VERDICT: STANDS\nAt: 001-init.sql:1\nQuote: name TEXT NOT NULL";
    let reviewed = review(&project, &["--security"], |job| match &*job.role {
        "refuter" => Some(stands.to_owned()),
        _ => finds(job, &bug("too many")),
    });
    assert_eq!(reviewed.finding("too many")["verdict"], "confirmed");
}

#[test]
fn an_operator_is_no_silencing_comment() {
    let (project, line) = (shop(), "total = price * qty // 2 % 7");
    project.write("sum.py", format!("{line}\n"));
    let excuse = format!("\nExcuse: silenced\nAt: sum.py:1\nQuote: {line}");
    let reviewed = review(&project, &["--security"], |job| match &*job.role {
        "scorer" => Some(job.scores(|_| score(90, 70) + &excuse)),
        _ => finds(job, &claim("sum.py", line, "halved")),
    });
    assert_contains(&reviewed.report.to_string(), "no comment beside that code");
}

#[test]
fn a_second_opinions_claim_needs_a_failure_scenario_too() {
    let project = shop();
    let vague = format!(
        "DEFECT: pager.py:7\nSummary: feels off\nQuote: {BUG}\nExpected: two\nActual: three\n"
    );
    let answer = format!("cat >/dev/null; cat <<'END'\n{vague}END");
    let second = format!("cmd:{}", project.stand_in("second", &answer).display());
    let reviewed = review(&project, &["--security", "--cross", &second], |_| None);
    assert_eq!(reviewed.dropped("feels off")["reason"], "malformed");
}

#[test]
fn a_finding_dismissed_during_the_run_does_not_block_the_merge() {
    let (project, args) = (shop(), ["--pr", "--no-amplify"]);
    let grave = |job: &Job| match &*job.role {
        "scorer" => Some(job.scores(|_| score(90, 95))),
        _ => finds(job, &bug("too many")),
    };
    let first = review(&project, &args, grave);
    assert_eq!(first.report["not_recommended_for_merge"], true);
    let id = first.finding("too many")["id"].as_str().unwrap();
    let second = review(&project, &args, |job| {
        if job.role == "refuter" {
            project.gainsay(&["dismiss", id, "--not-real"]);
        }
        grave(job)
    });
    assert_eq!(second.dropped("too many")["reason"], "dismissed");
    assert_eq!(second.report["not_recommended_for_merge"], false);
}

#[test]
fn a_merged_vulnerability_keeps_its_kind_and_its_test() {
    let hole = tested_bug("leaks an item").replace("DEFECT", "VULNERABILITY");
    let reviewed = review(&shop(), &[], |job| match &*job.role {
        "merger" => Some("SAME: 1, 2".to_owned()),
        "refuter" => Some("VERDICT: REFUTED".to_owned()),
        _ if job.is_angle("correctness") => Some(bug("too many")),
        _ => finds(job, &hole),
    });
    assert_eq!(reviewed.finding("too many")["kind"], "VULNERABILITY");
}

#[test]
fn a_test_that_passes_does_not_sink_a_merged_claim_that_another_proves() {
    let careless = python_test("pager.page([1], 0, 2), [1]");
    let careless = format!(
        "{}```python\n# test_size.py\n{careless}```\n",
        bug("too many")
    );
    let reviewed = review(&shop(), &[], |job| match &*job.role {
        "merger" => Some("SAME: 1, 2".to_owned()),
        _ if job.is_angle("correctness") => Some(careless.clone()),
        _ => finds(job, &tested_bug("leaks an item")),
    });
    let finding = reviewed.finding("too many");
    assert_eq!(finding["proof"], "introduced");
    let test = finding["test"]["code"].as_str().unwrap();
    assert!(test.contains("page([1, 2, 3], 0, 2)"), "{test}");
}
