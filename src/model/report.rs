//! The one report that every recipe ends in and every format shows.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::claim::Dropped;
use super::finding::Finding;

pub const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub run: String,
    /// When the run began, in RFC 3339.
    pub started: String,
    /// The kind of review: "code-review", "check", "deep".
    pub recipe: String,
    pub target: String,
    pub base: String,
    pub base_reason: String,
    pub head: String,
    /// Pathspecs that narrowed the change.
    pub paths: Vec<String>,
    pub outcome: Outcome,
    pub files: Vec<FileCoverage>,
    pub findings: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    pub not_covered: Vec<String>,
    /// What a reader should know that is no gap in coverage.
    pub notes: Vec<String>,
    pub second_opinion: Option<SecondOpinion>,
    /// Findings of an earlier review of the same work that have been fixed since.
    pub fixed: Vec<Finding>,
    /// Sums up results that are not findings: "2 safe removals, 0 unverified, 1 flag".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub headline: Option<String>,
    /// What this kind of review says beyond its findings, for people to read.
    pub sections: Vec<Section>,
    /// The same for programs, under the recipe's own keys.
    #[serde(flatten)]
    pub details: Map<String, Value>,
    pub calls: u32,
    /// As the host or the model's CLI counted them, when it did.
    pub tokens: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Clean,
    Findings,
    Incomplete,
    /// No model read the change.
    ChecksOnly,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    pub title: String,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Body {
    /// Shown line for line.
    Text(String),
    List(Vec<String>),
    Table {
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileCoverage {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    pub reviewed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecondOpinion {
    pub status: OpinionStatus,
    /// The backend and model that were asked.
    pub model: Option<String>,
    /// Whether that model comes from the same vendor as the first reviewer.
    pub same_vendor: bool,
    /// The degraded marker verbatim, or why the opinion was skipped.
    pub detail: Option<String>,
    /// Ids of the findings that both reviewers made, and that only one did.
    pub agreed: Vec<String>,
    pub only_first: Vec<String>,
    pub only_second: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OpinionStatus {
    Agreed,
    Disagreed,
    Degraded,
    Skipped,
}
