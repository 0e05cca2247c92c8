//! Brackets each build with a check of the caches that it uses.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use anyhow::Result;
use lazy_regex::regex_is_match;

use super::installed::Tools;
use super::scratch::{Cache, Dirs, Layout};
use super::workbench::Workbench;
use crate::syntax::{FileKind, file_kind};
use crate::sys::repo_path::{file_name, join, parent};
use crate::sys::text::fingerprint;

pub type Caches = HashMap<PathBuf, Cache>;

/// The caches of one run, each with the fingerprint of the project's code that its build runs.
pub type InUse = Vec<(PathBuf, String)>;

/// The cache folders that a run gets. Only a toolchain that asks for the shared one gets it.
pub fn in_use(tools: &Tools, dirs: &Dirs) -> Vec<PathBuf> {
    let shared = dirs.shared.to_string_lossy();
    let mut folders = vec![dirs.cache.clone()];
    if tools.env.values().any(|value| value.contains(&*shared)) {
        folders.push(dirs.shared.clone());
    }
    folders
}

impl Workbench {
    /// Returns a run's caches. Each is cleaned, the first time, of what earlier reviews' tests left.
    pub(super) fn open_caches(
        &mut self,
        layout: &Layout,
        tools: &Tools,
        dirs: &Dirs,
    ) -> Result<InUse> {
        let mut used = Vec::new();
        for dir in in_use(tools, dirs) {
            // The shared cache is Go's, whose builds run none of the project's code.
            let is_shared = dir == dirs.shared;
            let builders = if is_shared {
                String::new()
            } else {
                builders(layout)?
            };
            if let Entry::Vacant(new) = self.caches.entry(dir.clone()) {
                new.insert(Cache::open(&dir, &builders, is_shared)?);
            }
            used.push((dir, builders));
        }
        Ok(used)
    }

    pub(super) fn undo_caches(&mut self, used: &InUse) -> Result<()> {
        for (dir, _) in used {
            self.caches.get_mut(dir).map_or(Ok(()), Cache::undo)?;
        }
        Ok(())
    }

    pub(super) fn seal_caches(&mut self, used: &InUse) -> Result<()> {
        for (dir, builders) in used {
            let cache = self.caches.get_mut(dir);
            cache.map_or(Ok(()), |cache| cache.seal(builders))?;
        }
        Ok(())
    }
}

/// Returns a fingerprint of the project's own code that runs while it is built, and so could write
/// to a cache what a compiler would not.
fn builders(layout: &Layout) -> Result<String> {
    let manifests = layout
        .paths()
        .filter(|path| file_name(path) == "Cargo.toml");
    let manifests = Vec::from_iter(manifests.map(str::to_owned));
    let mut macro_crates = Vec::new();
    for (path, text) in manifests.iter().zip(layout.texts(&manifests)?) {
        if regex_is_match!(r"(?m)^\s*proc[-_]macro\s*=\s*true", &text) {
            macro_crates.push(join(parent(path), "src/"));
        }
    }
    let mut parts = Vec::new();
    for path in layout.paths() {
        let is_script = regex_is_match!(
            r"(^|/)(build\.rs|\.cargo/config(\.toml)?|CMakeLists\.txt|pom\.xml)$|\.(cmake|gradle|gradle\.kts)$",
            path
        );
        let is_macro = macro_crates.iter().any(|folder| path.starts_with(folder))
            && file_kind(path) == FileKind::Source;
        if (is_script || is_macro)
            && let Some(item) = layout.get(path)
        {
            parts.extend([path, &item.id]);
        }
    }
    Ok(fingerprint(&parts))
}
