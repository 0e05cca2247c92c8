//! Why there is no second opinion, and the one line that says so.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::usage::UsageError;
use crate::sys::paths;
use crate::sys::text::one_line;
use crate::vendor::Failure;

const MARKER_START: &str = "CROSS-REVIEW-DEGRADED: ";
const MARKER_END: &str = ", using same-model reviewer";

pub const SANDBOX_REMEDY: &str =
    "add \"cross-review:*\" to `sandbox.excludedCommands` in Claude Code's settings";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Degraded {
    /// There is no review this time.
    NoReview(String),
    /// The caller's input or the model's answers were outside the contract.
    Rejected(String),
}

impl Degraded {
    /// Reads back what [`fmt::Display`] wrote.
    pub fn from_marker(text: &str) -> Option<Self> {
        let reason = text
            .trim()
            .strip_prefix(MARKER_START)?
            .strip_suffix(MARKER_END)?;
        Some(Self::NoReview(reason.to_owned()))
    }

    pub fn reason(&self) -> &str {
        let (Self::NoReview(reason) | Self::Rejected(reason)) = self;
        reason
    }

    /// Adds the remedy for Claude Code's Bash sandbox, which sets this variable, if we run in it.
    pub fn blaming_any_sandbox(self) -> Self {
        match paths::from_env("SANDBOX_RUNTIME") {
            Some(_) => self.blaming_sandbox(),
            None => self,
        }
    }

    pub fn blaming_sandbox(self) -> Self {
        let reason = self.reason();
        self.reworded(format!(
            "{reason}; if the Bash sandbox cut it off, {SANDBOX_REMEDY}"
        ))
    }

    pub(super) fn reworded(&self, reason: String) -> Self {
        match self {
            Self::NoReview(_) => Self::NoReview(reason),
            Self::Rejected(_) => Self::Rejected(reason),
        }
    }
}

/// The marker, which callers match word for word.
impl fmt::Display for Degraded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.reason().split_whitespace().collect();
        let reason = one_line(&words.join(" "));
        write!(f, "{MARKER_START}{reason}{MARKER_END}")
    }
}

impl From<Failure> for Degraded {
    fn from(failure: Failure) -> Self {
        let degraded = Self::NoReview(failure.to_string());
        match failure {
            // These are how a program fails with no network, or no right to its own files.
            Failure::SignedOut(_)
            | Failure::TimedOut(_)
            | Failure::Empty(_)
            | Failure::Other(_) => degraded.blaming_any_sandbox(),
            _ => degraded,
        }
    }
}

impl From<anyhow::Error> for Degraded {
    fn from(error: anyhow::Error) -> Self {
        match error.is::<UsageError>() {
            true => Self::Rejected(format!("{error:#}")),
            false => Self::NoReview(format!("{error:#}")),
        }
    }
}
