//! Node by itself: `node --test`, and a file that answers by its exit status or in TAP.

use anyhow::Result;
use lazy_regex::regex;

use super::script::Call;
use super::{TYPESCRIPT, is_source, name_pattern, node_plan};
use crate::prove::outcome::{Case, Reading};
use crate::prove::runner::{
    Grain, Pick, Planned, Printed, Request, TestRunner, Tests, command, diagnosis, has_extension,
    junit, node_modules, text, words,
};

#[derive(Debug)]
pub struct Test(pub Call);

impl TestRunner for Test {
    fn name(&self) -> &str {
        "node --test"
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let tests = request.tests;
        Ok(with_loaders(&self.0, request)?.map(|mut plan| {
            let results = text(&request.dirs.results());
            // The report leaves out the error of a file that does not load.
            plan.run.extend(words(
                "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit",
            ));
            plan.run
                .push(format!("--test-reporter-destination={results}"));
            if let Some(pattern) = name_pattern(tests.names()) {
                plan.run.push(format!("--test-name-pattern={pattern}"));
            }
            plan.run.push("--test".to_owned());
            if tests.pick != Pick::Suite {
                plan.run.push(tests.path_from(&plan.cwd));
            }
            plan
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let Some(entries) = junit::entries(&printed.results) else {
            return printed.failed_to_build(tests);
        };
        let mut cases = Vec::new();
        for mut entry in entries {
            // Node lists a file as a test when it declares none, or fails outside of them.
            let file = in_tree(&entry.name);
            let is_file = is_source(file)
                && match tests.pick {
                    Pick::Suite => !file.contains(' '),
                    _ => tests.path.ends_with(file),
                };
            if is_file && entry.error.is_some() {
                let name = tests.label(file, Case::LOADING);
                cases.push(diagnosis::failure(name, &printed.stdout, tests));
            } else if !is_file {
                entry.error = entry.error.as_deref().map(cause);
                cases.extend(entry.case(entry.name.clone(), tests));
            }
        }
        printed.with_crash(cases, &printed.all())
    }
}

fn in_tree(path: &str) -> &str {
    path.split_once("/tree/").map_or(path, |(_, inner)| inner)
}

/// The test's own error, out of the one that Node wraps around it.
fn cause(error: &str) -> String {
    if error.contains("failureType: 'testTimeoutFailure'") {
        let limit = regex!(r"test timed out after \d+ms").find(error);
        return limit.map_or(error, |found| found.as_str()).to_owned();
    }
    // An error that was passed between processes has its class's name twice.
    let error = &*regex!(r"(\w+Error) \[Error\]:").replace(error, "$1:");
    let inner = error
        .split_once("  cause: ")
        .map_or(error, |(_, rest)| rest);
    inner.trim_end().trim_end_matches('}').to_owned()
}

#[derive(Debug)]
pub struct Plain(pub Call);

impl TestRunner for Plain {
    fn name(&self) -> &str {
        "node"
    }

    fn finest_pick(&self) -> Grain {
        Grain::File
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        Ok(with_loaders(&self.0, request)?.map(|mut plan| {
            if request.tests.pick == Pick::Suite {
                return command::plan_in(&plan.cwd, "npm test --ignore-scripts", request);
            }
            plan.run.push(request.tests.path_from(&plan.cwd));
            plan
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        command::read(printed, tests)
    }
}

/// A plan that starts Node with what the script preloads, and with a way to read TypeScript.
fn with_loaders(call: &Call, request: &Request) -> Result<Planned> {
    let options = call.options(
        "--import --require -r --loader --experimental-loader --conditions -C --test-global-setup",
        "--experimental-strip --experimental-transform --experimental-test-module --experimental-vm --expose",
    );
    Ok(node_plan(call, request)?.map(|mut plan| {
        let typescript = if node_modules::find(request, &plan.tools, "tsx").is_some() {
            "--import tsx"
        } else if !has_extension(&request.tests.path, &TYPESCRIPT) || !options.is_empty() {
            ""
        } else if node_modules::find(request, &plan.tools, "ts-node").is_some() {
            "--require ts-node/register"
        } else {
            "--experimental-strip-types"
        };
        plan.run.extend(words(typescript).chain(options));
        plan
    }))
}
