//! What a deep review asks of a claim beyond the ordinary contract.

use std::collections::HashSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::angles::{Angle, COLLATERAL_REVERT, SPEC};
use super::place;
use crate::contract::answer::{Answer, Claim};
use crate::contract::{self, Asked, Code, Judgement, Standing, is_quote};
use crate::model::change::Change;
use crate::model::claim::DropReason;
use crate::model::finding::Finding;

const NO_SCENARIO: &str = "no concrete failure scenario";

/// Something added that has nothing to do with the task. It is mentioned, and never scored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addition {
    pub path: String,
    pub line: u32,
    pub summary: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Found {
    pub judgement: Judgement,
    pub additions: Vec<Addition>,
}

/// Judges an answer by the contract, then requires a quote and a failure scenario of each finding.
/// `angles` are those of the job, if it has any.
pub fn judge(answer: &str, code: &dyn Code, asked: &Asked, angles: &[Angle]) -> Result<Found> {
    judge_answer(&Answer::parse(answer), code, asked, angles)
}

pub fn judge_answer(
    answer: &Answer,
    code: &dyn Code,
    asked: &Asked,
    angles: &[Angle],
) -> Result<Found> {
    let mut judgement = contract::judge_answer(answer, code, asked)?;
    let quoted = quoted_summaries(answer);
    let (mut additions, mut fault) = (Vec::new(), None);
    for mut finding in std::mem::take(&mut judgement.findings) {
        if angles == [Angle::Collateral] && is_addition(&finding, code.change()) {
            additions.push(Addition {
                path: finding.at.path,
                line: finding.at.line,
                summary: finding.summary,
            });
        } else if let Some(lack) = lack(&finding, &quoted) {
            fault = Some(lack);
            let dropped = finding.dropped(DropReason::Malformed, format!("it has {lack}"));
            judgement.dropped.push(dropped);
        } else {
            attribute(&mut finding, angles);
            judgement.findings.push(finding);
        }
    }
    let says_nothing =
        judgement.findings.is_empty() && additions.is_empty() && judgement.cannot_review.is_none();
    if let Some(lack) = fault.filter(|_| says_nothing) {
        judgement.standing = Standing::Broken(format!(
            "no finding in the answer stands: one has {lack}. Each needs `DEFECT: path:line`, \
             `Quote:` and `Reproducer:`"
        ));
    }
    Ok(Found {
        judgement,
        additions,
    })
}

fn quoted_summaries(answer: &Answer) -> HashSet<&str> {
    let mut quoted = HashSet::new();
    for claim in &answer.claims {
        if let Claim::Cited(cited) = claim
            && cited.quote.as_deref().is_some_and(is_quote)
        {
            quoted.extend(cited.summary.as_deref());
        }
    }
    quoted
}

fn lack(finding: &Finding, quoted: &HashSet<&str>) -> Option<&'static str> {
    if !quoted.contains(&*finding.summary) {
        Some("no quote of the code")
    } else if lacks_scenario(finding) {
        Some(NO_SCENARIO)
    } else {
        None
    }
}

fn lacks_scenario(finding: &Finding) -> bool {
    finding.reproducer.is_none() && finding.test.is_none()
}

/// Drops a second opinion's claims that have no failure scenario, and renames any category that
/// would give one the exemptions of a spec angle.
pub fn screen_second_opinion(judgement: &mut Judgement) {
    let vague = judgement.findings.extract_if(.., |f| lacks_scenario(f));
    let vague = vague.map(|f| f.dropped(DropReason::Malformed, format!("it has {NO_SCENARIO}")));
    judgement.dropped.extend(vague);
    for finding in &mut judgement.findings {
        let category = finding.category.as_str();
        if SPEC
            .iter()
            .any(|angle| angle.categories().contains(&category))
        {
            Angle::Correctness.name().clone_into(&mut finding.category);
        }
    }
}

/// Returns true if the cited lines were only added. The diff decides and not the category, except
/// for a revert, which can put back lines that were once deleted.
fn is_addition(finding: &Finding, change: &Change) -> bool {
    finding.category != COLLATERAL_REVERT && place::is_pure_addition(&finding.at, change)
}

/// Sets a finding's source to its angle, and its category to one of that angle's, since the
/// category decides its exemptions.
fn attribute(finding: &mut Finding, angles: &[Angle]) {
    let owns = |angle: &&Angle| angle.categories().contains(&finding.category.as_str());
    let named = angles.iter().find(owns);
    let Some(angle) = named.or(angles.first()) else {
        return;
    };
    if named.is_none() && finding.category != Angle::Security.name() {
        angle.categories()[0].clone_into(&mut finding.category);
    }
    finding.sources = vec![angle.name().to_owned()];
}
