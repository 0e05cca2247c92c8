//! `ticket`: hands a deep review the ticket that it named.

use anyhow::{Context, Result};

use super::options::current_repo;
use crate::cli::Exit;
use crate::cli::format::Output;
use crate::git::Repo;
use crate::kinds;
use crate::kinds::deep::opening::take_ticket;
use crate::run::{Progress, Run};
use crate::sys::{fs, text};

const MAX_BYTES: usize = 256 << 10;

/// Give a deep review its ticket's text on stdin, before any job is answered, and list the jobs
#[derive(Debug, clap::Args)]
pub struct Ticket {
    run: String,

    #[command(flatten)]
    output: Output,
}

impl Ticket {
    pub fn run(self) -> Result<Exit> {
        let (run, progress) = hand_over(current_repo()?, &self.run, std::io::stdin())?;
        self.output.progress(&run, &progress)
    }
}

pub fn hand_over(repo: Repo, id: &str, ticket: impl std::io::Read) -> Result<(Run, Progress)> {
    let run = kinds::open(repo.clone(), id)?;
    let ticket = fs::read_bounded(ticket, MAX_BYTES)
        .context("could not read the ticket; give just its title and description")?;
    take_ticket(&run, &text::decode(&ticket))?;
    let run = kinds::open(repo, id)?;
    let progress = run.advance()?;
    Ok((run, progress))
}
