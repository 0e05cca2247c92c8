//! pytest or unittest, in the project's own environment, importing the copy's code.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::records::{self, Kind};
use super::{Pick, Plan, Planned, Printed, Request, not_installed, text};
use crate::prove::installed::{Tools, on_path};
use crate::prove::outcome::{Blame, Case, Reading, Status};
use crate::prove::scratch::{Item, Layout};
use crate::sys::process::Ending;
use crate::sys::repo_path::{folders_above, join, parent};
use crate::sys::{fs, paths};

const DRIVER: &str = include_str!("gainsay_driver.py");
const REDIRECT: &str = include_str!("sitecustomize.py");
const MARKERS: [&str; 6] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
];
const ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", ".env"];
const MAX_READ: usize = 1 << 20;

pub fn project<'a>(layout: &Layout, path: &'a str) -> &'a str {
    let is_tests = |dir: &&str| crate::syntax::is_test_path(&join(dir, "x"));
    layout
        .folders_with(path, &MARKERS)
        .into_iter()
        .find(|dir| !is_tests(dir))
        .unwrap_or("")
}

pub fn plan(request: &Request) -> Planned {
    let Request {
        layout,
        dirs,
        tests,
        ..
    } = *request;
    let mut tools = Tools::default();
    let python = equip(request, &mut tools).ok_or_else(|| not_installed("python3"))?;
    tools
        .helpers
        .put("python/gainsay_driver.py", Item::file(DRIVER));
    let job = json!({
        "tree": text(&dirs.tree),
        "results": text(&dirs.results()),
        "file": (tests.pick != Pick::Suite).then(|| text(&dirs.tree.join(&tests.path))),
        "names": tests.names(),
        "first_line": tests.first_line,
        "own_from": tests.own_from(),
        "is_script": tests.is_script,
    });
    let run = vec![
        text(&python),
        text(&dirs.tmp.join("python/gainsay_driver.py")),
        job.to_string(),
    ];
    Ok(Plan {
        cwd: project(layout, &tests.path).to_owned(),
        build: None,
        run,
        tools,
    })
}

/// Gives a run the project's interpreter and packages, and returns the interpreter.
pub fn equip(request: &Request, tools: &mut Tools) -> Option<PathBuf> {
    let Request {
        layout,
        installed,
        dirs,
        tests,
    } = *request;
    let python = interpreter(request)?;
    installed.admit(&python, tools);
    if let Some(config) = python.ancestors().nth(2).and_then(venv_config) {
        // An environment made with copies has no link to the installation it runs on.
        let home = config
            .lines()
            .find_map(|line| line.strip_prefix("home")?.trim().strip_prefix('='));
        home.iter()
            .for_each(|home| installed.admit(&Path::new(home.trim()).join("python3"), tools));
    } else if let Some(base) =
        paths::from_env("PYTHONUSERBASE").or_else(|| Some(paths::home()?.join(".local")))
    {
        let versions = base.join("lib").read_dir().into_iter().flatten().flatten();
        tools
            .readable
            .extend(versions.map(|entry| entry.path().join("site-packages")));
        tools.set("PYTHONUSERBASE", base);
    }

    let project = project(layout, &tests.path);
    let mut search = vec![
        dirs.tmp.join("python"),
        dirs.tree.join(project),
        dirs.tree.clone(),
    ];
    for entry in std::env::split_paths(&std::env::var_os("PYTHONPATH").unwrap_or_default()) {
        let inner = installed.in_checkout(&entry);
        tools
            .readable
            .extend((inner.is_none() && entry.is_absolute()).then(|| entry.clone()));
        search.push(dirs.tree.join(inner.unwrap_or(&entry)));
    }
    tools.set(
        "PYTHONPATH",
        std::env::join_paths(search).unwrap_or_default(),
    );
    // Bytecode is checked by size and whole seconds, which would miss a quick edit.
    tools.set("PYTHONDONTWRITEBYTECODE", "1");
    tools.set("PYTHONHASHSEED", "0");
    let sources = join(project, "src");
    let holds_packages =
        layout.has_folder(sources.as_bytes()) && !layout.has(&join(&sources, "__init__.py"));
    let sources = holds_packages.then(|| text(&dirs.tree.join(sources)));
    let checkouts: Vec<String> = installed.checkouts().into_iter().map(text).collect();
    tools.set(
        "GAINSAY_COPY",
        json!({ "tree": text(&dirs.tree), "of": checkouts, "sources": sources }).to_string(),
    );
    tools
        .helpers
        .put("python/sitecustomize.py", Item::file(REDIRECT));
    borrow_version_files(request, tools);
    Some(python)
}

