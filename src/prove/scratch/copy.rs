//! A scratch copy's folders: resetting them before a run, and reading what it wrote there.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags};

use super::layout::{Item, Layout};
use super::sync::{Stamps, sync};
use super::{ensure_folder, remove};
use crate::git::TreeEntry;
use crate::sys::fs::{Survives, create_private_dir, read_bounded};
use crate::sys::repo_path::join;
use crate::sys::stored::{self, Loaded};
use crate::sys::text::size;

const MAX_WRITTEN: usize = 512 << 20;
const MAX_RESULTS: usize = 64 << 20;

/// The folders a test may write to. Their parents are out of its reach, so it cannot swap one for
/// a link.
#[derive(Debug, Clone, Default)]
pub struct Dirs {
    pub tree: PathBuf,
    /// Emptied before each test.
    pub tmp: PathBuf,
    /// Kept between runs, for this copy alone.
    pub cache: PathBuf,
    /// Kept between runs and used by both copies: only for caches keyed by content.
    pub shared: PathBuf,
}

impl Dirs {
    /// Where a runner writes its results.
    pub fn results(&self) -> PathBuf {
        self.tmp.join("results.json")
    }
}

#[derive(Debug)]
pub struct Copy {
    pub dirs: Dirs,
    stamps: Stamps,
    stamps_path: PathBuf,
    /// When the latest run began, by the file system's clock.
    run_began: (i64, i64),
}

impl Copy {
    pub fn open(slot: &Path, name: &str) -> Result<Self> {
        let side = slot.join(name);
        create_private_dir(&side).with_context(|| format!("could not make {}", side.display()))?;
        let stamps_path = side.join("stamps.json");
        // Without them every file is written again, which is only slower.
        let stamps = match stored::load(&stamps_path) {
            Ok(Loaded::Found(stamps)) => stamps,
            _ => Stamps::default(),
        };
        let [tree, tmp, cache] = ["tree", "tmp", "cache"].map(|name| side.join(name));
        let shared = slot.join("shared");
        let dirs = Dirs {
            tree,
            tmp,
            cache,
            shared,
        };
        Ok(Self {
            dirs,
            stamps,
            stamps_path,
            run_began: (0, 0),
        })
    }

    /// Makes the tree hold exactly `layout`, and the temporary folder exactly `helpers`.
    pub fn reset(&mut self, layout: &Layout, helpers: &Layout) -> Result<()> {
        let Dirs {
            tree,
            tmp,
            cache,
            shared,
        } = &self.dirs;
        let failed = || format!("could not write the scratch copy in {}", tree.display());
        let mut folders = [tree, tmp, cache, shared].into_iter();
        folders
            .try_for_each(|dir| ensure_folder(dir))
            .with_context(failed)?;
        self.stamps = sync(tree, layout, &self.stamps).with_context(failed)?;
        sync(tmp, helpers, &Stamps::default()).with_context(failed)?;
        ["home", "tmp"]
            .iter()
            .try_for_each(|name| ensure_folder(&tmp.join(name)))
            .with_context(failed)
    }

    /// Marks the start of a run. Returns an empty folder for its `/tmp`, which no test can swap for
    /// a link.
    pub fn begin_run(&mut self) -> Result<PathBuf> {
        let folder = self.dirs.tree.with_file_name("run");
        let made = remove(&folder).and_then(|()| ensure_folder(&folder));
        let made = made.and_then(|()| folder.metadata());
        let made = made.with_context(|| format!("could not empty {}", folder.display()))?;
        self.run_began = changed_at(&made);
        Ok(folder)
    }

    /// The plain files that the tree has gained, or that have been rewritten, since it was reset
    /// to `layout`. Installed packages are left out.
    pub fn written(&self, layout: &Layout) -> Result<Vec<(String, Item)>> {
        let (mut files, mut room) = (Vec::new(), MAX_WRITTEN);
        for (path, found) in plain_files(&self.dirs.tree, |_| true)? {
            if self.is_ours(layout, &path, &found) {
                continue;
            }
            let bytes = read_bounded(File::open(self.dirs.tree.join(&path))?, room);
            let bytes = bytes.with_context(|| {
                format!("a build wrote more than the limit of {}", size(MAX_WRITTEN))
            })?;
            room -= bytes.len();
            let mut item = Item::file(bytes);
            if found.mode() & 0o100 != 0 {
                item.mode = TreeEntry::EXECUTABLE;
            }
            files.push((path, item));
        }
        Ok(files)
    }

    fn is_ours(&self, layout: &Layout, path: &str, found: &Metadata) -> bool {
        let item = layout.get(path);
        item.is_some_and(|item| self.stamps.vouch_for(item, found))
    }

