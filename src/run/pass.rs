//! One pass of a recipe over a run's saved answers.

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::state::{Answerer, Job, Request, State, Status};
use super::workspace::Workspace;
use crate::model::claim::Dropped;
use crate::model::report::Report;
use crate::review::roles;
use crate::sys::log;
use crate::sys::text::fingerprint;

/// One question for a model.
pub trait Task {
    /// What is kept of an accepted answer.
    type Verdict: Serialize + DeserializeOwned;

    /// The agent that answers: a file in `agents/`.
    fn role(&self) -> &str;

    fn model(&self) -> &str {
        roles::model(self.role())
    }

    /// What the question is about: the claims, or the part of the change. A saved answer is used
    /// again only for the same subject, so it can never attach to another claim.
    fn subject(&self) -> Value;

    /// What a person sees the job called, such as its angle.
    fn label(&self) -> String {
        self.role().to_owned()
    }

    /// The material, and the form that the answer must take. Built only when the job is asked for.
    fn brief(&self, workspace: &Workspace) -> Result<String>;

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Self::Verdict>>;
}

#[derive(Debug)]
pub enum Ruling<V> {
    Accepted(V),
    /// Goes back once with the reason; a second time, the job has failed.
    Rejected {
        reason: String,
        dropped: Vec<Dropped>,
    },
}

#[derive(Debug, Clone)]
pub enum Answer<V> {
    Given(V),
    /// Why there is none, worded to follow the role's name: "timed out after 600 s".
    Missing(String),
}

/// Why a recipe stopped short of its report.
#[derive(Debug)]
pub enum Pause {
    Waiting,
    Error(anyhow::Error),
}

impl From<anyhow::Error> for Pause {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error)
    }
}

pub type Step<T> = Result<T, Pause>;

/// What this pass is for.
pub(super) enum Errand<'a> {
    /// Open new jobs and run new effects, saving after each effect.
    Advance {
        save: &'a dyn Fn(&State) -> Result<()>,
    },
    /// Reach a report now, taking every open job as missing for this reason.
    Conclude { reason: &'a str },
    /// Change the run from outside its recipe: see [`super::Run::aside`].
    Aside,
    Brief {
        key: &'a str,
        text: &'a mut Option<String>,
    },
    Judge {
        key: &'a str,
        answer: &'a str,
        ruling: &'a mut Option<Ruling<Value>>,
    },
}

/// A recipe must be a function of what it gets through here: anything that can change between
/// passes (the working tree, stored dismissals, the clock) is read inside [`Pass::once`].
pub struct Pass<'a> {
    pub workspace: &'a Workspace,
    pub(super) state: &'a mut State,
    pub(super) errand: Errand<'a>,
}

