//! What a review is about: a pinned change, under the settings of its base.

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSetBuilder};

use super::workspace::settings_at;
use crate::git::Repo;
use crate::model::change::{Change, Scope};
use crate::settings::Settings;

pub struct Subject {
    pub scope: Scope,
    pub settings: Settings,
    pub change: Change,
}

impl Subject {
    /// Fails when the change cannot be read or is past the limits.
    pub fn read(repo: &Repo, scope: Scope) -> Result<Self> {
        let (settings, change) = std::thread::scope(|threads| {
            let settings = threads.spawn(|| settings_at(repo, &scope.base));
            let change = repo.change(&scope);
            (settings.join(), change)
        });
        let settings = settings.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(Self {
            change: skip_matching(change?, &settings.review.skip)?,
            scope,
            settings,
        })
    }
}

/// The change, with the files that `patterns` exclude marked as skipped.
pub(super) fn skip_matching(mut change: Change, patterns: &[String]) -> Result<Change> {
    let mut globs = GlobSetBuilder::new();
    for pattern in patterns {
        // As in .gitignore: a name without a slash matches at any depth, and a folder as a whole.
        let bare = pattern.trim_end_matches('/');
        let anywhere = if bare.contains('/') { "" } else { "**/" };
        let bare = bare.trim_start_matches("./").trim_start_matches('/');
        let itself = (!pattern.ends_with('/')).then_some("");
        for inside in itself.into_iter().chain(["/**"]) {
            let glob = format!("{anywhere}{bare}{inside}");
            let glob = GlobBuilder::new(&glob).literal_separator(true).build();
            globs.add(glob.with_context(|| format!("correct `{pattern}` in [review] skip"))?);
        }
    }
    let globs = globs.build()?;
    for file in &mut change.files {
        // Moving a file into a skipped folder must not hide what else was done to it.
        if globs.is_match(&file.path) && globs.is_match(file.old_path()) {
            file.skipped
                .get_or_insert_with(|| "matches [review] skip".to_owned());
        }
    }
    Ok(change)
}
