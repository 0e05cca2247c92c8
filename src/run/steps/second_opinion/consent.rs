//! The user's word on sending code to a second vendor.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::cross::Reviewer;
use crate::run::Run;
use crate::run::state::{Answerer, Request, State, Status};
use crate::run::workspace::Workspace;
use crate::settings::cross::{Cross, When};
use crate::vendor::{Backend, Identity};

/// The effect that a recipe leaves when it would take a second opinion, given the word.
pub(super) const WORTH_ASKING: &str = "second-opinion/worth-asking";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Choice {
    #[default]
    Unsaid,
    Declined,
    /// By the standing setting.
    Never,
    Wanted(Wish),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    pub backend: Backend,
    pub model: Option<String>,
    /// Whether material that needed masking may go, under `scrub.confirm`.
    pub confirmed: bool,
    /// Whether code saw the user ask. In Claude Code a model may have written the flag.
    pub vouched: bool,
}

impl Wish {
    pub fn new(backend: Option<Backend>, confirmed: bool, settings: &Cross) -> Result<Self> {
        let Reviewer { backend, model, .. } = Reviewer::new(backend, settings)?;
        let standing =
            settings.when == When::Always && backend == Reviewer::standing_backend(settings)?;
        Ok(Self {
            backend,
            model,
            confirmed,
            vouched: standing && !confirmed,
        })
    }

    pub fn identity(&self) -> Identity {
        self.backend.identity(self.model.as_deref())
    }
}

pub(super) fn first_reviewer(request: &Request, workspace: &Workspace) -> Identity {
    match &request.answerer {
        Answerer::Backend(backend) => backend.identity(workspace.settings.review.model.as_deref()),
        Answerer::Host | Answerer::Nobody => Backend::Claude.identity(None),
    }
}

impl Run {
    /// The user typed the command that began this run, so its flags are their own.
    pub fn vouch_for_flags(&self) -> Result<()> {
        self.update(|state| {
            if let Choice::Wanted(wish) = &mut state.request.cross {
                wish.vouched = true;
            }
            Ok(())
        })
    }

    /// The question to put to the user, if it is open and a yes could be acted on.
    pub fn second_opinion_question(&self) -> Result<Option<String>> {
        if !is_undecided(&self.state()?) {
            return Ok(None);
        }
        let backend = Reviewer::standing_backend(&self.workspace.settings.cross)?;
        Ok(backend.locate().is_ok().then(|| question(&backend)))
    }

    /// A yes reopens the run's first round, so that the second opinion comes first.
    pub fn answer_second_opinion_question(&self, yes: bool) -> Result<()> {
        let wish = Wish::new(None, false, &self.workspace.settings.cross)?;
        self.update(|state| {
            match (is_undecided(state), yes) {
                (true, true) => {
                    state.request.cross = Choice::Wanted(Wish {
                        vouched: true,
                        ..wish
                    });
                    state.jobs.clear();
                }
                (true, false) => state.request.cross = Choice::Declined,
                (false, _) => {}
            }
            Ok(())
        })
    }
}

pub fn question(backend: &Backend) -> String {
    let recipient = backend.recipient();
    format!("Send this code, with secrets masked, to {recipient} for a second opinion?")
}

fn is_undecided(state: &State) -> bool {
    let mut jobs = state.jobs.iter();
    let untouched = jobs.all(|job| job.status == Status::Open && job.dispatches == 0);
    let open = state.request.cross == Choice::Unsaid && state.effects.contains_key(WORTH_ASKING);
    open && state.report.is_none() && untouched
}
