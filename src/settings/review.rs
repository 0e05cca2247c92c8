//! The `[review]` table.

use std::num::{NonZeroU64, NonZeroUsize};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use crate::model::change::Change;

pub const PROJECT_KEYS: &[&str] = &["skip"];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// The backend that `gainsay review` uses without `--with`.
    pub with: Option<String>,
    /// The model to ask that backend for, where the model table has no say.
    pub model: Option<String>,
    /// Seconds that one call may take.
    pub timeout: Option<NonZeroU64>,
    /// Calls in flight at once.
    pub parallel: Option<NonZeroUsize>,
    /// Globs of files that no reviewer gets. The report lists them.
    pub skip: Vec<String>,
}

/// The patterns of `review.skip`, compiled.
#[derive(Default)]
pub struct Skip(GlobSet);

impl Skip {
    /// What a report says of a file that the patterns cover.
    pub const REASON: &str = "matches [review] skip";

    pub fn new(patterns: &[String]) -> Result<Self> {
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
        Ok(Self(globs.build()?))
    }

    pub fn covers(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    /// Marks the files that the patterns cover as skipped.
    pub fn mark(&self, change: &mut Change) {
        for file in &mut change.files {
            // Moving a file into a skipped folder must not hide what else was done to it.
            if self.covers(&file.path) && self.covers(file.old_path()) {
                file.skipped.get_or_insert_with(|| Self::REASON.to_owned());
            }
        }
    }
}
