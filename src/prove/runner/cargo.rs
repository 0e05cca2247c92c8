//! `cargo test`, offline, with a target folder for each side.

use std::path::Path;

use anyhow::Result;
use lazy_regex::regex;

use super::cargo_manifest::{MANIFEST, Package, workspace};
use super::{
    Chosen, Pick, Plan, Planned, Printed, Request, Runner, Subject, TestRunner, Tests,
    has_extension, not_installed, words,
};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::scratch::Item;
use crate::sys::repo_path::join;
use crate::sys::{fs, paths};

const MAX_CONFIG: usize = 1 << 20;

#[derive(Debug)]
struct Cargo;

pub fn is_source(path: &str) -> bool {
    has_extension(path, &["rs"])
}

pub fn choose(subject: Subject) -> Result<Chosen> {
    if !is_source(subject.path) {
        return Ok(None);
    }
    // A test outside any package is still cargo's, so that its author is told to move it.
    let folder = workspace(subject.layout, subject.path)?.or(subject.text.map(|_| ""));
    Ok(folder.map(|folder| (Runner::new(Cargo), folder.to_owned())))
}

impl TestRunner for Cargo {
    fn name(&self) -> &str {
        "cargo test"
    }

    fn compiles(&self) -> bool {
        true
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request { layout, tests, .. } = *request;
        let Some(package) = Package::around(layout, &tests.path)? else {
            return Ok(Err(tests.misplaced("is in no Cargo package")));
        };
        let mut run: Vec<String> = words("cargo test --offline --no-fail-fast").collect();
        let mut cwd = package.folder;
        if tests.pick == Pick::Suite {
            cwd = workspace(layout, &tests.path)?.unwrap_or(cwd);
            run.push("--workspace".to_owned());
        } else {
            match targets(&package, tests) {
                Ok(targets) => run.extend(targets),
                Err(why) => return Ok(Err(tests.misplaced(why))),
            }
            let features = package.features_needed();
            run.extend(features.iter().map(|name| format!("--features={name}")));
        }
        let mut tools = Tools::default();
        if !equip(request, &mut tools) {
            return not_installed("cargo");
        }
        let build = Some(run.iter().cloned().chain(words("--no-run")).collect());
        run.push("--".to_owned());
        for name in tests.names() {
            run.push(name.trim_start_matches('-').to_owned());
        }
        if let Pick::Module(module) = tests.pick {
            run.push(format!("{module}::"));
        }
        Ok(Ok(Plan {
            cwd: cwd.to_owned(),
            build,
            run,
            reports: None,
            tools,
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        read(printed, tests)
    }
}

/// The options for the fewest targets that must be built to reach the test's file.
fn targets(package: &Package, tests: &Tests) -> Result<Vec<String>, &'static str> {
    if package.is_virtual() {
        return Err("belongs to no member of the workspace; put it inside the crate it tests");
    }
    if let Some(name) = package.holding_test() {
        return Ok(vec![format!("--test={name}")]);
    }
    let library = package.library();
    let options = match package.file.split('/').collect::<Vec<_>>()[..] {
        _ if library == Some(package.file) => "--lib",
        ["src", "main.rs"] | ["src", "bin", ..] => "--bins",
        ["src", ..] if library.is_none() => "--bins",
        ["src", ..] if package.has("src/main.rs") => "--lib --bins",
        ["src", ..] => "--lib",
        _ if tests.pick == Pick::File => {
            return Err(
                "is not where cargo looks for tests; put it directly in the crate's tests/",
            );
        }
        _ => "--tests",
    };
    Ok(words(options).collect())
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

fn read(printed: &Printed, tests: &Tests) -> Reading {
    let result = regex!(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED)");
    let line_number = regex!(r" \(line \d+\)");
    let Printed { stdout, stderr, .. } = printed;
    if !printed.succeeded() && !stdout.contains("running ") {
        return build_failure(stderr, tests);
    }
    let mut cases = Vec::new();
    for found in result.captures_iter(stdout) {
        let name = &found[1];
        let asked = |wanted: &String| name == wanted || name.ends_with(&format!("::{wanted}"));
        if !tests.names().is_empty() && !tests.names().iter().any(asked) {
            continue;
        }
        // A doc test's name holds its line, which an edit above it would change.
        let steady = line_number.replace(name, "");
        cases.push(match &found[2] {
            "ok" => Case::new(steady, Status::Passed, ""),
            _ => Case::new(steady, Status::Failed, captured_output(stdout, name)),
        });
    }
    if stdout.contains("test result: FAILED") && !tests.names().is_empty() && !cases.is_empty() {
        return Reading::Ran(cases);
    }
    let after_build = stderr
        .split_once("Running ")
        .map_or(&**stderr, |(_, rest)| rest);
    printed.with_crash(cases, &format!("{stdout}\n{after_build}"))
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
    let start = regex!(r"(?m)^(error|warning)\b");
    let place = regex!(r"(?m)^ *--> (.+):(\d+):\d+$");
    let starts: Vec<usize> = start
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
        .filter_map(|error| place.captures(error))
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
