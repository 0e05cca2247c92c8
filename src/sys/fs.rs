//! Private, atomic and bounded file access.

pub mod user_files;

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

/// Creates `dir` and its missing parents, readable by the owner alone.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

/// Replaces `path` so that a reader, or a crash, sees the old content or the new and nothing
/// between. The file is readable by the owner alone.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, Survives::PowerCut)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Survives {
    /// Does not wait for the disk, so a power cut may leave the file damaged.
    Kill,
    PowerCut,
}

pub fn replace(path: &Path, bytes: &[u8], survives: Survives) -> io::Result<()> {
    let dir = path.parent().unwrap_or(Path::new("."));
    create_private_dir(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    if survives == Survives::PowerCut {
        file.as_file().sync_data()?;
    }
    file.persist(path)?;
    Ok(())
}

/// Waits for an exclusive lock on `path`, held until the file is dropped or we die.
pub fn lock(path: &Path) -> io::Result<File> {
    create_private_dir(path.parent().unwrap_or(Path::new(".")))?;
    let file = File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)?;
    file.lock()?;
    Ok(file)
}

/// Reads all of `source`, or fails with [`ErrorKind::FileTooLarge`] as soon as it passes `limit`.
pub fn read_bounded(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        let message = format!("it is over the limit of {}", super::text::size(limit));
        return Err(io::Error::new(ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// Reads a text file as people save it; see [`super::text::decode`].
pub fn read_text(path: &Path, limit: usize) -> io::Result<String> {
    let bytes = read_bounded(File::open(path)?, limit)?;
    Ok(super::text::decode(&bytes))
}

/// Turns "no such file" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(e) => Err(e),
    }
}
