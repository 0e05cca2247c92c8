//! Drives a run from a terminal: hands its jobs to a model's CLI, several at a time.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::contract;
use crate::cross;
use crate::git::Repo;
use crate::model::change::Scope;
use crate::model::report::Report;
use crate::run::state::{Job, Request, State};
use crate::run::{Progress, Run, store};
use crate::scrub;
use crate::sys::threads;
use crate::vendor::{self, Access, Backend, Call, Failure, Tier};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(900);
const DEFAULT_PARALLEL: usize = 4;

#[derive(Debug)]
pub enum Event<'a> {
    /// These jobs are about to be asked.
    Round(&'a [Job]),
    JobEnded,
    /// The answers are in, and the engine is checking them.
    Checking,
    Notice(String),
}

pub struct Driver<'a> {
    pub run: &'a Run,
    pub backend: &'a Backend,
    pub timeout: Duration,
    /// Whether a prompt that needed masking may go, under `scrub.confirm`.
    pub confirmed: bool,
    pub on_event: &'a (dyn Fn(Event) + Sync),
}

/// Does, while git looks for the change, what any review by a model needs later: listing the
/// project, and compiling the patterns for secrets and answers. A failure shows when the result is needed.
pub fn get_ready(repo: &Repo) {
    if let (false, Ok(Some(head))) = (repo.is_partial(), repo.head()) {
        let _ = repo.listing(&head);
    }
    scrub::find_secrets(None, "");
    let _ = contract::check_form("NO ISSUES FOUND\nReviewed: a.py\nCategories checked: spec\n");
}

/// An unfinished run of this very review that already has answers, and that nobody is driving.
pub fn resumable(repo: &Repo, scope: &Scope, request: &Request) -> Option<String> {
    let pins = |scope: &Scope| (scope.base.clone(), scope.head.clone(), scope.paths.clone());
    let same = |state: &State| pins(&state.scope) == pins(scope) && state.request == *request;
    let idle = |id: &str| store::RunDir::existing(repo, id).is_ok_and(|dir| dir.claim().is_some());
    let mut states = store::recent(repo).0.into_iter();
    let found = states
        .find(|s| s.report.is_none() && !s.is_stranded() && s.calls > 0 && same(s) && idle(&s.id));
    found.map(|state| state.id)
}

impl Driver<'_> {
    pub fn drive(&self) -> Result<Report> {
        let Some(_claim) = self.run.dir().claim() else {
            bail!(
                "another gainsay is working on run {}; wait for it",
                self.run.id()
            );
        };
        loop {
            (self.on_event)(Event::Checking);
            let jobs = match self.run.advance()? {
                Progress::Finished(report) => return Ok(*report),
                Progress::Jobs(jobs) => jobs,
            };
            if jobs.is_empty() {
                return self.run.abandon("was not asked");
            }
            (self.on_event)(Event::Round(&jobs));
            if let Some(failure) = self.round(&jobs)? {
                let advice = "the same command resumes this review without repeating a call";
                (self.on_event)(Event::Notice(format!("paused: {failure}; {advice}")));
                return self
                    .run
                    .interim_report(&format!("gave no answer: {failure}"));
            }
        }
    }

    /// Asks every job, unless one meets a failure that the rest would meet too.
    fn round(&self, jobs: &[Job]) -> Result<Option<Failure>> {
        let parallel = self.run.workspace.settings.review.parallel;
        let workers = parallel
            .map_or(DEFAULT_PARALLEL, Into::into)
            .min(jobs.len());
        let queue = Mutex::new(jobs.iter());
        let stop = OnceLock::new();
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some(job) = next().filter(|_| stop.get().is_none()) {
                if let Some(reason) = self.ask(job).transpose() {
                    let _ = stop.set(reason);
                }
                (self.on_event)(Event::JobEnded);
            }
        };
        std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
        stop.into_inner().transpose()
    }

    /// Asks one job. Returns a failure only if it leaves the job open.
    fn ask(&self, job: &Job) -> Result<Option<Failure>> {
        if job.role == cross::Reviewer::ROLE {
            let note =
                |note: &str| (self.on_event)(Event::Notice(format!("second opinion: {note}")));
            // The report shows how it ended, and a second opinion that failed stops nothing.
            return self
                .run
                .carry_second_opinion(&job.id, self.timeout, &note)
                .map(|_| None);
        }
        let workspace = &self.run.workspace;
        let (snapshot, text) =
            threads::both(|| workspace.snapshot(), || self.run.job_text(&job.id));
        let (snapshot, settings) = (&snapshot?, &workspace.settings);
        let prompt = workspace.masker()?.scrubber().scrub(&text?);
        if settings.scrub.confirm && !self.confirmed && prompt.as_str().contains("[REDACTED:") {
            bail!(
                "job {0} was not sent, since it needed masking and `scrub.confirm` is set; read it \
                 with `gainsay job {0}`, then run again with --confirm",
                job.id
            );
        }
        let flag = self.run.state()?.request.model;
        let (model, model_setting) = match (flag.as_deref(), self.backend) {
            (Some(model), _) => (Some(model), "--model"),
            (None, Backend::Claude | Backend::Cmd(_)) => (Some(&*job.model), "--model"),
            (None, _) => (
                settings.review.model.as_deref(),
                "`review.model` or --model",
            ),
        };
        let call = Call {
            backend: self.backend,
            model,
            model_setting,
            tier: Tier::Default,
            role: &job.role,
            timeout: self.timeout,
            access: Access::ReadOnly {
                snapshot,
                project: &workspace.repo.root,
            },
        };
        match vendor::ask(&call, &prompt) {
            Ok(reply) => {
                for notice in &reply.notices {
                    self.run.add_note(notice)?;
                }
                self.run.submit(&job.id, reply.text.as_bytes())?;
                reply.tokens.map(|n| self.run.count_tokens(n)).transpose()?;
            }
            Err(failure) if lasts(&failure) => return Ok(Some(failure)),
            Err(failure) => self
                .run
                .fail(&job.id, &format!("gave no answer: {failure}"))?,
        }
        Ok(None)
    }
}

/// Returns true if every other job would fail the same way.
fn lasts(failure: &Failure) -> bool {
    matches!(
        failure,
        Failure::Unavailable { .. }
            | Failure::SignedOut { .. }
            | Failure::UnknownModel { .. }
            | Failure::Quota { .. }
            | Failure::RateLimited { .. }
    )
}
