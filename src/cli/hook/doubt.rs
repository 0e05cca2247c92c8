//! Carries out `gainsay doubt` for the model, so that its text meets no shell.
//!
//! The host asks permission for a heredoc that holds code or a heading, and its sandbox can make
//! the git directory read-only. So the hook does the work, and leaves the shell only the result
//! to show.

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use super::event::{Event, Reply};
use crate::cli::commands::doubt::Arguments;
use crate::gate::shell::plain_words;
use crate::kinds::doubt::rules::ledger::Standing;
use crate::kinds::doubt::session::Doubt;
use crate::run::archive::Archive;
use crate::run::host::run_of_turn;
use crate::run::state::Origin;

/// `None` for an event that is not about a doubt.
pub fn intercept(event: &Event) -> Option<Reply> {
    match (&*event.hook_event_name, &*event.tool_name) {
        ("PreToolUse", "Bash") => {
            carry_out(event).unwrap_or_else(|e| Some(Reply::Deny(format!("gainsay: {e:#}"))))
        }
        ("Stop", _) => left_unclassed(event),
        _ => None,
    }
}

/// Anything but one plain, valid command is left to the shell and to the user's permissions.
fn carry_out(event: &Event) -> Result<Option<Reply>> {
    let Some((arguments, text)) = parse(event.input("command")) else {
        return Ok(None);
    };
    std::env::set_current_dir(&event.cwd).context("the current folder is gone")?;
    let repo = event.repo()?;
    let origin = Origin {
        turn: event.prompt_id.clone(),
        ..Origin::new(&repo, event.session_id.clone())
    };
    if !arguments.suits_a_hook(&repo, &origin) {
        return Ok(None);
    }
    let doubt = arguments.act(&repo, origin, &|| Ok(text.to_owned()))?;
    let format = arguments.output().format.to_possible_value();
    let format = format.as_ref().map_or("text", |value| value.get_name());
    let mut input = event.tool_input.clone();
    input["command"] = format!("gainsay doubt status {} --format {format}", doubt.run.id()).into();
    Ok(Some(Reply::Rewrite(input)))
}

/// The arguments, and the text of the quoted heredoc if there is one.
fn parse(command: &str) -> Option<(Arguments, &str)> {
    let command = command.trim().strip_prefix("gainsay ")?;
    let (line, text) = match command.split_once('\n') {
        None => (command, ""),
        Some((first, rest)) => {
            let (line, tag) = first.split_once("<<")?;
            let tag = tag.trim();
            let quoted = |mark| tag.strip_prefix(mark)?.strip_suffix(mark);
            let tag = quoted('\'').or_else(|| quoted('"'))?;
            let (text, last) = rest.rsplit_once('\n')?;
            let closed_once = last == tag && !text.lines().any(|line| line == tag);
            closed_once.then_some((line, text))?
        }
    };
    let words = plain_words(line).filter(|words| words.first().is_some_and(|w| w == "doubt"))?;
    Some((Arguments::try_parse_from(words).ok()?, text))
}

/// A turn must not end with findings quietly passed over.
fn left_unclassed(event: &Event) -> Option<Reply> {
    let repo = event.repo().ok()?;
    let state = run_of_turn(&repo, event.prompt_id.as_ref()?)?;
    let doubt = Doubt::find(&repo, Some(&state.id), None).ok()?;
    let problem = match doubt.ledger().ok()?.standing() {
        Standing::Unclassed => "has findings that nobody has classed",
        standing if standing.is_escalated() => "is escalated, and waits for your decision",
        _ => return None,
    };
    Archive::of(&repo).flush();
    Some(Reply::TellUser(format!(
        "gainsay: this doubt {problem}. `gainsay doubt status {}` shows it.",
        doubt.run.id()
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_plain_command_with_literal_text_is_taken() {
        let taken = parse("gainsay doubt start <<'END'\n# a $b\n{\"c\"}\nEND\n");
        assert_eq!(taken.unwrap().1, "# a $b\n{\"c\"}");
        assert!(parse("gainsay doubt stop").is_some());
        for other in [
            "gainsay next",
            "gainsay doubt stop; ls",
            "gainsay doubt class < notes.md",
            "gainsay doubt start <<END\n$a\nEND",
            "gainsay doubt start <<'END'\na\nEND\nls\nEND",
        ] {
            assert!(parse(other).is_none(), "{other}");
        }
    }
}
