//! What agentm has learned about good code, for reviewers' jobs. Nothing here can stop a review.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::prompt;
use crate::gate::agentm::Agentm;
use crate::review::material;
use crate::run::workspace::Workspace;
use crate::sys::process::Cmd;
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::{fs, paths, text};

/// The resolver answers in about 0.1 s.
const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_BYTES: usize = 1 << 20;
/// A supplement must not crowd the diff out of a job.
const MAX_CHARS: usize = 8_000;

/// Where agentm keeps what it has learned, under its memory's root: now, and before it moved.
const LEARNED: [&str; 2] = ["memory/_opinions", "personal/_opinions"];

#[derive(Debug, Serialize, Deserialize)]
struct Resolved {
    supplement: Option<String>,
}

impl Stored for Resolved {
    const FORMAT: u32 = 1;
}

/// A section of a job, or nothing. agentm is asked once, so all of a run's jobs get the same.
pub fn supplement(workspace: &Workspace) -> String {
    let Some(agentm) = Agentm::find() else {
        return String::new();
    };
    let path = workspace.working_files.join("opinion.json");
    let _one_at_a_time = fs::lock(&path.with_extension("lock"));
    if let Ok(Loaded::Found(saved)) = stored::load(&path) {
        return section(saved);
    }
    let resolved = resolve(&agentm);
    // Failing to save only costs the next job the same wait.
    let _ = stored::save(&path, &resolved);
    section(resolved)
}

/// The same section, for an agent that works with no run open.
pub fn fresh_supplement() -> String {
    Agentm::find().map_or_else(String::new, |agentm| section(resolve(&agentm)))
}

fn section(resolved: Resolved) -> String {
    resolved.supplement.map_or_else(String::new, |learned| {
        prompt!("learned-opinion").to_owned() + &material::fence("opinion", &learned)
    })
}

fn resolve(agentm: &Agentm) -> Resolved {
    let mut command = Cmd::new("python3", TIMEOUT)
        .arg(agentm.scripts.join("opinion_resolver.py"))
        .args(["good", "--json"]);
    if let Some(dir) = learned_dir() {
        command = command.arg("--supplement-dir").arg(dir);
    }
    let finished = command.max_output(MAX_BYTES).contained().run().ok();
    let answer = finished.filter(|finished| finished.succeeded());
    let answer = answer.and_then(|answer| serde_json::from_slice::<Resolved>(&answer.stdout).ok());
    let learned = answer
        .and_then(|answer| answer.supplement)
        .unwrap_or_default();
    let learned = text::shorten(learned.trim(), MAX_CHARS);
    Resolved {
        supplement: (!learned.is_empty()).then(|| learned.into_owned()),
    }
}

/// The resolver cannot find the vault by itself, and serves no supplement unless told where it is.
fn learned_dir() -> Option<PathBuf> {
    let root = ["MEMORY_ROOT", "MEMORY_VAULT_PATH"]
        .into_iter()
        .find_map(paths::from_env)
        .or_else(configured_memory)?;
    let root = match root.strip_prefix("~") {
        Ok(rest) => paths::home()?.join(rest),
        Err(_) => root,
    };
    let dirs = LEARNED.map(|dir| root.join(dir));
    let holding = dirs.iter().find(|dir| dir.join("good.md").is_file());
    Some(holding.unwrap_or(&dirs[0]).clone())
}

fn configured_memory() -> Option<PathBuf> {
    let prefix = paths::from_env("AGENTM_INSTALL_PREFIX");
    let prefix = prefix.or_else(|| Some(paths::home()?.join(".claude")))?;
    let config = fs::read_text(&prefix.join(".agentm-config.json"), MAX_BYTES).ok()?;
    let config: Value = serde_json::from_str(&config).ok()?;
    let setting = |key: &str| config[key].as_str().map(str::trim);
    let vault = setting("plugins.obsidian-vault.vault_path").or(setting("vault_path"))?;
    let inside = setting("plugins.obsidian-vault.memory_root").unwrap_or_default();
    Some(PathBuf::from(vault).join(inside.trim_matches('/')))
}
