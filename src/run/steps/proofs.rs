//! Runs the tests that came with findings.

use crate::model::finding::Proof;
use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};

pub fn run(_pass: &mut Pass, draft: &mut Draft) -> Step<()> {
    for finding in draft.findings.iter_mut().filter(|f| f.test.is_some()) {
        finding.proof = Proof::not_run("this build runs no tests");
    }
    Ok(())
}
