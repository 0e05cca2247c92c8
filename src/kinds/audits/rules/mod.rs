//! What the two auditors' answers must hold beyond the contract.

pub mod coverage;
pub mod known_tests;
pub mod security;

use serde::{Deserialize, Serialize};

use crate::contract::answer::Answer;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Auditor {
    Security,
    Tests,
}

/// One line of what an all-clear rests on: a tier and what was seen there, or a claim and its test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ground {
    pub subject: String,
    pub evidence: String,
}

impl Auditor {
    pub fn of(role: &str) -> Option<Self> {
        let mut both = [Self::Security, Self::Tests].into_iter();
        both.find(|auditor| auditor.role() == role)
    }

    pub fn role(self) -> &'static str {
        match self {
            Self::Security => "security-auditor",
            Self::Tests => "test-engineer",
        }
    }

    pub fn category(self) -> &'static str {
        match self {
            Self::Security => "security",
            Self::Tests => "test-coverage",
        }
    }

    /// The form of the answer, as the auditor is told it.
    pub fn contract(self) -> &'static str {
        match self {
            Self::Security => include_str!("../../../../plugin/security-audit.md"),
            Self::Tests => include_str!("../../../../plugin/test-audit.md"),
        }
    }

    /// The answer in the contract's own spellings, without the lines that are no part of it.
    pub fn for_contract(self, answer: &str) -> String {
        match self {
            Self::Security => security::respelled(answer),
            Self::Tests => coverage::without_suspects(answer),
        }
    }
}

/// The lines beside the verdict, when the answer is an all-clear and nothing voids it.
pub fn all_clear_lines(answer: &str) -> Option<Vec<String>> {
    let answer = Answer::parse(answer);
    let all_clear = answer.all_clear.filter(|_| answer.claims.is_empty())?;
    Some(all_clear.lines)
}

fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a valid pattern")
}
