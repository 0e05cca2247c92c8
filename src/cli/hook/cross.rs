//! Holds the second-opinion agent to its one task, and its transport to the user's word.

use anyhow::{Result, bail};
use serde_json::json;

use super::event::{Event, Reply};
use crate::cli::format::jobs_text;
use crate::cross::{Degraded, Reviewer};
use crate::kinds;
use crate::review::material::{fence, heading, job_in_heading};
use crate::review::roles::{self, NAMESPACE};
use crate::run::host::{job_named_in, run_of_turn};
use crate::run::state::Wish;
use crate::run::{Progress, Run, store};
use crate::settings::Settings;
use crate::settings::cross::When;
use crate::steps::second_opinion::NEVER;
use crate::steps::second_opinion::consent::question;
use crate::steps::second_opinion::parcel::Parcel;

const JOB_COMMAND: &str = "cross-review --job ";
const HEREDOC_START: &str = "cross-review <<'GAINSAY_MATERIAL'";
const HEREDOC_END: &str = "GAINSAY_MATERIAL";
/// The most that the Bash tool allows. Its default of 120 s is less than one call takes.
const BASH_TIMEOUT_MS: u32 = 600_000;
const YES: &str = "Yes";

/// `None` for an event that is not about the second opinion.
pub fn intercept(event: &Event) -> Result<Option<Reply>> {
    let deny = |error| Reply::Deny(format!("gainsay: {error:#}"));
    match (&*event.hook_event_name, &*event.tool_name) {
        // An error must refuse the call: a hook that merely fails lets it through.
        ("PreToolUse", "Bash") if is_ours(&event.agent_type) => {
            Ok(Some(shell(event).unwrap_or_else(deny)))
        }
        ("PreToolUse", "Agent" | "Task") => {
            Ok(dispatching(event).unwrap_or_else(|e| Some(deny(e))))
        }
        // What the agent says is never the opinion, so there is nothing to take or send back.
        ("SubagentStop", _) if is_ours(&event.agent_type) => Ok(Some(Reply::Nothing)),
        ("PostToolUse" | "PostToolUseFailure", "Agent" | "Task") => ended(event),
        ("PostToolUse", "AskUserQuestion") => answered(event),
        _ => Ok(None),
    }
}

/// Called when a command has begun `run`. Gives what to add to the note about it.
pub fn started(run: &Run, event: &Event) -> Result<String> {
    if event.hook_event_name == "UserPromptExpansion" {
        run.vouch_for_flags()?;
    }
    let offer = run.second_opinion_question()?.map(|question| {
        format!(
            "\nBefore you dispatch anything: if you have the AskUserQuestion tool, ask exactly \
             this, with the options \"{YES}\" and \"No\". Without the tool, do not ask.\n{question}\n"
        )
    });
    Ok(offer.unwrap_or_default())
}

fn is_ours(agent: &str) -> bool {
    agent.strip_prefix(NAMESPACE) == Some(Reviewer::ROLE)
}

/// The answer is read from the host's own record of it, and only for our very question.
fn answered(event: &Event) -> Result<Option<Reply>> {
    let (Ok(repo), Some(turn)) = (event.repo(), &event.prompt_id) else {
        return Ok(None);
    };
    let Some(state) = run_of_turn(&repo, turn) else {
        return Ok(None);
    };
    let run = kinds::open(repo, &state.id)?;
    let question = run.second_opinion_question()?;
    let Some(answer) = question.and_then(|q| event.tool_response["answers"][&q].as_str()) else {
        return Ok(None);
    };
    run.answer_second_opinion_question(answer.trim().eq_ignore_ascii_case(YES))?;
    Ok(match run.advance()? {
        Progress::Jobs(jobs) => Some(Reply::TellModel(format!(
            "gainsay has the user's answer. These jobs replace the earlier list.\n{}",
            jobs_text(&run, &jobs)
        ))),
        Progress::Finished(_) => None,
    })
}

/// The agent gets a command to run, and never the material.
fn dispatching(event: &Event) -> Result<Option<Reply>> {
    let (agent, asked) = (event.input("subagent_type"), event.input("prompt"));
    let Some(repo) = agent
        .starts_with(NAMESPACE)
        .then(|| event.repo().ok())
        .flatten()
    else {
        return Ok(None);
    };
    let id = match job_named_in(&repo, asked) {
        Some(id) => {
            let run = kinds::of_job(repo, id)?;
            let mut jobs = run.state()?.jobs.into_iter();
            if !jobs.any(|job| job.id == id && job.role == Reviewer::ROLE) {
                return Ok(None);
            }
            run.second_opinion_wish(id)?;
            id.to_owned()
        }
        None if is_ours(agent) && store::run_of(asked.trim()).is_none() => {
            Parcel::pack(&repo, asked)?.id
        }
        None => return Ok(None),
    };
    Ok(Some(Reply::Rewrite(json!({
        "description": "Get a second opinion",
        "subagent_type": format!("{NAMESPACE}{}", Reviewer::ROLE),
        "model": roles::model(Reviewer::ROLE),
        "prompt": format!("{}\n\nRun exactly this, once:\n\n{JOB_COMMAND}{id}", heading(&id)),
        "run_in_background": false,
    }))))
}