/// The project's virtual environment, else the active one, else the Python that `pytest` or
/// `python3` would start.
fn interpreter(request: &Request) -> Option<PathBuf> {
    let Request {
        installed, tests, ..
    } = *request;
    let own = folders_above(&tests.path).flat_map(|dir| ENVIRONMENTS.map(|name| join(dir, name)));
    let own = own.filter_map(|path| installed.untracked(&format!("{path}/bin")));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(paths::from_env);
    let mut environments = own
        .chain(active.map(|dir| dir.join("bin")))
        .map(|bin| bin.join("python"));
    environments.find(|python| python.is_file()).or_else(|| {
        let python = on_path("pytest").and_then(|script| shebang(&script));
        let python = python
            .or_else(|| on_path("python3"))
            .or_else(|| on_path("python"))?;
        Some(installed.behind_shim(
            python,
            &["-I", "-S", "-c", "import sys; print(sys.executable)"],
        ))
    })
}

fn venv_config(prefix: &Path) -> Option<String> {
    fs::read_text(&prefix.join("pyvenv.cfg"), MAX_READ).ok()
}

fn shebang(script: &Path) -> Option<PathBuf> {
    let start = fs::read_bounded(std::fs::File::open(script).ok()?.take(512), 512).ok()?;
    let line = String::from_utf8_lossy(&start).lines().next()?.to_owned();
    let program = Path::new(line.strip_prefix("#!")?.split_whitespace().next()?);
    (program.file_name()?.to_str()?.starts_with("python") && program.is_file())
        .then(|| program.to_owned())
}

/// Installing a package often writes its version into an ignored file that it cannot load without.
fn borrow_version_files(request: &Request, tools: &mut Tools) {
    let layout = request.layout;
    let packages = layout
        .paths()
        .filter_map(|path| path.strip_suffix("/__init__.py"));
    for package in packages.filter(|dir| !layout.has(&join(parent(dir), "__init__.py"))) {
        for path in ["_version.py", "version.py"].map(|name| join(package, name)) {
            let own = request.untracked_text(&path);
            if let Some(own) = own.filter(|text| text.contains("generated")) {
                tools.borrowed.put(&path, Item::file(own));
            }
        }
    }
}

pub fn name(printed: &Printed) -> &'static str {
    if printed.results.starts_with("pytest\n") {
        "pytest"
    } else {
        "unittest"
    }
}

pub fn read(printed: &Printed) -> Reading {
    let case = |record: records::Record| {
        let status = match record.status {
            Kind::Passed => Status::Passed,
            Kind::Failed | Kind::FileFailed => Status::Failed,
            Kind::TimedOut => Status::TimedOut,
            Kind::TestUnbuilt => Status::Unbuilt(Blame::Test),
            Kind::ProjectUnbuilt => Status::Unbuilt(Blame::Project),
        };
        Case::new(record.name, status, record.output)
    };
    let cases: Vec<Case> = records::parse(&printed.results).map(case).collect();
    if cases.is_empty() && matches!(printed.ending, Ending::Exited(1..128)) {
        return Reading::Unbuilt(Blame::Project, printed.all());
    }
    printed.with_crash(cases, || printed.all())
}
