//! The user's word on sending code to a second vendor.

use anyhow::Result;

use crate::cross::Reviewer;
use crate::run::Run;
use crate::run::state::{Answerer, Choice, Request, State, Status, Wish};
use crate::run::workspace::Workspace;
use crate::settings::cross::{Cross, When};
use crate::vendor::{Backend, Identity};

/// The effect that a recipe leaves when it would take a second opinion, given the word. It
/// holds what [`to_confirm`] gave, for the question to show.
pub(super) const WORTH_ASKING: &str = "second-opinion/worth-asking";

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
        Answerer::Backend(backend) => {
            let model = request
                .model
                .as_ref()
                .or(workspace.settings.review.model.as_ref());
            backend.identity(model.map(String::as_str))
        }
        Answerer::Host | Answerer::Nobody => Backend::Claude.identity(None),
    }
}

impl Run {
    /// The user typed the command that began this run, so its flags are their own.
    pub fn vouch_for_flags(&self) -> Result<()> {
        self.aside(|pass| {
            if let Choice::Wanted(wish) = &mut pass.request_mut().cross {
                wish.vouched = true;
            }
            Ok(())
        })
    }

    /// The question to put to the user, if it is open and a yes could be acted on.
    pub fn second_opinion_question(&self) -> Result<Option<String>> {
        let state = self.state()?;
        if !is_undecided(&state) {
            return Ok(None);
        }
        let backend = Reviewer::standing_backend(&self.workspace.settings.cross)?;
        Ok(backend
            .locate()
            .is_ok()
            .then(|| question(&backend, shown(&state).as_deref())))
    }

    /// A yes reopens the run's first round, so that the second opinion comes first.
    pub fn answer_second_opinion_question(&self, yes: bool) -> Result<()> {
        let wish = Wish::new(None, false, &self.workspace.settings.cross)?;
        self.aside(|pass| {
            match (is_undecided(pass.state()), yes) {
                (true, true) => {
                    pass.request_mut().cross = Choice::Wanted(Wish {
                        vouched: true,
                        ..wish
                    });
                    pass.withdraw_jobs();
                }
                (true, false) => pass.request_mut().cross = Choice::Declined,
                (false, _) => {}
            }
            Ok(())
        })
    }
}

/// `confirms` is what a yes also confirms, under `scrub.confirm`.
pub fn question(backend: &Backend, confirms: Option<&str>) -> String {
    let recipient = backend.recipient();
    let confirms = confirms.map_or_else(String::new, |what| format!(" ({what})"));
    format!("Send this code, with secrets masked{confirms}, to {recipient} for a second opinion?")
}

/// The counts of what is masked in `material`, when `scrub.confirm` wants the user's word on them.
pub(super) fn to_confirm(
    workspace: &Workspace,
    material: impl FnOnce() -> Result<String>,
) -> Result<Option<String>> {
    if !workspace.settings.scrub.confirm {
        return Ok(None);
    }
    let scrubbed = workspace.masker()?.scrubber().scrub(&material()?);
    let masked = scrubbed.masked();
    Ok((!masked.is_empty()).then(|| masked.to_string()))
}

/// A yes confirms only what its question showed, and a ticket may have been added since.
pub(super) fn confirmed_by_answer(
    state: &State,
    workspace: &Workspace,
    material: &str,
) -> Result<bool> {
    let Some(shown) = shown(state) else {
        return Ok(false);
    };
    Ok(to_confirm(workspace, || Ok(material.to_owned()))? == Some(shown))
}

fn shown(state: &State) -> Option<String> {
    state.saved(WORTH_ASKING)?
}

fn is_undecided(state: &State) -> bool {
    let mut jobs = state.jobs.iter();
    let untouched = jobs.all(|job| job.status == Status::Open && job.dispatches == 0);
    let open = state.request.cross == Choice::Unsaid && state.has_saved(WORTH_ASKING);
    open && state.report.is_none() && untouched
}
