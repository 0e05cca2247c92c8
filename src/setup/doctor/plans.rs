//! Plans in the project that the evidence gate leaves alone.

use super::{Check, Subject};
use crate::gate::Ungated;

pub(super) fn examine(subject: &Subject) -> Vec<Check> {
    let warn = |found: Ungated| Check::warning("plans", found.describe(), found.remedy());
    Ungated::around(&subject.cwd)
        .map(warn)
        .into_iter()
        .collect()
}
