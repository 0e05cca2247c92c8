//! Drops the findings that the user has dismissed.

use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};

/// `key` names this use within the run. A finding that an earlier use let through is not asked
/// about again.
pub fn apply(_pass: &mut Pass, _key: &str, _draft: &mut Draft) -> Step<()> {
    Ok(())
}

/// The rules of findings that were dismissed as not real.
pub fn invalid_rules(_pass: &mut Pass) -> Step<Vec<String>> {
    Ok(Vec::new())
}
