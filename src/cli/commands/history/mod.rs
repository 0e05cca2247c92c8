//! `runs`, `show` and `dismiss`: what is remembered of past reviews.

pub mod dismiss;
mod runs;
mod show;

use anyhow::Result;

use super::options::current_repo;
use crate::cli::{Exit, out};
use crate::git::Repo;
use crate::run::archive::history::History;
use crate::run::archive::moment;
use crate::sys::text::one_line;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List past reviews, and how often the second opinion disagreed or degraded
    #[command(after_help = "Example:\n  gainsay runs --limit 5")]
    Runs(runs::Runs),

    /// Show a past review, or one finding of it
    #[command(after_help = "Examples:
  gainsay show                                  the latest review
  gainsay show c41f09be --format html > r.html  a review, as a page
  gainsay show 5d1c7a --test                    a finding's test, to keep")]
    Show(show::Show),

    /// Keep a finding out of later reviews, until its code changes
    #[command(after_help = "Examples:
  gainsay dismiss 5d1c7a --not-real --reason 'the caller checks the size'
  gainsay dismiss 5d1c7a --wont-fix
  gainsay dismiss 5d1c7a --undo
  gainsay dismiss --list")]
    Dismiss(dismiss::Dismiss),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let repo = current_repo()?;
        match self {
            Self::Runs(runs) => runs.run(&history(&repo)),
            Self::Show(show) => show.run(&history(&repo)),
            Self::Dismiss(dismiss) => dismiss.run(&repo),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum ListFormat {
    #[default]
    Text,
    Json,
}

fn history(repo: &Repo) -> History {
    let history = History::of(repo);
    history
        .warnings
        .iter()
        .for_each(|warning| out::warn(warning));
    history
}

fn local_time(stored: &str) -> String {
    let local = moment(stored).map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map_or_else(
        || one_line(stored),
        |time| time.strftime("%Y-%m-%d %H:%M").to_string(),
    )
}
