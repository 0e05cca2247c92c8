//! Lifts a ticket out of the command that carries it, so that no shell reads a tracker's text.

use anyhow::Result;

use super::event::{Event, Reply};
use crate::cli::commands::ticket::hand_over;
use crate::run::store::is_run_id;

const COMMAND: &str = "gainsay ticket ";

/// Any other command is left alone.
pub fn handing_over(event: &Event) -> Reply {
    let Some((run, ticket)) = parse(event.input("command")) else {
        return Reply::Nothing;
    };
    take(event, run, ticket).unwrap_or_else(|error| Reply::Deny(format!("gainsay: {error:#}")))
}

fn take(event: &Event, run: &str, ticket: &str) -> Result<Reply> {
    hand_over(event.repo()?, run, ticket.as_bytes())?;
    let mut input = event.tool_input.clone();
    input["command"] = format!("gainsay next {run} --format host").into();
    Ok(Reply::Rewrite(input))
}

/// The run, and all between the first line and the last, even if it holds the closing word.
fn parse(command: &str) -> Option<(&str, &str)> {
    let (first, rest) = command.trim().strip_prefix(COMMAND)?.split_once('\n')?;
    let (words, opener) = first.split_once("<<")?;
    let run = words
        .split_whitespace()
        .next()
        .filter(|run| is_run_id(run))?;
    let closer = opener.trim().trim_matches(['\'', '"']);
    Some((run, rest.strip_suffix(closer).unwrap_or(rest)))
}
