//! `gainsay check`: one answer from elsewhere, judged against the whole change.

use serde::{Deserialize, Serialize};

use crate::review::outcome::Draft;
use crate::run::kind::Kind;
use crate::run::pass::{Pass, Step};
use crate::steps::proofs;
use crate::steps::reviewers::{Reading, Reviewer};

#[derive(Serialize, Deserialize)]
pub struct Options {}

impl Kind for Options {
    const NAME: &str = "check";
    const FAMILY: Option<&str> = Some("code-review");

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        follow(pass)
    }
}

fn follow(pass: &mut Pass) -> Step<Draft> {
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
