//! Models read code with its secrets masked, so a diff's old lines may hold placeholders.

use std::collections::BTreeMap;

use lazy_regex::regex;
use regex::Regex;

use super::parse::FilePatch;
use crate::model::change::LineKind;

pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    let found = regex!(r"\[REDACTED:[^\]\n]*\]?").find_iter(text);
    found.map(|found| found.as_str())
}

/// Adds to `values` what each placeholder in the patch's old lines stands for in `text`. Of several
/// lines that fit, the one nearest to the line `near` counts.
pub fn learn(patch: &FilePatch, text: &str, near: usize, values: &mut BTreeMap<String, String>) {
    let lines = patch.hunks.iter().flat_map(|hunk| &hunk.lines);
    for line in lines.filter(|line| line.kind != LineKind::Added) {
        let masks = Vec::from_iter(placeholders(line.text));
        if masks.iter().all(|mask| values.contains_key(*mask)) {
            continue;
        }
        let mut pattern = regex::escape(line.text.trim());
        for mask in &masks {
            pattern = pattern.replacen(&regex::escape(mask), "(.+)", 1);
        }
        let Ok(pattern) = Regex::new(&format!("^{pattern}$")) else {
            continue;
        };
        let fitting = (1usize..).zip(text.lines());
        let fitting = fitting.filter_map(|(at, line)| Some((at, pattern.captures(line.trim())?)));
        if let Some((_, found)) = fitting.min_by_key(|(at, _)| at.abs_diff(near)) {
            for (mask, value) in masks.iter().zip(found.iter().skip(1).flatten()) {
                values.insert((*mask).to_owned(), value.as_str().to_owned());
            }
        }
    }
}
