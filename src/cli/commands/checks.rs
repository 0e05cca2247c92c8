//! `callers`, `untested` and `hollow`: questions that code can answer without a model.

use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use serde_json::json;

use super::options::{Target, current_repo, origin};
use crate::checks::hollow::{self, Conclusion, Experiment};
use crate::checks::{self, Callers, Site, Usage};
use crate::cli::format::Output;
use crate::cli::{Exit, UsageError, out};
use crate::git::Repo;
use crate::kinds;
use crate::kinds::untested;
use crate::model::change::Change;
use crate::model::report::SCHEMA;
use crate::prove::Workbench;
use crate::report::text::{diagnostic, list};
use crate::run::kind::Recipe;
use crate::run::state::{Answerer, Request};
use crate::run::subject::{Subject, settings_at};
use crate::steps::untested::analyse_ahead;
use crate::sys::repo_path;
use crate::sys::text::{count, one_line};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Say whether anything living still uses a name
    #[command(after_help = "Examples:
  gainsay callers parse_page                 in the working tree
  gainsay callers Pager.next --at v1.0       in a commit; methods are matched by name")]
    Callers(CallersArgs),

    /// Undo each hunk of a change in a scratch copy, and report those that no test notices
    #[command(after_help = "Example:\n  gainsay untested feature --budget 120 -- src/")]
    Untested(UntestedArgs),

    /// Delete a test's set-up line in a scratch copy, and see whether the test goes red
    #[command(after_help = "Examples:
  gainsay hollow tests/test_cache.py:14
  gainsay hollow tests/conftest.py:9 --in tests/test_cache.py --test test_expiry")]
    Hollow(HollowArgs),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Callers(args) => args.run(),
            Self::Untested(args) => args.run(),
            Self::Hollow(args) => args.run(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
struct Question {
    /// Look at this commit [default: the working tree]
    #[arg(long, value_name = "COMMIT")]
    at: Option<String>,

    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

impl Question {
    /// The commit to look at, with the repository that has it. `pin` is for the working tree.
    fn commit(&self, pin: fn(&Repo) -> Result<(Repo, String)>) -> Result<(Repo, String)> {
        let repo = current_repo()?;
        let Some(name) = &self.at else {
            return pin(&repo);
        };
        let found = repo.attempt(repo.git([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ]))?;
        if !found.succeeded() {
            bail!("`{name}` names no commit; give --at a branch, a tag or a commit id");
        }
        Ok((repo, found.stdout_text().trim().to_owned()))
    }
}

#[derive(Debug, clap::Args)]
struct Budget {
    /// Stop running tests after this long
    #[arg(long, value_name = "SECONDS", default_value_t = untested::DEFAULT_BUDGET.as_secs(),
        value_parser = clap::value_parser!(u64).range(1..=7 * 24 * 3600))]
    budget: u64,
}

impl Budget {
    fn duration(&self) -> Duration {
        Duration::from_secs(self.budget)
    }
}

#[derive(Debug, clap::Args)]
pub struct CallersArgs {
    /// A function, method, type or constant
    #[arg(value_name = "NAME", value_parser = identifier)]
    name: String,

    #[command(flatten)]
    question: Question,
}

/// The last part of `Pager.next`, `pager::next` or `next()`.
fn identifier(typed: &str) -> Result<String, String> {
    let name = typed.trim().trim_end_matches("()").trim_end_matches('!');
    let name = name.rsplit(['.', ':']).next().unwrap_or(name);
    let plain = name
        .trim_start_matches('#')
        .chars()
        .all(|c| c.is_alphanumeric() || c == '_' || c == '$');
    if !plain || name.trim_start_matches('#').is_empty() || name.len() > 1000 {
        return Err("give one name, such as parse_page or Pager.next".into());
    }
    Ok(name.to_owned())
}

impl CallersArgs {
    fn run(self) -> Result<Exit> {
        let (repo, commit) = self.question.commit(Repo::working_tree_to_search)?;
        let mut exit = Exit::Finished;
        for found in checks::callers(&repo, &commit, &[&self.name])? {
            if found.usage == Usage::Unknown {
                exit = Exit::Incomplete;
            }
            match self.question.format {
                Format::Text => out::print(&callers_text(&found))?,
                Format::Json => out::print_json(&json!({
                    "schema": SCHEMA, "commit": commit, "name": found.name, "usage": found.usage,
                    "definitions": found.definitions, "references": found.references, "not_searched": found.not_searched,
                }))?,
            }
        }
        Ok(exit)
    }
}

