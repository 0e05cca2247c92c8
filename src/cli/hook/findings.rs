//! Makes the host's findings view show what the engine checked, whatever the model typed.

use anyhow::Result;

use super::event::{Event, Reply};
use crate::kinds;
use crate::report;
use crate::run::host::runs_of_turn;

/// Acts once for each review of ours in this turn, so another review's call is untouched.
pub fn reporting(event: &Event) -> Result<Reply> {
    let (Ok(repo), Some(turn)) = (event.repo(), &event.prompt_id) else {
        return Ok(Reply::Nothing);
    };
    let mut unshown = Vec::new();
    for state in runs_of_turn(&repo, turn) {
        let id = state.id;
        match state.report {
            None => {
                return Ok(Reply::Deny(format!(
                    "gainsay has not checked this review's findings yet; run `gainsay next {id} --format host`"
                )));
            }
            // A review in which nothing was claimed has nothing that a model could misreport.
            Some(report) if report.findings.is_empty() && report.dropped.is_empty() => {}
            Some(report) => unshown.push((id, report::host::input(&report))),
        }
    }
    let typed = unshown
        .iter()
        .find(|(_, input)| input["findings"] == event.tool_input["findings"]);
    let Some((id, input)) = typed.or(unshown.first()) else {
        return Ok(Reply::Nothing);
    };
    kinds::open(repo, id)?.leave_turn()?;
    Ok(Reply::Rewrite(input.clone()))
}
