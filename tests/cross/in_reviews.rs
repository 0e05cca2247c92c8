//! The second opinion as part of `gainsay review` and `gainsay start`.

use serde_json::{Value, json};

use crate::common::{Project, assert_contains, assert_lacks};
use crate::pager::{self, ALL_CLEAR, INVENTED_FINDING, TRUE_FINDING};
use crate::support::{defect, fake_token, says};

const BOTH: [&str; 2] = ["adversarial-reviewer", "adversarial-reviewer-cross"];
const MISSING_AGY: &str = "CROSS-REVIEW-DEGRADED: agy CLI unavailable, using same-model reviewer";

fn review(project: &Project, first: &str, flags: &[&str]) -> Value {
    project.stand_in("first", &says(first));
    let args = [
        &["review", "--with", "cmd:first", "--format", "json"],
        flags,
    ]
    .concat();
    project.gainsay(&args).expect_code(0).json()
}

fn reviewed_by(first: &str, second: &str) -> Value {
    let project = pager::project();
    project.agy(&says(second));
    review(&project, first, &["--cross"])
}

fn start(project: &Project, flags: &[&str]) -> Value {
    let args = [&["start", "--format", "json"], flags].concat();
    project.gainsay(&args).expect_code(0).json()["jobs"].clone()
}

/// Gives the first reviewer's job, which must be the only one open, the all-clear.
fn finish(project: &Project) -> Value {
    let next = || {
        project
            .gainsay(&["next", "--format", "json"])
            .expect_code(0)
            .json()
    };
    let jobs = next()["jobs"].clone();
    assert_eq!(
        (&jobs[0]["role"], &jobs[1]),
        (&json!(BOTH[0]), &Value::Null)
    );
    let submit = ["submit", jobs[0]["id"].as_str().unwrap()];
    project.gainsay_reading(&submit, ALL_CLEAR).expect_code(0);
    next()
}

#[test]
fn one_claim_from_both_is_one_finding_with_two_sources() {
    let report = reviewed_by(
        TRUE_FINDING,
        &TRUE_FINDING.replace("one item too", "an item too"),
    );
    let (second, findings) = (&report["second_opinion"], &report["findings"]);
    assert_eq!(findings.as_array().unwrap().len(), 1);
    assert_eq!(findings[0]["sources"], json!(BOTH));
    assert_eq!(second["status"], "agreed");
    assert_eq!(second["agreed"], json!([findings[0]["id"]]));
    assert_eq!(second["model"], "Gemini 4 Neon (Medium) via agy");
    assert_eq!(
        (&second["same_vendor"], &report["calls"]),
        (&json!(false), &json!(2))
    );
    assert_contains(&report["notes"].to_string(), "an item too many");
}

