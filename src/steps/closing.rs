//! The steps that end every kind of review, so that no recipe can forget one.

use anyhow::Context;

use super::{checks, dismissals, proofs, reruns, second_opinion};
use crate::review::outcome::Draft;
use crate::run::kind::Kind;
use crate::run::pass::{Pass, Step};

/// Follows the run's recipe and then closes it. `family` names the kinds of review whose earlier
/// reports this one is compared with.
pub fn follow<K: Kind>(pass: &mut Pass, family: &[&str]) -> Step<Draft> {
    let options = pass.request().recipe.options::<K>();
    let options = options.with_context(|| format!("this run is no {}", K::NAME))?;
    let mut draft = options.follow(pass)?;
    // A recipe that pays for each finding has applied these earlier too.
    dismissals::apply(pass, "last", &mut draft)?;
    if K::FAMILY.is_some() {
        let looks_for = &|finding: &_| options.looks_for(finding);
        reruns::mark(pass, family, looks_for, &mut draft)?;
    }
    checks::link_by_repair(pass.workspace, &mut draft)?;
    options.advise(pass, &mut draft);
    proofs::account_for(pass, &mut draft);
    second_opinion::account_for(pass, &mut draft);
    Ok(draft)
}
