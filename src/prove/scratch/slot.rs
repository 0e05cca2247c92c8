//! Finds a home for a repository's scratch copies, and holds it against other reviews.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::git::Repo;
use crate::sys::fs::create_private_dir;
use crate::sys::paths;
use crate::sys::text::fingerprint;

/// How many reviews of one repository can run tests at once. Each has caches of its own.
const SLOTS: usize = 3;
const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);
/// Holds the repository's path, and is written at each use.
const LOCK: &str = "lock";
/// Files that a runner would find by looking upward from a copy, and take for its project's.
const ENCLOSING: [&str; 12] = [
    "Cargo.toml",
    ".cargo/config.toml",
    ".cargo/config",
    "tsconfig.json",
    "tox.ini",
    "go.work",
    "package.json",
    "node_modules",
    "conftest.py",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
];

#[derive(Debug)]
pub struct Slot {
    pub dir: PathBuf,
    _lock: File,
}

impl Slot {
    /// `sees_above` is whether a runner can tell what is in the folders above its copy.
    pub fn acquire(repo: &Repo, sees_above: bool, deadline: Instant) -> Result<Self> {
        let root = root(repo, sees_above)?;
        let key = fingerprint(&[&repo.common_dir.to_string_lossy()]);
        loop {
            for number in 0..SLOTS {
                let dir = root.join(format!("{key}-{number}"));
                let failed = || format!("could not lock {}", dir.display());
                create_private_dir(&dir).with_context(failed)?;
                if let Some(mut lock) = try_lock(&dir).with_context(failed)? {
                    lock.set_len(0)?;
                    lock.write_all(repo.common_dir.as_os_str().as_bytes())?;
                    remove_abandoned(&root);
                    return Ok(Self { dir, _lock: lock });
                }
            }
            if Instant::now() >= deadline {
                bail!("other reviews held every scratch copy; try again when one has finished");
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// The first writable place that no project encloses, else the first writable one.
fn root(repo: &Repo, sees_above: bool) -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let mut places =
        Vec::from_iter(paths::xdg("XDG_CACHE_HOME", ".cache").map(|d| d.join("prove")));
    places.push(std::env::temp_dir().join(format!("gainsay-prove-{user}")));
    places.push(repo.work_dir().join("prove"));
    places.sort_by_key(|place| {
        let encloses = |dir: &Path| ENCLOSING.iter().any(|name| dir.join(name).exists());
        place.starts_with(&repo.root) || (sees_above && place.ancestors().any(encloses))
    });
    let usable = |place: &PathBuf| {
        create_private_dir(place).ok()?;
        // In a shared temporary folder, somebody else may have made it first.
        let found = place.symlink_metadata().ok()?;
        (found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0).then_some(())?;
        tempfile::tempfile_in(place).ok()?;
        place.canonicalize().ok()
    };
    let found = places.iter().find_map(usable);
    found.context("there is nowhere to put scratch copies; set TMPDIR to a writable folder")
}

fn try_lock(dir: &Path) -> io::Result<Option<File>> {
    let path = dir.join(LOCK);
    let file = File::options().create(true).append(true).open(&path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
        // The folder may have been cleaned up between our opening the lock and taking it.
        Ok(()) => {
            let ours = file.metadata()?.ino();
            let current = path.metadata().is_ok_and(|found| found.ino() == ours);
            Ok(current.then_some(file))
        }
    }
}

/// Removes the copies that have long gone unused, or whose repository is gone.
fn remove_abandoned(root: &Path) {
    let abandoned = |dir: &Path| {
        let lock = dir.join(LOCK);
        let idle = lock.metadata().ok()?.modified().ok()?.elapsed().ok()?;
        let repository = fs::read(&lock).ok().filter(|path| !path.is_empty())?;
        Some(idle > KEPT_FOR || !Path::new(std::ffi::OsStr::from_bytes(&repository)).exists())
    };
    for dir in fs::read_dir(root)
        .into_iter()
        .flatten()
        .flatten()
        .map(|e| e.path())
    {
        if abandoned(&dir) == Some(true)
            && let Ok(Some(_lock)) = try_lock(&dir)
        {
            // The lock goes last, so nobody takes a folder that is half removed.
            let entries = fs::read_dir(&dir).into_iter().flatten().flatten();
            let mut entries = entries.filter(|entry| entry.file_name() != LOCK);
            if entries
                .try_for_each(|entry| super::remove(&entry.path()))
                .is_ok()
            {
                let _ = fs::remove_file(dir.join(LOCK)).and_then(|()| fs::remove_dir(&dir));
            }
        }
    }
}
