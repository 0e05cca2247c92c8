//! Catches ticks made from the shell, by comparing each plan before and after a command.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::agentm::Agentm;
use super::event::Reply;
use super::history::Before;
use super::journal::Journal;
use super::ledger::{Basis, Moment, Record, Ticked, Time};
use super::project::{self, HARNESS};
use super::shell::{self, Step};
use super::{Gate, attempt, effects, files, judge, wording};
use crate::plan::{self, Plan, Tick};
use crate::sys::repo_path;
use crate::sys::text::fingerprint;

/// How many of the files that only agentm could call plans are watched, the latest opened first.
const MOST_OPENED: usize = 200;
/// How many of a command line's words are tried as paths.
const MOST_MENTIONS: usize = 200;
const RUNNING: &str = "running";
const BACKGROUND: &str = "background";

/// Everything that may be a plan, as it stood before a command.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub line: String,
    pub cwd: PathBuf,
    pub moment: Moment,
    /// By path as found. `None` for a file that could not be read.
    plans: BTreeMap<String, Option<String>>,
    /// How many files had been opened. One opened while the command runs is not new to the world.
    opened: usize,
    git: Before,
}

/// Notes a markdown file the agent has opened: it may be a plan that only agentm knows of.
pub fn remember(gate: &Gate, path: &Path) -> Result<()> {
    if !files::is_markdown(path) {
        return Ok(());
    }
    opened(gate)?.append(&[files::text_of(path)], || gate.project.root())
}

fn opened(gate: &Gate) -> Result<Journal<String>> {
    Ok(Journal::at(gate.session.dir()?.join("opened.jsonl")))
}

fn opened_files(gate: &Gate) -> Vec<String> {
    opened(gate)
        .and_then(|journal| journal.read())
        .unwrap_or_default()
}

impl Snapshot {
    pub fn take(gate: &Gate, line: &str, steps: &[Step]) -> Self {
        let read = |path: PathBuf| {
            let text = files::read_plan(&path).transpose()?;
            Some((files::text_of(&path), text.ok()))
        };
        let opened = opened_files(gate);
        let plans = candidates(gate, gate.cwd, steps, &opened)
            .into_iter()
            .filter_map(read)
            .collect();
        Self {
            line: line.to_owned(),
            cwd: gate.cwd.to_owned(),
            moment: Moment {
                at: Time::now(),
                listing: None,
            },
            git: Before::note(gate.cwd, steps),
            opened: opened.len(),
            plans,
        }
    }

    pub fn has_plans(&self) -> bool {
        self.texts().any(plan::may_hold_box)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.plans.values().flatten().map(String::as_str)
    }

    /// Whether `path` is one of the files that may be plans.
    pub fn watches(&self, path: &Path) -> bool {
        let path = files::real(path);
        self.plans
            .keys()
            .any(|plan| files::real(plan.as_ref()) == path)
    }

    fn file(gate: &Gate, folder: &str, line: &str) -> Result<Journal<Self>> {
        // Another hook may rewrite the line before it runs, so the call's id is the better name.
        let line = if gate.call.is_empty() { line } else { "" };
        let name = fingerprint(&[gate.call, line]) + ".jsonl";
        Ok(Journal::at(gate.session.dir()?.join(folder).join(name)))
    }

    pub fn save(&self, gate: &Gate) -> Result<()> {
        let file = Self::file(gate, RUNNING, &self.line)?;
        file.append(std::slice::from_ref(self), || gate.project.root())
    }

    /// Takes the snapshot that was saved before this command.
    pub fn load(gate: &Gate, line: &str) -> Option<Self> {
        Self::take_from(&Self::file(gate, RUNNING, line).ok()?)
    }

    fn take_from(file: &Journal<Self>) -> Option<Self> {
        let snapshot = file.read().ok().and_then(|mut saved| saved.pop());
        let _ = fs::remove_file(&file.path);
        snapshot
    }
}

