//! vitest.

use anyhow::Result;

use super::script::Call;
use super::{name_pattern, package_plan};
use crate::prove::outcome::{Case, Reading};
use crate::prove::runner::{
    Pick, Planned, Printed, Request, TestRunner, Tests, junit, text, words,
};
use crate::sys::repo_path::file_name;

#[derive(Debug)]
pub struct Vitest(pub Call);

impl TestRunner for Vitest {
    fn name(&self) -> &str {
        "vitest"
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request { tests, dirs, .. } = *request;
        Ok(
            package_plan(&self.0, "vitest.mjs", request)?.map(|mut plan| {
                plan.run.extend(words(
                    "run --reporter=junit --coverage.enabled=false --passWithNoTests --bail=0",
                ));
                plan.run.extend(self.0.options(
                    "--config -c --root -r --dir --environment --pool --mode --testTimeout",
                    "--globals --dom",
                ));
                plan.run
                    .push(format!("--outputFile={}", text(&dirs.results())));
                if let Some(pattern) = name_pattern(tests.names()) {
                    plan.run.push(format!("--testNamePattern={pattern}"));
                }
                if tests.pick != Pick::Suite {
                    plan.run.push(text(&dirs.tree.join(&tests.path)));
                }
                plan
            }),
        )
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let Some(entries) = junit::entries(&printed.results) else {
            return printed.failed_to_build(tests);
        };
        let mut cases = Vec::new();
        for entry in entries {
            // vitest takes a path for a filter, so `a.test.tsx` runs along with `a.test.ts`.
            let is_other = file_name(&entry.class)
                .strip_prefix(file_name(&tests.path))
                .is_some_and(|more| !more.is_empty());
            let is_file = entry.name == entry.class;
            if tests.pick == Pick::Suite || !is_other {
                let name = if is_file { Case::LOADING } else { &entry.name };
                let case = entry.case(tests.label(&entry.class, name), tests);
                cases.extend(case.filter(|_| !is_file || entry.error.is_some()));
            }
        }
        printed.with_crash(cases, &printed.all())
    }
}
