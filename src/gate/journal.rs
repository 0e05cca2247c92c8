//! An append-only file of JSON lines that many hooks write at once.
//!
//! A batch is one write under a lock, and is not synced: after a power cut the agent reads a test
//! again. A writer killed midway leaves the start of a line, which readers skip.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::marker::PhantomData;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::files;
use crate::sys::fs::create_private_dir;

const FORMAT: u32 = 1;
/// After this long a writer goes on without the lock, whose holder may have been stopped. The
/// kernel still keeps appends to a local file apart.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    project: String,
}

pub struct Journal<T> {
    pub path: PathBuf,
    record: PhantomData<T>,
}

#[derive(Debug, thiserror::Error)]
#[error("{} is damaged at line {line}", path.display())]
pub struct Damaged {
    path: PathBuf,
    line: usize,
}

impl<T: Serialize + DeserializeOwned> Journal<T> {
    pub fn at(path: PathBuf) -> Self {
        Self {
            path,
            record: PhantomData,
        }
    }

    /// `project` is asked only for a new file.
    pub fn append<'a>(&self, records: &[T], project: impl FnOnce() -> &'a Path) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut file = self.open()?;
            lock(&file);
            let mut bytes = Vec::new();
            let mut last = [b'\n'];
            match file.metadata()?.len() {
                0 => {
                    let project = files::text_of(project());
                    push_line(
                        &mut bytes,
                        &Header {
                            format: FORMAT,
                            project,
                        },
                    )?;
                }
                length => file.read_exact_at(&mut last, length - 1)?,
            }
            if last != [b'\n'] {
                bytes.push(b'\n');
            }
            for record in records {
                push_line(&mut bytes, record)?;
            }
            file.write_all(&bytes)
        };
        write().with_context(|| format!("could not write {}", self.path.display()))
    }

    fn open(&self) -> io::Result<File> {
        let mut options = File::options();
        options.read(true).append(true).create(true).mode(0o600);
        match (options.open(&self.path), self.path.parent()) {
            (Err(error), Some(dir)) if error.kind() == ErrorKind::NotFound => {
                create_private_dir(dir)?;
                options.open(&self.path)
            }
            (opened, _) => opened,
        }
    }

    /// Every whole record; none if there is no file. Fails with [`Damaged`] on any other line.
    pub fn read(&self) -> Result<Vec<T>> {
        let path = &self.path;
        let unreadable = || format!("could not read {}", path.display());
        let bytes = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Ok(found) if !found.is_file() => {
                bail!("{} is not a regular file; remove it", path.display())
            }
            _ => std::fs::read(path).with_context(unreadable)?,
        };
        let mut records = Vec::new();
        for (index, line) in bytes.split(|&byte| byte == b'\n').enumerate() {
            if let Ok(record) = serde_json::from_slice(line) {
                records.push(record);
            } else if let Ok(Header { format, .. }) = serde_json::from_slice(line) {
                if format > FORMAT {
                    bail!(
                        "{} is from a newer gainsay; upgrade gainsay",
                        path.display()
                    );
                }
            } else if !serde_json::from_slice::<IgnoredAny>(line).is_err_and(|e| e.is_eof()) {
                bail!(Damaged {
                    path: path.clone(),
                    line: index + 1
                });
            }
        }
        Ok(records)
    }

    /// The project that the file was begun in.
    pub fn project(&self) -> Option<PathBuf> {
        const LONGEST_HEADER: u64 = 8 << 10;
        let start = files::read_ends(&self.path, LONGEST_HEADER).ok()?;
        let header: Header = serde_json::from_str(start.lines().next()?).ok()?;
        Some(header.project.into())
    }

    /// Moves a damaged file out of the way, and says where to.
    pub fn set_aside(&self) -> Result<PathBuf> {
        let aside = self
            .path
            .with_added_extension(format!("damaged-{:08x}", fastrand::u32(..)));
        let moved = std::fs::rename(&self.path, &aside);
        moved.with_context(|| {
            format!(
                "{} is damaged and could not be set aside",
                self.path.display()
            )
        })?;
        Ok(aside)
    }
}

fn push_line(bytes: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *bytes, value)?;
    bytes.push(b'\n');
    Ok(())
}

fn lock(file: &File) {
    let asked = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock))
        && asked.elapsed() < LOCK_PATIENCE
    {
        std::thread::sleep(Duration::from_millis(1));
    }
}
