//! The saved state machine: `start`, `job`, `submit`, `next`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::common::{assert_contains, assert_lacks};
use crate::pager::{self, ALL_CLEAR, INVENTED_FINDING, PROSE, TRUE_FINDING};
use crate::{job_ids, large_change, next, start};

#[test]
fn a_true_finding_is_kept_and_an_invented_one_dropped() {
    let project = pager::project();
    let started = project.gainsay(&["start", "--format", "json"]).json();
    let job = &started["jobs"][0];
    assert_eq!(job["role"], "adversarial-reviewer");
    assert_eq!(job["agent"], "gainsay:adversarial-reviewer");
    assert_eq!(job["model"], "opus");

    let answer = format!("{TRUE_FINDING}\n{INVENTED_FINDING}");
    project
        .gainsay_reading(&["submit", job["id"].as_str().unwrap()], &answer)
        .expect_code(0);
    let report = project
        .gainsay(&["next", "--format", "json"])
        .expect_code(0)
        .json();
    assert_eq!(report["schema"], 1);
    assert_eq!(report["run"], started["run"]);
    assert_eq!(report["outcome"], "findings");
    assert_eq!(report["calls"], 1);
    assert_eq!(
        report["files"],
        serde_json::json!([{"path": "src/pager.py", "reviewed": true}])
    );
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["line"], &finding["side"]),
        (&3.into(), &"new".into())
    );
    assert_eq!(finding["proof"], "not-run");
    assert!(finding["verdict"].is_null());
    assert_eq!(report["dropped"][0]["reason"], "no-such-file");
}

#[test]
fn prose_goes_back_once_with_the_reason() {
    let project = pager::project();
    let (run, jobs) = start(&project, &[]);
    let rejected = project
        .gainsay_reading(&["submit", &jobs[0]], PROSE)
        .expect_code(3);
    assert_contains(&rejected.stdout, "one more answer");
    assert_eq!(job_ids(&next(&project, &run).json()), jobs);
    assert_contains(&project.gainsay(&["job", &jobs[0]]).stdout, "was rejected");

    project
        .gainsay_reading(&["submit", &jobs[0]], ALL_CLEAR)
        .expect_code(0);
    let report = next(&project, &run).expect_code(0).json();
    assert_eq!(
        (&report["outcome"], &report["calls"]),
        (&"clean".into(), &2.into())
    );
}

#[test]
fn breaking_the_contract_twice_is_incomplete_and_loses_no_claim() {
    let project = pager::project();
    let (run, jobs) = start(&project, &[]);
    project
        .gainsay_reading(&["submit", &jobs[0]], INVENTED_FINDING)
        .expect_code(3);
    project
        .gainsay_reading(&["submit", &jobs[0]], PROSE)
        .expect_code(3);
    project
        .gainsay_reading(&["submit", &jobs[0]], ALL_CLEAR)
        .expect_code(1);

    let report = next(&project, &run).expect_code(3).json();
    assert_eq!(report["outcome"], "incomplete");
    assert_eq!(report["files"][0]["reviewed"], false);
    assert_eq!(report["dropped"][0]["path"], "src/ghost.py");
    assert_contains(report["not_covered"][0].as_str().unwrap(), "contract twice");
    assert_lacks(
        &project.gainsay(&["next", &run]).expect_code(3).stdout,
        "NO ISSUES FOUND",
    );
}

#[test]
fn an_all_clear_covers_only_what_it_names() {
    let project = pager::project();
    project.write("other.py", "x = 1\n");
    let (run, jobs) = start(&project, &[]);
    project.gainsay_reading(&["submit", &jobs[0]], ALL_CLEAR);
    let report = next(&project, &run).expect_code(3).json();
    assert_eq!(
        report["files"][0],
        serde_json::json!({"path": "other.py", "reviewed": false})
    );
    assert_eq!(report["files"][1]["reviewed"], true);
}

#[test]
fn a_job_that_never_answered_is_never_clean() {
    let project = pager::project();
    let (run, jobs) = start(&project, &[]);
    assert_eq!(job_ids(&next(&project, &run).json()), jobs);
    let finished = project.gainsay(&["next", &run, "--finish"]).expect_code(3);
    assert_contains(&finished.stdout, "never answered");
}

