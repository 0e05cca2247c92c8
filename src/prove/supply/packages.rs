//! The JavaScript packages of a project, and which of them must be built before a test can import
//! them. One is built only once a test has asked for it, since most runners read the sources.

use std::rc::Rc;

use anyhow::Result;
use serde_json::Value;

use super::builds::Build;
use super::ignored::Ignored;
use super::is_within;
use crate::prove::runner::Tests;
use crate::prove::scratch::Layout;
use crate::prove::workbench::Workbench;
use crate::syntax::{FileKind, file_kind};
use crate::sys::repo_path::{file_name, join, parent};
use crate::sys::text::fingerprint;

#[derive(Debug)]
pub struct Package {
    pub folder: String,
    pub name: String,
    pub manifest: Value,
    /// The untracked files and folders that its entry points lie in.
    outputs: Vec<String>,
    /// The folder and the command that write those: its own, or else the whole workspace's.
    builder: Option<(String, String)>,
}

impl Package {
    fn read(layout: &Layout, path: &str, text: &str) -> Option<Self> {
        let manifest: Value = serde_json::from_str(text).ok()?;
        let folder = parent(path);
        let mut entries = Vec::new();
        for key in ["main", "module", "exports", "bin"] {
            strings_in(&manifest[key], &mut entries);
        }
        let mut outputs = Vec::new();
        for entry in entries {
            let top = entry.trim_start_matches("./").split('/').next()?;
            let output = join(folder, top);
            let is_tracked = layout.has(&output)
                || layout.has(&format!("{output}.js"))
                || layout.has_folder(output.as_bytes());
            if !is_tracked
                && !top.contains('*')
                && !matches!(top, "" | "." | "..")
                && !outputs.contains(&output)
            {
                outputs.push(output);
            }
        }
        Some(Self {
            folder: folder.to_owned(),
            name: manifest["name"].as_str().unwrap_or_default().to_owned(),
            manifest,
            outputs,
            builder: None,
        })
    }

    /// The version of `name` that it asks for, if it depends on it.
    pub fn asks_for(&self, name: &str) -> Option<&str> {
        let mut lists = ["dependencies", "devDependencies", "peerDependencies"].into_iter();
        lists.find_map(|list| self.manifest[list][name].as_str())
    }

    /// The first of these scripts that it has, as a command with its `pre` and `post` scripts.
    pub fn script(&self, names: &[&str]) -> Option<String> {
        let scripts = &self.manifest["scripts"];
        let name = names.iter().find(|name| scripts[**name].is_string())?;
        let mut steps = Vec::new();
        for prefix in ["pre", "", "post"] {
            let step = scripts[format!("{prefix}{name}")].as_str();
            steps.extend(step.map(|step| format!("({step}\n)")));
        }
        Some(steps.join(" && "))
    }

    fn own_builder(&self) -> Option<(String, String)> {
        let command = self.script(&["build", "compile", "prepare", "prepack"])?;
        Some((self.folder.clone(), command))
    }

    fn build(&self) -> Option<Build> {
        let (folder, command) = self.builder.clone()?;
        Some(Build {
            manifest: join(&folder, "package.json"),
            outputs: self.outputs.clone(),
            folder,
            command,
        })
    }

    /// Returns true if `text`, from a test at `test_path`, names the package's build output.
    fn is_named_in(&self, text: &str, test_path: &str) -> bool {
        let mut outputs = self.outputs.iter();
        outputs.any(|output| {
            let top = file_name(output);
            let from_inside =
                is_within(test_path, &self.folder) && text.contains(&format!("./{top}"));
            from_inside
                || text.contains(&format!("/{output}"))
                || text.contains(&format!("{}/{top}", self.name))
        })
    }

    fn is_quoted_in(&self, text: &str) -> bool {
        let name = &self.name;
        let forms = [
            format!("'{name}'"),
            format!("\"{name}\""),
            format!("'{name}/"),
            format!("\"{name}/"),
        ];
        !name.is_empty() && forms.iter().any(|form| text.contains(form))
    }
}

fn strings_in<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings_in(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| strings_in(field, found)),
        _ => {}
    }
}

