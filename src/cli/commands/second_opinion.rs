//! The flags that ask for, or decline, a second opinion.

use anyhow::Result;

use crate::run::steps::second_opinion::Choice;
use crate::settings::Settings;

#[derive(Debug, clap::Args)]
pub struct Flags {}

impl Flags {
    pub fn choice(&self, _settings: &Settings) -> Result<Choice> {
        Ok(Choice::default())
    }
}
