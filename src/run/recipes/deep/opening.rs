//! What is said before a deep review's first call, and the ticket that may be handed over then.

use anyhow::{Result, bail, ensure};

use crate::review::deep::forecast::Forecast;
use crate::review::deep::mode::Amplify;
use crate::run::Run;
use crate::run::recipes::Recipe;
use crate::run::spec::Spec;
use crate::run::state::State;

pub struct Opening {
    pub forecast: Forecast,
    /// Ids that a tracker may know. Only the host's main loop can reach one.
    pub tickets: Vec<String>,
}

impl Run {
    /// `None` for another kind of review, and once a job has gone out.
    pub fn opening(&self) -> Option<Opening> {
        let state = self.state().ok().filter(is_unbegun)?;
        let Recipe::Deep(options) = state.request.recipe else {
            return None;
        };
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
    pub fn take_ticket(&self, text: &str) -> Result<()> {
        ensure!(
            !text.trim().is_empty(),
            "the ticket is empty; give its title and description, or go on without it"
        );
        self.update(|state| {
            ensure!(
                is_unbegun(state),
                "jobs have gone out without the ticket; go on, or start a new review"
            );
            let ids = match &mut state.request.recipe {
                Recipe::Deep(options) if !options.tickets.is_empty() => {
                    std::mem::take(&mut options.tickets)
                }
                _ => bail!("this review is not waiting for a ticket; use --spec FILE"),
            };
            state.request.spec = Some(Spec {
                source: format!("the tracker's ticket ({})", ids.join(" or ")),
                text: text.to_owned(),
            });
            Ok(())
        })
    }
}

fn is_unbegun(state: &State) -> bool {
    let none_out = state.jobs.iter().all(|job| job.dispatches == 0);
    state.report.is_none() && state.calls == 0 && none_out
}
