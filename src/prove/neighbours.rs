//! Asks the project's own tests whether a finding's test expects the right thing.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::nearby::Search;
use super::outcome::{Reading, Status};
use super::proof::Inquiry;
use super::repair::Objection;
use super::replay::overlaid;
use super::runner::{Pick, Runner, Tests};
use super::scratch::Layout;
use super::sides::{Sides, words};
use super::suite::Edit;
use super::verdict;
use super::workbench::{OUT_OF_TIME, Side, Workbench};
use crate::syntax::{FileKind, Language, Source, file_kind};
use crate::sys::repo_path::parent;
use crate::sys::text::{one_line, shorten};

/// How many nearby test files are always run, and how many at most.
const CLOSEST: usize = 3;
const MOST_NEARBY: usize = 40;
/// Each run checks every file of the copy, so a larger project gets fewer.
const FILES_FOR_NEARBY: usize = 40_000;
/// Once this has gone on nearby tests, those further off are not run.
const TIME_FOR_NEARBY: Duration = Duration::from_secs(10);

/// The tests of one file that pass without a repair and not with it.
struct Broken {
    /// Never empty.
    names: Vec<String>,
    reading: Reading,
}

impl Workbench {
    /// Objects if the repair turns red a nearby test that is older than the change. One that the
    /// change wrote may pin the bug, so it is only a caveat, as it is when none can pass here.
    pub(super) fn ask_neighbours(
        &mut self,
        inquiry: &Inquiry,
        edits: &[Edit],
    ) -> Result<Result<Option<String>, Objection>> {
        let (started, sides) = (Instant::now(), &inquiry.sides);
        let mut disputing = None;
        let edited = edits.iter().map(|edit| &*edit.path);
        let paths = nearby(inquiry, &sides.head, edited)?;
        let changed = Vec::from_iter(paths.iter().filter(|p| sides.touches(p)).take(CLOSEST));
        let mut has_witness = paths.is_empty();
        for (done, path) in paths.iter().enumerate() {
            if done >= CLOSEST && started.elapsed() > TIME_FOR_NEARBY && !changed.contains(&path) {
                continue;
            }
            let mut broken = self.broken_by(edits, path, &sides.head)?;
            has_witness |= !self.is_never_green(path, &sides.head);
            if let Some(any) = &broken {
                disputing.get_or_insert(shown(path, &any.names[0]));
                if let Some(older) = with_tests_from_base(path, sides) {
                    broken = self.broken_by(edits, path, &older)?;
                }
            }
            if self.remaining().is_zero() {
                let reason = format!("the tests near its repair were not run ({OUT_OF_TIME})");
                return Ok(Err(reason.into()));
            }
            let Some(Broken { names, reading }) = broken else {
                continue;
            };
            let touched = touched_tests(path, sides)?;
            let is_older =
                |name: &&String| !words(name).last().is_some_and(|own| touched.contains(own));
            if let Some(name) = names.iter().find(is_older) {
                let reason = format!(
                    "its repair breaks an existing test ({}), so the claim may expect the wrong thing",
                    shown(path, name)
                );
                let output = self.output_of(reading);
                return Ok(Err(Objection {
                    output,
                    ..reason.into()
                }));
            }
        }
        Ok(Ok(match disputing {
            Some(test) => Some(format!(
                "the repair breaks a test that the change wrote ({test}), so one of the two tests is wrong"
            )),
            None => (!has_witness)
                .then(|| "no nearby test passes here, so none has checked the repair".to_owned()),
        }))
    }

    /// Names a nearby test that the change wrote and that fails on base. The change then means to
    /// alter what that code does, and a pass on base does not show what is right.
    pub(super) fn test_that_rejects_base(&mut self, inquiry: &Inquiry) -> Result<Option<String>> {
        let sides = &inquiry.sides;
        let mut old_code = Layout::clone(&sides.base);
        for path in &sides.changed {
            if matches!(file_kind(path), FileKind::Test | FileKind::TestSupport) {
                take_from(&sides.head, path, &mut old_code);
            }
        }
        for path in &changed_tests(inquiry, &sides.head)? {
            let failed = self.run_file(Side::Base, path, &old_code)?.failed();
            if failed.is_empty() {
                continue;
            }
            let on_head = self.run_file(Side::Head, path, &sides.head)?;
            let passed = on_head.names(|status| status == Status::Passed);
            if let Some(name) = failed.iter().find(|name| passed.contains(name)) {
                return Ok(Some(shown(path, name)));
            }
        }
        Ok(None)
    }

    /// Names a nearby test file that the change rewrote, and whose old version does not build on
    /// head. The change then means to take away what that version calls.
    pub(super) fn test_that_was_moved_on(&mut self, inquiry: &Inquiry) -> Result<Option<String>> {
        let sides = &inquiry.sides;
        for path in changed_tests(inquiry, &sides.base)? {
            if let Some(older) = with_tests_from_base(&path, sides)
                && self.run_file(Side::Head, &path, &older)?.lacks_a_name()
            {
                return Ok(Some(one_line(&path)));
            }
        }
        Ok(None)
    }

