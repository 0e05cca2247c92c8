//! Masks whole files, for the snapshot that reviewers read with their tools.

use std::borrow::Cow;

use anyhow::Result;

use super::Scrubber;
use crate::settings::scrub::Scrub;
use crate::sys::text;

/// git looks this far for a NUL when it decides whether a file is binary.
const SNIFFED_BYTES: usize = 8000;

/// Masks each file by itself, so that files can be masked in any order, on any thread, and cached.
#[derive(Clone)]
pub struct FileMasker(Scrubber);

impl FileMasker {
    pub fn new(settings: &Scrub) -> Result<Self> {
        Scrubber::new(settings).map(Self)
    }

    /// Remembers the secrets of a file that is left out, to mask them where others repeat them.
    pub fn learn(&mut self, path: &str, bytes: &[u8]) {
        self.0.learn(path, bytes);
    }

    /// Returns a scrubber for prompts that knows the same secrets.
    pub fn scrubber(&self) -> Scrubber {
        self.0.clone()
    }

    /// Returns a digest of the rules and the learned values. Within one build, equal digests mask
    /// a file alike.
    pub fn fingerprint(&self) -> String {
        let mut parts: Vec<&str> = self.0.echoes.values().collect();
        parts.sort_unstable();
        parts.extend(self.0.allowed.iter().map(|pattern| pattern.as_str()));
        parts.push(self.0.detector.fingerprint());
        text::fingerprint(&parts)
    }

    /// Returns the file masked as a prompt is, with its lines kept. `None` means that it is binary,
    /// and cannot be masked.
    pub fn mask<'b>(&self, path: &str, bytes: &'b [u8]) -> Option<Cow<'b, [u8]>> {
        let text = as_text(bytes)?;
        let mut scrubber = self.0.clone();
        scrubber.placeholders.number_apart(path);
        let scrubbed = scrubber.mask(Some(path), &text, true);
        Some(match scrubbed.masked.is_empty() {
            true => Cow::Borrowed(bytes),
            false => Cow::Owned(scrubbed.text.into_bytes()),
        })
    }
}

/// Returns the text of a file, or `None` if it is binary.
pub(super) fn as_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    match bytes {
        // UTF-32, whose mark starts like UTF-16's.
        [0xFF, 0xFE, 0, 0, ..] => None,
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some(text::decode(bytes).into()),
        _ if bytes[..bytes.len().min(SNIFFED_BYTES)].contains(&0) => None,
        _ => Some(match str::from_utf8(bytes) {
            Ok(text) => text.into(),
            Err(_) => String::from_utf8_lossy(bytes),
        }),
    }
}
