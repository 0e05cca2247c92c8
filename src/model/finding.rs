//! The one finding type: a claim whose place in the code has been checked.

use serde::{Deserialize, Serialize};

use super::change::Side;
use super::claim::{DropReason, Dropped, Kind, TestFile};
use crate::sys::text::fingerprint;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// See [`Finding::identify`].
    pub id: String,
    pub kind: Kind,
    #[serde(flatten)]
    pub at: Location,
    pub category: String,
    pub summary: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub reproducer: Option<String>,
    /// The trust boundary a vulnerability crosses: 1 the LLM API, 2 persistence, 3 execution.
    pub tier: Option<u8>,
    pub test: Option<TestFile>,
    /// The tests of claims that were merged into this one, in case its own shows nothing.
    #[serde(skip)]
    pub spare_tests: Vec<TestFile>,
    /// The roles and checks that made this claim.
    pub sources: Vec<String>,
    #[serde(flatten)]
    pub proof: Proof,
    pub verdict: Option<Verdict>,
    /// The lines that confirm it, or the fact that it depends on.
    pub verdict_reason: Option<String>,
    #[serde(flatten)]
    pub grade: Option<Grade>,
    /// The general rule that it breaks, when an amplifier derived one.
    pub rule: Option<String>,
    /// Against the earlier reviews of the same work, when there are any.
    pub status: Option<Standing>,
    /// The SARIF fingerprint that it had in an earlier review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

impl Finding {
    /// A finding with no details yet, and no test to run.
    pub fn new(kind: Kind, at: Location, category: &str, summary: &str, source: &str) -> Self {
        let mut finding = Self {
            id: String::new(),
            kind,
            at,
            category: category.to_owned(),
            summary: summary.to_owned(),
            expected: None,
            actual: None,
            reproducer: None,
            tier: None,
            test: None,
            spare_tests: Vec::new(),
            sources: vec![source.to_owned()],
            proof: Proof::not_run("no test came with it"),
            verdict: None,
            verdict_reason: None,
            grade: None,
            rule: None,
            status: None,
            fingerprint: None,
        };
        finding.identify();
        finding
    }

    /// Derives the id from the code and the claim, so it holds when the line moves.
    pub fn identify(&mut self) {
        let code: String = self.at.excerpt.marked().split_whitespace().collect();
        self.id = fingerprint(&[self.kind.label(), &self.at.path, &code, &self.summary]);
    }

    pub fn gain_sources(&mut self, other: &Self) {
        for source in &other.sources {
            if !self.sources.contains(source) {
                self.sources.push(source.clone());
            }
        }
    }

    /// Takes in the sources and tests of another claim about the same bug.
    pub fn absorb(&mut self, other: &Self) {
        self.gain_sources(other);
        if self.test.is_none() && other.test.is_some() {
            (self.test, self.proof) = (other.test.clone(), other.proof.clone());
        }
        for test in other.test.iter().chain(&other.spare_tests) {
            if self.test.as_ref() != Some(test) && !self.spare_tests.contains(test) {
                self.spare_tests.push(test.clone());
            }
        }
    }

    pub fn dropped(self, reason: DropReason, detail: impl Into<String>) -> Dropped {
        Dropped {
            reason,
            detail: detail.into(),
            path: Some(self.at.path),
            line: Some(self.at.line),
            summary: self.summary,
            sources: self.sources,
            id: Some(self.id),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
    pub line: u32,
    pub side: Side,
    /// Whether the marked lines touch a hunk of the change, its context lines included.
    pub in_diff: bool,
    pub excerpt: Excerpt,
}

/// The cited lines with a few around them, so a report can be shown without the repository.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: Vec<String>,
    /// The first of these is [`Location::line`].
    pub lines: Vec<String>,
    pub after: Vec<String>,
}

impl Excerpt {
    pub fn marked(&self) -> String {
        self.lines.join("\n")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Confirmed,
    Plausible,
}

/// A deep review's scores for a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grade {
    pub axis: Axis,
    pub confidence: u8,
    pub impact: u8,
    /// "P0" to "P3", from the impact.
    pub priority: String,
}

/// Findings are never ranked across axes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    Spec,
    Standards,
    Siblings,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::Spec, Self::Standards, Self::Siblings];

    pub fn title(self) -> &'static str {
        match self {
            Self::Spec => "Spec",
            Self::Standards => "Standards",
            Self::Siblings => "Siblings",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    New,
    StillOpen,
    Fixed,
}

impl Standing {
    pub fn label(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::StillOpen => "still open",
            Self::Fixed => "fixed",
        }
    }
}

/// What happened when a finding's test ran.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    #[serde(rename = "proof")]
    pub result: ProofResult,
    /// The result in words; for `inconclusive` and `not-run`, the reason.
    #[serde(rename = "proof_reason")]
    pub reason: String,
    pub runner: Option<String>,
    /// The sandbox's name, with what it lets through if it is a weak one.
    pub sandbox: Option<String>,
    pub head_output: Option<String>,
    pub base_output: Option<String>,
}

impl Proof {
    pub fn not_run(reason: impl Into<String>) -> Self {
        Self {
            result: ProofResult::NotRun,
            reason: reason.into(),
            runner: None,
            sandbox: None,
            head_output: None,
            base_output: None,
        }
    }
}

/// In the order a report lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofResult {
    Introduced,
    NewCode,
    PreExisting,
    Inconclusive,
    NotRun,
}

impl ProofResult {
    pub fn reproduced(self) -> bool {
        self <= Self::PreExisting
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Introduced => "introduced",
            Self::NewCode => "new-code",
            Self::PreExisting => "pre-existing",
            Self::Inconclusive => "inconclusive",
            Self::NotRun => "not-run",
        }
    }
}
