//! What `evidence-tracker status` shows and `reset` does.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::journal::Damaged;
use super::ledger::{Basis, Mark, Outcome, Record, Standing, State};
use super::project::Project;
use super::session::Session;
use super::{Ungated, agentm, checkout, files, wording};
use crate::plan::Plan;
use crate::settings::gate::Require;
use crate::sys::text::{count, one_line};

/// Each plan of the project around `dir`: its tasks, what they need and what each tick rested on,
/// in any session. Unspent evidence is that of `session`, or else of the latest.
pub fn report(dir: &Path, session: Option<&str>) -> Result<String> {
    let project = Project::around(dir);
    let require = project.require()?;
    let mut notes = Vec::new();
    let mut states = Vec::new();
    for session in sessions(&project, session) {
        match session.ledger()?.read() {
            Ok(records) => states.push((session, State::of(records))),
            Err(error) => notes.push(format!("{error:#}; `evidence-tracker reset` sets it aside")),
        }
    }
    let mut marks = HashMap::<&str, HashMap<&str, &Mark>>::new();
    for (plan, ticked) in states.iter().flat_map(|(_, state)| &state.marks) {
        for (key, mark) in ticked {
            let kept = marks.entry(plan).or_default().entry(key).or_insert(mark);
            // A checkout in a later session does not erase what the tick first rested on.
            let rank = |mark: &Mark| (mark.basis != Basis::Commit, mark.at);
            *kept = std::cmp::max_by_key(*kept, mark, |mark| rank(mark));
        }
    }
    let mut plans = [project.local_plans(), project.nested_plans()].concat();
    match project.listed_plans() {
        Ok(listed) => {
            agentm::remember(listed);
            plans.extend(listed.iter().cloned());
        }
        Err(error) => notes.push(format!("Plans may be missing: {error:#}")),
    }
    let is_ours = |plan: &str| {
        let plan = Path::new(plan);
        plan.starts_with(project.root()) || project.holding(plan).is_none()
    };
    // agentm stops listing a plan once it is finished.
    let judged =
        |ticked: &HashMap<_, &Mark>| ticked.values().any(|mark| mark.basis != Basis::Commit);
    plans.extend(
        marks
            .iter()
            .filter(|(plan, ticked)| judged(ticked) && is_ours(plan))
            .map(|(plan, _)| PathBuf::from(plan)),
    );

    let mut parts = Vec::new();
    for path in plans
        .iter()
        .map(|path| files::real(path))
        .collect::<BTreeSet<_>>()
    {
        let ticked = marks.remove(&*path.to_string_lossy()).unwrap_or_default();
        match files::read_plan(&path) {
            Ok(text) => parts.extend(text.map(|text| {
                describe(
                    &project.show(&path),
                    &text,
                    &ticked,
                    require,
                    project.commands(),
                )
            })),
            Err(error) => notes.push(format!("{error:#}")),
        }
    }
    if parts.is_empty() {
        let root = one_line(&files::text_of(project.root()));
        parts.push(format!("No plan in {root}. A plan is .harness/PLAN.md, or a file that [gate] plans or agentm names.\n"));
    }
    if let Some(found) = Ungated::of(&project) {
        parts.push(format!(
            "{}\nTo gate them, {}\n",
            found.describe(),
            found.remedy()
        ));
    }
    parts.extend(
        states
            .last()
            .map(|(session, state)| unspent(&project, session, state)),
    );
    parts.extend(notes.iter().map(|note| one_line(note) + "\n"));
    Ok(parts.join("\n"))
}

/// The project's sessions, with the one named last.
fn sessions(project: &Project, named: Option<&str>) -> Vec<Session> {
    let root = project.root();
    // A session that began in another worktree may have entered this one.
    let mut sessions = Session::all_in(|began| began == root || checkout::are_related(began, root));
    if let Some(named) = named.map(Session::new) {
        sessions.retain(|session| session.name != named.name);
        sessions.push(named);
    }
    sessions
}

