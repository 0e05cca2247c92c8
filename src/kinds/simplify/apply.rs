//! Makes approved removals in the working tree: all that were named, or none.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::Removal;
use super::shown::REMOVALS;
use crate::git::Repo;
use crate::kinds::simplify::rules::splice;
use crate::model::report::Report;
use crate::review::edit::{self, Splice};
use crate::sys::fs::user_files::UserFiles;
use crate::sys::text::one_line;

const SHORTEST_ID: usize = 4;
const AGAIN: &str = "run simplify again, and apply removals in one file together";

/// The removals that these ids, or starts of ids, stand for in the stored reports.
pub fn find(reports: &[Report], ids: &[String]) -> Result<Vec<Removal>> {
    let stored = reports
        .iter()
        .filter_map(|report| report.details.get(REMOVALS));
    let stored = Vec::from_iter(stored.flat_map(Vec::<Removal>::deserialize).flatten());
    let mut chosen: Vec<Removal> = Vec::new();
    for typed in ids
        .iter()
        .flat_map(|ids| ids.split(','))
        .filter(|id| !id.is_empty())
    {
        let id = typed.trim_matches([' ', '[', ']']).to_ascii_lowercase();
        let fits = |r: &&Removal| id.len() >= SHORTEST_ID && r.proposal.id.starts_with(&id);
        let (mut fitting, id) = (stored.iter().filter(fits), one_line(&id));
        let removal = fitting.next().with_context(|| {
            format!("no report offers a removal `{id}`; `gainsay review --simplify` shows each id in brackets")
        })?;
        if fitting.any(|other| other.proposal.id != removal.proposal.id) {
            bail!("`{id}` fits more than one removal; give more of the id");
        }
        if !chosen.iter().any(|r| r.proposal.id == removal.proposal.id) {
            chosen.push(removal.clone());
        }
    }
    ensure!(!chosen.is_empty(), "give the id of at least one removal");
    Ok(chosen)
}

pub fn apply(repo: &Repo, removals: &[Removal]) -> Result<()> {
    let edits = Vec::from_iter(removals.iter().flat_map(|r| r.proposal.edits.clone()));
    if let Some(Splice { path, first, .. }) = edit::overlap(&edits) {
        let path = one_line(path);
        bail!("two of these removals overlap at {path}:{first}, so none was made; choose one");
    }
    let files = UserFiles::open(&repo.root, &repo.work_dir())?;
    let mut edited = Vec::new();
    for path in edit::paths(&edits) {
        let content = edit::original(path, &edits, &|path| files.read(path))
            .map_err(|error| anyhow!("nothing was changed: {error:#}; {AGAIN}"))?;
        // The fence has looked for a module's importers only where one removal takes all of it.
        let takes_all = |r: &Removal| splice::apply(path, &content, &r.proposal.edits).is_none();
        let rest = match splice::apply(path, &content, &edits) {
            None if removals.iter().any(takes_all) => None,
            rest => Some(rest.unwrap_or_default()),
        };
        edited.push((path.to_owned(), rest));
    }
    files.write(edited)
}
