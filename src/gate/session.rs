//! Where one session's records live: a private folder outside every project.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

use super::journal::{Damaged, Journal};
use super::ledger::{Record, State};
use crate::sys::{paths, text};

/// A session's records go this long after the last was written.
const KEPT: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const LEDGER: &str = "ledger.jsonl";

#[derive(Debug, Clone)]
pub struct Session {
    /// Safe as a folder's name.
    pub name: String,
}

fn store() -> Option<PathBuf> {
    Some(paths::xdg("XDG_STATE_HOME", ".local/state")?.join("gate"))
}

impl Session {
    pub fn new(id: &str) -> Self {
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let name = match id.len() {
            1..=64 if id.chars().all(plain) => id.to_owned(),
            _ => text::fingerprint(&[id]),
        };
        Self { name }
    }

    /// The sessions begun in a project whose root is `wanted`, the most recently active last.
    pub fn all_in(wanted: impl Fn(&Path) -> bool) -> Vec<Self> {
        let ours = |session: &Self| {
            let root = session.ledger().ok().and_then(|ledger| ledger.project());
            root.is_some_and(|root| wanted(&root))
        };
        let mut sessions: Vec<Self> = Self::all().filter(ours).collect();
        sessions.sort_by_cached_key(Self::last_active);
        sessions
    }

    fn all() -> impl Iterator<Item = Self> {
        let entries = store().and_then(|store| fs::read_dir(store).ok());
        let names = entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        names.filter_map(|name| {
            Some(Self {
                name: name.into_string().ok()?,
            })
        })
    }

    fn last_active(&self) -> Option<SystemTime> {
        let dir = self.dir().ok()?;
        let metadata = dir.join(LEDGER).metadata().or_else(|_| dir.metadata());
        metadata.ok()?.modified().ok()
    }

    pub fn dir(&self) -> Result<PathBuf> {
        let store =
            store().context("there is nowhere to keep evidence; set HOME or XDG_STATE_HOME")?;
        Ok(store.join(&self.name))
    }

    pub fn ledger(&self) -> Result<Journal<Record>> {
        Ok(Journal::at(self.dir()?.join(LEDGER)))
    }

    /// What the ledger adds up to. A damaged one is set aside, so the next attempt starts afresh.
    pub fn state(&self) -> Result<State> {
        let ledger = self.ledger()?;
        match ledger.read() {
            Err(error) if error.is::<Damaged>() => {
                let aside = ledger.set_aside()?;
                bail!(
                    "this session's ledger was damaged and is now {}; gather the evidence again",
                    aside.display()
                )
            }
            records => Ok(State::of(records?)),
        }
    }
}

pub fn expire_old() {
    let age = |session: &Session| session.last_active()?.elapsed().ok();
    for session in Session::all().filter(|session| age(session).is_some_and(|age| age > KEPT)) {
        // What cannot be removed now is tried again at the next start.
        let _ = session.dir().map(fs::remove_dir_all);
    }
}
