//! A kind of review's name and options, as a run saves them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Recipe(pub(super) Value);

impl Recipe {
    pub fn name(&self) -> &str {
        let key = self.0.as_object().and_then(|named| named.keys().next());
        key.map(String::as_str).or(self.0.as_str()).unwrap_or("")
    }
}
