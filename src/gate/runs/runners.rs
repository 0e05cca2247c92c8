//! Knows test runners by their command line.

use crate::gate::shell::{self, Form, Step};
use crate::gate::{files, matching};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    /// Always prints how many tests it ran, as pytest does.
    Reporting,
    /// The project's own way to run its tests, such as `make test`, which may print anything.
    Target,
    /// One of `[gate] commands`, which need not run tests at all.
    Check,
}

/// Programs that do nothing but run tests.
const RUNNERS: &str = "pytest py.test unittest doctest nose2 jest vitest mocha ava tap jasmine karma \
    rspec phpunit pest ctest bats prove busted gotestsum cargo-nextest";
/// Programs that print a count of tests when given a subcommand such as `test`.
const TOOLS: &str = "cargo go deno node dotnet swift mix rails dart flutter lein playwright \
    manage.py artisan";
/// Programs that run one of the project's own scripts or targets.
const TASK_RUNNERS: &str = "npm pnpm yarn bun make just task mvn mvnw gradle gradlew rake zig sbt \
    stack cabal bazel composer hatch meson xcodebuild";
/// Programs that start the program named after them, and the words that may come between.
const LAUNCHERS: &str = "python python3 py uv uvx poetry pipenv pdm hatch coverage npx bunx pnpm \
    yarn bundle php ruby sh bash run exec";
/// Options whose value is the next word.
const VALUED: &str = "--extra --group --python -p --with --from --project --directory --package \
    --env-file --filter --cwd -C --source --rcfile -W -X -d --prefix --dir --workspace -w workspace";
/// Flags with which a runner only lists, builds or describes.
const DRY: &str = "--no-run --list --collect-only --co --listTests --dry-run --help --version \
    -DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true";
/// Programs that start no tests: they print text, move files or set up the shell.
const INERT: &str = "echo printf cat head tail tee tac less more grep egrep rg sed awk sort uniq \
    cut tr wc jq diff git gh curl wget ls find pwd date sleep true false test yes rm mv cp mkdir \
    touch chmod ln source . unset which";
/// Words that make another program print old or invented text, as in `ssh host cat out`.
const REPLAYING: &str = "cat echo printf head grep sed awk log logs --log --log-failed";

fn listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The name of the program that `words` start, without a version such as Python's.
fn program(words: &[String]) -> &str {
    match shell::program(words) {
        name if name.starts_with("python3.") => "python3",
        name => name,
    }
}

/// What kind of runner `words` start, looking through launchers such as `uv run`.
pub fn kind(mut words: &[String]) -> Option<Runner> {
    while let [first, rest @ ..] = words {
        let program = program(words);
        if listed(program, RUNNERS) || listed(program, TOOLS) && asks_tool_for_tests(rest) {
            return Some(Runner::Reporting);
        }
        if listed(program, "tox nox")
            || listed(program, TASK_RUNNERS) && names_test_target(program, rest)
        {
            return Some(Runner::Target);
        }
        if !listed(program, LAUNCHERS) && !first.starts_with('-') {
            return script_kind(first, program);
        }
        let has_value =
            listed(first, VALUED) && rest.first().is_some_and(|next| !next.starts_with('-'));
        words = &rest[usize::from(has_value)..];
    }
    None
}

/// The kind of `python3 tests/test_rows.py`, or of a project's own `scripts/test`.
fn script_kind(path: &str, name: &str) -> Option<Runner> {
    if path.contains('/') && listed(name, "test run-tests run_tests.sh") {
        return Some(Runner::Target);
    }
    match files::extension(path.as_ref()).as_str() {
        _ if !matching::is_test(path) => None,
        "sh" | "bash" if name.contains("test") || name.starts_with("run") => Some(Runner::Target),
        _ => Some(Runner::Reporting),
    }
}

/// The words that are neither options, their values nor settings.
fn operands(words: &[String]) -> Vec<&str> {
    let mut operands = Vec::new();
    let mut is_value = false;
    for word in words {
        let takes_value = listed(word, VALUED);
        let is_option = takes_value || word.starts_with(['-', '+']) || word.contains('=');
        if !is_value && !is_option {
            operands.push(word.as_str());
        }
        is_value = takes_value;
    }
    operands
}

fn asks_tool_for_tests(rest: &[String]) -> bool {
    let subcommand = operands(rest).first().copied().unwrap_or_default();
    listed(subcommand, "test t nextest")
        || subcommand.starts_with("test:")
        || matching::is_test(subcommand)
        || rest.iter().any(|word| word == "--test") && !listed(subcommand, "build check clippy")
}

/// Whether a task runner is asked for a target that can only mean the tests.
fn names_test_target(program: &str, rest: &[String]) -> bool {
    let mut targets = operands(rest);
    if listed(program, "npm pnpm yarn bun composer hatch") {
        // These take one script. In `npm install test`, the word is a package.
        targets.retain(|word| !listed(word, "run run-script"));
        targets.truncate(1);
    }
    let is_test = |target: &&str| {
        let last = target.rsplit([':', '-', '_']).next().unwrap_or(target);
        listed(last, "test tests spec")
            || *target == "t"
            || target.starts_with("test:")
            || target.ends_with("Test")
            || listed(target, "check verify") && listed(program, "make mvn mvnw gradle gradlew")
    };
    targets.iter().any(is_test)
}

/// Whether the words tell a runner to run no test.
pub fn is_dry(words: &[String]) -> bool {
    let excludes = |pair: &[String]| pair[0] == "-x" && pair[1] == "test";
    words.iter().any(|word| listed(word, DRY))
        || program(words).starts_with("gradle") && words.windows(2).any(excludes)
        || program(words) == "make" && words.iter().any(|word| word == "-n")
}

/// Whether `step` is a linter or a type checker that is not asked to fix anything.
pub fn only_inspects(step: &Step) -> bool {
    let inspectors = "lint typecheck type-check check clippy vet mypy pyright flake8 eslint tsc";
    let inspects = |word: &String| listed(word, inspectors) || word == "--check";
    let fixes = |word: &String| word.contains("fix") || word.contains("write");
    may_launch(step)
        && step.outputs.iter().all(|path| path.starts_with("/dev/"))
        && step.words.iter().take(3).any(inspects)
        && !step.words.iter().any(fixes)
}

/// Where a runner's own words start among a wrapper's, as in `docker compose exec web pytest`.
pub fn wrapped_at(words: &[String]) -> Option<usize> {
    const LONGEST_WRAPPER: usize = 32;
    let starts_runner = |&at: &usize| {
        !words[at].starts_with('-') && !words[at].contains('/') && kind(&words[at..]).is_some()
    };
    (0..words.len().min(LONGEST_WRAPPER)).find(starts_runner)
}

/// Whether a summary of tests in the output of `step` could be from a runner that it started.
pub fn may_launch(step: &Step) -> bool {
    let program = program(&step.words);
    if step.form != Form::Simple || program.is_empty() || listed(program, INERT) {
        return false;
    }
    let is_inline_script = listed(program, "python python3 node ruby perl")
        && step
            .words
            .get(1)
            .is_none_or(|word| listed(word, "- -c -e -p"));
    let words = step.words.iter().flat_map(|word| word.split_whitespace());
    let words: Vec<String> = words.map(str::to_owned).collect();
    let is_log =
        |word: &str| !word.contains('=') && listed(&files::extension(word.as_ref()), "log out txt");
    let shows_a_file = words.iter().any(|word| word == "tail" || is_log(word));
    !is_inline_script
        && !words.iter().any(|word| listed(word, REPLAYING))
        && (!shows_a_file || wrapped_at(&words).is_some())
}
