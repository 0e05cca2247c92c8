//! `gainsay check`: one answer from elsewhere, judged against the whole change.

use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};
use crate::run::steps::proofs;
use crate::run::steps::reviewers::{Reading, Reviewer};

pub fn follow(pass: &mut Pass) -> Step<Draft> {
    let change = pass.workspace.change()?;
    let reviewer = Reviewer::adversarial();
    let reading = Reading {
        reviewer: &reviewer,
        part: None,
    };
    let mut draft = Draft::default();
    let answer = pass.ask("answer", &reading)?;
    reading.record(answer, change, &mut draft);
    proofs::run(pass, &mut draft)?;
    Ok(draft)
}
