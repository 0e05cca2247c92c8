//! New, still open and fixed.

use serde_json::{Value, json};

use crate::common::{Project, assert_contains};
use crate::pager::{self, ALL_CLEAR, BROKEN, GOOD, PROSE, TRUE_FINDING};
use crate::support::*;

fn reviewed_pager() -> (Project, String) {
    let project = pager::project();
    let report = check(&project, TRUE_FINDING);
    assert_eq!(report["findings"][0]["status"], Value::Null);
    (project, first_id(&report))
}

fn fix(project: &Project) {
    project.write("src/pager.py", format!("# Paging.\n{GOOD}"));
}

#[test]
fn a_moved_and_reworded_finding_is_still_open_and_another_is_new() {
    let (project, _) = reviewed_pager();
    project.write("src/pager.py", "import os\n".repeat(10) + BROKEN);
    let reworded = "DEFECT: src/pager.py:13\nSummary: each page has one more item than size\n";
    let report = review(&project, &format!("{reworded}\n{OTHER_BUG}"), "exit 1");
    assert_eq!(each(&report["findings"], "status"), ["still-open", "new"]);
    assert_eq!(
        (&report["fixed"], &report["calls"]),
        (&json!([]), &json!(1))
    );
}

#[test]
fn a_missed_finding_is_not_fixed_until_its_code_changes() {
    let (project, id) = reviewed_pager();
    let missed = check(&project, ALL_CLEAR);
    assert_eq!(missed["fixed"], json!([]));
    assert_contains(&missed["notes"].to_string(), &id);
    assert_eq!(
        each(&check(&project, TRUE_FINDING)["findings"], "status"),
        ["still-open"]
    );

    check(&project, ALL_CLEAR);
    fix(&project);
    let fixed = check(&project, ALL_CLEAR);
    assert_eq!(each(&fixed["fixed"], "id"), [id]);
    assert_eq!(each(&fixed["fixed"], "status"), ["fixed"]);
    assert_eq!(check(&project, ALL_CLEAR)["fixed"], json!([]));
}

#[test]
fn it_is_not_fixed_until_the_file_is_reviewed_again() {
    let (project, id) = reviewed_pager();
    fix(&project);
    let failed = project.gainsay_reading(&["check", "--format", "json"], PROSE);
    assert_eq!(failed.expect_code(3).json()["fixed"], json!([]));
    assert_eq!(
        project.gainsay(&["review", "--format", "json"]).json()["fixed"],
        json!([])
    );
    assert_eq!(each(&check(&project, ALL_CLEAR)["fixed"], "id"), [id]);
}

#[test]
fn an_edit_that_does_not_cure_it_leaves_it_open() {
    let (project, _) = reviewed_pager();
    project.write("src/pager.py", BROKEN.replace("size + 1", "1 + size"));
    let report = check(&project, &TRUE_FINDING.replace("size + 1", "1 + size"));
    assert_eq!(each(&report["findings"], "status"), ["still-open"]);
    assert_eq!(report["fixed"], json!([]));
}

#[test]
fn code_that_moved_to_another_file_is_not_fixed() {
    let (project, _) = reviewed_pager();
    project.write("src/pager.py", "from src.pages import page\n");
    project.write("src/pages.py", BROKEN);
    let report = check(&project, &ALL_CLEAR.replace("src/pager.py", "src/"));
    assert_eq!(report["fixed"], json!([]));
}

#[test]
fn restoring_deleted_lines_fixes_a_finding_about_them() {
    let guarded = GOOD.replace("    return", "    assert size > 0\n    return");
    let project = Project::with(&[("src/pager.py", &guarded)]);
    project.write("src/pager.py", GOOD);
    let id = first_id(&check(
        &project,
        &claim_at("src/pager.py:3", "assert size > 0"),
    ));
    assert_eq!(check(&project, ALL_CLEAR)["fixed"], json!([]));
    project.write("src/pager.py", format!("import os\n{guarded}"));
    assert_eq!(each(&check(&project, ALL_CLEAR)["fixed"], "id"), [id]);
}

#[test]
fn another_branch_is_other_work_and_an_amended_commit_is_not() {
    let project = pager::project();
    project.git(&["checkout", "-qb", "one"]);
    project.commit("one");
    let id = first_id(&check_target(&project, &["one"], TRUE_FINDING));

    project.git(&["checkout", "-qb", "two", "main"]);
    project.write("src/pager.py", format!("import os\n{GOOD}"));
    project.commit("two");
    let other = check_target(&project, &["two"], ALL_CLEAR);
    assert_eq!(
        (&other["fixed"], &other["rerun"]),
        (&json!([]), &Value::Null)
    );

    project.git(&["checkout", "-q", "one"]);
    fix(&project);
    project.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_eq!(
        each(&check_target(&project, &["one"], ALL_CLEAR)["fixed"], "id"),
        [id]
    );
}

#[test]
fn an_audit_of_another_aspect_does_not_call_it_fixed() {
    let (project, id) = reviewed_pager();
    fix(&project);
    let tiers = [1, 2, 3].map(|tier| format!("Tier {tier}: crosses no such boundary\n"));
    model(
        &project,
        &(ALL_CLEAR.to_owned() + &tiers.concat()),
        "exit 1",
    );
    let audit = [&REVIEW[..], &["--security-audit", "--audit-only"]].concat();
    assert_eq!(
        project.gainsay(&audit).expect_code(0).json()["fixed"],
        json!([])
    );
    assert_eq!(each(&check(&project, ALL_CLEAR)["fixed"], "id"), [id]);
}
