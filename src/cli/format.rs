//! Prints a run's jobs or its report in the format that was asked for.

use anyhow::Result;
use serde_json::json;

use super::commands::options::current_repo;
use super::commands::review::expected_calls;
use super::{Exit, out};
use crate::kinds::deep::opening::opening;
use crate::model::report::{Outcome, Report};
use crate::report::{host, html, markdown, sarif, text};
use crate::review::roles::NAMESPACE;
use crate::run::state::Job;
use crate::run::{Progress, Run, reopen};
use crate::sys::text::{count, one_line};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    /// One self-contained page
    Html,
    /// For a job summary or a message
    Markdown,
    /// Text, then the input for Claude Code's findings view
    Host,
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
}

impl Output {
    pub fn report(self, report: &Report) -> Result<Exit> {
        match self.format {
            Format::Text => out::print(&text::render(report, out::wants_color()))?,
            Format::Json => out::print_json(report)?,
            Format::Sarif => out::print_json(&sarif::render(report))?,
            Format::Html => out::print(&page(report)?)?,
            Format::Markdown => out::print(&markdown::render(report))?,
            Format::Host => out::print(&for_host(report))?,
        }
        Ok(match report.outcome {
            Outcome::Incomplete => Exit::Incomplete,
            _ => Exit::Finished,
        })
    }

    pub fn progress(self, run: &Run, progress: &Progress) -> Result<Exit> {
        let jobs = match progress {
            Progress::Finished(report) => return self.report(report),
            Progress::Jobs(jobs) => jobs,
        };
        match self.format {
            Format::Json => out::print_json(&jobs_json(run, jobs))?,
            _ => out::print(&jobs_text(run, jobs))?,
        }
        Ok(Exit::Finished)
    }
}

fn page(report: &Report) -> Result<String> {
    let change = current_repo().and_then(|repo| reopen::change_of(&repo, report));
    if let Err(error) = &change {
        out::warn(&format!(
            "the page has the findings without the diff: {error:#}"
        ));
    }
    html::render(report, change.as_ref().ok())
}

pub fn for_host(report: &Report) -> String {
    let mut shown = text::render(report, false);
    if !report.findings.is_empty() {
        shown += &format!("\nReportFindings input:\n{}\n", host::input(report));
    }
    shown
}

pub fn jobs_json(run: &Run, jobs: &[Job]) -> serde_json::Value {
    let entry = |job: &Job| {
        let agent = format!("{NAMESPACE}{}", job.role);
        json!({
            "id": job.id, "role": job.role, "agent": agent, "model": job.model,
            "label": job.label, "sent_back": job.sent_back,
        })
    };
    let scope = &run.workspace.scope;
    let mut listing = json!({
        "run": run.id(), "jobs": jobs.iter().map(entry).collect::<Vec<_>>(),
        "target": scope.target, "base": scope.base, "base_reason": scope.base_reason,
        "head": scope.head,
    });
    if let Some(opening) = opening(run) {
        listing["expected_calls"] = json!(opening.forecast);
        listing["tickets"] = json!(opening.tickets);
    }
    listing
}

/// What the review is expected to cost, and the tickets that it has seen.
fn opening_text(run: &Run) -> String {
    let mut text = String::from_iter(expected_calls(run).map(|calls| calls + "\n"));
    if let Some(opening) = opening(run).filter(|opening| !opening.tickets.is_empty()) {
        text += &format!("Ticket ids seen: {}\n", opening.tickets.join(", "));
    }
    text
}

pub fn jobs_text(run: &Run, jobs: &[Job]) -> String {
    let (id, scope) = (run.id(), &run.workspace.scope);
    let line = |job: &Job| {
        let (role, label) = (&job.role, one_line(&job.label));
        format!(
            "  {}  {NAMESPACE}{role}  ({})  {label}\n",
            job.id, job.model
        )
    };
    format!(
        "Run {id}: {}, against {} ({})\n{}{} to answer:\n{}Then: gainsay next {id}\n",
        one_line(&scope.target),
        text::short(&scope.base),
        one_line(&scope.base_reason),
        opening_text(run),
        count(jobs.len(), "job"),
        jobs.iter().map(line).collect::<String>(),
    )
}
