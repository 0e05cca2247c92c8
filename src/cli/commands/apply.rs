//! Subcommands.

use anyhow::Result;

use crate::cli::Exit;

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {}
    }
}
