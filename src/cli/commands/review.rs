//! `review` and `check`: a whole review in one command.

use std::time::Duration;

use anyhow::{Result, anyhow};

use super::jobs::read_answer;
use super::options::{Options, Target, current_repo, origin};
use crate::cli::format::Output;
use crate::cli::progress::Spinner;
use crate::cli::terminal::{self, Driver};
use crate::cli::{Exit, out};
use crate::kinds;
use crate::kinds::deep::opening::opening;
use crate::model::usage::UsageError;
use crate::run::kind::Recipe;
use crate::run::state::{Answerer, Request};
use crate::run::subject::Subject;
use crate::run::{Progress, Run};
use crate::settings::Settings;
use crate::sys::threads;
use crate::vendor::Backend;

const UNANNOUNCED_CALLS: usize = 5;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Review a change, with a model's CLI answering
    #[command(after_help = "Examples:
  gainsay review --with claude               this branch, with uncommitted work
  gainsay review --staged --with claude      what the next commit would hold
  gainsay review feature --with codex        a branch, from where it forked
  gainsay review '#42' --with claude         a pull request
  gainsay review v1.0..HEAD -- src/          a range, narrowed; built-in checks only")]
    Review(Box<Review>),

    /// Judge an answer on stdin against a change: are its claims real?
    #[command(after_help = "Example:\n  gainsay check HEAD --format json < answer.md")]
    Check(Check),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Review(review) => review.run(),
            Self::Check(check) => check.run(),
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct Review {
    #[command(flatten)]
    options: Options,

    /// The reviewer: agy, codex, gemini, claude or cmd:PROGRAM [default: none, unless your
    /// settings name one]
    #[arg(long, value_name = "BACKEND")]
    with: Option<Backend>,

    /// The model to ask that backend for [default: the setting review.model, else its own]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,

    /// How long one call may take [default: 900]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,

    /// Start over, even if an interrupted review of this change could be resumed
    #[arg(long)]
    fresh: bool,

    #[command(flatten)]
    output: Output,
}

impl Review {
    fn run(self) -> Result<Exit> {
        let repo = current_repo()?;
        let (_, plan) = threads::both(
            || self.with.is_some().then(|| terminal::get_ready(&repo)),
            || self.options.plan(&repo, |settings| self.answerer(settings)),
        );
        let (subject, mut request) = plan?;
        request.model.clone_from(&self.model);
        let answerer = request.answerer.clone();
        let run = match terminal::resumable(&repo, &subject.scope, &request).filter(|_| !self.fresh)
        {
            Some(id) => {
                out::warn(&format!("resuming run {id}; --fresh starts over"));
                kinds::open(repo, &id)?
            }
            None => kinds::create(repo.clone(), subject, request, origin(&repo))?,
        };
        let Answerer::Backend(backend) = &answerer else {
            return self.output.progress(&run, &run.advance()?);
        };
        announce(&run)?;
        let seconds = self
            .timeout
            .or(run.workspace.settings.review.timeout.map(Into::into));
        let spinner = Spinner::start();
        let driver = Driver {
            run: &run,
            backend,
            timeout: seconds.map_or(terminal::DEFAULT_TIMEOUT, Duration::from_secs),
            confirmed: self.options.cross.confirm,
            on_event: &|event| spinner.show(event),
        };
        let report = driver.drive()?;
        drop(spinner);
        self.output.report(&report)
    }

    fn answerer(&self, settings: &Settings) -> Result<Answerer> {
        let backend = match (&self.with, &settings.review.with) {
            (Some(backend), _) => backend.clone(),
            (None, Some(name)) => name.parse().map_err(|e| anyhow!("[review] with: {e}"))?,
            (None, None) if self.model.is_some() => {
                let remedy = "--model needs a reviewer: add --with BACKEND";
                return Err(UsageError(remedy.to_owned()).into());
            }
            (None, None) => {
                self.options.cross.refuse_if_asked()?;
                return Ok(Answerer::Nobody);
            }
        };
        Ok(Answerer::Backend(backend))
    }
}

/// Says what a review is about to cost, before its first call.
fn announce(run: &Run) -> Result<()> {
    // The estimate counts the first jobs, which are opened only as the run advances.
    if run.state()?.calls == 0 {
        run.advance()?;
    }
    if let Some(expected) = expected_calls(run) {
        out::warn(&expected);
    }
    Ok(())
}

/// The line that says how many calls a review that has made none yet will make. A deep review
/// always has one, and any other when they are more than a few.
pub fn expected_calls(run: &Run) -> Option<String> {
    if let Some(opening) = opening(run) {
        return Some(opening.forecast.to_string());
    }
    let state = run.state().ok().filter(|state| state.calls == 0)?;
    let jobs = state.open_jobs().count();
    (jobs > UNANNOUNCED_CALLS).then(|| {
        format!("Expected model calls: {jobs} if nothing is found; --max-calls sets a limit.")
    })
}

#[derive(Debug, clap::Args)]
pub struct Check {
    #[command(flatten)]
    target: Target,

    /// Do not run the tests that come with findings
    #[arg(long)]
    no_run: bool,

    #[command(flatten)]
    output: Output,
}

impl Check {
    fn run(self) -> Result<Exit> {
        let repo = current_repo()?;
        let answer = read_answer()?;
        let subject = Subject::read(&repo, self.target.resolve(&repo)?)?;
        let request = Request {
            run_tests: !self.no_run,
            ..Request::new(Recipe::of(&kinds::check::Options {}), Answerer::Nobody)
        };
        let run = kinds::create(repo.clone(), subject, request, origin(&repo))?;
        if let Progress::Jobs(jobs) = run.advance()? {
            for job in jobs {
                run.submit(&job.id, &answer)?;
            }
        }
        self.output.report(&run.abandon("was not asked")?)
    }
}
