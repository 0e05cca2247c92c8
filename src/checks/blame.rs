//! The commits that wrote given lines.

use std::ops::RangeInclusive;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::place::Masker;
use crate::git::Repo;

/// A partial clone fetches this much of a file's history, in one batch.
const FETCHED_VERSIONS: &str = "--max-count=500";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub commit: String,
    /// With secrets masked.
    pub subject: String,
    /// The day it was written, as `YYYY-MM-DD`.
    pub date: String,
    /// Those of the lines asked about that it wrote.
    pub lines: Vec<u32>,
}

/// Who last changed `lines` of `path` as it is in `commit`, re-indenting aside, in order of first line.
pub fn blame(
    repo: &Repo,
    commit: &str,
    path: &str,
    lines: &[RangeInclusive<u32>],
) -> Result<Vec<Origin>> {
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    if repo.is_partial() {
        let command = repo.git(["--literal-pathspecs", "rev-list", FETCHED_VERSIONS, commit]);
        repo.fetch_versions(&repo.output(command.args(["--", path]))?, &[path])?;
    }
    let ranges = lines
        .iter()
        .map(|range| format!("-L{},{}", range.start(), range.end()));
    // The user's list of commits to ignore would change the answer, and may name a missing file.
    let command = repo.git([
        "blame",
        "--line-porcelain",
        "-w",
        "--no-textconv",
        "--no-ignore-revs-file",
    ]);
    let output = repo.text(
        repo.offline(command)
            .args(ranges)
            .args([commit, "--", path]),
    )?;
    let mut origins = parse(&output);
    let mut masker = Masker::new()?;
    for origin in &mut origins {
        origin.subject = masker.phrase(&origin.subject);
    }
    Ok(origins)
}

/// Each record is a header of commit and line numbers, named fields, and the line after a tab.
fn parse(output: &str) -> Vec<Origin> {
    let mut origins: Vec<Origin> = Vec::new();
    let lines: Vec<&str> = output.lines().collect();
    for record in lines.split(|line| line.starts_with('\t')) {
        let header: Vec<&str> = record
            .first()
            .map_or(Vec::new(), |header| header.split(' ').collect());
        let (Some(commit), Some(Ok(line))) =
            (header.first(), header.get(2).map(|line| line.parse()))
        else {
            continue;
        };
        let field = |name| {
            record
                .iter()
                .find_map(|line| line.strip_prefix(name))
                .unwrap_or_default()
        };
        let written = field("author-time ")
            .parse()
            .ok()
            .and_then(|time| jiff::Timestamp::from_second(time).ok());
        match origins.iter_mut().find(|origin| origin.commit == *commit) {
            Some(origin) => origin.lines.push(line),
            None => origins.push(Origin {
                commit: (*commit).to_owned(),
                subject: field("summary ").to_owned(),
                date: written
                    .map(|time| time.strftime("%F").to_string())
                    .unwrap_or_default(),
                lines: vec![line],
            }),
        }
    }
    origins
}
