//! Whether findings' tests will work in this project, found by running one of its own.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use lazy_regex::regex;
use toml::Value;

use super::{Check, Subject};
use crate::git::{Repo, Target};
use crate::prove::{self, Outcome, Run, Selection, Workbench};
use crate::scrub::Scrubber;
use crate::settings::{self, PROJECT_FILE, Settings, USER_FILE};
use crate::sys::text::count;
use crate::sys::{fs, paths};

const NAME: &str = "proofs";
/// A project may have a red or a slow test file, so a few are tried.
const MOST_TRIED: usize = 4;
const LINES_SHOWN: usize = 8;

pub fn examine(subject: &Subject) -> Vec<Check> {
    let Some(repo) = &subject.repo else {
        return vec![Check::skipped(NAME, "not in a git project")];
    };
    let Ok(settings) = subject.settings() else {
        return vec![Check::skipped(NAME, "the settings could not be read")];
    };
    let tried = try_tests(repo, &settings).unwrap_or_else(|error| {
        let remedy = "correct that, and run `gainsay doctor` again";
        Check::warning(NAME, format!("{error:#}"), remedy)
    });
    ignored_settings(subject, repo)
        .into_iter()
        .chain([tried])
        .collect()
}

/// A warning, if the working tree's settings differ from those that a review would now use.
fn ignored_settings(subject: &Subject, repo: &Repo) -> Option<Check> {
    let written = subject.project_text().ok()??;
    let base = match repo.transient().ok()?.resolve(&Target::default()) {
        Ok(scope) => scope.base,
        Err(_) => repo.head().ok()??,
    };
    let on_base = repo.text_at(&base, PROJECT_FILE).ok()?;
    let checkouts = [&*repo.root, repo.main_checkout()];
    let keys = settings::not_yet_on_base(&checkouts, on_base.as_deref(), Some(&written));
    if keys.is_empty() {
        return None;
    }
    let detail = format!(
        "a review ignores `{}` in {PROJECT_FILE}, which is not yet on the base commit",
        keys.join("`, `")
    );
    let written: toml::Table = written.parse().ok()?;
    let mut remedy = format!("merge it into the base branch, or until then add to {USER_FILE}:");
    let mut last_section = "";
    for (section, key) in keys.iter().filter_map(|key| key.split_once('.')) {
        let Some(value) = written.get(section).and_then(|table| table.get(key)) else {
            continue;
        };
        if section != last_section {
            remedy += &format!("\n{}", settings::heading_for(repo.main_checkout(), section));
        }
        remedy += &format!("\n{key} = {value}");
        last_section = section;
    }
    Some(Check::warning(PROJECT_FILE, detail, remedy))
}

fn try_tests(repo: &Repo, settings: &Settings) -> Result<Check> {
    let Some(head) = repo.head()? else {
        return Ok(Check::skipped(NAME, "nothing is committed yet"));
    };
    let mut bench = Workbench::open(repo, &settings.prove, settings.prove.budget());
    let samples = bench.sample_tests(&head)?;
    if samples.is_empty() {
        return Ok(Check::skipped(
            NAME,
            "the project has no committed test to try",
        ));
    }
    if !prove::sandbox_status(&settings.prove).usable {
        return Ok(Check::skipped(
            NAME,
            "no sandbox works, so no test was tried",
        ));
    }
    let timeout = settings.prove.timeout();
    bench.limit_suites(timeout);
    let mut failures = Vec::new();
    for path in samples.iter().take(MOST_TRIED) {
        let run = bench.run_suite(&head, &[], &Selection::File { path, name: None })?;
        if !run.passed.is_empty() {
            let (runner, sandbox) = (
                run.runner.unwrap_or_default(),
                run.sandbox.unwrap_or_default(),
            );
            let passed = count(run.passed.len(), "test");
            let detail =
                format!("will work: {passed} passed in {path}, with {runner} in {sandbox}");
            return Ok(Check::ok(NAME, detail));
        }
        failures.push((path, run));
    }
    // A file without tests says least about what is wrong.
    failures.sort_by_key(|(_, run)| run.outcome == Outcome::NoTests);
    let (path, run) = &failures[0];
    let output = Scrubber::new(&settings.scrub)?.mask_secrets(None, &run.output);
    let detail = format!("will not work: {}", describe(path, run, &output));
    Ok(Check::warning(
        NAME,
        detail,
        remedy(repo, path, run, timeout),
    ))
}

fn describe(path: &str, run: &Run, output: &str) -> String {
    let runner = run.runner.as_deref().unwrap_or("its runner");
    let what = match &run.outcome {
        Outcome::NotRun(reason) => return format!("{path} was not run: {reason}"),
        Outcome::Passed | Outcome::NoTests => "has no test that runs",
        Outcome::Failed(_) => "fails",
        Outcome::DidNotBuild => "does not build or load",
        Outcome::TimedOut => "times out",
    };
    let lines: Vec<&str> = output.lines().filter(|l| !l.trim().is_empty()).collect();
    let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
    format!("in the sandbox, {path} {what} with {runner}\n{end}")
}

