//! Picks the program that runs a test, says how to start it, and reads what it reports.
//!
//! To add a runner, implement [`TestRunner`] in a file of its own and list the function that
//! chooses it in [`CHOOSERS`].

mod cargo;
mod cargo_manifest;
mod command;
mod ctest;
mod diagnosis;
mod go;
pub mod insertion;
mod javascript;
mod junit;
mod jvm;
mod node_modules;
mod plain_text;
mod printed;
mod python;
mod python_env;
mod python_homes;
mod ruby;
mod selection;
mod survey;

use std::fmt::Debug;
use std::rc::Rc;

use anyhow::Result;

pub use cargo_manifest::{Registration, registrations};
pub use javascript::name_pattern;
pub use printed::Printed;
pub use selection::{Pick, Tests};

use super::installed::{Installed, Tools};
use super::outcome::{Reading, Status};
use super::scratch::{Dirs, Layout};
use crate::settings::prove::Prove;
use crate::syntax::is_code;
use crate::sys::repo_path::file_name;
use crate::sys::{fs, log};

/// One program that runs tests.
trait TestRunner: Debug {
    /// Its name, as reports show it.
    fn name(&self) -> &str;

    /// How to build and run the tests of `request`.
    fn plan(&self, request: &Request) -> Result<Planned>;

    /// What the run, or its failed build, came to.
    fn read(&self, printed: &Printed, tests: &Tests) -> Reading;

    /// Whether its plans have a build step.
    fn compiles(&self) -> bool {
        false
    }

    /// Its name for one request, where that depends on what is installed.
    fn name_for(&self, _request: &Request) -> &str {
        self.name()
    }

    /// Its name after a run, where only the run can tell.
    fn name_after(&self, _printed: &Printed) -> &str {
        self.name()
    }

    fn finest_pick(&self) -> Grain {
        Grain::Test
    }
}

/// The smallest part of a project's tests that a runner can run alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Grain {
    Test,
    File,
    Suite,
}

/// A file for which a runner is wanted.
#[derive(Clone, Copy)]
struct Subject<'a> {
    layout: &'a Layout,
    path: &'a str,
    /// The test's code. `None` asks for the runner of the whole project around `path`.
    text: Option<&'a str>,
}

/// A runner, and the folder of the project that it runs.
type Chosen = Option<(Runner, String)>;

/// The first that answers is used.
const CHOOSERS: &[fn(Subject) -> Result<Chosen>] = &[
    cargo::choose,
    go::choose,
    python::choose,
    javascript::choose,
    ruby::choose,
    jvm::choose,
    ctest::choose,
];

pub struct Request<'a> {
    pub layout: &'a Layout,
    pub installed: &'a Installed,
    pub dirs: &'a Dirs,
    pub tests: &'a Tests,
}

impl Request<'_> {
    /// The text of a file that the user has and the commit lacks, such as an ignored lock file.
    fn untracked_text(&self, path: &str) -> Option<String> {
        const LARGEST: usize = 16 << 20;
        if self.layout.has(path) {
            return None;
        }
        fs::read_text(&self.installed.untracked(path)?, LARGEST).ok()
    }
}

#[derive(Debug)]
pub struct Plan {
    /// From the top of the copy.
    pub cwd: String,
    /// Run first, so that compiling does not count against a test's time.
    pub build: Option<Vec<String>>,
    pub run: Vec<String>,
    /// For a program that chooses where to write its JUnit reports: how their names start.
    pub reports: Option<&'static str>,
    pub tools: Tools,
}

/// A plan, or the result when it is known without running anything.
type Planned = Result<Plan, Reading>;

#[derive(Debug, Clone)]
pub struct Runner(Rc<dyn TestRunner>);

impl PartialEq for Runner {
    fn eq(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }
}

impl Runner {
    fn new(runner: impl TestRunner + 'static) -> Self {
        Self(Rc::new(runner))
    }

    /// The runner for the test file at `path`, which holds `text`; or why there is none.
    pub fn for_file(
        settings: &Prove,
        layout: &Layout,
        path: &str,
        text: &str,
    ) -> Result<Result<Self, String>> {
        Self::for_path(settings, layout, path, Some(text))
    }

