//! The checks that need no model.

use anyhow::Result;

use crate::model::change::Change;
use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;

/// Facts about `part` for a reviewer's job.
pub fn facts(_workspace: &Workspace, _part: &Change) -> Result<Vec<String>> {
    Ok(Vec::new())
}

pub fn run(_pass: &mut Pass, _draft: &mut Draft) -> Step<()> {
    Ok(())
}
