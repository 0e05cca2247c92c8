//! `go test`, offline, on the test's own package.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::{Pick, Plan, Planned, Printed, Request, Tests, not_installed, words};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::output::pattern;
use crate::prove::scratch::Layout;
use crate::prove::source::Source;
use crate::sys::repo_path::parent;

pub fn module<'a>(layout: &Layout, path: &'a str) -> Option<&'a str> {
    layout.folders_with(path, &["go.mod"]).first().copied()
}

pub fn plan(request: &Request) -> Planned {
    let Request { layout, tests, .. } = *request;
    let misplaced = |why| Reading::Unbuilt(Blame::Test, format!("{} {why}", tests.path));
    let module = module(layout, &tests.path).ok_or_else(|| misplaced("is in no Go module"))?;
    let mut tools = Tools::default();
    if !equip(request, &mut tools) {
        return Err(not_installed("go"));
    }
    let mut run: Vec<String> = words("go test -json -vet=off -count=1").collect();
    if tests.pick == Pick::Suite {
        run.push("./...".to_owned());
        let build = Some(words("go test -vet=off -run=^$ ./...").collect());
        return Ok(Plan {
            cwd: module.to_owned(),
            build,
            run,
            tools,
        });
    }
    if !tests.path.ends_with("_test.go") {
        return Err(misplaced("must end in _test.go for Go to run it"));
    }
    // Go runs a package, so a file's tests are picked by name.
    let mut names = tests.names().to_vec();
    if names.is_empty() {
        let text = layout.text(&tests.path).ok().flatten().unwrap_or_default();
        names.extend(
            Source::parse(&tests.path, &text)
                .iter()
                .flat_map(Source::test_names),
        );
    }
    let bare = names
        .iter()
        .map(|name| regex::escape(name.rsplit('.').next().unwrap_or(name)));
    run.push(format!("-run=^({})$", bare.collect::<Vec<_>>().join("|")));
    let build = Some(words("go test -vet=off -c -o /dev/null").collect());
    Ok(Plan {
        cwd: parent(&tests.path).to_owned(),
        build,
        run,
        tools,
    })
}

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

pub fn read(printed: &Printed, tests: &Tests) -> Reading {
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
    printed.with_crash(cases, || {
        events.iter().map(|event| event.output.as_str()).collect()
    })
}

fn build_failure(printed: &Printed, tests: &Tests) -> Reading {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^\S.*?\.go:\d+|^found packages .*"));
    let output = printed.all();
    let blames: Vec<Blame> = PLACE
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
