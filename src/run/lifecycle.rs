//! A run from its start to its report.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::archive::Archive;
use super::kind::Follow;
use super::pass::{Errand, Pass, Pause, Ruling, Step};
use super::state::{Answerer, BUILD, Job, Origin, Request, State, Status};
use super::store::{self, RunDir};
use super::subject::{Subject, settings_at};
use super::workspace::Workspace;
use crate::git::Repo;
use crate::model::claim::Dropped;
use crate::model::report::{self, Report};
use crate::review::outcome::{self, Draft};
use crate::review::{material, roles};
use crate::settings::{self, PROJECT_FILE};
use crate::sys::log;
use crate::sys::text::decode;

#[derive(Debug)]
pub enum Progress {
    Jobs(Vec<Job>),
    Finished(Box<Report>),
}

/// What became of an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Receipt {
    Accepted,
    /// The job is open for one more answer.
    SentBack(String),
    Failed(String),
    /// The job had ended before this answer came.
    Late,
}

pub struct Run {
    pub workspace: Workspace,
    dir: RunDir,
    follow: Follow,
}

impl Run {
    pub fn create(
        repo: Repo,
        subject: Subject,
        request: Request,
        origin: Origin,
        follow: Follow,
    ) -> Result<Self> {
        store::clean_up(&repo);
        let dir = RunDir::fresh(&repo);
        let notes = Vec::from_iter(ignored_settings(&repo, &subject)?);
        let state = State {
            id: dir.id.clone(),
            build: BUILD.to_owned(),
            started: jiff::Timestamp::now().to_string(),
            origin,
            scope: subject.scope,
            request,
            jobs: Vec::new(),
            effects: Default::default(),
            notes,
            calls: 0,
            tokens: None,
            report: None,
        };
        let change = Some(subject.change);
        let workspace = Workspace::new(repo, &state, dir.path.clone(), subject.settings, change);
        dir.save(&state)?;
        Ok(Self {
            workspace,
            dir,
            follow,
        })
    }

    pub fn open(repo: Repo, id: &str, follow: Follow) -> Result<Self> {
        let dir = RunDir::existing(&repo, id)?;
        let state = dir.load()?;
        if state.is_stranded() {
            bail!(
                "run {id} was begun by another build of gainsay and cannot be continued; start \
                 the review again"
            );
        }
        let settings = settings_at(&repo, &state.scope.base)?;
        let workspace = Workspace::new(repo, &state, dir.path.clone(), settings, None);
        Ok(Self {
            workspace,
            dir,
            follow,
        })
    }

    pub fn of_job(repo: Repo, job: &str, follow: Follow) -> Result<Self> {
        let run = store::run_of(job).with_context(|| {
            format!("`{job}` is not a job id; `gainsay start` and `gainsay next` list them")
        })?;
        Self::open(repo, run, follow)
    }

    pub fn id(&self) -> &str {
        &self.dir.id
    }

    pub fn dir(&self) -> &RunDir {
        &self.dir
    }

    pub fn state(&self) -> Result<State> {
        self.dir.load()
    }

