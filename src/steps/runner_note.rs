//! Tells a model which runner will take its tests, or that none can.

use anyhow::Result;

use crate::contract::prompt;
use crate::prove::Workbench;
use crate::review::material;
use crate::run::workspace::Workspace;

/// Returns a section of a job about `paths`, which is empty if none of them is code.
pub fn section(workspace: &Workspace, paths: &[String]) -> Result<String> {
    if !workspace.runs_tests {
        return Ok(prompt!("sections/no-run").to_owned());
    }
    let settings = &workspace.settings.prove;
    let mut workbench = Workbench::open(&workspace.repo, settings, settings.budget());
    let note = workbench.runner_note(&workspace.scope.head, paths)?;
    if note.is_empty() {
        return Ok(note);
    }
    Ok(prompt!("sections/runners").to_owned() + &material::fence("runners", &note))
}
