//! The checks that need no model: facts for reviewers' jobs, and findings for the report.

use anyhow::Result;

use crate::checks::{self, Checked};
use crate::model::change::Change;
use crate::review::edit::{Splice, diff};
use crate::review::outcome::Draft;
use crate::review::rank::verified_repair;
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use crate::sys::fs;
use crate::sys::stored::{self, Loaded, Stored};

/// Facts are context, and must not crowd the diff out of a job.
const MAX_FACTS: usize = 60;

impl Stored for Checked {
    const FORMAT: u32 = 1;
}

/// Facts about `part` for a reviewer's job.
pub fn facts(workspace: &Workspace, part: &Change) -> Result<Vec<String>> {
    let paths = part.files.iter().map(|file| file.path.as_str());
    Ok(checked(workspace)?.facts_about(paths, MAX_FACTS))
}

pub fn run(pass: &mut Pass, draft: &mut Draft) -> Step<()> {
    let checked = pass.once("checks", |workspace| {
        Ok(Checked {
            facts: Default::default(),
            ..checked(workspace)?
        })
    })?;
    draft.add(checked.findings);
    draft.causes.extend(checked.causes);
    draft.notes.extend(checked.notes);
    draft.not_covered.extend(checked.not_reached);
    Ok(())
}

/// Links the findings whose verified repairs make the very same edit, since they have one cause.
pub fn link_by_repair(workspace: &Workspace, draft: &mut Draft) -> Result<()> {
    let (repo, head) = (&workspace.repo, &workspace.scope.head);
    let read = |path: &str| Ok(repo.blobs(&[format!("{head}:{path}")])?.pop().flatten());
    let mut seen: Vec<(Vec<Splice>, &String)> = Vec::new();
    for finding in &draft.findings {
        let Some(repair) = verified_repair(finding) else {
            continue;
        };
        let Ok(edits) = diff::place(repair, &finding.at, &read)? else {
            continue;
        };
        match seen.iter().find(|(known, _)| *known == edits) {
            Some((_, first)) => draft.linked.push(((*first).clone(), finding.id.clone())),
            None => seen.push((edits, &finding.id)),
        }
    }
    Ok(())
}

/// Each job's text is made by a process of its own, so the first saves the result for the rest.
fn checked(workspace: &Workspace) -> Result<Checked> {
    let path = workspace.working_files.join("checks.json");
    let _one_at_a_time = fs::lock(&path.with_extension("lock"));
    if let Ok(Loaded::Found(saved)) = stored::load(&path) {
        return Ok(saved);
    }
    let checked = checks::run(&workspace.repo, &workspace.scope, workspace.change()?);
    let checked: Checked = serde_json::from_value(workspace.storable(&checked)?)?;
    // Failing to save only costs the next caller the same work.
    let _ = stored::save(&path, &checked);
    Ok(checked)
}
