//! The folders of runs in progress, under the git directory.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

use super::state::{Origin, State};
use crate::git::Repo;
use crate::sys::fs::{self, Survives};
use crate::sys::stored::{self, Loaded};
use crate::sys::text::one_line;

const ID_DIGITS: usize = 8;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEEP_RUNS: Duration = DAY.saturating_mul(14);

/// Holds what a run can make again: its jobs' texts, and its hold on a snapshot.
pub const WORKING_FILES: &str = "files";

#[derive(Debug, Clone)]
pub struct RunDir {
    pub id: String,
    pub path: PathBuf,
}

impl RunDir {
    pub fn fresh(repo: &Repo) -> Self {
        // The first digit is a letter, so an id never reads as a number.
        Self::named(repo, &format!("{:x}", fastrand::u32(0xa000_0000..)))
    }

    pub fn existing(repo: &Repo, id: &str) -> Result<Self> {
        let dir = Self::named(repo, id);
        if !is_run_id(id) || !dir.path.is_dir() {
            let id = one_line(id);
            bail!("there is no run `{id}` in this repository; begin one with `gainsay start`");
        }
        Ok(dir)
    }

    fn named(repo: &Repo, id: &str) -> Self {
        let path = runs(repo).join(id);
        Self {
            id: id.to_owned(),
            path,
        }
    }

    pub fn load(&self) -> Result<State> {
        let (id, file) = (&self.id, self.path.join("state.json"));
        let aside = match stored::load(&file)? {
            Loaded::Found(state) => return Ok(state),
            Loaded::SetAside(path) => Some(path),
            Loaded::Missing => self.damaged_state(),
        };
        let Some(aside) = aside else {
            bail!("run {id} has no saved state; start a new review");
        };
        bail!(
            "the saved state of run {id} is damaged and was set aside as {}; start a new review",
            aside.display()
        )
    }

    fn damaged_state(&self) -> Option<PathBuf> {
        let entries = std::fs::read_dir(&self.path).ok()?.flatten();
        entries
            .map(|entry| entry.path())
            .find(|path| stored::is_set_aside(path))
    }

    /// When its state was last written, even if that is damaged.
    fn saved(&self) -> Option<SystemTime> {
        let written = |path: PathBuf| path.metadata().and_then(|meta| meta.modified()).ok();
        written(self.path.join("state.json")).or_else(|| written(self.damaged_state()?))
    }

    pub fn save(&self, state: &State) -> Result<()> {
        // Before its first call, starting over gives the same run again at no cost.
        let survives = match (state.calls, &state.report) {
            (0, None) => Survives::Kill,
            _ => Survives::PowerCut,
        };
        stored::save_to_survive(survives, &self.path.join("state.json"), state)
    }

    pub fn lock(&self) -> Result<File> {
        let path = self.path.join("lock");
        fs::lock(&path).with_context(|| format!("could not lock {}", path.display()))
    }

    pub fn is_read_only(&self) -> bool {
        rustix::fs::access(&self.path, rustix::fs::Access::WRITE_OK).is_err()
    }

    /// Claims the run for one terminal. `None` while another is driving it.
    pub fn claim(&self) -> Option<File> {
        let file = File::create(self.path.join("driver")).ok()?;
        file.try_lock().is_ok().then_some(file)
    }

    /// Removes what the run can make again, which also frees its snapshot for another run.
    pub fn drop_working_files(&self) {
        let _ = std::fs::remove_dir_all(self.path.join(WORKING_FILES));
    }
}

fn runs(repo: &Repo) -> PathBuf {
    repo.work_dir().join("runs")
}

pub fn is_run_id(text: &str) -> bool {
    text.len() == ID_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The run that a job id belongs to.
pub fn run_of(job: &str) -> Option<&str> {
    let (run, number) = job.split_once("-j")?;
    (is_run_id(run) && number.parse::<u32>().is_ok()).then_some(run)
}

fn all(repo: &Repo) -> impl Iterator<Item = RunDir> {
    let entries = std::fs::read_dir(runs(repo))
        .into_iter()
        .flatten()
        .flatten();
    let ids = entries.filter_map(|entry| entry.file_name().into_string().ok());
    ids.filter(|id| is_run_id(id))
        .map(|id| RunDir::named(repo, &id))
}

/// This worktree's runs, newest first, and an error for each that could not be read. One that was
/// set aside earlier, or is a newer gainsay's, counts for as long as no run has been saved since:
/// it may be the latest.
pub fn recent(repo: &Repo) -> (Vec<State>, Vec<anyhow::Error>) {
    let (mut states, mut errors) = (Vec::new(), Vec::new());
    let latest = last_saved(repo);
    for dir in all(repo) {
        let is_latest = Some(&dir.id) == latest.as_ref();
        if is_latest || dir.path.join("state.json").exists() {
            match dir.load() {
                Ok(state) => states.push(state),
                Err(error) if error.is::<stored::TooNew>() && !is_latest => {}
                Err(error) => errors.push(error),
            }
        }
    }
    states.retain(|state| Path::new(&state.origin.worktree) == repo.root);
    states.sort_by_cached_key(|state| state.started.parse::<jiff::Timestamp>().ok());
    states.reverse();
    (states, errors)
}

/// The id of the run that was saved last, in any worktree, whether or not it can be read.
pub fn last_saved(repo: &Repo) -> Option<String> {
    let saved = all(repo).filter_map(|dir| Some((dir.saved()?, dir.id)));
    saved.max().map(|(_, id)| id)
}

impl Origin {
    pub fn new(repo: &Repo, session: Option<String>) -> Self {
        Self {
            worktree: repo.root.to_string_lossy().into_owned(),
            session,
            turn: None,
        }
    }
}

/// Removes old runs, and the bulky part of those that were left unfinished for a day.
pub fn clean_up(repo: &Repo) {
    for dir in all(repo) {
        let modified = dir.path.metadata().and_then(|meta| meta.modified());
        let age = modified
            .ok()
            .and_then(|at| SystemTime::now().duration_since(at).ok());
        match age {
            Some(age) if age > KEEP_RUNS => drop(std::fs::remove_dir_all(&dir.path)),
            Some(age) if age > DAY => dir.drop_working_files(),
            _ => {}
        }
    }
}
