//! Sorts out two kinds of error that are no ordinary failure: a runner's own time limit, and a
//! name that a compiler would have refused.
//!
//! Nothing here makes a proof. An error that is not recognised is an ordinary failure, which counts
//! only once the same test is seen to pass.

use lazy_regex::regex;

use super::Tests;
use crate::prove::outcome::{Blame, Case, Status};
use crate::sys::text::without_colour;

/// The case for a test that ended with `error`.
pub fn failure(name: impl Into<String>, error: &str, tests: &Tests) -> Case {
    let error = without_colour(error);
    Case::new(name, status(&error, tests), error)
}

pub fn status(error: &str, tests: &Tests) -> Status {
    // Whatever errors a failed assertion goes on to quote are the code's results.
    let assertion = regex!(r"\A\s*(AssertionError|Error: expect\()|SyntaxError: .*\bJSON\b");
    let out_of_time = regex!(
        r#"(?m)^\W*(\w*[Ee]rror: )?'?([Tt]est timed out (in|after) \d|Hook timed out in \d|thrown: "Exceeded timeout of \d)|(^|\bError: )Timeout of \d+ms exceeded\.|^E +Failed: Timeout |TestTimedOutException"#
    );
    let no_package = regex!(
        r#"No module named '\w+'|Cannot find (module|package) ['"][@\w]|cannot load such file -- \w"#
    );
    let no_name = regex!(
        r"(?mx) \b(ReferenceError|NameError|ImportError|ModuleNotFoundError|LoadError|SyntaxError|IndentationError)\b
        | TypeError:.*(is\ not\ a\ (function|constructor)|unexpected\ keyword|positional\ argument)
        | AttributeError:\ (module|type\ object|'[A-Z]\w*'\ object) | undefined\ method\ \S+\ for\ [^n]
        | fixture\ '\w+'\ not\ found | Cannot\ find\ module | Failed\ to\ (load\ url|resolve\ import)"
    );
    if assertion.is_match(error) {
        Status::Failed
    } else if out_of_time.is_match(error) {
        Status::TimedOut
    } else if (no_package.is_match(error) || no_name.is_match(error))
        && !error.contains("'NoneType' object")
        && origin(error).is_some_and(|place| tests.blame(place) == Blame::Test)
    {
        Status::Unbuilt(Blame::Test)
    } else if no_package.is_match(error) {
        Status::Unbuilt(Blame::Project)
    } else {
        Status::Failed
    }
}

/// The text that says where in the project the error arose: last in a Python traceback, and first
/// in any other.
fn origin(error: &str) -> Option<&str> {
    let importer = regex!(r"(?:imported from|Require stack:\s+-|' from|\) in) (.+)");
    if let Some(found) = importer.captures(error).filter(|_| !error.contains(".py")) {
        return found.get(1).map(|place| place.as_str());
    }
    let foreign = regex!(r"node_modules|node:|-packages/|/lib/python|/lib/ruby|/gems/|<internal:");
    let own: Vec<&str> = error.lines().filter(|l| !foreign.is_match(l)).collect();
    let python = regex!(r#"\.py(", line |:)\d"#);
    let other = regex!(r"\.([cm]?[jt]sx?|rb)(:\d|: )");
    let last_python = own.iter().rfind(|line| python.is_match(line));
    last_python
        .or(own.iter().find(|line| other.is_match(line)))
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prove::runner::Pick;

    fn status_of(error: &str) -> Status {
        status(error, &Tests::existing("test/calc.js", Pick::File))
    }

    #[test]
    fn a_runners_own_time_limit_is_told_from_the_codes() {
        for error in [
            "test timed out after 100ms",
            "Error: thrown: \"Exceeded timeout of 5000 ms for a test.",
            "FAIL a.js\nError: Test timed out in 5ms.",
            "  1 failing\n  1) a:\n     Error: Timeout of 2000ms exceeded.",
            "✖ a\n  'test timed out after 1ms'",
        ] {
            assert_eq!(status_of(error), Status::TimedOut, "{error}");
        }
        for error in [
            "AssertionError: 'Error: Timeout of 50ms exceeded.' was thrown",
            "Error: request timed out after 5ms",
            "TimeoutError: Timeout of 50ms exceeded.",
        ] {
            assert_eq!(status_of(error), Status::Failed, "{error}");
        }
    }

    #[test]
    fn a_missing_name_is_the_tests_fault_only_where_it_arises_in_the_tests_file() {
        let unbuilt = Status::Unbuilt(Blame::Test);
        for (place, expected) in [
            ("/s/a/tree/lib/calc.js", Status::Failed),
            ("file:///s/a/tree/calc.js", Status::Failed),
            ("lib/calc.js", Status::Failed),
            ("/my files/a/tree/test/calc.js", unbuilt),
            ("./test/calc.js", unbuilt),
        ] {
            let error = format!(
                "ReferenceError: x is not defined\n    at f ({place}:1:2)\n    at /s/a/tree/test/calc.js:4:3"
            );
            assert_eq!(status_of(&error), expected, "{error}");
        }
    }
}
