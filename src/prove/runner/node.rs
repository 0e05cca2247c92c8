//! `node --test`, vitest and jest.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::records::{self, Kind};
use super::{
    Pick, Plan, Planned, Printed, Request, Tests, command, diagnosis, node_modules, not_installed,
    text, words,
};
use crate::prove::installed::Tools;
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::output::pattern;
use crate::prove::scratch::{Item, Layout};
use crate::prove::source::is_typescript;
use crate::syntax::Language;
use crate::sys::repo_path::{file_name, join};
use crate::sys::text::without_colour;

const MANIFEST: &str = "package.json";
const REPORTER: &str = include_str!("reporter.mjs");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    NodeTest,
    Vitest,
    Jest,
    /// A file that needs no runner, and answers by its exit status; for a suite, `npm test`.
    Script,
}

impl Flavour {
    pub fn name(self) -> &'static str {
        match self {
            Self::NodeTest => "node --test",
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Script => "node",
        }
    }
}

/// By what the file imports, else by what its package uses.
pub fn flavour(layout: &Layout, path: &str, text: &str) -> Result<Flavour> {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"['"](node:test|vitest|@jest/globals|tape|tap)['"]"#));
    Ok(
        match IMPORT.captures(text).as_ref().map(|found| &found[1]) {
            Some("node:test") => Flavour::NodeTest,
            Some("vitest") => Flavour::Vitest,
            Some("@jest/globals") => Flavour::Jest,
            Some(_) => Flavour::Script,
            None => match suite(layout, path)?.0 {
                Flavour::NodeTest => Flavour::Script,
                flavour => flavour,
            },
        },
    )
}

/// What runs the tests of the package that holds `path`, and the folder it is set up in.
pub fn suite<'a>(layout: &Layout, path: &'a str) -> Result<(Flavour, &'a str)> {
    let folders = layout.folders_with(path, &[MANIFEST]);
    let mut scripted = None;
    for &dir in &folders {
        let manifest = layout.text(&join(dir, MANIFEST))?.unwrap_or_default();
        let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
        let script = manifest["scripts"]["test"]
            .as_str()
            .filter(|s| !s.contains("no test specified"));
        let in_script = |word: &str| script.is_some_and(|script| script.contains(word));
        let set_up = |name: &str| {
            let config = |end| layout.has(&join(dir, &format!("{name}.config.{end}")));
            [
                &manifest,
                &manifest["devDependencies"],
                &manifest["dependencies"],
            ]
            .iter()
            .any(|table| table.get(name).is_some())
                || ["js", "mjs", "cjs", "ts", "mts", "json"]
                    .into_iter()
                    .any(config)
        };
        let found = [
            (in_script("vitest"), Flavour::Vitest),
            (in_script("jest"), Flavour::Jest),
            (in_script("--test"), Flavour::NodeTest),
            (set_up("vitest"), Flavour::Vitest),
            (set_up("jest"), Flavour::Jest),
        ];
        if let Some((_, flavour)) = found.into_iter().find(|(applies, _)| *applies) {
            return Ok((flavour, scripted.unwrap_or(dir)));
        }
        scripted = scripted.or(script.map(|_| dir));
    }
    Ok(scripted.map_or(
        (Flavour::NodeTest, folders.first().copied().unwrap_or("")),
        |dir| (Flavour::Script, dir),
    ))
}

pub fn plan(flavour: Flavour, request: &Request) -> Result<Planned> {
    let Request {
        layout,
        dirs,
        tests,
        ..
    } = *request;
    let cwd = suite(layout, &tests.path)?.1;
    let mut tools = Tools::default();
    let Some(node) = node_modules::equip(request, &mut tools) else {
        return Ok(Err(not_installed("node")));
    };
    let results = text(&dirs.results());
    let mut run = vec![text(&node)];
    let filter = name_pattern(tests.names());
    match flavour {
        Flavour::Script if tests.pick == Pick::Suite => {
            return Ok(command::plan_in(cwd, "npm test --ignore-scripts", request));
        }
        Flavour::Script => run.extend(typescript_options(request, &tools)),
        Flavour::NodeTest => {
            run.extend(typescript_options(request, &tools));
            tools.helpers.put("reporter.mjs", Item::file(REPORTER));
            run.push(format!(
                "--test-reporter={}",
                text(&dirs.tmp.join("reporter.mjs"))
            ));
            run.push(format!("--test-reporter-destination={results}"));
            run.extend(filter.map(|filter| format!("--test-name-pattern={filter}")));
            run.push("--test".to_owned());
        }
        Flavour::Vitest | Flavour::Jest => {
            let own = node_modules::find(request, &tools, flavour.name());
            let Some(package) =
                own.or_else(|| node_modules::find_global(flavour.name(), &mut tools))
            else {
                let reason = format!(
                    "{} is not in node_modules; install the project's dependencies",
                    flavour.name()
                );
                return Ok(Err(Reading::NotRun(reason)));
            };
            if flavour == Flavour::Vitest {
                run.push(text(&package.join("vitest.mjs")));
                run.extend(words(
                    "run --reporter=json --coverage.enabled=false --passWithNoTests",
                ));
            } else {
                run.extend(words("--experimental-vm-modules --no-warnings"));
                run.push(text(&package.join("bin/jest.js")));
                run.push(format!(
                    "--cacheDirectory={}",
                    text(&dirs.cache.join("jest"))
                ));
                run.extend(words("--json --ci --runInBand --forceExit --watchman=false --coverage=false --passWithNoTests"));
                run.extend((tests.pick != Pick::Suite).then(|| "--runTestsByPath".to_owned()));
            }
            run.push(format!("--outputFile={results}"));
            run.extend(filter.map(|filter| format!("--testNamePattern={filter}")));
        }
    }
    if tests.pick != Pick::Suite {
        run.push(tests.path_from(cwd));
    }
    Ok(Ok(Plan {
        cwd: cwd.to_owned(),
        build: None,
        run,
        tools,
    }))
}

