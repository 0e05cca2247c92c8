//! Makes the host's findings view show what the engine checked, whatever the model typed.

use super::event::{Event, Reply};
use crate::report;
use crate::run::host::run_of_turn;

/// Acts only in a turn that one of our commands began, so the host's own review is untouched.
pub fn reporting(event: &Event) -> Reply {
    let turn = event.prompt_id.as_ref();
    let run = turn.and_then(|turn| run_of_turn(&event.repo().ok()?, turn));
    match run.map(|state| (state.id, state.report)) {
        None => Reply::Nothing,
        Some((_, Some(report))) => Reply::Rewrite(report::host::input(&report)),
        Some((id, None)) => Reply::Deny(format!(
            "gainsay has not checked this review's findings yet; run `gainsay next {id} --format host`"
        )),
    }
}
