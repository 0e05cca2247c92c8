//! A temporary object store, for commits that need not outlive the command. It keeps the user's
//! untracked files out of `.git/objects`.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Repo;
use crate::sys::paths;
use crate::sys::process::Cmd;
use crate::sys::reaper::Scratch;

const STORE_VARIABLE: &str = "GIT_OBJECT_DIRECTORY";

impl Repo {
    /// This repository, with every new object written to a temporary store. Only the result and its
    /// clones can read those objects, and they go with the last of them.
    pub fn transient(&self) -> Result<Self> {
        let mut repo = self.clone();
        if repo.transient_store.is_none() {
            let store = self.new_store();
            let store = store.context("could not make a temporary folder for git's objects")?;
            repo.transient_store = Some(Arc::new(store));
        }
        Ok(repo)
    }

    fn new_store(&self) -> io::Result<Scratch> {
        let named = paths::from_env(STORE_VARIABLE).map(|named| self.root.join(named));
        let real = named.unwrap_or_else(|| self.common_dir.join("objects"));
        let store = Scratch::watched()?;
        let info = store.path().join("info");
        fs::create_dir(&info)?;
        fs::write(info.join("alternates"), real.as_os_str().as_bytes())?;
        Ok(store)
    }

    /// Points `command` at the temporary store, if there is one.
    pub(super) fn with_store(&self, command: Cmd) -> Cmd {
        match &self.transient_store {
            Some(store) => command.env(STORE_VARIABLE, store.path()),
            None => command,
        }
    }
}