    /// Changes the saved state under the run's lock.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let _lock = self.dir.lock()?;
        let mut state = self.dir.load()?;
        let result = change(&mut state)?;
        self.dir.save(&state)?;
        Ok(result)
    }

    /// Lets `change` work on the run through a [`Pass`], outside the recipe, and saves the result.
    pub fn aside<T>(&self, change: impl FnOnce(&mut Pass) -> Step<T>) -> Result<T> {
        self.update(|state| {
            let mut pass = Pass {
                workspace: &self.workspace,
                state,
                errand: Errand::Aside,
            };
            match change(&mut pass) {
                Ok(result) => Ok(result),
                Err(Pause::Error(error)) => Err(error),
                Err(Pause::Waiting) => bail!("only a recipe can wait for an answer"),
            }
        })
    }

    /// The jobs that wait for an answer or, when there are none, the report.
    pub fn advance(&self) -> Result<Progress> {
        if self.dir.is_read_only() {
            return self.saved_progress();
        }
        let save = |state: &State| self.dir.save(state);
        self.update(|state| {
            if let Some(report) = &state.report {
                return Ok(Progress::Finished(Box::new(report.clone())));
            }
            match self.pass(state, Errand::Advance { save: &save })? {
                Some(draft) => Ok(Progress::Finished(Box::new(self.close(state, draft)?))),
                None => Ok(Progress::Jobs(state.open_jobs().cloned().collect())),
            }
        })
    }

    /// Claude Code's sandbox makes the git directory read-only for a session begun in a subfolder.
    /// The hooks, which run outside it, have then advanced the run already.
    fn saved_progress(&self) -> Result<Progress> {
        let state = self.state()?;
        let jobs: Vec<Job> = state.open_jobs().cloned().collect();
        match state.report {
            Some(report) => Ok(Progress::Finished(Box::new(report))),
            None if !jobs.is_empty() => Ok(Progress::Jobs(jobs)),
            None => bail!(
                "{} is read-only here; run `gainsay next {}` in a terminal",
                self.dir.path.display(),
                state.id
            ),
        }
    }

    /// Ends the run now. Its open jobs count as missing, for `reason`.
    pub fn abandon(&self, reason: &str) -> Result<Report> {
        self.update(|state| match state.report.clone() {
            Some(report) => Ok(report),
            None => {
                let draft = self.conclude(state, reason)?;
                self.close(state, draft)
            }
        })
    }

    /// The report as it would be if the run ended now. The run stays open.
    pub fn interim_report(&self, reason: &str) -> Result<Report> {
        let mut state = self.state()?;
        let draft = self.conclude(&mut state, reason)?;
        self.publish(&state, draft)
    }

    /// Everything a model needs to answer the job.
    pub fn job_text(&self, id: &str) -> Result<String> {
        let (job, brief) = self.brief(id)?;
        let role = roles::prompt(&job.role)?;
        Ok(format!("{}\n\n{role}\n\n{brief}", material::heading(id)))
    }

    /// The job's text without its role's prompt, for an agent that has that already.
    pub fn brief(&self, id: &str) -> Result<(Job, String)> {
        let (job, mut text) = self.unmasked_brief(id)?;
        if let Some(reason) = &job.sent_back {
            text += &material::second_try(reason);
        }
        Ok((job, self.workspace.mask(&text)?))
    }

    /// The job's material as it is, for a caller that masks secrets itself and counts them.
    pub fn unmasked_brief(&self, id: &str) -> Result<(Job, String)> {
        let mut state = self.state()?;
        let job = find(&mut state, id)?.clone();
        if state.report.is_some() {
            bail!(
                "run {0} has finished; `gainsay next {0}` shows its report",
                state.id
            );
        }
        let mut text = None;
        let errand = Errand::Brief {
            key: &job.key,
            text: &mut text,
        };
        self.pass(&mut state, errand)?;
        Ok((job, text.with_context(|| unreachable_job(id))?))
    }

    pub fn submit(&self, id: &str, answer: &[u8]) -> Result<Receipt> {
        self.update(|state| self.take_answer(state, id, answer))
    }

    /// Takes the last answer for a job whose carrier made its own `calls`, retry included, and
    /// turned down the `rejected` claims on the way.
    pub fn submit_final(
        &self,
        id: &str,
        answer: &[u8],
        calls: u32,
        rejected: Vec<Dropped>,
    ) -> Result<()> {
        self.update(|state| {
            let calls = state.calls + calls;
            if let Receipt::SentBack(reason) = self.take_answer(state, id, answer)? {
                let failed = Status::Failed(format!("broke the answer contract: {reason}"));
                find(state, id)?.status = failed;
            }
            state.calls = calls;
            find(state, id)?.dropped.extend(rejected);
            Ok(())
        })
    }

    /// [`Run::submit`], for a caller inside [`Run::update`].
    pub(super) fn take_answer(
        &self,
        state: &mut State,
        id: &str,
        answer: &[u8],
    ) -> Result<Receipt> {
        let job = find(state, id)?.clone();
        if job.status != Status::Open || state.report.is_some() {
            return Ok(Receipt::Late);
        }
        let answer = self.workspace.mask(&decode(answer))?;
        let mut ruling = None;
        let errand = Errand::Judge {
            key: &job.key,
            answer: &answer,
            ruling: &mut ruling,
        };
        self.pass(state, errand)?;
        let ruling = ruling.with_context(|| unreachable_job(id))?;
        let receipt = record(state, id, ruling)?;
        log::note("answer", || format!("{id}: {receipt:?}"));
        Ok(receipt)
    }

    /// Ends a job whose call failed.
    pub fn fail(&self, id: &str, reason: &str) -> Result<()> {
        let reason = self.workspace.mask(reason)?;
        self.update(|state| {
            let job = find(state, id)?;
            if job.status == Status::Open {
                job.status = Status::Failed(reason);
                state.calls += 1;
            }
            Ok(())
        })
    }

    /// Adds a line to the report's notes, once.
    pub fn add_note(&self, note: &str) -> Result<()> {
        self.update(|state| {
            if !state.notes.iter().any(|known| known == note) {
                state.notes.push(note.to_owned());
            }
            Ok(())
        })
    }

    pub fn count_tokens(&self, tokens: u64) -> Result<()> {
        self.update(|state| {
            state.tokens = Some(state.tokens.unwrap_or(0).saturating_add(tokens));
            Ok(())
        })
    }

    /// `None` while the recipe waits for answers.
    fn pass<'a>(&'a self, state: &'a mut State, errand: Errand<'a>) -> Result<Option<Draft>> {
        let workspace = &self.workspace;
        match (self.follow)(&mut Pass {
            workspace,
            state,
            errand,
        }) {
            Ok(draft) => Ok(Some(draft)),
            Err(Pause::Waiting) => Ok(None),
            Err(Pause::Error(error)) => Err(error),
        }
    }

    fn conclude(&self, state: &mut State, reason: &str) -> Result<Draft> {
        let draft = self.pass(state, Errand::Conclude { reason })?;
        draft.context("this review cannot end before its next step; run `gainsay next`")
    }

    fn close(&self, state: &mut State, draft: Draft) -> Result<Report> {
        let report = self.publish(state, draft)?;
        state.report = Some(report.clone());
        self.dir.drop_working_files();
        Ok(report)
    }

    fn publish(&self, state: &State, mut draft: Draft) -> Result<Report> {
        let rejected = state.jobs.iter().flat_map(|job| &job.dropped);
        draft.dropped.extend(rejected.cloned());
        draft.notes.extend(state.notes.iter().cloned());
        self.workspace.mask_excerpts(&mut draft.findings)?;
        let scope = &state.scope;
        let (outcome, files) =
            outcome::settle(&mut draft, self.workspace.change()?, &scope.left_out);
        let report = Report {
            schema: report::SCHEMA,
            run: state.id.clone(),
            started: state.started.clone(),
            recipe: state.request.recipe.name().to_owned(),
            target: scope.target.clone(),
            base: scope.base.clone(),
            base_reason: scope.base_reason.clone(),
            head: scope.head.clone(),
            paths: scope.paths.clone(),
            outcome,
            files,
            findings: draft.findings,
            dropped: draft.dropped,
            not_covered: draft.not_covered,
            notes: draft.notes,
            second_opinion: draft.second_opinion,
            fixed: draft.fixed,
            headline: draft.headline,
            sections: draft.sections,
            details: draft.details,
            calls: state.calls,
            tokens: state.tokens,
        };
        for claim in &report.dropped {
            let reason = claim.reason.label();
            log::note("dropped", || {
                format!("{}: {reason}: {}", claim.summary, claim.detail)
            });
        }
        log::note("report", || format!("run {}: {outcome:?}", state.id));
        let mut report = serde_json::from_value(self.workspace.storable(&report)?)?;
        Archive::of(&self.workspace.repo).keep(&mut report);
        Ok(report)
    }
}

