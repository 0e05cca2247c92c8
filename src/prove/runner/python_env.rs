//! Lends a copy the project's Python and its installed packages.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::python::project;
use super::python_homes::environment_of;
use super::{Request, text};
use crate::prove::installed::{Tools, on_path};
use crate::prove::scratch::Item;
use crate::sys::repo_path::{folders_above, join};
use crate::sys::{fs, paths};

const REDIRECT: &str = include_str!("sitecustomize.py");
const ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", ".env"];
const MAX_READ: usize = 1 << 20;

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
    Some(python)
}

/// The virtual environment in the project, else the active one, else the one kept for it elsewhere,
/// else conda's, else the Python that `pytest` or `python3` would start.
pub fn interpreter(request: &Request) -> Option<PathBuf> {
    let Request {
        installed, tests, ..
    } = *request;
    let own = folders_above(&tests.path).flat_map(|dir| ENVIRONMENTS.map(|name| join(dir, name)));
    let own = own.filter_map(|path| installed.untracked(&format!("{path}/bin")));
    let checkouts = installed.checkouts().into_iter();
    let projects = checkouts.flat_map(|root| folders_above(&tests.path).map(|dir| root.join(dir)));
    let outside = paths::from_env("VIRTUAL_ENV")
        .into_iter()
        .chain(projects.filter_map(|project| environment_of(&project)))
        .chain(paths::from_env("CONDA_PREFIX"));
    let mut environments = own
        .chain(outside.map(|dir| dir.join("bin")))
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

/// Whether `package` is in one of the usual folders of this interpreter's packages.
pub fn has_package(python: &Path, package: &str) -> bool {
    let prefix = python.ancestors().nth(2).unwrap_or(python);
    let mut prefixes = vec![prefix.to_owned()];
    if venv_config(prefix).is_none_or(|config| config.contains("site-packages = true")) {
        prefixes.extend(["/usr", "/usr/local"].map(PathBuf::from));
        prefixes.extend(paths::home().map(|home| home.join(".local")));
    }
    let libraries = prefixes.iter().flat_map(|dir| dir.join("lib").read_dir());
    libraries.flatten().flatten().any(|version| {
        let folders = ["site-packages", "dist-packages"].map(|name| version.path().join(name));
        folders.iter().any(|folder| folder.join(package).is_dir())
    })
}
