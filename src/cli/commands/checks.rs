//! `callers`: a question that code can answer without a model.

use anyhow::{Result, bail};
use serde_json::json;

use super::options::current_repo;
use crate::checks::{self, Callers, Site, Usage};
use crate::cli::{Exit, out};
use crate::git::Repo;
use crate::model::report::SCHEMA;
use crate::report::text::list;
use crate::sys::text::count;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Say whether anything living still uses a name
    #[command(after_help = "Examples:
  gainsay callers parse_page                 in the working tree
  gainsay callers Pager.next --at v1.0       in a commit; methods are matched by name")]
    Callers(CallersArgs),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Callers(args) => args.run(),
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
    fn commit(&self, repo: &Repo) -> Result<String> {
        let Some(name) = &self.at else {
            return Ok(repo.snapshot()?.commit);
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
        Ok(found.stdout_text().trim().to_owned())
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
        let repo = current_repo()?;
        let commit = self.question.commit(&repo)?;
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
