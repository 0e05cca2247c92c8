//! The `cross-review` binary. Whatever goes wrong, it ends in one marker line on stdout.

mod input;
mod job;

use std::num::NonZeroU64;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::out;
use crate::cross::{Degraded, Opinion, Reviewer, consult};
use crate::scrub::Scrubber;
use crate::settings::Settings;
use crate::sys::reaper;
use crate::sys::text::{one_line, printable};
use crate::vendor::{Backend, Tier};

const ENDINGS: &str = "\
Exit status:
  0  stdout holds findings or an all-clear
  1  there is no second opinion this time
  2  empty input, a usage error, or the model broke the answer contract twice
On 1 and 2, stdout's only line is `CROSS-REVIEW-DEGRADED: <reason>, using same-model reviewer`.";

/// Gets a second opinion on the material on stdin from another model, with secrets masked.
#[derive(Debug, Parser)]
#[command(name = "cross-review", version, after_help = ENDINGS)]
struct Args {
    /// agy, codex, gemini, claude or cmd:PROGRAM [default: the setting cross.with, else agy]
    #[arg(long, value_name = "BACKEND")]
    with: Option<Backend>,
    /// default, high or wording: sets agy's model, the timeout and the size of one call
    #[arg(long, value_name = "NAME")]
    tier: Option<Tier>,
    /// The model to ask the backend for
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How long one call may take [default: the setting cross.timeout, else the tier's]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
    /// Degrade rather than split material that is too large for one call
    #[arg(long)]
    no_split: bool,
    /// Send material that needed masking, when the setting scrub.confirm would refuse
    #[arg(long)]
    confirm: bool,
    /// Print the material as it would be sent, and send nothing
    #[arg(long)]
    scrub_only: bool,
    /// Take the material from this gainsay job, and hand the result back to it
    #[arg(long, value_name = "ID", exclusive = true)]
    job: Option<String>,
}

/// Runs the binary.
pub fn main() -> ExitCode {
    super::debug_log::open();
    let bug = || Degraded::NoReview("cross-review hit an internal error; see stderr".to_owned());
    let degraded = match std::panic::catch_unwind(run) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(degraded)) => degraded,
        Err(_) => bug(),
    };
    note(degraded.reason());
    // With stdout gone, the exit status is all that is left to say it.
    let _ = out::print(&format!("{degraded}\n"));
    match degraded {
        Degraded::NoReview(_) => ExitCode::from(1),
        Degraded::Rejected(_) => ExitCode::from(2),
    }
}

fn run() -> Result<(), Degraded> {
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(help) if !help.use_stderr() => return Ok(out::print(&help.to_string())?),
        Err(mistake) => return Err(usage(&mistake)),
    };
    if let Some(id) = &args.job {
        supervise();
        return Ok(out::print(&job::hand_over(id)?)?);
    }
    let material = input::read()?;
    let settings = Settings::load(None)?;
    let mut scrubber = Scrubber::new(&settings.scrub)?;
    if args.scrub_only {
        let scrubbed = scrubber.scrub(&material);
        note(&format!("masked {}", scrubbed.masked()));
        return Ok(out::print(scrubbed.as_str())?);
    }
    supervise();
    let reviewer = args.reviewer(&settings)?;
    show(&consult(&material, &reviewer, &settings.scrub, scrubber, &note).0?)
}

/// Being told to stop ends the calls in flight, and still leaves the marker.
fn supervise() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let marker = format!("{}\n", Degraded::NoReview("interrupted".to_owned()));
        let stdout = std::io::stdout();
        let print = move || {
            let _ = rustix::io::write(&stdout, marker.as_bytes());
        };
        // SAFETY: the handler makes one write(2), of bytes that it already owns.
        let _ = unsafe { signal_hook::low_level::register(signal, print) };
    }
    reaper::supervise();
}

impl Args {
    fn reviewer(&self, settings: &Settings) -> anyhow::Result<Reviewer> {
        let standing = Reviewer::at_tier(self.with.clone(), self.tier, &settings.cross)?;
        let timeout = self
            .timeout
            .map(|seconds| Duration::from_secs(seconds.get()));
        Ok(Reviewer {
            model: self.model.clone().or(standing.model),
            model_setting: self
                .model
                .as_ref()
                .map_or(standing.model_setting, |_| "--model"),
            timeout: timeout.unwrap_or(standing.timeout),
            split: !self.no_split,
            confirmed: self.confirm,
            ..standing
        })
    }
}

fn usage(mistake: &clap::Error) -> Degraded {
    let message = mistake.to_string();
    let first = message.split("\n\n").next().unwrap_or_default();
    let first = first.trim_start_matches("error: ");
    Degraded::Rejected(format!("{first} (see cross-review --help)"))
}

pub(super) fn show(opinion: &Opinion) -> Result<(), Degraded> {
    let who = &opinion.identity;
    let same = match who.same_vendor(&Backend::Claude.identity(None)) {
        true => ", which is from the same vendor as Claude Code's own reviewer",
        false => "",
    };
    note(&format!("reviewed by {who}{same}"));
    for claim in &opinion.dropped {
        let (reason, detail) = (claim.reason.label(), &claim.detail);
        note(&one_line(&format!(
            "dropped \"{}\" ({reason}): {detail}",
            claim.summary
        )));
    }
    Ok(out::print(&printable(&opinion.text()))?)
}

pub(super) fn note(message: &str) {
    out::warn(&format!("cross-review: {message}"));
}
