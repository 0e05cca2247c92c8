//! `go test`, offline, on the test's own package.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use lazy_regex::regex;
use serde::Deserialize;

use super::{
    Chosen, Pick, Plan, Planned, Printed, Request, Runner, Subject, TestRunner, Tests,
    has_extension, not_installed, words,
};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::scratch::Layout;
use crate::prove::source;
use crate::sys::repo_path::parent;

#[derive(Debug)]
struct Go;

pub fn is_source(path: &str) -> bool {
    has_extension(path, &["go"])
}

pub fn choose(subject: Subject) -> Result<Chosen> {
    if !is_source(subject.path) {
        return Ok(None);
    }
    // A test outside any module is still Go's, so that its author is told to move it.
    let folder = module(subject.layout, subject.path).or(subject.text.map(|_| ""));
    Ok(folder.map(|folder| (Runner::new(Go), folder.to_owned())))
}

fn module<'a>(layout: &Layout, path: &'a str) -> Option<&'a str> {
    layout.folders_with(path, &["go.mod"]).first().copied()
}

impl TestRunner for Go {
    fn name(&self) -> &str {
        "go test"
    }

    fn compiles(&self) -> bool {
        true
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request { layout, tests, .. } = *request;
        let Some(module) = module(layout, &tests.path) else {
            return Ok(Err(tests.misplaced("is in no Go module")));
        };
        let mut tools = Tools::default();
        if !equip(request, &mut tools) {
            return not_installed("go");
        }
        let mut run: Vec<String> = words("go test -json -vet=off -count=1").collect();
        let (cwd, build) = if tests.pick == Pick::Suite {
            run.push("./...".to_owned());
            (module, "go test -vet=off -exec=true ./...")
        } else if tests.path.ends_with("_test.go") {
            run.push(format!("-run=^({})$", names_pattern(request)?));
            (parent(&tests.path), "go test -vet=off -c -o /dev/null")
        } else {
            return Ok(Err(tests.misplaced("must end in _test.go for Go to run it")));
        };
        Ok(Ok(Plan {
            cwd: cwd.to_owned(),
            build: Some(words(build).collect()),
            run,
            reports: None,
            tools,
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        read(printed, tests)
    }
}

/// The picked tests as alternatives. Go runs a package, so a file's tests are picked by name too.
fn names_pattern(request: &Request) -> Result<String> {
    let Request { layout, tests, .. } = *request;
    let mut names = tests.names().to_vec();
    if names.is_empty() {
        let code = layout.text(&tests.path)?.unwrap_or_default();
        names = source::test_names(&tests.path, &code);
    }
    let bare = names.iter().flat_map(|name| name.rsplit('.').next());
    Ok(bare.map(regex::escape).collect::<Vec<_>>().join("|"))
}

/// Gives a run Go and the downloaded modules. Returns false if Go is not installed.
pub fn equip(request: &Request, tools: &mut Tools) -> bool {
    let Request {
        installed, dirs, ..
    } = *request;
    let answer = on_path("go").and_then(|go| installed.ask(&go, &["env", "GOROOT", "GOMODCACHE"]));
    let Some((root, modules)) = answer.as_deref().and_then(|answer| answer.split_once('\n')) else {
        return false;
    };
    let root = Path::new(root);
    installed.admit(&root.join("bin/go"), tools);
    // Some packagers keep parts of the toolchain elsewhere, behind links.
    tools
        .readable
        .extend([root.to_owned(), root.join("src"), root.join("pkg")]);
    on_path("cc")
        .iter()
        .for_each(|cc| installed.admit(cc, tools));
    if Path::new(modules).is_dir() {
        tools.set("GOMODCACHE", modules);
        tools.readable.push(modules.into());
    }
    tools.set("GOROOT", root);
    // Go's cache is keyed by content, so the sides can share the standard library's build.
    tools.set("GOCACHE", dirs.shared.join("go"));
    tools.set("GOPROXY", "off");
    tools.set("GOFLAGS", "-buildvcs=false");
    true
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

fn read(printed: &Printed, tests: &Tests) -> Reading {
    let events = printed
        .stdout
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok());
    let events: Vec<Event> = events.collect();
    if !printed.succeeded() && events.is_empty() {
        return build_failure(printed, tests);
    }
    let mut outputs: HashMap<(&str, &str), String> = HashMap::new();
    let mut cases = Vec::new();
    for Event {
        action,
        package,
        test,
        output,
    } in &events
    {
        let top = test.split('/').next().unwrap_or_default();
        let said = outputs.entry((package, top)).or_default();
        if !output.starts_with("=== ") {
            said.push_str(output);
        }
        let status = match action.as_str() {
            "pass" => Status::Passed,
            "fail" => Status::Failed,
            _ => continue,
        };
        if !test.is_empty() && top == test {
            let name = if tests.pick == Pick::Suite {
                format!("{package}.{test}")
            } else {
                test.clone()
            };
            cases.push(Case::new(name, status, std::mem::take(said)));
        }
    }
    let output: String = events.iter().map(|event| event.output.as_str()).collect();
    printed.with_crash(cases, &output)
}

fn build_failure(printed: &Printed, tests: &Tests) -> Reading {
    let place = regex!(r"(?m)^\S.*?\.go:\d+|^found packages .*");
    let output = printed.all();
    let blames: Vec<Blame> = place
        .find_iter(&output)
        .map(|place| tests.blame(place.as_str()))
        .collect();
    // Go reports a clash of names in whichever of the two files it reads later.
    let clashes =
        |line: &str| line.contains("other declaration of") && tests.blame(line) == Blame::Test;
    let ours =
        output.lines().any(clashes) || (!blames.is_empty() && !blames.contains(&Blame::Project));
    Reading::Unbuilt(if ours { Blame::Test } else { Blame::Project }, output)
}
