//! Reads a stored report's change again, to show it beside the findings.

use anyhow::Result;

use crate::git::Repo;
use crate::model::change::{Change, Scope};
use crate::model::report::Report;
use crate::review::known_secrets::KnownSecrets;
use crate::scrub::Scrubber;
use crate::settings::Settings;

/// What a stored report was about.
pub fn scope_of(report: &Report) -> Scope {
    Scope {
        base: report.base.clone(),
        head: report.head.clone(),
        target: report.target.clone(),
        base_reason: report.base_reason.clone(),
        uncommitted: false,
        paths: report.paths.clone(),
        description: None,
        left_out: Vec::new(),
    }
}

/// The report's change with its secrets masked, since a page gets passed around. Fails once git has pruned the commits.
pub fn change_of(repo: &Repo, report: &Report) -> Result<Change> {
    let mut change = repo.change(&scope_of(report))?;
    let known = KnownSecrets::of(&change)?;
    let mut scrubber = Scrubber::new(&Settings::load(None)?.scrub)?;
    for file in &mut change.files {
        for hunk in &mut file.hunks {
            let code: String = hunk.lines().flat_map(|line| [line.text, "\n"]).collect();
            let code = scrubber.mask_secrets(Some(&file.path), &known.mask(&code));
            let markers = hunk.body.lines().map(|line| line.get(..1).unwrap_or(" "));
            let lines = markers.zip(code.lines());
            hunk.body = lines
                .flat_map(|(marker, text)| [marker, text, "\n"])
                .collect();
        }
    }
    Ok(change)
}
