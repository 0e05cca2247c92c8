//! Brings a snapshot's folder to a given set of files, writing only those that differ.
//!
//! A file's modification time is a hash of its blob, the way it was masked and its size. So the
//! folder needs no index, and a file that is stale, half written or edited is never taken for good.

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
use crate::sys::{repo_path, text};

const MAX_FILE_BYTES: usize = 16 << 20;
/// Each holds a file and its masked copy, so this bounds memory too.
const MAX_WORKERS: usize = 4;
/// Files go to a worker in batches of about this size.
const BATCH_BYTES: usize = 256 << 10;

pub struct Wanted<'a> {
    /// Where it goes, from the snapshot's top.
    pub place: String,
    /// What the project calls it.
    pub path: String,
    pub id: String,
    /// Stands for all else that decides what is written for the blob.
    pub recipe: &'a str,
}

/// Turns a path and the bytes that git stores for it into those that reviewers get.
type Render<'a> = &'a (dyn Fn(&str, &[u8]) -> Vec<u8> + Sync);

/// Files to write, each with its blob or, if that is too large, the blob's size.
type Batch<'a> = Vec<(&'a Wanted<'a>, Result<Vec<u8>, usize>)>;

impl Wanted<'_> {
    /// A time between 1987 and 2021, which every file system can hold.
    fn stamp(&self, size: u64) -> SystemTime {
        let hash = Sha256::new()
            .chain_update(&self.id)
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
    let mut lacking: HashMap<&str, &Wanted> = wanted.iter().map(|w| (&*w.place, w)).collect();
    prune(&tree, "", &mut lacking)?;
    let mut folders = HashSet::new();
    let mut to_write = Vec::new();
    for file in wanted.iter().filter(|w| lacking.contains_key(&*w.place)) {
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

/// Removes what is not wanted from `folder`, and takes what is right already out of `lacking`.
/// Returns whether anything is left in it.
fn prune(tree: &Path, folder: &str, lacking: &mut HashMap<&str, &Wanted>) -> io::Result<bool> {
    let mut keeps_any = false;
    for entry in fs::read_dir(tree.join(folder))? {
        let entry = entry?;
        let name = entry.file_name();
        let place = name.to_str().map(|name| repo_path::join(folder, name));
        let is_folder = entry.file_type()?.is_dir();
        let is_kept = match &place {
            Some(place) if is_folder => prune(tree, place, lacking)?,
            Some(place) => {
                let wanted = lacking.get(&**place);
                wanted.is_some_and(|file| file.is_held_by(entry.metadata()))
                    && lacking.remove(&**place).is_some()
            }
            None => false,
        };
        match (is_kept, is_folder) {
            (true, _) => keeps_any = true,
            (false, true) => fs::remove_dir_all(entry.path())?,
            (false, false) => fs::remove_file(entry.path())?,
        }
    }
    Ok(keeps_any)
}

/// Links to the donor's copy of a file, if that is the one wanted. Files are replaced and never
/// edited, so neither snapshot can change the other.
fn share(file: &Wanted, donor: &Path, tree: &Path) -> bool {
    let ours = tree.join(&file.place);
    if fs::hard_link(donor.join(&file.place), &ours).is_err() {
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
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (sender, receiver) = mpsc::sync_channel::<Batch>(1);
    // Once every worker has failed the receiver is dropped, and sending stops instead of waiting.
    let receiver = Arc::new(Mutex::new(receiver));
    std::thread::scope(|threads| {
        let mut workers = Vec::new();
        for receiver in vec![receiver; cores.min(MAX_WORKERS)] {
            workers.push(threads.spawn(move || write_batches(&receiver, tree, render)));
        }
        let ids: Vec<&str> = files.iter().map(|file| &*file.id).collect();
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
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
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
        .open(tree.join(&wanted.place))?;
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
