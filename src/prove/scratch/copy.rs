//! One side's folder, brought in line with a layout by touching only what differs, so that build
//! caches stay warm and whatever the last test wrote is undone.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::layout::{Content, Item, Layout, read_blobs};
use super::{ensure_folder, remove};
use crate::git::TreeEntry;
use crate::sys::fs::{create_private_dir, read_bounded};
use crate::sys::repo_path::join;
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::text::size;

const BLOBS_AT_ONCE: usize = 4096;
const MAX_WRITTEN: usize = 512 << 20;
const MAX_RESULTS: usize = 64 << 20;

/// The folders a test may write to. Their parents are out of its reach, so it cannot swap one for
/// a link.
#[derive(Debug, Clone, Default)]
pub struct Dirs {
    pub tree: PathBuf,
    /// Emptied before each test.
    pub tmp: PathBuf,
    /// Kept between runs, for this side alone.
    pub cache: PathBuf,
    /// Kept between runs and used by both sides: only for caches keyed by content.
    pub shared: PathBuf,
}

impl Dirs {
    /// Where a runner writes its results.
    pub fn results(&self) -> PathBuf {
        self.tmp.join("results.json")
    }
}

/// What we wrote at each path. No program can set a file's change time, so an equal stamp means
/// an untouched file.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Manifest {
    stamps: HashMap<String, String>,
}

impl Stored for Manifest {
    const FORMAT: u32 = 1;
}

fn stamp(item: &Item, found: &Metadata) -> String {
    let (inode, size) = (found.ino(), found.len());
    let (seconds, nanoseconds) = (found.ctime(), found.ctime_nsec());
    format!(
        "{} {:o} {inode} {size} {seconds}.{nanoseconds}",
        item.id, item.mode
    )
}

#[derive(Debug)]
pub struct Copy {
    pub dirs: Dirs,
    manifest: Manifest,
    manifest_path: PathBuf,
}

type Wanted<'a> = (&'a [u8], &'a Item);

impl Copy {
    pub fn open(slot: &Path, name: &str) -> Result<Self> {
        let side = slot.join(name);
        create_private_dir(&side).with_context(|| format!("could not make {}", side.display()))?;
        let manifest_path = side.join("manifest.json");
        // Without a manifest every file is written again, which is only slower.
        let manifest = match stored::load(&manifest_path) {
            Ok(Loaded::Found(manifest)) => manifest,
            _ => Manifest::default(),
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
            manifest,
            manifest_path,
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
        sync(tree, layout, &mut self.manifest).with_context(failed)?;
        sync(tmp, helpers, &mut Manifest::default()).with_context(failed)?;
        ["home", "tmp"]
            .iter()
            .try_for_each(|name| ensure_folder(&tmp.join(name)))
            .with_context(failed)
    }

    /// Returns an empty folder that no test can swap for a link, for one run's `/tmp`.
    pub fn fresh_folder(&self) -> Result<PathBuf> {
        let folder = self.dirs.tree.with_file_name("run");
        let made = remove(&folder).and_then(|()| ensure_folder(&folder));
        made.with_context(|| format!("could not empty {}", folder.display()))?;
        Ok(folder)
    }

    /// The plain files that the tree has gained, or that have been rewritten, since it was reset
    /// to `layout`. Installed packages are left out.
    pub fn written(&self, layout: &Layout) -> Result<Vec<(String, Item)>> {
        let (mut files, mut folders, mut room) = (Vec::new(), vec![String::new()], MAX_WRITTEN);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.dirs.tree.join(&folder))? {
                let entry = entry?;
                let (name, found) = (entry.file_name(), entry.metadata()?);
                let path = join(&folder, &name.to_string_lossy());
                let now = layout.get(&path).map(|item| stamp(item, &found));
                if found.is_dir() && name != "node_modules" {
                    folders.push(path);
                } else if found.is_file()
                    && (now.is_none() || now.as_ref() != self.manifest.stamps.get(&path))
                {
                    let bytes = read_bounded(File::open(entry.path())?, room);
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
            }
        }
        Ok(files)
    }

    /// Reads and removes the runner's results, unless a test left a link or a pipe in their place.
    pub fn take_results(&self) -> String {
        let path = self.dirs.results();
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = rustix::fs::open(&path, flags, Mode::empty()).map(File::from);
        let bytes = file
            .ok()
            .and_then(|file| read_bounded(file, MAX_RESULTS).ok());
        let _ = remove(&path);
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        let _ = stored::save(&self.manifest_path, &self.manifest);
    }
}