    /// Returns true if the file is missing, or was seen to have no test that passes.
    fn is_never_green(&self, path: &str, code: &Layout) -> bool {
        version_of(path, code).is_none_or(|key| self.never_green.contains(&key))
    }

    fn broken_by(&mut self, edits: &[Edit], path: &str, code: &Layout) -> Result<Option<Broken>> {
        if self.is_never_green(path, code) {
            return Ok(None);
        }
        let repaired = overlaid(code, edits);
        let after = self.run_file(Side::Head, path, &repaired)?;
        if verdict::is_pass(&after) {
            return Ok(None);
        }
        let before = self.run_file(Side::Head, path, code)?;
        if before.names(|status| status == Status::Passed).is_empty() {
            self.never_green.extend(version_of(path, code));
        }
        let mut names = turned_red(&before, &after);
        if names.is_empty() {
            return Ok(None);
        }
        // A flaky neighbour must not cost a true finding its proof.
        let reading = self.run_file(Side::Head, path, &repaired)?;
        let still = turned_red(&before, &reading);
        names.retain(|name| still.contains(name));
        Ok((!names.is_empty()).then_some(Broken { names, reading }))
    }

    fn run_file(&mut self, side: Side, path: &str, layout: &Layout) -> Result<Reading> {
        let Some(text) = layout.text(path)? else {
            return Ok(Reading::Ran(Vec::new()));
        };
        let runner = match Runner::for_file(&self.settings, layout, path, &text)? {
            Ok(runner) => runner,
            Err(reason) => return Ok(Reading::NotRun(reason)),
        };
        let (tests, timeout) = (Tests::existing(path, Pick::File), self.settings.timeout());
        let attempt = self.attempt(side, layout.clone(), &runner, &tests, timeout)?;
        Ok(attempt.reading)
    }
}

fn version_of(path: &str, code: &Layout) -> Option<(String, String)> {
    Some((path.to_owned(), code.get(path)?.id.clone()))
}

fn shown(path: &str, test: &str) -> String {
    let (path, test) = (one_line(path), one_line(&shorten(test, 100)));
    match is_rust(&path) {
        true => format!("{test}, run with {path}"),
        false => format!("{path}: {test}"),
    }
}

fn is_rust(path: &str) -> bool {
    Language::of(path) == Some(Language::Rust)
}

fn take_from(source: &Layout, path: &str, layout: &mut Layout) {
    match source.get(path) {
        Some(item) => layout.put(path, item.clone()),
        None => layout.remove(path),
    }
}

/// The few test files of `layout` that the change touches and that are nearest to the cited code.
fn changed_tests(inquiry: &Inquiry, layout: &Layout) -> Result<Vec<String>> {
    let cited = inquiry.evidence.cited.iter().map(|at| &*at.path);
    let mut paths = nearby(inquiry, layout, cited)?;
    paths.retain(|path| file_kind(path) == FileKind::Test && inquiry.sides.touches(path));
    paths.truncate(CLOSEST);
    Ok(paths)
}

/// The test files of `layout` that are nearest to `sources`, each source's nearest first.
fn nearby<'a>(
    inquiry: &Inquiry,
    layout: &Layout,
    sources: impl Iterator<Item = &'a str>,
) -> Result<Vec<String>> {
    let job = &inquiry.job;
    let most = (FILES_FOR_NEARBY / layout.items().len().max(1)).clamp(CLOSEST, MOST_NEARBY);
    let mut topic = job.snippet.code.clone();
    for at in &inquiry.evidence.cited {
        topic += &at.excerpt.marked();
    }
    let mut ranked = Vec::new();
    for source in sources {
        let search = Search {
            source,
            hint: &job.snippet.path,
            topic: &topic,
            most,
        };
        ranked.extend(search.run(layout)?.into_iter().enumerate());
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

/// Head, with base's version of the test files that run when `path` does. `None` if the change
/// touches none of them.
fn with_tests_from_base(path: &str, sides: &Sides) -> Option<Layout> {
    let mut older = None;
    for changed in &sides.changed {
        let same_package = changed.ends_with(".go") && parent(changed) == parent(path);
        if file_kind(changed) == FileKind::Test && (changed == path || same_package) {
            let layout = older.get_or_insert_with(|| Layout::clone(&sides.head));
            take_from(&sides.base, changed, layout);
        }
    }
    older
}

/// The tests that the change wrote or edited, and that run with `path` though base's version of
/// them cannot: those inside a source file, and those elsewhere in Rust, where a whole target runs.
fn touched_tests(path: &str, sides: &Sides) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    for changed in &sides.changed {
        let runs_too = match changed == path {
            true => file_kind(path) == FileKind::Source,
            false => is_rust(changed) && is_rust(path),
        };
        if !runs_too {
            continue;
        }
        let old = sides.base.text(changed)?.unwrap_or_default();
        if let Some(source) = Source::parse(changed, sides.head.text(changed)?.unwrap_or_default())
        {
            for test in source.tests() {
                if !old.contains(&source.text()[test.bytes.clone()]) {
                    names.insert(test.name.clone());
                }
            }
        }
    }
    Ok(names)
}
