//! A second opinion from another vendor's model.

use serde::{Deserialize, Serialize};

use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};

/// What the user said about sending code to a second vendor.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Choice {
    #[default]
    Unsaid,
}

pub struct Opinion;

pub fn ask(_pass: &mut Pass) -> Step<Opinion> {
    Ok(Opinion)
}

pub fn merge(_opinion: Opinion, _draft: &mut Draft) {}
