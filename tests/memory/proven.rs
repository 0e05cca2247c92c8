//! A proven bug stays until its test passes, and `gainsay verify` says whether one is left.

use serde_json::{Value, json};

use crate::common::{Project, assert_contains};
use crate::pager::{self, ALL_CLEAR, BROKEN, GOOD, TRUE_FINDING};
use crate::support::*;

const WRONG_FIX: &str = "def page(items, start, size):\n    return items[start:start + size - 1]\n";

fn all_clear(project: &Project) -> Value {
    review(
        project,
        &ALL_CLEAR.replace("src/pager.py", "src/"),
        "exit 1",
    )
}

fn verify(project: &Project) -> i32 {
    project.gainsay(&["verify"]).code.unwrap()
}

#[test]
fn it_stays_through_a_miss_and_a_wrong_fix_and_goes_with_a_right_one() {
    let (project, id) = proven_pager();
    let missed = all_clear(&project);
    assert_eq!(missed["outcome"], "findings");
    assert_eq!(each(&missed["findings"], "status"), ["still-open"]);
    assert_eq!(missed["findings"][0]["repair"]["verified"], true);
    let said = project.gainsay(&["verify"]).expect_code(4).stdout;
    assert_contains(&said, &format!("still fails: [{id}] src/pager.py:3"));

    project.write("src/pager.py", WRONG_FIX);
    let wrong = all_clear(&project);
    let finding = &wrong["findings"][0];
    assert_eq!((&finding["id"], &finding["line"]), (&json!(id), &json!(2)));
    assert_eq!(
        (&wrong["fixed"], &finding["repair"]),
        (&json!([]), &Value::Null)
    );
    assert_contains(finding["head_output"].as_str().unwrap(), "[1] != [1, 2]");

    project.write("src/pager.py", format!("# Paging.\n{GOOD}"));
    assert_eq!(verify(&project), 3);
    let right = all_clear(&project);
    assert_eq!(right["outcome"], "clean");
    assert_eq!(each(&right["fixed"], "id"), [id]);
    project.commit("Page");
    assert_eq!(verify(&project), 0);

    project.write("src/pager.py", BROKEN);
    project.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_eq!(
        verify(&project),
        4,
        "a fix that is undone brings the bug back"
    );
}

#[test]
fn it_follows_its_code_to_another_file_and_branch() {
    let (project, id) = proven_pager();
    project.git(&["checkout", "-qb", "feature"]);
    project.write("src/pager.py", "from src.pages import page\n");
    project.write("src/pages.py", format!("import os\n{BROKEN}"));
    project.commit("Move");
    let finding = all_clear(&project)["findings"][0].take();
    assert_eq!(finding["id"], id);
    assert_eq!(
        (&finding["path"], &finding["line"]),
        (&json!("src/pages.py"), &json!(4))
    );
}

#[test]
fn a_test_that_cannot_run_is_not_a_fix() {
    let (project, id) = proven_pager();
    model(&project, ALL_CLEAR, "exit 1");
    let unrun = project
        .gainsay(&[&REVIEW[..], &["--no-run"]].concat())
        .json();
    assert_eq!(each(&unrun["findings"], "status"), ["still-open"]);

    project.write("src/pager.py", BROKEN.replace("def page", "def one_page"));
    let report = all_clear(&project);
    assert_eq!(report["fixed"], json!([]));
    assert_eq!(each(&report["findings"], "proof"), ["inconclusive"]);
    assert_contains(&report["findings"].to_string(), "could not be run again");
    assert_contains(
        &project.gainsay(&["verify"]).expect_code(3).stdout,
        "could not be run",
    );
    project
        .gainsay(&["dismiss", &id, "--wont-fix"])
        .expect_code(0);
    assert_eq!(verify(&project), 0);
    assert_eq!(all_clear(&project)["outcome"], "clean");
}

