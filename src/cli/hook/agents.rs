//! Hands our agents their jobs, and takes their answers.

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Event, Reply};
use super::standalone;
use super::transcript::Transcript;
use crate::kinds;
use crate::review::material;
use crate::review::roles::NAMESPACE;
use crate::run::host::job_named_in;
use crate::run::{Receipt, store};

pub fn dispatching(event: &Event) -> Reply {
    let Some(role) = event.input("subagent_type").strip_prefix(NAMESPACE) else {
        return Reply::Nothing;
    };
    dispatch(event, role).unwrap_or_else(|error| Reply::Deny(format!("gainsay: {error:#}")))
}

fn dispatch(event: &Event, role: &str) -> Result<Reply> {
    let (repo, asked) = (event.repo().ok(), event.input("prompt"));
    let named = repo.as_ref().and_then(|repo| job_named_in(repo, asked));
    // A bare id that no run knows is a mistake to report, not a request for a review.
    let named = named.or(store::run_of(asked.trim()).map(|_| asked.trim()));
    let Some(id) = named else {
        let mut input = event.tool_input.clone();
        input["prompt"] = standalone::prompt(role, asked, repo).into();
        if let Some(fields) = input.as_object_mut() {
            fields.remove("model");
        }
        return Ok(Reply::Rewrite(input));
    };
    let (job, prompt) = kinds::of_job(event.repo()?, id)?.dispatch(id)?;
    Ok(Reply::Rewrite(json!({
        "description": format!("gainsay job {id}"),
        "subagent_type": format!("{NAMESPACE}{}", job.role),
        "model": job.model,
        "prompt": prompt,
        // The command's permissions lapse when its turn ends, as it would for a background agent.
        "run_in_background": false,
    })))
}

pub fn stopping(event: &Event) -> Result<Reply> {
    let Some(role) = event.agent_type.strip_prefix(NAMESPACE) else {
        return Ok(Reply::Nothing);
    };
    let transcript = Transcript::read(event.agent_transcript_path.as_deref());
    let last_words = event.last_assistant_message.as_deref().unwrap_or_default();
    let answer = transcript.handback.as_deref().unwrap_or(last_words);
    let rejected = match material::job_in_heading(&transcript.prompt) {
        Some(id) => match kinds::of_job(event.repo()?, id)?.hear(id, &event.agent_id, answer)? {
            Receipt::SentBack(reason) => Some(reason),
            _ => None,
        },
        None if event.stop_hook_active => None,
        None => standalone::check(role, answer).err(),
    };
    Ok(rejected.map_or(Reply::Nothing, |reason| {
        Reply::Block(format!(
            "gainsay rejected that answer: {reason}\nGive your whole answer once more, in the form \
             you were asked for. This is the last try."
        ))
    }))
}

pub fn ended(event: &Event) -> Result<Reply> {
    let response = &event.tool_response;
    if !event.input("subagent_type").starts_with(NAMESPACE) || response["isAsync"] == true {
        return Ok(Reply::Nothing);
    }
    let prompt = response["prompt"].as_str().unwrap_or(event.input("prompt"));
    let Some(id) = material::job_in_heading(prompt) else {
        return Ok(Reply::Nothing);
    };
    let run = kinds::of_job(event.repo()?, id)?;
    if let Some(tokens) = response["totalTokens"].as_u64() {
        run.count_tokens(tokens)?;
    }
    let agent = response["agentId"].as_str().unwrap_or_default();
    run.agent_ended(id, agent, last_words(response).as_deref())?;
    Ok(Reply::TellModel(format!(
        "gainsay has what this agent said, unchecked so far: do not relay it. When all agents are \
         back, run `gainsay next {} --format host`.",
        run.id()
    )))
}

fn last_words(response: &Value) -> Option<String> {
    let blocks = response["content"].as_array()?.iter();
    Some(
        blocks
            .filter_map(|block| block["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
    )
}
