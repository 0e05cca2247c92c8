//! The flags that choose the deep recipe.

use anyhow::Result;

use super::options::Options;
use crate::git::Repo;
use crate::model::change::Scope;
use crate::run::recipes::Recipe;

#[derive(Debug, clap::Args)]
#[group(id = "deep-flags")]
pub struct Flags {}

impl Flags {
    /// `None` unless this recipe was asked for.
    pub fn choose(&self, _repo: &Repo, _options: &Options) -> Result<Option<(Scope, Recipe)>> {
        Ok(None)
    }
}
