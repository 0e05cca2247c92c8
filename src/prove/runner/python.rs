//! pytest, Django's `manage.py test` or unittest, in the project's own environment, importing the
//! copy's code. A driver picks among them, by what that environment can import.

use anyhow::Result;
use lazy_regex::regex;
use serde_json::json;

use super::python_env::{equip, has_package, interpreter};
use super::{
    Chosen, Pick, Plan, Planned, Printed, Request, Runner, Subject, TestRunner, Tests,
    has_extension, junit, not_installed, text,
};
use crate::prove::installed::Tools;
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::scratch::{Item, Layout};
use crate::sys::process::Ending;
use crate::sys::repo_path::{file_name, join, parent};

const DRIVER: &str = include_str!("gainsay_driver.py");
const MANAGE: &str = "manage.py";
const MARKERS: [&str; 7] = [
    MANAGE,
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
];
/// The name of the one case of a file that makes its checks as it loads.
const SCRIPT: &str = "(the script)";

#[derive(Debug)]
struct Python;

pub fn is_source(path: &str) -> bool {
    has_extension(path, &["py", "pyi"])
}

pub fn choose(subject: Subject) -> Result<Chosen> {
    let Subject { layout, path, .. } = subject;
    Ok(is_source(path).then(|| (Runner::new(Python), project(layout, path).to_owned())))
}

pub fn project<'a>(layout: &Layout, path: &'a str) -> &'a str {
    let is_tests = |dir: &&str| crate::syntax::is_test_path(&join(dir, "x"));
    layout
        .folders_with(path, &MARKERS)
        .into_iter()
        .find(|dir| !is_tests(dir))
        .unwrap_or("")
}

impl TestRunner for Python {
    fn name(&self) -> &str {
        "python"
    }

    fn name_for(&self, request: &Request) -> &str {
        let python = interpreter(request).unwrap_or_default();
        let is_django = manage_script(request).is_ok_and(|script| script.is_some());
        if has_package(&python, pytest_package(request, is_django)) {
            "pytest"
        } else if is_django {
            "manage.py test"
        } else {
            "unittest"
        }
    }

    fn name_after(&self, printed: &Printed) -> &str {
        let mut names = ["pytest", "manage.py test", "unittest"].into_iter();
        let first_line = printed.stdout.lines().next();
        let started = names.find(|name| first_line == Some(&format!("running {name}")));
        started.unwrap_or(self.name())
    }

    fn plan(&self, request: &Request) -> Result<Planned> {
        let Request {
            layout,
            dirs,
            tests,
            ..
        } = *request;
        let mut tools = Tools::default();
        let Some(python) = equip(request, &mut tools) else {
            return not_installed("python3");
        };
        let driver = "python/gainsay_driver.py";
        tools.helpers.put(driver, Item::file(DRIVER));
        let manage = manage_script(request)?;
        let job = json!({
            "tree": text(&dirs.tree),
            "results": text(&dirs.results()),
            "file": (tests.pick != Pick::Suite).then(|| text(&dirs.tree.join(&tests.path))),
            "names": tests.names(),
            "first_line": tests.first_line,
            "pytest_package": pytest_package(request, manage.is_some()),
            "manage": manage.map(|path| text(&dirs.tree.join(path))),
        });
        Ok(Ok(Plan {
            cwd: project(layout, &tests.path).to_owned(),
            build: None,
            run: vec![text(&python), text(&dirs.tmp.join(driver)), job.to_string()],
            reports: None,
            tools,
        }))
    }

    fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let Some(entries) = junit::entries(&printed.results) else {
            return match printed.ending {
                Ending::Exited(1..128) => Reading::Unbuilt(Blame::Project, printed.all()),
                _ => printed.with_crash(Vec::new(), &printed.all()),
            };
        };
        let loading = if tests.is_script {
            SCRIPT
        } else {
            Case::LOADING
        };
        let mut cases = Vec::new();
        for entry in &entries {
            // Only a file that could not be collected has no class.
            let name = match entry.class.as_str() {
                "" => loading.to_owned(),
                _ => case_name(entry),
            };
            let name = match tests.pick {
                Pick::Suite => format!("{}::{name}", entry.file),
                _ => name,
            };
            cases.extend(entry.case(name, tests));
        }
        if tests.is_script && entries.iter().all(|entry| !entry.class.is_empty()) {
            cases.push(Case::new(SCRIPT, Status::Passed, ""));
        }
        printed.with_crash(cases, &printed.all())
    }
}

/// `Class::test`, without the module, whose name depends on how the file was placed.
fn case_name(entry: &junit::Entry) -> String {
    match regex!(r"(?:^|\.)([A-Z][\w.]*)$").captures(&entry.class) {
        Some(class) => format!("{}::{}", &class[1], entry.name),
        None => entry.name.clone(),
    }
}

/// The package that must be installed for pytest to be used. Without its plugin, pytest can run a
/// Django project only if the project has set that up itself.
fn pytest_package(request: &Request, is_django: bool) -> &'static str {
    let own = ["conftest.py", "pytest.ini"];
    let folders = request.layout.folders_with(&request.tests.path, &own);
    if is_django && folders.is_empty() {
        "pytest_django"
    } else {
        "pytest"
    }
}

/// Django's `manage.py` above the test, or in a folder of the test's project, such as `src/`.
fn manage_script(request: &Request) -> Result<Option<String>> {
    let Request { layout, tests, .. } = *request;
    let project = project(layout, &tests.path);
    let above = layout.folders_with(&tests.path, &[MANAGE]);
    let mut beside = layout.paths().filter(|path| {
        file_name(path) == MANAGE && parent(parent(path)) == project && !path.contains("example")
    });
    let nearest = above.first().map(|folder| join(folder, MANAGE));
    let Some(path) = nearest.or_else(|| beside.next().map(str::to_owned)) else {
        return Ok(None);
    };
    let script = layout.text(&path)?.unwrap_or_default();
    Ok(script.to_lowercase().contains("django").then_some(path))
}
