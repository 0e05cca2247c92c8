//! Hands our agents their jobs, and takes their answers.

use anyhow::{Result, bail};
use serde_json::json;

use super::event::{Event, Reply};
use super::session::{Grant, Phase};
use super::transcript::Transcript;
use super::{carrier, cross, doubt, notes, standalone};
use crate::cross::Reviewer;
use crate::review::material;
use crate::review::roles::NAMESPACE;
use crate::run::host::job_named_in;
use crate::run::{Receipt, Run, store};

pub fn dispatching(event: &Event) -> Result<Reply> {
    let (agent, asked) = (event.input("subagent_type"), event.input("prompt"));
    let Some(role) = agent.strip_prefix(NAMESPACE) else {
        return Ok(Reply::Nothing);
    };
    let repo = event.repo().ok();
    let named = repo.as_ref().and_then(|repo| job_named_in(repo, asked));
    // A bare id that no run knows is a mistake to report, not a request for a review.
    if let Some(id) = named.or(store::run_of(asked.trim()).map(|_| asked.trim())) {
        return dispatch(event, id);
    }
    if let Some(repo) = repo.as_ref().filter(|_| carrier::is_carrier(agent)) {
        return cross::dispatch_parcel(repo, asked);
    }
    let mut input = event.input_with("prompt", standalone::prompt(role, asked, repo));
    if let Some(fields) = input.as_object_mut() {
        fields.remove("model");
    }
    Ok(Reply::Rewrite(input))
}

fn dispatch(event: &Event, id: &str) -> Result<Reply> {
    let (session, run) = (event.session()?, event.run_of(id)?);
    if session.review(run.id()).map(|review| review.phase) == Some(Phase::Stopped) {
        return Ok(Reply::Deny(notes::about(run.id(), "stopped")));
    }
    if session.at_work(run.id()).contains(&id) {
        bail!("an agent has job {id} already");
    }
    let state = run.state()?;
    adopt(event, &run, state.origin.session == event.session_id)?;
    let mut jobs = state.jobs.iter();
    if jobs.any(|job| job.id == id && job.role == Reviewer::ROLE) {
        run.second_opinion_wish(id)?;
        return Ok(cross::dispatch(id));
    }
    let (job, prompt) = run.dispatch(id)?;
    Ok(Reply::Rewrite(json!({
        "description": job.label,
        "subagent_type": format!("{NAMESPACE}{}", job.role),
        "model": job.model,
        "prompt": prompt,
        // Print mode heeds this, and then needs no further turn. An interactive session does not.
        "run_in_background": false,
    })))
}

/// Makes the run the session's, also if the shell began it and no hook saw that.
fn adopt(event: &Event, run: &Run, began_here: bool) -> Result<()> {
    event.remember(|session| {
        let grant = match session.review(run.id()).map(|review| review.grant) {
            Some(grant) => grant,
            None if !began_here => Grant::Nothing,
            None if doubt::is_doubt(run) && std::mem::take(&mut session.invited) => Grant::Commands,
            None => Grant::Reads,
        };
        session.take_up(run, event.turn()).grant = grant;
    })
}

/// Takes the answer of an agent that ends with text.
pub fn stopping(event: &Event) -> Result<Reply> {
    let answer = event.last_assistant_message.as_deref().unwrap_or_default();
    Ok(match hear(event, answer)? {
        Heard::SentBack(note) => Reply::Block(note),
        Heard::Taken | Heard::Left => Reply::Nothing,
    })
}

/// Takes the answer of an agent in auto mode. An agent hands back only once, so a bad answer must
/// be refused before the call.
pub fn handing_back(event: &Event) -> Result<Reply> {
    Ok(match hear(event, event.input("message"))? {
        Heard::SentBack(note) => Reply::Deny(note),
        Heard::Taken => {
            Reply::Rewrite(event.input_with("message", notes::text("handed-back", &[])))
        }
        Heard::Left => Reply::Nothing,
    })
}

enum Heard {
    /// The run has it.
    Taken,
    SentBack(String),
    /// It is for the agent's caller, or for nobody.
    Left,
}

fn hear(event: &Event, answer: &str) -> Result<Heard> {
    // What the carrier says is never the opinion, so there is nothing to take or send back.
    let role = event.agent_type.strip_prefix(NAMESPACE);
    let Some(role) = role.filter(|_| !carrier::is_carrier(&event.agent_type)) else {
        return Ok(Heard::Left);
    };
    let session = event.session()?;
    let job = match session.agents.get(&event.agent_id) {
        Some(agent) => Some(agent.job.clone()),
        None => {
            let transcript = Transcript::of(event, &event.agent_id);
            material::job_in_heading(&transcript.prompt).map(str::to_owned)
        }
    };
    let reason = match job {
        Some(id) if session.is_stopped(&id) => return Ok(Heard::Left),
        Some(id) => match event.run_of(&id)?.hear(&id, &event.agent_id, answer)? {
            Receipt::SentBack(reason) => reason,
            Receipt::Accepted | Receipt::Failed(_) => return Ok(Heard::Taken),
            Receipt::Late => return Ok(Heard::Left),
        },
        None if event.stop_hook_active || session.sent_back.contains(&event.agent_id) => {
            return Ok(Heard::Left);
        }
        None => {
            let Err(reason) = standalone::check(role, answer) else {
                return Ok(Heard::Left);
            };
            event.remember(|session| session.sent_back.insert(event.agent_id.clone()))?;
            reason
        }
    };
    let note = notes::text("rejected", &[("reason", &reason)]);
    Ok(Heard::SentBack(note))
}
