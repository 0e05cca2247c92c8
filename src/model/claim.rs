//! What a model says, before code has checked it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub enum Kind {
    Defect,
    Vulnerability,
    MissingTest,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Defect => "DEFECT",
            Self::Vulnerability => "VULNERABILITY",
            Self::MissingTest => "MISSING-TEST",
        }
    }
}

/// A test that a model wrote: a new file, or text to append when `path` exists.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFile {
    /// As the model gave it. Whoever writes the file must keep it inside the scratch copy.
    pub path: String,
    /// The whole fenced block, its path comment included.
    pub code: String,
}

/// A claim that did not become a finding. Nothing a model claimed vanishes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub reason: DropReason,
    /// The reason in this case's own terms.
    pub detail: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub summary: String,
    pub sources: Vec<String>,
    /// Set when the claim had become a finding before it was dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DropReason {
    NoSuchFile,
    QuoteNotFound,
    Malformed,
    NotReproduced,
    Refuted,
    BelowThreshold,
    Dismissed,
}

impl DropReason {
    pub fn label(self) -> &'static str {
        match self {
            Self::NoSuchFile => "no-such-file",
            Self::QuoteNotFound => "quote-not-found",
            Self::Malformed => "malformed",
            Self::NotReproduced => "not-reproduced",
            Self::Refuted => "refuted",
            Self::BelowThreshold => "below-threshold",
            Self::Dismissed => "dismissed",
        }
    }
}