    /// The runner for a test that holds `text`, or with none, for tests of the file at `path`.
    pub fn for_path(
        settings: &Prove,
        layout: &Layout,
        path: &str,
        text: Option<&str>,
    ) -> Result<Result<Self, String>> {
        if let Some(command) = &settings.command {
            return Ok(Ok(Self::new(command::Command(command.clone()))));
        }
        Ok(match choose(Subject { layout, path, text })? {
            Some((runner, _)) => Ok(runner),
            None => Err(format!(
                "no runner is built in for {path}; set `command` under [prove] in .gainsay.toml"
            )),
        })
    }

    /// A runner for each project that holds one of `paths`, with one of those paths.
    pub fn for_suites(
        settings: &Prove,
        layout: &Layout,
        paths: &[String],
    ) -> Result<Vec<(Self, String)>> {
        let whole = settings
            .command
            .as_ref()
            .filter(|command| !command.contains(command::TEST));
        if let Some(command) = settings.suite.as_ref().or(whole) {
            let path = paths.iter().find(|path| is_code(path));
            let path = path.or(paths.first()).cloned().unwrap_or_default();
            return Ok(vec![(Self::new(command::Command(command.clone())), path)]);
        }
        let (mut suites, mut projects) = (Vec::new(), Vec::new());
        for path in paths {
            let text = None;
            let Some((runner, folder)) = choose(Subject { layout, path, text })? else {
                continue;
            };
            let project = (runner.0.name().to_owned(), folder);
            if !projects.contains(&project) {
                projects.push(project);
                suites.push((runner, path.clone()));
            }
        }
        Ok(suites)
    }

    /// Whether it can run one file and no other.
    pub fn picks_files(&self) -> bool {
        self.0.finest_pick() != Grain::Suite
    }

    /// Whether it can run some of a file's tests and not the rest.
    pub fn picks_tests(&self) -> bool {
        self.0.finest_pick() == Grain::Test
    }

    /// Its name, once it has printed this.
    pub fn name(&self, printed: &Printed) -> String {
        self.0.name_after(printed).to_owned()
    }

    /// Its name, if it would run `request`; or why it cannot. Nothing of the project's is run.
    pub fn readiness(&self, request: &Request) -> Result<Result<String, String>> {
        Ok(match self.plan(request)? {
            Err(Reading::NotRun(reason)) => Err(reason),
            _ => Ok(self.0.name_for(request).to_owned()),
        })
    }

    pub fn plan(&self, request: &Request) -> Result<Planned> {
        self.0.plan(request)
    }

    pub fn compiles(&self) -> bool {
        self.0.compiles()
    }

    pub fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let reading = self.0.read(printed, tests);
        // One file that cannot load is a red test in a suite, and no reason to discard the rest.
        let suite_ran = tests.pick == Pick::Suite
            && !reading.names(|status| status == Status::Passed).is_empty();
        match reading {
            // Other runners' cases include old tests, which must be set aside first.
            Reading::Ran(cases) if !suite_ran && self.picks_tests() => Reading::of(cases),
            reading => reading,
        }
    }
}

fn choose(subject: Subject) -> Result<Chosen> {
    for chooser in CHOOSERS {
        if let Some((runner, folder)) = chooser(subject)? {
            log::note("runner", || {
                format!("{}: {runner:?} in ./{folder}", subject.path)
            });
            return Ok(Some((runner, folder)));
        }
    }
    Ok(None)
}

/// Whether the file's extension, in any letter case, is one of `extensions`.
fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let extension = file_name(path).rsplit_once('.').map_or("", |(_, end)| end);
    extensions.iter().any(|e| e.eq_ignore_ascii_case(extension))
}

/// A file's name up to its first dot.
fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

fn not_installed(program: &str) -> Result<Planned> {
    Ok(Err(Reading::NotRun(format!(
        "`{program}` was not found; install it and put it on PATH"
    ))))
}

fn words(line: &str) -> impl Iterator<Item = String> {
    line.split_whitespace().map(str::to_owned)
}

fn text(path: &std::path::Path) -> String {
    path.to_string_lossy().into_owned()
}
