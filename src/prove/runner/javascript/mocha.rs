//! mocha.

use anyhow::Result;
use lazy_regex::regex;

use super::script::Call;
use super::{name_pattern, package_plan};
use crate::prove::outcome::Reading;
use crate::prove::runner::{
    Pick, Planned, Printed, Request, TestRunner, Tests, junit, text, words,
};

const VALUED: &str = "--require -r --import --loader --file --config --package --ui -u --timeout -t \
    --extension --node-option -n --globals --global --conditions";
const FLAGS: &str = "--check-leaks --expose --experimental --no-experimental --delay --async-only";

#[derive(Debug)]
pub struct Mocha(pub Call);

impl TestRunner for Mocha {
    fn name(&self) -> &str {
        "mocha"
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request { tests, dirs, .. } = *request;
        // Node finds `bin/mocha.js` by this name too.
        Ok(
            package_plan(&self.0, "bin/mocha", request)?.map(|mut plan| {
                let run = &mut plan.run;
                if tests.pick == Pick::Suite {
                    run.extend(self.0.arguments_but("--reporter -R --reporter-option -O"));
                } else {
                    run.extend(self.0.options(VALUED, FLAGS));
                    // mocha adds the files that its settings list to the one that it is given.
                    let file = text(&dirs.tree.join(&tests.path));
                    let literal = regex!(r"[*?(){}\[\]]").replace_all(&file, "[$0]");
                    run.extend([format!("--ignore=!{literal}"), file.clone()]);
                }
                run.extend(words("--reporter=xunit --exit --no-bail --no-watch"));
                run.push(format!(
                    "--reporter-option=output={}",
                    text(&dirs.results())
                ));
                if let Some(pattern) = name_pattern(tests.names()) {
                    run.push(format!("--grep={pattern}"));
                }
                plan
            }),
        )
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        match junit::cases(&printed.results, tests) {
            Some(cases) => printed.with_crash(cases, &printed.all()),
            None if printed.succeeded() => Reading::Ran(Vec::new()),
            None => printed.failed_to_load(tests),
        }
    }
}
