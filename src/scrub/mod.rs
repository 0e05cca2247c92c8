//! Masks secrets and personal data.
//!
//! [`lines`] says which file each line belongs to, [`detect`] runs the detectors over the lines,
//! [`echoes`] finds the same values again elsewhere, and [`placeholder`] stands in for them. No
//! value spans lines, so line numbers hold.
//!
//! A value with no known shape is found by its name. [`assignments`] reads the value right after a
//! name, [`outline`] and [`commands`] those further off in a [passage](passages), and [`columns`]
//! and [`sql`] those in tables. Each says how firm the tie is, and [`evidence`] decides.

mod assignments;
mod calls;
mod columns;
mod commands;
mod detect;
mod echoes;
mod evidence;
mod files;
mod hit;
mod lines;
mod literal;
mod look;
mod manifest;
mod names;
mod outline;
mod passages;
mod personal;
mod placeholder;
mod private_keys;
mod rules;
mod secret_files;
mod sql;
mod tokens;
mod urls;
mod values;
mod whole_files;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use regex::Regex;

use crate::settings::scrub::Scrub;
use detect::{Detector, Search};
use echoes::Echoes;
use hit::Hit;
use look::Look;
use placeholder::Placeholders;

pub use files::is_secret_file;
pub use whole_files::FileMasker;

/// A placeholder changes how the rest of its line reads, so masked lines are read again until
/// nothing more turns up. Real text settles in two rounds; the bound keeps hostile text linear.
const MAX_ROUNDS: usize = 8;

/// Text that may leave the machine. Only a [`Scrubber`] makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scrubbed {
    text: String,
    masked: Masked,
}

impl Scrubbed {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn masked(&self) -> &Masked {
        &self.masked
    }
}

/// How many places were masked, by kind. It displays as `2 email, 1 password`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Masked(BTreeMap<String, usize>);

impl Masked {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("nothing");
        }
        let counts: Vec<_> = self.0.iter().map(|(k, n)| format!("{n} {k}")).collect();
        f.write_str(&counts.join(", "))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    pub range: Range<usize>,
    /// Lower-case letters, digits and hyphens, as in `github-token`.
    pub kind: String,
    /// Precise enough to report as a finding.
    pub sure: bool,
}

/// Across all calls on one scrubber, equal values get equal placeholders, and a value found once
/// is masked wherever it appears afterwards.
#[derive(Clone)]
pub struct Scrubber {
    detector: Arc<Detector>,
    allowed: Vec<Regex>,
    echoes: Echoes,
    placeholders: Placeholders,
}

impl Scrubber {
    pub fn new(settings: &Scrub) -> Result<Self> {
        let whole = |pattern: &String| {
            Regex::new(pattern)
                .and_then(|_| Regex::new(&format!("^(?:{pattern})$")))
                .context("`scrub.allow` in your settings has a pattern to correct")
        };
        Ok(Self {
            detector: Detector::with_rule_files(&settings.rules)?,
            allowed: settings.allow.iter().map(whole).collect::<Result<_>>()?,
            echoes: Echoes::default(),
            placeholders: Placeholders::default(),
        })
    }

    /// Masks secrets and personal data, in text bound for a vendor.
    pub fn scrub(&mut self, text: &str) -> Scrubbed {
        self.mask(None, text, true)
    }

    /// Masks secrets alone, in text that is shown or stored locally.
    pub fn mask_secrets(&mut self, path: Option<&str>, text: &str) -> String {
        self.mask(path, text, false).text
    }

    /// Remembers the secrets in a whole file, to mask them in later text that lacks their names.
    pub fn learn(&mut self, path: &str, bytes: &[u8]) {
        let Some(text) = whole_files::as_text(bytes) else {
            return;
        };
        let search = Search {
            path: Some(path),
            personal: false,
            only_masked_lines: false,
        };
        let found = self.detector.find(&text, search, &mut Vec::new());
        let mut hits = hit::outside_placeholders(&text, found);
        hits.retain(|hit| {
            let value = &text[hit.range.clone()];
            let is_setting = hit.kind == secret_files::KIND && Look::of(value) < Look::Strong;
            !is_setting && !self.allows(value)
        });
        self.echoes.learn(&text, &hits);
    }

    fn mask(&mut self, path: Option<&str>, text: &str, personal: bool) -> Scrubbed {
        self.placeholders.reserve_those_in(text);
        let detector = Arc::clone(&self.detector);
        let mut masked = Masked::default();
        let mut latest: Option<String> = None;
        let mut leads = Vec::new();
        for round in 0..MAX_ROUNDS {
            let text = latest.as_deref().unwrap_or(text);
            let search = Search {
                path,
                personal,
                only_masked_lines: round > 0,
            };
            let mut hits = hit::outside_placeholders(text, detector.find(text, search, &mut leads));
            hits.retain(|hit| !self.allows(&text[hit.range.clone()]));
            let learned = self.echoes.learn(text, &hits);
            let only_masked_lines = search.only_masked_lines && !learned;
            let echoes = self.echoes.find(
                text,
                Search {
                    only_masked_lines,
                    ..search
                },
            );
            hits.extend(hit::outside_placeholders(text, echoes));
            if hits.is_empty() {
                break;
            }
            latest = Some(replace(
                text,
                hit::merge(hits),
                &mut self.placeholders,
                &mut masked,
            ));
        }
        let text = latest.unwrap_or_else(|| text.to_owned());
        Scrubbed { text, masked }
    }

    fn allows(&self, value: &str) -> bool {
        self.allowed.iter().any(|pattern| pattern.is_match(value))
    }
}

fn replace(
    text: &str,
    hits: Vec<Hit>,
    placeholders: &mut Placeholders,
    masked: &mut Masked,
) -> String {
    let mut out = String::with_capacity(text.len() + 32 * hits.len());
    let mut done = 0;
    for hit in hits {
        out.push_str(&text[done..hit.range.start]);
        done = hit.range.end;
        out.push_str(placeholders.standing_for(&text[hit.range], hit.kind));
        let count = masked.0.entry(hit.kind.to_owned()).or_default();
        *count = (*count + usize::from(!hit.continues)).max(1);
    }
    out.push_str(&text[done..]);
    out
}

/// The secrets in `text`, in order and without overlaps. `path` is the file that it comes from.
/// A private key gives one secret a line, and only the first can be sure.
pub fn find_secrets(path: Option<&str>, text: &str) -> Vec<Secret> {
    let detector = Detector::built_in();
    let search = Search {
        path,
        personal: false,
        only_masked_lines: false,
    };
    let hits = hit::outside_placeholders(text, detector.find(text, search, &mut Vec::new()));
    let secret = |hit: Hit| Secret {
        range: hit.range,
        kind: hit.kind.to_owned(),
        sure: hit.sure,
    };
    hit::merge(hits).into_iter().map(secret).collect()
}

#[cfg(test)]
mod tests;