/// Every package that `layout` holds.
pub fn all(workbench: &mut Workbench, layout: &Layout) -> Result<Rc<Vec<Package>>> {
    let (mut paths, mut parts) = (Vec::new(), Vec::new());
    for path in layout.paths() {
        if file_name(path) == "package.json"
            && !path.contains("node_modules/")
            && let Some(item) = layout.get(path).filter(|item| item.is_tracked())
        {
            paths.push(path.to_owned());
            parts.extend([path, &item.id]);
        }
    }
    let key = fingerprint(&parts);
    if let Some(known) = workbench.supply.packages.get(&key) {
        return Ok(known.clone());
    }
    let mut packages = Vec::new();
    for (path, text) in paths.iter().zip(layout.texts(&paths)?) {
        packages.extend(Package::read(layout, path, &text));
    }
    let root = packages.iter().find(|package| package.folder.is_empty());
    let whole = root.and_then(Package::own_builder);
    for package in &mut packages {
        package.builder = package.own_builder().or_else(|| whole.clone());
    }
    let packages = Rc::new(packages);
    workbench.supply.packages.insert(key, packages.clone());
    Ok(packages)
}

/// Adds the builds that tests have asked for to `builds`, each after those that it needs. Returns
/// the checkout's output that is out of date, which the copy must not get.
pub fn plan(
    workbench: &mut Workbench,
    layout: &Layout,
    ignored: &Ignored,
    tests: &Tests,
    builds: &mut Vec<Build>,
) -> Result<Vec<String>> {
    let packages = all(workbench, layout)?;
    let mut unbuilt = Vec::new();
    for package in packages
        .iter()
        .filter(|package| !package.outputs.is_empty())
    {
        let is_output = |path: &str| package.outputs.iter().any(|output| is_within(path, output));
        let files = ignored.files.iter().filter(|file| is_output(&file.path));
        let written = files.map(|file| file.written).max();
        let mut sources = Vec::new();
        for path in layout
            .paths()
            .filter(|path| is_within(path, &package.folder))
        {
            if matches!(file_kind(path), FileKind::Source | FileKind::Other) {
                sources.push(path.to_owned());
            }
        }
        match written {
            Some(written)
                if !workbench.is_outdated(layout, &sources)?
                    && !workbench.is_any_newer(&sources, written) => {}
            // With no way to build it, the output that there is must do.
            Some(_) if package.build().is_none() => {
                if workbench.settings.build.is_none()
                    && workbench.supply.wanted.contains(&package.folder)
                {
                    workbench
                        .supply
                        .stale
                        .extend(package.outputs.iter().cloned());
                } else {
                    unbuilt.push(package);
                }
            }
            _ => unbuilt.push(package),
        }
    }
    if !unbuilt.is_empty() && workbench.settings.build.is_none() {
        // A test that starts the output in another process may not pass on its error.
        let test = layout.text(&tests.path)?.unwrap_or_default();
        let mut started = Vec::new();
        for package in &unbuilt {
            if package.is_named_in(&test, &tests.path) && package.build().is_some() {
                workbench.supply.wanted.insert(package.folder.clone());
            }
            if workbench.supply.wanted.contains(&package.folder) {
                add_build(package, &unbuilt, &mut started, builds);
            }
        }
    }
    Ok(unbuilt
        .iter()
        .flat_map(|package| package.outputs.clone())
        .collect())
}

/// Adds the package's build after those of the unbuilt packages that it depends on.
fn add_build<'a>(
    package: &'a Package,
    unbuilt: &[&'a Package],
    started: &mut Vec<&'a str>,
    builds: &mut Vec<Build>,
) {
    if started.contains(&package.folder.as_str()) {
        return;
    }
    started.push(&package.folder);
    for other in unbuilt
        .iter()
        .filter(|other| package.asks_for(&other.name).is_some())
    {
        add_build(other, unbuilt, started, builds);
    }
    if let Some(build) = package.build() {
        build.add_to(builds);
    }
}

/// Marks the packages that a failure's output names, and whose output `layout` lacks, as wanted.
/// Returns true if any was not wanted already.
pub fn want_those_named(
    workbench: &mut Workbench,
    layout: &Layout,
    tests: &Tests,
    output: &str,
) -> Result<bool> {
    let mut learnt = false;
    for package in all(workbench, layout)?.iter() {
        let is_there = |path: &String| layout.has(path) || layout.has_folder(path.as_bytes());
        // Jest names only the import that failed, which may be of the package's own folder.
        let imports_own = is_within(&tests.path, &package.folder)
            && lazy_regex::regex_is_match!(r#"['"](\.\./)*\.\./?['"]"#, output);
        if !package.outputs.iter().all(is_there)
            && (package.is_quoted_in(output)
                || package.is_named_in(output, &tests.path)
                || imports_own)
        {
            learnt |= workbench.supply.wanted.insert(package.folder.clone());
        }
    }
    Ok(learnt)
}
