//! The kinds of review. Each is one function over a [`Pass`].

mod check;
mod code_review;

use serde::{Deserialize, Serialize};

use super::pass::{Pass, Step};
use crate::review::outcome::Draft;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recipe {
    CodeReview,
    Check,
}

impl Recipe {
    pub fn name(&self) -> &'static str {
        match self {
            Self::CodeReview => "code-review",
            Self::Check => "check",
        }
    }
}

pub(super) fn follow(pass: &mut Pass) -> Step<Draft> {
    match pass.request().recipe.clone() {
        Recipe::CodeReview => code_review::follow(pass),
        Recipe::Check => check::follow(pass),
    }
}
