//! What the two auditors' answers must hold beyond the contract.

pub mod coverage;
pub mod known_tests;
pub mod security;

use serde::{Deserialize, Serialize};

use crate::contract::answer::Answer;
use crate::contract::prompt;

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
            Self::Security => prompt!("security-audit"),
            Self::Tests => prompt!("test-audit"),
        }
    }

    /// Reads an answer, with the records that this auditor adds to the contract.
    pub fn read(self, answer: &str) -> Answer {
        match self {
            Self::Security => Answer::parse_with(answer, &security::FORM),
            Self::Tests => Answer::parse_with(answer, &coverage::FORM),
        }
    }
}
