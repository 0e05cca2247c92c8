//! Gradle, offline and without a lasting daemon, on the project that holds the test.

use std::path::PathBuf;

use anyhow::Result;
use lazy_regex::regex;

use super::{REPORTS, class_name, unpacked};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::Reading;
use crate::prove::runner::{
    Pick, Plan, Planned, Printed, Request, TestRunner, Tests, not_installed, text, words,
};
use crate::prove::scratch::Layout;
use crate::sys::paths;
use crate::sys::repo_path::join;

const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
pub const MANIFESTS: [&str; 4] = ["build.gradle", "build.gradle.kts", SETTINGS[0], SETTINGS[1]];

#[derive(Debug)]
pub struct Gradle;

impl TestRunner for Gradle {
    fn name(&self) -> &str {
        "gradle"
    }

    fn compiles(&self) -> bool {
        true
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request {
            layout,
            tests,
            installed,
            ..
        } = *request;
        let root = root(layout, &tests.path);
        let mut tools = Tools::default();
        if !super::equip(request, &mut tools) {
            return not_installed("java");
        }
        let Some(gradle) = wrapped(layout, root)?.or_else(|| on_path("gradle")) else {
            return not_installed("gradle");
        };
        installed.admit(&gradle, &mut tools);
        lend_caches(request, &mut tools);

        let mut build = vec![text(&gradle)];
        build.extend(words("--offline --no-daemon --no-build-cache --quiet"));
        build.push("-Pkotlin.compiler.execution.strategy=in-process".to_owned());
        let mut run = build.clone();
        let mut cwd = root;
        if tests.pick == Pick::Suite {
            build.push("testClasses".to_owned());
            run.extend(words("--continue cleanTest test"));
        } else {
            let source_set = regex!(r"^(?:(.*)/)??src/(test|\w+Test)/").captures(&tests.path);
            let task = source_set.as_ref().map_or("test", |found| &found[2]);
            // Started in a project's folder, Gradle runs that project's tasks.
            cwd = match &source_set {
                Some(found) => found.get(1).map_or("", |folder| folder.as_str()),
                None => project(layout, &tests.path),
            };
            let scope = if cwd == root { ":" } else { "" };
            build.push(format!("{scope}{task}Classes"));
            // Cleaned first, or a second run would be skipped as up to date.
            let capitalised = task[..1].to_uppercase() + &task[1..];
            run.extend([
                format!("{scope}clean{capitalised}"),
                format!("{scope}{task}"),
            ]);
            run.extend(filters(&class_name(request)?, tests));
        }
        Ok(Ok(Plan {
            cwd: cwd.to_owned(),
            build: Some(build),
            run,
            reports: Some(REPORTS),
            tools,
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        super::read(printed, tests)
    }
}

/// Options that pick methods of `class`, and of the classes nested in it.
fn filters(class: &str, tests: &Tests) -> Vec<String> {
    let mut patterns = Vec::new();
    for name in tests.names() {
        patterns.extend([format!("{class}.{name}"), format!("{class}$*.{name}")]);
    }
    if patterns.is_empty() {
        patterns.extend([class.to_owned(), format!("{class}$*")]);
    }
    patterns.iter().map(|p| format!("--tests={p}")).collect()
}

fn project<'a>(layout: &Layout, path: &'a str) -> &'a str {
    let folders = layout.folders_with(path, &MANIFESTS);
    folders.first().copied().unwrap_or_default()
}

/// The folder of the build that `path` is part of.
pub fn root<'a>(layout: &Layout, path: &'a str) -> &'a str {
    let folders = layout.folders_with(path, &SETTINGS);
    folders.first().copied().unwrap_or(project(layout, path))
}

fn user_home() -> Option<PathBuf> {
    paths::from_env("GRADLE_USER_HOME").or_else(|| Some(paths::home()?.join(".gradle")))
}

/// The version of Gradle that the project's wrapper names, if it has been downloaded.
fn wrapped(layout: &Layout, root: &str) -> Result<Option<PathBuf>> {
    let properties = layout.text(&join(root, "gradle/wrapper/gradle-wrapper.properties"))?;
    let properties = properties.unwrap_or_default();
    let name = regex!(r"(?m)^distributionUrl.*/(gradle-[\w.-]+)\.zip").captures(&properties);
    let (Some(name), Some(home)) = (name, user_home()) else {
        return Ok(None);
    };
    let downloads = home.join("wrapper/dists").join(&name[1]);
    Ok(unpacked(&downloads, "bin/gradle", 2))
}

/// Gives Gradle a home of its own, and the user's downloads to read. The rest of the user's Gradle
/// home can hold passwords.
pub fn lend_caches(request: &Request, tools: &mut Tools) {
    tools.set("GRADLE_USER_HOME", request.dirs.tmp.join("gradle"));
    let caches = user_home().unwrap_or_default().join("caches");
    if caches.join("modules-2").is_dir() {
        tools.readable.push(caches.join("modules-2"));
        tools.set("GRADLE_RO_DEP_CACHE", caches);
    }
}
