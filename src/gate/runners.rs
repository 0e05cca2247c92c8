//! Knows test runners by their command line, and reads from their output whether a test ran.

use regex::bytes::{Match, Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::shell;
use crate::sys::text::without_colour;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tests {
    Some,
    None,
    /// The output does not say.
    Untold,
}

/// Programs that do nothing but run tests.
const RUNNERS: &str = "pytest py.test unittest doctest nose2 tox nox jest vitest mocha ava tap jasmine karma \
    rspec phpunit pest ctest bats prove busted gotestsum cargo-nextest";
/// Programs that run tests when given a subcommand, script or target such as `test`.
const TOOLS: &str = "cargo go npm pnpm yarn bun deno node make just task mvn mvnw gradle gradlew \
    dotnet swift mix rake rails dart flutter zig sbt lein stack cabal bazel composer playwright \
    manage.py artisan hatch meson xcodebuild";
/// Programs that start the program named after them, and the words that may come between.
const LAUNCHERS: &str = "python python3 py uv uvx poetry pipenv pdm hatch coverage npx bunx pnpm \
    yarn bundle php ruby sh bash run exec";
/// Launchers' options whose value is the next word.
const VALUED: &str = "--extra --group --python -p --with --from --project --directory --package \
    --env-file --filter --cwd -C --source --rcfile -W -X -d";
/// Flags with which a runner only lists, builds or describes.
const DRY: &str = "--no-run --list --collect-only --co --listTests --dry-run --help --version";

/// Summaries in which at least one test passed.
const SOME: &str = r"(?x)
    \b[1-9]\d*\ (?:tests?\ )?(?:passed|passing|pass)\b  # pytest, cargo, jest, vitest, mocha, bun
  | \b(?:[Pp]assed:|pass)\ +[1-9]                       # dotnet, node --test
  | ^ok\ +\t\S+\t(?:[\d.]+s|\(cached\))(?:\tcoverage[^\[\n]*)?$ | ^\s*---\ PASS:  # go
  | ^ok\ [1-9](?:[^\#\n]|\#\ ?[^sS\ \n])*$              # TAP and bats, unless marked as skipped
  | OK\ \([1-9]\d*\ tests? | Tests=[1-9]\d*,            # phpunit, prove
  | failed\ out\ of\ [1-9] | Ran\ [1-9]\d*\ tests?\ containing  # ctest, lein
  | \+[1-9]\d*(?:\ ~\d+)?:\ All\ tests\ passed          # dart
  | ^>\ Task\ \S*[tT]est$                               # gradle
";
/// Summaries whose first number is a total that includes skipped tests.
const TOTAL: &str = r"(?x)(?:
    \b[1-9]\d*\ (?:examples?|specs?|tests?|runs?),\ (?:\d+\ assertions?,\ )?0\ failures  # rspec, mix
  | Tests\ run:\ [1-9] | Tests:\ [1-9]\d*,              # maven, phpunit
  | Executed\ [1-9] | DONE\ [1-9]\d*\ tests?            # swift, gotestsum
).*";
/// A count of skipped tests in such a summary.
const SKIPPED: &str = r"(?:,|with) \d+ (?:tests? )?(?:skip|pending|excluded)|Skipped: \d+";
/// Summaries that say no test ran.
const NONE: &str = r"(?ix)
    \b0\ (?:tests?|passed|passing|examples|specs|runs)\b | \bno\ tests?\b | \btests(?:\ run:)?\ 0\b
  | \b\d+\ skipped\b | \bskipped=\d | ^ok\ .*\#\ skip
";

fn listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

pub fn is_runner(mut words: &[String]) -> bool {
    let asks_for_tests = |word: &String| {
        let mut parts = word.trim_start_matches('-').split([':', '-', '_']);
        parts.any(|part| listed(part, "test tests nextest spec"))
            || listed(word, "t check verify")
            || word.ends_with("Test")
    };
    while let [first, rest @ ..] = words {
        let program = shell::program(words);
        let program = if program.starts_with("python3.") {
            "python3"
        } else {
            program
        };
        let only_checks = program == "cargo" && rest.first().is_some_and(|word| word == "check");
        if listed(program, RUNNERS)
            || listed(program, TOOLS) && !only_checks && rest.iter().any(asks_for_tests)
        {
            return true;
        }
        if !listed(program, LAUNCHERS) && !first.starts_with('-') {
            // `python3 tests/test_rows.py`, or a project's own `scripts/test`.
            return super::matching::is_test(first)
                || first.contains('/') && listed(program, "test run-tests run_tests.sh");
        }
        let has_value =
            listed(first, VALUED) && rest.first().is_some_and(|next| !next.starts_with('-'));
        words = &rest[usize::from(has_value)..];
    }
    false
}

/// What a runner started with `words` says in `output`.
pub fn tests_run(words: &[String], output: &str) -> Tests {
    let output = without_colour(output);
    let says = |pattern| regex(pattern).is_match(output.as_bytes());
    if words.iter().any(|word| listed(word, DRY)) {
        Tests::None
    } else if unittest_ran_some(&output) || says(SOME) {
        Tests::Some
    } else if let Some(most) = most_not_skipped(&output) {
        if most > 0 { Tests::Some } else { Tests::None }
    } else if says(NONE) {
        Tests::None
    } else {
        Tests::Untold
    }
}

fn regex(pattern: &'static str) -> Regex {
    let regex = RegexBuilder::new(pattern)
        .unicode(false)
        .multi_line(true)
        .build();
    regex.expect("a pattern of our own")
}

fn first_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}

/// The most tests that any [`TOTAL`] in `output` says really ran.
fn most_not_skipped(output: &str) -> Option<u64> {
    let number = |found: Match| first_number(&String::from_utf8_lossy(found.as_bytes()));
    let skipped = regex(SKIPPED);
    let ran = |summary: Match| {
        let skips = skipped.find_iter(summary.as_bytes()).filter_map(number);
        Some(skips.fold(number(summary)?, u64::saturating_sub))
    };
    regex(TOTAL)
        .find_iter(output.as_bytes())
        .filter_map(ran)
        .max()
}

/// unittest counts skipped tests among those it ran.
fn unittest_ran_some(output: &str) -> bool {
    let summary = |line: &&str| line.contains(" test") && line.contains(" in ");
    let ran = output
        .lines()
        .filter(summary)
        .filter_map(|line| first_number(line.strip_prefix("Ran ")?));
    let verdicts = output.lines().filter(|line| line.starts_with("OK ("));
    let skipped = verdicts.filter_map(|line| first_number(line.split_once("skipped=")?.1));
    ran.fold(0, u64::saturating_add) > skipped.fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn runners_are_known_behind_their_launchers() {
        let runners = "pytest -q|python3.12 -B -m unittest a|uv run pytest|cargo +nightly test|\
            go test ./...|npm run test:unit|npx vitest run|node --test|./gradlew :a:test|\
            bundle exec rspec|make check|python manage.py test|.venv/bin/pytest|scripts/test|\
            uv run --extra dev pytest|python3 -W error -m pytest|bash tests/run.sh|python -m doctest a.py";
        for line in runners.split('|') {
            assert!(is_runner(&words(line)), "{line}");
        }
        let others = "echo pytest|cargo build|cargo check --tests|test -f a|python3 a.py|pip install pytest|uv run --with pytest a.py|cat tests/a.py";
        for line in others.split('|') {
            assert!(!is_runner(&words(line)), "{line}");
        }
    }

    #[test]
    fn output_says_whether_a_test_ran() {
        for (output, expected) in [
            ("=== \x1b[32m3 passed\x1b[0m in 0.1s ===", Tests::Some),
            (
                "test result: ok. 2 passed; 0 failed\ntest result: ok. 0 passed",
                Tests::Some,
            ),
            ("Ran 2 tests in 0.0s\n\nOK (skipped=1)", Tests::Some),
            ("?   \ta\t[no test files]\nok  \tb\t0.01s", Tests::Some),
            ("# tests 1\n# pass 1", Tests::Some),
            ("4 examples, 0 failures", Tests::Some),
            ("Tests run: 12, Failures: 0", Tests::Some),
            ("Ran 0 tests in 0.0s\n\nOK", Tests::None),
            ("Ran 1 test in 0.0s\n\nOK (skipped=1)", Tests::None),
            (
                "test result: ok. 0 passed; 0 failed; 10 filtered out",
                Tests::None,
            ),
            ("ok  \tb\t0.01s [no tests to run]", Tests::None),
            (
                "testing: warning: no tests to run\nPASS\nok  \tb\t0.01s [no tests to run]",
                Tests::None,
            ),
            ("=== 2 skipped in 0.1s ===", Tests::None),
            ("No tests found, exiting with code 0", Tests::None),
            ("ok  \tb\t0.1s\tcoverage: 9.0% of statements", Tests::Some),
            (
                "ok  \tb\t0.1s\tcoverage: 0.0% of statements [no tests to run]",
                Tests::None,
            ),
            ("Tests run: 3, Failures: 0, Skipped: 2", Tests::Some),
            ("Tests run: 3, Failures: 0, Skipped: 3", Tests::None),
            ("Tests: 3, Assertions: 0, Skipped: 3.", Tests::None),
            ("3 examples, 0 failures, 3 pending", Tests::None),
            ("3 tests, 0 failures, 2 excluded, 1 skipped", Tests::None),
            ("1 test, 0 failures (2 excluded)", Tests::Some),
            ("ok 1 a # skip\nok 2 fixes #3", Tests::Some),
            ("ok 1 a # skip", Tests::None),
            ("> echo ok\nok", Tests::Untold),
        ] {
            assert_eq!(tests_run(&[], output), expected, "{output}");
        }
        assert_eq!(
            tests_run(&words("cargo test --no-run"), "3 passed"),
            Tests::None
        );
    }
}
