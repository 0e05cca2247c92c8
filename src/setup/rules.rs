//! Claude Code's settings files, and the deny and ask rules in them.
//!
//! The host applies these itself to each tool call. It cannot apply them to a copy of a file in a
//! snapshot, nor to a command that a hook has rewritten.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};
use serde_json::Value;

use crate::sys::{fs, paths};

#[cfg(target_os = "macos")]
pub const MANAGED_SETTINGS: &str = "/Library/Application Support/ClaudeCode/managed-settings.json";
#[cfg(not(target_os = "macos"))]
pub const MANAGED_SETTINGS: &str = "/etc/claude-code/managed-settings.json";

const MAX_SETTINGS_BYTES: usize = 16 << 20;

/// Returns the host's settings files that parse, strongest first, for a session in `folders`.
pub fn settings_files(folders: &[&Path]) -> Vec<(PathBuf, Value)> {
    let mut files = vec![PathBuf::from(MANAGED_SETTINGS)];
    for dir in folders {
        files.push(dir.join(".claude/settings.local.json"));
        files.push(dir.join(".claude/settings.json"));
    }
    files.extend(paths::claude_config().map(|dir| dir.join("settings.json")));
    files.into_iter().filter_map(parsed).collect()
}

fn parsed(file: PathBuf) -> Option<(PathBuf, Value)> {
    // A project's file may be a link to a device or a pipe.
    let text = fs::read_text(Some(&file).filter(|it| it.is_file())?, MAX_SETTINGS_BYTES).ok()?;
    Some((file, serde_json::from_str(&text).ok()?))
}

/// The rules that deny a call or put it to the user, such as `Read(./secrets/**)`.
#[derive(Debug)]
pub struct Rules {
    project: PathBuf,
    rules: Vec<String>,
}

impl Rules {
    /// Reads the rules that hold in `project`. Those on the host's command line cannot be seen.
    pub fn load(project: &Path) -> Self {
        let began_in = paths::from_env("CLAUDE_PROJECT_DIR");
        let folders = Vec::from_iter([project].into_iter().chain(began_in.as_deref()));
        let mut rules = Vec::new();
        for (_, settings) in settings_files(&folders) {
            for kind in ["deny", "ask"] {
                let listed = settings["permissions"][kind].as_array().into_iter();
                rules.extend(listed.flatten().flat_map(Value::as_str).map(str::to_owned));
            }
        }
        let project = project.to_owned();
        Self { project, rules }
    }

    fn patterns(&self, tool: &str) -> impl Iterator<Item = &str> {
        let rules = self.rules.iter();
        rules.filter_map(move |rule| {
            let rest = rule.trim().strip_prefix(tool)?;
            rest.strip_prefix('(')?.strip_suffix(')')
        })
    }

    /// Returns true if a rule names this command, given as its words with one space between them.
    pub fn restrict_command(&self, command: &str) -> bool {
        self.patterns("Bash").any(|pattern| {
            let pattern = pattern.trim();
            let prefix = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *"));
            let parts = prefix.unwrap_or(pattern).split('*').map(regex::escape);
            let rest = if prefix.is_some() { "( .*)?" } else { "" };
            let whole = format!("(?s)^{}{rest}$", Vec::from_iter(parts).join(".*"));
            regex::Regex::new(&whole).is_ok_and(|whole| whole.is_match(command))
        })
    }

    /// Returns a matcher for the project's files that a `Read` rule names.
    pub fn reads(&self) -> Unreadable {
        let mut globs = Vec::new();
        for pattern in self.patterns("Read").filter(|it| !it.starts_with('!')) {
            let pattern = self.absolute(pattern.trim());
            let pattern = pattern.trim_end_matches('/');
            globs.extend(glob(pattern));
            globs.extend(glob(&format!("{pattern}/**")));
        }
        Unreadable {
            project: self.project.clone(),
            globs: GlobSet::new(globs).unwrap_or_default(),
        }
    }

    /// A relative rule goes by the folder that a session began in, so it is taken at any depth.
    fn absolute(&self, pattern: &str) -> String {
        let escaped = |dir: &Path| globset::escape(&dir.to_string_lossy());
        if let Some(rest) = pattern.strip_prefix("//") {
            format!("/{rest}")
        } else if let Some(rest) = pattern.strip_prefix("~/") {
            format!("{}/{rest}", escaped(&paths::home().unwrap_or_default()))
        } else if pattern.starts_with('/') {
            format!("{}{pattern}", escaped(&self.project))
        } else {
            let rest = pattern.strip_prefix("./").unwrap_or(pattern);
            format!("{}/**/{rest}", escaped(&self.project))
        }
    }
}

fn glob(pattern: &str) -> Option<Glob> {
    let mut builder = GlobBuilder::new(pattern);
    builder.literal_separator(true).case_insensitive(true);
    builder.build().ok()
}

#[derive(Debug)]
pub struct Unreadable {
    project: PathBuf,
    globs: GlobSet,
}

impl Unreadable {
    /// Returns true if a rule names the file at `path`, from the project's root.
    pub fn is_match(&self, path: impl AsRef<Path>) -> bool {
        !self.globs.is_empty() && self.globs.is_match(self.project.join(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(rule: &str) -> Rules {
        Rules {
            project: "/srv/my [app]".into(),
            rules: vec![rule.to_owned()],
        }
    }

    #[test]
    fn a_read_rule_names_files_as_the_host_would() {
        let cases = [
            ("Read(./secrets/**)", "secrets/a/b.txt", "secrets.py"),
            ("Read(secrets)", "api/secrets/b.txt", "api/secrets.py"),
            ("Read(**/*.key)", "a/b.key", "a/b.keys"),
            ("Read(/config/*.yml)", "config/a.yml", "api/config/a.yml"),
            ("Read(//srv/*/data/)", "data/a.csv", "api/data/a.csv"),
        ];
        for (rule, named, other) in cases {
            let reads = only(rule).reads();
            assert!(reads.is_match(named) && !reads.is_match(other), "{rule}");
        }
        assert!(!only("Edit(**)").reads().is_match("a.py"));
    }

    #[test]
    fn a_bash_rule_names_commands_as_the_host_would() {
        let stop = "gainsay doubt stop";
        for rule in ["gainsay doubt stop:*", "gainsay *", "* stop", stop] {
            assert!(only(&format!("Bash({rule})")).restrict_command(stop));
        }
        for rule in ["gainsay doubt start:*", "gain *", "gainsay doubt"] {
            assert!(!only(&format!("Bash({rule})")).restrict_command(stop));
        }
    }
}
