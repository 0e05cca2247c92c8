//! What `keep` and `apply` have written, so that neither takes the other's edit for the user's.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::review::edit::{self, Splice, version};
use crate::sys::fs::user_files::UserFiles;
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::text::one_line;

const MOST_REMEMBERED: usize = 500;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Journal {
    /// Oldest first.
    edits: Vec<Written>,
}

/// A file, with its [`version`] on each side of an edit.
#[derive(Debug, Serialize, Deserialize)]
struct Written {
    path: String,
    before: String,
    after: String,
}

impl Stored for Journal {
    const FORMAT: u32 = 1;
}

fn file(repo: &Repo) -> PathBuf {
    repo.work_dir().join("written.json")
}

/// Losing the journal only makes a later command refuse where it need not.
fn load(repo: &Repo) -> Journal {
    match stored::load(&file(repo)) {
        Ok(Loaded::Found(journal)) => journal,
        _ => Journal::default(),
    }
}

/// Fails unless `path` is in the commit `now` as it was in `reviewed`, but for our own edits.
pub fn ensure_unmoved(repo: &Repo, path: &str, reviewed: &str, now: &str) -> Result<()> {
    let blobs = repo.blobs(&[format!("{reviewed}:{path}"), format!("{now}:{path}")])?;
    let mut ours = vec![version(blobs[0].as_deref())];
    for edit in load(repo).edits {
        if edit.path == path && ours.contains(&edit.before) {
            ours.push(edit.after);
        }
    }
    ensure!(
        ours.contains(&version(blobs[1].as_deref())),
        "{} has changed since it was reviewed",
        one_line(path)
    );
    Ok(())
}

/// Makes the edits in the working tree, all or none, and remembers them.
pub fn write(repo: &Repo, splices: &[Splice]) -> Result<()> {
    let files = UserFiles::open(&repo.root, &repo.work_dir())?;
    let (mut journal, mut changes) = (load(repo), Vec::new());
    for (path, content) in edit::edited(splices, &|path| files.read(path))? {
        journal.edits.push(Written {
            before: version(files.read(&path)?.as_deref()),
            after: version(Some(&content)),
            path: path.clone(),
        });
        changes.push((path, Some(content)));
    }
    files.write(changes)?;
    journal
        .edits
        .drain(..journal.edits.len().saturating_sub(MOST_REMEMBERED));
    let _ = stored::save(&file(repo), &journal);
    Ok(())
}
