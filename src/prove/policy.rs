//! Works out what one run may read and write, and the variables that it gets.

use std::path::{Path, PathBuf};

use super::caches;
use super::installed::Tools;
use super::sandbox::{self, Limits, Policy};
use super::scratch::Dirs;
use super::workbench::Workbench;
use crate::sys::paths;

impl Workbench {
    pub(super) fn policy(&self, tools: &Tools, dirs: &Dirs, cwd: &str) -> Policy {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let system = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from);
        let path: Vec<String> = tools
            .path
            .iter()
            .chain(&system)
            .map(|dir| text(dir))
            .collect();
        let basics = [
            ("PATH", path.join(":")),
            ("HOME", text(&dirs.tmp.join("home"))),
            ("TMPDIR", text(&dirs.tmp.join("tmp"))),
            ("LANG", "C.UTF-8".to_owned()),
            ("CI", "true".to_owned()),
            ("NO_COLOR", "1".to_owned()),
            (
                "GIT_CEILING_DIRECTORIES",
                text(dirs.tree.parent().unwrap_or(&dirs.tree)),
            ),
        ];
        let basics = basics.map(|(name, value)| (name.to_owned(), value));
        let expand = |path: &PathBuf| match (path.strip_prefix("~"), paths::home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.repo.root.join(path),
        };
        let wanted: Vec<PathBuf> = self
            .settings
            .readable
            .iter()
            .map(expand)
            .chain(tools.readable.clone())
            .collect();
        Policy {
            readable: sandbox::readable(&wanted, &self.installed.private()),
            writable: [
                vec![dirs.tree.clone(), dirs.tmp.clone()],
                caches::in_use(tools, dirs),
            ]
            .concat(),
            spare: None,
            cwd: dirs.tree.join(cwd),
            env: basics
                .into_iter()
                .chain(tools.env.clone())
                .chain(self.settings.env.clone())
                .collect(),
            limits: Limits::from(&self.settings),
        }
    }
}
