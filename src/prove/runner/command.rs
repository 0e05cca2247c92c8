//! A shell command from the settings, judged by the JUnit XML that it writes, or else by its exit
//! status and its output.

use anyhow::Result;

use super::{
    Grain, Plan, Planned, Printed, Request, TestRunner, Tests, cargo, go, javascript, junit, jvm,
    node_modules, plain_text, python, python_env, ruby, text,
};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::Reading;

/// Stands for the test's file.
pub const TEST: &str = "{test}";
/// Stands for a file to write a report to.
const JUNIT: &str = "{junit}";

#[derive(Debug)]
pub struct Command(pub String);

impl TestRunner for Command {
    fn name(&self) -> &str {
        &self.0
    }

    fn finest_pick(&self) -> Grain {
        if self.0.contains(TEST) {
            Grain::File
        } else {
            Grain::Suite
        }
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        Ok(Ok(plan_in("", &self.0, request)))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        read(printed, tests)
    }
}

pub fn plan_in(cwd: &str, command: &str, request: &Request) -> Plan {
    let Request { tests, dirs, .. } = *request;
    // The path is a model's text, so it goes in as an argument and the shell never parses it.
    let mut script = command.to_owned();
    for (name, argument) in [(TEST, r#""$1""#), (JUNIT, r#""$2""#)] {
        for written in [format!("\"{name}\""), format!("'{name}'"), name.to_owned()] {
            script = script.replace(&written, argument);
        }
    }
    let path = if tests.path.starts_with('-') {
        tests.path_from("")
    } else {
        tests.path.clone()
    };
    let report = text(&dirs.tmp.join("tmp/junit.xml"));
    let run = ["/bin/sh", "-c", &script, "sh", &path, &report].map(str::to_owned);
    Plan {
        cwd: cwd.to_owned(),
        build: None,
        run: run.into(),
        reports: Some(""),
        tools: tools_for(command, request),
    }
}

/// The programs that `command` names, and the toolchains that the test or the project calls for.
fn tools_for(command: &str, request: &Request) -> Tools {
    let (layout, path) = (request.layout, &*request.tests.path);
    let mut tools = Tools::default();
    if javascript::is_source(path) || layout.has("package.json") {
        node_modules::equip(request, &mut tools);
    }
    if python::is_source(path) || layout.has("pyproject.toml") {
        python_env::equip(request, &mut tools);
    }
    if cargo::is_source(path) || layout.has("Cargo.toml") {
        cargo::equip(request, &mut tools);
    }
    if go::is_source(path) || layout.has("go.mod") {
        go::equip(request, &mut tools);
    }
    if ruby::is_source(path) || layout.has("Gemfile") {
        ruby::equip(request, &mut tools);
    }
    if jvm::is_source(path) {
        jvm::equip_for_command(request, &mut tools);
    }
    for word in command.split(|c: char| c.is_whitespace() || ";&|()".contains(c)) {
        if !word.is_empty()
            && !word.contains('/')
            && let Some(program) = on_path(word)
        {
            request.installed.admit(&program, &mut tools);
        }
    }
    tools
}

pub fn read(printed: &Printed, tests: &Tests) -> Reading {
    let reported = junit::cases(&printed.results, tests);
    match reported.or_else(|| junit::cases(&printed.stdout, tests)) {
        Some(cases) => printed.with_crash(cases, &printed.all()),
        None => plain_text::read(printed, tests),
    }
}
