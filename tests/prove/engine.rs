//! Proofs as part of a review: the return to the author, `--no-run`, the budget and `replay`.

use crate::command::{FAILS_ON_HEAD, project};
use crate::common::{Project, assert_contains, run, write};
use crate::pager;
use crate::support::{Checked, answer, check, check_with, expect, gainsay};

const RIGHT: &str =
    "from src.pager import page\ndef test_a(): assert page([1, 2, 3], 0, 2) == [1, 2]";
const UNBUILT: &str = "from src.pager import paginate\ndef test_a(): paginate()";

fn copies(project: &Project) -> usize {
    project
        .home
        .join(".cache/gainsay/prove")
        .read_dir()
        .map_or(0, Iterator::count)
}

/// Reviews with a model whose first test does not build, and whose answer to that is `mended`.
fn review_and_mend(mended: &str) -> (Checked, String) {
    review_and_answer(UNBUILT, mended)
}

/// Returns the report, and the job that sent `test` back.
fn review_and_answer(test: &str, mended: &str) -> (Checked, String) {
    let project = pager::project();
    let json = |args: &[&str], input: &str| {
        run(
            gainsay(&project).args(args).args(["--format", "json"]),
            input,
        )
        .expect_code(0)
        .json()
    };
    let submit = |job: &serde_json::Value, text: &str| {
        run(
            gainsay(&project).args(["submit", job["id"].as_str().unwrap()]),
            text,
        )
        .expect_code(0);
    };
    submit(
        &json(&["start"], "")["jobs"][0],
        &answer("src/pager.py", &[("bug", "test_x.py", test)]),
    );
    let job = &json(&["next"], "")["jobs"][0];
    let brief = run(
        gainsay(&project).args(["job", job["id"].as_str().unwrap()]),
        "",
    )
    .stdout;
    submit(job, mended);
    (Checked(json(&["next"], "")), brief)
}

#[test]
fn a_test_that_does_not_build_goes_back_once_with_the_error() {
    let (mended, brief) = review_and_mend(&format!("```python\n# test_y.py\n{RIGHT}\n```"));
    assert_contains(&brief, "cannot import name 'paginate'");
    assert_eq!(mended.text("bug", "proof"), "introduced");
    assert_eq!(mended.claim("bug")["test"]["path"], "test_y.py");

    for again in [
        &format!("```python\n# test_y.py\n{UNBUILT}\n```"),
        "I cannot write one.",
    ] {
        let (report, _) = review_and_mend(again);
        assert_eq!(report.text("bug", "proof"), "inconclusive");
        assert_eq!(
            (&report.0["calls"], &report.0["outcome"]),
            (&2.into(), &"findings".into())
        );
    }
}

#[test]
fn a_test_that_passes_goes_back_to_its_author_who_may_mend_withdraw_or_explain() {
    let passes = "from src.pager import page\ndef test_a(): assert page([1], 0, 2) == [1]";
    let reply = |text: &str| review_and_answer(passes, text);
    let (mended, brief) = reply(&format!("```python\n# test_y.py\n{RIGHT}\n```"));
    assert_contains(&brief, "passes on head");
    assert_eq!(mended.text("bug", "proof"), "introduced");

    let (withdrawn, _) = reply("Decision: withdraw\nReason: a guard");
    assert_eq!(withdrawn.text("bug", "reason"), "not-reproduced");
    assert_contains(withdrawn.text("bug", "detail"), "a guard");
    let (repeated, _) = reply(&answer("src/pager.py", &[("bug", "test_x.py", passes)]));
    assert_eq!(repeated.text("bug", "reason"), "not-reproduced");

    let (kept, _) = reply("Decision: cannot-show\nReason: only in a release build");
    assert_eq!(kept.text("bug", "proof"), "inconclusive");
    assert_contains(kept.text("bug", "proof_reason"), "only in a release build");
    assert_eq!(kept.0["outcome"], "findings");
}

#[test]
fn nothing_is_copied_with_no_run_or_with_no_test() {
    let project = pager::project();
    run(gainsay(&project).arg("check"), pager::TRUE_FINDING).expect_code(0);
    let text = answer("src/pager.py", &[("bug", "test_x.py", RIGHT)]);
    let ran = run(gainsay(&project).args(["check", "--no-run"]), &text).expect_code(0);
    assert_contains(&ran.stdout, "not-run (--no-run was given)");
    assert_eq!(copies(&project), 0);
}

#[test]
fn tests_past_the_budget_are_not_run() {
    let project = project();
    project.user_settings("[prove]\nbudget = 1");
    expect(
        &project,
        "calc.sh",
        &[
            ("not-run, budget: slow", "tests/x.sh", "sleep 600"),
            ("not-run, budget: next", "tests/x.sh", FAILS_ON_HEAD),
        ],
    );
}

#[test]
fn replay_goes_green_after_a_fix() {
    let project = pager::project();
    let checked = check(&project, "src/pager.py", &[("bug", "test_x.py", RIGHT)]);
    let replay = || {
        run(
            gainsay(&project).args(["replay", checked.text("bug", "id")]),
            "",
        )
    };
    let red = replay().expect_code(0).stdout;
    assert_contains(&red, "failed: test_x.py still fails");
    assert_contains(&red, "AssertionError");
    project.write("src/pager.py", pager::GOOD);
    assert_contains(&replay().expect_code(0).stdout, "passed: test_x.py");
    project.write("test_x.py", RIGHT);
    assert_contains(&replay().expect_code(0).stdout, "passed: test_x.py");
    project.write("src/pager.py", "");
    assert_contains(&replay().expect_code(3).stdout, "did not build");
    let unknown = run(gainsay(&project).args(["replay", "abcdef"]), "").expect_code(1);
    assert_contains(&unknown.stderr, "no stored report");
}

#[test]
fn reviews_at_the_same_time_do_not_mix() {
    let project = project();
    std::thread::scope(|scope| {
        for mark in 0..4 {
            let code = format!(". ./calc.sh\necho {mark} > mark\nsleep 0.3\ngrep {mark} mark");
            let project = &project;
            scope.spawn(move || {
                expect(
                    project,
                    "calc.sh",
                    &[("not-reproduced", "tests/x.sh", &code)],
                )
            });
        }
    });
}

#[test]
fn the_page_says_how_a_test_did_on_base() {
    let project = project();
    let cases = [("introduced", "tests/x.sh", FAILS_ON_HEAD)];
    expect(&project, "calc.sh", &cases);
    let page = run(gainsay(&project).args(["show", "--format", "html"]), "");
    assert_contains(&page.stdout, "On base, the test passes.");
}

#[test]
fn copies_go_to_the_temporary_folder_when_the_cache_cannot_hold_them() {
    let project = project();
    write(
        &project.home.join(".cache"),
        "a file, so nothing can be made below it",
    );
    expect(
        &project,
        "calc.sh",
        &[("introduced", "tests/x.sh", FAILS_ON_HEAD)],
    );
    let temporary = project.outer.join("tmp");
    assert_eq!(temporary.read_dir().unwrap().count(), 1);
}

#[test]
fn the_copies_of_a_repository_that_is_gone_are_removed() {
    let (gone, kept) = (project(), project());
    let prove_in = |project: &Project| {
        let mut command = gainsay(project);
        command.env("XDG_CACHE_HOME", kept.home.join(".cache"));
        check_with(command, "calc.sh", &[("bug", "tests/x.sh", FAILS_ON_HEAD)]);
    };
    prove_in(&gone);
    prove_in(&kept);
    assert_eq!(copies(&kept), 2);
    drop(gone);
    prove_in(&kept);
    assert_eq!(copies(&kept), 1);
}
