//! Follows the conversation's turns, so that a review neither ends in silence nor goes on against
//! the user's will.

use anyhow::Result;

use super::event::{Event, Reply};
use super::session::{Phase, Review};
use super::{doubt, notes};
use crate::run::Run;
use crate::run::archive::Archive;

/// Forgets a resumed session's agents, which ended with its earlier process.
pub fn resumed(event: &Event) -> Result<Reply> {
    if !event.session()?.agents.is_empty() {
        event.remember(|session| session.agents.clear())?;
    }
    Ok(Reply::Nothing)
}

/// Notes that the user has spoken, which may free the findings view and lets a stopped review go on.
pub fn prompted(event: &Event) -> Result<Reply> {
    let session = event.session()?;
    let by_user = matches!(event.source.as_deref(), None | Some("user" | "sdk"));
    let Some(current) = session.reviews.last().filter(|_| by_user) else {
        return Ok(Reply::Nothing);
    };
    // Another command may be another review. One of ours takes the view back as it starts.
    let is_command = event.prompt.trim_start().starts_with('/');
    let keeps_view = session.guards_view && !is_command && is_unreported(current);
    event.remember(|session| {
        session.guards_view = keeps_view;
        session.invited &= !is_command;
        for review in &mut session.reviews {
            if review.phase == Phase::Stopped {
                review.phase = Phase::Resumable;
            }
        }
    })?;
    Ok(Reply::Nothing)
}

fn is_unreported(review: &Review) -> bool {
    let state = review.open().and_then(|run| run.state());
    review.next_is_due || state.is_ok_and(|state| state.report.is_none())
}

/// Notes that the model is running one of our commands, in whatever shape.
pub fn engine_asked(event: &Event) -> Result<()> {
    if event.session()?.reviews.iter().any(|it| it.next_is_due) {
        event.remember(|session| {
            if let Some(review) = session.reviews.last_mut() {
                review.next_is_due = false;
            }
        })?;
    }
    Ok(())
}

/// Stops the review whose own turn the user interrupted. The host would let its agents run on.
pub fn interrupted(event: &Event) -> Result<Reply> {
    let session = event.session()?;
    let on_purpose =
        event.source.as_deref() == Some("user") && matches!(&*event.reason, "stop" | "rewind");
    let driven = |review: &&Review| on_purpose && review.turn == event.prompt_id;
    if let Some(review) = session.reviews.last().filter(driven) {
        let run = review.open()?;
        if run.state()?.report.is_none() {
            // The host shows no message from this event, so the next one tells the user.
            halt(event, &run)?;
        }
    }
    Ok(Reply::Nothing)
}

/// Stops a review whose last agent has ended at the user's word, and says so.
pub fn stop(event: &Event, run: &Run) -> Result<Reply> {
    halt(event, run)?;
    let model = notes::about(run.id(), "stopped");
    Ok(match first_telling(event, run)? {
        true => Reply::TellBoth {
            model,
            user: stopped(run),
        },
        false => Reply::TellModel(model),
    })
}

/// The run stays open, so that the answers already paid for can still be used.
fn halt(event: &Event, run: &Run) -> Result<()> {
    event.change_review(run, |review| {
        review.phase = Phase::Stopped;
        review.next_is_due = false;
        review.advancing_for = None;
        review.killed.clear();
    })?;
    run.dir().drop_working_files();
    Ok(())
}

fn stopped(run: &Run) -> String {
    format!(
        "gainsay: review {0} was stopped, and has no report. `gainsay next {0}` takes it up again.",
        run.id()
    )
}

/// Finishes writes that the sandbox refused, and says once if the review was left unreported.
pub fn ending(event: &Event) -> Result<Reply> {
    if let Ok(repo) = event.repo() {
        Archive::of(&repo).flush();
    }
    let session = event.session()?;
    let is_idle = |review: &&Review| !review.told && session.at_work(&review.run).is_empty();
    let Some(review) = session.reviews.last().filter(is_idle) else {
        return Ok(Reply::Nothing);
    };
    // A run that is gone, or is another build's, cannot be taken up.
    let Ok(run) = review.open() else {
        return Ok(Reply::Nothing);
    };
    let (id, state) = (run.id(), run.state()?);
    let message = match &state.report {
        None if state.is_stranded() => None,
        None if review.phase != Phase::Going => Some(stopped(&run)),
        None => Some(format!(
            "gainsay: review {id} has not finished, so nothing above is its report. `gainsay next {id}` continues it."
        )),
        Some(_) if review.next_is_due => Some(format!(
            "gainsay: review {id} has finished, but its report was never fetched. `gainsay next {id}` shows it."
        )),
        Some(_) => doubt::loose_end(&run),
    };
    first_telling(event, &run)?;
    Ok(message.map_or(Reply::Nothing, Reply::TellUser))
}

/// Records that the user knows where the review stands. Returns false if they did already.
fn first_telling(event: &Event, run: &Run) -> Result<bool> {
    let told = event.change_review(run, |review| std::mem::replace(&mut review.told, true))?;
    Ok(told == Some(false))
}
