//! Keeps a build cache free of what tests write there. Only a compiler's work is vouched for, so a
//! test cannot plant a result for a later review.

use std::collections::HashMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{ensure_folder, remove};
use crate::sys::log;
use crate::sys::stored::{self, Loaded, Stored};

/// What the last build left. No program can set a file's change time, so an equal stamp means an
/// untouched file.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Sealed {
    stamps: HashMap<String, String>,
    /// Stands for the project's own code that ran in those builds, such as build scripts.
    builders: String,
    /// Something in it cannot be vouched for, so the next review starts with none.
    tainted: bool,
}

impl Stored for Sealed {
    const FORMAT: u32 = 1;
}

#[derive(Debug)]
pub struct Cache {
    dir: PathBuf,
    /// Out of a test's reach.
    record: PathBuf,
    sealed: Sealed,
    /// Its files are named by their content, so any one can go without the rest.
    by_content: bool,
}

impl Cache {
    /// Opens the cache in `dir` for builds in which `builders` run, with nothing in it from an
    /// earlier review's tests or from other builders.
    pub fn open(dir: &Path, builders: &str, by_content: bool) -> Result<Self> {
        let record = dir.with_extension("json");
        let sealed = match stored::load(&record) {
            Ok(Loaded::Found(sealed)) => sealed,
            _ => Sealed::default(),
        };
        let mut cache = Self {
            dir: dir.to_owned(),
            record,
            sealed,
            by_content,
        };
        cache.undo()?;
        if cache.sealed.tainted || cache.sealed.builders != builders {
            log::note("prove", || format!("emptying {}", dir.display()));
            cache.empty()?;
            builders.clone_into(&mut cache.sealed.builders);
        }
        Ok(cache)
    }

    fn empty(&mut self) -> Result<()> {
        remove(&self.dir)
            .and_then(|()| ensure_folder(&self.dir))
            .with_context(|| self.failed())?;
        self.sealed.stamps.clear();
        self.sealed.tainted = false;
        Ok(())
    }

    /// Removes what has been written since the last seal.
    pub fn undo(&mut self) -> Result<()> {
        let mut intact = 0;
        for (path, stamp) in self.files().with_context(|| self.failed())? {
            match self.sealed.stamps.get(&*path.to_string_lossy()) {
                Some(sealed) if *sealed == stamp => intact += 1,
                // A build tool's own records may not survive the loss of one file.
                Some(_) if !self.by_content => {
                    log::note("prove", || format!("a test altered {}", path.display()));
                }
                _ => remove(&path).with_context(|| self.failed())?,
            }
        }
        self.sealed.tainted |= !self.by_content && intact < self.sealed.stamps.len();
        Ok(())
    }

    /// Vouches for what is there now, straight after a build in which `builders` ran.
    pub fn seal(&mut self, builders: &str) -> Result<()> {
        let files = self.files().with_context(|| self.failed())?.into_iter();
        let stamps = files.map(|(path, stamp)| (path.to_string_lossy().into_owned(), stamp));
        self.sealed.stamps = stamps.collect();
        self.sealed.tainted |= self.sealed.builders != builders;
        stored::save(&self.record, &self.sealed)
    }

    /// Everything in it but folders, each with its stamp.
    fn files(&self) -> io::Result<Vec<(PathBuf, String)>> {
        let (mut files, mut folders) = (Vec::new(), vec![self.dir.clone()]);
        while let Some(folder) = folders.pop() {
            ensure_folder(&folder)?;
            for entry in folder.read_dir()? {
                let entry = entry?;
                let found = entry.metadata()?;
                if found.is_dir() {
                    folders.push(entry.path());
                } else {
                    let stamp = format!("{} {}.{}", found.ino(), found.ctime(), found.ctime_nsec());
                    files.push((entry.path(), stamp));
                }
            }
        }
        Ok(files)
    }

    fn failed(&self) -> String {
        format!(
            "could not check the build cache in {}; delete that folder",
            self.dir.display()
        )
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Seals a cache of one file, lets `test` at it, and returns what a later review finds there.
    fn left_after(test: impl Fn(&Path), builders: &str) -> usize {
        let slot = tempfile::tempdir().unwrap();
        let dir = slot.path().join("cache");
        let mut cache = Cache::open(&dir, "one", false).unwrap();
        fs::write(dir.join("built"), "right").unwrap();
        cache.seal("one").unwrap();
        test(&dir);
        Cache::open(&dir, builders, false).unwrap();
        dir.read_dir().unwrap().count()
    }

    #[test]
    fn a_later_review_gets_only_what_the_same_builders_built() {
        let replace = |dir: &Path| {
            fs::write(dir.join("new"), "wrong").unwrap();
            fs::rename(dir.join("new"), dir.join("built")).unwrap();
        };
        assert_eq!(left_after(|_| {}, "one"), 1);
        assert_eq!(
            left_after(|dir| fs::write(dir.join("planted"), "").unwrap(), "one"),
            1
        );
        assert_eq!(left_after(replace, "one"), 0);
        assert_eq!(left_after(|_| {}, "two"), 0);
    }
}
