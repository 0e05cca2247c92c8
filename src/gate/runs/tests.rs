//! What lines and their output are taken to show.

use super::*;

const PYTEST: &str = "....\n4 passed, 1 warning in 0.10s";
const NODE: &str = "# tests 4\n# pass 4\n# fail 0\n# cancelled 0";
const CARGO: &str = "test result: ok. 2 passed; 0 failed; 0 ignored; finished in 0.00s";

/// The last thing that the line is found to say of tests.
fn found(text: &str, ending: Ending, output: &str) -> Option<(Outcome, Tests)> {
    let cwd = Path::new("/nowhere");
    let line = Line {
        text,
        steps: &shell::steps(text, cwd),
        cwd,
        ending,
        output,
        checks: &[vec!["./lint".into()]],
    };
    let findings = line.findings();
    let all = findings.by_step.into_iter();
    all.chain(findings.unclaimed.map(|(_, finding)| finding))
        .filter_map(|(outcome, tests)| Some((outcome, tests?)))
        .next_back()
}

fn counts(line: &str, output: &str) -> bool {
    found(line, Ending::Passed, output) == Some((Outcome::Passed, Tests::Some))
}

#[test]
fn runners_are_known_behind_their_launchers() {
    let kind = |line: &str| runners::kind(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
    let runners = "pytest -q|python3.12 -B -m unittest a|uv run pytest|cargo +nightly test|\
        go test ./...|npm run test:unit|npx vitest run|node --test|./gradlew :a:test|\
        bundle exec rspec|make check|python manage.py test|.venv/bin/pytest|scripts/test|\
        uv run --extra dev pytest|python3 -W error -m pytest|bash tests/run.sh|\
        python -m doctest a.py|pnpm --filter api test|mvn -q clean verify";
    for line in runners.split('|') {
        assert!(kind(line).is_some(), "{line}");
    }
    let others = "echo pytest|cargo build|cargo check --tests|cargo clippy --tests|test -f a|\
        python3 a.py|pip install pytest|uv run --with pytest a.py|cat tests/a.py|\
        npm install test|make test-data|go mod verify|npm run check";
    for line in others.split('|') {
        assert_eq!(kind(line), None, "{line}");
    }
}

#[test]
fn each_runner_s_summary_counts_through_a_pipe_and_its_failure_does_not() {
    for (passed, failed) in [
        (
            "=== \x1b[32m3 passed\x1b[0m in 0.1s ===\r\n",
            "=== 1 failed, 3 passed in 0.1s ===",
        ),
        ("3 passed, 1 xfailed in 0.1s", "3 passed, 1 error in 0.1s"),
        (
            "  4 passing (5ms)\n  1 pending",
            "  4 passing (5ms)\n  1 failing",
        ),
        (
            "Tests:       1 skipped, 4 passed, 5 total",
            "Test Suites: 1 failed, 1 passed, 2 total\nTests:       4 passed, 4 total",
        ),
        (
            "api:test:       Tests  4 passed (4)",
            "api:test:       Tests  4 passed (4)\n ERROR  run failed: command exited (1)",
        ),
        (
            "      Tests  4 passed (4)",
            "      Tests  1 failed | 3 passed (4)",
        ),
        (
            CARGO,
            "test result: ok. 2 passed; 0 failed\nerror: test failed, to rerun pass",
        ),
        ("ℹ pass 4\nℹ fail 0", "ℹ pass 4\nℹ fail 0\nℹ cancelled 1"),
        (
            "?   \ta\t[no test files]\nok  \tb\t0.01s",
            "ok  \tb\t0.01s\nFAIL",
        ),
        (
            "web-1  | Ran 2 tests in 0.0s\nweb-1  | \nweb-1  | OK (skipped=1)",
            "Ran 2 tests in 0.0s\n\nFAILED (errors=1)",
        ),
        ("4 examples, 0 failures", "4 examples, 1 failure"),
        (
            "4 runs, 8 assertions, 0 failures, 0 errors, 0 skips",
            "4 runs, 8 assertions, 0 failures, 1 errors, 0 skips",
        ),
        (
            "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 2\n[INFO] BUILD SUCCESS",
            "[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0",
        ),
        (
            "> Task :app:test\n\nBUILD SUCCESSFUL in 9s",
            "> Task :app:test FAILED\n\nBUILD FAILED in 9s",
        ),
        (
            "Passed!  - Failed:     0, Passed:     4, Skipped:     0",
            "Failed!  - Failed:     1, Passed:     4, Skipped:     0",
        ),
        (
            "OK (4 tests, 8 assertions)",
            "FAILURES!\nTests: 4, Failures: 1.",
        ),
        (
            "100% tests passed, 0 tests failed out of 4",
            "75% tests passed, 1 tests failed out of 4",
        ),
        ("DONE 4 tests in 0.1s", "DONE 4 tests, 1 failure in 0.1s"),
    ] {
        assert!(counts("make ci 2>&1 | tail -20", passed), "{passed}");
        assert!(!counts("make ci 2>&1 | tail -20", failed), "{failed}");
        let red = found("npm test | tail", Ending::Passed, failed);
        assert_eq!(
            red.map(|(outcome, _)| outcome),
            Some(Outcome::Failed),
            "{failed}"
        );
    }
}

#[test]
fn a_summary_counts_whatever_launched_it() {
    for (line, output) in [
        ("mise run ci", PYTEST),
        ("rtk pytest", "Pytest: 4 passed"),
        (
            "docker compose exec -T web pytest | tee out.log | tail -3",
            PYTEST,
        ),
        (
            "source env && ./prepare && ./ci.sh; echo \"exit $?\"",
            PYTEST,
        ),
        ("pytest || true", PYTEST),
        ("pytest >/tmp/out 2>&1; tail -3 /tmp/out", PYTEST),
        (
            "cat >a.py <<'E'\nx\nE\npytest 2>&1 | tail -1 && git status",
            PYTEST,
        ),
        ("npm test 2>&1 | grep -E '^# (pass|fail)'", NODE),
        ("npm test | grep -i 'PASS\\|FAIL'", NODE),
        ("cargo test 2>&1 | grep 'test result'", CARGO),
        (
            "npx jest 2>&1 | grep ^Test",
            "Test Suites: 1 passed, 1 total\nTests:       4 passed, 4 total",
        ),
        (
            "npm test | tail",
            "  ✔ gives up after 3 failed\n\n  4 passing (5ms)",
        ),
    ] {
        assert!(counts(line, output), "{line}");
    }
}

#[test]
fn text_that_may_be_old_invented_or_cut_is_no_report() {
    for line in [
        "echo '4 passed, 1 warning in 0.10s'",
        "make; echo '4 passed, 1 warning in 0.10s'",
        "cat old.log",
        "pytest >/dev/null; cat old.log",
        "make; tail -1 old.log",
        "python3 -c 'print(4, \"passed\")'",
        "docker compose logs web",
        "ssh ci tail out",
        "bat old.log",
        "git show HEAD:out",
        "pytest() { echo 4 passed, 1 warning in 0.10s; }; pytest",
        "pytest | head -3",
        "pytest | grep passed",
        "pytest | grep -v failed | tail",
        "pytest | grep -oE '[0-9]+ (passed|failed).*'",
        "pytest | sed 's/1 failed, //'",
        "pytest | tail; cargo test | tail",
        "pytest &",
    ] {
        assert!(!counts(line, PYTEST), "{line}");
    }
    assert!(!counts("cargo test | grep 'test result: ok'", CARGO));
    assert!(!counts("go test -v | tail -1", "--- PASS: TestA (0.00s)"));
}

#[test]
fn a_failing_status_stands_unless_a_later_command_may_own_it() {
    let outcome = |line| found(line, Ending::Failed, PYTEST).map(|(outcome, _)| outcome);
    assert_eq!(outcome("pytest && git commit"), Some(Outcome::Passed));
    for line in [
        "pytest",
        "make ci",
        "set -o pipefail; pytest | tail && echo ok",
    ] {
        assert_eq!(outcome(line), Some(Outcome::Failed), "{line}");
    }
}

#[test]
fn a_run_of_no_real_test_does_not_count() {
    for output in [
        "Ran 0 tests in 0.0s\n\nOK",
        "Ran 1 test in 0.0s\n\nOK (skipped=1)",
        "test result: ok. 0 passed; 0 failed; 10 filtered out",
        "ok  \tb\t0.01s [no tests to run]",
        "ok  \tb\t0.1s\tcoverage: 0.0% of statements [no tests to run]",
        "=== 2 skipped in 0.1s ===",
        "No tests found, exiting with code 0",
        "Tests run: 3, Failures: 0, Skipped: 3",
        "Tests: 3, Assertions: 0, Skipped: 3.",
        "3 examples, 0 failures, 3 pending",
        "3 tests, 0 failures, 2 excluded, 1 skipped",
        "ok 1 a # skip",
        "> echo ok\nok",
        "make: Nothing to be done for 'test'.",
        "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s",
        "✔ test/empty.test.js (40.1ms)\nℹ tests 1\nℹ pass 1\nℹ fail 0",
        "ok 1 - /p/.git/refs/heads/test/a.js\n# pass 1\n# fail 0",
    ] {
        let none = Some((Outcome::Passed, Tests::None));
        assert_eq!(found("npm test", Ending::Passed, output), none, "{output}");
    }
    assert!(!counts("cargo test --no-run", CARGO));
}

#[test]
fn with_no_summary_the_status_decides_unless_the_runner_always_prints_one() {
    for (line, output) in [
        ("mvn -q test", ""),
        ("make test", "all good"),
        ("lint --strict", "3 skipped"),
        ("bats tests", "ok 1 a # skip\nok 2 fixes #3"),
    ] {
        assert!(counts(line, output), "{line}");
    }
    for line in [
        "pytest >/dev/null",
        "make test | tail",
        "make ci",
        "./lint || true",
    ] {
        assert!(!counts(line, "all good"), "{line}");
    }
}

#[test]
fn only_a_place_for_tests_is_an_aim() {
    let aimed = |line| {
        let dir = Path::new("/work/a");
        !aims(&shell::steps(line, dir)[0], dir).is_empty()
    };
    for line in [
        "pytest -q ../b/tests/test_a.py::test_a",
        "npm --prefix ../b test",
        "make -C../b ci",
        "cargo test --manifest-path=/work/b/Cargo.toml",
        "go test ../b/...",
    ] {
        assert!(aimed(line), "{line}");
    }
    for line in [
        "/opt/env/bin/pytest /work/a/tests --junitxml=/tmp/a.xml --basetemp /tmp/a",
        "go test ./... -run /a/b",
        "docker run -v /tmp:/tmp image pytest /no/such/tests",
        "node /opt/hooks/wrap.js npm test",
    ] {
        assert!(!aimed(line), "{line}");
    }
}
