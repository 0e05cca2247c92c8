//! `gainsay replay`: a finding's test, run again on the working tree as it is now.

use anyhow::{Result, bail};
use serde_json::json;

use super::options::current_repo;
use crate::cli::{Exit, out};
use crate::prove::{Outcome, Workbench};
use crate::run::archive::{Archive, find_finding};
use crate::run::workspace::settings_at;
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
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let Self::Replay { id, format } = self;
        let repo = current_repo()?;
        let (reports, warnings) = Archive::of(&repo).reports();
        warnings.iter().for_each(|warning| out::warn(warning));
        let (_, finding) = find_finding(&reports, &id)?;
        let Some(test) = &finding.test else {
            bail!(
                "finding {} came with no test; review again to see whether it is fixed",
                finding.id
            );
        };

        let commit = repo.snapshot()?.commit;
        let settings = settings_at(&repo, &commit)?;
        let run = Workbench::open(&repo, &settings.prove, settings.prove.budget())
            .run_test(test, &commit)?;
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
}
