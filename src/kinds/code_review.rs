//! `/code-review`: one hostile read of the change, with its evidence run.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::review::outcome::Draft;
use crate::run::kind::{Asked, Chosen, Kind, TaskLookup};
use crate::run::pass::{Pass, Step};
use crate::steps::checks;
use crate::steps::reviewers::{self, Reviewer};

#[derive(Serialize, Deserialize)]
pub struct Options {}

impl Kind for Options {
    const NAME: &str = "code-review";

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        let mut draft = Draft::default();
        if pass.has_models() {
            reviewers::read_and_prove(pass, &mut draft, |pass, draft| {
                reviewers::review(pass, &[Reviewer::adversarial()], draft)
            })?;
        }
        checks::run(pass, &mut draft)?;
        Ok(draft)
    }
}

pub fn choose(repo: &Repo, asked: &Asked) -> Result<Chosen> {
    Ok(Chosen {
        task: TaskLookup::WhenNeeded,
        ..Chosen::new(repo.resolve(&asked.target)?, &Options {})
    })
}
