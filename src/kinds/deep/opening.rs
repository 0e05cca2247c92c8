//! What is said before a deep review's first call, and the ticket that may be handed over then.

use anyhow::{Result, anyhow, ensure};

use super::Options;
use super::rules::forecast::Forecast;
use super::rules::mode::Amplify;
use crate::run::Run;
use crate::run::kind::Recipe;
use crate::run::spec::Spec;
use crate::run::state::State;

pub struct Opening {
    pub forecast: Forecast,
    /// Ids that a tracker may know. Only the host's main loop can reach one.
    pub tickets: Vec<String>,
}

/// Returns `None` for another kind of review, and once a job has gone out.
pub fn opening(run: &Run) -> Option<Opening> {
    let state = run.state().ok().filter(is_unbegun)?;
    let options: Options = state.request.recipe.options()?;
    let amplifies = match options.amplify {
        Amplify::All => true,
        Amplify::Fixed => options.fix,
        Amplify::None => false,
    };
    let (readers, limit) = (state.jobs.len(), state.request.max_calls);
    Some(Opening {
        forecast: Forecast::new(readers, amplifies, options.fix, limit),
        tickets: options.tickets,
    })
}

/// Makes a ticket's text the spec. The run must be opened again for its jobs to show it.
pub fn take_ticket(run: &Run, text: &str) -> Result<()> {
    ensure!(
        !text.trim().is_empty(),
        "the ticket is empty; give its title and description, or go on without it"
    );
    run.aside(|pass| {
        if !is_unbegun(pass.state()) {
            let late = "jobs have gone out without the ticket; go on, or start a new review";
            return Err(anyhow!(late).into());
        }
        let request = pass.request_mut();
        let options = request.recipe.options::<Options>();
        let Some(mut options) = options.filter(|options| !options.tickets.is_empty()) else {
            return Err(anyhow!("this review is not waiting for a ticket; use --spec FILE").into());
        };
        let ids = std::mem::take(&mut options.tickets);
        request.recipe = Recipe::of(&options);
        request.spec = Some(Spec {
            source: format!("the tracker's ticket ({})", ids.join(" or ")),
            text: text.to_owned(),
        });
        Ok(())
    })
}

fn is_unbegun(state: &State) -> bool {
    let none_out = state.jobs.iter().all(|job| job.dispatches == 0);
    state.report.is_none() && state.calls == 0 && none_out
}
