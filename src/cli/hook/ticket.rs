//! Lifts a ticket out of the command that carries it, so that no shell reads a tracker's text.

use anyhow::Result;

use super::event::{Event, Reply};
use super::grants;
use super::heredoc::Heredoc;
use crate::cli::commands::ticket::hand_over;
use crate::run::store::is_run_id;

/// Returns `None` for any other command. The ticket is all between the first line and the last,
/// even if it holds the closing word.
pub fn handing_over(event: &Event) -> Result<Option<Reply>> {
    let Some(heredoc) = Heredoc::parse(event.input("command")) else {
        return Ok(None);
    };
    let words = grants::our_command(event, heredoc.command, "ticket").unwrap_or_default();
    let Some(run) = words.get(1).filter(|run| is_run_id(run)) else {
        return Ok(None);
    };
    hand_over(event.repo()?, run, heredoc.text.as_bytes())?;
    let input = event.input_with("command", format!("gainsay next {run} --format host"));
    grants::for_command(event, run, input).map(Some)
}
