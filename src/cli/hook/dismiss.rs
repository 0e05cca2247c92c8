//! Finishes a `gainsay dismiss` for which the host's sandbox left nowhere to write.
//!
//! It acts only once the command has run, so the user's permission rules have already allowed it.

use clap::Parser;

use super::event::{Event, Reply};
use super::notes;
use crate::cli::commands::history::dismiss::Dismiss;
use crate::gate::shell::plain_words;
use crate::run::archive::NOT_STORED;

/// Any other failure is left alone.
pub fn failed(event: &Event) -> Reply {
    let Some(dismiss) = refused_write(event) else {
        return Reply::Nothing;
    };
    Reply::TellModel(match event.repo().and_then(|repo| dismiss.act(&repo)) {
        Ok(done) => notes::text("dismissal-stored", &[("done", &done)]),
        Err(error) => format!("gainsay's hook could not store it either: {error:#}"),
    })
}

/// Returns the dismissal that could not be stored. In a longer command line,
/// there is no telling which parts ran or where.
fn refused_write(event: &Event) -> Option<Dismiss> {
    if !event.error.contains(NOT_STORED) {
        return None;
    }
    let command = event.input("command").trim();
    let words = plain_words(command.strip_suffix(" 2>&1").unwrap_or(command))?;
    let is_ours = words.get(..2)? == ["gainsay", "dismiss"];
    is_ours.then(|| Dismiss::try_parse_from(&words[1..]).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_plain_dismissal_that_ran_and_could_not_write_is_taken() {
        let taken = |command: &str, error: &str| {
            let event = Event {
                tool_input: serde_json::json!({ "command": command }),
                error: format!("Exit code 1\nerror: {error}"),
                ..Event::default()
            };
            refused_write(&event).is_some()
        };
        let plain = "gainsay dismiss 5d1c7a --wont-fix";
        assert!(taken(
            &format!("{plain} --reason \"it's so\" 2>&1"),
            NOT_STORED
        ));
        assert!(!taken(plain, "no stored report has that finding"));
        for other in [
            format!("false && {plain}"),
            format!("echo {plain}"),
            format!("{plain} --reason \"$(id)\""),
            format!("CLAUDE_CONFIG_DIR=elsewhere {plain}"),
        ] {
            assert!(!taken(&other, NOT_STORED), "{other}");
        }
    }
}
