//! Claude Code's own plugin commands. Its state files are its own, so we never write them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::programs;
use crate::sys::paths;
use crate::sys::process::Cmd;
use crate::sys::text::{one_line, shorten};

pub const MARKETPLACE: &str = "gainsay";
pub const PLUGIN: &str = "gainsay@gainsay";
pub const GET_CLAUDE: &str =
    "install Claude Code (`npm install -g @anthropic-ai/claude-code`) and put `claude` on PATH";

/// Where Claude Code's installers put it, under the home folder, without always changing `PATH`.
const USUAL_PLACES: [&str; 2] = [".local/bin/claude", ".claude/local/claude"];
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Host {
    pub program: PathBuf,
    /// The host lays this folder's project settings over the user's.
    cwd: PathBuf,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plugin {
    pub id: String,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub scope: String,
    #[serde(default)]
    pub enabled: bool,
    /// Why it did not load.
    #[serde(default)]
    pub errors: Vec<serde_json::Value>,
    /// The host's copy.
    #[serde(default)]
    pub install_path: PathBuf,
    /// The folder that it runs in place of that copy.
    read_from_folder: Option<PathBuf>,
}

impl Plugin {
    pub fn root(&self) -> &Path {
        self.read_from_folder.as_ref().unwrap_or(&self.install_path)
    }
}

#[derive(Debug, Deserialize)]
struct Marketplace {
    name: String,
    path: Option<String>,
    url: Option<String>,
    repo: Option<String>,
}

impl Host {
    pub fn find(cwd: &Path) -> Option<Self> {
        let usual = |place| which::which(paths::home()?.join(place)).ok();
        let on_path = programs::on_path("claude");
        let program = on_path.or_else(|| USUAL_PLACES.into_iter().find_map(usual))?;
        let cwd = cwd.to_owned();
        Some(Self { program, cwd })
    }

    /// Each installation of a plugin named gainsay, from any marketplace and in any scope.
    pub fn installations(&self) -> Result<Vec<Plugin>> {
        let mut plugins: Vec<Plugin> = self.list(&["list", "--json"])?;
        plugins.retain(|plugin| plugin.id.starts_with("gainsay@"));
        Ok(plugins)
    }

    /// The folder, URL or repository that the marketplace of our name was added from.
    pub fn marketplace_source(&self) -> Result<Option<String>> {
        let all: Vec<Marketplace> = self.list(&["marketplace", "list", "--json"])?;
        let ours = all.into_iter().find(|one| one.name == MARKETPLACE);
        Ok(ours.map(|one| one.url.or(one.repo).or(one.path).unwrap_or(one.name)))
    }

    fn list<T: DeserializeOwned>(&self, args: &[&str]) -> Result<Vec<T>> {
        serde_json::from_slice(&self.plugin(args)?).with_context(|| {
            let command = args.join(" ");
            format!("could not read what `claude plugin {command}` said; try `claude update`")
        })
    }

    /// Runs `claude plugin ARGS…` and returns its output.
    pub fn plugin(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        let mut command = Cmd::new(&self.program, TIMEOUT).arg("plugin").args(args);
        if let Some(config) = paths::from_env("CLAUDE_CONFIG_DIR") {
            // A relative one would mean another folder from `cwd`.
            command = command.env("CLAUDE_CONFIG_DIR", std::path::absolute(config)?);
        }
        let finished = command.cwd(&self.cwd).contained().run();
        let finished =
            finished.with_context(|| format!("could not run {}", self.program.display()))?;
        let words: Vec<_> = args
            .iter()
            .map(|arg| arg.as_ref().to_string_lossy())
            .collect();
        ensure!(
            finished.succeeded(),
            "`claude plugin {}` {}: {}",
            words.join(" "),
            finished.ending,
            shorten(
                &one_line((finished.stderr_text() + &finished.stdout_text()).trim()),
                600
            ),
        );
        Ok(finished.stdout)
    }
}