#[derive(Debug, PartialEq, Eq)]
enum Transport<'a> {
    Job(&'a str),
    /// Material that the agent typed, where there is no repository to keep it in.
    Typed,
}

impl<'a> Transport<'a> {
    /// `None` unless the shell would run the transport and nothing else.
    fn parse(command: &'a str) -> Option<Self> {
        let command = command.trim_matches([' ', '\n']);
        if let Some(id) = command.strip_prefix(JOB_COMMAND) {
            let plain = id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            return plain.then_some(Self::Job(id));
        }
        let (first, rest) = command.split_once('\n')?;
        let (body, last) = rest.rsplit_once('\n')?;
        let closed_once = last == HEREDOC_END && !body.contains(HEREDOC_END);
        (first == HEREDOC_START && closed_once).then_some(Self::Typed)
    }
}

fn shell(event: &Event) -> Result<Reply> {
    let wish = match Transport::parse(event.input("command")) {
        None => bail!(
            "this agent may run only `{JOB_COMMAND}ID`, or with no job `{HEREDOC_START}` and the \
             material, exactly as its instructions show"
        ),
        Some(Transport::Job(id)) if store::run_of(id).is_some() => {
            kinds::of_job(event.repo()?, id)?.second_opinion_wish(id)?
        }
        Some(transport) => match standing_wish() {
            Ok(wish) => wish,
            Err(why) => {
                if let Transport::Job(id) = transport {
                    Parcel::named(&event.repo()?, id)
                        .map(|parcel| parcel.forgo(&why))
                        .transpose()?;
                }
                return Ok(Reply::Deny(why.to_string()));
            }
        },
    };
    let recipient = wish.backend.recipient();
    Ok(Reply::Permit {
        ask: !wish.vouched,
        reason: question(
            &wish.backend,
            wish.confirmed
                .then_some("--confirm sends it whatever was found"),
        ),
        input: json!({
            "command": event.input("command"),
            "description": format!("Send code to {recipient} for a second opinion"),
            "timeout": BASH_TIMEOUT_MS,
        }),
    })
}

/// With no run there are no flags, so the user's settings decide.
fn standing_wish() -> Result<Wish, Degraded> {
    let settings = Settings::load(None)?.cross;
    if settings.when == When::Never {
        return Err(Degraded::NoReview(NEVER.to_owned()));
    }
    let wish = Wish::new(None, false, &settings)?;
    if !wish.vouched {
        // Nobody should be asked about a program that is not there.
        wish.backend.locate()?;
    }
    Ok(wish)
}

fn ended(event: &Event) -> Result<Option<Reply>> {
    let prompt = event.tool_response["prompt"]
        .as_str()
        .unwrap_or(event.input("prompt"));
    let Some(id) = job_in_heading(prompt).filter(|_| is_ours(event.input("subagent_type"))) else {
        return Ok(None);
    };
    if event.tool_response["isAsync"] == true {
        return Ok(Some(Reply::Nothing));
    }
    let never_ran = "cross-review was not allowed to run, or did not finish";
    let never_ran = Degraded::NoReview(never_ran.to_owned());
    let repo = event.repo()?;
    if let Some(parcel) = Parcel::named(&repo, id) {
        let result = parcel.collect()?.unwrap_or_else(|| never_ran.to_string());
        return Ok(Some(Reply::TellModel(format!(
            "This is the second opinion as gainsay recorded it. Report it word for word, in place \
             of anything that the agent said.\n\n{}",
            fence("opinion", &result)
        ))));
    }
    let run = kinds::of_job(repo, id)?;
    run.forgo_second_opinion(id, never_ran)?;
    // Inside the host's sandbox `gainsay next` may be unable to save the next jobs.
    run.advance()?;
    Ok(Some(Reply::TellModel(format!(
        "gainsay has the outcome of the second opinion and will put it in the report: do not relay \
         it. Run `gainsay next {} --format host`.",
        run.id()
    ))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_transport_alone_is_recognised() {
        let heredoc = |body: &str| format!("{HEREDOC_START}\n{body}\n{HEREDOC_END}\n");
        assert_eq!(
            Transport::parse("cross-review --job a1-j1\n"),
            Some(Transport::Job("a1-j1"))
        );
        assert_eq!(
            Transport::parse(&heredoc("+x = `$y`")),
            Some(Transport::Typed)
        );
        let others = [
            "ls",
            "cross-review --job a1-j1; ls",
            "cross-review --job a1-j1\nls",
            "cross-review --job $(ls)",
            "cross-review --job a1-j1 --with cmd:ls",
            "cross-review < notes.txt",
            &heredoc(&format!("x\n{HEREDOC_END}\nls")),
            &heredoc("x").replace('\'', ""),
        ];
        for command in others {
            assert_eq!(Transport::parse(command), None, "{command}");
        }
    }
}
