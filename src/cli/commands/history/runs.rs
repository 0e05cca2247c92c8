//! `gainsay runs`.

use std::cmp::Reverse;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::{ListFormat, local_time};
use crate::cli::{Exit, out};
use crate::model::report::{OpinionStatus, Outcome, Report};
use crate::run::archive::history::{History, Opinions};
use crate::run::archive::moment;
use crate::run::state::State;
use crate::sys::text::{count, one_line};

const SHOWN_AS_TEXT: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Runs {
    /// How many to list, newest first [default: 20 as text, all as JSON]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    /// How to print the list
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: ListFormat,
}

#[derive(Serialize)]
struct Row<'a> {
    run: &'a str,
    started: &'a str,
    recipe: &'a str,
    target: &'a str,
    outcome: &'static str,
    findings: Option<usize>,
    second_opinion: Option<&'static str>,
    calls: u32,
}

impl Runs {
    pub fn run(self, history: &History) -> Result<Exit> {
        let finished = history.reports.iter().map(Row::finished);
        let mut rows: Vec<Row> = finished
            .chain(history.unfinished.iter().map(Row::unfinished))
            .collect();
        rows.sort_by_cached_key(|row| Reverse(moment(row.started)));
        let (total, opinions) = (rows.len(), history.opinions());
        if self.format == ListFormat::Json {
            rows.truncate(self.limit.unwrap_or(total));
            out::print_json(&json!({"schema": 1, "runs": rows, "second_opinions": opinions}))?;
        } else if total == 0 {
            out::print("No reviews of this repository are stored; `gainsay review` makes one.\n")?;
        } else {
            rows.truncate(self.limit.unwrap_or(SHOWN_AS_TEXT));
            let mut text = table(&rows);
            if rows.len() < total {
                text += &format!(
                    "and {} more; --limit {total} lists all\n",
                    total - rows.len()
                );
            }
            out::print(&format!("{text}\n{}\n", tally(&opinions)))?;
        }
        Ok(Exit::Finished)
    }
}

impl<'a> Row<'a> {
    fn finished(report: &'a Report) -> Self {
        Self {
            run: &report.run,
            started: &report.started,
            recipe: &report.recipe,
            target: &report.target,
            outcome: match report.outcome {
                Outcome::Clean => "clean",
                Outcome::Findings => "findings",
                Outcome::Incomplete => "incomplete",
                Outcome::ChecksOnly => "checks-only",
            },
            findings: Some(report.findings.len()),
            second_opinion: report
                .second_opinion
                .as_ref()
                .map(|opinion| match opinion.status {
                    OpinionStatus::Agreed => "agreed",
                    OpinionStatus::Disagreed => "disagreed",
                    OpinionStatus::Degraded => "degraded",
                    OpinionStatus::Skipped => "skipped",
                }),
            calls: report.calls,
        }
    }

    fn unfinished(state: &'a State) -> Self {
        Self {
            run: &state.id,
            started: &state.started,
            recipe: state.request.recipe.name(),
            target: &state.scope.target,
            outcome: "unfinished",
            findings: None,
            second_opinion: None,
            calls: state.calls,
        }
    }
}

fn table(rows: &[Row]) -> String {
    let heading = [
        "RUN",
        "STARTED",
        "KIND",
        "OUTCOME",
        "FINDINGS",
        "SECOND OPINION",
        "TARGET",
    ];
    let cells = |row: &Row| {
        let findings = row.findings.map_or("-".to_owned(), |n| n.to_string());
        let (started, opinion) = (local_time(row.started), row.second_opinion.unwrap_or("-"));
        [
            row.run,
            &started,
            row.recipe,
            row.outcome,
            &findings,
            opinion,
            row.target,
        ]
        .map(one_line)
    };
    let lines: Vec<_> = [heading.map(one_line)]
        .into_iter()
        .chain(rows.iter().map(cells))
        .collect();
    let widths: [usize; 7] =
        std::array::from_fn(|at| lines.iter().map(|cells| cells[at].len()).max().unwrap_or(0));
    let line = |cells: &[String; 7]| {
        let padded = cells
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    };
    lines.iter().map(line).collect()
}

fn tally(opinions: &Opinions) -> String {
    let Opinions {
        agreed,
        disagreed,
        degraded,
        skipped,
    } = *opinions;
    let asked = agreed + disagreed + degraded;
    if asked == 0 {
        return "No second opinion has been asked for.".to_owned();
    }
    let share = |n: usize| format!("{n} ({}%)", (n * 100 + asked / 2) / asked);
    format!(
        "The second opinion was asked in {}: it agreed in {}, disagreed in {} and degraded in {}. It was skipped in {skipped}.",
        count(asked, "review"),
        share(agreed),
        share(disagreed),
        share(degraded),
    )
}
