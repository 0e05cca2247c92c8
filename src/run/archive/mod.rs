//! Finished reports and dismissals. They show where the code is weak, so they live outside the
//! repository.

mod dismissals;
pub mod history;
pub mod moved;
pub mod places;
pub mod proven;
pub mod work;
pub mod written;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub use self::dismissals::NOT_STORED;
use super::store::is_run_id;
use crate::git::Repo;
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::review::rank::claims;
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

    /// Moves what waits in the outbox into the archive, if that can be written now.
    pub fn flush(&self) {
        self.flush_dismissals();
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
        load_reports(self.folders().flat_map(report_files))
    }

    /// The same for those that were written last, so its cost does not grow with the archive.
    pub fn recent_reports(&self) -> (Vec<Report>, Vec<String>) {
        const MOST: usize = 500;
        let mut files: Vec<PathBuf> = self.folders().flat_map(report_files).collect();
        files.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|m| m.modified()).ok()));
        load_reports(files.into_iter().take(MOST))
    }

    pub fn report(&self, run: &str) -> Option<Report> {
        let files = self.folders().filter(|_| is_run_id(run));
        let (reports, _) = load_reports(files.map(|dir| dir.join(format!("{run}.json"))));
        reports.into_iter().next()
    }

    /// The outbox comes first: a file that is moved on meanwhile is then still found.
    fn folders(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&*self.outbox).chain(self.dir.as_deref())
    }
}

fn load_reports(files: impl Iterator<Item = PathBuf>) -> (Vec<Report>, Vec<String>) {
    let (mut reports, mut warnings) = (Vec::<Report>::new(), Vec::new());
    for path in files {
        match stored::load::<Report>(&path) {
            Ok(Loaded::Found(mut report)) => {
                // The file's version is no part of the report, which takes in any unknown key.
                report.details.remove("format");
                reports.push(report);
            }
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
    reports.sort_by_cached_key(|report| Reverse(moment(&report.started)));
    reports.dedup_by(|later, earlier| later.run == earlier.run);
    (reports, warnings)
}

/// Stored times have as many decimals as they need, so they do not sort as text.
pub fn moment(time: &str) -> Option<jiff::Timestamp> {
    time.parse().ok()
}

/// An id as people copy it: in brackets, in capitals, or just its start.
pub fn typed_id(typed: &str) -> String {
    typed.trim().trim_matches(['[', ']']).to_ascii_lowercase()
}

pub fn id_fits(id: &str, typed: &str) -> bool {
    const SHORTEST: usize = 4;
    typed.len() >= SHORTEST && id.starts_with(typed)
}

/// The newest report that holds the finding whose id is, or starts with, `id`.
pub fn find_finding<'a>(reports: &'a [Report], id: &str) -> Result<(&'a Report, &'a Finding)> {
    let id = typed_id(id);
    let all = reports.iter().flat_map(|r| {
        r.findings
            .iter()
            .flat_map(claims)
            .map(move |finding| (r, finding))
    });
    let mut matches = all.filter(|(_, f)| id_fits(&f.id, &id));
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
    files_in(dir).filter(is_report).collect()
}

fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}
