//! Reads the material from stdin.

use std::io::IsTerminal;

use regex::Regex;

use crate::cross::{Degraded, MAX_MATERIAL_BYTES};
use crate::sys::{fs, text};

pub fn read() -> Result<String, Degraded> {
    let empty = || {
        let remedy = "empty input; pipe the material in, as in `git diff | cross-review`";
        Degraded::Rejected(remedy.to_owned())
    };
    let stdin = std::io::stdin().lock();
    if stdin.is_terminal() {
        return Err(empty());
    }
    let bytes = fs::read_bounded(stdin, MAX_MATERIAL_BYTES)
        .map_err(|error| Degraded::NoReview(format!("could not read the material: {error}")))?;
    let material = without_colour(decode(bytes));
    match material.trim().is_empty() {
        true => Err(empty()),
        false => Ok(material),
    }
}

/// Line endings stay as they are, since changing one may be the defect.
fn decode(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(text) if text.starts_with('\u{FEFF}') => text.replacen('\u{FEFF}', "", 1),
        Ok(text) => text,
        Err(other) => text::decode(other.as_bytes()),
    }
}

/// With `color.ui=always`, git's escapes would hide both the diff and its secrets.
fn without_colour(material: String) -> String {
    if !(material.contains('\x1b') && material.contains("m@@ -")) {
        return material;
    }
    let colour = Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid");
    colour.replace_all(&material, "").into_owned()
}
