//! Tries a finding's repair in the scratch copy: it must edit only the project's own code, make the
//! test pass, and leave the tests around it green.

use std::collections::HashSet;

use anyhow::Result;
use lazy_regex::regex_is_match;

use super::outcome::{Case, Reading};
use super::proof::Inquiry;
use super::replay::overlaid;
use super::sides::words;
use super::suite::Edit;
use super::verdict;
use super::workbench::{Side, Workbench};
use crate::syntax::{FileKind, Source, file_kind};
use crate::sys::repo_path::file_name;
use crate::sys::text::{decode, one_line};

/// Why a repair is not verified.
pub(super) struct Objection {
    /// Worded to follow "but".
    pub reason: String,
    pub output: Option<String>,
    /// It was tried and the test still failed, so the finding does not explain the failure.
    pub leaves_red: bool,
}

impl<T: Into<String>> From<T> for Objection {
    fn from(reason: T) -> Self {
        Self {
            reason: reason.into(),
            output: None,
            leaves_red: false,
        }
    }
}

impl Workbench {
    /// Verifies the repair, or says what is wrong with it. A verified one may come with a
    /// caveat about the project's own tests.
    pub(super) fn try_repair(
        &mut self,
        inquiry: &Inquiry,
    ) -> Result<Result<Option<String>, Objection>> {
        let edits = match &inquiry.evidence.repair {
            None => return Ok(Err("no repair came with it".into())),
            Some(Err(why)) => return Ok(Err(format!("its repair does not apply ({why})").into())),
            Some(Ok(edits)) => edits,
        };
        if let Some(reason) = self.forbidden(inquiry, edits)? {
            return Ok(Err(reason.into()));
        }
        let Inquiry { job, sides, .. } = inquiry;
        let trial = self.trial(job, Side::Head, &overlaid(&sides.head, edits))?;
        let passes = |reading: &Reading| {
            verdict::is_pass(reading)
                && verdict::clears(reading, inquiry.on_head.reading(), job.runner.picks_tests())
        };
        let red = match passes(trial.reading()) {
            true => self.dissent_from_pass(&trial, inquiry.repeats, passes)?,
            false => Some(trial.reading().clone()),
        };
        if let Some(red) = red {
            let reason = match &red {
                Reading::NotRun(why) => format!("its repair was not tried ({why})"),
                _ => "it does not pass with its repair".to_owned(),
            };
            return Ok(Err(Objection {
                reason,
                leaves_red: !red.failed().is_empty(),
                output: self.output_of(red),
            }));
        }
        if inquiry.hangs(self) && trial.attempt.elapsed * 2 > self.settings.timeout() {
            return Ok(Err("it is slow with its repair too".into()));
        }
        self.ask_neighbours(inquiry, edits)
    }

    /// Says why the edits may not count as a repair, if they may not.
    fn forbidden(&self, inquiry: &Inquiry, edits: &[Edit]) -> Result<Option<String>> {
        let is_cited = |path: &str| inquiry.evidence.cited.iter().any(|at| at.path == path);
        let command = self.settings.command.as_deref().unwrap_or_default();
        for Edit { path, content } in edits {
            let shown = one_line(path);
            let mut old = inquiry.sides.head.text(path)?;
            // A new file could stand in for a missing dependency, or set the runner up. One that
            // the change deleted may come back, unless the user still has it outside git.
            if old.is_none() && self.installed.untracked(path).is_none() {
                old = inquiry.sides.base.text(path)?;
            }
            let (Some(old), Some(new)) = (old, content) else {
                return Ok(Some(format!("its repair adds or removes a file, {shown}")));
            };
            let new = decode(new);
            let kind = file_kind(path);
            let what = if matches!(kind, FileKind::Test | FileKind::TestSupport)
                || test_code(path, &old) != test_code(path, &new)
            {
                "a test or a fixture"
            } else if is_runner_setting(path) || is_started_by(command, path) {
                "the set-up of the tests"
            } else if kind != FileKind::Source && !is_cited(path) {
                "a file that is not code"
            } else if let Some(name) = private_name(inquiry, path, &old, &new) {
                return Ok(Some(format!(
                    "it imports `{name}`, which only its repair exports"
                )));
            } else if let Some(name) = invented_name(inquiry, path, old, new) {
                return Ok(Some(format!(
                    "it uses `{name}`, which only its repair defines"
                )));
            } else {
                continue;
            };
            return Ok(Some(format!("its repair edits {what}, {shown}")));
        }
        let edits_cited = edits.iter().any(|edit| is_cited(&edit.path));
        Ok((!edits_cited).then(|| "its repair does not edit the cited file".to_owned()))
    }
}

