//! The `[gate]` table.

use serde::Deserialize;

pub const PROJECT_KEYS: &[&str] = &[];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {}
