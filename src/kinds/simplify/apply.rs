//! Makes approved removals in the working tree: all that were named, or none.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::shown::REMOVALS;
use super::{Removal, trial, vetting};
use crate::git::{Repo, is_notebook};
use crate::kinds::simplify::rules::splice;
use crate::model::report::Report;
use crate::review::edit::{self, Splice};
use crate::run::archive::id_fits;
use crate::sys::fs::user_files::UserFiles;
use crate::sys::text::one_line;

const AGAIN: &str = "run simplify again, and apply removals in one file together";

/// The removals that these lower-case ids, or starts of ids, stand for in the stored reports.
pub fn find(reports: &[Report], ids: &[String]) -> Result<Vec<Removal>> {
    let stored = reports
        .iter()
        .filter_map(|report| report.details.get(REMOVALS));
    let stored = Vec::from_iter(stored.flat_map(Vec::<Removal>::deserialize).flatten());
    let mut chosen: Vec<Removal> = Vec::new();
    for id in ids {
        let fits = |r: &&Removal| id_fits(&r.proposal.id, id);
        let (mut fitting, id) = (stored.iter().filter(fits), one_line(id));
        let removal = fitting.next().with_context(|| {
            format!("no report offers a removal `{id}`, or has such a finding; a report shows each id in brackets")
        })?;
        if fitting.any(|other| other.proposal.id != removal.proposal.id) {
            bail!("`{id}` fits more than one removal; give more of the id");
        }
        if !chosen.iter().any(|r| r.proposal.id == removal.proposal.id) {
            chosen.push(removal.clone());
        }
    }
    ensure!(
        !chosen.is_empty(),
        "give the id of at least one finding or removal"
    );
    Ok(chosen)
}

/// Checks again that nothing needs the code and that the tests pass without it. A removal whose
/// tests cannot say any more is made, and marked unverified.
pub fn apply(repo: &Repo, removals: &mut [Removal]) -> Result<()> {
    let edits = Vec::from_iter(removals.iter().flat_map(|r| r.proposal.edits.clone()));
    if let Some(Splice { path, first, .. }) = edit::overlap(&edits) {
        let path = one_line(path);
        bail!("two of these removals overlap at {path}:{first}, so none was made; choose one");
    }
    let files = UserFiles::open(&repo.root, &repo.work_dir())?;
    let mut edited = Vec::new();
    for path in edit::paths(&edits) {
        ensure!(
            !is_notebook(path),
            "{} is a notebook; edit it by hand",
            one_line(path)
        );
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
    let (repo, now) = &repo.working_tree()?;
    for Removal { proposal, .. } in &*removals {
        if let Some(why) = vetting::why_needed(repo, now, proposal)? {
            let (id, why) = (one_line(&proposal.id), one_line(&why));
            bail!("nothing was changed: [{id}] is needed after all, since {why}");
        }
    }
    if let Err(why) = trial::try_again(repo, now, removals)? {
        bail!(
            "nothing was changed: with the code removed, {}",
            one_line(&why)
        );
    }
    files.write(edited)
}
