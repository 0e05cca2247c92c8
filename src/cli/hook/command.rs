//! Starts the run for a slash command. Its arguments are parsed here, so no shell ever sees them.

use anyhow::{Context, Result, anyhow};
use clap::Parser;

use super::event::{Event, Reply};
use super::session::Grant;
use super::{cross, notes};
use crate::cli::commands::jobs::Start;
use crate::cli::format::{for_host, jobs_text};
use crate::review::roles::NAMESPACE;
use crate::run::Progress;
use crate::setup;
use crate::sys::text::printable;

pub fn typed(event: &Event) -> Reply {
    match start(event, &event.command_name, &event.command_args) {
        Ok(reply) => reply,
        Err(error) => Reply::Block(format!("gainsay: {}", printable(&format!("{error:#}")))),
    }
}

/// The model called the command through the Skill tool, which the user's rules have let it do.
pub fn called(event: &Event) -> Reply {
    start(event, event.input("skill"), event.input("args")).unwrap_or_else(|error| {
        let error = format!("{error:#}");
        Reply::TellModel(notes::text("not-started", &[("error", &error)]))
    })
}

/// Does what the `starts:` line in the command's own frontmatter says.
fn start(event: &Event, command: &str, arguments: &str) -> Result<Reply> {
    let name = command.trim_start_matches('/').strip_prefix(NAMESPACE);
    let Some(line) = name.and_then(setup::start_line) else {
        return Ok(Reply::Nothing);
    };
    let Some(flags) = line.strip_prefix("gainsay start") else {
        // Any other command needs text that the model has yet to write.
        event.remember(|session| session.invited = true)?;
        return Ok(Reply::Nothing);
    };
    let words = words(arguments)?;
    let fixed = std::iter::once(command).chain(flags.split_whitespace());
    let start = Start::try_parse_from(fixed.chain(words.iter().map(String::as_str)))
        .map_err(|error| anyhow!("{}", error.to_string().trim()))?;
    let (repo, origin) = event.enter()?;
    let (run, progress) = start.begin(repo, origin)?;
    event.remember(|session| session.take_up(&run, event.turn()).grant = Grant::Commands)?;
    let listing = match progress {
        Progress::Jobs(jobs) => jobs_text(&run, &jobs) + &cross::started(&run, event)?,
        Progress::Finished(report) => for_host(&report),
    };
    let note = notes::text("started", &[("listing", &listing)]);
    Ok(Reply::TellModel(note))
}

/// Splits on spaces and honours quotes. Nothing is expanded, and `#7` is no comment.
fn words(arguments: &str) -> Result<Vec<String>> {
    const HASH: &str = "\u{e000}";
    let words = shlex::split(&arguments.replace('#', HASH));
    let words = words
        .context("a quote is not closed; put \"double quotes\" around a name that holds one")?;
    Ok(words.iter().map(|word| word.replace(HASH, "#")).collect())
}
