//! `/code-review`: a second opinion if wanted, one hostile read with any audits, and the evidence run.

use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};
use crate::run::steps::audits::{self, Audits, evidence};
use crate::run::steps::{checks, proofs, second_opinion};

pub fn follow(pass: &mut Pass, audits: &Audits) -> Step<Draft> {
    let mut draft = Draft::default();
    if pass.has_models() {
        if !second_opinion::goes_last(pass) {
            second_opinion::ask(pass)?;
        }
        audits::review(pass, audits, &mut draft)?;
        second_opinion::merge(second_opinion::ask(pass)?, &mut draft);
        proofs::run(pass, &mut draft)?;
    } else if audits.security || audits.tests {
        let skipped = "No auditor read the change: that needs a model, named with --with BACKEND";
        draft.not_covered.push(skipped.to_owned());
    }
    if audits.tests {
        evidence::record(pass, &mut draft)?;
    }
    checks::run(pass, &mut draft)?;
    Ok(draft)
}