/// The files to watch, each under one name. Some may not exist.
fn candidates(gate: &Gate, cwd: &Path, steps: &[Step], opened: &[String]) -> Vec<PathBuf> {
    let mut found = gate.project.local_plans();
    let mentioned = mentions(cwd, steps);
    let entered = steps.iter().filter_map(|step| step.dir.as_deref());
    let entered: BTreeSet<&Path> = entered.take(MOST_MENTIONS).chain([cwd]).collect();
    for other in entered.iter().filter_map(|dir| gate.project.holding(dir)) {
        found.extend(other.local_plans());
    }
    let folders = entered
        .into_iter()
        .chain(mentioned.iter().map(PathBuf::as_path))
        .flat_map(Path::ancestors);
    found.extend(
        folders
            .collect::<BTreeSet<_>>()
            .into_iter()
            .flat_map(project::plans_in),
    );

    let mut seen = HashSet::new();
    let others = mentioned
        .into_iter()
        .chain(opened.iter().rev().map(PathBuf::from));
    let others = others.filter(|path| files::is_markdown(path) && seen.insert(path.clone()));
    let (shaped, others): (Vec<_>, Vec<_>) =
        others.partition(|path| project::home_by_shape(path).is_some());
    found.extend(shaped);
    let with_agentm = Agentm::find().is_some();
    let may_be_plan = |path: &PathBuf| {
        let other = gate.project.holding(path);
        let project = other.as_ref().unwrap_or(&gate.project);
        with_agentm || matches!(project.plan_by_glob(path), Ok(Some(_)))
    };
    found.extend(others.into_iter().take(MOST_OPENED).filter(may_be_plan));

    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(files::real(path)));
    found
}

/// The paths in a command line that could lead to a plan.
fn mentions(cwd: &Path, steps: &[Step]) -> Vec<PathBuf> {
    let in_step = |step: &Step| {
        let dir = step.dir.as_deref().unwrap_or(cwd);
        effects::plan_like_paths(step)
            .map(|part| repo_path::tidy(&dir.join(part)))
            .collect::<Vec<_>>()
    };
    let simple = steps.iter().filter(|step| step.form == shell::Form::Simple);
    simple.flat_map(in_step).take(MOST_MENTIONS).collect()
}

/// Judges and records what the command ticked. The file is left as it is.
pub fn compare(gate: &Gate, snapshot: &Snapshot, steps: &[Step]) -> Reply {
    let (reply, opt_outs) = judge_ticks(gate, snapshot, steps);
    reply.telling(wording::opt_outs(&opt_outs))
}

/// The reply to the agent, and the opt-outs that were used, which stand even beside a refusal.
fn judge_ticks(gate: &Gate, snapshot: &Snapshot, steps: &[Step]) -> (Reply, Vec<(String, String)>) {
    let known = snapshot.plans.keys().map(PathBuf::from);
    let mut seen = HashSet::new();
    let mut opened = opened_files(gate);
    opened.truncate(snapshot.opened);
    // An old file can come into view too, as when the command adds a glob to the settings.
    let is_new =
        |path: &PathBuf| super::tree::touched_since(path, snapshot.moment.at.as_files_tell_it());
    let paths = known.chain(
        candidates(gate, &snapshot.cwd, steps, &opened)
            .into_iter()
            .filter(is_new),
    );
    let (mut refusals, mut opt_outs) = (Vec::new(), Vec::new());
    for path in paths.filter(|path| seen.insert(files::real(path))) {
        let moved = gate.moved_to(&path);
        let gate = moved.as_ref().unwrap_or(gate);
        match attempt(|| compare_one(gate, snapshot, steps, &path)) {
            Ok(None) => {}
            Ok(Some(ruling)) => {
                opt_outs.extend(ruling.opt_outs);
                refusals.extend(
                    (!ruling.unmet.is_empty()).then(|| wording::ticked_by_shell(&ruling.unmet)),
                );
            }
            Err(error) => refusals.push(wording::cannot_judge_command(
                &gate.project.show(&path),
                &error,
            )),
        }
    }
    match refusals.is_empty() {
        true => (Reply::Pass, opt_outs),
        false => (Reply::Refuse(refusals.join("\n")), opt_outs),
    }
}

