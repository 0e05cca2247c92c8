//! The `[review]` table.

use std::num::{NonZeroU64, NonZeroUsize};

use serde::Deserialize;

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
