//! The `[gate]` table.

use serde::{Deserialize, Deserializer, de};

pub const PROJECT_KEYS: &[&str] = &["plans", "commands", "require"];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// Globs, from the project's root, for plans outside `.harness/`.
    pub plans: Vec<String>,
    /// The project's own checks, which count as runs of its tests.
    pub commands: Vec<String>,
    pub require: Require,
}

/// What satisfies a task that has no Evidence line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Require {
    /// A read or a passing run.
    #[default]
    Any,
    /// Only a passing run.
    Run,
}

/// In any letter case, since a mistake here holds up every tick.
impl<'de> Deserialize<'de> for Require {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = String::deserialize(deserializer)?;
        match value.to_ascii_lowercase().as_str() {
            "any" => Ok(Self::Any),
            "run" => Ok(Self::Run),
            _ => Err(de::Error::unknown_variant(&value, &["any", "run"])),
        }
    }
}
