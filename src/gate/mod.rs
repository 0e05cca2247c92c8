//! The evidence gate: no task in a plan is ticked without evidence.
//!
//! Every hook event is a new process, and most events are reads and ordinary edits. Those load no
//! settings, compile no pattern and start no program.

pub mod agentm;
mod checkout;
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
pub mod runs;
mod session;
pub mod shell;
pub mod status;
mod tree;
mod turn;
mod ungated;
mod watch;
mod wording;

use std::path::Path;

use anyhow::Result;

pub use files::Glob;
pub use project::{HARNESS, plans_of};
pub use ungated::Ungated;

use event::{Event, Happening, Reply};
use ledger::Record;
use project::Project;
use session::Session;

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
            Ok(turn::stop(&gate, *again)?.telling(opt_outs))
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
            .append(records, || self.project.origin())
    }

    /// The gate for another checkout than the session's, if that is where `path` is.
    fn moved_to(&self, path: &Path) -> Option<Self> {
        Some(Self {
            project: self.project.holding(path)?,
            session: self.session.clone(),
            ..*self
        })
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error_that_names_it() {
        let error = super::attempt::<()>(|| panic!("index {}", 7)).unwrap_err();
        assert_eq!(error.to_string(), "a bug in evidence-tracker (index 7)");
    }
}