    /// Reads and removes the runner's results.
    pub fn take_results(&self) -> String {
        let text = read_result(&self.dirs.results(), MAX_RESULTS);
        let _ = remove(&self.dirs.results());
        text
    }

    /// Reads and removes the JUnit reports that the latest run wrote, in files named `PREFIX*.xml`.
    /// A NUL follows each.
    pub fn take_reports(&self, layout: &Layout, prefix: &str) -> String {
        let is_named = |name: &str| name.starts_with(prefix) && name.ends_with(".xml");
        let mut reports = String::new();
        for root in [&self.dirs.tree, &self.dirs.tmp.join("tmp")] {
            for (path, found) in plain_files(root, is_named).unwrap_or_default() {
                if changed_at(&found) < self.run_began || self.is_ours(layout, &path, &found) {
                    continue;
                }
                let path = root.join(path);
                let text = read_result(&path, MAX_RESULTS.saturating_sub(reports.len()));
                if text.contains("<testsuite") {
                    reports.extend([&text, "\0"]);
                    let _ = remove(&path);
                }
            }
        }
        reports
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        let _ = stored::save_to_survive(Survives::Kill, &self.stamps_path, &self.stamps);
    }
}

fn changed_at(found: &Metadata) -> (i64, i64) {
    (found.ctime(), found.ctime_nsec())
}

/// A file's text. It is empty if the file is too large, or a test left a link or a pipe in its place.
fn read_result(path: &Path, limit: usize) -> String {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = rustix::fs::open(path, flags, Mode::empty()).map(File::from);
    let bytes = file.ok().and_then(|file| read_bounded(file, limit).ok());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

/// The plain files below `root` whose names are `wanted`, sorted. No link is followed, and installed
/// packages and folders that a test has locked are left out.
fn plain_files(root: &Path, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<(String, Metadata)>> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    folders.extend(root.symlink_metadata()?.is_dir().then(String::new));
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).into_iter().flatten() {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let name = name.to_string_lossy();
            if kind.is_dir() && name != "node_modules" {
                folders.push(join(&folder, &name));
            } else if kind.is_file() && wanted(&name) {
                files.push((join(&folder, &name), entry.metadata()?));
            }
        }
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_reset_undoes_what_a_test_did_and_touches_nothing_else() {
        let (slot, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mut layout = Layout::default();
        for path in ["kept", "edited", "swapped/file"] {
            layout.put(path, Item::file("one"));
        }
        let mut copy = Copy::open(slot.path(), "a").unwrap();
        copy.reset(&layout, &Layout::default()).unwrap();
        let tree = copy.dirs.tree.clone();
        let written = || tree.join("kept").metadata().unwrap().modified().unwrap();
        let first_written = written();
        drop(copy);

        fs::write(tree.join("edited"), "changed").unwrap();
        fs::write(tree.join("extra"), "").unwrap();
        fs::remove_dir_all(tree.join("swapped")).unwrap();
        symlink(outside.path(), tree.join("swapped")).unwrap();
        let mut copy = Copy::open(slot.path(), "a").unwrap();
        copy.reset(&layout, &Layout::default()).unwrap();

        assert_eq!(fs::read(tree.join("edited")).unwrap(), b"one");
        assert_eq!(fs::read(tree.join("swapped/file")).unwrap(), b"one");
        assert!(!tree.join("extra").exists());
        assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
        assert_eq!(written(), first_written);
    }

    #[test]
    fn only_the_reports_that_a_run_wrote_in_its_own_folders_are_taken() {
        let (slot, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mut layout = Layout::default();
        layout.put("fixture.xml", Item::file("<testsuite name='fixture'/>"));
        let mut copy = Copy::open(slot.path(), "a").unwrap();
        copy.begin_run().unwrap();
        copy.reset(&layout, &Layout::default()).unwrap();
        let (tree, private) = (&copy.dirs.tree, outside.path().join("private.xml"));
        fs::write(tree.join("own.xml"), "<testsuite/>").unwrap();
        fs::write(tree.join("data.xml"), "<data/>").unwrap();
        fs::write(&private, "<testsuite name='private'/>").unwrap();
        symlink(&private, tree.join("link.xml")).unwrap();
        symlink(outside.path(), tree.join("folder")).unwrap();
        fs::remove_dir(copy.dirs.tmp.join("tmp")).unwrap();
        symlink(outside.path(), copy.dirs.tmp.join("tmp")).unwrap();

        assert_eq!(copy.take_reports(&layout, ""), "<testsuite/>\0");
        assert_eq!(copy.take_reports(&layout, ""), "");
        assert!(private.exists() && tree.join("data.xml").exists());
    }
}
