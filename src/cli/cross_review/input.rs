//! Reads the material from stdin.

use std::io::IsTerminal;

use lazy_regex::{regex, regex_is_match};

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
    let material = without_colour(decode(&bytes));
    match material.trim().is_empty() {
        true => Err(empty()),
        false => Ok(material),
    }
}

/// Line endings stay as they are, since changing one may be the defect. UTF-16 is the exception:
/// it comes from a shell that has already rewritten them.
fn decode(bytes: &[u8]) -> String {
    match bytes {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => text::decode(bytes),
        _ => encoding_rs::UTF_8.decode(bytes).0.into_owned(),
    }
}

/// With `color.ui=always`, git's escapes would hide both the diff and its secrets.
fn without_colour(material: String) -> String {
    if !regex_is_match!(r"\x1b\[[0-9;]*m@@+ -", &material) {
        return material;
    }
    // Only git's own colours go: any other escape is part of the code.
    regex!(r"\x1b\[[0-9;]*m")
        .replace_all(&material, "")
        .into_owned()
}
