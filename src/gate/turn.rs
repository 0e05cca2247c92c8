//! The end of a turn: a reminder of ticks without evidence, and a summary for the user.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;

use super::event::Reply;
use super::ledger::{Basis, Mark, Record, State};
use super::{Gate, files, wording};
use crate::plan::Plan;

/// How many tasks must rest on one piece of evidence for the summary to say so.
const MANY: usize = 3;

/// Holds the agent back once for ticks that stand without evidence. Once it may stop, tells the
/// user what this turn's ticks rest on.
pub fn stop(gate: &Gate, again: bool) -> Result<Reply> {
    let state = gate.session.state()?;
    let standing = Standing::of(gate, &state)?;
    let is_untold = |mark: &Mark| mark.basis == Basis::Missing && mark.position > state.reminded;
    let mut marks = state.marks.values().flat_map(HashMap::values);
    if !again && marks.any(is_untold) {
        // Also for a tick already undone, lest the user's own later tick be taken for it. If this
        // fails the reminder still cannot loop: the host marks the next stop as a repeat.
        let _ = gate.record(&[Record::Reminded]);
    }
    let (tasks, missing): (Vec<String>, Vec<&Mark>) = standing.unevidenced.into_iter().unzip();
    if !again && missing.into_iter().any(is_untold) {
        return Ok(Reply::Refuse(wording::before_stopping(&tasks)));
    }
    let mut marks = state.marks.values().flat_map(HashMap::values);
    if marks.any(|mark| mark.position > state.summarized) {
        // If this fails, the user hears of the same ticks again.
        let _ = gate.record(&[Record::Summarized]);
    }
    let left = (again && !tasks.is_empty()).then(|| wording::left_unevidenced(&tasks));
    Ok(Reply::Pass.telling(summary(&standing.new)).telling(left))
}

/// The session's ticks that are still in their plans.
#[derive(Default)]
struct Standing<'a> {
    /// Those made since the last summary.
    new: Vec<&'a Mark>,
    /// Those without evidence, each with its task's name.
    unevidenced: Vec<(String, &'a Mark)>,
}

impl<'a> Standing<'a> {
    fn of(gate: &Gate, state: &'a State) -> Result<Self> {
        let is_new = |mark: &&Mark| mark.position > state.summarized && mark.basis != Basis::Commit;
        let mut standing = Self::default();
        for (path, marks) in &state.marks {
            let path = Path::new(path);
            if !marks
                .values()
                .any(|m| is_new(&m) || m.basis == Basis::Missing)
            {
                continue;
            }
            let Some(text) = files::read_plan(path)? else {
                // A finished plan is often archived in the turn that finishes it.
                standing.new.extend(marks.values().filter(is_new));
                continue;
            };
            for task in Plan::parse(&text).tasks.iter().filter(|task| task.done) {
                let mark = marks.get(&task.key());
                standing.new.extend(mark.filter(is_new));
                if let Some(mark) = mark.filter(|mark| mark.basis == Basis::Missing) {
                    let name = wording::task_at(task, &gate.project.show(path));
                    standing.unevidenced.push((name, mark));
                }
            }
        }
        Ok(standing)
    }
}

/// How many tasks were ticked on each kind of evidence, and the piece that most of them share.
fn summary(marks: &[&Mark]) -> Option<String> {
    if marks.is_empty() {
        return None;
    }
    let (mut kinds, mut pieces) = (BTreeMap::new(), BTreeMap::new());
    for mark in marks {
        *kinds.entry(wording::kind_of(&mark.basis)).or_default() += 1;
        if !matches!(mark.basis, Basis::OptOut(_) | Basis::Missing) {
            *pieces.entry((mark.evidence, &mark.basis)).or_default() += 1;
        }
    }
    let kinds = kinds.into_iter().map(|((_, kind), tasks)| (tasks, kind));
    let shared = pieces.into_iter().map(|((_, basis), tasks)| (tasks, basis));
    let most = shared.max().filter(|(tasks, _)| *tasks >= MANY);
    Some(wording::turn(marks.len(), &kinds.collect::<Vec<_>>(), most))
}
