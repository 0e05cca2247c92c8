//! What a deep review advises once its findings are in.

use std::fmt::Write;

use super::angles::Angle;
use super::mode::Mode;
use super::showing;
use super::siblings::is_sibling;
use crate::contract::prompt;
use crate::model::change::Scope;
use crate::model::finding::{Finding, Priority, Verdict};
use crate::review::material::fence;
use crate::sys::text::one_line;

/// Whether the finding is a reason not to merge.
pub fn blocks_merge(mode: Mode, finding: &Finding) -> bool {
    mode == Mode::BeforeMerge
        && is_confirmed_in_diff(finding)
        && is_as_grave_as(Priority::P0, finding)
}

/// Whether the finding deserves a stronger model than the ones that judged it.
pub fn escalates(mode: Mode, finding: &Finding) -> bool {
    let open_and_grave =
        finding.verdict == Some(Verdict::Plausible) && is_as_grave_as(Priority::P1, finding);
    let between_changes = mode == Mode::Sweep
        && finding.verdict.is_some()
        && (Angle::Drift.made(finding) || Angle::Seams.made(finding));
    !is_sibling(finding) && (blocks_merge(mode, finding) || open_and_grave || between_changes)
}

pub fn is_confirmed_in_diff(finding: &Finding) -> bool {
    finding.verdict == Some(Verdict::Confirmed) && finding.at.in_diff && !is_sibling(finding)
}

fn is_as_grave_as(level: Priority, finding: &Finding) -> bool {
    finding.priority.is_some_and(|priority| priority <= level)
}

/// Returns a prompt for a session that knows nothing of this review.
pub fn escalation_prompt(scope: &Scope, findings: &[&Finding]) -> String {
    let mut claims = String::new();
    for finding in findings {
        let standing = finding.verdict_reason.as_deref().unwrap_or_default();
        let claim = showing::claim(finding);
        let _ = writeln!(claims, "{claim}The refuter: {}\n", one_line(standing));
    }
    let opening = prompt!("deep/escalation").replace("{base}", &scope.base);
    opening.replace("{head}", &scope.head) + fence("claims", &claims).trim_end()
}
