//! Finds out where a test could be run, before a model is paid to write one.

use anyhow::Result;

use super::nearby::{family, nearby_tests};
use super::outcome::{Blame, Reading};
use super::runner::{Pick, Request, Runner, Tests};
use super::scratch::{Dirs, Layout};
use super::workbench::{Side, Workbench};
use crate::syntax::{FileKind, file_kind};

/// How many existing tests are tried for a file before giving up on it.
const TRIES: usize = 2;

impl Workbench {
    /// Returns those of `paths` that a test could be run for: there is a sandbox and a runner, and
    /// the project's own tests near the file, if it has any, can start.
    pub fn testable(&mut self, paths: &[&str], base: &str, head: &str) -> Result<Vec<String>> {
        let mut testable = Vec::new();
        if self.ready().is_err() {
            return Ok(testable);
        }
        let sides = self.sides(base, head)?;
        let mut changed = sides.changed.iter().map(String::as_str);
        let some_code = changed.find(|path| file_kind(path) == FileKind::Source);
        let mut tried = Tried::default();
        for &path in paths {
            // A template or a query is tested through the code that uses it.
            let code = some_code
                .filter(|_| file_kind(path) == FileKind::Other)
                .unwrap_or(path);
            let tests = nearby_tests(&sides.head, code, "")?;
            let mut can = tests.is_empty() && self.has_runner(code, &sides.head)?;
            for test in tests.iter().take(TRIES) {
                can = can
                    || self.starts(test, Side::Head, &sides.head, &mut tried)?
                    || self.starts(test, Side::Base, &sides.base, &mut tried)?;
            }
            testable.extend(can.then(|| path.to_owned()));
        }
        Ok(testable)
    }

    /// Returns true if a runner is installed for tests of the source file at `path`.
    fn has_runner(&self, path: &str, layout: &Layout) -> Result<bool> {
        let Ok(runner) = Runner::for_path(&self.settings, layout, path, None)? else {
            return Ok(false);
        };
        let request = Request {
            layout,
            installed: &self.installed,
            dirs: &Dirs::default(),
            tests: &Tests::existing(path, Pick::File),
        };
        Ok(runner.readiness(&request)?.is_ok())
    }

    /// Returns true if the tests in `path` get as far as running.
    fn starts(
        &mut self,
        path: &str,
        side: Side,
        layout: &Layout,
        tried: &mut Tried,
    ) -> Result<bool> {
        let Some(text) = layout.text(path)? else {
            return Ok(false);
        };
        let Ok(runner) = Runner::for_file(&self.settings, layout, path, &text)? else {
            return Ok(false);
        };
        if tried.working.iter().any(|own| own == family(path)) {
            return Ok(true);
        }
        if tried.failed.contains(&(path.to_owned(), side)) {
            return Ok(false);
        }
        let (tests, timeout) = (Tests::existing(path, Pick::File), self.settings.timeout());
        let attempt = self.attempt(side, layout.clone(), &runner, &tests, timeout)?;
        if matches!(
            attempt.reading,
            Reading::NotRun(_) | Reading::Unbuilt(Blame::Project, _)
        ) {
            tried.failed.push((path.to_owned(), side));
            return Ok(false);
        }
        tried.working.push(family(path).to_owned());
        Ok(true)
    }
}

#[derive(Default)]
struct Tried {
    /// The families of files in which some test has started.
    working: Vec<String>,
    failed: Vec<(String, Side)>,
}
