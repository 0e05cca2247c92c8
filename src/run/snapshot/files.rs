//! Brings a snapshot's folder to a given set of files, writing only those that differ.
//!
//! A file's modification time is a hash of its blob, the way it was masked and its size. So the
//! folder needs no index, and a file that is stale, half written or edited is never taken for good.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::slot::Slot;
use crate::git::Repo;
use crate::sys::fs::create_private_dir;
use crate::sys::{repo_path, text, threads};

const MAX_FILE_BYTES: usize = 16 << 20;
/// Each holds a file and its masked copy, so this bounds memory too.
const MAX_WORKERS: usize = 4;
/// Files go to a worker in batches of about this size.
const BATCH_BYTES: usize = 256 << 10;

pub struct Wanted<'a> {
    /// Where it goes, from the snapshot's top.
    pub place: Cow<'a, str>,
    /// What the project calls it.
    pub path: Cow<'a, str>,
    pub id: &'a str,
    /// Stands for all else that decides what is written for the blob.
    pub recipe: &'a str,
}

/// Turns a path and the bytes that git stores for it into those that reviewers get.
type Render<'a> = &'a (dyn Fn(&str, &[u8]) -> Vec<u8> + Sync);

/// Files to write, each with its blob or, if that is too large, the blob's size.
type Batch<'a> = Vec<(&'a Wanted<'a>, Result<Vec<u8>, usize>)>;

/// Every folder that the snapshot is to have, with the index of each file that goes right in it.
type Folders<'a> = HashMap<&'a str, Vec<usize>>;

/// What [`prune_folders`] left in place.
#[derive(Default)]
struct Kept {
    folders: Vec<String>,
    files: Vec<usize>,
}

impl Wanted<'_> {
    /// A time between 1987 and 2021, which every file system can hold.
    fn stamp(&self, size: u64) -> SystemTime {
        let hash = Sha256::new()
            .chain_update(self.id)
            .chain_update(self.recipe)
            .chain_update(size.to_le_bytes())
            .finalize();
        let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|n| hash[at + n]));
        let seconds = (1 << 29) + u64::from(word(0) >> 2);
        SystemTime::UNIX_EPOCH + Duration::new(seconds, word(4) % 10_000_000 * 100)
    }

    fn is_held_by(&self, file: io::Result<Metadata>) -> bool {
        file.is_ok_and(|file| {
            file.is_file() && file.modified().ok() == Some(self.stamp(file.len()))
        })
    }
}

/// Makes the slot's tree hold `wanted` and nothing else. Returns how many files it wrote.
pub fn mirror(repo: &Repo, slot: &Slot, wanted: &[Wanted], render: Render) -> Result<usize> {
    let tree = slot.tree();
    let mut folders = HashSet::new();
    let mut to_write = Vec::new();
    for file in prune(&tree, wanted)? {
        let folder = repo_path::parent(&file.place);
        if folders.insert(folder) {
            unless_bad_name(create_private_dir(&tree.join(folder)))?;
        }
        if !slot
            .donor
            .as_ref()
            .is_some_and(|donor| share(file, donor, &tree))
        {
            to_write.push(file);
        }
    }
    write_all(repo, &tree, &to_write, render)?;
    Ok(to_write.len())
}

/// Removes from `tree` all that is not wanted or not right, and returns the files that it then lacks.
fn prune<'w>(tree: &Path, wanted: &'w [Wanted]) -> io::Result<Vec<&'w Wanted<'w>>> {
    let (mut folders, mut first) = (Folders::new(), 0);
    for files in wanted
        .chunk_by(|one, other| repo_path::parent(&one.place) == repo_path::parent(&other.place))
    {
        for folder in repo_path::folders_above(&files[0].place) {
            folders.entry(folder).or_default();
        }
        let held = folders
            .entry(repo_path::parent(&files[0].place))
            .or_default();
        held.extend(first..first + files.len());
        first += files.len();
    }
    // A level at a time, so that no folder is entered before it is known not to be a link.
    let (mut level, mut lacking) = (vec![String::new()], Vec::from_iter(wanted.iter().map(Some)));
    let workers = worker_count();
    while !level.is_empty() {
        let prune = |share: &[String]| prune_folders(tree, share, &folders, wanted);
        for kept in threads::in_shares(&std::mem::take(&mut level), workers, prune) {
            let kept = kept?;
            level.extend(kept.folders);
            for index in kept.files {
                lacking[index] = None;
            }
        }
    }
    Ok(lacking.into_iter().flatten().collect())
}

