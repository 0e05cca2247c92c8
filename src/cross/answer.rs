//! Checks one answer against the material: its citations when there is a diff, else its form.

use super::{Degraded, Reviewer};
use crate::contract::answer::{self, Claim};
use crate::contract::{self, Asked, DiffOnly, Standing};
use crate::model::change::Change;
use crate::model::claim::Dropped;
use crate::model::finding::Finding;
use crate::review::outcome::ALL_CLEAR;

/// An answer within the contract.
#[derive(Debug)]
pub struct Answer {
    /// As the model wrote it.
    pub text: String,
    /// Both are empty when there is no diff to place a finding in.
    pub findings: Vec<Finding>,
    pub dropped: Vec<Dropped>,
}

impl Answer {
    /// Whether checking left every claim where the model put it, and voided nothing.
    pub fn stands_as_written(&self) -> bool {
        let claims = |text: &str| answer::Answer::parse(text).claims;
        let stayed = |(claim, finding): (&Claim, &Finding)| {
            let checked = claims(&contract::write_findings(std::slice::from_ref(finding)));
            match (claim, checked.first()) {
                (Claim::Cited(said), Some(Claim::Cited(found))) => {
                    said.path == found.path && said.line == found.line
                }
                _ => matches!(claim, Claim::Test(_)),
            }
        };
        let void_all_clear = !self.findings.is_empty() && self.text.contains(ALL_CLEAR);
        // With nothing dropped, each claim became one finding.
        !void_all_clear
            && self.dropped.is_empty()
            && claims(&self.text).iter().zip(&self.findings).all(stayed)
    }
}

pub struct Checker(Option<DiffOnly>);

impl Checker {
    pub fn new(change: Change) -> Self {
        Self((!change.files.is_empty()).then(|| DiffOnly::new(change)))
    }

    /// A broken contract is [`Degraded::Rejected`], with a reason to send back to the model.
    /// The claims of such an answer go to `rejected`.
    pub fn check(
        &self,
        text: String,
        files: &[String],
        rejected: &mut Vec<Dropped>,
    ) -> Result<Answer, Degraded> {
        // Findings beside such a line stand, but the line must not pass for an opinion.
        if let Some(why) = contract::cannot_review(&text)
            && answer::Answer::parse(&text).claims.is_empty()
        {
            return Err(Degraded::NoReview(format!(
                "the model could not review it: {why}"
            )));
        }
        let Some(code) = &self.0 else {
            contract::check_form(&text).map_err(Degraded::Rejected)?;
            let (findings, dropped) = Default::default();
            return Ok(Answer {
                text,
                findings,
                dropped,
            });
        };
        let asked = Asked {
            source: Reviewer::ROLE,
            category: "correctness",
            files,
        };
        let judged = contract::judge(&text, code, &asked)?;
        match judged.standing {
            Standing::LeftOut(_)
                if judged.cannot_review.is_some() && judged.findings.is_empty() =>
            {
                Err(Degraded::NoReview(format!(
                    "the model {}",
                    judged.why_left_out()
                )))
            }
            Standing::LeftOut(_) if judged.cannot_review.is_some() => Ok(Answer {
                text,
                findings: judged.findings,
                dropped: judged.dropped,
            }),
            Standing::Covered => Ok(Answer {
                text,
                findings: judged.findings,
                dropped: judged.dropped,
            }),
            Standing::Broken(why) => {
                rejected.extend(judged.dropped);
                Err(Degraded::Rejected(why))
            }
            Standing::LeftOut(paths) => Err(Degraded::Rejected(format!(
                "the all-clear's `Reviewed:` line leaves out {}",
                paths.join(", ")
            ))),
        }
    }
}
