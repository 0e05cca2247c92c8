//! The folders that snapshots live in: `ROOT/REPOSITORY/SLOT/snapshot`.
//!
//! A run holds a slot for as long as the slot and the run's working files name each other, so
//! dropping those files frees it. No process has to stay alive, and a hook outside the host's
//! sandbox finds a slot that was taken inside it.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::git::Repo;
use crate::run::store::{RunDir, WORKING_FILES};
use crate::sys::fs::{self, Survives};
use crate::sys::paths;
use crate::sys::text::fingerprint;

const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);
/// A tree this small, such as a lone artifact's, has slots of its own, so that it does not displace
/// the kept copy of the project.
const FEW_FILES: usize = 2;
const TREE: &str = "snapshot";
/// In a slot, names the working files of the run that holds it.
const HOLDER: &str = "holder";
/// Among a run's working files, names its slot.
const POINTER: &str = "snapshot-slot";
/// Beside a repository's slots, names its git directory. It is written at each use.
const OWNER: &str = "repository";

pub struct Slot {
    dir: PathBuf,
    /// Another run's snapshot of this repository, whose files can be shared.
    pub donor: Option<PathBuf>,
}

impl Slot {
    pub fn tree(&self) -> PathBuf {
        self.dir.join(TREE)
    }

    /// The slot of the run that has these working files, if it is still there.
    pub fn held_by(working_files: &Path) -> Option<Self> {
        let dir = read_path(&working_files.join(POINTER))?;
        let is_ours = holder_of(&dir)? == working_files && dir.join(TREE).is_dir();
        is_ours.then_some(Self { dir, donor: None })
    }

    /// Takes a free slot for this many files, the one used last if there is a choice, or else makes
    /// one.
    pub fn claim(repo: &Repo, working_files: &Path, files: usize) -> Result<Self> {
        let root = root(repo)?;
        let home = root.join(key(repo));
        let _lock = fs::lock(&home.join("lock"))?;
        write_path(&home.join(OWNER), &repo.common_dir)?;
        remove_abandoned(&root);

        let pool = if files <= FEW_FILES { "few-" } else { "all-" };
        let mut slots = folders_in(&home);
        slots.retain(|dir| {
            dir.file_name()
                .is_some_and(|name| name.as_bytes().starts_with(pool.as_bytes()))
        });
        slots.sort_by_cached_key(|dir| dir.join(HOLDER).metadata().and_then(|m| m.modified()).ok());
        let is_taken = |dir: &PathBuf| holder_of(dir).is_some_and(|run| run != working_files);
        let (taken, mut free): (Vec<_>, Vec<_>) = slots.into_iter().partition(is_taken);
        let unused = (1..)
            .map(|n| home.join(format!("{pool}{n}")))
            .find(|dir| !dir.exists());
        let dir = free.pop().or(unused).context("there is no free slot")?;
        for spare in free {
            let _ = std::fs::remove_dir_all(spare);
        }
        fs::create_private_dir(&dir.join(TREE))?;
        write_path(&dir.join(HOLDER), working_files)?;
        write_path(&working_files.join(POINTER), &dir)?;
        let donor = taken.last().map(|dir| dir.join(TREE));
        Ok(Self { dir, donor })
    }
}

/// The id of the open run of `repo` whose snapshot holds `path`, which is absolute and need not
/// exist. Links are followed first, so none leads out of a snapshot unnoticed.
pub fn run_holding(repo: &Repo, path: &Path) -> Option<String> {
    let existing = path
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    if rest.components().any(|part| part == Component::ParentDir) {
        return None;
    }
    let real = existing.canonicalize().ok()?;
    let key = key(repo);
    // The outermost, since the files under review can have any names.
    let trees = real.ancestors().filter(|dir| dir.ends_with(TREE));
    let slots = trees.filter_map(Path::parent);
    let slot = slots
        .filter(|slot| slot.parent().is_some_and(|home| home.ends_with(&key)))
        .last()?;
    let working_files = holder_of(slot)?;
    let id = working_files.parent()?.file_name()?.to_str()?;
    let run = RunDir::existing(repo, id).ok()?;
    (run.path.join(WORKING_FILES) == working_files).then_some(run.id)
}

/// The working files of the open run that holds the slot in `dir`.
fn holder_of(dir: &Path) -> Option<PathBuf> {
    let working_files = read_path(&dir.join(HOLDER))?;
    (read_path(&working_files.join(POINTER))? == dir).then_some(working_files)
}

fn key(repo: &Repo) -> String {
    fingerprint(&[&repo.common_dir.to_string_lossy()])
}

/// The first place outside the project that is ours alone and can be written. Inside the host's
/// sandbox only the temporary folder can.
fn root(repo: &Repo) -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let temporary = [std::env::temp_dir(), PathBuf::from("/tmp")];
    let temporary = temporary.map(|dir| dir.join(format!("gainsay-{user}")));
    let places = paths::xdg("XDG_CACHE_HOME", ".cache")
        .into_iter()
        .chain(temporary);
    let mut usable = places.filter(|place| !is_in_project(repo, place));
    let found = usable.find_map(|place| private_folder(&place, user));
    found.context("there is nowhere to put the reviewers' snapshot; set XDG_CACHE_HOME to a writable folder outside the project")
}

fn is_in_project(repo: &Repo, place: &Path) -> bool {
    let real = place.ancestors().find_map(|part| part.canonicalize().ok());
    real.is_none_or(|real| real.starts_with(&repo.root) || real.starts_with(repo.main_checkout()))
}

fn private_folder(place: &Path, user: u32) -> Option<PathBuf> {
    fs::create_private_dir(place).ok()?;
    // In a shared temporary folder, somebody else may have made it first.
    let found = place.symlink_metadata().ok()?;
    if found.uid() != user || (found.is_dir() && found.mode() & 0o002 != 0) {
        return None;
    }
    let root = place.join("snapshots");
    fs::create_private_dir(&root).ok()?;
    tempfile::tempfile_in(&root).ok()?;
    root.canonicalize().ok()
}

/// Removes the snapshots of repositories that are gone, or have long had no review.
fn remove_abandoned(root: &Path) {
    for home in folders_in(root) {
        let owner = home.join(OWNER);
        let idle = owner.metadata().and_then(|meta| meta.modified()).ok();
        let is_old = idle
            .and_then(|at| at.elapsed().ok())
            .is_some_and(|idle| idle > KEPT_FOR);
        if is_old
            || read_path(&owner).is_some_and(|git_dir| matches!(git_dir.try_exists(), Ok(false)))
        {
            let _ = std::fs::remove_dir_all(home);
        }
    }
}

fn folders_in(dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path()).collect()
}

fn read_path(file: &Path) -> Option<PathBuf> {
    let bytes = fs::read_bounded(File::open(file).ok()?, 1 << 16).ok()?;
    Some(OsString::from_vec(bytes).into())
}

fn write_path(file: &Path, path: &Path) -> Result<()> {
    fs::replace(file, path.as_os_str().as_bytes(), Survives::Kill)
        .with_context(|| format!("could not write {}", file.display()))
}
