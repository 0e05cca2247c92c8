//! minitest, Rails' tests among them. It has no JUnit reporter, so a driver adds one.

use anyhow::Result;

use super::ruby_plan;
use crate::prove::outcome::Reading;
use crate::prove::runner::{
    Pick, Planned, Printed, Request, TestRunner, Tests, junit, not_installed, plain_text, text,
};
use crate::prove::scratch::Item;

#[derive(Debug)]
pub struct Minitest;

impl TestRunner for Minitest {
    fn name(&self) -> &str {
        "minitest"
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request { tests, dirs, .. } = *request;
        let Some(mut plan) = ruby_plan(request) else {
            return not_installed("ruby");
        };
        let file = match tests.pick {
            Pick::Suite => String::new(),
            _ => text(&dirs.tree.join(&tests.path)),
        };
        let (first, last) = match &tests.pick {
            Pick::Lines(lines) => (*lines.start(), *lines.end()),
            _ => (0, 0),
        };
        let driver = Item::file(include_str!("minitest_driver.rb"));
        plan.tools.helpers.put("minitest_driver.rb", driver);
        plan.run.extend([
            "-Itest".to_owned(),
            "-Ispec".to_owned(),
            text(&dirs.tmp.join("minitest_driver.rb")),
            text(&dirs.results()),
            file,
            first.to_string(),
            last.to_string(),
        ]);
        plan.run.extend_from_slice(tests.names());
        Ok(Ok(plan))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        match junit::cases(&printed.results, tests) {
            Some(cases) => printed.with_crash(cases, &printed.all()),
            // The file did not load, or checks things without minitest.
            None => plain_text::read(printed, tests),
        }
    }
}
