//! Cuts material to the size of one call. Every part keeps the text around the diff.

use super::diff::Pieces;
use super::{Degraded, Reviewer};
use crate::model::change::Change;
use crate::review::split::split;

/// Parts are all in flight at once, so this bounds both the cost and the load.
const MAX_PARTS: usize = 16;

#[derive(Debug)]
pub struct Part {
    pub material: String,
    /// The files that an all-clear on this part must name.
    pub files: Vec<String>,
}

impl Part {
    fn new(material: String, change: &Change) -> Self {
        let with_code = change.files.iter().filter(|file| !file.hunks.is_empty());
        let files = with_code.map(|file| file.path.clone()).collect();
        Self { material, files }
    }
}

/// `pieces` is `material` taken apart. Material that fits goes out exactly as it came.
pub fn cut(material: &str, pieces: &Pieces, reviewer: &Reviewer) -> Result<Vec<Part>, Degraded> {
    let (size, ceiling) = (material.len(), reviewer.ceiling);
    let Pieces {
        before,
        change,
        after,
    } = pieces;
    if size <= ceiling {
        return Ok(vec![Part::new(material.to_owned(), change)]);
    }
    let refuse = |why: &str| {
        Err(Degraded::NoReview(format!(
            "material is {size} bytes, over the {ceiling}-byte ceiling on one call \
             (CROSS_REVIEW_MAX_BYTES), and {why}"
        )))
    };
    if !reviewer.split {
        return refuse("--no-split was given");
    }
    if change.files.iter().all(|file| file.hunks.is_empty()) {
        return refuse("it holds no diff to split");
    }
    let room = ceiling.saturating_sub(before.len() + after.len());
    if room == 0 {
        return refuse("the text around its diff leaves no room to split it");
    }
    let cuts = split(change, room);
    if cuts.len() > MAX_PARTS {
        let needed = cuts.len();
        return refuse(&format!(
            "it would take {needed} parts where {MAX_PARTS} is the limit; narrow the change"
        ));
    }
    let mut parts = Vec::new();
    for cut in cuts {
        let change = cut.extract(change);
        let diff = change.plain_diff();
        let part = Part::new(format!("{before}{diff}{after}"), &change);
        if diff.len() > room {
            return refuse(&format!(
                "{} cannot be split that small",
                part.files.join(", ")
            ));
        }
        parts.push(part);
    }
    Ok(parts)
}
