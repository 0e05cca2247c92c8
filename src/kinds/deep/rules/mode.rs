//! The four modes, and what each decides.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Increment,
    BeforeMerge,
    Sweep,
    Security,
}

impl Mode {
    /// The least impact that is reported. An increment is reviewed often, and so must stay quieter
    /// than a review before merging.
    pub fn floor(self) -> u8 {
        match self {
            Self::Increment => 41,
            Self::BeforeMerge => 21,
            Self::Sweep => 61,
            Self::Security => 0,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Increment => "A (increment)",
            Self::BeforeMerge => "B (before merge)",
            Self::Sweep => "C (sweep)",
            Self::Security => "D (security)",
        }
    }
}

/// Which confirmed findings have their siblings hunted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Amplify {
    All,
    /// Only those that `--fix` fixed, since a fix in one place hides the fault in the others.
    Fixed,
    None,
}

impl Amplify {
    pub fn choose(mode: Mode, asked: bool, refused: bool) -> Self {
        if refused {
            Self::None
        } else if asked || mode == Mode::BeforeMerge {
            Self::All
        } else {
            Self::Fixed
        }
    }
}
