//! Versioned JSON files. A damaged one is set aside and reported, never overwritten.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fs::{self, Survives};

/// A type with a file format of its own. Its JSON gains a `format` field.
pub trait Stored: Serialize + DeserializeOwned {
    /// Raise it only for a change that older readers would misread, and migrate the older files.
    const FORMAT: u32;
}

#[derive(Debug)]
pub enum Loaded<T> {
    Found(T),
    Missing,
    /// It could not be parsed, and is now at this path.
    SetAside(PathBuf),
}

#[derive(Debug, thiserror::Error)]
#[error("{path} has format {1}, from a newer gainsay; upgrade gainsay to open it", path = .0.display())]
pub struct TooNew(PathBuf, u32);

pub fn save<T: Stored>(path: &Path, value: &T) -> Result<()> {
    save_to_survive(Survives::PowerCut, path, value)
}

pub fn save_to_survive<T: Stored>(survives: Survives, path: &Path, value: &T) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        format: u32,
        #[serde(flatten)]
        value: &'a T,
    }
    let format = T::FORMAT;
    let bytes = serde_json::to_vec(&Versioned { format, value })?;
    fs::replace(path, &bytes, survives)
        .with_context(|| format!("could not write {}", path.display()))
}

pub fn load<T: Stored>(path: &Path) -> Result<Loaded<T>> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let read = fs::if_present(std::fs::read(path));
    let Some(bytes) = read.with_context(|| format!("could not read {}", path.display()))? else {
        return Ok(Loaded::Missing);
    };
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes);
    match serde_json::from_slice::<Version>(bytes) {
        Ok(Version { format }) if format > T::FORMAT => bail!(TooNew(path.to_owned(), format)),
        Ok(_) => match serde_json::from_slice(bytes) {
            Ok(value) => Ok(Loaded::Found(value)),
            Err(_) => set_aside(path).map(Loaded::SetAside),
        },
        Err(_) => set_aside(path).map(Loaded::SetAside),
    }
}

pub fn is_set_aside(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.as_encoded_bytes().starts_with(b"damaged-"))
}

fn set_aside(path: &Path) -> Result<PathBuf> {
    let aside = path.with_added_extension(format!("damaged-{:08x}", fastrand::u32(..)));
    std::fs::rename(path, &aside)
        .with_context(|| format!("{} is damaged and could not be set aside", path.display()))?;
    Ok(aside)
}
