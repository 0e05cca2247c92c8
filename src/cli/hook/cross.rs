//! Gives the second-opinion agent its one task, and holds its transport to the user's word.

use anyhow::Result;
use serde_json::json;

use super::carrier::{self, JOB_COMMAND, Transport};
use super::event::{Event, Reply};
use super::{grants, notes};
use crate::cli::format::jobs_text;
use crate::cross::{Degraded, Reviewer};
use crate::git::Repo;
use crate::review::material::{fence, heading};
use crate::review::roles::{self, NAMESPACE};
use crate::run::state::Wish;
use crate::run::{Progress, Run, store};
use crate::settings::Settings;
use crate::settings::cross::When;
use crate::setup::doctor::second_opinion::sandbox_cuts_off;
use crate::steps::second_opinion::NEVER;
use crate::steps::second_opinion::consent::question;
use crate::steps::second_opinion::parcel::Parcel;

/// The most that the Bash tool allows. Its default of 120 s is less than one call takes.
const BASH_TIMEOUT_MS: u32 = 600_000;
const YES: &str = "Yes";

/// Called when a command has begun `run`. Returns what to add to the note about it.
pub fn started(run: &Run, event: &Event) -> Result<String> {
    if event.hook_event_name == "UserPromptExpansion" {
        run.vouch_for_flags()?;
    }
    let Some(question) = run.second_opinion_question()? else {
        return Ok(String::new());
    };
    let offer = notes::text("ask-about-second-opinion", &[("question", &question)]);
    Ok(format!("\n{offer}\n"))
}

/// Takes the user's answer from the host's own record of it, and only for our very question.
pub fn answered(event: &Event) -> Result<Reply> {
    let session = event.session()?;
    let Some(Ok(run)) = session.reviews.last().map(|review| review.open()) else {
        return Ok(Reply::Nothing);
    };
    let question = run.second_opinion_question()?;
    let Some(answer) = question.and_then(|q| event.tool_response["answers"][&q].as_str()) else {
        return Ok(Reply::Nothing);
    };
    run.answer_second_opinion_question(answer.trim().eq_ignore_ascii_case(YES))?;
    let Progress::Jobs(jobs) = run.advance()? else {
        return Ok(Reply::Nothing);
    };
    let listing = jobs_text(&run, &jobs);
    let note = notes::text("second-opinion-answered", &[("listing", &listing)]);
    Ok(Reply::TellModel(note))
}

/// Gives the agent a command to run, and never the material.
pub fn dispatch(id: &str) -> Reply {
    let order = notes::text("carry", &[("command", &format!("{JOB_COMMAND}{id}"))]);
    Reply::Rewrite(json!({
        "description": "second opinion",
        "subagent_type": format!("{NAMESPACE}{}", Reviewer::ROLE),
        "model": roles::model(Reviewer::ROLE),
        "prompt": format!("{}\n\n{order}", heading(id)),
        "run_in_background": false,
    }))
}

/// Saves the material that another plugin gave the agent, and dispatches it with that.
pub fn dispatch_parcel(repo: &Repo, material: &str) -> Result<Reply> {
    Ok(dispatch(&Parcel::pack(repo, material)?.id))
}

/// Rules on a Bash call by the agent.
pub fn shell(event: &Event) -> Result<Reply> {
    let command = event.input("command");
    if let Some(refusal) = carrier::refusal(&event.agent_type, command) {
        return Ok(Reply::Deny(refusal));
    }
    if grants::is_stopped(event, &event.session()?) {
        return Ok(Reply::Halt);
    }
    let wish = match Transport::parse(command) {
        Some(Transport::Job(id)) if store::run_of(id).is_some() => {
            event.run_of(id)?.second_opinion_wish(id)?
        }
        transport => match standing_wish() {
            Ok(wish) => wish,
            Err(why) => {
                if let Some(Transport::Job(id)) = transport
                    && let Some(parcel) = Parcel::named(&event.repo()?, id)
                {
                    parcel.forgo(&why)?;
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
            "command": command,
            "description": format!("Send code to {recipient} for a second opinion"),
            "timeout": BASH_TIMEOUT_MS,
        }),
    })
}

/// Returns what the user's settings ask for. With no run there are no flags.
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

fn never_ran(event: &Event, repo: &Repo) -> Degraded {
    let why = "cross-review was not allowed to run, or did not finish";
    let why = Degraded::NoReview(why.to_owned());
    match sandbox_cuts_off(&[&event.cwd, &repo.root]) {
        true => why.blaming_sandbox(),
        false => why,
    }
}

/// Ends the job of an agent that is back, unless the transport has answered it.
pub fn carrier_back(event: &Event, run: &Run, job: &str) -> Result<()> {
    run.forgo_second_opinion(job, never_ran(event, &run.workspace.repo))
}

/// Gives the caller of an agent that had no run the opinion as it was recorded.
pub fn parcel_back(event: &Event, id: &str) -> Result<Reply> {
    let repo = event.repo()?;
    let Some(parcel) = Parcel::named(&repo, id) else {
        return Ok(Reply::Nothing);
    };
    let result = parcel
        .collect()?
        .unwrap_or_else(|| never_ran(event, &repo).to_string());
    let note = notes::text("second-opinion", &[("opinion", &fence("opinion", &result))]);
    Ok(Reply::TellModel(note))
}
