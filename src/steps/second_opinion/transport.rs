//! Carries a run's second-opinion job to the backend, and its result back to the run.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::consent::{confirmed_by_answer, first_reviewer};
use crate::cross::{self, Degraded, Opinion, Reviewer, Spent};
use crate::model::claim::Dropped;
use crate::run::Run;
use crate::run::state::{Choice, State, Wish};

/// The effect that holds how many calls the recipe needs after the second opinion.
pub(super) const KEPT_CALLS: &str = "second-opinion/kept-calls";

/// The job's answer, as the transport hands it in.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Delivery {
    Opinion(Delivered),
    Degraded(Degraded),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Delivered {
    pub answer: String,
    pub model: String,
    pub same_vendor: bool,
    pub dropped: Vec<Dropped>,
    pub not_covered: BTreeMap<String, String>,
}

impl Run {
    /// What the user asked of the second opinion that job `id` is still waiting for.
    pub fn second_opinion_wish(&self, id: &str) -> Result<Wish> {
        let state = self.state()?;
        let open = state
            .open_jobs()
            .any(|job| job.id == id && job.role == Reviewer::ROLE);
        match state.request.cross {
            Choice::Wanted(wish) if open && state.report.is_none() => Ok(wish),
            _ => bail!(
                "job {id} is not waiting for a second opinion; run `gainsay next {}`",
                self.id()
            ),
        }
    }

    /// Answers job `id`. No call takes longer than `longest`. A degraded opinion ends the job too.
    pub fn carry_second_opinion(
        &self,
        id: &str,
        longest: Duration,
        note: &dyn Fn(&str),
    ) -> Result<Result<Opinion, Degraded>> {
        let wish = self.second_opinion_wish(id)?;
        // Saved again, to learn before paying for a call whether its result could be.
        let state = self.aside(|pass| Ok(pass.state().clone()))?;
        let (_, material) = self.unmasked_brief(id)?;
        let settings = &self.workspace.settings;
        let standing = Reviewer::new(Some(wish.backend), &settings.cross)?;
        let reviewer = Reviewer {
            model: wish.model,
            timeout: standing.timeout.min(longest),
            confirmed: wish.confirmed || confirmed_by_answer(&state, &self.workspace, &material)?,
            max_calls: spare_calls(&state),
            ..standing
        };
        let scrubber = self.workspace.masker()?.scrubber();
        let (result, spent) = cross::consult(&material, &reviewer, &settings.scrub, scrubber, note);
        let first = first_reviewer(&state.request, &self.workspace);
        let delivery = match &result {
            Ok(opinion) => Delivery::Opinion(Delivered {
                answer: opinion.answer.clone(),
                model: opinion.identity.to_string(),
                same_vendor: opinion.identity.same_vendor(&first),
                dropped: opinion.dropped.clone(),
                not_covered: opinion.not_covered.clone(),
            }),
            Err(degraded) => Delivery::Degraded(degraded.clone()),
        };
        self.deliver(id, &delivery, spent)?;
        Ok(result)
    }

    /// Ends job `id` if it is still open, at no cost in calls.
    pub fn forgo_second_opinion(&self, id: &str, why: Degraded) -> Result<()> {
        self.deliver(id, &Delivery::Degraded(why), Spent::default())
    }

    fn deliver(&self, id: &str, delivery: &Delivery, spent: Spent) -> Result<()> {
        let answer = serde_json::to_vec(delivery)?;
        self.submit_final(id, &answer, spent.calls, spent.rejected)?;
        spent
            .tokens
            .map_or(Ok(()), |tokens| self.count_tokens(tokens))
    }
}

fn spare_calls(state: &State) -> u32 {
    let kept: u32 = state.saved(KEPT_CALLS).unwrap_or(0);
    let left = |limit: u32| limit.saturating_sub(state.calls).saturating_sub(kept);
    state.request.max_calls.map_or(u32::MAX, left)
}
