//! RSpec. It needs a plugin to write JUnit XML, so its own JSON report is read.

use anyhow::Result;
use lazy_regex::regex;
use serde::Deserialize;

use super::ruby_plan;
use crate::prove::outcome::{Case, Reading, Status};
use crate::prove::runner::{
    Pick, Planned, Printed, Request, TestRunner, Tests, diagnosis, not_installed, text, words,
};

#[derive(Debug)]
pub struct Rspec;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Report {
    /// Errors outside of any example are among these.
    messages: Vec<String>,
    examples: Vec<Example>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Example {
    full_description: String,
    status: String,
    file_path: String,
    exception: Option<Exception>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Exception {
    class: String,
    message: String,
    backtrace: Option<Vec<String>>,
}

impl TestRunner for Rspec {
    fn name(&self) -> &str {
        "rspec"
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request { tests, dirs, .. } = *request;
        let Some(mut plan) = ruby_plan(request) else {
            return not_installed("ruby");
        };
        let start = "require 'rspec/core'; RSpec::Core::Runner.invoke";
        plan.run.extend(["-e".to_owned(), start.to_owned()]);
        plan.run
            .extend(words("-- --no-fail-fast --format json --out"));
        plan.run.push(text(&dirs.results()));
        for name in tests.names() {
            plan.run.push(format!("--example={name}"));
        }
        if tests.pick != Pick::Suite {
            let lines = declaring_lines(request)?;
            plan.run
                .push(format!("{}{lines}", tests.path_from(&plan.cwd)));
        }
        Ok(Ok(plan))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let Ok(report) = serde_json::from_str::<Report>(&printed.results) else {
            return printed.failed_to_build(tests);
        };
        if report.examples.is_empty() && !printed.succeeded() {
            let error = format!("{}\n{}", report.messages.join("\n"), printed.stderr);
            let error = regex!(r"(?m)^An error occurred while loading .*").replace_all(&error, "");
            return Reading::Ran(vec![diagnosis::failure(Case::LOADING, error.trim(), tests)]);
        }
        let mut cases = Vec::new();
        for example in report.examples {
            let name = tests.label(&example.file_path, &example.full_description);
            if example.status == "passed" {
                cases.push(Case::new(name, Status::Passed, ""));
            } else if example.status == "failed" {
                let error = describe(example.exception.unwrap_or_default());
                cases.push(diagnosis::failure(name, &error, tests));
            }
        }
        printed.with_crash(cases, &printed.all())
    }
}

/// `:3:9` for the picked lines that declare an example or a group. Given any other line, RSpec
/// would run the example above it.
fn declaring_lines(request: &Request) -> Result<String> {
    let Pick::Lines(picked) = &request.tests.pick else {
        return Ok(String::new());
    };
    let declaration =
        regex!(r"^\s*(RSpec\.)?(it|its|specify|example|scenario|describe|context|feature)\b");
    let code = request
        .layout
        .text(&request.tests.path)?
        .unwrap_or_default();
    let mut suffix = String::new();
    for (number, line) in (1..).zip(code.lines()) {
        if picked.contains(&number) && declaration.is_match(line) {
            suffix += &format!(":{number}");
        }
    }
    Ok(suffix)
}

/// The error with the frames of its backtrace that are in the project.
fn describe(exception: Exception) -> String {
    let mut lines = vec![format!("{}: {}", exception.class, exception.message.trim())];
    let frames = exception.backtrace.into_iter().flatten();
    lines.extend(frames.filter(|frame| frame.contains("/tree/")));
    lines.join("\n")
}
