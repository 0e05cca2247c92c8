//! The flags that choose the debate recipe.

use anyhow::Result;

use super::options::Options;
use crate::git::Repo;
use crate::model::change::Scope;
use crate::run::recipes::{Recipe, debate};

#[derive(Debug, clap::Args)]
#[group(id = "debate-flags")]
pub struct Flags {
    /// A short argument between a Skeptic and an Author, aimed at edge cases and races
    #[arg(long, conflicts_with_all = ["deep-flags", "simplify-flags", "audit-flags"])]
    debate: bool,
}

impl Flags {
    /// `None` unless this recipe was asked for.
    pub fn choose(&self, repo: &Repo, options: &Options) -> Result<Option<(Scope, Recipe)>> {
        if !self.debate {
            return Ok(None);
        }
        let recipe = Recipe::Debate(debate::Options {});
        Ok(Some((options.target.resolve(repo)?, recipe)))
    }
}
