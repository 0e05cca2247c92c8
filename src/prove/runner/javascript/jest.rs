//! jest. It needs a plugin to write JUnit XML, so its own JSON report is read.

use anyhow::Result;
use serde::Deserialize;

use super::script::Call;
use super::{name_pattern, package_plan};
use crate::prove::outcome::{Case, Reading, Status};
use crate::prove::runner::{
    Pick, Planned, Printed, Request, TestRunner, Tests, diagnosis, text, words,
};

#[derive(Debug)]
pub struct Jest(pub Call);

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
    failure_messages: Vec<String>,
}

impl TestRunner for Jest {
    fn name(&self) -> &str {
        "jest"
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request { tests, dirs, .. } = *request;
        Ok(package_plan(&self.0, "bin/jest.js", request)?.map(|mut plan| {
            let run = &mut plan.run;
            run.splice(1..1, words("--experimental-vm-modules --no-warnings"));
            run.extend(self.0.options(
                "--config -c --env --testEnvironment --rootDir --preset --testTimeout",
                "",
            ));
            run.extend(words(
                "--json --ci --runInBand --forceExit --watchman=false --coverage=false --passWithNoTests",
            ));
            run.push(format!("--cacheDirectory={}", text(&dirs.cache.join("jest"))));
            run.push(format!("--outputFile={}", text(&dirs.results())));
            if let Some(pattern) = name_pattern(tests.names()) {
                run.push(format!("--testNamePattern={pattern}"));
            }
            if tests.pick != Pick::Suite {
                run.extend(["--runTestsByPath".to_owned(), tests.path_from(&plan.cwd)]);
            }
            plan
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let Ok(report) = serde_json::from_str::<Report>(&printed.results) else {
            return printed.failed_to_build(tests);
        };
        let mut cases = Vec::new();
        for file in &report.test_results {
            add_cases(file, tests, &mut cases);
        }
        if cases.is_empty() {
            return Reading::Ran(cases);
        }
        printed.with_crash(cases, &printed.all())
    }
}

fn add_cases(file: &FileResult, tests: &Tests, cases: &mut Vec<Case>) {
    let path = file.name.split_once("/tree/").map_or("", |(_, path)| path);
    let mut explained = file.message.contains("must contain at least one test");
    for test in &file.assertion_results {
        let name = tests.label(path, test.full_name.trim());
        if test.status == "passed" {
            cases.push(Case::new(name, Status::Passed, ""));
        } else if test.status == "failed" {
            let error = test.failure_messages.join("\n");
            cases.push(diagnosis::failure(name, &error, tests));
            explained = true;
        }
    }
    if file.status == "failed" && !explained {
        let name = tests.label(path, Case::LOADING);
        cases.push(diagnosis::failure(name, &file.message, tests));
    }
}
