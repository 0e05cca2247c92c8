//! `gainsay hook`: what the plugin does at each of Claude Code's events.
//!
//! The hooks keep a model from standing between the engine and a reviewer. They leave alone every
//! agent, command and tool call that is not ours.

mod agents;
pub(super) mod carrier;
mod command;
mod cross;
mod dismiss;
mod doubt;
mod event;
mod findings;
mod grants;
mod heredoc;
pub(super) mod notes;
mod returns;
pub(super) mod session;
mod standalone;
mod ticket;
mod transcript;
mod turns;

use anyhow::{Context, Result};

use self::event::{Event, Reply};
use self::returns::Notice;
use super::tracker::without_lone_surrogates;
use super::{Exit, out};
use crate::sys::{fs, log, text};

const MAX_EVENT_BYTES: usize = 64 << 20;

/// Answers the event on stdin. An error exits 1, which the host shows and otherwise ignores.
pub fn run() -> Result<Exit> {
    let bytes = fs::read_bounded(std::io::stdin(), MAX_EVENT_BYTES).context("the hook's event")?;
    let event: Event = serde_json::from_str(&without_lone_surrogates(&text::decode(&bytes)))
        .context("the hook's event is not valid")?;
    let reply = reply(&event)?;
    log::note("hook", || {
        format!("{} {}: {reply:?}", event.hook_event_name, event.tool_name)
    });
    if let Some(json) = reply.to_json(&event) {
        out::print(&format!("{json}\n"))?;
    }
    Ok(Exit::Finished)
}

fn reply(event: &Event) -> Result<Reply> {
    match (&*event.hook_event_name, &*event.tool_name) {
        ("SessionStart", _) => turns::resumed(event),
        ("UserPromptSubmit", _) => match Notice::parse(&event.prompt) {
            Some(notice) => returns::from_background(event, &notice),
            None => turns::prompted(event),
        },
        ("UserPromptExpansion", _) => Ok(command::typed(event)),
        ("PreToolUse", "Skill") => findings::calling_a_skill(event),
        ("PostToolUse", "Skill") => Ok(command::called(event)),
        ("PreToolUse", "Agent" | "Task") => Ok(or_refuse(agents::dispatching(event))),
        ("PreToolUse", "Read" | "Grep" | "Glob") => grants::reading(event),
        ("PreToolUse", "Bash") => Ok(or_refuse(shell(event))),
        ("PreToolUse", "SubagentHandback") => agents::handing_back(event),
        ("PreToolUse", "ReportFindings") => Ok(or_refuse(findings::reporting(event))),
        ("PostToolUse", "AskUserQuestion") => cross::answered(event),
        ("PostToolUseFailure", "Bash") => Ok(dismiss::failed(event)),
        ("SubagentStop", _) => agents::stopping(event),
        ("PostToolUse" | "PostToolUseFailure", "Agent" | "Task") => returns::from_call(event),
        ("Interrupt", _) => turns::interrupted(event),
        ("Stop", _) => turns::ending(event),
        _ => Ok(Reply::Nothing),
    }
}

/// Turns an error into a refusal, since a hook that merely fails lets the call through.
fn or_refuse(reply: Result<Reply>) -> Reply {
    reply.unwrap_or_else(|error| Reply::Deny(format!("gainsay: {error:#}")))
}

fn shell(event: &Event) -> Result<Reply> {
    if carrier::is_carrier(&event.agent_type) {
        return cross::shell(event);
    }
    if !event.input("command").contains("gainsay ") {
        return Ok(Reply::Nothing);
    }
    if let Some(call) = &event.tool_use_id
        && !event.remember(|session| session.claim(call))?
    {
        return Ok(Reply::Nothing);
    }
    turns::engine_asked(event)?;
    for ruling in [grants::next, doubt::carry_out, ticket::handing_over] {
        if let Some(reply) = ruling(event)? {
            return Ok(reply);
        }
    }
    Ok(Reply::Nothing)
}
