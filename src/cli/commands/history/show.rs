//! `gainsay show`.

use anyhow::{Context, Result, anyhow, bail};

use crate::cli::format::{Format, Output};
use crate::cli::{Exit, UsageError, out};
use crate::model::claim::Dropped;
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::report::text;
use crate::review::outcome::disarm;
use crate::review::rank::claims;
use crate::run::archive::history::History;
use crate::run::archive::{find_finding, id_fits, typed_id};
use crate::sys::text::{one_line, printable};

#[derive(Debug, clap::Args)]
pub struct Show {
    /// A run's id or a finding's, or the start of one [default: the latest run]
    id: Option<String>,

    /// Print only the finding's test, to keep as a regression test
    #[arg(long, requires = "id", conflicts_with = "format")]
    test: bool,

    #[command(flatten)]
    output: Output,
}

impl Show {
    pub fn run(self, history: &History) -> Result<Exit> {
        let Some(typed) = self.id.as_deref().map(typed_id) else {
            // The unreadable run may be the latest, and an older report must not pass for it.
            if history.latest_in_doubt {
                bail!("the latest run is in doubt; name one that `gainsay runs` lists");
            }
            let runs = history.runs();
            let latest = runs
                .first()
                .context("no reviews of this repository are stored; `gainsay review` makes one")?;
            return self.whole(history, latest);
        };
        let mut runs = history.runs();
        runs.retain(|run| id_fits(run, &typed));
        let findings = history.reports.iter().flat_map(|report| &report.findings);
        let mut findings = findings.flat_map(claims);
        match (
            &runs[..],
            findings.any(|finding| id_fits(&finding.id, &typed)),
        ) {
            ([], true) => {
                let (report, finding) = find_finding(&history.reports, &typed)?;
                self.single(report, finding)
            }
            ([run], false) => self.whole(history, run),
            ([], false) => Err(unknown(history, &typed)),
            _ => bail!(
                "`{}` fits more than one run or finding; give more of the id",
                one_line(&typed)
            ),
        }
    }

    fn whole(&self, history: &History, run: &str) -> Result<Exit> {
        if self.test {
            bail!(UsageError(format!(
                "{run} is a run, and --test takes a finding's id; `gainsay show {run}` lists them"
            )));
        }
        let Some(report) = history.reports.iter().find(|report| report.run == run) else {
            out::warn(&format!(
                "run {run} has not finished, so it has no report; `gainsay next {run}` continues it, and `gainsay runs` lists the others"
            ));
            return Ok(Exit::Incomplete);
        };
        self.output.report(report)
    }

    fn single(&self, report: &Report, finding: &Finding) -> Result<Exit> {
        if self.test {
            let test = finding.test.as_ref();
            let test = test.with_context(|| format!("finding {} came with no test", finding.id))?;
            out::print(&format!("{}\n", printable(test.code.trim_end())))?;
        } else if self.output.format == Format::Text {
            let mut shown = text::diagnostic(finding, out::wants_color());
            disarm(&mut shown);
            let (run, target) = (one_line(&report.run), one_line(&report.target));
            out::print(&format!(
                "{shown}\n\nFrom run {run}, a review of {target}.\n"
            ))?;
        } else {
            let mut narrowed = report.clone();
            narrowed.findings = vec![finding.clone()];
            narrowed.notes.push(format!(
                "Only finding {} is shown; `gainsay show {}` has all.",
                finding.id, report.run
            ));
            self.output.report(&narrowed)?;
        }
        Ok(Exit::Finished)
    }
}

/// Says what became of an id that no report shows as a finding.
fn unknown(history: &History, typed: &str) -> anyhow::Error {
    let is_meant = |claim: &&Dropped| claim.id.as_ref().is_some_and(|id| id_fits(id, typed));
    for report in &history.reports {
        if let Some(claim) = report.dropped.iter().find(is_meant) {
            return anyhow!(
                "{typed} was dropped as {}; `gainsay show {}` says why",
                claim.reason.label(),
                report.run
            );
        }
    }
    anyhow!(
        "there is no run or finding `{}`; `gainsay runs` lists the runs",
        one_line(typed)
    )
}
