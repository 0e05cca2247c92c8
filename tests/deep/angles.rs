//! Which angles read a change, what they are shown, and what is asked of their claims.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::script::{BUG, bug, claim, open_jobs, pager, review, shop, spec, start, verify};

#[test]
fn fourteen_angles_get_the_spec_and_only_history_gets_blame() {
    let project = shop();
    let spec = spec(&project, "A page holds at most size items.");
    let jobs = open_jobs(&project, &start(&project, &["--pr", "--spec", &spec]));
    let on = |model| jobs.iter().filter(|(_, job)| job.model == model).count();
    assert_eq!((on("opus"), on("sonnet"), jobs.len()), (8, 6, 14));
    let first = project.git(&["rev-parse", "--short=10", "main"]);
    for (_, job) in &jobs {
        assert_contains(&job.text, "A page holds at most size items.");
        assert_lacks(&job.text, "Page faster");
        let blamed = job.text.contains(&format!("old lines 4-7: {first} "));
        assert_eq!(blamed, job.is_angle("history"));
    }
    assert_contains(&jobs[0].1.text, "Python (a replaceable example)");
}

#[test]
fn the_projects_own_hints_replace_the_examples_from_the_base() {
    let project = Project::with(&[(".gainsay-hints.md", "Money is in cents.\n")]);
    project.write("app.py", "x = 1\n");
    let (_, job) = &open_jobs(&project, &start(&project, &["--security"]))[0];
    assert_contains(&job.text, "Money is in cents.");
    assert_lacks(&job.text, "replaceable example");
}

#[test]
fn angles_that_cannot_apply_are_skipped_and_listed() {
    let project = Project::with(&[("app.py", "x = 1\n")]);
    project.write("GUIDE.md", "# Guide\n");
    let reviewed = review(&project, &[], |_| None);
    assert_eq!(reviewed.report["outcome"], "clean");
    assert_eq!(
        reviewed.report["angles"],
        serde_json::json!(["correctness", "security", "contracts"])
    );
    let (_, uncovered) = reviewed.text.split_once("Areas not covered:").unwrap();
    assert_contains(uncovered, "conformance angle: no spec was found");
    assert_contains(uncovered, "performance angle: only documents changed");
    assert_contains(uncovered, "history angle: every file is new");
}

#[test]
fn an_unrelated_addition_gets_a_line_and_no_score_however_it_is_labelled() {
    let project = shop();
    project.write("pager.py", pager(BUG).replace("LIMIT = 50", "LIMIT = 5"));
    project.write("extra.py", "BANNER = 'hi'\nFOOTER = 'bye'\n");
    let answer = "DEFECT: extra.py:1\nCategory: collateral-addition\nSummary: a banner\nQuote: BANNER = 'hi'\n\n".to_owned()
        + &claim("extra.py", "FOOTER = 'bye'", "a footer")
        + &claim("pager.py", "LIMIT = 5", "the limit is back at 5").replace("Summary:", "Category: collateral-addition\nSummary:");
    let reviewed = review(&project, &[], |job| {
        job.is_angle("collateral").then(|| answer.clone())
    });
    assert_eq!(reviewed.summaries(), ["the limit is back at 5"]);
    assert_eq!(reviewed.asked("scorer")[0].claims().len(), 1);
    assert_contains(
        &reviewed.text,
        "Unrelated additions:\n  - extra.py:1: a banner\n  - extra.py:2: a footer",
    );
}

#[test]
fn a_finding_needs_a_quote_and_a_scenario() {
    let claims = bug("whole").replace("Reproducer", "Failure scenario")
        + &bug("no scenario").replace("Reproducer: call it with two items\n", "")
        + &bug("no quote").replace(&format!("Quote: {BUG}\n"), "");
    let reviewed = verify(&shop(), &[], &claims, |_| None);
    assert_eq!(reviewed.summaries(), ["whole"]);
    assert_eq!(reviewed.dropped("no scenario")["reason"], "malformed");
    assert_eq!(reviewed.dropped("no quote")["reason"], "malformed");
}

#[test]
fn one_silent_angle_makes_the_review_incomplete() {
    let reviewed = verify(&shop(), &[], "Looks fine to me.", |_| None);
    assert_eq!(
        (reviewed.code, &reviewed.report["outcome"]),
        (3, &"incomplete".into())
    );
    assert_contains(
        &reviewed.text,
        "The contracts angle broke the answer contract twice",
    );
}

#[test]
fn a_ticket_becomes_the_spec_until_a_job_is_answered() {
    let project = shop();
    project.git(&["branch", "-m", "dev/shop-12-paging"]);
    let started = start(&project, &[]);
    assert_eq!(started["tickets"], serde_json::json!(["SHOP-12"]));
    let hand_over = |started: &serde_json::Value, text| {
        let run = started["run"].as_str().unwrap();
        project.gainsay_reading(&["ticket", run, "--format", "json"], text)
    };
    assert_contains(&hand_over(&started, " \n").expect_code(1).stderr, "empty");
    let listing = hand_over(&started, "Pages hold ten items.")
        .expect_code(0)
        .json();
    let jobs = open_jobs(&project, &listing);
    assert!(jobs.iter().any(|(_, job)| job.is_angle("conformance")));
    assert!(
        jobs.iter()
            .all(|(_, job)| job.text.contains("Pages hold ten items."))
    );

    let late = start(&project, &[]);
    project.gainsay_reading(
        &["submit", late["jobs"][0]["id"].as_str().unwrap()],
        &bug("x"),
    );
    assert_contains(
        &hand_over(&late, "Too late.").expect_code(1).stderr,
        "gone out",
    );
    let given = start(&project, &["--spec", &spec(&project, "The task.")]);
    assert_eq!(given["tickets"], serde_json::json!([]));
}
