//! Starts the run for a slash command. Its arguments are parsed here, so no shell ever sees them.

use anyhow::{Context, Result, anyhow};
use clap::Parser;

use super::event::{Event, Reply};
use crate::cli::commands::jobs::Start;
use crate::cli::format::{for_host, jobs_text};
use crate::review::roles::NAMESPACE;
use crate::run::Progress;
use crate::run::state::Origin;
use crate::sys::text::printable;

/// Each command that begins a run, and the flags of `gainsay start` that it stands for.
const COMMANDS: [(&str, &[&str]); 6] = [
    ("code-review", &[]),
    ("deep-review", &["--deep"]),
    ("simplify", &["--simplify"]),
    ("adversarial-debate", &["--debate"]),
    ("security-review", &["--security-audit", "--audit-only"]),
    ("testing-strategy", &["--test-audit", "--audit-only"]),
];

pub fn typed(event: &Event) -> Reply {
    match start(event, &event.command_name, &event.command_args) {
        Ok(reply) => reply,
        Err(error) => Reply::Block(format!("gainsay: {}", printable(&format!("{error:#}")))),
    }
}

/// The model called the command through the Skill tool.
pub fn called(event: &Event) -> Reply {
    start(event, event.input("skill"), event.input("args")).unwrap_or_else(|error| {
        Reply::TellModel(format!(
            "gainsay could not start the review. Tell the user: {error:#}"
        ))
    })
}

fn start(event: &Event, command: &str, arguments: &str) -> Result<Reply> {
    let name = command.trim_start_matches('/').strip_prefix(NAMESPACE);
    let Some((_, flags)) = COMMANDS.iter().find(|(ours, _)| Some(*ours) == name) else {
        return Ok(Reply::Nothing);
    };
    let words = words(arguments)?;
    let fixed = std::iter::once(command).chain(flags.iter().copied());
    let start = Start::try_parse_from(fixed.chain(words.iter().map(String::as_str)))
        .map_err(|error| anyhow!("{}", error.to_string().trim()))?;
    std::env::set_current_dir(&event.cwd).context("the current folder is gone")?;
    let repo = event.repo()?;
    let origin = Origin {
        turn: event.prompt_id.clone(),
        ..Origin::new(&repo, event.session_id.clone())
    };
    let (run, progress) = start.begin(repo, origin)?;
    let shown = match progress {
        Progress::Jobs(jobs) => jobs_text(&run, &jobs) + &super::cross::started(&run, event)?,
        Progress::Finished(report) => for_host(&report),
    };
    Ok(Reply::TellModel(format!(
        "gainsay has started this review.\n{shown}"
    )))
}

/// Splits on spaces and honours quotes. Nothing is expanded, and `#7` is no comment.
fn words(arguments: &str) -> Result<Vec<String>> {
    const HASH: &str = "\u{e000}";
    let words = shlex::split(&arguments.replace('#', HASH));
    let words = words
        .context("a quote is not closed; put \"double quotes\" around a name that holds one")?;
    Ok(words.iter().map(|word| word.replace(HASH, "#")).collect())
}
