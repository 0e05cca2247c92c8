//! `/code-review`: a second opinion if wanted, one hostile read, and the evidence run.

use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};
use crate::run::steps::audits::{self, Audits};
use crate::run::steps::{checks, proofs, second_opinion};

pub fn follow(pass: &mut Pass, audits: &Audits) -> Step<Draft> {
    let mut draft = Draft::default();
    if pass.has_models() {
        let second = second_opinion::ask(pass)?;
        audits::review(pass, audits, &mut draft)?;
        second_opinion::merge(second, &mut draft);
        proofs::run(pass, &mut draft)?;
    }
    checks::run(pass, &mut draft)?;
    Ok(draft)
}
