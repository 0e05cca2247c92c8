//! The flags that ask for or decline a second opinion, and the command that gets one for a job.

use std::time::Duration;

use anyhow::Result;

use super::options::current_repo;
use crate::cli::cross_review::{note, show};
use crate::cli::{Exit, UsageError, out};
use crate::cross::{Degraded, Opinion};
use crate::kinds;
use crate::run::state::{Choice, Wish};
use crate::settings::Settings;
use crate::settings::cross::When;
use crate::steps::second_opinion::parcel::Parcel;
use crate::vendor::Backend;

#[derive(Debug, clap::Args)]
pub struct Flags {
    /// Also send the change, scrubbed, to a second model: agy, codex, gemini, claude or
    /// cmd:PROGRAM [default: the setting cross.with, else agy]
    #[arg(long, value_name = "BACKEND", value_parser = backend)]
    cross: Option<Option<Backend>>,

    /// Get no second opinion, whatever your settings say
    #[arg(long, conflicts_with = "cross")]
    no_cross: bool,

    /// Send a change that needed masking, when scrub.confirm would refuse
    #[arg(long)]
    pub confirm: bool,
}

impl Flags {
    /// For a review with no first reviewer, where `--cross` would otherwise do nothing unseen.
    pub(super) fn refuse_if_asked(&self) -> Result<(), UsageError> {
        let remedy = "a second opinion needs a first: add --with BACKEND beside --cross";
        self.cross
            .as_ref()
            .map_or(Ok(()), |_| Err(UsageError(remedy.to_owned())))
    }

    pub fn choice(&self, settings: &Settings) -> Result<Choice> {
        let wanted =
            |backend| Wish::new(backend, self.confirm, &settings.cross).map(Choice::Wanted);
        match (&self.cross, settings.cross.when) {
            (Some(backend), _) => wanted(backend.clone()),
            (None, _) if self.no_cross => Ok(Choice::Declined),
            (None, When::Always) => wanted(None),
            (None, When::Never) => Ok(Choice::Never),
            (None, When::Ask) => Ok(Choice::Unsaid),
        }
    }
}

fn backend(text: &str) -> Result<Backend, String> {
    text.parse()
        .map_err(|why| format!("{why}. If it is the target, put it before --cross"))
}

/// The work behind `cross-review --job`, with that command's output and exit status.
#[derive(Debug, clap::Args)]
pub struct Carry {
    job: String,
}

impl Carry {
    pub fn run(self) -> Result<Exit> {
        let degraded = match self.carry() {
            Ok(result) => match result.and_then(|opinion| show(&opinion)) {
                Ok(()) => return Ok(Exit::Finished),
                Err(degraded) => degraded,
            },
            Err(error) => Degraded::from(error).blaming_any_sandbox(),
        };
        out::print(&format!("{degraded}\n"))?;
        Ok(match degraded {
            Degraded::NoReview(_) => Exit::CouldNotRun,
            Degraded::Rejected(_) => Exit::Usage,
        })
    }

    fn carry(&self) -> Result<Result<Opinion, Degraded>> {
        let (repo, id) = (current_repo()?, &self.job);
        match Parcel::named(&repo, id) {
            Some(parcel) => parcel.carry(&note),
            None => kinds::of_job(repo, id)?.carry_second_opinion(id, Duration::MAX, &note),
        }
    }
}
