//! Makes the host's findings view show what the engine checked, whatever the model typed.
//!
//! The view is ours from a review's start until another command or skill is called, or the user
//! speaks after its report.

use anyhow::Result;

use super::event::{Event, Reply};
use super::notes;
use super::session::Review;
use crate::model::report::Report;
use crate::report;
use crate::review::roles::NAMESPACE;

pub fn reporting(event: &Event) -> Result<Reply> {
    let session = event.session()?;
    let Some(current) = session.reviews.last().filter(|_| session.guards_view) else {
        return Ok(Reply::Nothing);
    };
    for report in session.reviews.iter().rev().filter_map(report_of) {
        let checked = report::host::input(&report);
        // An earlier review's empty list must not pass for this one's all-clear.
        if checked["findings"] == event.tool_input["findings"] && !report.findings.is_empty() {
            return Ok(Reply::Rewrite(checked));
        }
    }
    Ok(match report_of(current) {
        Some(report) => Reply::Rewrite(report::host::input(&report)),
        None => Reply::Deny(notes::about(&current.run, "unchecked")),
    })
}

fn report_of(review: &Review) -> Option<Report> {
    review.open().ok()?.state().ok()?.report
}

/// Leaves the view to a skill that is not ours, since it may be another review.
pub fn calling_a_skill(event: &Event) -> Result<Reply> {
    let skill = event.input("skill").trim_start_matches('/');
    if !skill.starts_with(NAMESPACE) && event.session()?.guards_view {
        event.remember(|session| session.guards_view = false)?;
    }
    Ok(Reply::Nothing)
}
