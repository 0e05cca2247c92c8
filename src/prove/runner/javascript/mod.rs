//! Chooses among JavaScript's runners: by what the test imports, then by the package's test
//! script, then by what the package depends on.

mod ava;
mod jest;
mod mocha;
mod node;
mod script;
mod vitest;

use anyhow::Result;
use lazy_regex::regex;
use serde_json::Value;

use super::{
    Chosen, Plan, Planned, Request, Runner, Subject, has_extension, node_modules, not_installed,
    text,
};
use crate::prove::installed::Tools;
use crate::prove::outcome::Reading;
use crate::prove::scratch::Layout;
use crate::sys::repo_path::join;
use script::Call;

const MANIFEST: &str = "package.json";
const TYPESCRIPT: [&str; 4] = ["ts", "mts", "cts", "tsx"];
const NODE_TEST: &str = "node:test";
/// A file that needs no runner, and answers by its exit status.
const PLAIN: &str = "node";
/// The runners that a package can depend on, the likelier to be its own first.
const PACKAGES: [&str; 4] = ["vitest", "jest", "mocha", "ava"];

pub fn is_source(path: &str) -> bool {
    has_extension(path, &["js", "mjs", "cjs", "jsx", "vue", "svelte"])
        || has_extension(path, &TYPESCRIPT)
}

pub fn choose(subject: Subject) -> Result<Chosen> {
    if !is_source(subject.path) {
        return Ok(None);
    }
    let imported = subject.text.and_then(imported_runner);
    let call = find_call(subject, imported)?;
    let declares_tests = subject.text.is_none_or(|text| {
        regex!(r"\b(describe|it|test|suite|specify)\b[\w.]*\s*\(").is_match(text)
    });
    let folder = call.folder.clone();
    let runner = match call.tool {
        "vitest" => Runner::new(vitest::Vitest(call)),
        "jest" => Runner::new(jest::Jest(call)),
        "mocha" if declares_tests => Runner::new(mocha::Mocha(call)),
        "ava" if imported.is_some() || subject.text.is_none() => Runner::new(ava::Ava(call)),
        NODE_TEST if imported.is_some() || subject.text.is_none() => Runner::new(node::Test(call)),
        _ => Runner::new(node::Plain(call)),
    };
    Ok(Some((runner, folder)))
}

fn imported_runner(code: &str) -> Option<&'static str> {
    let import = regex!(
        r#"(?:from|import|require)[\s(]*['"](node:test|vitest|@jest/globals|mocha|ava|tape|tap|uvu)['"]"#
    );
    Some(match &import.captures(code)?[1] {
        NODE_TEST => NODE_TEST,
        "@jest/globals" => "jest",
        name => PACKAGES.into_iter().find(|p| *p == name).unwrap_or(PLAIN),
    })
}

/// How the nearest package that says so starts its tests. Only calls of `imported` count, if the
/// test imports a runner.
fn find_call(subject: Subject, imported: Option<&'static str>) -> Result<Call> {
    let Subject { layout, path, .. } = subject;
    let folders = layout.folders_with(path, &[MANIFEST]);
    let mut scripted = None;
    for &folder in &folders {
        let manifest = layout.text(&join(folder, MANIFEST))?.unwrap_or_default();
        let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
        let mut calls = script::calls(&manifest["scripts"], folder);
        // Stable, so that calls which name no folder keep the script's order.
        calls.sort_by_key(|call| !call.names_folder_of(path));
        for tool in PACKAGES {
            if sets_up(tool, &manifest, layout, folder) {
                calls.push(Call::bare(tool, scripted.unwrap_or(folder)));
            }
        }
        calls.retain(|call| imported.is_none_or(|tool| tool == call.tool));
        if !calls.is_empty() {
            return Ok(calls.remove(0));
        }
        let script = manifest["scripts"]["test"].as_str();
        if script.is_some_and(|script| !script.contains("no test specified")) {
            scripted = scripted.or(Some(folder));
        }
    }
    let unnamed = if scripted.is_some() { PLAIN } else { NODE_TEST };
    let folder = scripted.or(folders.first().copied()).unwrap_or_default();
    Ok(Call::bare(imported.unwrap_or(unnamed), folder))
}

/// Whether the package in `folder` depends on `tool`, or has settings for it.
fn sets_up(tool: &str, manifest: &Value, layout: &Layout, folder: &str) -> bool {
    let tables = [
        manifest,
        &manifest["devDependencies"],
        &manifest["dependencies"],
    ];
    let mut files = Vec::new();
    for end in ["js", "mjs", "cjs", "ts", "mts", "json", "yml", "yaml"] {
        files.extend([format!("{tool}.config.{end}"), format!(".{tool}rc.{end}")]);
    }
    tables.iter().any(|table| table.get(tool).is_some())
        || files.iter().any(|file| layout.has(&join(folder, file)))
}

/// A plan that starts Node as `call` does, to which a runner adds its arguments.
fn node_plan(call: &Call, request: &Request) -> Result<Planned> {
    let mut tools = Tools::default();
    let Some(node) = node_modules::equip(request, &mut tools) else {
        return not_installed("node");
    };
    tools.env.extend(call.env.clone());
    let layout = request.layout;
    if !call.folder.is_empty() && !layout.has_folder(call.folder.as_bytes()) {
        return Ok(Err(request.tests.misplaced("is in no package")));
    }
    Ok(Ok(Plan {
        cwd: call.folder.clone(),
        build: None,
        run: vec![text(&node)],
        reports: None,
        tools,
    }))
}

/// The same, going on to start the file `program` in the runner's own package.
fn package_plan(call: &Call, program: &str, request: &Request) -> Result<Planned> {
    let mut plan = match node_plan(call, request)? {
        Ok(plan) => plan,
        unplanned => return Ok(unplanned),
    };
    let own = node_modules::find(request, &plan.tools, call.tool);
    let Some(package) = own.or_else(|| node_modules::find_global(call.tool, &mut plan.tools))
    else {
        return Ok(Err(not_in_node_modules(call.tool)));
    };
    plan.run.push(text(&package.join(program)));
    Ok(Ok(plan))
}

fn not_in_node_modules(package: &str) -> Reading {
    Reading::NotRun(format!(
        "{package} is not in node_modules; install the project's dependencies"
    ))
}

/// What a title leaves to be filled in as the test runs.
fn placeholder() -> &'static regex::Regex {
    regex!(r"\$\{[^}]*\}|\$[\w.]+|%[a-z#$%]|\\.?\w*")
}

/// A pattern for the end of each test's full name, in which a placeholder matches anything.
pub fn name_pattern(titles: &[String]) -> Option<String> {
    let special = regex!(r"[.*+?^${}()|\[\]\\/]");
    let mut patterns = Vec::new();
    for title in titles {
        let in_file = title.split_once(" > ").filter(|(file, _)| is_source(file));
        let title = in_file.map_or(title.as_str(), |(_, title)| title);
        let mut parts = Vec::new();
        for part in placeholder().split(title) {
            parts.push(special.replace_all(part, r"\$0").replace(" > ", "( >)? "));
        }
        patterns.push(parts.join(".*"));
    }
    // A parsed title has lost the quotation marks at its ends.
    (!titles.is_empty()).then(|| format!("(^| )[\"'`]*({})[\"'`]*$", patterns.join("|")))
}
