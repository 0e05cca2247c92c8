//! The kinds of review. Each is one function over a [`Pass`].

mod check;
mod code_review;
pub mod debate;
pub mod deep;
pub mod doubt;
pub mod simplify;
pub mod untested;

use serde::{Deserialize, Serialize};

use super::pass::{Pass, Step};
use super::steps::audits::Audits;
use super::steps::{dismissals, proofs, reruns, second_opinion};
use crate::review::outcome::Draft;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recipe {
    CodeReview(Audits),
    Check,
    Deep(deep::Options),
    Debate(debate::Options),
    Doubt(doubt::Options),
    Simplify(simplify::Options),
    Untested(untested::Options),
}

impl Recipe {
    pub fn name(&self) -> &'static str {
        match self {
            Self::CodeReview(_) => "code-review",
            Self::Check => "check",
            Self::Deep(_) => "deep",
            Self::Debate(_) => "debate",
            Self::Doubt(_) => "doubt",
            Self::Simplify(_) => "simplify",
            Self::Untested(_) => "untested",
        }
    }
}

pub(super) fn follow(pass: &mut Pass) -> Step<Draft> {
    let mut draft = match pass.request().recipe.clone() {
        Recipe::CodeReview(audits) => code_review::follow(pass, &audits)?,
        Recipe::Check => check::follow(pass)?,
        Recipe::Deep(options) => deep::follow(pass, &options)?,
        Recipe::Debate(options) => debate::follow(pass, &options)?,
        Recipe::Doubt(options) => doubt::follow(pass, &options)?,
        Recipe::Simplify(options) => simplify::follow(pass, &options)?,
        Recipe::Untested(options) => untested::follow(pass, &options)?,
    };
    // A recipe that pays for each finding applies these earlier too; none can forget them.
    dismissals::apply(pass, "last", &mut draft)?;
    // A doubt has its ledger, and two unrelated artifacts can share a name.
    if !matches!(pass.request().recipe, Recipe::Doubt(_)) {
        reruns::mark(pass, &mut draft)?;
    }
    proofs::account_for(pass, &mut draft);
    second_opinion::account_for(pass, &mut draft);
    Ok(draft)
}
