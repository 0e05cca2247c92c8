//! `gainsay hook`: what the plugin does at each of Claude Code's events.
//!
//! The hooks keep a model from standing between the engine and a reviewer. They leave alone every
//! agent, command and tool call that is not ours.

mod agents;
mod command;
mod cross;
mod dismiss;
mod doubt;
mod event;
mod findings;
mod standalone;
mod ticket;
mod transcript;

use anyhow::{Context, Result};

use self::event::{Event, Reply};
use super::{Exit, out};
use crate::run::archive::Archive;
use crate::run::host::run_of_turn;
use crate::sys::fs;

const MAX_EVENT_BYTES: usize = 64 << 20;

/// An error exits 1, which the host shows and otherwise ignores.
pub fn run() -> Result<Exit> {
    let bytes = fs::read_bounded(std::io::stdin(), MAX_EVENT_BYTES).context("the hook's event")?;
    let event: Event = serde_json::from_slice(&bytes).context("the hook's event is not valid")?;
    if let Some(json) = reply(&event)?.to_json(&event) {
        out::print(&format!("{json}\n"))?;
    }
    Ok(Exit::Finished)
}

fn reply(event: &Event) -> Result<Reply> {
    if let Some(reply) = cross::intercept(event)?.or_else(|| doubt::intercept(event)) {
        return Ok(reply);
    }
    match (&*event.hook_event_name, &*event.tool_name) {
        ("UserPromptExpansion", _) => Ok(command::typed(event)),
        ("PostToolUse", "Skill") => Ok(command::called(event)),
        ("PreToolUse", "Agent" | "Task") => Ok(agents::dispatching(event)),
        ("PreToolUse", "Bash") => Ok(ticket::handing_over(event)),
        ("PostToolUseFailure", "Bash") => Ok(dismiss::failed(event)),
        ("SubagentStop", _) => agents::stopping(event),
        ("PostToolUse" | "PostToolUseFailure", "Agent" | "Task") => agents::ended(event),
        ("PreToolUse", "ReportFindings") => findings::reporting(event),
        ("Stop", _) => Ok(stopping(event)),
        _ => Ok(Reply::Nothing),
    }
}

/// Finishes writes that the sandbox refused, and never lets a review end in silence.
fn stopping(event: &Event) -> Reply {
    let Ok(repo) = event.repo() else {
        return Reply::Nothing;
    };
    Archive::of(&repo).flush();
    let run = event
        .prompt_id
        .as_ref()
        .and_then(|turn| run_of_turn(&repo, turn));
    match run.filter(|state| state.report.is_none()) {
        Some(state) => Reply::TellUser(format!(
            "gainsay: review {0} has not finished, so nothing above is its report. `gainsay next {0}` continues it.",
            state.id
        )),
        None => Reply::Nothing,
    }
}