fn sync(root: &Path, layout: &Layout, manifest: &mut Manifest) -> Result<()> {
    let intact = sweep(root, layout, manifest)?;
    manifest.stamps.retain(|path, _| layout.has(path));
    let all = layout.items().iter().map(|(path, item)| (&path[..], item));
    let missing: Vec<Wanted> = all.filter(|(path, _)| !intact.contains(path)).collect();
    // Folders come first and files are created exclusively, so no write can pass through a link.
    let mut folders = BTreeSet::new();
    for (path, _) in &missing {
        folders.extend(memchr::memchr_iter(b'/', path).map(|end| &path[..end]));
    }
    for folder in folders {
        ensure_folder(&root.join(OsStr::from_bytes(folder)))?;
    }
    let same_source = |a: &Wanted, b: &Wanted| match (&a.1.content, &b.1.content) {
        (Content::Blob(a), Content::Blob(b)) => Rc::ptr_eq(a, b),
        _ => false,
    };
    for batch in missing
        .chunk_by(same_source)
        .flat_map(|run| run.chunks(BLOBS_AT_ONCE))
    {
        let contents = match &batch[0].1.content {
            Content::Blob(repo) => read_blobs(
                repo,
                &Vec::from_iter(batch.iter().map(|(_, item)| &item.id)),
            )?,
            Content::Bytes(bytes) => vec![Some(bytes.to_vec())],
            // The user's own build may have removed it since it was listed.
            Content::OnDisk(path) => match fs::read(path) {
                Ok(bytes) => vec![Some(bytes)],
                Err(_) => continue,
            },
        };
        let mut files = Vec::new();
        for (&(path, item), bytes) in batch.iter().zip(contents) {
            let lacking = || {
                format!(
                    "git does not have {}; run `git fetch`",
                    String::from_utf8_lossy(path)
                )
            };
            files.push((
                root.join(OsStr::from_bytes(path)),
                item.mode,
                bytes.with_context(lacking)?,
            ));
        }
        for (&(path, item), written) in batch.iter().zip(write_all(&files)) {
            let name = String::from_utf8_lossy(path);
            match written {
                Ok(found) => drop(
                    manifest
                        .stamps
                        .insert(name.into_owned(), stamp(item, &found)),
                ),
                // Two names that differ only in case, on a file system that ignores it.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error).context(name.into_owned()),
            }
        }
    }
    Ok(())
}

/// Removes all that is not as the layout has it, and returns the paths that are.
fn sweep<'a>(
    root: &Path,
    layout: &'a Layout,
    manifest: &Manifest,
) -> io::Result<HashSet<&'a [u8]>> {
    let mut intact = HashSet::new();
    let mut folders = vec![Vec::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(OsStr::from_bytes(&folder)))? {
            let entry = entry?;
            let mut path = [&folder[..], entry.file_name().as_bytes()].concat();
            let found = entry.metadata()?;
            let recorded = manifest.stamps.get(&*String::from_utf8_lossy(&path));
            if let Some((path, item)) = layout.items().get_key_value(&path)
                && recorded == Some(&stamp(item, &found))
            {
                intact.insert(&path[..]);
            } else if found.is_dir() && layout.has_folder(&path) {
                ensure_folder(&entry.path())?;
                path.push(b'/');
                folders.push(path);
            } else {
                remove(&entry.path())?;
            }
        }
    }
    Ok(intact)
}

/// Creating files is most of what a first proof costs, and the kernel can do several at once.
fn write_all(files: &[(PathBuf, u32, Vec<u8>)]) -> Vec<io::Result<Metadata>> {
    const FILES_A_THREAD: usize = 1024;
    let write_some = |some: &[(PathBuf, u32, Vec<u8>)]| {
        Vec::from_iter(
            some.iter()
                .map(|(path, mode, bytes)| write(path, *mode, bytes)),
        )
    };
    std::thread::scope(|scope| {
        let threads = files
            .chunks(FILES_A_THREAD)
            .map(|some| scope.spawn(move || write_some(some)));
        let results = Vec::from_iter(threads)
            .into_iter()
            .map(|thread| thread.join());
        results
            .flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn write(path: &Path, mode: u32, bytes: &[u8]) -> io::Result<Metadata> {
    if mode == TreeEntry::LINK {
        symlink(OsStr::from_bytes(bytes), path)?;
        return path.symlink_metadata();
    }
    let mut file = File::options()
        .write(true)
        .create_new(true)
        .mode(mode & 0o755)
        .open(path)?;
    file.write_all(bytes)?;
    file.metadata()
}

#[cfg(test)]
mod tests {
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
}
