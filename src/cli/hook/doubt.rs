//! Carries out `gainsay doubt` for the model, so that its text meets no shell.
//!
//! The host asks permission for a heredoc that holds code or a heading, and its sandbox can make
//! the git directory read-only. So the hook does the work, and leaves the shell only the result
//! to show.

use anyhow::Result;
use clap::{Parser, ValueEnum};

use super::event::{Event, Reply};
use super::grants;
use super::heredoc::Heredoc;
use super::session::Grant;
use crate::cli::commands::doubt::Arguments;
use crate::kinds::doubt::rules::ledger::Standing;
use crate::kinds::doubt::session::Doubt;
use crate::run::Run;
use crate::run::store::is_run_id;

/// Returns `None` for anything but one plain, valid command, which is left to the shell and to the
/// user's permissions.
pub fn carry_out(event: &Event) -> Result<Option<Reply>> {
    let Some((words, text)) = parse(event) else {
        return Ok(None);
    };
    let Ok(arguments) = Arguments::try_parse_from(&words) else {
        return Ok(None);
    };
    let (repo, origin) = event.enter()?;
    let (session, starts) = (event.session()?, words[1] == "start");
    let named = words.get(2).map(String::as_str).filter(|id| is_run_id(id));
    let earlier = Doubt::find(&repo, named, event.session_id.as_deref());
    let earlier = earlier.ok().filter(|_| !starts);
    let granted = earlier.filter(|doubt| session.grants_commands(doubt.run.id()));
    if !arguments.suits_a_hook(&repo, &origin) {
        // It only shows the doubt, or reads a file outside the project. With no further argument,
        // that file is one that the user has let this doubt read.
        let is_bare = words.len() == 2 + usize::from(named.is_some()) && text.is_empty();
        let Some(doubt) = granted.filter(|_| is_bare || words[1] == "status") else {
            return Ok(None);
        };
        event.remember(|session| session.invited |= words[1] == "revise")?;
        // Only the words that were checked reach the shell.
        let line = shlex::try_join(words.iter().map(String::as_str))?;
        let input = event.input_with("command", format!("gainsay {line}"));
        return grants::for_command(event, doubt.run.id(), input).map(Some);
    }
    let doubt = arguments.act(&repo, origin, &|| Ok(text.to_owned()))?;
    let is_new = session.review(doubt.run.id()).is_none();
    let began_here = doubt.run.state()?.origin.session == event.session_id;
    event.remember(|session| {
        let invited = starts && std::mem::take(&mut session.invited);
        let review = session.take_up(&doubt.run, event.turn());
        if is_new && began_here {
            let users = invited || granted.is_some();
            review.grant = if users { Grant::Commands } else { Grant::Reads };
        }
    })?;
    let (id, format) = (doubt.run.id(), arguments.output().format);
    let format = format.to_possible_value();
    let format = format.as_ref().map_or("text", |value| value.get_name());
    let status = format!("gainsay doubt status {id} --format {format}");
    grants::for_command(event, id, event.input_with("command", status)).map(Some)
}

/// Returns the words from `doubt` on, and the text of the quoted heredoc if there is one.
fn parse(event: &Event) -> Option<(Vec<String>, &str)> {
    let command = event.input("command");
    let (line, text) = match Heredoc::parse(command) {
        Some(heredoc) if heredoc.is_literal() => (heredoc.command, heredoc.text),
        Some(_) => return None,
        None => (command, ""),
    };
    Some((grants::our_command(event, line, "doubt")?, text))
}

/// Returns true for a run that is a cycle of a doubt.
pub fn is_doubt(run: &Run) -> bool {
    Doubt::find(&run.workspace.repo, Some(run.id()), None).is_ok()
}

/// Returns what to tell the user if `run` is a doubt whose findings were quietly passed over.
pub fn loose_end(run: &Run) -> Option<String> {
    let doubt = Doubt::find(&run.workspace.repo, Some(run.id()), None).ok()?;
    let problem = match doubt.ledger().ok()?.standing() {
        Standing::Unclassed => "has findings that nobody has classed",
        standing if standing.is_escalated() => "is escalated, and waits for your decision",
        _ => return None,
    };
    Some(format!(
        "gainsay: this doubt {problem}. `gainsay doubt status {}` shows it.",
        doubt.run.id()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_taken(command: &str) -> Option<String> {
        let event = Event {
            tool_input: serde_json::json!({ "command": command }),
            ..Event::default()
        };
        parse(&event).map(|(_, text)| text.to_owned())
    }

    #[test]
    fn only_one_plain_command_with_literal_text_is_taken() {
        let taken = text_taken("gainsay doubt start <<'END'\n# a $b\n{\"c\"}\nEND\n");
        assert_eq!(taken.unwrap(), "# a $b\n{\"c\"}");
        assert!(text_taken("gainsay doubt stop").is_some());
        for other in [
            "gainsay next",
            "gainsay doubt stop; ls",
            "gainsay doubt stop\nls",
            "gainsay doubt class < notes.md",
            "gainsay doubt start <<END\n$a\nEND",
            "gainsay doubt status <<'A'; ls; 'B'\nA\nA'; ls; 'B",
            "gainsay doubt start <<'END'\na\nEND\nls\nEND",
        ] {
            assert_eq!(text_taken(other), None, "{other}");
        }
    }
}
