//! The plugin's files, embedded at build time and fitted to this machine's binaries.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, include_dir};
use serde_json::Value;

use super::programs::Binaries;
use crate::sys::paths;

static EMBEDDED: Dir = include_dir!("$OUT_DIR/plugin");

const HOOKS: &str = "hooks/hooks.json";
const LAUNCHER: &str = "${CLAUDE_PLUGIN_ROOT}/hooks/launch";

/// Where the plugin is installed. Each Claude Code configuration has its own copy.
pub fn folder() -> Result<PathBuf> {
    let config = paths::claude_config().context("there is no home folder; set HOME")?;
    Ok(std::path::absolute(config)?.join("gainsay-plugin"))
}

/// Returns where the hooks keep what they remember of each session.
pub fn sessions_folder() -> Result<PathBuf> {
    Ok(folder()?.with_file_name("gainsay-sessions"))
}

/// Returns the command line that begins the run of a command or skill: its frontmatter's `starts`.
pub fn start_line(name: &str) -> Option<&'static str> {
    let command = EMBEDDED.get_file(format!("commands/{name}.md"));
    let file = command.or_else(|| EMBEDDED.get_file(format!("skills/{name}/SKILL.md")))?;
    let (frontmatter, _) = file.contents_utf8()?.split_once("\n---\n")?;
    let mut lines = frontmatter.lines();
    lines.find_map(|line| line.strip_prefix("starts: "))
}

#[derive(Debug, Default)]
pub struct Bundle {
    files: BTreeMap<&'static Path, Vec<u8>>,
    /// Linked from `bin/`, which the host adds to its shell's `PATH`.
    binaries: Binaries,
}

impl Bundle {
    /// The files as the repository has them.
    pub fn as_published() -> Self {
        let mut bundle = Self::default();
        gather(&EMBEDDED, &mut bundle.files);
        bundle
    }

    pub fn fitted_to(binaries: &Binaries) -> Result<Self> {
        let mut bundle = Self::as_published();
        if let Some(bytes) = bundle.files.get_mut(Path::new(HOOKS)) {
            let mut hooks = serde_json::from_slice(bytes).context(HOOKS)?;
            bypass_launcher(&mut hooks, binaries);
            *bytes = serde_json::to_vec_pretty(&hooks)?;
        }
        bundle.binaries = binaries.clone();
        Ok(bundle)
    }

    /// Writes everything into `dir`, which must not exist yet.
    pub fn write(&self, dir: &Path) -> io::Result<()> {
        for (name, bytes) in &self.files {
            let path = dir.join(name);
            fs::create_dir_all(path.parent().unwrap_or(dir))?;
            fs::write(&path, bytes)?;
            if is_script(bytes) {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
            }
        }
        fs::create_dir(dir.join("bin"))?;
        let mut links = self.binaries.iter();
        links.try_for_each(|(name, target)| symlink(target, dir.join("bin").join(name)))
    }

    /// The first file that `dir` lacks or holds another version of. Links are not compared, since
    /// the host leaves them out of its copies.
    pub fn first_difference(&self, dir: &Path) -> Option<&Path> {
        let intact = |name: &Path, bytes: &[u8]| {
            let path = dir.join(name);
            fs::read(&path).is_ok_and(|found| found == bytes)
                && (!is_script(bytes) || which::which(&path).is_ok())
        };
        let differing = self.files.iter().find(|(name, bytes)| !intact(name, bytes));
        differing.map(|(name, _)| *name)
    }
}

fn gather(dir: &Dir<'static>, files: &mut BTreeMap<&'static Path, Vec<u8>>) {
    for entry in dir.entries() {
        match entry {
            DirEntry::Dir(dir) => gather(dir, files),
            DirEntry::File(file) => drop(files.insert(file.path(), file.contents().to_vec())),
        }
    }
}

/// Embedding loses the executable bit.
fn is_script(bytes: &[u8]) -> bool {
    bytes.starts_with(b"#!")
}

/// Points each `launch BINARY ARGS…` hook at the binary itself, which saves a shell on every tool
/// call. A hook that blocks on failure keeps the launcher, or a missing binary would block too.
fn bypass_launcher(value: &mut Value, binaries: &Binaries) {
    if value["command"] == LAUNCHER && value["onFailure"] != "block" {
        let binary = value["args"][0]
            .as_str()
            .and_then(|name| binaries.get(name)?.to_str());
        if let (Some(binary), Some(Value::Array(args))) = (binary, value.get_mut("args")) {
            args.remove(0);
            value["command"] = binary.into();
        }
    }
    let descend = |child| bypass_launcher(child, binaries);
    match value {
        Value::Array(items) => items.iter_mut().for_each(descend),
        Value::Object(fields) => fields.values_mut().for_each(descend),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fitted(handler: &Value) -> Value {
        let mut hooks = json!({ "hooks": { "Stop": [{ "hooks": [handler] }] } });
        bypass_launcher(
            &mut hooks,
            &[("gainsay", "/opt/my bin/gainsay".into())].into(),
        );
        hooks["hooks"]["Stop"][0]["hooks"][0].take()
    }

    #[test]
    fn a_hook_runs_its_binary_directly() {
        let handler = json!({ "command": LAUNCHER, "args": ["gainsay", "hook"], "timeout": 5 });
        let direct = json!({ "command": "/opt/my bin/gainsay", "args": ["hook"], "timeout": 5 });
        assert_eq!(fitted(&handler), direct);
    }

    #[test]
    fn the_launcher_stays_where_it_is_needed() {
        for handler in [
            json!({ "command": LAUNCHER, "args": ["gainsay"], "onFailure": "block" }),
            json!({ "command": LAUNCHER, "args": ["evidence-tracker"] }),
            json!({ "command": LAUNCHER, "args": ["session-start"] }),
            json!({ "command": LAUNCHER }),
        ] {
            assert_eq!(fitted(&handler), handler);
        }
    }
}
