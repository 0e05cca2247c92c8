//! Reads an error's text to tell a test that failed from one that could not start or finish.

use std::sync::LazyLock;

use regex::Regex;

use super::Tests;
use crate::prove::outcome::{Blame, Status};
use crate::prove::output::pattern;

/// Whatever errors these go on to quote are the code's results.
static FAILED_CHECK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(AssertionError|Error: expect\()|SyntaxError: .*\bJSON\b"));
/// As Node, jest, vitest and mocha say it. vitest's JSON has only the stack it kept for the case.
static OUT_OF_TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m)^ *(error: )?'?test timed out after \d+ms|^ *(Error: )?thrown: "Exceeded timeout of \d"#,
        r"|^Error: ((Test|Hook) timed out in \d+ms|STACK_TRACE_ERROR)|\bError: Timeout of \d+ms exceeded\.",
    ))
});
/// The test is written in a style that this project's set-up cannot run, wherever that shows.
static WRONG_STYLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "Jest encountered an unexpected token|Cannot use import statement|ERR_UNKNOWN_FILE_EXTENSION",
        "|Invalid Chai property",
    ))
});
static NO_MODULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?s)(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?([^\s'"]+).*?(?:imported from|Require stack:\s+-|from|\) in) ([^\n]+)"#,
    )
});
/// A fault that is the test's when it arises there, and a failure when it arises in the project.
static NO_SUCH_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^\W*(E +)?(ReferenceError|NameError|ImportError|ModuleNotFoundError|IndentationError)\b",
        r"|ERR_REQUIRE_ESM|TypeError: .*(is not a (function|constructor)|unexpected keyword|positional argument)",
        r"|AttributeError: (module|type object)|^\W*(E +)?SyntaxError|Transform failed|Parse failure|Failed to parse",
    ))
});
static COMPILER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^error(\[E\d+\]|: could not compile)|\[(build|setup) failed\]|\berror\b.{0,3}TS\d+|^\S+:\d+(:\d+)?: (fatal )?error:|undefined reference to|COMPILATION ERROR",
    )
});

pub fn status(error: &str, tests: &Tests) -> Status {
    if error.contains("New snapshot was not written") {
        return Status::Unbuilt(Blame::Test);
    }
    if FAILED_CHECK.is_match(error) {
        return Status::Failed;
    }
    if OUT_OF_TIME.is_match(error) {
        return Status::TimedOut;
    }
    if WRONG_STYLE.is_match(error) {
        return Status::Unbuilt(Blame::Test);
    }
    if COMPILER.is_match(error) {
        return Status::Unbuilt(tests.blame(error));
    }
    if let Some(found) = NO_MODULE.captures(error) {
        return match tests.blame(&found[2]) {
            Blame::Project
                if found[1].starts_with(['.', '/']) && !found[1].contains("node_modules") =>
            {
                Status::Failed
            }
            blame => Status::Unbuilt(blame),
        };
    }
    if !NO_SUCH_NAME.is_match(error) {
        return Status::Failed;
    }
    match origin(error).map_or(Blame::Test, |place| tests.blame(place)) {
        Blame::Test => Status::Unbuilt(Blame::Test),
        Blame::Project if error.contains("ModuleNotFoundError") => Status::Unbuilt(Blame::Project),
        Blame::Project => Status::Failed,
    }
}

/// The line that says where in the project the error arose: last in a Python traceback, and first
/// in any other.
fn origin(error: &str) -> Option<&str> {
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\.py(", line |:)\d"#));
    static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.[cm]?[jt]sx?(:\d|: )"));
    let foreign = ["node_modules", "node:", "-packages/", "/lib/python"];
    let lines = || {
        error
            .lines()
            .filter(|line| !foreign.iter().any(|part| line.contains(part)))
    };
    lines()
        .rfind(|line| PYTHON.is_match(line))
        .or_else(|| lines().find(|line| PLACE.is_match(line)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prove::runner::Pick;

    fn tests() -> Tests {
        Tests {
            path: "test/calc.js".to_owned(),
            pick: Pick::File,
            first_line: 1,
            is_script: false,
        }
    }

    #[test]
    fn a_test_that_the_runner_stopped_or_could_not_judge_has_not_failed() {
        let unbuilt = Status::Unbuilt(Blame::Test);
        for (error, expected) in [
            (
                "AssertionError: 'Error: Timeout of 50ms exceeded.' was thrown",
                Status::Failed,
            ),
            ("test timed out after 100ms", Status::TimedOut),
            (
                "Error: thrown: \"Exceeded timeout of 5000 ms for a test.",
                Status::TimedOut,
            ),
            ("Error: Test timed out in 5000ms.", Status::TimedOut),
            (
                "Error: STACK_TRACE_ERROR\n    at test/calc.js:4:5",
                Status::TimedOut,
            ),
            (
                "  1 failing\n  1) a:\n     Error: Timeout of 2000ms exceeded.",
                Status::TimedOut,
            ),
            (
                "FAIL a.js\n    thrown: \"Exceeded timeout of 5 ms",
                Status::TimedOut,
            ),
            ("FAIL a.js\nError: Test timed out in 5ms.", Status::TimedOut),
            ("✖ a\n  'test timed out after 1ms'", Status::TimedOut),
            ("Error: request timed out after 5ms", Status::Failed),
            ("TimeoutError: Timeout of 50ms exceeded.", Status::Failed),
            ("Error: Invalid Chai property: toBeNope.", unbuilt),
            (
                "Error: expect(received).toMatchSnapshot()\nNew snapshot was not written.",
                unbuilt,
            ),
        ] {
            assert_eq!(status(error, &tests()), expected, "{error}");
        }
    }

    #[test]
    fn an_error_is_the_tests_fault_only_where_it_arises_in_the_tests_file() {
        let tests = tests();
        let errors = [
            "ReferenceError: missing is not defined",
            "ReferenceError: __dirname is not defined in ES module scope",
            "Error [ERR_REQUIRE_ESM]: require() of ES Module not supported",
        ];
        let places = [
            ("/s/a/tree/lib/calc.js", Status::Failed),
            ("file:///s/a/tree/calc.js", Status::Failed),
            ("/s/a/tree/lib/other.js", Status::Failed),
            ("lib/calc.js", Status::Failed),
            (
                "/my files/a/tree/test/calc.js",
                Status::Unbuilt(Blame::Test),
            ),
            ("./test/calc.js", Status::Unbuilt(Blame::Test)),
        ];
        for error in errors {
            for (place, expected) in places {
                let error =
                    format!("{error}\n    at f ({place}:1:2)\n    at /s/a/tree/test/calc.js:4:3");
                assert_eq!(status(&error, &tests), expected, "{error}");
            }
        }
    }
}
