//! `gainsay runs` and `gainsay show`.

use serde_json::json;

use crate::common::{assert_contains, assert_lacks};
use crate::pager::{self, ALL_CLEAR, PROSE, TRUE_FINDING};
use crate::support::*;

#[test]
fn with_no_reviews_both_say_how_to_make_one() {
    let project = pager::project();
    assert_contains(
        &project.gainsay(&["runs"]).expect_code(0).stdout,
        "gainsay review",
    );
    assert_contains(
        &project.gainsay(&["show"]).expect_code(1).stderr,
        "gainsay review",
    );
    assert_eq!(
        project.gainsay(&["runs", "--format", "json"]).json()["runs"],
        json!([])
    );
}

#[test]
fn runs_counts_how_the_second_opinion_went() {
    let project = pager::project();
    model(&project, TRUE_FINDING, "exit 1");
    for second in [TRUE_FINDING, ALL_CLEAR, ALL_CLEAR, ""] {
        project.stand_in("second", &format!("cat >/dev/null; printf %s '{second}'"));
        project
            .gainsay(&[&REVIEW[..], &["--cross", "cmd:second"]].concat())
            .expect_code(0);
    }
    project.gainsay(&["start"]).expect_code(0);

    let listed = project
        .gainsay(&["runs", "--format", "json"])
        .expect_code(0)
        .json();
    assert_eq!(
        each(&listed["runs"], "outcome")[..2],
        ["unfinished", "findings"]
    );
    assert_eq!(
        each(&listed["runs"], "second_opinion"),
        ["null", "degraded", "disagreed", "disagreed", "agreed"]
    );
    assert_eq!(
        listed["second_opinions"],
        json!({"agreed": 1, "disagreed": 2, "degraded": 1, "skipped": 0})
    );
    let text = project
        .gainsay(&["runs", "--limit", "1"])
        .expect_code(0)
        .stdout;
    assert_contains(&text, "and 4 more");
    assert_contains(&text, "disagreed in 2 (50%) and degraded in 1 (25%)");
}

#[test]
fn show_reopens_a_run_or_a_finding_in_every_format() {
    let project = pager::project();
    let first = check(&project, &format!("{TRUE_FINDING}\n{OTHER_BUG}"));
    let (run, id) = (first["run"].as_str().unwrap(), first_id(&first));
    let latest = check(&project, ALL_CLEAR);
    let show = |args: &[&str]| project.gainsay(&[&["show"], args].concat()).expect_code(0);
    assert_eq!(show(&["--format", "json"]).json(), latest);
    assert_eq!(show(&[&run[..7], "--format", "json"]).json(), first);
    for format in ["text", "json", "sarif", "html", "host"] {
        assert_contains(&show(&[run, "--format", format]).stdout, "wraps around");
        let single = show(&[&id, "--format", format]).stdout;
        assert_contains(&single, "one item too many");
        assert_lacks(&single, "wraps around");
    }
    assert_contains(
        &project.gainsay(&["show", "../../x"]).expect_code(1).stderr,
        "gainsay runs",
    );
}

#[test]
fn show_never_passes_an_older_report_off_as_the_latest() {
    let project = pager::project();
    check(&project, ALL_CLEAR);
    project.gainsay(&["start"]).expect_code(0);
    let unfinished = project.gainsay(&["show"]).expect_code(3);
    assert_eq!(unfinished.stdout, "");
    assert_contains(&unfinished.stderr, "gainsay next");

    project.gainsay_reading(&["check"], PROSE).expect_code(3);
    assert_contains(
        &project.gainsay(&["show"]).expect_code(3).stdout,
        "INCOMPLETE",
    );
}

#[test]
fn show_test_prints_the_test_and_nothing_else() {
    let project = pager::project();
    let test = "# test_page.py\ndef test_size():\n\tassert page([1, 2], 0, 1) == [1]\n";
    let report = check(
        &project,
        &format!("{TRUE_FINDING}```python\n{test}```\n\n{OTHER_BUG}"),
    );
    let ids = each(&report["findings"], "id");
    assert_eq!(
        project
            .gainsay(&["show", &ids[0], "--test"])
            .expect_code(0)
            .stdout,
        test
    );
    assert_contains(
        &project
            .gainsay(&["show", &ids[1], "--test"])
            .expect_code(1)
            .stderr,
        "no test",
    );
    project
        .gainsay(&["show", report["run"].as_str().unwrap(), "--test"])
        .expect_code(2);
    project.gainsay(&["show", "--test"]).expect_code(2);
}
