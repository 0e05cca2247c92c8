//! AVA, which reports in TAP.

use anyhow::Result;

use super::script::Call;
use super::{node_plan, placeholder};
use crate::prove::outcome::{Reading, Status};
use crate::prove::runner::{
    Pick, Planned, Printed, Request, TestRunner, Tests, diagnosis, node_modules, plain_text, words,
};

#[derive(Debug)]
pub struct Ava(pub Call);

impl TestRunner for Ava {
    fn name(&self) -> &str {
        "ava"
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let tests = request.tests;
        Ok(node_plan(&self.0, request)?.and_then(|mut plan| {
            if node_modules::find(request, &plan.tools, "ava").is_none() {
                return Err(super::not_in_node_modules("ava"));
            }
            // The name of its program's file changes between versions, and that of its link does not.
            plan.run = words("ava --tap --no-fail-fast").collect();
            plan.run
                .extend(self.0.options("--config --timeout -T", "--serial"));
            for title in tests.names() {
                let pattern = placeholder().replace_all(title, "*");
                plan.run.push(format!("--match=*{pattern}*"));
            }
            if tests.pick != Pick::Suite {
                plan.run.push(tests.path_from(&plan.cwd));
            }
            Ok(plan)
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let mut cases = plain_text::named_cases(&printed.stdout);
        for case in cases.iter_mut().filter(|c| c.status == Status::Failed) {
            case.status = diagnosis::status(&case.output, tests);
        }
        printed.with_crash(cases, &printed.all())
    }
}
