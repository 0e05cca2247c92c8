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
    /// Further places with the same cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_at: Vec<Location>,
    /// `None` until a report is settled, and in one that was stored before findings had priorities.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    /// Set when nobody gave it a priority, and `priority` is the default for its kind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub priority_assumed: bool,
    /// The findings with the same cause that were folded into this one, whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<Finding>,
    pub category: String,
    pub summary: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub reproducer: Option<String>,
    /// The trust boundary a vulnerability crosses: 1 the LLM API, 2 persistence, 3 execution.
    pub tier: Option<u8>,
    pub test: Option<TestFile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
    /// The tests of claims that were merged into this one, each with its repair, in case its own
    /// shows nothing.
    #[serde(skip)]
    pub spare_tests: Vec<(TestFile, Option<Repair>)>,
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
            also_at: Vec::new(),
            priority: None,
            priority_assumed: false,
            merged: Vec::new(),
            category: category.to_owned(),
            summary: summary.to_owned(),
            expected: None,
            actual: None,
            reproducer: None,
            tier: None,
            test: None,
            repair: None,
            spare_tests: Vec::new(),
            sources: vec![source.to_owned()],
            proof: Proof::not_run(Proof::NO_TEST),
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

    /// Takes in the sources, tests and further places of another claim about the same bug, and its
    /// priority if that is higher.
    pub fn absorb(&mut self, other: &Self) {
        self.gain_sources(other);
        self.priority = self.priority.into_iter().chain(other.priority).min();
        for place in &other.also_at {
            if *place != self.at && !self.also_at.contains(place) {
                self.also_at.push(place.clone());
            }
        }
        if self.test.is_none() && other.test.is_some() {
            (self.test, self.proof) = (other.test.clone(), other.proof.clone());
            self.repair.clone_from(&other.repair);
        }
        let first = other.test.clone().map(|test| (test, other.repair.clone()));
        for spare in first.iter().chain(&other.spare_tests) {
            let is_own = self.test.as_ref() == Some(&spare.0) && self.repair == spare.1;
            if !is_own && !self.spare_tests.contains(spare) {
                self.spare_tests.push(spare.clone());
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

/// How much a finding matters. The worst sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Priority {
    /// Data loss, a security hole or a broken main path.
    P0,
    /// A feature is wrong for many users.
    P1,
    /// Wrong in a plausible corner.
    P2,
    /// Minor, or a trap that nothing reaches yet.
    P3,
}

impl Priority {
    pub fn label(self) -> &'static str {
        ["P0", "P1", "P2", "P3"][self as usize]
    }
}

/// The smallest edit to head that makes a finding's test pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    pub diff: String,
    /// Whether the test was seen to pass with it, and no nearby test to break.
    pub verified: bool,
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
    pub const NO_TEST: &str = "no test came with it";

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