#[test]
fn two_bugs_on_one_line_stay_two() {
    let other =
        "DEFECT: src/pager.py:3\nExpected: negative offsets raise\nActual: they wrap around\n";
    assert_eq!(
        reviewed_by(TRUE_FINDING, other)["findings"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn disagreement_shows_from_either_side() {
    for (first, second, side) in [
        (TRUE_FINDING, ALL_CLEAR, "only_first"),
        (ALL_CLEAR, TRUE_FINDING, "only_second"),
    ] {
        let report = reviewed_by(first, second);
        assert_eq!(report["outcome"], "findings");
        assert_eq!(report["second_opinion"]["status"], "disagreed");
        assert_eq!(
            report["second_opinion"][side],
            json!([report["findings"][0]["id"]])
        );
    }
    assert_eq!(
        reviewed_by(ALL_CLEAR, ALL_CLEAR)["second_opinion"]["status"],
        "agreed"
    );
}

#[test]
fn invented_claims_are_listed_as_dropped_even_when_the_opinion_degrades() {
    let mixed = format!("{TRUE_FINDING}\n{INVENTED_FINDING}");
    for (second, status, calls) in [(&*mixed, "disagreed", 2), (INVENTED_FINDING, "degraded", 3)] {
        let report = reviewed_by(ALL_CLEAR, second);
        assert_eq!(report["second_opinion"]["status"], status);
        assert_eq!(report["dropped"][0]["path"], "src/ghost.py");
        assert_eq!(report["calls"], calls);
    }
}

#[test]
fn a_degraded_opinion_is_shown_verbatim_and_leaves_the_review_complete() {
    let project = pager::project();
    let report = review(&project, ALL_CLEAR, &["--cross"]);
    assert_eq!(
        (&report["outcome"], &report["calls"]),
        (&json!("clean"), &json!(1))
    );
    assert_eq!(report["second_opinion"]["detail"], MISSING_AGY);
    let text = project
        .gainsay(&["review", "--with", "cmd:first", "--cross"])
        .stdout;
    assert!(text.lines().any(|line| line == MISSING_AGY), "{text}");
}

#[test]
fn a_second_opinion_never_stands_in_for_the_first_reviewer() {
    let project = pager::project();
    project.agy(&says(ALL_CLEAR));
    let ran = project
        .gainsay(&["review", "--with", "cmd:false", "--cross"])
        .expect_code(3);
    assert_lacks(&ran.stdout, "NO ISSUES FOUND");
    assert_contains(
        &project
            .gainsay(&["review", "--cross"])
            .expect_code(2)
            .stderr,
        "--with",
    );
}

#[test]
fn the_same_vendor_is_pointed_out() {
    let report = review(&pager::project(), ALL_CLEAR, &["--cross", "cmd:first"]);
    assert_eq!(report["second_opinion"]["same_vendor"], true);
}

#[test]
fn code_leaves_only_on_a_flag_or_a_standing_setting() {
    let cases: [(&str, &[&str], Value); 5] = [
        ("ask", &[], Value::Null),
        ("always", &[], json!("agreed")),
        ("always", &["--no-cross"], json!("skipped")),
        ("never", &[], json!("skipped")),
        ("never", &["--cross"], json!("agreed")),
    ];
    for (when, flags, status) in cases {
        let project = pager::project();
        project.agy(&says(ALL_CLEAR));
        project.user_settings(&format!("[cross]\nwhen = '{when}'\n"));
        assert_eq!(
            review(&project, ALL_CLEAR, flags)["second_opinion"]["status"],
            status
        );
        assert_eq!(project.prompts().len(), usize::from(status == "agreed"));
    }
}

#[test]
fn it_is_sent_the_task_and_the_diff_scrubbed_and_only_once_confirmed() {
    let project = pager::project();
    project.write(
        "src/pager.py",
        format!("{}token = '{}'\n", pager::BROKEN, fake_token()),
    );
    crate::common::write(&project.outer.join("task.md"), "Pages hold size items.");
    project.user_settings("[scrub]\nconfirm = true\n");
    project.agy(&says(ALL_CLEAR));
    let refused = project
        .gainsay(&["review", "--with", "agy", "--cross"])
        .expect_code(1);
    assert_contains(&refused.stderr, "--confirm");
    assert!(project.prompts().is_empty());

    review(
        &project,
        ALL_CLEAR,
        &["--cross", "--confirm", "--spec", "../task.md"],
    );
    let prompt = &project.prompts()[0];
    assert_contains(prompt, "Pages hold size items.");
    assert_contains(prompt, "\n+    return items[start:start + size + 1]\n");
    assert_lacks(prompt, &fake_token());
}

#[test]
fn files_that_a_failed_part_held_are_named() {
    let project = pager::project();
    for name in ["a", "z"] {
        project.write(
            &format!("{name}/big.py"),
            format!("{name} = 1\n{}", "value += step\n".repeat(2500)),
        );
    }
    let found = says(&defect("a/big.py:1", "a = 1"));
    project.agy(&format!(
        "case $2 in *b/a/big.py*)\n{found};;\n*) exit 1;;\nesac"
    ));
    let report = review(&project, TRUE_FINDING, &["--cross"]);
    assert_eq!(report["findings"].as_array().unwrap().len(), 2);
    assert_contains(
        &report["second_opinion"]["detail"].to_string(),
        "did not cover z/big.py",
    );
}

#[test]
fn under_max_calls_it_gets_what_the_first_reviewer_and_its_retry_leave() {
    let project = pager::project();
    project.agy(&says(ALL_CLEAR));
    let retried = format!(
        "grep -q untrusted-reason- || {{ echo Fine.; exit; }}\n{}",
        says(ALL_CLEAR)
    );
    project.stand_in("first", &retried);
    for (limit, status) in [(2, "degraded"), (3, "agreed")] {
        let flags = format!("review --with cmd:first --format json --cross --max-calls {limit}");
        let report = project
            .gainsay(&Vec::from_iter(flags.split(' ')))
            .expect_code(0)
            .json();
        assert_eq!(
            (&report["outcome"], &report["calls"]),
            (&json!("clean"), &json!(limit))
        );
        let second = &report["second_opinion"];
        assert_eq!(second["status"], status);
        assert_eq!(
            second["detail"].to_string().contains("--max-calls"),
            status == "degraded"
        );
    }
}

#[test]
fn the_transport_answers_its_job_once_and_the_reviewer_comes_after() {
    let project = pager::project();
    project.agy(&says(TRUE_FINDING));
    let jobs = start(&project, &["--cross"]);
    assert_eq!(
        (&jobs[0]["role"], &jobs[1]),
        (&json!(BOTH[1]), &Value::Null)
    );
    let transport = || project.cross(&["--job", jobs[0]["id"].as_str().unwrap()], "");
    assert_contains(&transport().expect_code(0).stdout, "DEFECT: src/pager.py:3");
    assert_contains(&transport().degraded(1), "not waiting");
    assert_eq!(project.prompts().len(), 1);
    assert_eq!(finish(&project)["findings"][0]["sources"], json!([BOTH[1]]));
}

#[test]
fn the_transport_will_not_send_another_roles_job() {
    let project = pager::project();
    project.agy("");
    let jobs = start(&project, &[]);
    project
        .cross(&["--job", jobs[0]["id"].as_str().unwrap()], "")
        .degraded(1);
    assert!(project.prompts().is_empty());
    assert_eq!(finish(&project)["second_opinion"]["status"], "skipped");
}

#[test]
fn what_cross_review_printed_can_be_submitted_by_hand() {
    for (answer, status) in [(MISSING_AGY, "degraded"), (ALL_CLEAR, "agreed")] {
        let project = pager::project();
        let jobs = start(&project, &["--cross"]);
        let submit = ["submit", jobs[0]["id"].as_str().unwrap()];
        project.gainsay_reading(&submit, answer).expect_code(0);
        assert_eq!(finish(&project)["second_opinion"]["status"], status);
    }
}

#[test]
fn a_job_degrades_when_gainsay_is_not_there_to_take_it() {
    let project = pager::project();
    let alone = project.outer.join("cross-review");
    std::fs::copy(crate::common::CROSS_REVIEW, &alone).unwrap();
    let ran = crate::common::run(project.command(alone).args(["--job", "a1-j1"]), "");
    assert_contains(&ran.degraded(1), "gainsay binary");
}
