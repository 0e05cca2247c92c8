//! `start`, `job`, `submit` and `next`: a review one step at a time, for whoever has the model.

use std::io::IsTerminal;

use anyhow::{Context, Result};

use super::options::{Options, current_repo, origin};
use crate::cli::format::{Format, Output, jobs_json};
use crate::cli::hook::notes;
use crate::cli::hook::session::Session;
use crate::cli::{Exit, UsageError, out};
use crate::contract::MAX_ANSWER_BYTES;
use crate::git::Repo;
use crate::kinds;
use crate::run::state::{Answerer, Origin, State};
use crate::run::{Progress, Receipt, Run, store};
use crate::sys::{fs, text};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Begin a review and list its first jobs
    #[command(after_help = "Example:
  gainsay start --format json
  gainsay job ID | my-model | gainsay submit ID
  gainsay next")]
    Start(Box<Start>),

    /// Print a job's text: all that a model needs to answer it
    Job {
        id: String,

        /// Write the text to a file that an agent may read, and print the file's path
        #[arg(long)]
        file: bool,
    },

    /// Give a job the answer on stdin; exits 3 if the answer is rejected
    Submit { id: String },

    /// List the jobs that wait for an answer or, when none does, print the report
    Next(Next),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Start(start) => start.run(),
            Self::Job { id, file } => job(&id, file),
            Self::Submit { id } => submit(&id),
            Self::Next(next) => next.run(),
        }
    }
}

#[derive(Debug, clap::Parser)]
pub struct Start {
    #[command(flatten)]
    options: Options,

    #[command(flatten)]
    output: Output,
}

impl Start {
    pub fn begin(&self, repo: Repo, origin: Origin) -> Result<(Run, Progress)> {
        let (subject, request) = self.options.plan(&repo, |_| Ok(Answerer::Host))?;
        let run = kinds::create(repo, subject, request, origin)?;
        let progress = run.advance()?;
        Ok((run, progress))
    }

    fn run(self) -> Result<Exit> {
        let repo = current_repo()?;
        let (run, progress) = self.begin(repo.clone(), origin(&repo))?;
        match (&progress, self.output.format) {
            // In JSON `start` always has one shape; `next` then gives the report.
            (Progress::Finished(report), Format::Json) => {
                if report.files.is_empty() {
                    out::warn("No changes: there is nothing to review.");
                }
                out::print_json(&jobs_json(&run, &[]))?;
                Ok(Exit::Finished)
            }
            _ => self.output.progress(&run, &progress),
        }
    }
}

fn job(id: &str, to_file: bool) -> Result<Exit> {
    let run = kinds::of_job(current_repo()?, id)?;
    let job = run.job_text(id)?;
    if to_file {
        let path = run.workspace.working_files.join(format!("{id}.md"));
        fs::write_atomic(&path, job.as_bytes()).context("could not write the job's text")?;
        out::print(&format!("{}\n", path.display()))?;
    } else {
        out::print(&text::printable(&job))?;
    }
    Ok(Exit::Finished)
}

fn submit(id: &str) -> Result<Exit> {
    let run = kinds::of_job(current_repo()?, id)?;
    let next = format!("gainsay next {}", run.id());
    let (said, exit) = match run.submit(id, &read_answer()?)? {
        Receipt::Accepted => (format!("Accepted. Then: {next}"), Exit::Finished),
        Receipt::SentBack(reason) => {
            let advice = format!("The job takes one more answer: gainsay job {id}");
            (format!("Rejected: {reason}\n{advice}"), Exit::Incomplete)
        }
        Receipt::Failed(reason) => {
            let advice = format!("The job counts as not covered. Then: {next}");
            (format!("Rejected: {reason}\n{advice}"), Exit::Incomplete)
        }
        Receipt::Late => {
            anyhow::bail!("job {id} has ended, so this answer was not used; run `{next}`")
        }
    };
    let mut said = text::printable(&said).into_owned() + "\n";
    crate::review::outcome::disarm(&mut said);
    out::print(&said)?;
    Ok(exit)
}

pub fn read_answer() -> Result<Vec<u8>> {
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Err(UsageError("give the answer on stdin, as in `< answer.md`".to_owned()).into());
    }
    fs::read_bounded(stdin, MAX_ANSWER_BYTES)
        .context("could not read the answer; send just the findings")
}

#[derive(Debug, clap::Parser)]
pub struct Next {
    /// [default: the newest run, this session's first]
    run: Option<String>,

    /// Stop waiting: unanswered jobs count as not covered, and the report is printed
    #[arg(long)]
    finish: bool,

    #[command(flatten)]
    output: Output,
}

impl Next {
    fn run(self) -> Result<Exit> {
        let repo = current_repo()?;
        let session = origin(&repo).session;
        let (id, still_open) = self.run_id(&repo, session.as_deref())?;
        if let Some(open) = still_open {
            out::warn(&format!(
                "this is run {id}; run {open} is still open: gainsay next {open}"
            ));
        }
        let run = kinds::open(repo, &id)?;
        self.finish_if_asked(&run)?;
        let mut progress = run.advance()?;
        if let (Progress::Jobs(jobs), Some(session)) = (&mut progress, &session)
            && self.output.format != Format::Json
        {
            // Listed again, a job that a background agent holds would be dispatched twice.
            let session = Session::read(Some(session)).unwrap_or_default();
            let at_work = session.at_work(&id);
            jobs.retain(|job| !at_work.contains(&&*job.id));
            if jobs.is_empty() {
                out::print(&(notes::about(&id, "at-work") + "\n"))?;
                return Ok(Exit::Finished);
            }
        }
        self.output.progress(&run, &progress)
    }

    pub fn finish_if_asked(&self, run: &Run) -> Result<()> {
        if self.finish && run.state()?.report.is_none() {
            run.abandon("never answered")?;
        }
        Ok(())
    }

    /// Returns the run that is meant and, if none was named, an older one that is still open.
    pub fn run_id(&self, repo: &Repo, session: Option<&str>) -> Result<(String, Option<String>)> {
        if let Some(id) = &self.run {
            return Ok((id.clone(), None));
        }
        let (mut states, errors) = store::recent(repo);
        // The unreadable run may be the one that was meant, and an older report must not pass for it.
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        states.retain(|state| state.request.answerer == Answerer::Host);
        let is_ours =
            |state: &State| session.is_some() && state.origin.session.as_deref() == session;
        if states.iter().any(is_ours) {
            states.retain(is_ours);
        }
        let (newest, older) = states
            .split_first()
            .context("there is no run; begin one with `gainsay start`")?;
        let open = older
            .iter()
            .find(|state| state.report.is_none() && !state.is_stranded());
        Ok((newest.id.clone(), open.map(|state| state.id.clone())))
    }
}
