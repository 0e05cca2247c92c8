//! `cargo test`, offline, with a target folder for each side.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{Pick, Plan, Planned, Printed, Request, Tests, not_installed, words};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::output::pattern;
use crate::prove::scratch::{Item, Layout};
use crate::sys::repo_path::{join, parent};
use crate::sys::{fs, paths};

const MANIFEST: &str = "Cargo.toml";
const MAX_CONFIG: usize = 1 << 20;

/// The workspace that `path` is in, else its package.
pub fn workspace<'a>(layout: &Layout, path: &'a str) -> Result<Option<&'a str>> {
    let folders = layout.folders_with(path, &[MANIFEST]);
    for dir in &folders {
        if layout
            .text(&join(dir, MANIFEST))?
            .is_some_and(|text| text.contains("[workspace"))
        {
            return Ok(Some(dir));
        }
    }
    Ok(folders.first().copied())
}

fn manifest(layout: &Layout, package: &str) -> Result<toml::Table> {
    let text = layout.text(&join(package, MANIFEST))?.unwrap_or_default();
    Ok(text.parse().unwrap_or_default())
}

/// The name and path of each `[[test]]` that gives a path.
fn declared_tests(manifest: &toml::Table) -> impl Iterator<Item = (&str, &str)> {
    let list = manifest.get("test").and_then(|list| list.as_array());
    list.into_iter()
        .flatten()
        .filter_map(|target| Some((target.get("name")?.as_str()?, target.get("path")?.as_str()?)))
}

/// The name of the test target whose root is the file at `path` in the package.
fn own_target<'a>(manifest: &'a toml::Table, path: &'a str) -> Option<&'a str> {
    if let Some((name, _)) = declared_tests(manifest).find(|(_, root)| *root == path) {
        return Some(name);
    }
    let file = path.strip_prefix("tests/")?;
    let name = file.strip_suffix("/main.rs").or(file.strip_suffix(".rs"))?;
    let automatic = manifest
        .get("package")
        .and_then(|package| package.get("autotests")?.as_bool());
    let list = manifest.get("test").and_then(|list| list.as_array());
    let named = list
        .into_iter()
        .flatten()
        .any(|target| target.get("name").and_then(|n| n.as_str()) == Some(name));
    (!name.contains('/') && (automatic != Some(false) || named)).then_some(name)
}

/// `tests/DIR/main.rs` for a path in `tests/DIR/`.
fn folder_root(path: &str) -> Option<String> {
    let (folder, _) = path.strip_prefix("tests/")?.split_once('/')?;
    Some(format!("tests/{folder}/main.rs"))
}

/// The file that must declare a new one at `path` as its module, unless that is a target itself.
pub fn crate_root(layout: &Layout, path: &str) -> Result<Option<String>> {
    let Some(&package) = layout.folders_with(path, &[MANIFEST]).first() else {
        return Ok(None);
    };
    let manifest = manifest(layout, package)?;
    let inner = path.strip_prefix(&join(package, "")).unwrap_or(path);
    if own_target(&manifest, inner).is_some() {
        return Ok(None);
    }
    let main = folder_root(inner);
    let library = manifest
        .get("lib")
        .and_then(|lib| lib.get("path")?.as_str());
    let root = library
        .into_iter()
        .chain(["src/lib.rs", "src/main.rs"])
        .chain(main.as_deref())
        .chain(declared_tests(&manifest).map(|(_, root)| root))
        .filter(|root| inner.starts_with(&join(parent(root), "")))
        .map(|root| join(package, root))
        .find(|root| layout.has(root));
    Ok(root)
}

