//! Learns the secrets that other text may repeat with nothing to say what they are.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::git::Repo;
use crate::model::change::{Change, Scope};
use crate::scrub::{self, FileMasker};
use crate::settings::Settings;
use crate::sys::fs;

/// A file is read this far for its secrets.
const MAX_LEARNED_BYTES: usize = 1 << 20;

pub struct Maskers {
    /// Knows the values in the project's secret files, tracked or not.
    pub project: FileMasker,
    /// Also knows those in the whole of each changed file, since a hunk may lack the line that
    /// names its secret.
    pub change: FileMasker,
    /// The paths in the head commit that exist to hold secrets.
    pub secret_paths: HashSet<String>,
}

impl Maskers {
    pub fn new(repo: &Repo, scope: &Scope, settings: &Settings, change: &Change) -> Result<Self> {
        let mut project = FileMasker::new(&settings.scrub)?;
        let (mut secret_paths, mut secret_files) = (HashSet::new(), Vec::new());
        for entry in repo.listing(&scope.head)?.iter() {
            let path = entry.path();
            if scrub::is_secret_file(&path) {
                secret_paths.insert(path.to_string());
                if entry.is_file() {
                    secret_files.push((path.into_owned(), entry.id.clone()));
                }
            }
        }
        // What a sparse checkout leaves out is not worth a fetch.
        let absent = repo.fetch_missing(&[&scope.head])?;
        secret_files.retain(|(_, id)| !absent.contains(id));
        learn(&mut project, repo, &secret_files)?;
        for path in repo.untracked_and_ignored()? {
            if scrub::is_secret_file(&path)
                && let Some(bytes) = read_plain_file(&repo.root.join(&path), MAX_LEARNED_BYTES)
            {
                project.learn(&path, &bytes);
            }
        }

        let mut changed_files = Vec::new();
        for file in &change.files {
            if file.skipped.is_none() && !file.hunks.is_empty() {
                let (old, new) = (file.old_path(), &file.path);
                changed_files.push((old.to_owned(), format!("{}:{old}", scope.base)));
                changed_files.push((new.clone(), format!("{}:{new}", scope.head)));
            }
        }
        let mut change = project.clone();
        learn(&mut change, repo, &changed_files)?;
        Ok(Self {
            project,
            change,
            secret_paths,
        })
    }
}

/// `files` are paths, each with the name of its blob.
fn learn(masker: &mut FileMasker, repo: &Repo, files: &[(String, String)]) -> Result<()> {
    let names: Vec<&String> = files.iter().map(|(_, name)| name).collect();
    repo.visit_blobs(&names, MAX_LEARNED_BYTES, |index, blob| {
        if let Some(blob) = blob {
            masker.learn(&files[index].0, blob.bytes);
        }
        Ok(())
    })
}

/// A file's bytes. `None` for a link, a pipe or a device too, which could lead anywhere or never end.
pub(super) fn read_plain_file(path: &Path, limit: usize) -> Option<Vec<u8>> {
    path.symlink_metadata()
        .ok()
        .filter(std::fs::Metadata::is_file)?;
    fs::read_bounded(std::fs::File::open(path).ok()?, limit).ok()
}
