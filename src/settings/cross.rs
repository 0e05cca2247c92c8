//! The `[cross]` table. Only the user's own file may hold it.

use std::num::NonZeroU64;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cross {
    /// Whether a review gets a second opinion when its command line does not say.
    pub when: When,
    /// The backend that gives it; agy when unset.
    pub with: Option<String>,
    /// The model to ask that backend for.
    pub model: Option<String>,
    /// Seconds that one call may take.
    pub timeout: Option<NonZeroU64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// In Claude Code, if the user says yes. In a terminal, never.
    #[default]
    Ask,
    Always,
    Never,
}