#[test]
fn a_claim_made_again_in_other_words_is_one_finding_with_the_proof() {
    let (project, id) = proven_pager();
    let reworded =
        TRUE_FINDING.replace("a page holds one item too many", "pages have one more item");
    let report = review(&project, &format!("{reworded}\n{OTHER_BUG}"), "exit 1");
    assert_eq!(each(&report["findings"], "status"), ["still-open", "new"]);
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["id"], &finding["proof"]),
        (&json!(id), &json!("introduced"))
    );
    assert_eq!(
        each(&finding["merged"], "summary"),
        ["pages have one more item"]
    );

    project
        .gainsay(&["dismiss", &id, "--wont-fix"])
        .expect_code(0);
    assert_hidden(&review(&project, &reworded, "exit 1"));
    project.gainsay(&["dismiss", &id, "--undo"]).expect_code(0);
    assert_eq!(listed(&project), json!([]));
}

#[test]
fn another_branch_or_worktree_is_other_work() {
    let project = pager::project();
    project.git(&["checkout", "-qb", "one"]);
    review(&project, &proven_claim(), "exit 1");
    project.git(&["worktree", "add", "-qb", "beside", "../beside"]);
    let beside = project.outer.join("beside");
    crate::common::write(&beside.join("src/pager.py"), WRONG_FIX);
    let mut command = project.command(crate::common::GAINSAY);
    crate::common::run(command.current_dir(beside).arg("verify"), "").expect_code(3);

    project.commit("One");
    project.git(&["checkout", "-qb", "two", "main"]);
    project.write("src/pager.py", WRONG_FIX);
    assert_eq!(all_clear(&project)["outcome"], "clean");
    assert_eq!(verify(&project), 0);
    project.git(&["checkout", "-qf", "one"]);
    assert_eq!(verify(&project), 4);
}

#[test]
fn only_a_whole_review_by_a_model_verifies_and_an_argued_finding_does_not_block() {
    let project = pager::project();
    project.write("src/other.py", "x = 1\n");
    let clear = ALL_CLEAR.replace("src/pager.py", "src/");
    project.gainsay(&["review"]).expect_code(0);
    check(&project, &clear);
    model(&project, &clear, "exit 1");
    project
        .gainsay(&[&REVIEW[..], &["--", "src/other.py"]].concat())
        .expect_code(0);
    let tiers = [1, 2, 3].map(|tier| format!("Tier {tier}: crosses no such boundary\n"));
    model(&project, &(clear + &tiers.concat()), "exit 1");
    let audit = [&REVIEW[..], &["--security-audit", "--audit-only"]].concat();
    project.gainsay(&audit).expect_code(0);
    let json = ["verify", "--format", "json"];
    assert_eq!(
        project.gainsay(&json).expect_code(3).json()["result"],
        "not-reviewed"
    );

    let run = review(&project, TRUE_FINDING, "exit 1")["run"].take();
    assert_eq!(project.gainsay(&json).expect_code(0).json()["review"], run);
}

#[test]
fn the_manuals_hook_stops_a_push_until_the_bug_is_fixed() {
    let (project, _) = proven_pager();
    let manual = include_str!("../../docs/fixing.md");
    let hook = manual.split_once("#!/bin/sh\n").unwrap().1;
    let hook = project.stand_in("pre-push", hook.split_once("```").unwrap().0);
    project.stand_in(
        "gainsay",
        &format!("exec '{}' \"$@\"", crate::common::GAINSAY),
    );
    project.git(&[
        "config",
        "core.hooksPath",
        hook.parent().unwrap().to_str().unwrap(),
    ]);
    project.git(&["init", "-q", "--bare", "../remote"]);
    let pushes = || {
        let mut git = project.command("git");
        crate::common::run(git.args(["push", "../remote", "main"]), "").code == Some(0)
    };
    project.commit("Page");
    assert!(!pushes());
    project.write("src/pager.py", GOOD);
    all_clear(&project);
    assert!(!pushes(), "the fix is not committed");
    project.commit("Fix");
    assert!(pushes());
}
