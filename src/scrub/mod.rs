//! Masks secrets and personal data.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use crate::settings::scrub::Scrub;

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

/// Equal values get equal placeholders across all calls on one scrubber.
pub struct Scrubber {
    placeholders: HashMap<String, String>,
}

impl Scrubber {
    pub fn new(_settings: &Scrub) -> Result<Self> {
        let placeholders = HashMap::new();
        Ok(Self { placeholders })
    }

    /// Masks secrets and personal data, in text bound for a vendor.
    pub fn scrub(&mut self, text: &str) -> Scrubbed {
        let (mut out, mut masked, mut done) = (String::new(), Masked::default(), 0);
        for Secret { range, kind, .. } in find_secrets(None, text) {
            let fresh = format!("[REDACTED:{kind}-{}]", self.placeholders.len() + 1);
            let slot = self.placeholders.entry(text[range.clone()].to_owned());
            out.push_str(&text[done..range.start]);
            out.push_str(slot.or_insert(fresh));
            *masked.0.entry(kind).or_default() += 1;
            done = range.end;
        }
        out.push_str(&text[done..]);
        Scrubbed { text: out, masked }
    }

    /// Masks secrets alone, in text that is shown or stored locally.
    pub fn mask_secrets(&mut self, _path: Option<&str>, text: &str) -> String {
        self.scrub(text).text
    }
}

/// The secrets in `text`, in order and without overlaps. `path` is the file that it comes from.
pub fn find_secrets(_path: Option<&str>, text: &str) -> Vec<Secret> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"(?-u)(?<github_token>gh[pousr]_\w{36,})|(?<aws_access_key>AKIA[A-Z0-9]{16})",
            r#"|(?i:password)\w* *[=:] *["'](?<password>[^"'\[\n]{4,})["']"#
        );
        Regex::new(pattern).expect("the pattern is valid")
    });
    let secret = |found: regex::bytes::Captures| {
        let mut names = PATTERN.capture_names().flatten();
        let (name, value) = names.find_map(|name| Some((name, found.name(name)?)))?;
        let (range, kind) = (value.range(), name.replace('_', "-"));
        Some(Secret {
            range,
            kind,
            sure: true,
        })
    };
    PATTERN
        .captures_iter(text.as_bytes())
        .filter_map(secret)
        .collect()
}
