//! The evidence gate: no task in a plan is ticked without evidence.
//!
//! Every hook event is a new process, and most events are reads and ordinary edits. Those load no
//! settings, compile no pattern and start no program.

pub mod agentm;
mod commands;
pub mod edit;
mod editing;
mod effects;
pub mod event;
mod files;
mod history;
mod journal;
mod judge;
mod ledger;
mod matching;
mod project;
mod reading;
pub mod runners;
mod session;
pub mod shell;
pub mod status;
mod tree;
mod watch;
mod wording;

use std::path::Path;

use anyhow::Result;

pub use files::Glob;

use event::{Event, Happening, Reply};
use ledger::{Basis, Record};
use project::Project;
use session::Session;

use crate::plan::Plan;

/// Answers one event. A fault of our own blocks an edit to a plan and nothing else.
pub fn answer(event: &Event) -> Reply {
    let gate = Gate {
        project: Project::around(event.project_dir.as_deref().unwrap_or(&event.cwd)),
        session: Session::new(&event.session),
        call: &event.call,
        cwd: &event.cwd,
    };
    let answered = attempt(|| match &event.happening {
        Happening::WillEdit(edit) => Ok(editing::before(&gate, edit)),
        Happening::Edited(path) => editing::after(&gate, path),
        Happening::Read { path, shown, lines } => {
            reading::by_tool(&gate, path, shown.as_deref(), lines)
        }
        Happening::WillRun(line) => commands::before(&gate, line),
        Happening::Ran(ran) => commands::after(&gate, ran),
        Happening::Started => start(&gate),
        Happening::Stopping { again } => {
            let opt_outs = watch::settle_background(&gate)?;
            Ok(stop(&gate, *again)?.telling(opt_outs))
        }
    });
    answered.unwrap_or_else(|error| Reply::Trouble(format!("{error:#}")))
}

/// What every part of the gate needs to know about the event in hand.
struct Gate<'a> {
    project: Project,
    session: Session,
    call: &'a str,
    cwd: &'a Path,
}

impl Gate<'_> {
    fn record(&self, records: &[Record]) -> Result<()> {
        self.session
            .ledger()?
            .append(records, || self.project.root())
    }
}

/// Runs `work`, with a panic as one more error: hosts let a crashed hook's edit through.
fn attempt<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        anyhow::bail!("a bug in evidence-tracker ({})", text.unwrap_or("a panic"))
    })
}

fn start(gate: &Gate) -> Result<Reply> {
    session::expire_old();
    for plan in gate.project.nested_plans() {
        watch::remember(gate, &plan)?;
    }
    Ok(Reply::Pass)
}

/// Holds the agent back once for ticks that still stand without evidence, then tells the user.
fn stop(gate: &Gate, again: bool) -> Result<Reply> {
    let state = gate.session.state()?;
    let (mut standing, mut untold) = (Vec::new(), false);
    for (path, marks) in &state.marks {
        if marks.values().all(|mark| mark.basis != Basis::Missing) {
            continue;
        }
        let plan = Plan::parse(&files::read_plan(Path::new(path))?.unwrap_or_default());
        for task in plan.tasks.iter().filter(|task| task.done) {
            if let Some(mark) = marks.get(&task.key()).filter(|m| m.basis == Basis::Missing) {
                untold |= mark.position > state.reminded;
                standing.push(wording::task_at(task, &gate.project.show(Path::new(path))));
            }
        }
    }
    let mut marks = state.marks.values().flat_map(|marks| marks.values());
    if !again && marks.any(|mark| mark.basis == Basis::Missing && mark.position > state.reminded) {
        // Also for a tick already undone, lest the user's own later tick be taken for it. If this
        // fails the reminder still cannot loop: the host marks the next stop as a repeat.
        let _ = gate.record(&[Record::Reminded]);
    }
    Ok(if again && !standing.is_empty() {
        Reply::Notice(wording::left_unevidenced(&standing))
    } else if untold {
        Reply::Refuse(wording::before_stopping(&standing))
    } else {
        Reply::Pass
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error_that_names_it() {
        let error = super::attempt::<()>(|| panic!("index {}", 7)).unwrap_err();
        assert_eq!(error.to_string(), "a bug in evidence-tracker (index 7)");
    }
}
