//! The `[scrub]` table. Only the user's own file may hold it.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scrub {
    /// When anything was masked, send nothing until the user confirms.
    pub confirm: bool,
    /// More rule files in gitleaks' TOML shape. A relative path starts at the settings folder.
    pub rules: Vec<PathBuf>,
    /// Regular expressions. A value that one of them matches in full is left as it is.
    pub allow: Vec<String>,
}
