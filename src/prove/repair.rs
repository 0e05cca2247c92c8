//! Tries a finding's repair in the scratch copy: it must edit only the project's own code, make the
//! test pass, and leave the tests around it green.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use lazy_regex::regex_is_match;

use super::nearby::Search;
use super::outcome::{Case, Reading, Status};
use super::proof::Inquiry;
use super::replay::overlaid;
use super::runner::{Pick, Runner, Tests};
use super::scratch::Layout;
use super::sides::{Sides, words};
use super::suite::Edit;
use super::verdict;
use super::workbench::{Side, Workbench};
use crate::syntax::{FileKind, Source, file_kind};
use crate::sys::repo_path::{file_name, parent};
use crate::sys::text::{decode, one_line, shorten};

/// How many nearby test files are always run, and how many at most.
const CLOSEST: usize = 3;
const MOST_NEARBY: usize = 40;
/// Each run checks every file of the copy, so a larger project gets fewer.
const FILES_FOR_NEARBY: usize = 40_000;
/// Once this has gone on nearby tests, those further off are not run.
const TIME_FOR_NEARBY: Duration = Duration::from_secs(10);

/// Why a repair is not verified.
pub(super) struct Objection {
    /// Worded to follow "but".
    pub reason: String,
    pub output: Option<String>,
}

impl<T: Into<String>> From<T> for Objection {
    fn from(reason: T) -> Self {
        Self {
            reason: reason.into(),
            output: None,
        }
    }
}

impl Workbench {
    /// Verifies the repair, or says what is wrong with it. It uses head's copy.
    pub(super) fn try_repair(&mut self, inquiry: &Inquiry) -> Result<Result<(), Objection>> {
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
            let output = self.output_of(red);
            return Ok(Err(Objection { reason, output }));
        }
        if inquiry.hangs(self) && trial.attempt.elapsed * 2 > self.settings.timeout() {
            return Ok(Err("it is slow with its repair too".into()));
        }
        let started = Instant::now();
        for (done, path) in nearby(inquiry, edits)?.into_iter().enumerate() {
            if done >= CLOSEST && started.elapsed() > TIME_FOR_NEARBY {
                break;
            }
            if let Some(objection) = self.turns_red(&path, sides, edits)? {
                return Ok(Err(objection));
            }
        }
        Ok(Ok(()))
    }

    /// Says why the edits may not count as a repair, if they may not.
    fn forbidden(&self, inquiry: &Inquiry, edits: &[Edit]) -> Result<Option<String>> {
        let is_cited = |path: &str| inquiry.evidence.cited.iter().any(|at| at.path == path);
        let command = self.settings.command.as_deref().unwrap_or_default();
        for Edit { path, content } in edits {
            let shown = one_line(path);
            // A new file could stand in for a missing dependency, or set the runner up.
            let (Some(old), Some(new)) = (inquiry.sides.head.text(path)?, content) else {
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

    /// Objects if a test in `path` passes on head and not with the repair. The file is run as base
    /// has it, since a test that the change wrote may pin the bug.
    fn turns_red(
        &mut self,
        path: &str,
        sides: &Sides,
        edits: &[Edit],
    ) -> Result<Option<Objection>> {
        let unrepaired = with_tests_from_base(path, sides);
        let Some(text) = unrepaired.text(path)? else {
            return Ok(None);
        };
        let Ok(runner) = Runner::for_file(&self.settings, &unrepaired, path, &text)? else {
            return Ok(None);
        };
        let repaired = overlaid(&unrepaired, edits);
        let after = self.run_file(path, &runner, &repaired)?;
        if verdict::is_pass(&after) {
            return Ok(None);
        }
        let before = self.run_file(path, &runner, &unrepaired)?;
        if let Reading::NotRun(why) = &before
            && self.remaining().is_zero()
        {
            let reason = format!("the tests near its repair were not run ({why})");
            return Ok(Some(reason.into()));
        }
        let mut broken = turned_red(&before, &after);
        let touched = touched_inline_tests(path, sides)?;
        broken.retain(|name| !words(name).last().is_some_and(|own| touched.contains(own)));
        if broken.is_empty() {
            return Ok(None);
        }
        // A flaky neighbour must not cost a true finding its proof.
        let again = self.run_file(path, &runner, &repaired)?;
        let still = turned_red(&before, &again);
        let Some(name) = broken.iter().find(|name| still.contains(name)) else {
            return Ok(None);
        };
        Ok(Some(Objection {
            reason: format!(
                "its repair breaks an existing test ({}: {}), so the claim may expect the wrong thing",
                one_line(path),
                one_line(&shorten(name, 100))
            ),
            output: self.output_of(again),
        }))
    }

    fn run_file(&mut self, path: &str, runner: &Runner, layout: &Layout) -> Result<Reading> {
        let (tests, timeout) = (Tests::existing(path, Pick::File), self.settings.timeout());
        let attempt = self.attempt(Side::Head, layout.clone(), runner, &tests, timeout)?;
        Ok(attempt.reading)
    }
}

/// The existing test files nearest to the edited ones, each file's nearest first.
fn nearby(inquiry: &Inquiry, edits: &[Edit]) -> Result<Vec<String>> {
    let Inquiry { job, sides, .. } = inquiry;
    let most = (FILES_FOR_NEARBY / sides.head.items().len().max(1)).clamp(CLOSEST, MOST_NEARBY);
    let mut topic = job.snippet.code.clone();
    for at in &inquiry.evidence.cited {
        topic += &at.excerpt.marked();
    }
    let mut ranked = Vec::new();
    for edit in edits {
        let search = Search {
            source: &edit.path,
            hint: &job.snippet.path,
            topic: &topic,
            most,
        };
        ranked.extend(search.run(&sides.head)?.into_iter().enumerate());
    }
    ranked.sort();
    let mut paths = Vec::new();
    for (_, path) in ranked {
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// The tests that passed in `before` and failed, or could not run at all, in `after`.
fn turned_red(before: &Reading, after: &Reading) -> Vec<String> {
    let mut green = before.names(|status| status == Status::Passed);
    let was_red = before.names(|status| status != Status::Passed);
    let still_green = after.names(|status| status == Status::Passed);
    let is_red = after.names(|status| status != Status::Passed);
    green.retain(|name| {
        !was_red.contains(name) && (is_red.contains(name) || !still_green.contains(name))
    });
    green
}

/// Head, with base's version of the test files that run when `path` does.
fn with_tests_from_base(path: &str, sides: &Sides) -> Layout {
    let mut layout = Layout::clone(&sides.head);
    for changed in &sides.changed {
        let same_package = changed.ends_with(".go") && parent(changed) == parent(path);
        if file_kind(changed) == FileKind::Test && (changed == path || same_package) {
            match sides.base.get(changed) {
                Some(item) => layout.put(changed, item.clone()),
                None => layout.remove(changed),
            }
        }
    }
    layout
}

/// The names of the tests that the change wrote or edited inside a source file.
fn touched_inline_tests(path: &str, sides: &Sides) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    if file_kind(path) != FileKind::Source {
        return Ok(names);
    }
    let old = sides.base.text(path)?.unwrap_or_default();
    if let Some(source) = Source::parse(path, sides.head.text(path)?.unwrap_or_default()) {
        for test in source.tests() {
            if !old.contains(&source.text()[test.bytes.clone()]) {
                names.insert(test.name.clone());
            }
        }
    }
    Ok(names)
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
