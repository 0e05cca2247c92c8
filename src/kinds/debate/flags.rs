//! The flags that choose the debate recipe.

use anyhow::Result;

use super::Options;
use crate::git::Repo;
use crate::run::kind::{Asked, Choose, Chosen};

#[derive(Debug, clap::Args)]
#[group(id = "debate-flags")]
pub struct Flags {
    /// A short argument between a Skeptic and an Author, aimed at edge cases and races
    #[arg(long)]
    debate: bool,
}

impl Choose for Flags {
    fn choose(&self, repo: &Repo, asked: &Asked) -> Result<Option<Chosen>> {
        if !self.debate {
            return Ok(None);
        }
        Ok(Some(Chosen::new(repo.resolve(&asked.target)?, &Options {})))
    }
}
