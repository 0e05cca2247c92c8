//! Allows, with no prompt, what a review of this session needs and nothing else.
//!
//! A command's `allowed-tools` lapse when its turn ends, which is as soon as its agents are at work.
//! The host still applies the user's deny and ask rules to a call that a hook allows.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use serde_json::Value;

use super::event::{Event, Reply};
use super::session::{Grant, Phase, Session};
use super::{notes, returns};
use crate::cli::commands::jobs::Next;
use crate::gate::shell::plain_words;
use crate::git::Repo;
use crate::kinds;
use crate::review::roles::NAMESPACE;
use crate::run::Run;
use crate::run::snapshot::run_holding;
use crate::setup::rules::Rules;

/// Returns the words after `gainsay`, if `line` is one plain command of ours that starts with
/// `verb`, and no rule of the user's is against it.
///
/// The rules are checked here because a hook acts before the host checks them, and the host then
/// sees only the rewritten command.
pub fn our_command(event: &Event, line: &str, verb: &str) -> Option<Vec<String>> {
    let line = line.trim_matches([' ', '\n']);
    let mut words = plain_words(line.strip_suffix(" 2>&1").unwrap_or(line))?;
    if words.get(..2)? != ["gainsay", verb] {
        return None;
    }
    let restricted = Rules::load(&event.cwd).restrict_command(&words.join(" "));
    (!restricted).then(|| words.split_off(1))
}

/// Allows a Bash call with this input if the user began `run` in this session. It is never allowed
/// out of the sandbox.
pub fn for_command(event: &Event, run: &str, input: Value) -> Result<Reply> {
    let sandboxed = matches!(
        input["dangerouslyDisableSandbox"],
        Value::Null | Value::Bool(false)
    );
    Ok(if sandboxed && event.session()?.grants_commands(run) {
        permit(run, input)
    } else if input == event.tool_input {
        Reply::Nothing
    } else {
        Reply::Rewrite(input)
    })
}

fn permit(run: &str, input: Value) -> Reply {
    Reply::Permit {
        ask: false,
        reason: format!("gainsay: part of review {run}, which this session began"),
        input,
    }
}

/// Rules on `gainsay next`. Returns `None` for any other command, and for a run with no grant.
pub fn next(event: &Event) -> Result<Option<Reply>> {
    let words = our_command(event, event.input("command"), "next");
    let Some(next) = words.and_then(|words| Next::try_parse_from(words).ok()) else {
        return Ok(None);
    };
    let Ok(run) = run_meant_by(event, &next) else {
        return Ok(None);
    };
    let session = event.session()?;
    let Some(review) = session.review(run.id()) else {
        return Ok(None);
    };
    if review.phase == Phase::Stopped {
        return Ok(Some(Reply::Deny(notes::about(run.id(), "stopped"))));
    }
    event.remember(|session| session.take_up(&run, event.turn()).next_is_due = false)?;
    if review.grant != Grant::Commands {
        return Ok(None);
    }
    // In the sandbox the command may be unable to save the run, so its work is done here.
    returns::collect(event, &run)?;
    next.finish_if_asked(&run)?;
    for_command(event, run.id(), event.tool_input.clone()).map(Some)
}

fn run_meant_by(event: &Event, next: &Next) -> Result<Run> {
    let repo = event.repo()?;
    let (id, _) = next.run_id(&repo, event.session_id.as_deref())?;
    kinds::open(repo, &id)
}

/// Allows one of our agents to read the snapshot of a run that began in this session. An agent of
/// a stopped review ends here.
pub fn reading(event: &Event) -> Result<Reply> {
    if !event.agent_type.starts_with(NAMESPACE) {
        return Ok(Reply::Nothing);
    }
    let session = event.session()?;
    if is_stopped(event, &session) {
        return Ok(Reply::Halt);
    }
    let Some(path) = path_read(event) else {
        return Ok(Reply::Nothing);
    };
    let worktrees = BTreeSet::from_iter(session.reviews.iter().map(|review| &review.worktree));
    for repo in worktrees.into_iter().flat_map(|dir| Repo::discover(dir)) {
        let review = run_holding(&repo, &path).and_then(|run| session.review(&run));
        if let Some(review) = review.filter(|review| review.grant >= Grant::Reads) {
            return Ok(permit(&review.run, event.tool_input.clone()));
        }
    }
    Ok(Reply::Nothing)
}

/// Returns true if the agent that is calling a tool works for a review that the user has stopped.
pub fn is_stopped(event: &Event, session: &Session) -> bool {
    let agent = session.agents.get(&event.agent_id);
    agent.is_some_and(|agent| session.is_stopped(&agent.job))
}

/// Returns the path under which all that the call reads lies, if there is one.
fn path_read(event: &Event) -> Option<PathBuf> {
    let pattern = event.input("pattern");
    let path = match &*event.tool_name {
        "Read" => event.input("file_path").into(),
        // An absolute pattern replaces the path.
        "Glob" if !pattern.contains("..") => PathBuf::from(event.input("path")).join(pattern),
        "Grep" => PathBuf::from(event.input("path")),
        _ => return None,
    };
    path.is_absolute().then_some(path)
}
