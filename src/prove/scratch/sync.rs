//! Brings a folder in line with a layout by touching only what differs, so that build caches stay
//! warm and whatever the last test wrote is undone.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::thread::{self, ScopedJoinHandle};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::layout::{Content, Item, Layout, read_blobs};
use super::{ensure_folder, remove};
use crate::git::TreeEntry;
use crate::sys::stored::Stored;

const BLOBS_AT_ONCE: usize = 2048;
const FILES_A_THREAD: usize = 1024;
const FOLDERS_A_THREAD: usize = 64;
const MOST_THREADS: usize = 8;

/// A stamp for each file that we wrote. No program can set a file's change time, so an equal stamp
/// means an untouched file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Stamps {
    stamps: HashSet<u64>,
}

impl Stored for Stamps {
    const FORMAT: u32 = 1;
}

impl Stamps {
    /// Returns true if `found` is `item`, as we wrote it.
    pub fn vouch_for(&self, item: &Item, found: &Metadata) -> bool {
        self.stamps.contains(&stamp(item, found))
    }
}

fn stamp(item: &Item, found: &Metadata) -> u64 {
    let file = (found.ino(), found.len(), found.ctime(), found.ctime_nsec());
    BuildHasherDefault::<DefaultHasher>::new().hash_one((&item.id, item.mode, file))
}

type Wanted<'a> = (&'a [u8], &'a Item);

/// Makes `root` hold exactly `layout`. `known` are the stamps that the last call returned.
pub fn sync(root: &Path, layout: &Layout, known: &Stamps) -> Result<Stamps> {
    let mut stamps = HashSet::with_capacity(layout.items().len());
    let intact = sweep(root, layout, known, &mut stamps)?;
    let all = layout.items().iter().map(|(path, item)| (&path[..], item));
    let missing: Vec<Wanted> = all.filter(|(path, _)| !intact.contains(path)).collect();
    // Folders come first and files are created exclusively, so no write can pass through a link.
    let mut folders = BTreeSet::new();
    let files = missing.iter().map(|(path, _)| *path);
    for path in files.chain(layout.lent_folders()) {
        folders.extend(memchr::memchr_iter(b'/', path).map(|end| &path[..end]));
    }
    for folder in folders {
        ensure_folder(&at(root, folder))?;
    }
    write_all(root, &missing, &mut stamps)?;
    Ok(Stamps { stamps })
}

fn at(root: &Path, path: &[u8]) -> PathBuf {
    root.join(OsStr::from_bytes(path))
}

/// Removes all that is not as the layout has it. Returns the paths that are, and keeps their stamps.
fn sweep<'a>(
    root: &Path,
    layout: &'a Layout,
    known: &Stamps,
    kept: &mut HashSet<u64>,
) -> io::Result<HashSet<&'a [u8]>> {
    let mut intact = HashSet::with_capacity(layout.items().len());
    let mut folders = vec![Vec::new()];
    while !folders.is_empty() {
        for (mut path, found) in list(root, &std::mem::take(&mut folders))? {
            if let Some((path, item)) = layout.items().get_key_value(&path)
                && let Some(stamp) = known.stamps.get(&stamp(item, &found))
            {
                intact.insert(&path[..]);
                kept.insert(*stamp);
            } else if found.is_dir() && layout.has_folder(&path) {
                ensure_folder(&at(root, &path))?;
                path.push(b'/');
                folders.push(path);
            } else {
                remove(&at(root, &path))?;
            }
        }
    }
    Ok(intact)
}

/// What these folders hold. Each is "" or ends with a slash.
fn list(root: &Path, folders: &[Vec<u8>]) -> io::Result<Vec<(Vec<u8>, Metadata)>> {
    let list_some = |some: &[Vec<u8>]| {
        let mut listed = Vec::new();
        for folder in some {
            for entry in fs::read_dir(at(root, folder))? {
                let entry = entry?;
                let path = [folder, entry.file_name().as_bytes()].concat();
                listed.push((path, entry.metadata()?));
            }
        }
        io::Result::Ok(listed)
    };
    let mut shares = folders.chunks(FOLDERS_A_THREAD.max(folders.len() / MOST_THREADS));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let others = Vec::from_iter(shares.map(|some| scope.spawn(move || list_some(some))));
        let mut listed = list_some(own)?;
        for other in others {
            listed.extend(joined(other)?);
        }
        Ok(listed)
    })
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    let result = thread.join();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Creating files is most of what a first proof costs, so threads write one batch while the next
/// is read.
fn write_all(root: &Path, files: &[Wanted], stamps: &mut HashSet<u64>) -> Result<()> {
    let same_source = |a: &Wanted, b: &Wanted| match (&a.1.content, &b.1.content) {
        (Content::Blob(a), Content::Blob(b)) => Rc::ptr_eq(a, b),
        _ => false,
    };
    let batches = files.chunk_by(same_source);
    let batches = batches.flat_map(|run| run.chunks(BLOBS_AT_ONCE));
    thread::scope(|scope| {
        let mut writing = Vec::new();
        for batch in batches {
            let mut contents = read(batch)?.into_iter();
            record(std::mem::take(&mut writing), stamps)?;
            for some in batch.chunks(FILES_A_THREAD) {
                let places = some.iter().map(|(path, item)| (at(root, path), item.mode));
                let share = Vec::from_iter(places.zip(contents.by_ref()));
                let writes = share.into_iter();
                let writes = writes.map(|((path, mode), bytes)| Some(write(&path, mode, &bytes?)));
                writing.push((some, scope.spawn(move || writes.collect())));
            }
        }
        record(writing, stamps)
    })
}

/// The content of files that have one source. `None` for a file that the user's own build has
/// removed since it was listed.
fn read(batch: &[Wanted]) -> Result<Vec<Option<Vec<u8>>>> {
    Ok(match &batch[0].1.content {
        Content::Blob(repo) => {
            let ids = Vec::from_iter(batch.iter().map(|(_, item)| &item.id));
            let blobs = read_blobs(repo, &ids)?;
            if let Some(at) = blobs.iter().position(Option::is_none) {
                let path = String::from_utf8_lossy(batch[at].0);
                anyhow::bail!("git does not have {path}; run `git fetch`");
            }
            blobs
        }
        Content::Bytes(bytes) => vec![Some(bytes.to_vec())],
        Content::OnDisk(path) => vec![fs::read(path).ok()],
    })
}

type Writing<'a, 'scope> = (
    &'a [Wanted<'a>],
    ScopedJoinHandle<'scope, Vec<Option<io::Result<Metadata>>>>,
);

/// Waits for the writers, and stamps what they wrote.
fn record(writing: Vec<Writing>, stamps: &mut HashSet<u64>) -> Result<()> {
    for (files, thread) in writing {
        for ((path, item), written) in files.iter().zip(joined(thread)) {
            match written {
                None => {}
                Some(Ok(found)) => drop(stamps.insert(stamp(item, &found))),
                // Two names that differ only in case, on a file system that ignores it.
                Some(Err(error)) if error.kind() == ErrorKind::AlreadyExists => {}
                Some(Err(error)) => {
                    return Err(error).context(String::from_utf8_lossy(path).into_owned());
                }
            }
        }
    }
    Ok(())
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
