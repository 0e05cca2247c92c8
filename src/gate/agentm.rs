//! Asks agentm which files are a project's plans. Only agentm knows its vault's layout.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::files;
use super::journal::Journal;
use crate::sys::process::{Cmd, Ending};
use crate::sys::{fs, paths, text};

/// It answers in about 0.1 s, and a hook that outlasts its host's patience blocks nothing.
const TIMEOUT: Duration = Duration::from_secs(5);
const SCRIPT: &str = "harness_memory.py";
const MAX_CONFIG_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub struct Agentm {
    /// The folder of its scripts.
    pub scripts: PathBuf,
}

impl Agentm {
    /// Looks where agentm's own hooks and its plugins do. `None` when it is not installed.
    pub fn find() -> Option<Self> {
        let installed = |scripts: Option<PathBuf>| scripts.filter(|dir| dir.join(SCRIPT).is_file());
        let scripts = installed(paths::from_env("AGENTM_SCRIPTS_DIR"))
            .or_else(|| installed(recorded_scripts()))
            .or_else(|| installed(Some(paths::home()?.join("Antigravity/agentm/scripts"))))?;
        Some(Self { scripts })
    }

    /// The plans of the project at `root`, as absolute paths in agentm's order.
    pub fn plans(&self, root: &Path) -> Result<Vec<PathBuf>> {
        let script = self.scripts.join(SCRIPT);
        let finished = Cmd::new("python3", TIMEOUT)
            .arg(&script)
            .args(["list-plans", "--project-root"])
            .arg(root)
            .cwd(root)
            .contained()
            .run()
            .context("agentm needs python3, which could not be started")?;
        let asked = format!("agentm (`{} list-plans`)", script.display());
        match finished.ending {
            Ending::Exited(0) => {}
            Ending::TimedOut => bail!("{asked} timed out after {} s", TIMEOUT.as_secs()),
            ending => {
                let stderr = finished.stderr_text();
                let last = stderr.trim().lines().last().unwrap_or("no message");
                bail!("{asked} {ending}: {}", text::shorten(last, 200));
            }
        }
        let listing = finished.stdout_text();
        let is_path = |line: &&str| !line.trim().is_empty() && !line.starts_with("active-binding=");
        Ok(listing
            .lines()
            .filter(is_path)
            .map(|line| root.join(line))
            .collect())
    }
}

/// Every plan that agentm has listed, in any session.
fn listed() -> Option<Journal<String>> {
    let state = paths::xdg("XDG_STATE_HOME", ".local/state")?;
    Some(Journal::at(state.join("agentm-plans.jsonl")))
}

/// Notes that agentm lists `plans`, so that they stay gated while it is failing.
pub(super) fn remember(plans: &[PathBuf]) {
    let Some(journal) = listed().filter(|_| !plans.is_empty()) else {
        return;
    };
    let known = journal.read().unwrap_or_default();
    let mut new: Vec<String> = plans.iter().map(|path| files::text_of(path)).collect();
    new.retain(|path| !known.contains(path));
    // agentm is working now, so a failure here is no reason to refuse anything.
    let _ = journal.append(&new, || Path::new(""));
}

/// Whether agentm has ever listed `path`. If the record cannot be read, it may have.
pub(super) fn listed_before(path: &Path) -> bool {
    listed().is_some_and(|journal| match journal.read() {
        Ok(known) => known.contains(&files::text_of(path)),
        Err(_) => true,
    })
}

fn recorded_scripts() -> Option<PathBuf> {
    let home = paths::home()?;
    let config = fs::read_text(&home.join(".claude/.agentm-config.json"), MAX_CONFIG_BYTES).ok()?;
    let config: serde_json::Value = serde_json::from_str(&config).ok()?;
    let clone = config["source_clones"]["agentm"].as_str()?;
    Some(
        home.join(clone.strip_prefix("~/").unwrap_or(clone))
            .join("scripts"),
    )
}
