//! Picks the program that runs a test, says how to start it, and reads what it reports.

mod cargo;
mod command;
mod diagnosis;
mod go;
mod node;
mod node_modules;
mod python;
mod records;

use anyhow::Result;

pub use cargo::crate_root;
pub use node::name_pattern;

use super::installed::{Installed, Tools};
use super::outcome::{Blame, Case, Reading, Status};
use super::scratch::{Dirs, Layout};
use crate::settings::prove::Prove;
use crate::syntax::{Language, is_test_path};
use crate::sys::fs;
use crate::sys::process::{Ending, Finished};
use crate::sys::repo_path::{file_name, join};
use crate::sys::text::without_colour;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Runner {
    Cargo,
    Go,
    /// pytest where it is installed, else unittest.
    Python,
    JavaScript(node::Flavour),
    Command(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tests {
    /// The test's file, or for a suite any path in its project.
    pub path: String,
    pub pick: Pick,
    /// Where in that file the test's own code starts.
    pub first_line: usize,
    /// It declares no tests, and makes its checks as it loads.
    pub is_script: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pick {
    Suite,
    File,
    Named(Vec<String>),
    /// All tests in the Rust module of this name.
    Module(&'static str),
}

impl Tests {
    /// Tests that the project already has.
    pub fn existing(path: &str, pick: Pick) -> Self {
        Self {
            path: path.to_owned(),
            pick,
            first_line: 1,
            is_script: false,
        }
    }

    /// The line of the file from which a fault is the test's, and not the reviewed code's.
    fn own_from(&self) -> usize {
        if is_test_path(&self.path) {
            1
        } else {
            self.first_line
        }
    }

    fn names(&self) -> &[String] {
        match &self.pick {
            Pick::Named(names) => names,
            _ => &[],
        }
    }

    /// The path from `dir`, in a form that no program takes for an option.
    fn path_from(&self, dir: &str) -> String {
        format!(
            "./{}",
            self.path.strip_prefix(&join(dir, "")).unwrap_or(&self.path)
        )
    }

    /// Blames the test if `place`, a line of a runner's output, names its file.
    fn blame(&self, place: &str) -> Blame {
        let name = file_name(&self.path);
        let folder = &self.path[..self.path.len() - name.len()];
        // The path is absolute, or starts at some folder above the test.
        let in_folder = |before: &str| {
            let start = before
                .rsplit(|c: char| c.is_whitespace() || "\"'`([=:,".contains(c))
                .next();
            before.ends_with(&format!("/tree/{folder}"))
                || start.is_some_and(|start| folder.ends_with(start.trim_start_matches(['.', '/'])))
        };
        let named = place
            .match_indices(name)
            .any(|(at, _)| in_folder(&place[..at]));
        if named && self.pick != Pick::Suite {
            Blame::Test
        } else {
            Blame::Project
        }
    }
}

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
    pub tools: Tools,
}

/// A plan, or the result when it is known without running anything.
type Planned = Result<Plan, Reading>;

#[derive(Debug)]
pub struct Printed {
    pub ending: Ending,
    stdout: String,
    stderr: String,
    /// The runner's results file.
    results: String,
}

impl Printed {
    pub fn new(finished: &Finished, results: String) -> Self {
        // A flood has no result to read, and its first lines are enough to show.
        const FLOOD_KEPT: usize = 64 << 10;
        let flooded = finished.ending == Ending::TooMuchOutput;
        let text = |bytes: &[u8]| {
            let start = bytes.get(..FLOOD_KEPT).filter(|_| flooded);
            let end = start.map(|start| memchr::memrchr(b'\n', start).unwrap_or(FLOOD_KEPT));
            without_colour(&String::from_utf8_lossy(
                &bytes[..end.unwrap_or(bytes.len())],
            ))
        };
        Self {
            ending: finished.ending,
            stdout: text(&finished.stdout),
            stderr: text(&finished.stderr),
            results,
        }
    }

    pub fn all(&self) -> String {
        format!("{}\n{}", self.stdout.trim_end(), self.stderr.trim_end())
    }

    fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// `cases`, and one for the run itself if it failed and they do not say why.
    fn with_crash(&self, mut cases: Vec<Case>, output: impl FnOnce() -> String) -> Reading {
        if !self.succeeded() && cases.iter().all(|case| case.status == Status::Passed) {
            let output = format!("{}\nthe run {}", output().trim_end(), self.ending);
            cases.push(Case::new(Case::WHOLE_RUN, Status::Failed, output));
        }
        Reading::Ran(cases)
    }
}

impl Runner {
    /// The runner for the test file at `path`, which holds `text`; or why there is none.
    pub fn for_file(
        settings: &Prove,
        layout: &Layout,
        path: &str,
        text: &str,
    ) -> Result<Result<Self, String>> {
        if let Some(command) = &settings.command {
            return Ok(Ok(Self::Command(command.clone())));
        }
        Ok(Ok(match Language::of(path) {
            Some(Language::Rust) => Self::Cargo,
            Some(Language::Go) => Self::Go,
            Some(Language::Python) => Self::Python,
            Some(Language::JavaScript) => Self::JavaScript(node::flavour(layout, path, text)?),
            None => {
                return Ok(Err(format!(
                    "no runner is built in for {path}; set `command` under [prove] in .gainsay.toml"
                )));
            }
        }))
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
            .filter(|c| !c.contains(command::PLACEHOLDER));
        if let Some(command) = settings.suite.as_ref().or(whole) {
            let path = paths
                .iter()
                .find(|path| Language::of(path).is_some())
                .or(paths.first());
            return Ok(vec![(
                Self::Command(command.clone()),
                path.cloned().unwrap_or_default(),
            )]);
        }
        let (mut suites, mut projects) = (Vec::new(), Vec::new());
        for path in paths {
            let found = match Language::of(path) {
                Some(Language::Rust) => {
                    cargo::workspace(layout, path)?.map(|dir| (Self::Cargo, dir))
                }
                Some(Language::Go) => go::module(layout, path).map(|dir| (Self::Go, dir)),
                Some(Language::Python) => Some((Self::Python, python::project(layout, path))),
                Some(Language::JavaScript) => {
                    let (flavour, dir) = node::suite(layout, path)?;
                    Some((Self::JavaScript(flavour), dir))
                }
                None => None,
            };
            if let Some(project) = found.filter(|project| !projects.contains(project)) {
                suites.push((project.0.clone(), path.clone()));
                projects.push(project);
            }
        }
        Ok(suites)
    }

    /// Whether it can run one file and no other.
    pub fn picks_files(&self) -> bool {
        !matches!(self, Self::Command(command) if !command.contains(command::PLACEHOLDER))
    }

    /// Whether it can run some of a file's tests and not the rest.
    pub fn picks_tests(&self) -> bool {
        !matches!(
            self,
            Self::Command(_) | Self::JavaScript(node::Flavour::Script)
        )
    }

    pub fn finds_names_as_it_runs(&self) -> bool {
        matches!(self, Self::Python | Self::JavaScript(_))
    }

    pub fn name(&self, printed: &Printed) -> String {
        match self {
            Self::Cargo => "cargo test",
            Self::Go => "go test",
            Self::Python => python::name(printed),
            Self::JavaScript(flavour) => flavour.name(),
            Self::Command(command) => command,
        }
        .to_owned()
    }

    pub fn plan(&self, request: &Request) -> Result<Planned> {
        match self {
            Self::Cargo => cargo::plan(request),
            Self::Go => Ok(go::plan(request)),
            Self::Python => Ok(python::plan(request)),
            Self::JavaScript(flavour) => node::plan(*flavour, request),
            Self::Command(command) => Ok(command::plan(command, request)),
        }
    }

    pub fn read(&self, printed: &Printed, tests: &Tests) -> Reading {
        let reading = match self {
            Self::Cargo => cargo::read(printed, tests),
            Self::Go => go::read(printed, tests),
            Self::Python => python::read(printed),
            Self::JavaScript(flavour) => node::read(*flavour, printed, tests),
            Self::Command(_) => command::read(printed, tests),
        };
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

fn not_installed(program: &str) -> Reading {
    Reading::NotRun(format!(
        "`{program}` was not found; install it and put it on PATH"
    ))
}

fn words(line: &str) -> impl Iterator<Item = String> {
    line.split(' ').map(str::to_owned)
}

fn text(path: &std::path::Path) -> String {
    path.to_string_lossy().into_owned()
}
