//! `replay`, `verify` and `keep`: findings' tests, on the working tree as it is now.

use anyhow::{Result, bail};
use serde_json::json;

use super::fixing::{keep, reports, verify};
use super::options::current_repo;
use crate::cli::{Exit, out};
use crate::git::Repo;
use crate::prove::{Outcome, Workbench};
use crate::run::archive::{find_finding, proven};
use crate::run::subject::settings_at;
use crate::scrub::Scrubber;
use crate::sys::text::one_line;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Run a finding's test again on the working tree, to see it pass after a fix
    Replay {
        /// The id in brackets on the finding's first line, or the start of it
        #[arg(value_name = "FINDING-ID")]
        id: String,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },

    /// Say whether this tree has been reviewed, with no proven bug left
    ///
    /// Runs the tests of this work's reproduced findings again, and calls no model.
    #[command(after_help = "Exit codes:
  0  verified
  3  a test could not be run, or no complete review by a model covers this tree
  4  a proven bug's test still fails")]
    Verify {
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: Format,
    },

    /// Write a finding's test into the working tree, as a regression test
    Keep {
        /// The id in brackets on the finding's first line, or the start of it
        #[arg(value_name = "FINDING-ID")]
        id: String,
    },
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let repo = current_repo()?;
        match self {
            Self::Replay { id, format } => replay(&repo, &id, format),
            Self::Verify { format } => verify::run(&repo, format),
            Self::Keep { id } => keep::run(&repo, &id),
        }
    }
}

fn replay(repo: &Repo, id: &str, format: Format) -> Result<Exit> {
    let reports = reports(repo);
    let (report, finding) = find_finding(&reports, id)?;
    let Some(test) = &finding.test else {
        bail!(
            "finding {} came with no test; review again to see whether it is fixed",
            finding.id
        );
    };

    let (repo, commit) = &repo.working_tree()?;
    let settings = settings_at(repo, commit)?;
    let mut bench = Workbench::open(repo, &settings.prove, settings.prove.budget());
    let run = proven::replay(repo, &mut bench, test, &report.run, commit, &[])?.run;
    let (result, words, exit) = match &run.outcome {
        Outcome::Passed => ("passed", "passes now", Exit::Finished),
        Outcome::Failed(_) => ("failed", "still fails", Exit::Finished),
        Outcome::DidNotBuild => ("did-not-build", "did not build", Exit::Incomplete),
        Outcome::NoTests => ("no-tests", "ran no test", Exit::Incomplete),
        Outcome::TimedOut => ("timed-out", "timed out", Exit::Incomplete),
        Outcome::NotRun(reason) => bail!("the test was not run: {reason}"),
    };
    let output = Scrubber::new(&settings.scrub)?.mask_secrets(None, &run.output);
    match format {
        Format::Json => out::print_json(&json!({
            "schema": 1,
            "id": finding.id,
            "test": test.path,
            "result": result,
            "runner": run.runner,
            "sandbox": run.sandbox,
            "output": output,
        }))?,
        Format::Text => {
            let mut text = format!("[{}] {}\n", finding.id, one_line(&finding.summary));
            text += &format!("{result}: {} {words}\n", one_line(&test.path));
            if let (Some(runner), Some(sandbox)) = (&run.runner, &run.sandbox) {
                text += &format!("run by {}; sandbox: {sandbox}\n", one_line(runner));
            }
            text.extend(output.lines().flat_map(|line| ["  | ", line, "\n"]));
            out::print(&text)?;
        }
    }
    Ok(exit)
}
