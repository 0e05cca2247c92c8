//! A runner given by `[prove] command`.

use crate::common::{Project, assert_contains, run};
use crate::support::{expect, expect_repaired, gainsay, repair};

/// A shell project whose tests are `sh` scripts.
pub fn project() -> Project {
    let project = Project::with(&[
        (".gainsay.toml", "[prove]\ncommand = 'sh {test}'\n"),
        ("calc.sh", "two() { echo 2; }\n"),
        (
            "tests/tap.sh",
            ". ./calc.sh\ntrap 'exit 1' EXIT\necho 'not ok 1 red'\n",
        ),
        ("tests/red.sh", "exit 1\n"),
        (
            "tests/slow.sh",
            ". ./calc.sh\ntrap 'exit 1' EXIT\nprintf 'not ok 1 old\\n  Error: Timeout of 2000ms exceeded.\\n'\n",
        ),
    ]);
    project.write("calc.sh", "two() { echo 3; }\n");
    project
}

pub const FAILS_ON_HEAD: &str = ". ./calc.sh\ntest \"$(two)\" = 2";

#[test]
fn the_bases_command_runs_and_a_files_old_failures_are_set_aside() {
    let project = project();
    project.write(".gainsay.toml", "[prove]\ncommand = 'true {test}'\n");
    let tap = |value| {
        format!(
            "test \"$(two)\" = {value} && echo 'ok 2 new' || printf 'not ok 2 new\\n  AssertionError\\n'"
        )
    };
    // Node fails the suite around a test that it stopped.
    let stopped =
        r#"printf "  not ok 1 a\n    error: 'test timed out after 1ms'\nnot ok 1 suite\n"; exit 1"#;
    expect(
        &project,
        "calc.sh",
        &[
            ("introduced", "tests/x.sh", FAILS_ON_HEAD),
            ("introduced: odd path", "tests/a;$(b).sh", FAILS_ON_HEAD),
            ("introduced: appended", "tests/tap.sh", &tap(2)),
            ("not-reproduced: appended", "tests/tap.sh", &tap(3)),
            ("introduced: after a slow test", "tests/slow.sh", &tap(2)),
            ("inconclusive, timed out: new", "tests/x.sh", stopped),
            ("inconclusive, timed out: appended", "tests/tap.sh", stopped),
            ("inconclusive, already fail", "tests/red.sh", FAILS_ON_HEAD),
            (
                "inconclusive, never seen to pass",
                "tests/x.sh",
                "printf '  0 passing\\n  1 failing\\n'; exit 1",
            ),
            ("inconclusive, no test matched", "tests/x.sh", "echo 1..0"),
        ],
    );
}

#[test]
fn a_language_without_a_runner_names_the_setting() {
    let project = Project::with(&[("calc.sh", "a\n")]);
    project.write("calc.sh", "b\n");
    expect(
        &project,
        "calc.sh",
        &[("not-run, set `command`", "tests/x.sh", FAILS_ON_HEAD)],
    );
}

#[test]
fn a_project_cannot_weaken_the_sandbox() {
    for setting in [
        "sandbox = 'off'",
        "allow_unsandboxed = true",
        "readable = ['~']",
    ] {
        let project = Project::with(&[(".gainsay.toml", &format!("[prove]\n{setting}\n"))]);
        project.write("a", "a\n");
        let ran = run(gainsay(&project).arg("review"), "").expect_code(1);
        assert_contains(&ran.stderr, "may not set `prove.");
    }
}

#[test]
fn a_test_already_in_the_tree_is_not_set_aside_as_an_old_failure() {
    let project = Project::with(&[
        (".gainsay.toml", "[prove]\ncommand = 'cat tests/* | sh'\n"),
        ("calc.sh", "two() { echo 2; }\n"),
        ("tests/old.sh", "true\n"),
    ]);
    project.write("calc.sh", "two() { echo 3; }\n");
    project.write("tests/x.sh", FAILS_ON_HEAD);
    expect(
        &project,
        "calc.sh",
        &[("introduced", "tests/x.sh", FAILS_ON_HEAD)],
    );
}

#[test]
fn a_runners_own_time_limit_is_proved_by_a_repair_that_keeps_the_test_inside_it() {
    let settings = "[prove]\ncommand = 'sh {test}'\n";
    let project = Project::with(&[("wait.sh", "ms=1\n"), (".gainsay.toml", settings)]);
    project.write("wait.sh", "ms=9\n");
    let test = r#". ./wait.sh; [ $ms -lt 5 ] || { echo 'Error: Test timed out in 5ms.'; exit 1; }"#;
    for (label, new) in [
        ("introduced, times out", "ms=2"),
        ("inconclusive, timed out", "ms=8"),
    ] {
        let repair = repair("wait.sh", "ms=9", new);
        expect_repaired(&project, "wait.sh", &repair, &[(label, "tests/x.sh", test)]);
    }
}
