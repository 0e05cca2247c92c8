//! Notices that the packages which the user has installed may not be the ones that head asks for.
//! Cargo, Go and Maven build with the versions that are named, or not at all, so they need no check.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use lazy_regex::{regex, regex_captures, regex_is_match};
use serde_json::Value;

use super::installed::Installed;
use super::proof::Inquiry;
use super::scratch::Layout;
use super::workbench::Setup;
use crate::syntax::{FileKind, Language, file_kind};
use crate::sys::fs;
use crate::sys::repo_path::{file_name, folders_above, join, parent};
use crate::sys::text::one_line;

const LARGEST_MANIFEST: usize = 1 << 20;

/// Says which dependency may be out of date, worded to follow "but".
pub(super) fn dependency(
    inquiry: &Inquiry,
    setup: &Setup,
    installed: &Installed,
) -> Result<Option<String>> {
    let sides = &inquiry.sides;
    let language = Language::of(&inquiry.job.snippet.path);
    if matches!(language, Some(Language::Rust | Language::Go)) {
        return Ok(None);
    }
    for path in sides.added.keys().filter(|path| lists_dependencies(path)) {
        let (old, new) = (sides.base.text(path)?, sides.head.text(path)?);
        if names_a_requirement(&old.unwrap_or_default(), &new.unwrap_or_default()) {
            return Ok(Some(format!(
                "the change edits {}, so an installed dependency may be out of date",
                one_line(path)
            )));
        }
    }

    let mut edited = sides.changed.clone();
    edited.retain(|path| file_kind(path) == FileKind::Source);
    let code = sides.head.texts(&edited)?.join("\n") + &inquiry.on_head.reading().output();
    let code = plain(&code);
    let mut manifests = Vec::from_iter(sides.head.paths().map(str::to_owned));
    manifests.retain(|path| {
        let folder = parent(path)
            .trim_end_matches("requirements")
            .trim_end_matches('/');
        lists_dependencies(path) && edited.iter().any(|own| own.starts_with(&join(folder, "")))
    });
    let python = python_packages(setup);
    for manifest in &manifests {
        for (name, wanted) in requirements(&sides.head, manifest)? {
            let found = match file_name(manifest) {
                "package.json" => node_package(installed, manifest, &name),
                _ => python.get(&plain(&name)).cloned(),
            };
            if let Some(found) = found
                && numbers(&found) < numbers(&wanted)
                && code.contains(&plain(&name))
            {
                let doubt =
                    format!("{name} {found} is installed where {manifest} asks for {wanted}");
                return Ok(Some(one_line(&doubt)));
            }
        }
    }
    Ok(None)
}

fn lists_dependencies(path: &str) -> bool {
    regex_is_match!(
        r"(?ix)(^|/)(
            (requirements|constraints)[^/]*(/[^/]+)?\.(txt|in) | [^/]*requirements\.txt
          | pyproject\.toml | setup\.(py|cfg) | pipfile(\.lock)? | (poetry|uv|pdm|yarn|bun)\.lock
          | environment\.ya?ml | package(-lock)?\.json | pnpm-(lock|workspace)\.yaml
          | gemfile(\.lock)? | [^/]*\.gemspec | composer\.(json|lock)
        )$",
        path
    )
}

/// Returns true unless `new` only drops or moves entries, or gives the project itself a new version.
fn names_a_requirement(old: &str, new: &str) -> bool {
    fn entries(text: &str) -> impl Iterator<Item = &str> {
        let lines = text
            .lines()
            .map(|line| line.trim_end().trim_end_matches(','));
        lines.filter(|line| !line.is_empty())
    }
    let mut spare = HashMap::<&str, isize>::new();
    for entry in entries(old) {
        *spare.entry(entry).or_default() += 1;
    }
    let mut lines = entries(new).filter(|entry| {
        let left = spare.entry(entry).or_default();
        *left -= 1;
        *left < 0
    });
    match (lines.next(), lines.next()) {
        (None, _) => false,
        (Some(only), None) => !regex_is_match!(r#"^( {0,4}|\t)"?version"?\s*[:=]"#, only),
        _ => true,
    }
}

/// Each package that the manifest names, with the oldest version that it accepts.
fn requirements(head: &Layout, manifest: &str) -> Result<Vec<(String, String)>> {
    let mut wanted = Vec::new();
    if manifest.ends_with("lock") || manifest.contains("-lock.") {
        return Ok(wanted);
    }
    let text = head.text(manifest)?.unwrap_or_default();
    let pattern = match file_name(manifest) {
        "package.json" => regex!(r#""([\w@/.-]+)"\s*:\s*"(?:[\^~]|>=)?\s*(\d[\d.]*)"#),
        _ => regex!(r#"([A-Za-z][\w.-]*)(?:\[[^\]]*\])?\s*(?:==|>=|~=|= "\^)\s*(\d[\d.]*)"#),
    };
    for found in pattern.captures_iter(&text) {
        wanted.push((found[1].to_owned(), found[2].to_owned()));
    }
    Ok(wanted)
}

/// The version of `name` that Node would find from the manifest's folder.
fn node_package(installed: &Installed, manifest: &str, name: &str) -> Option<String> {
    let mut stores = folders_above(manifest).map(|folder| join(folder, "node_modules"));
    let text = stores.find_map(|store| {
        let path = installed.untracked(&store)?.join(name).join("package.json");
        fs::read_text(&path, LARGEST_MANIFEST).ok()
    })?;
    let manifest: Value = serde_json::from_str(&text).ok()?;
    Some(manifest["version"].as_str()?.to_owned())
}

/// The version of each package in the Python environment that the test ran in.
fn python_packages(setup: &Setup) -> HashMap<String, String> {
    let mut versions = HashMap::new();
    let path = setup.policy.env.get("PATH").map_or("", String::as_str);
    for folder in site_packages(std::env::split_paths(path)) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some((_, name, version)) = regex_captures!(r"^(.+?)-(\d.*)\.dist-info$", &name) {
                versions.entry(plain(name)).or_insert(version.to_owned());
            }
        }
    }
    versions
}

/// The package folders of the Python installations whose programs are in `bins`.
pub(super) fn site_packages(
    bins: impl Iterator<Item = impl AsRef<Path>>,
) -> Vec<std::path::PathBuf> {
    let mut folders = Vec::new();
    for bin in bins {
        let Some(prefix) = bin
            .as_ref()
            .parent()
            .filter(|_| bin.as_ref().join("python3").exists())
        else {
            continue;
        };
        for version in prefix
            .join("lib")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
        {
            let folder = version.path().join("site-packages");
            folders.extend(folder.is_dir().then_some(folder));
        }
    }
    folders
}

/// Package names are compared without regard to letter case or the kind of dash.
fn plain(text: &str) -> String {
    text.to_lowercase().replace('-', "_")
}

/// A version's leading numbers, so that `2.10` comes after `2.9`, and `2` equals `2.0.0`.
fn numbers(version: &str) -> [u64; 3] {
    let mut parts = version
        .split(['.', '-', '+'])
        .map_while(|part| part.parse().ok());
    [(); 3].map(|()| parts.next().unwrap_or(0))
}
