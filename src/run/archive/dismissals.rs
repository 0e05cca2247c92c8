//! `dismissals.json`, and the edits to it that wait in the outbox while it cannot be written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Archive, files_in};
use crate::review::matching::ledger::{Dismissal, Edit};
use crate::sys::fs;
use crate::sys::stored::{self, Loaded, Stored, TooNew};

pub const NOT_STORED: &str = "nothing was stored by this command. In Claude Code's sandbox, if it \
    was run by itself, a hook stores it next and says so. Otherwise free some space, or run it \
    outside the sandbox";

const FILE: &str = "dismissals.json";
const LOCK: &str = "dismissals.lock";
const WAITING: &str = "dismissals-";

#[derive(Debug, Default, Serialize, Deserialize)]
struct Ledger {
    dismissals: Vec<Dismissal>,
    /// The outbox's files that are part of this already, in case they outlive being taken in.
    #[serde(default)]
    taken_in: Vec<String>,
}

impl Stored for Ledger {
    const FORMAT: u32 = 1;
}

impl Stored for Edit {
    const FORMAT: u32 = 1;
}

impl Archive {
    /// Every dismissal, oldest first, and a warning for each file that could not be used.
    pub fn dismissals(&self) -> (Vec<Dismissal>, Vec<String>) {
        let stored = self.dir.as_deref().filter(|dir| dir.join(FILE).exists());
        // A reader sets a damaged file aside, and must not do that to the one that replaces it.
        let _lock = stored.map(|dir| fs::lock(&dir.join(LOCK)));
        let (waiting, mut warnings) = self.waiting_edits();
        let loaded = self.dir.as_deref().map(load).transpose();
        let mut ledger = loaded
            .unwrap_or_else(|error| {
                warnings.push(format!("Dismissed findings may show again: {error:#}"));
                None
            })
            .unwrap_or_default();
        ledger.take_in(&waiting);
        // Said every time, since whoever set it aside may have had nobody to tell.
        let files = self.folders().flat_map(files_in);
        let aside =
            files.filter(|path| stored::is_set_aside(path) && name(path).starts_with("dismissals"));
        warnings.extend(aside.map(|path| {
            format!(
                "A damaged file of dismissals was set aside as {}, so its findings show again; repair or delete it",
                path.display()
            )
        }));
        (ledger.dismissals, warnings)
    }

    pub fn edit_dismissals(&self, edits: &[Edit]) -> Result<()> {
        let error = match self.rewrite(edits) {
            Ok(()) => return Ok(()),
            Err(error) if error.is::<TooNew>() => return Err(error),
            Err(error) => error,
        };
        edits
            .iter()
            .try_for_each(|edit| self.post(edit))
            .with_context(|| format!("{NOT_STORED} ({error:#})"))
    }

    pub(super) fn flush_dismissals(&self) {
        if files_in(&self.outbox).any(|path| is_waiting(&path)) {
            // What cannot be moved now still counts, and waits for the next time.
            let _ = self.rewrite(&[]);
        }
    }

    fn rewrite(&self, edits: &[Edit]) -> Result<()> {
        let dir = self.dir.as_deref().context("there is no home folder")?;
        let _lock = fs::lock(&dir.join(LOCK))
            .with_context(|| format!("could not write in {}", dir.display()))?;
        let (mut ledger, (waiting, _)) = (load(dir)?, self.waiting_edits());
        ledger.take_in(&waiting);
        edits
            .iter()
            .for_each(|edit| edit.apply(&mut ledger.dismissals));
        stored::save(&dir.join(FILE), &ledger)?;
        for (path, _) in waiting {
            let _ = std::fs::remove_file(path);
        }
        Ok(())
    }

    /// A file for each edit needs no lock, and their names keep them in order.
    fn post(&self, edit: &Edit) -> Result<()> {
        let (now, random) = (jiff::Timestamp::now().as_nanosecond(), fastrand::u32(..));
        stored::save(
            &self
                .outbox
                .join(format!("{WAITING}{now:020}-{random:08x}.json")),
            edit,
        )
    }

    fn waiting_edits(&self) -> (Vec<(PathBuf, Edit)>, Vec<String>) {
        let mut files: Vec<PathBuf> = files_in(&self.outbox)
            .filter(|path| is_waiting(path))
            .collect();
        files.sort();
        let (mut edits, mut warnings) = (Vec::new(), Vec::new());
        for path in files {
            match stored::load(&path) {
                Ok(Loaded::Found(edit)) => edits.push((path, edit)),
                Ok(Loaded::Missing | Loaded::SetAside(_)) => {}
                Err(error) => warnings.push(format!("{error:#}")),
            }
        }
        (edits, warnings)
    }
}

impl Ledger {
    fn take_in(&mut self, waiting: &[(PathBuf, Edit)]) {
        let before = std::mem::take(&mut self.taken_in);
        for (path, edit) in waiting {
            if !before.iter().any(|taken| taken == name(path)) {
                edit.apply(&mut self.dismissals);
            }
            self.taken_in.push(name(path).to_owned());
        }
    }
}

fn load(dir: &Path) -> Result<Ledger> {
    Ok(match stored::load(&dir.join(FILE))? {
        Loaded::Found(ledger) => ledger,
        Loaded::Missing | Loaded::SetAside(_) => Ledger::default(),
    })
}

fn is_waiting(path: &Path) -> bool {
    name(path).starts_with(WAITING) && name(path).ends_with(".json")
}

fn name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}
