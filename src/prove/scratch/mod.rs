//! Scratch copies: where they live, what they should hold, and making them hold it.

mod cache;
mod copy;
mod layout;
mod slot;
mod sync;

pub use cache::Cache;
pub use copy::{Copy, Dirs};
pub use layout::{Item, Layout};
pub use slot::Slot;

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::sys::fs::if_present;

/// Removes whatever is at `path`, following no link, even if a test took its permissions away.
fn remove(path: &Path) -> io::Result<()> {
    match if_present(path.symlink_metadata())? {
        None => Ok(()),
        Some(found) if !found.is_dir() => fs::remove_file(path),
        Some(_) => fs::remove_dir_all(path).or_else(|_| {
            let mut folders = vec![path.to_owned()];
            while let Some(folder) = folders.pop() {
                fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
                let entries = fs::read_dir(&folder)?.flatten();
                let inner = entries.filter(|e| e.file_type().is_ok_and(|kind| kind.is_dir()));
                folders.extend(inner.map(|entry| entry.path()));
            }
            fs::remove_dir_all(path)
        }),
    }
}

/// Leaves a real folder at `path` that we can use, whatever was there.
fn ensure_folder(path: &Path) -> io::Result<()> {
    match if_present(path.symlink_metadata())? {
        Some(found) if found.is_dir() && found.permissions().mode() & 0o700 == 0o700 => Ok(()),
        Some(found) if found.is_dir() => fs::set_permissions(path, Permissions::from_mode(0o755)),
        Some(_) => fs::remove_file(path).and_then(|()| fs::create_dir(path)),
        None => fs::create_dir(path),
    }
}