pub fn plan(request: &Request) -> Result<Planned> {
    let Request { layout, tests, .. } = *request;
    let misplaced = |why: &str| {
        Ok(Err(Reading::Unbuilt(
            Blame::Test,
            format!("{} {why}", tests.path),
        )))
    };
    let Some(&package) = layout.folders_with(&tests.path, &[MANIFEST]).first() else {
        return misplaced("is in no Cargo package");
    };
    let mut run: Vec<String> = words("cargo test --offline --no-fail-fast").collect();
    let mut cwd = package;
    if tests.pick == Pick::Suite {
        cwd = workspace(layout, &tests.path)?.unwrap_or(package);
        run.push("--workspace".to_owned());
    } else {
        let manifest = manifest(layout, package)?;
        if manifest.contains_key("workspace") && !manifest.contains_key("package") {
            return misplaced(
                "belongs to no member of the workspace; put it inside the crate it tests",
            );
        }
        let inner = tests.path_from(package);
        let Some(targets) = targets(
            &inner[2..],
            &manifest,
            |path| layout.has(&join(package, path)),
            tests,
        ) else {
            return misplaced(
                "is not where cargo looks for tests; put it directly in the crate's tests/",
            );
        };
        run.extend(targets);
    }
    let mut tools = Tools::default();
    if !equip(request, &mut tools) {
        return Ok(Err(not_installed("cargo")));
    }
    let build = Some(run.iter().cloned().chain(words("--no-run")).collect());
    run.push("--".to_owned());
    run.extend(
        tests
            .names()
            .iter()
            .map(|name| name.trim_start_matches('-').to_owned()),
    );
    if let Pick::Module(module) = tests.pick {
        run.push(format!("{module}::"));
    }
    Ok(Ok(Plan {
        cwd: cwd.to_owned(),
        build,
        run,
        tools,
    }))
}

/// The fewest targets that must be built to reach the file at `path` in the package.
fn targets(
    path: &str,
    manifest: &toml::Table,
    has: impl Fn(&str) -> bool,
    tests: &Tests,
) -> Option<Vec<String>> {
    let main = folder_root(path).filter(|main| has(main));
    if let Some(name) =
        own_target(manifest, path).or_else(|| own_target(manifest, main.as_deref()?))
    {
        return Some(vec![format!("--test={name}")]);
    }
    let has_library = has("src/lib.rs") || manifest.contains_key("lib");
    match path.split('/').collect::<Vec<_>>()[..] {
        ["src", "main.rs"] | ["src", "bin", ..] => Some(words("--bins").collect()),
        ["src", ..] if has_library && (!has("src/main.rs") || path == "src/lib.rs") => {
            Some(words("--lib").collect())
        }
        ["src", ..] => Some(
            words(if has_library {
                "--lib --bins"
            } else {
                "--bins"
            })
            .collect(),
        ),
        _ if tests.pick == Pick::File => None,
        _ => Some(words("--tests").collect()),
    }
}

/// Gives a run cargo, the downloaded crates, and a Cargo home without the user's tokens.
pub fn equip(request: &Request, tools: &mut Tools) -> bool {
    let Request {
        installed,
        dirs,
        layout,
        tests,
    } = *request;
    let Some(cargo) = on_path("cargo") else {
        return false;
    };
    let home = |variable, name: &str| {
        let beside_cargo = cargo.ancestors().nth(3).map(|dir| dir.join(name));
        let usual = [paths::home().map(|home| home.join(name)), beside_cargo];
        paths::from_env(variable).or_else(|| usual.into_iter().flatten().find(|dir| dir.is_dir()))
    };
    if let Some(rustup) = home("RUSTUP_HOME", ".rustup") {
        tools.set("RUSTUP_HOME", &rustup);
        tools.readable.push(rustup);
    }
    for program in ["cargo", "rustc", "rustdoc", "cc"]
        .into_iter()
        .filter_map(on_path)
    {
        installed.admit(&program, tools);
    }
    if let Some(real) = home("CARGO_HOME", ".cargo") {
        for cache in ["registry", "git"]
            .into_iter()
            .filter(|name| real.join(name).is_dir())
        {
            tools
                .helpers
                .put(&format!("cargo/{cache}"), Item::link(&real.join(cache)));
            tools.readable.push(real.join(cache));
        }
        tools
            .helpers
            .put("cargo/config.toml", Item::file(source_settings(&real)));
    }
    // A library's lock file is often ignored, and names the versions that were downloaded.
    for dir in layout.folders_with(&tests.path, &[MANIFEST]) {
        let path = join(dir, "Cargo.lock");
        if let Some(lock) = request.untracked_text(&path) {
            tools.borrowed.put(&path, Item::file(lock));
        }
    }
    tools.inherit(&["RUSTUP_TOOLCHAIN"]);
    tools.set("CARGO_HOME", dirs.tmp.join("cargo"));
    tools.set("CARGO_TARGET_DIR", dirs.cache.join("target"));
    tools.set("CARGO_BUILD_BUILD_DIR", dirs.cache.join("target"));
    tools.set("CARGO_NET_OFFLINE", "true");
    tools.set("RUSTUP_AUTO_INSTALL", "0");
    // A compiler cache such as sccache needs its server, which is out of reach.
    tools.set("RUSTC_WRAPPER", "");
    true
}

