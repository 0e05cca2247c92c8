//! What a review is about: a pinned change, under the settings of its base.

use anyhow::Result;

use crate::git::Repo;
use crate::model::change::{Change, LeftOut, Scope};
use crate::settings::review::Skip;
use crate::settings::{self, Settings};
use crate::sys::threads;

pub struct Subject {
    pub scope: Scope,
    pub settings: Settings,
    pub change: Change,
}

impl Subject {
    /// Fails when the change cannot be read or is past the limits.
    pub fn read(repo: &Repo, mut scope: Scope) -> Result<Self> {
        let (settings, change) =
            threads::both(|| settings_at(repo, &scope.base), || repo.change(&scope));
        let settings = settings?;
        let change = with_skips(change?, &settings)?;
        for file in change.files.iter().filter(|file| file.skipped.is_none()) {
            scope.left_out.extend(file.unshown().map(|what| LeftOut {
                path: file.path.clone(),
                reason: what.to_owned(),
            }));
        }
        Ok(Self {
            change,
            scope,
            settings,
        })
    }
}

/// The user's settings under the project's, as they are in `commit`.
pub fn settings_at(repo: &Repo, commit: &str) -> Result<Settings> {
    let project = repo.text_at(commit, settings::PROJECT_FILE)?;
    Settings::load_for(&[&repo.root, repo.main_checkout()], project.as_deref())
}

/// The change, with the files that `review.skip` covers marked as skipped.
pub(super) fn with_skips(mut change: Change, settings: &Settings) -> Result<Change> {
    Skip::new(&settings.review.skip)?.mark(&mut change);
    Ok(change)
}