fn typescript_options(request: &Request, tools: &Tools) -> Vec<String> {
    let has = |package| node_modules::find(request, tools, package).is_some();
    if has("tsx") {
        words("--import tsx").collect()
    } else if !is_typescript(&request.tests.path) {
        Vec::new()
    } else if has("ts-node") {
        words("--require ts-node/register").collect()
    } else {
        words("--experimental-strip-types").collect()
    }
}

/// Matches the end of a test's full name. What a title leaves to be filled in matches anything.
pub fn name_pattern(titles: &[String]) -> Option<String> {
    static FILLED_IN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\$\{[^}]*\}|\$[\w.]+|%[a-z#$%]|\\.\w*"));
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.*+?^${}()|\[\]\\/]"));
    let one = |title: &String| {
        let in_file = title
            .split_once(" > ")
            .filter(|(file, _)| Language::of(file).is_some());
        let title = in_file.map_or(title.as_str(), |(_, title)| title);
        let parts = FILLED_IN
            .split(title)
            .map(|part| SPECIAL.replace_all(part, r"\$0").into_owned());
        parts.collect::<Vec<_>>().join(".*")
    };
    (!titles.is_empty()).then(|| {
        format!(
            "(^| )({})$",
            titles.iter().map(one).collect::<Vec<_>>().join("|")
        )
    })
}

pub fn read(flavour: Flavour, printed: &Printed, tests: &Tests) -> Reading {
    let cases = match flavour {
        Flavour::Script => return command::read(printed, tests),
        Flavour::NodeTest => Some(node_cases(printed, tests))
            .filter(|c| !c.is_empty() || printed.succeeded() || !printed.results.is_empty()),
        Flavour::Vitest | Flavour::Jest => serde_json::from_str(&printed.results)
            .ok()
            .map(|report| jest_cases(report, tests)),
    };
    match cases {
        Some(cases) if cases.is_empty() => Reading::Ran(cases),
        Some(cases) => printed.with_crash(cases, || printed.all()),
        None => Reading::Unbuilt(Blame::Project, printed.all()),
    }
}

/// A test's name; in a suite, after its file's.
fn label(file: &str, name: &str, tests: &Tests) -> String {
    if tests.pick == Pick::Suite {
        format!("{file} > {name}")
    } else {
        name.to_owned()
    }
}

fn failure(name: String, error: &str, tests: &Tests) -> Case {
    let error = without_colour(error);
    Case::new(name, diagnosis::status(&error, tests), error)
}

fn node_cases(printed: &Printed, tests: &Tests) -> Vec<Case> {
    let case = |record: records::Record| {
        let (file, name) = record.name.split_once(" > ")?;
        Some(match record.status {
            // Node counts a file with no tests in it as a test that passed.
            Kind::Passed if name.is_empty() => return None,
            Kind::Passed => Case::new(label(file, name, tests), Status::Passed, ""),
            Kind::FileFailed => failure(label(file, Case::LOADING, tests), &record.output, tests),
            _ => failure(label(file, name, tests), &record.output, tests),
        })
    };
    records::parse(&printed.results).filter_map(case).collect()
}

/// Jest's JSON report, which vitest also writes.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<FileResult>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FileResult {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<TestResult>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TestResult {
    full_name: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

fn jest_cases(report: Report, tests: &Tests) -> Vec<Case> {
    let mut cases = Vec::new();
    // vitest takes a path for a filter, so files of like names may have run too.
    let asked = |file: &FileResult| {
        tests.pick == Pick::Suite || file.name.ends_with(&format!("/tree/{}", tests.path))
    };
    for file in report.test_results.into_iter().filter(asked) {
        let path = file
            .name
            .split_once("/tree/")
            .map_or(file_name(&file.name), |(_, path)| path);
        let empty = [
            "must contain at least one test",
            "No test suite found",
            "No test found in suite",
        ];
        let explained = file
            .assertion_results
            .iter()
            .any(|test| test.status == "failed")
            || empty.iter().any(|words| file.message.contains(words));
        if file.status == "failed" && !explained {
            cases.push(failure(
                label(path, Case::LOADING, tests),
                &file.message,
                tests,
            ));
        }
        for test in file.assertion_results {
            let name = label(path, test.full_name.trim(), tests);
            match test.status.as_str() {
                "passed" => cases.push(Case::new(name, Status::Passed, "")),
                "failed" => cases.push(failure(
                    name,
                    &test.failure_messages.unwrap_or_default().join("\n"),
                    tests,
                )),
                _ => {}
            }
        }
    }
    cases
}
