//! Makes approved removals in the working tree: all that were named, or none.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use tempfile::NamedTempFile;

use super::Removal;
use super::shown::REMOVALS;
use crate::git::Repo;
use crate::kinds::simplify::rules::splice::{self, Splice};
use crate::model::report::Report;
use crate::sys::fs;
use crate::sys::text::{decode, fingerprint, one_line};

const SHORTEST_ID: usize = 4;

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

/// Every file is checked, and its new content written beside it, before the first is replaced.
pub fn apply(repo: &Repo, removals: &[Removal]) -> Result<()> {
    let edits = Vec::from_iter(removals.iter().flat_map(|r| r.proposal.edits.clone()));
    if let Some(Splice { path, first, .. }) = splice::overlap(&edits) {
        let path = one_line(path);
        bail!("two of these removals overlap at {path}:{first}, so none was made; choose one");
    }
    let _one_at_a_time = fs::lock(&repo.work_dir().join("apply.lock"));
    let prepared = splice::paths(&edits).into_iter().map(|path| {
        let why = |error| {
            anyhow!(
                "nothing was changed, because of {}: {error:#}",
                one_line(path)
            )
        };
        prepare(repo, path, &edits, removals).map_err(why)
    });
    for (path, new) in prepared.collect::<Result<Vec<_>>>()? {
        match new {
            Some(new) => new.persist(&path).map(drop).map_err(|failed| failed.error),
            None => std::fs::remove_file(&path),
        }
        .with_context(|| {
            format!(
                "stopped at {}; `git diff` shows what was done",
                path.display()
            )
        })?;
    }
    Ok(())
}

/// The file's place, and its new content unless it is to be deleted.
fn prepare(
    repo: &Repo,
    path: &str,
    edits: &[Splice],
    removals: &[Removal],
) -> Result<(PathBuf, Option<NamedTempFile>)> {
    const AGAIN: &str = "run simplify again, and apply removals in one file together";
    let file = repo.root.canonicalize()?.join(path);
    let real = fs::if_present(file.canonicalize())?;
    let real = real.with_context(|| format!("it is gone; {AGAIN}"))?;
    ensure!(
        real == file,
        "it is reached through a link; edit it by hand"
    );
    let content = std::fs::read(&file)?;
    ensure!(
        !content.contains(&0),
        "it is not plain text; edit it by hand"
    );
    let now = fingerprint(&[&decode(&content)]);
    let moved = edits
        .iter()
        .any(|edit| edit.path == path && edit.file != now);
    ensure!(
        !moved,
        "it has changed since the removal was proposed; {AGAIN}"
    );
    // The fence has looked for a module's importers only where one removal takes all of it.
    let takes_all = |r: &Removal| splice::apply(path, &content, &r.proposal.edits).is_none();
    let edited = match splice::apply(path, &content, edits) {
        None if removals.iter().any(takes_all) => return Ok((file, None)),
        edited => edited.unwrap_or_default(),
    };
    let mut new = NamedTempFile::new_in(file.parent().unwrap_or(&repo.root))?;
    new.write_all(&edited)?;
    new.as_file()
        .set_permissions(file.metadata()?.permissions())?;
    new.as_file().sync_data()?;
    Ok((file, Some(new)))
}