fn prune_folders(
    tree: &Path,
    share: &[String],
    folders: &Folders,
    wanted: &[Wanted],
) -> io::Result<Kept> {
    let mut kept = Kept::default();
    for folder in share {
        let files = folders.get(&**folder).into_iter().flatten();
        let files = files.map(|&index| (repo_path::file_name(&wanted[index].place), index));
        let files: HashMap<&str, usize> = files.collect();
        for entry in fs::read_dir(tree.join(folder))? {
            let entry = entry?;
            let name = entry.file_name().into_string().ok();
            if entry.file_type()?.is_dir() {
                let place = name.map(|name| repo_path::join(folder, &name));
                match place.filter(|place| folders.contains_key(&**place)) {
                    Some(place) => kept.folders.push(place),
                    None => fs::remove_dir_all(entry.path())?,
                }
            } else {
                let index = name.and_then(|name| files.get(&*name).copied());
                match index.filter(|&index| wanted[index].is_held_by(entry.metadata())) {
                    Some(index) => kept.files.push(index),
                    None => fs::remove_file(entry.path())?,
                }
            }
        }
    }
    Ok(kept)
}

fn worker_count() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores.min(MAX_WORKERS)
}

/// Links to the donor's copy of a file, if that is the one wanted. Files are replaced and never
/// edited, so neither snapshot can change the other.
fn share(file: &Wanted, donor: &Path, tree: &Path) -> bool {
    let ours = tree.join(&*file.place);
    if fs::hard_link(donor.join(&*file.place), &ours).is_err() {
        return false;
    }
    let is_right = file.is_held_by(ours.symlink_metadata());
    if !is_right {
        let _ = fs::remove_file(ours);
    }
    is_right
}

/// Reads the blobs on this thread, while others mask and write them.
fn write_all(repo: &Repo, tree: &Path, files: &[&Wanted], render: Render) -> Result<()> {
    let (sender, receiver) = mpsc::sync_channel::<Batch>(1);
    // Once every worker has failed the receiver is dropped, and sending stops instead of waiting.
    let receiver = Arc::new(Mutex::new(receiver));
    std::thread::scope(|scope| {
        let mut workers = Vec::new();
        for receiver in vec![receiver; worker_count()] {
            workers.push(scope.spawn(move || write_batches(&receiver, tree, render)));
        }
        let ids: Vec<&str> = files.iter().map(|file| file.id).collect();
        let (mut batch, mut bytes) = (Batch::new(), 0);
        let read = repo.visit_blobs(&ids, MAX_FILE_BYTES, |index, blob| {
            let blob = blob.with_context(|| {
                let path = text::one_line(&files[index].path);
                format!("git cannot find the content of {path}; run `git fsck`")
            })?;
            let fits = blob.size <= MAX_FILE_BYTES;
            let content = fits.then(|| blob.bytes.to_vec()).ok_or(blob.size);
            batch.push((files[index], content));
            bytes += blob.size;
            if bytes >= BATCH_BYTES || index + 1 == files.len() {
                bytes = 0;
                let sent = sender.send(std::mem::take(&mut batch));
                sent.ok().context("the files could not be written")?;
            }
            Ok(())
        });
        drop(sender);
        for worker in workers {
            threads::join(worker)?;
        }
        read
    })
}

fn write_batches(batches: &Mutex<Receiver<Batch>>, tree: &Path, render: Render) -> Result<()> {
    loop {
        let Ok(batch) = batches
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .recv()
        else {
            return Ok(());
        };
        for (file, blob) in batch {
            let content = match blob {
                Ok(bytes) => render(&file.path, &bytes),
                Err(size) => format!("[not copied: this file has {size} bytes]\n").into_bytes(),
            };
            unless_bad_name(write(file, tree, &content))
                .with_context(|| text::one_line(&file.place))?;
        }
    }
}

fn write(wanted: &Wanted, tree: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::options()
        .write(true)
        .create_new(true)
        .mode(0o400)
        .open(tree.join(&*wanted.place))?;
    file.write_all(content)?;
    file.set_modified(wanted.stamp(content.len() as u64))
}

/// A name that is too long here, or that another took first, costs that file and not the review.
fn unless_bad_name(result: io::Result<()>) -> io::Result<()> {
    use ErrorKind::{AlreadyExists, InvalidFilename, NotADirectory};
    match result {
        Err(error)
            if matches!(
                error.kind(),
                AlreadyExists | InvalidFilename | NotADirectory
            ) =>
        {
            Ok(())
        }
        other => other,
    }
}