impl Pass<'_> {
    pub fn request(&self) -> &Request {
        &self.state.request
    }

    /// The run as it is saved. Only a `Pass` changes it.
    pub fn state(&self) -> &State {
        self.state
    }

    /// For what the user decides while a run is open, such as a ticket or a second opinion.
    pub fn request_mut(&mut self) -> &mut Request {
        &mut self.state.request
    }

    /// The finished report, for a kind of review that goes on adding to it.
    pub fn report_mut(&mut self) -> Option<&mut Report> {
        self.state.report.as_mut()
    }

    /// Forgets the jobs opened so far, so that the recipe opens its first round again.
    pub fn withdraw_jobs(&mut self) {
        self.state.jobs.clear();
    }

    /// Returns true if the run is being made to report early, as on a rate limit, with `effect`
    /// still to come. It may yet be resumed, so nothing outside it may change.
    pub fn is_cut_short(&self, effect: &str) -> bool {
        matches!(self.errand, Errand::Conclude { .. }) && !self.state.has_saved(effect)
    }

    pub fn has_models(&self) -> bool {
        self.request().answerer != Answerer::Nobody
    }

    /// The answer to `task`, opening a job for it the first time. To have several jobs open at
    /// once, ask for them all before applying `?` to any, as [`Pass::ask_all`] does.
    pub fn ask<T: Task>(&mut self, key: &str, task: &T) -> Step<Answer<T::Verdict>> {
        let key = format!("{key}/{}", fingerprint(&[&task.subject().to_string()]));
        self.answer(&key, task)
    }

    fn answer<T: Task>(&mut self, key: &str, task: &T) -> Step<Answer<T::Verdict>> {
        self.run_errand(key, task)?;
        let known = self.state.jobs.iter().find(|job| job.key == key);
        match (known.map(|job| &job.status), &self.errand) {
            (Some(Status::Answered(verdict)), _) => Ok(Answer::Given(restore(key, verdict)?)),
            (Some(Status::Failed(reason)), _) => Ok(Answer::Missing(reason.clone())),
            (_, Errand::Conclude { reason }) => Ok(Answer::Missing((*reason).to_owned())),
            (None, Errand::Advance { .. }) => {
                self.open(key, task);
                self.answer(key, task)
            }
            _ => Err(Pause::Waiting),
        }
    }

    /// Opens a job for each task and waits for them all.
    pub fn ask_all<T: Task>(&mut self, key: &str, tasks: &[T]) -> Step<Vec<Answer<T::Verdict>>> {
        all(tasks.iter().map(|task| self.ask(key, task)).collect())
    }

    /// Runs `effect` the first time, and gives its saved result after that.
    pub fn once<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &str,
        effect: impl FnOnce(&Workspace) -> Result<T>,
    ) -> Step<T> {
        let is_new = !self.state.effects.contains_key(key);
        let result = self.pin(key, effect)?;
        if is_new && let Errand::Advance { save } = self.errand {
            save(self.state)?;
        }
        Ok(result)
    }

    /// [`Pass::once`] for a quick result with no effect. It waits for the run's next save.
    pub fn pin<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &str,
        compute: impl FnOnce(&Workspace) -> Result<T>,
    ) -> Step<T> {
        if !self.state.effects.contains_key(key) {
            if matches!(self.errand, Errand::Brief { .. } | Errand::Judge { .. }) {
                return Err(Pause::Waiting);
            }
            log::note("step", || key.to_owned());
            let result = self.workspace.storable(&compute(self.workspace)?)?;
            self.state.effects.insert(key.to_owned(), result);
        }
        Ok(restore(key, &self.state.effects[key])?)
    }

    fn run_errand<T: Task>(&mut self, asked: &str, task: &T) -> Result<()> {
        match &mut self.errand {
            Errand::Brief { key, text } if *key == asked => {
                **text = Some(task.brief(self.workspace)?);
            }
            Errand::Judge {
                key,
                answer,
                ruling,
            } if *key == asked => {
                **ruling = Some(match task.judge(self.workspace, answer)? {
                    Ruling::Accepted(verdict) => {
                        Ruling::Accepted(self.workspace.storable(&verdict)?)
                    }
                    Ruling::Rejected { reason, dropped } => Ruling::Rejected { reason, dropped },
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, key: &str, task: &impl Task) {
        let status = if self.state.can_afford_a_call() {
            Status::Open
        } else {
            Status::Failed("was not asked, because --max-calls was reached".to_owned())
        };
        log::note("job", || format!("{key} for {}: {status:?}", task.role()));
        self.state.jobs.push(Job {
            id: format!("{}-j{}", self.state.id, self.state.jobs.len() + 1),
            key: key.to_owned(),
            role: task.role().to_owned(),
            label: task.label(),
            model: task.model().to_owned(),
            status,
            sent_back: None,
            dropped: Vec::new(),
            dispatches: 0,
            heard_from: Vec::new(),
        });
    }
}

/// Waits for every step. An error in any of them outranks waiting for another.
pub fn all<T>(mut steps: Vec<Step<T>>) -> Step<Vec<T>> {
    let failed = |step: &Step<T>| matches!(step, Err(Pause::Error(_)));
    if let Some(index) = steps.iter().position(failed) {
        steps.swap(0, index);
    }
    steps.into_iter().collect()
}

fn restore<T: DeserializeOwned>(key: &str, saved: &Value) -> Result<T> {
    T::deserialize(saved).with_context(|| {
        format!("what this run saved for `{key}` cannot be read; start a new review")
    })
}
