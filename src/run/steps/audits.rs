//! The security and test audits.

use serde::{Deserialize, Serialize};

use super::reviewers::{self, Reviewer};
use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audits {}

/// The adversarial reviewer and the auditors that were asked for, all at once.
pub fn review(pass: &mut Pass, _audits: &Audits, draft: &mut Draft) -> Step<()> {
    reviewers::review(pass, &[Reviewer::adversarial()], draft)
}
