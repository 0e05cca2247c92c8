//! Material in three blocks, headed `=== ARTIFACT ===`, `=== CONTRACT ===` and `=== RULES ===`.

use std::ops::Range;

use lazy_regex::regex;

use super::diff::{self, Pieces};

/// Returns where the artifact's text is, if the material has such a block.
pub fn artifact(material: &str) -> Option<Range<usize>> {
    let opening = regex!(r"(?m-u)^=== ARTIFACT ===[ \t\r]*(?:\n|\z)").find(material)?;
    let next =
        regex!(r"(?m-u)^=== (?:CONTRACT|RULES) ===[ \t\r]*$").find_at(material, opening.end());
    Some(opening.end()..next.map_or(material.len(), |next| next.start()))
}

/// Takes material apart. A diff in a block other than the artifact is an example, and stays text.
pub fn take_apart(material: &str) -> Pieces {
    let Some(artifact) = artifact(material) else {
        return diff::take_apart(material);
    };
    let mut pieces = diff::take_apart(&material[artifact.clone()]);
    pieces.before.insert_str(0, &material[..artifact.start]);
    pieces.after.push_str(&material[artifact.end..]);
    pieces
}

/// Returns true if the material holds something to review: an artifact or a diff.
pub fn holds_work(material: &str) -> bool {
    artifact(material).is_some() || !diff::take_apart(material).change.files.is_empty()
}