/// The parts of a source file that only tests are built with.
fn test_code(path: &str, text: &str) -> Vec<String> {
    let Some(source) = Source::parse(path, text) else {
        return Vec::new();
    };
    let parts = source.definitions().iter().filter(|part| part.for_tests);
    parts
        .map(|part| text[part.bytes.clone()].to_owned())
        .collect()
}

/// A name that the test uses and that the repair brings into being. Such a test fails because its
/// author made the name up.
fn invented_name(inquiry: &Inquiry, path: &str, old: String, new: String) -> Option<String> {
    if matches!(inquiry.on_head.reading(), Reading::Unbuilt(..)) {
        // It passed on base, so the name is one that the change took away.
        return None;
    }
    let output = inquiry.on_head.reading().output();
    let source = Source::parse(path, new)?;
    let defined = source.definitions().iter().filter(|d| d.is_nameable());
    let mut names = defined.map(|definition| &definition.name);
    let invented = names.find(|name| {
        let is_in = |text: &str| words(text).any(|word| word == *name);
        !is_in(&old) && is_in(&inquiry.job.snippet.code) && is_in(&output)
    })?;
    let on_base = inquiry.sides.base.text(path).ok().flatten();
    let was_removed = words(&on_base.unwrap_or_default()).any(|word| word == invented);
    (!was_removed).then(|| invented.clone())
}

/// A name that the test's file could not load for, with no code of `path` having run, and that the
/// repair writes a new line about. Such a test fails because it imports what is not exported.
fn private_name(inquiry: &Inquiry, path: &str, old: &str, new: &str) -> Option<String> {
    let reading = inquiry.on_head.reading();
    let (output, file) = (reading.output(), file_name(path));
    let frames = [format!("{file}:"), format!("{file}\", line")];
    let never_loaded = |name: &String| name.ends_with(Case::LOADING);
    if !reading.failed().iter().any(never_loaded) || frames.iter().any(|at| output.contains(at)) {
        return None;
    }
    let on_base = inquiry.sides.base.text(path).ok().flatten();
    let on_base = on_base.unwrap_or_default();
    let known: HashSet<&str> = old.lines().chain(on_base.lines()).collect();
    let written = new.lines().filter(|line| !known.contains(line));
    let name = written.flat_map(words).find(|name| {
        output.contains(&format!("'{name}'"))
            && words(&inquiry.job.snippet.code).any(|word| word == *name)
    });
    name.map(str::to_owned)
}

/// Returns true for a file that says how a project is built, or how its tests are run.
fn is_runner_setting(path: &str) -> bool {
    regex_is_match!(
        r"(?ix)^(
            \..*
          | (vite|vitest|jest|babel|karma|playwright|cypress|ava|tsup|webpack|rollup)[.-].*
          | (setup[._-]?tests?|tests?[._-]?(setup|settings)|settings[._-]?tests?|sitecustomize)\..*
          | (setup|noxfile|manage|runtests)\.py | build\.rs | (ts|js)config.*\.json | package\.json
          | (pyproject|cargo|pytest)\.toml | (tox|pytest)\.ini | setup\.cfg | go\.(mod|work)
          | pom\.xml | .*\.gradle(\.kts)? | cmakelists\.txt | .*\.cmake | makefile | (rake|gem)file
        )$",
        file_name(path)
    )
}

/// Returns true if `[prove] command` names the file.
fn is_started_by(command: &str, path: &str) -> bool {
    let mut arguments = command.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c));
    arguments.any(|argument| argument.trim_start_matches("./") == path)
}
