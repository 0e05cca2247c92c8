//! A shell command from the settings, judged by its exit status and by what can be read of its
//! output.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Pick, Plan, Planned, Printed, Request, Tests, cargo, diagnosis, go, node_modules, python,
};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::output::pattern;
use crate::syntax::Language;
use crate::sys::process::Ending;

pub const PLACEHOLDER: &str = "{test}";

pub fn plan(command: &str, request: &Request) -> Planned {
    plan_in("", command, request)
}

pub fn plan_in(cwd: &str, command: &str, request: &Request) -> Planned {
    let mut tools = Tools::default();
    let Request {
        layout,
        tests,
        installed,
        ..
    } = *request;
    let uses = |language, manifest: &str| {
        Language::of(&tests.path) == Some(language) || layout.has(manifest)
    };
    if uses(Language::JavaScript, "package.json") {
        node_modules::equip(request, &mut tools);
    }
    if uses(Language::Python, "pyproject.toml") {
        python::equip(request, &mut tools);
    }
    if uses(Language::Rust, "Cargo.toml") {
        cargo::equip(request, &mut tools);
    }
    if uses(Language::Go, "go.mod") {
        go::equip(request, &mut tools);
    }
    let names = command.split(|c: char| c.is_whitespace() || ";&|()".contains(c));
    for program in names
        .filter(|name| !name.is_empty() && !name.contains('/'))
        .filter_map(on_path)
    {
        installed.admit(&program, &mut tools);
    }
    // The path is a model's text, so it goes in as an argument and the shell never parses it.
    let mut script = command.to_owned();
    for written in [r#""{test}""#, "'{test}'", PLACEHOLDER] {
        script = script.replace(written, r#""$1""#);
    }
    let path = if tests.path.starts_with('-') {
        tests.path_from("")
    } else {
        tests.path.clone()
    };
    let run = vec![
        "/bin/sh".to_owned(),
        "-c".to_owned(),
        script,
        "sh".to_owned(),
        path,
    ];
    Ok(Plan {
        cwd: cwd.to_owned(),
        build: None,
        run,
        tools,
    })
}

pub fn read(printed: &Printed, tests: &Tests) -> Reading {
    static NONE_RAN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?mi)^1\.\.0\b|^\s*0 passing|no tests (ran|found|to run)|^Ran 0 tests|^0 examples|No test files found",
        )
    });
    // mocha says "0 passing" also when all that ran failed.
    static SOME_FAILED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*[1-9]\d* failing"));
    let output = printed.all();
    let mut cases = named_cases(&output);
    if printed.succeeded() {
        cases.retain(|case| case.status == Status::Passed);
    }
    if matches!(printed.ending, Ending::Exited(126 | 127)) {
        return Reading::Unbuilt(Blame::Project, output);
    }
    match (!printed.succeeded()).then(|| diagnosis::status(&output, tests)) {
        Some(Status::Unbuilt(blame)) => return Reading::Unbuilt(blame, output),
        Some(Status::TimedOut) if tests.pick != Pick::Suite => return stopped(cases, output),
        _ => {}
    }
    if cases.is_empty() && NONE_RAN.is_match(&output) && !SOME_FAILED.is_match(&output) {
        return Reading::Ran(cases);
    }
    if cases.is_empty() && printed.succeeded() {
        cases.push(Case::new(Case::WHOLE_RUN, Status::Passed, ""));
    }
    printed.with_crash(cases, || output)
}

/// A run in which a test timed out. Only a failed assertion is sure to be no result of that: Node
/// also fails the suite around such a test.
fn stopped(mut cases: Vec<Case>, output: String) -> Reading {
    for case in &mut cases {
        if case.status == Status::Failed && !case.output.contains("AssertionError") {
            case.status = Status::TimedOut;
        }
    }
    if cases.iter().any(|case| case.status == Status::TimedOut) {
        Reading::Ran(cases)
    } else {
        Reading::TimedOut(output)
    }
}

/// The results in TAP, and in the one-line forms of cargo, Go, pytest and unittest.
fn named_cases(output: &str) -> Vec<Case> {
    const SHOWN: usize = 60;
    static TAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(not )?ok \d+ ?(?:- )?(.*)"));
    static FAILED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:test (\S+) \.\.\. FAILED|--- FAIL: (\S+)|(?:FAILED|FAIL:|ERROR:) ([^\s(]+))")
    });
    static PASSED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:test (\S+) \.\.\. ok|--- PASS: (\S+)|(\S+::\S+) PASSED)"));
    let lines: Vec<&str> = output.lines().collect();
    let name = |pattern: &Regex, line| {
        Some(
            pattern
                .captures(line)?
                .iter()
                .skip(1)
                .flatten()
                .next()?
                .as_str()
                .to_owned(),
        )
    };
    let (mut cases, mut title) = (Vec::new(), "");
    for (at, line) in lines.iter().enumerate() {
        if let Some(found) = TAP
            .captures(line)
            .filter(|_| !line.contains("# SKIP") && !line.contains("# TODO"))
        {
            let status = if found.get(1).is_some() {
                Status::Failed
            } else {
                Status::Passed
            };
            let details = lines[at + 1..]
                .iter()
                .take(SHOWN)
                .take_while(|line| line.starts_with(' '));
            let shown: Vec<&str> = [title, line].into_iter().chain(details.copied()).collect();
            cases.push(Case::new(
                format!("{title} {}", &found[2]).trim_start_matches(['#', ' ']),
                status,
                shown.join("\n"),
            ));
        } else if line.starts_with("# ") {
            title = line;
        } else if let Some(name) = name(&FAILED, line) {
            cases.push(Case::new(
                name,
                Status::Failed,
                lines[lines.len().saturating_sub(SHOWN)..].join("\n"),
            ));
        } else if let Some(name) = name(&PASSED, line) {
            cases.push(Case::new(name, Status::Passed, ""));
        }
    }
    cases
}
