//! The `[gate]` table.

use serde::Deserialize;

pub const PROJECT_KEYS: &[&str] = &["plans", "require"];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// Globs, from the project's root, for plans outside `.harness/`.
    pub plans: Vec<String>,
    pub require: Require,
}

/// What satisfies a task that has no Evidence line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Require {
    /// A read or a passing run.
    #[default]
    #[serde(alias = "Any", alias = "ANY")]
    Any,
    /// Only a passing run.
    #[serde(alias = "Run", alias = "RUN")]
    Run,
}