/// The part of the user's configuration that says where crates came from, and so where they are.
fn source_settings(cargo_home: &Path) -> String {
    let read = |name| fs::read_text(&cargo_home.join(name), MAX_CONFIG).ok();
    let text = read("config.toml")
        .or_else(|| read("config"))
        .unwrap_or_default();
    let mut config: toml::Table = text.parse().unwrap_or_default();
    config.retain(|key, _| matches!(key, "source" | "registries"));
    let registries = config
        .get_mut("registries")
        .and_then(|all| all.as_table_mut());
    for registry in registries
        .into_iter()
        .flat_map(|all| all.iter_mut())
        .filter_map(|(_, r)| r.as_table_mut())
    {
        registry.retain(|key, _| key == "index");
    }
    config.to_string()
}

pub fn read(printed: &Printed, tests: &Tests) -> Reading {
    static RESULT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED)"));
    static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r" \(line \d+\)"));
    let Printed { stdout, stderr, .. } = printed;
    if !printed.succeeded() && !stdout.contains("running ") {
        return build_failure(stderr, tests);
    }
    let case = |found: regex::Captures| {
        let name = &found[1];
        let asked = |wanted: &String| name == wanted || name.ends_with(&format!("::{wanted}"));
        if !tests.names().is_empty() && !tests.names().iter().any(asked) {
            return None;
        }
        // A doc test's name holds its line, which an edit above it would change.
        let steady = LINE_NUMBER.replace(name, "");
        Some(match &found[2] {
            "ok" => Case::new(steady, Status::Passed, ""),
            _ => Case::new(steady, Status::Failed, captured_output(stdout, name)),
        })
    };
    let cases: Vec<Case> = RESULT.captures_iter(stdout).filter_map(case).collect();
    if stdout.contains("test result: FAILED") && !tests.names().is_empty() && !cases.is_empty() {
        return Reading::Ran(cases);
    }
    let after_build = stderr
        .split_once("Running ")
        .map_or(&**stderr, |(_, rest)| rest);
    printed.with_crash(cases, || format!("{stdout}\n{after_build}"))
}

fn captured_output<'a>(stdout: &'a str, name: &str) -> &'a str {
    let section = stdout
        .split_once(&format!("---- {name} stdout ----\n"))
        .map_or("", |(_, rest)| rest);
    let end = ["\n---- ", "\nfailures:\n"]
        .iter()
        .filter_map(|mark| section.find(mark))
        .min();
    section[..end.unwrap_or(section.len())].trim()
}

/// The errors without the warnings. The test is to blame if every error is in its own lines.
fn build_failure(stderr: &str, tests: &Tests) -> Reading {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(error|warning)\b"));
    static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *--> (.+):(\d+):\d+$"));
    let starts: Vec<usize> = START
        .find_iter(stderr)
        .map(|found| found.start())
        .chain([stderr.len()])
        .collect();
    let messages = starts.windows(2).map(|ends| &stderr[ends[0]..ends[1]]);
    let errors: Vec<&str> = messages
        .filter(|message| message.starts_with("error"))
        .collect();
    let in_test = |place: regex::Captures| {
        Path::new(&tests.path).ends_with(&place[1])
            && place[2]
                .parse()
                .is_ok_and(|line: usize| line >= tests.own_from())
    };
    let places: Vec<bool> = errors
        .iter()
        .filter_map(|error| PLACE.captures(error))
        .map(in_test)
        .collect();
    let misplaced = stderr.contains("no test target named");
    let ours = misplaced || (!places.is_empty() && places.iter().all(|&inside| inside));
    let blame = if ours { Blame::Test } else { Blame::Project };
    Reading::Unbuilt(
        blame,
        if errors.is_empty() {
            stderr.to_owned()
        } else {
            errors.concat()
        },
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_users_tokens_stay_behind_and_their_mirror_comes_along() {
        let home = tempfile::tempdir().unwrap();
        let config = "[registry]\ntoken = 'hush'\n[registries.own]\nindex = 'sparse+x'\ntoken = 'hush'\n\
                      [source.crates-io]\nreplace-with = 'own'\n[env]\nKEY = 'hush'\n";
        std::fs::write(home.path().join("config.toml"), config).unwrap();
        let kept = super::source_settings(home.path());
        assert!(
            kept.contains("replace-with") && kept.contains("sparse+x") && !kept.contains("hush")
        );
    }
}