fn describe(
    name: &str,
    text: &str,
    marks: &HashMap<&str, &Mark>,
    require: Require,
    checks: &[String],
) -> String {
    let tasks = Plan::parse(text).tasks;
    let done = tasks.iter().filter(|task| task.done).count();
    let mut report = format!(
        "{}: {done} of {} done\n",
        one_line(name),
        count(tasks.len(), "task")
    );
    for task in &tasks {
        let needs = wording::needs(&task.requirement(), require, checks);
        let mark = if task.done { 'x' } else { ' ' };
        report += &format!(
            "  [{mark}] {}\n      needs: {needs}\n",
            wording::quote(&task.title)
        );
        if task.done {
            let basis = match marks.get(task.key().as_str()).map(|mark| &mark.basis) {
                Some(Basis::Read(path)) => format!("on a read of {}", wording::quote(path)),
                Some(Basis::Run(command)) => {
                    format!("on a passing run of `{}`", wording::quote(command))
                }
                Some(Basis::Failure(command)) => {
                    format!(
                        "on a failing run of `{}`, as it asks",
                        wording::quote(command)
                    )
                }
                Some(Basis::Wrote(path)) => format!("on writing {}", wording::quote(path)),
                Some(Basis::OptOut(reason)) => format!("on an opt-out: {}", wording::quote(reason)),
                Some(Basis::Commit) => "in a commit that git brought".into(),
                Some(Basis::Missing) => "WITHOUT EVIDENCE, by a shell command".into(),
                None => "with no record: by hand, or in a session not on record here".into(),
            };
            report += &format!("      ticked {basis}\n");
        }
    }
    report
}

fn unspent(project: &Project, session: &Session, state: &State) -> String {
    const MOST_SHOWN: usize = 10;
    let reads = state
        .reads
        .iter()
        .rev()
        .filter(|entry| entry.standing == Standing::Fresh);
    let reads = reads.map(|entry| format!("read {}", project.show(Path::new(&entry.what.path))));
    let runs = state
        .runs
        .iter()
        .rev()
        .filter(|e| e.standing == Standing::Fresh && e.what.outcome == Outcome::Passed);
    let runs = runs.filter_map(|entry| Some(format!("ran `{}`", entry.what.shown.as_ref()?)));
    let mut seen = BTreeSet::new();
    let all: Vec<String> = runs
        .chain(reads)
        .filter(|line| seen.insert(line.clone()))
        .collect();
    let mut report = format!(
        "Session {} has {} unspent\n",
        session.name,
        count(all.len(), "record")
    );
    report.extend(
        all.iter()
            .take(MOST_SHOWN)
            .map(|line| format!("  {}\n", wording::quote(line))),
    );
    if all.len() > MOST_SHOWN {
        report += &format!("  and {} earlier\n", all.len() - MOST_SHOWN);
    }
    report
}

/// Clears the unspent evidence of `session`, or of every session of the project around `dir`.
/// What past ticks rested on stays, so a reset cannot hide a tick without evidence.
pub fn reset(dir: &Path, session: Option<&str>) -> Result<String> {
    let project = Project::around(dir);
    let own = session
        .map(Session::new)
        .filter(|own| own.ledger().is_ok_and(|l| l.path.exists()));
    let sessions = own.map_or_else(
        || Session::all_in(|began| began == project.root()),
        |own| vec![own],
    );
    let mut report = String::new();
    for session in &sessions {
        let ledger = session.ledger()?;
        if ledger.read().is_err_and(|error| error.is::<Damaged>()) {
            report += &format!(
                "A damaged ledger is now {}.\n",
                ledger.set_aside()?.display()
            );
        }
        ledger.append(&[Record::Reset], || project.root())?;
    }
    Ok(report
        + &format!(
            "Cleared the evidence of {}.\n",
            count(sessions.len(), "session")
        ))
}