fn compare_one(
    gate: &Gate,
    snapshot: &Snapshot,
    steps: &[Step],
    path: &Path,
) -> Result<Option<judge::Ruling>> {
    let earlier = match snapshot.plans.get(&files::text_of(path)) {
        Some(None) => return Ok(None),
        known => known.and_then(Option::as_deref),
    };
    let text = match files::read_plan(path) {
        Err(_) if gate.project.plan_by_shape(path).is_none() => None,
        read => read?,
    };
    let Some(text) =
        text.filter(|text| Some(text.as_str()) != earlier && plan::may_hold_tick(text))
    else {
        return Ok(None);
    };
    let after = Plan::parse(&text);
    let before = earlier.map_or_else(|| moved_from(gate, snapshot, &after), Plan::parse);
    let difference = plan::compare(&before, &after);
    let real = files::real(path);
    let mut ticked = Ticked {
        plan: files::text_of(&real),
        at: Time::now(),
        renamed: difference.renamed_keys(),
        ..Ticked::default()
    };
    let (brought, mut own) = snapshot.git.sort(&real, steps, &after, difference.ticks);
    ticked
        .ticks
        .extend(brought.iter().map(|tick| (tick.task.key(), Basis::Commit)));
    if !ticked.ticks.is_empty() || !ticked.renamed.is_empty() {
        // Neither is the agent's doing, so failing to note them is no reason to object.
        let _ = gate.record(&[Record::Ticked(Box::new(ticked))]);
    }
    if own.is_empty() {
        return Ok(None);
    }
    let Some(file) = gate.project.plan(path)? else {
        return Ok(None);
    };
    let state = gate.session.state()?;
    // Another agent's edit, judged on its own, may have landed while this command ran.
    let marks = state.marks.get(&files::text_of(&file.path));
    let judged = |tick: &Tick| {
        marks
            .and_then(|m| m.get(&tick.task.key()))
            .is_some_and(|m| m.at > snapshot.moment.at)
    };
    own.retain(|tick| !judged(tick));
    let mut ruling = judge::rule(gate, &state, &file, &own)?;
    gate.record(&[Record::Ticked(Box::new(std::mem::take(&mut ruling.ticked)))])?;
    Ok(Some(ruling))
}

/// The earlier text of a plan that has appeared: the most alike of those that have gone, if any.
fn moved_from(gate: &Gate, snapshot: &Snapshot, appeared: &Plan) -> Plan {
    let was_plan = |path: &Path| matches!(gate.project.plan(path), Ok(Some(_)));
    let gone = |path: &Path| !path.exists() && was_plan(path);
    let gone = snapshot
        .plans
        .iter()
        .filter(|(path, _)| gone(Path::new(path)));
    let unlikeness = |earlier: &Plan| {
        let difference = plan::compare(earlier, appeared);
        (Reverse(difference.unchanged.len()), difference.ticks.len())
    };
    let plans = gone.filter_map(|(_, text)| text.as_deref().map(Plan::parse));
    plans.min_by_key(unlikeness).unwrap_or_default()
}

/// Saves the plans for another look when the agent stops, if a command that is still running names
/// one. A server left running must not take the blame for the user's own ticks.
pub fn keep_for_background(gate: &Gate, line: &str, steps: &[Step]) {
    let snapshot = Snapshot::take(gate, line, steps);
    let named = |path: &String| {
        path.rsplit('/')
            .next()
            .is_some_and(|name| line.contains(name))
    };
    if line.contains(HARNESS) || snapshot.plans.keys().any(named) {
        let file = Snapshot::file(gate, BACKGROUND, line);
        let _ = file.and_then(|file| file.append(&[snapshot], || gate.project.root()));
    }
}

/// Records what background commands have ticked since they began. Returns a notice of any opt-outs.
pub fn settle_background(gate: &Gate) -> Result<Option<String>> {
    let entries = fs::read_dir(gate.session.dir()?.join(BACKGROUND));
    let mut opt_outs = Vec::new();
    for entry in entries.into_iter().flatten().flatten() {
        if let Some(snapshot) = Snapshot::take_from(&Journal::at(entry.path())) {
            let steps = shell::steps(&snapshot.line, &snapshot.cwd);
            opt_outs.extend(judge_ticks(gate, &snapshot, &steps).1);
        }
    }
    Ok(wording::opt_outs(&opt_outs))
}