#[test]
fn two_runs_side_by_side_keep_their_own_snapshots() {
    let project = pager::project();
    let (first, first_jobs) = start(&project, &[]);
    project.write("src/pager.py", "def page():\n    return None\n");
    let (second, second_jobs) = start(&project, &[]);
    assert_contains(
        &project.gainsay(&["job", &first_jobs[0]]).stdout,
        "3 +    return items[start:start + size + 1]",
    );
    assert_lacks(
        &project.gainsay(&["job", &second_jobs[0]]).stdout,
        "3 +    return items",
    );

    project
        .gainsay_reading(&["submit", &second_jobs[0]], ALL_CLEAR)
        .expect_code(0);
    project
        .gainsay_reading(&["submit", &first_jobs[0]], TRUE_FINDING)
        .expect_code(0);
    assert_eq!(next(&project, &first).json()["outcome"], "findings");
    assert_eq!(next(&project, &second).json()["outcome"], "clean");
}

#[test]
fn answers_submitted_at_once_all_count() {
    let project = large_change(6, 1500);
    let (run, jobs) = start(&project, &[]);
    assert!(jobs.len() > 3);
    let all_clear = "NO ISSUES FOUND\nReviewed: pkg/\nCategories checked: spec\n";
    std::thread::scope(|scope| {
        for job in &jobs {
            scope.spawn(|| {
                project
                    .gainsay_reading(&["submit", job], all_clear)
                    .expect_code(0)
            });
        }
    });
    let report = next(&project, &run).expect_code(0).json();
    assert_eq!(
        (&report["outcome"], &report["calls"]),
        (&"clean".into(), &jobs.len().into())
    );
}

#[test]
fn a_damaged_state_is_set_aside_and_reported() {
    let project = pager::project();
    let (run, _) = start(&project, &[]);
    let dir = project.root.join(".git/gainsay/runs").join(&run);
    fs::write(dir.join("state.json"), "{\"format\": 1, \"id\":").unwrap();
    assert_contains(
        &project.gainsay(&["next"]).expect_code(1).stderr,
        "set aside",
    );
    let names = fs::read_dir(dir)
        .unwrap()
        .flatten()
        .map(|entry| entry.file_name());
    assert_eq!(
        names
            .filter(|name| name.to_string_lossy().contains("damaged"))
            .count(),
        1
    );
}

#[test]
fn a_newer_gainsays_run_is_in_the_way_only_while_it_is_the_latest() {
    let project = pager::project();
    let (run, _) = start(&project, &[]);
    project.write(
        &format!(".git/gainsay/runs/{run}/state.json"),
        "{\"format\": 99}",
    );
    assert_contains(&project.gainsay(&["next"]).expect_code(1).stderr, "upgrade");
    let (later, _) = start(&project, &[]);
    assert_contains(&project.gainsay(&["next"]).expect_code(0).stdout, &later);
}

#[test]
fn starting_on_a_range_runs_git_five_times() {
    let project = pager::project();
    project.commit("page");
    let (git, log) = (which::which("git").unwrap(), project.outer.join("calls"));
    project.stand_in(
        "git",
        &format!("echo \"$*\" >>{log:?}; exec {git:?} \"$@\""),
    );
    start(&project, &["HEAD~1..HEAD"]);
    let calls = fs::read_to_string(log).unwrap();
    assert_eq!(calls.lines().count(), 5, "{calls}");
}

#[test]
fn unknown_ids_are_errors_with_a_remedy() {
    let project = pager::project();
    let (run, _) = start(&project, &[]);
    for args in [
        ["job", "nonsense"],
        ["job", &format!("{run}-j9")],
        ["next", "../../x"],
    ] {
        assert_contains(&project.gainsay(&args).expect_code(1).stderr, "`gainsay ");
    }
}

#[test]
fn the_report_is_stored_privately_outside_the_repository_and_the_snapshot_goes() {
    let project = pager::project();
    let (run, jobs) = start(&project, &[]);
    project.gainsay(&["job", &jobs[0]]).expect_code(0);
    project.gainsay_reading(&["submit", &jobs[0]], TRUE_FINDING);
    next(&project, &run).expect_code(0);

    let name = project
        .root
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let stored = project
        .home
        .join(format!(".claude/projects/{name}/reviews/{run}.json"));
    assert_eq!(
        stored.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_contains(&fs::read_to_string(stored).unwrap(), "\"format\":1");
    assert!(
        !project
            .root
            .join(format!(".git/gainsay/runs/{run}/files"))
            .exists()
    );
    assert_eq!(project.git(&["status", "--short"]), "M src/pager.py");
}

#[test]
fn an_all_clear_about_an_empty_change_is_not_clean() {
    let checked = pager::project().gainsay_reading(&["check", "HEAD..HEAD"], ALL_CLEAR);
    assert_contains(&checked.stdout, "No changes");
    assert_lacks(&checked.stdout, "NO ISSUES FOUND");
}
