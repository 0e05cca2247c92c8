//! Finished reports. They show where the code is weak, so they live outside the repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::store::is_run_id;
use crate::git::Repo;
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::{paths, text};

impl Stored for Report {
    const FORMAT: u32 = 1;
}

#[derive(Debug, Clone)]
pub struct Archive {
    /// Shared by all worktrees. `None` for a user with no home folder.
    pub dir: Option<PathBuf>,
    /// Under the git directory, for when `dir` is read-only, as it is in Claude Code's sandbox.
    /// A hook, which runs outside that sandbox, moves things on from here.
    pub outbox: PathBuf,
}

impl Archive {
    pub fn of(repo: &Repo) -> Self {
        let checkout = repo.main_checkout();
        let checkout = checkout
            .canonicalize()
            .unwrap_or_else(|_| checkout.to_owned());
        Self {
            dir: paths::claude_project(&checkout).map(|project| project.join("reviews")),
            outbox: repo.work_dir().join("outbox"),
        }
    }

    /// Stores the report. If nowhere takes it, the report says so and is still shown.
    pub fn keep(&self, report: &mut Report) {
        self.flush();
        let name = format!("{}.json", report.run);
        let save = |dir: &Path| stored::save(&dir.join(&name), report);
        let saved = self.dir.as_deref().context("no home folder").and_then(save);
        if let Err(error) = saved.or_else(|_| save(&self.outbox)) {
            report
                .notes
                .push(format!("This report was not stored: {error:#}"));
        }
    }

    /// Moves waiting reports into the archive, if it can be written now.
    pub fn flush(&self) {
        let Some(dir) = &self.dir else { return };
        for waiting in report_files(&self.outbox) {
            let (Ok(bytes), Some(name)) = (std::fs::read(&waiting), waiting.file_name()) else {
                continue;
            };
            if crate::sys::fs::write_atomic(&dir.join(name), &bytes).is_ok() {
                let _ = std::fs::remove_file(&waiting);
            }
        }
    }

    /// Every report, newest first, and a warning for each that could not be read.
    pub fn reports(&self) -> (Vec<Report>, Vec<String>) {
        let (mut reports, mut warnings) = (Vec::<Report>::new(), Vec::new());
        let dirs = std::iter::once(&self.outbox).chain(&self.dir);
        for path in dirs.flat_map(|dir| report_files(dir)) {
            match stored::load(&path) {
                Ok(Loaded::Found(report)) => reports.push(report),
                Ok(Loaded::Missing) => {}
                Ok(Loaded::SetAside(aside)) => {
                    warnings.push(format!(
                        "a damaged report was set aside as {}",
                        aside.display()
                    ));
                }
                Err(error) => warnings.push(format!("{error:#}")),
            }
        }
        reports
            .sort_by_cached_key(|r| std::cmp::Reverse(r.started.parse::<jiff::Timestamp>().ok()));
        reports.dedup_by(|later, earlier| later.run == earlier.run);
        (reports, warnings)
    }
}

/// The newest report that holds the finding whose id is, or starts with, `id`.
pub fn find_finding<'a>(reports: &'a [Report], id: &str) -> Result<(&'a Report, &'a Finding)> {
    const SHORTEST: usize = 4;
    let id = id.trim().to_ascii_lowercase();
    let all = reports
        .iter()
        .flat_map(|r| r.findings.iter().map(move |finding| (r, finding)));
    let mut matches = all.filter(|(_, f)| id.len() >= SHORTEST && f.id.starts_with(&id));
    let id = text::one_line(&id);
    let Some(found) = matches.next() else {
        bail!("no stored report has a finding `{id}`; its id is in brackets on its first line");
    };
    if matches.any(|(_, other)| other.id != found.1.id) {
        bail!("`{id}` fits more than one finding; give more of the id");
    }
    Ok(found)
}

fn report_files(dir: &Path) -> Vec<PathBuf> {
    let is_report = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.and_then(|name| name.strip_suffix(".json"))
            .is_some_and(is_run_id)
    };
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(is_report)
        .collect()
}
