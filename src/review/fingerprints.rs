//! The names by which a SARIF reader follows findings from one review to the next.

use std::collections::{BTreeMap, HashSet};

use super::matching::wording::Wording;
use crate::model::finding::Finding;
use crate::sys::text::fingerprint;

/// A distinct name for each finding. It comes from the code, since a model words the same bug anew
/// each time. Findings that share a line have only their claims to tell them apart.
pub fn of(findings: &[Finding]) -> Vec<String> {
    let code = |Finding { kind, at, .. }: &Finding| {
        let first = at.excerpt.lines.first().map_or("", String::as_str);
        let code: String = first.split_whitespace().collect();
        fingerprint(&[kind.label(), &at.path, &code])
    };
    let mut places: BTreeMap<String, BTreeMap<u32, Vec<usize>>> = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if finding.fingerprint.is_none() {
            let lines = places.entry(code(finding)).or_default();
            lines.entry(finding.at.line).or_default().push(index);
        }
    }
    let inherited = findings.iter().map(|finding| finding.fingerprint.clone());
    let mut prints: Vec<String> = inherited.map(Option::unwrap_or_default).collect();
    let taken: HashSet<String> = prints.iter().cloned().collect();
    for (code, lines) in places {
        for (nth, on_line) in (1..).zip(lines.values()) {
            let place = format!("{code}:{nth}");
            for &index in on_line {
                let mut print = place.clone();
                while taken.contains(&print) || (print == place && on_line.len() > 1) {
                    print = format!("{print}:{}", findings[index].id);
                }
                prints[index] = print;
            }
        }
    }
    prints
}

/// An earlier finding, by its fingerprint, that the finding with this `id` may be again.
pub struct Heir {
    id: String,
    print: String,
    likeness: f32,
}

impl Heir {
    pub fn new(now: &Finding, earlier: &Finding, print: &str) -> Self {
        let same = f32::from(u8::from(now.id == earlier.id));
        Self {
            id: now.id.clone(),
            print: print.to_owned(),
            likeness: same + Wording::of(earlier).overlap(&Wording::of(now)),
        }
    }
}

/// Hands each earlier fingerprint to at most one finding, the likest pairs first.
pub fn hand_down(mut heirs: Vec<Heir>) -> BTreeMap<String, String> {
    heirs.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    let (mut handed, mut taken) = (BTreeMap::new(), HashSet::new());
    for Heir { id, print, .. } in heirs {
        if !handed.contains_key(&id) && taken.insert(print.clone()) {
            handed.insert(id, print);
        }
    }
    handed
}
