//! The secrets that a change holds, so that their values are masked wherever they turn up.
//!
//! Masking by value leaves a made-up password in a model's test alone, which masking by rule
//! would not.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::Result;
use serde_json::Value;

use crate::model::change::Change;
use crate::scrub;

/// A shorter value would match ordinary text.
const SHORTEST: usize = 8;

pub struct KnownSecrets {
    values: AhoCorasick,
    placeholders: Vec<String>,
    /// In the same order as their placeholders.
    secrets: Vec<String>,
}

impl KnownSecrets {
    pub fn of(change: &Change) -> Result<Self> {
        let mut found = BTreeMap::new();
        for file in &change.files {
            let headings = file.hunks.iter().map(|hunk| &*hunk.heading);
            let lines = headings.chain(file.lines().map(|line| line.text));
            let text: String = lines.flat_map(|line| [line, "\n"]).collect();
            let secrets = scrub::find_secrets(Some(&file.path), &text);
            // Only a private key's first line is reported as sure, and all of them must go.
            for secret in secrets
                .iter()
                .filter(|secret| secret.sure || secret.kind == "private-key")
            {
                for value in text[secret.range.clone()].lines().map(str::trim) {
                    if value.len() >= SHORTEST && !value.starts_with("-----") {
                        let placeholder = format!("[REDACTED:{}-{}]", secret.kind, found.len() + 1);
                        found.entry(value.to_owned()).or_insert(placeholder);
                    }
                }
            }
        }
        let mut builder = AhoCorasick::builder();
        Ok(Self {
            values: builder
                .match_kind(MatchKind::LeftmostLongest)
                .build(found.keys())?,
            secrets: found.keys().cloned().collect(),
            placeholders: found.into_values().collect(),
        })
    }

    pub fn mask(&self, text: &str) -> String {
        self.values.replace_all(text, &self.placeholders)
    }

    /// Puts back the values that [`Self::mask`] replaced, for a test that is about to run.
    pub fn unmask(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (placeholder, secret) in self.placeholders.iter().zip(&self.secrets) {
            text = text.replace(placeholder, secret);
        }
        text
    }

    /// Returns true if `text` has a placeholder. It is much quicker than finding the secrets.
    pub fn may_be_masked(text: &str) -> bool {
        text.contains("[REDACTED:")
    }

    pub fn could_be_in(value: &Value) -> bool {
        match value {
            Value::String(text) => text.len() >= SHORTEST,
            Value::Array(items) => items.iter().any(Self::could_be_in),
            Value::Object(fields) => fields.values().any(Self::could_be_in),
            _ => false,
        }
    }

    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }
}
