//! Merges the parts' answers into one. A part that failed is named, and rules out an all-clear.

use std::collections::{BTreeMap, HashSet};

use super::Degraded;
use super::answer::Answer;
use super::parts::Part;
use crate::contract;
use crate::model::claim::Dropped;
use crate::sys::text::{count, one_line};
use crate::vendor::Identity;

/// What the prompt asks every part's reviewer to look for.
const CATEGORIES: &str =
    "Categories checked: spec, edge cases, error handling, API design, security, dead code\n";

#[derive(Debug)]
pub struct Opinion {
    /// Findings or an all-clear, in the contract.
    pub answer: String,
    pub dropped: Vec<Dropped>,
    /// The files in parts that failed, each with the reason.
    pub not_covered: BTreeMap<String, String>,
    pub identity: Identity,
}

impl Opinion {
    pub(super) fn merge(
        identity: Identity,
        parts: &[Part],
        attempts: &[Result<Answer, Degraded>],
    ) -> Result<Self, Degraded> {
        let answers: Vec<&Answer> = attempts.iter().flatten().collect();
        let outcomes = parts.iter().zip(attempts);
        let failed: Vec<(&Part, &Degraded)> = outcomes
            .filter_map(|(part, attempt)| Some((part, attempt.as_ref().err()?)))
            .collect();
        let mut not_covered = BTreeMap::new();
        for (part, why) in &failed {
            not_covered.extend(
                part.files
                    .iter()
                    .map(|f| (f.clone(), why.reason().to_owned())),
            );
        }
        if let Some((_, why)) = failed.first()
            && answers.iter().all(|answer| answer.findings.is_empty())
        {
            return Err(match answers.is_empty() {
                true => (*why).clone(),
                false => why.reworded(format!(
                    "{} of {} failed and the rest found nothing: {}; not covered: {}",
                    failed.len(),
                    count(parts.len(), "part"),
                    why.reason(),
                    Vec::from_iter(not_covered.into_keys()).join(", ")
                )),
            });
        }
        Ok(Self {
            answer: combine(parts, &answers),
            dropped: answers.iter().flat_map(|a| a.dropped.clone()).collect(),
            not_covered,
            identity,
        })
    }

    /// The answer, then a line for each file that it does not speak for.
    pub fn text(&self) -> String {
        let mut text = format!("{}\n", self.answer.trim());
        if !self.not_covered.is_empty() {
            text.push('\n');
        }
        for (path, why) in &self.not_covered {
            text += &format!("{}\n", one_line(&format!("NOT COVERED: {path} ({why})")));
        }
        text
    }
}

fn combine(parts: &[Part], answers: &[&Answer]) -> String {
    if let ([_], [answer]) = (parts, answers)
        && answer.stands_as_written()
    {
        return answer.text.clone();
    }
    let mut seen = HashSet::new();
    let all = answers.iter().flat_map(|answer| &answer.findings);
    let distinct = all.filter(|finding| seen.insert((&finding.id, finding.at.line)));
    let findings: Vec<_> = distinct.cloned().collect();
    if !findings.is_empty() {
        return contract::write_findings(&findings);
    }
    let mut files: Vec<_> = parts.iter().flat_map(|part| part.files.clone()).collect();
    files.sort();
    files.dedup();
    // Callers of the script that this replaces look for all three lines.
    contract::write_all_clear(&files) + CATEGORIES
}
