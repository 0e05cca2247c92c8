//! The only writer of the user's files. It changes all that it is given or none, stays inside the
//! project, follows no link, and keeps each file's owner, mode and hard links.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use super::{if_present, lock};
use crate::sys::text::one_line;

/// Whether `path` names something under the project's root and outside git's own folder.
fn is_inside(path: &str) -> bool {
    let strays = |part: &str| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git");
    !path.contains('\0') && !path.split('/').any(strays)
}

/// The working tree, held against other gainsay processes.
pub struct UserFiles {
    root: PathBuf,
    /// What [`UserFiles::read`] found, which must still be there when it is replaced.
    seen: RefCell<BTreeMap<String, Option<Vec<u8>>>>,
    /// `None` where the git directory is read-only, as in a sandbox. `seen` still guards then.
    _lock: Option<File>,
}

/// A change that is ready to be made. Its draft is on disk, so there is room for it.
enum Staged {
    Delete,
    Create(NamedTempFile),
    Replace(NamedTempFile),
    /// A file with other names, or with an owner that we cannot give a new file, keeps its inode.
    Overwrite(File, NamedTempFile),
}

impl UserFiles {
    /// Waits for other writers. `work_dir` holds the lock.
    pub fn open(root: &Path, work_dir: &Path) -> Result<Self> {
        Ok(Self {
            root: root.canonicalize()?,
            seen: RefCell::default(),
            _lock: lock(&work_dir.join("apply.lock")).ok(),
        })
    }

    /// The user's own bytes, whose line endings may not be those that git stores.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let content = self.on_disk(path)?;
        let mut seen = self.seen.borrow_mut();
        Ok(seen.entry(path.to_owned()).or_insert(content).clone())
    }

    /// Gives each file its new content, or deletes it for `None`. One that exists must have been
    /// read, and be as it was then. All are checked and drafted before the first is touched.
    pub fn write(self, files: Vec<(String, Option<Vec<u8>>)>) -> Result<()> {
        let mut staged = Vec::new();
        for (path, content) in &files {
            let shown = one_line(path);
            let seen = self.seen.borrow_mut().remove(path).flatten();
            ensure!(
                self.on_disk(path)? == seen,
                "{shown} was changed meanwhile, so nothing was written; try again"
            );
            let step = stage(&self.root.join(path), content.as_deref());
            staged
                .push(step.with_context(|| format!("{shown} cannot be written, so nothing was"))?);
        }
        for ((path, content), step) in files.iter().zip(staged) {
            let content = content.as_deref().unwrap_or_default();
            finish(&self.root.join(path), content, step).with_context(|| {
                let path = one_line(path);
                format!("stopped at {path}; `git status` shows what was done")
            })?;
        }
        Ok(())
    }

    fn on_disk(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let shown = one_line(path);
        ensure!(is_inside(path), "{shown} is not inside the project");
        let mut place = self.root.clone();
        for part in path.split('/') {
            place.push(part);
            match if_present(place.symlink_metadata())? {
                None => return Ok(None),
                Some(found) if found.is_symlink() => {
                    bail!("{shown} is reached through a link; edit it by hand")
                }
                Some(_) => {}
            }
        }
        ensure!(place.is_file(), "{shown} is no plain file");
        let content = std::fs::read(&place).with_context(|| format!("{shown} cannot be read"))?;
        Ok(Some(content))
    }
}

fn stage(file: &Path, content: Option<&[u8]>) -> io::Result<Staged> {
    let Some(content) = content else {
        return Ok(Staged::Delete);
    };
    let folder = file.ancestors().skip(1).find(|folder| folder.exists());
    let old = if_present(file.metadata())?;
    // A new file gets what the umask leaves. A private file's text is never readable by others.
    let mode = if old.is_some() { 0o600 } else { 0o666 };
    let mut draft = tempfile::Builder::new()
        .prefix(".gainsay-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder.ok_or(io::ErrorKind::NotFound)?)?;
    draft.write_all(content)?;
    draft.as_file().sync_data()?;
    let Some(old) = old else {
        return Ok(Staged::Create(draft));
    };
    if old.nlink() > 1 || fchown(&draft, Some(old.uid()), Some(old.gid())).is_err() {
        let open = File::options().write(true).open(file)?;
        return Ok(Staged::Overwrite(open, draft));
    }
    draft.as_file().set_permissions(old.permissions())?;
    Ok(Staged::Replace(draft))
}

fn finish(file: &Path, content: &[u8], step: Staged) -> Result<()> {
    match step {
        Staged::Delete => std::fs::remove_file(file)?,
        Staged::Create(draft) => {
            std::fs::create_dir_all(file.parent().unwrap_or(file))?;
            draft.persist_noclobber(file)?;
        }
        Staged::Replace(draft) => drop(draft.persist(file)?),
        Staged::Overwrite(open, draft) => {
            if let Err(error) = overwrite(open, content) {
                let (_, kept) = draft.keep()?;
                bail!("{error}; its whole new content is in {}", kept.display());
            }
        }
    }
    Ok(())
}

fn overwrite(mut file: File, content: &[u8]) -> io::Result<()> {
    file.write_all(content)?;
    file.set_len(content.len() as u64)?;
    file.sync_data()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn write(root: &Path, paths: &[&str]) -> Result<()> {
        let files = UserFiles::open(root, &root.join(".git"))?;
        let mut changes = Vec::new();
        for path in paths {
            files.read(path)?;
            changes.push(((*path).to_owned(), Some(b"new".to_vec())));
        }
        files.write(changes)
    }

    #[test]
    fn a_file_keeps_its_owner_mode_and_hard_links() {
        let root = tempfile::tempdir().unwrap();
        let [alone, linked, twin] = ["alone", "linked", "twin"].map(|name| root.path().join(name));
        for file in [&alone, &linked] {
            fs::write(file, "the old text").unwrap();
            // Only root can give a file away; for others it stays their own.
            let _ = std::os::unix::fs::chown(file, Some(4321), Some(4321));
            fs::set_permissions(file, Permissions::from_mode(0o750)).unwrap();
        }
        fs::hard_link(&linked, &twin).unwrap();
        let traits = |file: &Path| {
            file.metadata()
                .map(|m| (m.uid(), m.gid(), m.mode()))
                .unwrap()
        };
        let before = traits(&alone);
        write(root.path(), &["alone", "linked", "made/here"]).unwrap();
        for file in [&alone, &linked, &twin] {
            assert_eq!(fs::read(file).unwrap(), b"new");
            assert_eq!(traits(file), before);
        }
        assert_eq!(fs::read(root.path().join("made/here")).unwrap(), b"new");
    }

    #[test]
    fn one_refusal_leaves_every_file_as_it_was() {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("project");
        fs::create_dir_all(root.join("folder")).unwrap();
        fs::write(root.join("a"), "old").unwrap();
        std::os::unix::fs::symlink(outer.path(), root.join("link")).unwrap();
        for bad in ["link/b", "link", "../b", ".git/b", "folder", "a/b"] {
            assert!(write(&root, &["a", bad]).is_err(), "{bad}");
            assert_eq!(fs::read(root.join("a")).unwrap(), b"old");
        }
        assert!(!outer.path().join("b").exists());

        let files = UserFiles::open(&root, &root.join(".git")).unwrap();
        files.read("a").unwrap();
        fs::write(root.join("a"), "the user's").unwrap();
        assert!(files.write(vec![("a".to_owned(), None)]).is_err());
        assert_eq!(fs::read(root.join("a")).unwrap(), b"the user's");
    }
}