fn callers_text(found: &Callers) -> String {
    let (tests, living): (Vec<&Site>, Vec<&Site>) =
        found.references.iter().partition(|site| site.test);
    let (name, in_tests) = (&found.name, count(tests.len(), "reference"));
    let verdict = match found.usage {
        Usage::Living => format!(
            "{name} is living: {}, and {} in tests",
            count(living.len(), "reference"),
            tests.len()
        ),
        Usage::TestsOnly => format!("{name} is used only by tests: {in_tests}"),
        Usage::Unused if found.definitions.is_empty() => {
            format!("{name} is unused: no references, and no definition either")
        }
        Usage::Unused => format!("{name} is unused: no references"),
        Usage::Unknown => format!(
            "{name} has no living reference in what was searched, but some files were too large"
        ),
    };
    let sites = |title, sites: Vec<&Site>| {
        let line = |site: &Site| {
            format!(
                "{}:{}: {}{}",
                site.path,
                site.line,
                site.text,
                if site.parsed {
                    ""
                } else {
                    "  (matched as text)"
                }
            )
        };
        list(title, sites.into_iter().map(line))
    };
    let blocks = [
        Some(verdict),
        sites("Defined", found.definitions.iter().collect()),
        sites("Used", living),
        sites("Used in tests", tests),
        list("Not searched", found.not_searched.iter().cloned()),
    ];
    blocks
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n\n")
        + "\n"
}

#[derive(Debug, clap::Args)]
pub struct UntestedArgs {
    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    budget: Budget,

    #[command(flatten)]
    output: Output,
}

impl UntestedArgs {
    fn run(self) -> Result<Exit> {
        let repo = current_repo()?;
        let scope = self.target.resolve(&repo)?;
        let budget = self.budget.duration();
        let request = Request::new(Recipe::of(&untested::Options { budget }), Answerer::Nobody);
        let run = kinds::create(
            repo.clone(),
            Subject::read(&repo, scope)?,
            request,
            origin(&repo),
        )?;
        with_progress(|show| analyse_ahead(&run, budget, show))?;
        self.output.progress(&run, &run.advance()?)
    }
}

/// Shows what `work` says it is doing, when stderr is a terminal.
fn with_progress<T>(work: impl FnOnce(&dyn Fn(&str)) -> T) -> T {
    let spinner = ProgressBar::new_spinner();
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    let result = work(&|doing| spinner.set_message(one_line(doing)));
    spinner.finish_and_clear();
    result
}

#[derive(Debug, clap::Args)]
pub struct HollowArgs {
    /// The set-up line
    #[arg(value_name = "PATH:LINE", value_parser = path_and_line)]
    place: (String, u32),

    /// The test that should depend on it [default: the test the line is in, else the whole file]
    #[arg(long, value_name = "NAME")]
    test: Option<String>,

    /// The test's file, when the line is in another
    #[arg(long = "in", value_name = "PATH")]
    test_path: Option<String>,

    #[command(flatten)]
    budget: Budget,

    #[command(flatten)]
    question: Question,
}

fn path_and_line(typed: &str) -> Result<(String, u32), String> {
    let parsed = typed
        .rsplit_once(':')
        .and_then(|(path, line)| Some((path.to_owned(), line.trim().parse().ok()?)));
    parsed
        .filter(|(_, line)| *line > 0)
        .ok_or("give a file and a line, as in tests/test_cache.py:14".into())
}

impl HollowArgs {
    fn run(self) -> Result<Exit> {
        let (repo, commit) = self.question.commit(Repo::working_tree)?;
        let experiment = Experiment {
            path: from_root(&repo, &self.place.0),
            line: self.place.1,
            test_path: self.test_path.map(|path| from_root(&repo, &path)),
            test_name: self.test,
        };
        // The commit may be a stranger's, so the settings are those of the user's own checkout.
        let settings = settings_at(&repo, &repo.head()?.unwrap_or(commit.clone()))?;
        let mut bench = Workbench::open(&repo, &settings.prove, self.budget.duration());
        let conclusion = with_progress(|show| {
            show("running the test with the line, and without it");
            hollow::try_without(&repo, &commit, &Change::default(), &mut bench, &experiment)
        })?;
        let (result, text, finding, exit) = match conclusion {
            Conclusion::Refused(reason) => return Err(UsageError(reason).into()),
            Conclusion::Hollow(finding) => (
                "hollow",
                finding.summary.clone(),
                Some(finding),
                Exit::Finished,
            ),
            Conclusion::Depends => (
                "depends",
                "The test fails without that line, as it should".into(),
                None,
                Exit::Finished,
            ),
            Conclusion::Inconclusive(reason) => (
                "inconclusive",
                format!("Inconclusive: {reason}"),
                None,
                Exit::Incomplete,
            ),
        };
        match (self.question.format, finding) {
            (Format::Json, finding) => out::print_json(
                &json!({"schema": SCHEMA, "commit": commit, "result": result, "summary": text, "finding": finding}),
            )?,
            (Format::Text, Some(finding)) => {
                out::print(&(diagnostic(&finding, out::wants_color()) + "\n"))?
            }
            (Format::Text, None) => out::print(&(one_line(&text) + "\n"))?,
        }
        Ok(exit)
    }
}

/// A path as typed, from the repository's root. One that leads outside stays as it is.
fn from_root(repo: &Repo, typed: &str) -> String {
    let path = repo_path::tidy(&repo.root.join(&repo.prefix).join(typed));
    path.strip_prefix(&repo.root)
        .map_or(typed.to_owned(), |inside| {
            inside.to_string_lossy().into_owned()
        })
}