/// Returns a note if the change edits project settings, which hold only once they are on base.
fn ignored_settings(repo: &Repo, subject: &Subject) -> Result<Option<String>> {
    if subject.change.file(PROJECT_FILE).is_none() {
        return Ok(None);
    }
    let base = repo.text_at(&subject.scope.base, PROJECT_FILE)?;
    let head = repo.text_at(&subject.scope.head, PROJECT_FILE)?;
    let checkouts = [&*repo.root, repo.main_checkout()];
    let keys = settings::not_yet_on_base(&checkouts, base.as_deref(), head.as_deref());
    Ok(settings::ignored_note(&keys))
}

fn record(state: &mut State, id: &str, ruling: Ruling<Value>) -> Result<Receipt> {
    let asked_a_model = state.request.answerer != Answerer::Nobody;
    // This job still counts as open here, which stands for the call that was just made.
    let may_retry = asked_a_model && state.can_afford_a_call();
    state.calls += u32::from(asked_a_model);
    let job = find(state, id)?;
    let (reason, dropped) = match ruling {
        Ruling::Accepted(verdict) => {
            job.status = Status::Answered(verdict);
            return Ok(Receipt::Accepted);
        }
        Ruling::Rejected { reason, dropped } => (reason, dropped),
    };
    job.dropped.extend(dropped);
    if may_retry && job.sent_back.is_none() {
        job.sent_back = Some(reason.clone());
        return Ok(Receipt::SentBack(reason));
    }
    let often = if job.sent_back.is_some() {
        " twice"
    } else {
        ""
    };
    job.status = Status::Failed(format!("broke the answer contract{often}: {reason}"));
    Ok(Receipt::Failed(reason))
}

pub(super) fn find<'a>(state: &'a mut State, id: &str) -> Result<&'a mut Job> {
    let run = &state.id;
    let job = state.jobs.iter_mut().find(|job| job.id == id);
    job.with_context(|| format!("there is no job {id}; `gainsay next {run}` lists the open ones"))
}

fn unreachable_job(id: &str) -> String {
    format!("job {id} was opened under other settings; start a new review")
}
