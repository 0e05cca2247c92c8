//! `gainsay doubt`: put a decision to a reviewer, class what comes back, and revise or stop.

mod input;

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use self::input::Input;
use super::options::{current_repo, origin};
use super::second_opinion;
use crate::cli::format::Output;
use crate::cli::hook::notes;
use crate::cli::progress::Spinner;
use crate::cli::terminal::{self, Driver};
use crate::cli::{Exit, UsageError, out};
use crate::contract::MAX_ANSWER_BYTES;
use crate::git::Repo;
use crate::kinds::doubt::session::{self, Doubt, Proposal};
use crate::run::state::{Answerer, Origin};
use crate::run::subject::settings_at;
use crate::sys::{fs, text};
use crate::vendor::Backend;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Have a decision attacked before it stands, for at most three cycles
    #[command(after_help = "Example:
  gainsay doubt start --artifact plan.md --contract needs.md --with claude
  gainsay doubt class < classes.md
  gainsay doubt revise")]
    Doubt(Arguments),
}

#[derive(Debug, clap::Parser)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Begin the first cycle, with an artifact and the contract it must meet
    Start {
        #[command(flatten)]
        cycle: Cycle,
        #[command(flatten)]
        output: Output,
    },
    /// Class findings, each with a citation, from stdin
    #[command(after_help = crate::kinds::doubt::rules::classing::FORM)]
    Class(Existing),
    /// Begin the next cycle, with the artifact as it is now
    Revise {
        #[command(flatten)]
        cycle: Cycle,
        #[command(flatten)]
        doubt: Existing,
    },
    /// End the doubt at the user's word, whatever is left open
    Stop(Existing),
    /// Show the jobs that wait, or the report so far and what comes next
    Status(Existing),
}

#[derive(Debug, clap::Args)]
struct Existing {
    /// The run of any of its cycles [default: the newest doubt, this session's first]
    run: Option<String>,

    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Args)]
struct Cycle {
    #[command(flatten)]
    input: Input,

    /// The reviewer: agy, codex, gemini, claude or cmd:PROGRAM [default: that of the cycle before,
    /// else the job is listed for you to answer]
    #[arg(long, value_name = "BACKEND")]
    with: Option<Backend>,

    /// How long one call may take [default: 900]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,

    #[command(flatten)]
    cross: second_opinion::Flags,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let Self::Doubt(arguments) = self;
        let repo = current_repo()?;
        let doubt = arguments.act(&repo, origin(&repo), &read_stdin)?;
        arguments.show(&doubt)
    }
}

impl Arguments {
    /// Does what was asked, short of calling a model, and gives the doubt as it then is.
    pub fn act(
        &self,
        repo: &Repo,
        origin: Origin,
        stdin: &dyn Fn() -> Result<String>,
    ) -> Result<Doubt> {
        let named = match &self.action {
            Action::Start { cycle, .. } => {
                return Doubt::start(repo, cycle.propose(repo, None, origin, stdin)?);
            }
            Action::Revise { doubt, .. }
            | Action::Class(doubt)
            | Action::Stop(doubt)
            | Action::Status(doubt) => doubt.run.as_deref(),
        };
        let doubt = Doubt::find(repo, named, origin.session.as_deref())?;
        match &self.action {
            Action::Revise { cycle, .. } => {
                return doubt.revise(cycle.propose(repo, Some(&doubt), origin, stdin)?);
            }
            Action::Class(_) => doubt.class(&stdin()?)?,
            Action::Stop(_) => doubt.stop()?,
            Action::Start { .. } | Action::Status(_) => {}
        }
        Ok(doubt)
    }

    /// Whether a hook may do it, which runs with no permission asked and outside the sandbox: it
    /// must change something, and read nothing outside the project.
    pub fn suits_a_hook(&self, repo: &Repo, origin: &Origin) -> bool {
        let earlier = match &self.action {
            Action::Revise { doubt, .. } => {
                Doubt::find(repo, doubt.run.as_deref(), origin.session.as_deref()).ok()
            }
            _ => None,
        };
        let stays_inside = |cycle: &Cycle| {
            let files = cycle.input.files(earlier.as_ref());
            files.is_ok_and(|files| files.iter().all(|f| session::inside(repo, f).is_some()))
        };
        !matches!(self.action, Action::Status(_)) && self.cycle().is_none_or(stays_inside)
    }

    pub fn output(&self) -> Output {
        match &self.action {
            Action::Start { output, .. } => *output,
            Action::Revise { doubt, .. }
            | Action::Class(doubt)
            | Action::Stop(doubt)
            | Action::Status(doubt) => doubt.output,
        }
    }

    fn cycle(&self) -> Option<&Cycle> {
        match &self.action {
            Action::Start { cycle, .. } | Action::Revise { cycle, .. } => Some(cycle),
            _ => None,
        }
    }

    /// With a backend, this also takes up a cycle that was interrupted.
    fn show(&self, Doubt { run }: &Doubt) -> Result<Exit> {
        let state = run.state()?;
        let (Answerer::Backend(backend), None) = (&state.request.answerer, &state.report) else {
            let exit = self.output().progress(run, &run.advance()?)?;
            // Only a hook can take the user's answer, and only for a cycle that a hook began.
            if let (Some(question), Some(_)) = (run.second_opinion_question()?, state.origin.turn) {
                let values = [("question", &*question)];
                out::warn(&notes::text("ask-about-second-opinion", &values));
            }
            return Ok(exit);
        };
        let standing = run.workspace.settings.review.timeout.map(Into::into);
        let seconds = self.cycle().and_then(|cycle| cycle.timeout).or(standing);
        let spinner = Spinner::start();
        let report = Driver {
            run,
            backend,
            timeout: seconds.map_or(terminal::DEFAULT_TIMEOUT, Duration::from_secs),
            confirmed: self.cycle().is_some_and(|cycle| cycle.cross.confirm),
            on_event: &|event| spinner.show(event),
        }
        .drive()?;
        drop(spinner);
        self.output().report(&report)
    }
}

impl Cycle {
    fn propose(
        &self,
        repo: &Repo,
        earlier: Option<&Doubt>,
        origin: Origin,
        stdin: &dyn Fn() -> Result<String>,
    ) -> Result<Proposal> {
        let gathered = self.input.gather(earlier, stdin)?;
        let settings = settings_at(repo, "HEAD")?;
        let in_terminal = origin.session.is_none();
        let answerer = match (&self.with, earlier, &settings.review.with) {
            // `/doubt` lets a model run this command unasked, which must not extend to any program.
            (Some(_), ..) if !in_terminal => {
                let remedy =
                    "inside Claude Code an agent answers; leave out --with, or use a terminal";
                return Err(UsageError(remedy.to_owned()).into());
            }
            (Some(backend), ..) => Answerer::Backend(backend.clone()),
            (None, Some(doubt), _) if in_terminal => doubt.run.state()?.request.answerer,
            (None, None, Some(name)) if in_terminal => {
                Answerer::Backend(name.parse().map_err(|e| anyhow!("[review] with: {e}"))?)
            }
            _ => Answerer::Host,
        };
        Ok(Proposal {
            artifact: gathered.artifact,
            file: gathered.file,
            contract: gathered.contract,
            answerer,
            cross: self.cross.choice(&settings)?,
            origin,
        })
    }
}

fn read_stdin() -> Result<String> {
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Ok(String::new());
    }
    let bytes = fs::read_bounded(stdin, MAX_ANSWER_BYTES);
    let bytes = bytes.context("could not read stdin; doubt one decision at a time")?;
    Ok(text::decode(&bytes))
}
