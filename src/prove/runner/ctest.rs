//! CMake and CTest: builds the program that holds the test, and runs the tests that start it.

use anyhow::Result;
use lazy_regex::regex;

use super::{
    Chosen, Grain, Pick, Plan, Planned, Printed, Request, Runner, Subject, TestRunner, Tests,
    has_extension, junit, not_installed, text,
};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::{Case, Reading};
use crate::prove::scratch::{Item, Layout};
use crate::sys::repo_path::join;

const MANIFEST: &str = "CMakeLists.txt";

#[derive(Debug)]
struct Ctest;

pub fn is_source(path: &str) -> bool {
    has_extension(path, &["c", "cc", "cpp", "cxx", "h", "hh", "hpp"])
}

pub fn choose(subject: Subject) -> Result<Chosen> {
    let root = root(subject.layout, subject.path).filter(|_| is_source(subject.path));
    Ok(root.map(|root| (Runner::new(Ctest), root.to_owned())))
}

fn root<'a>(layout: &Layout, path: &'a str) -> Option<&'a str> {
    layout.folders_with(path, &[MANIFEST]).last().copied()
}

impl TestRunner for Ctest {
    fn name(&self) -> &str {
        "ctest"
    }

    fn finest_pick(&self) -> Grain {
        Grain::File
    }

    fn compiles(&self) -> bool {
        true
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request {
            layout,
            installed,
            dirs,
            tests,
        } = *request;
        let Some(root) = root(layout, &tests.path) else {
            return Ok(Err(tests.misplaced("is in no CMake project")));
        };
        if on_path("cmake").is_none() {
            return not_installed("cmake");
        }
        let mut tools = Tools::default();
        let programs = ["cmake", "ctest", "make", "ninja", "cc", "c++", "pkg-config"];
        for program in programs.into_iter().filter_map(on_path) {
            installed.admit(&program, &mut tools);
        }
        tools.inherit(&["CC", "CXX"]);
        let helpers = &mut tools.helpers;
        helpers.put("ctest.sh", Item::file(include_str!("ctest.sh")));
        helpers.put("ctest.cmake", Item::file(include_str!("ctest.cmake")));

        let file = match tests.pick {
            Pick::Suite => String::new(),
            _ => text(&dirs.tree.join(&tests.path)),
        };
        let (script, folder) = (dirs.tmp.join("ctest.sh"), dirs.cache.join("cmake"));
        let [mut build, run] = ["build", "run"]
            .map(|step| vec!["/bin/sh".into(), text(&script), step.into(), text(&folder)]);
        build.push(format!("-DGAINSAY_TEST={file}"));
        build.extend(options(request, root, &mut tools)?);
        Ok(Ok(Plan {
            cwd: root.to_owned(),
            build: Some(build),
            run,
            reports: Some(""),
            tools,
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        match junit::cases(&printed.results, tests) {
            Some(mut cases) => {
                add_endings(&mut cases, &printed.stdout);
                printed.with_crash(cases, &printed.all())
            }
            None if printed.succeeded() => Reading::Ran(Vec::new()),
            None => printed.failed_to_build(tests),
        }
    }
}

/// Says how each failed program ended. One that crashes may print nothing, and only CTest's summary
/// is sure to name the signal.
fn add_endings(cases: &mut [Case], summary: &str) {
    for found in regex!(r"(?m)^\s+\d+ - (.+?) \(([^()]+)\)").captures_iter(summary) {
        let (name, ending) = (&found[1], &found[2]);
        for case in cases.iter_mut().filter(|case| case.name == name) {
            if case.output.trim().is_empty() || ending != "Failed" && !case.output.contains(ending)
            {
                case.output = format!("{}\n{ending}", case.output.trim_end());
            }
        }
    }
}

/// Switches the project's tests on, and lends the sources that the user's own build has fetched.
fn options(request: &Request, root: &str, tools: &mut Tools) -> Result<Vec<String>> {
    let manifest = request.layout.text(&join(root, MANIFEST))?;
    let switch = regex!(
        r"(?i)\boption\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?TEST(?:S|ING)?|[a-z0-9]+_TESTS?)\s"
    );
    let mut options = vec!["-DBUILD_TESTING=ON".to_owned()];
    for found in switch.captures_iter(manifest.as_deref().unwrap_or_default()) {
        if !regex!(r"(?i)^(NO|SKIP|DISABLE)_").is_match(&found[1]) {
            options.push(format!("-D{}=ON", &found[1]));
        }
    }
    let fetched = request.installed.untracked(&join(root, "build/_deps"));
    for entry in fetched
        .iter()
        .flat_map(|dir| dir.read_dir())
        .flatten()
        .flatten()
    {
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix("-src") {
            let (name, path) = (name.to_uppercase(), entry.path());
            options.push(format!("-DFETCHCONTENT_SOURCE_DIR_{name}={}", text(&path)));
            tools.readable.push(path);
        }
    }
    Ok(options)
}
