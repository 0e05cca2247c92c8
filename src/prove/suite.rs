//! Runs the project's own tests on a commit, with some of its files changed.

use anyhow::{Result, bail};

use super::outcome::{Reading, Run};
use super::runner::{Pick, Runner, Tests};
use super::scratch::{Item, Layout};
use super::workbench::{Attempt, Side, Workbench};
use crate::sys::text::one_line;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub path: String,
    /// `None` deletes the file.
    pub content: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Copy)]
pub enum Selection<'a> {
    /// The whole suite of each project that one of these paths belongs to.
    Covering(&'a [String]),
    File {
        path: &'a str,
        name: Option<&'a str>,
    },
}

impl Workbench {
    pub fn run_suite(
        &mut self,
        commit: &str,
        overlay: &[Edit],
        selection: &Selection,
    ) -> Result<Run> {
        let layout = edited(&*self.layout(commit)?, overlay)?;
        let runs = match self.select(&layout, selection)? {
            Ok(runs) => runs,
            Err(reading) => return Ok(self.summary(&reading.into())),
        };
        let mut total = Attempt::from(Reading::Ran(Vec::new()));
        for (runner, tests) in runs {
            let timeout = self.suite_timeout(&tests);
            let attempt = self.attempt(Side::Head, layout.clone(), &runner, &tests, timeout)?;
            total.elapsed += attempt.elapsed;
            total.runner = total.runner.or(attempt.runner);
            match (&mut total.reading, attempt.reading) {
                (Reading::Ran(all), Reading::Ran(cases)) => all.extend(cases),
                (_, unfinished) => {
                    return Ok(self.summary(&Attempt {
                        reading: unfinished,
                        ..total
                    }));
                }
            }
        }
        Ok(self.summary(&total))
    }

    fn select(
        &self,
        layout: &Layout,
        selection: &Selection,
    ) -> Result<Result<Vec<(Runner, Tests)>, Reading>> {
        match *selection {
            Selection::File { path, name } => {
                let Some(text) = layout.text(path)? else {
                    return Ok(Err(Reading::Ran(Vec::new())));
                };
                let pick = name.map_or(Pick::File, |name| Pick::Named(vec![name.to_owned()]));
                let runner = Runner::for_file(&self.settings, layout, path, &text)?;
                Ok(runner
                    .map(|runner| vec![(runner, Tests::existing(path, pick))])
                    .map_err(Reading::NotRun))
            }
            Selection::Covering(paths) => {
                let suites = Runner::for_suites(&self.settings, layout, paths)?;
                if suites.is_empty() {
                    let reason = "no test runner was found for these files; set `suite` under [prove] in .gainsay.toml";
                    return Ok(Err(Reading::NotRun(reason.to_owned())));
                }
                Ok(Ok(suites
                    .into_iter()
                    .map(|(runner, path)| (runner, Tests::existing(&path, Pick::Suite)))
                    .collect()))
            }
        }
    }
}

fn edited(layout: &Layout, overlay: &[Edit]) -> Result<Layout> {
    let mut layout = layout.clone();
    for edit in overlay.iter().filter(|edit| edit.content.is_none()) {
        layout.remove(&edit.path);
    }
    for Edit { path, content } in overlay {
        let Some(content) = content else { continue };
        if !layout.has_room_for(path.as_bytes()) {
            bail!("{} cannot be a file in the scratch copy", one_line(path));
        }
        layout.put(path, Item::file(content));
    }
    Ok(layout)
}