/// The setting most likely to make the test at `path` pass, ready to paste.
fn remedy(repo: &Repo, path: &str, run: &Run, timeout: Duration) -> String {
    let for_project = format!("add to {PROJECT_FILE}:\n[prove]");
    let heading = settings::heading_for(repo.main_checkout(), "prove");
    let for_user = format!("add to {USER_FILE}:\n{heading}");
    let command = format!("command = {}", Value::from(likely_command(repo, path)));
    if let Outcome::NotRun(reason) = &run.outcome {
        if reason.contains("`command`") {
            return format!("{for_project}\n{command}");
        }
        return "install what is missing, and run `gainsay doctor` again".to_owned();
    }
    if run.outcome == Outcome::TimedOut {
        return format!("{for_project}\ntimeout = {}", timeout.as_secs() * 4);
    }
    let variables = withheld_variables(repo, &run.output);
    if !variables.is_empty() {
        let pairs: Vec<String> = variables.iter().map(|n| format!("{n} = \"…\"")).collect();
        let table = pairs.join(", ");
        return format!(
            "tests get none of your variables; with values fit for a test, {for_user}\nenv = {{ {table} }}"
        );
    }
    if let Some(file) = withheld_path(&run.output) {
        return format!(
            "tests cannot read your files; {for_user}\nreadable = [{}]",
            Value::from(file)
        );
    }
    format!(
        "install the project's dependencies, and activate its environment if it has one; if the test passes outside the sandbox, say how to run one file: {for_project}\n{command}"
    )
}

/// The variables that `output` names and that the user has, in the environment or in `.env`.
fn withheld_variables(repo: &Repo, output: &str) -> Vec<String> {
    const GIVEN: [&str; 7] = [
        "PATH",
        "HOME",
        "TMPDIR",
        "LANG",
        "PWD",
        "PYTHONPATH",
        "NO_COLOR",
    ];
    let dotenv = fs::read_text(&repo.root.join(".env"), settings::MAX_BYTES).unwrap_or_default();
    let assignment = regex!(r"(?m)^(?:export )?(\w+)\s*=");
    let in_file: Vec<_> = assignment.captures_iter(&dotenv).collect();
    let mut names = Vec::new();
    for word in regex!(r"\b[A-Z][A-Z0-9_]{2,}\b").find_iter(output) {
        let name = word.as_str();
        let is_set = std::env::var_os(name).is_some() || in_file.iter().any(|f| &f[1] == name);
        if is_set && !GIVEN.contains(&name) {
            names.push(name.to_owned());
        }
    }
    names.sort();
    names.dedup();
    names
}

/// A path that a line of `output` says is missing, though it exists outside the sandbox.
fn withheld_path(output: &str) -> Option<String> {
    let missing =
        regex!(r"(?i)no such file|not found|cannot open|can't open|permission denied|ENOENT");
    let home = paths::home().unwrap_or_default();
    for line in output.lines().filter(|line| missing.is_match(line)) {
        for found in regex!(r#"(?:^|[\s'"`(])(~?/[^\s'"`:,)]+)"#).captures_iter(line) {
            let path = &found[1];
            let real = path
                .strip_prefix("~/")
                .map_or(Path::new(path).into(), |rest| home.join(rest));
            if real.exists() && !path.starts_with("/usr/") && !path.starts_with("/bin/") {
                return Some(path.to_owned());
            }
        }
    }
    None
}

/// The usual command for one test file of this kind, or the project's own for all of them.
fn likely_command(repo: &Repo, path: &str) -> String {
    let usual = match path.rsplit('.').next().unwrap_or_default() {
        "sh" => Some("sh {test}"),
        "bash" => Some("bash {test}"),
        "bats" => Some("bats {test}"),
        "php" => Some("vendor/bin/phpunit --log-junit {junit} {test}"),
        "t" | "pl" => Some("perl -Ilib {test}"),
        "exs" => Some("mix test {test}"),
        "lua" => Some("busted {test}"),
        "dart" => Some("dart test {test}"),
        "zig" => Some("zig test {test}"),
        "swift" => Some("swift test"),
        "cs" | "fs" => Some("dotnet test --no-restore"),
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "tsx" => Some("npm test -- {test}"),
        _ => None,
    };
    let makefile = fs::read_text(&repo.root.join("Makefile"), settings::MAX_BYTES);
    let makefile = makefile.unwrap_or_default();
    match (usual, regex!(r"(?m)^(tests?|check) *:").captures(&makefile)) {
        (Some(command), _) => command.to_owned(),
        (None, Some(target)) => format!("make {}", &target[1]),
        (None, None) => "YOUR-TEST-COMMAND {test}".to_owned(),
    }
}
