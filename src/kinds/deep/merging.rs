//! Merges duplicate claims: by code where they are identical, and in one call where in doubt.

use anyhow::Result;
use serde_json::json;

use super::{gap, record, ruling};
use crate::contract::prompt;
use crate::kinds::deep::rules::merge::{self, Answers, Merged};
use crate::kinds::deep::rules::showing;
use crate::model::finding::Finding;
use crate::model::report::OpinionStatus;
use crate::review::outcome::Draft;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::sys::log;
use crate::sys::text::count;

/// More claims than this make a job too long to compare them with care.
const CLAIMS_A_MERGER: usize = 60;

/// Merges the draft's claims. The first `settled` have their verdicts, and can only gain sources and
/// places.
pub fn merge(
    pass: &mut Pass,
    key: &str,
    settled: usize,
    mut answers: Answers,
    draft: &mut Draft,
) -> Step<()> {
    let claims = &mut draft.findings;
    let distinct = claims[..settled].iter().map(|claim| claim.id.clone());
    answers.0.push(distinct.collect());
    let identical = merge::identical(claims, &answers);
    let mut merged = merge::fold(claims, &identical, settled);
    answers.follow(&merged);

    let mut doubtful = merge::doubtful(claims, &answers, settled);
    if doubtful.len() > CLAIMS_A_MERGER {
        doubtful.sort_by_key(|&index| (&claims[index].at.path, claims[index].at.line));
    }
    let batches = || doubtful.chunks(CLAIMS_A_MERGER).filter(|b| b.len() > 1);
    let compare = |batch: &[usize]| Comparison {
        claims: batch.iter().map(|&i| &claims[i]).collect(),
        answers: &answers,
    };
    let tasks: Vec<Comparison> = batches().map(compare).collect();
    let replies = pass.ask_all(&format!("merge/{key}"), &tasks)?;
    let mut groups = Vec::new();
    for (batch, reply) in batches().zip(replies) {
        match reply {
            Answer::Given(found) => {
                let indices = |group: Vec<usize>| group.into_iter().map(|n| batch[n]).collect();
                groups.extend(found.into_iter().map(indices));
            }
            Answer::Missing(why) => gap(format!("Duplicates may remain: the merger {why}"), draft),
        }
    }
    let groups = merge::credible(&draft.findings, &answers, groups);
    merged.extend(merge::fold(&mut draft.findings, &groups, settled));
    for claim in &merged {
        log::note("deep", || {
            format!("{} merged into {}", claim.id, claim.into)
        });
    }
    follow_ids(&merged, draft);
    record(draft, "merged", merged.iter().map(|claim| json!(claim)));
    Ok(())
}

/// Updates the second opinion's lists: a claim of its that was merged with a finder's is agreed.
fn follow_ids(merged: &[Merged], draft: &mut Draft) {
    let Some(opinion) = &mut draft.second_opinion else {
        return;
    };
    for Merged { id, into, .. } in merged {
        let both_in = |list: &[String]| list.contains(id) && list.contains(into);
        let is_one_sided = both_in(&opinion.only_first) || both_in(&opinion.only_second);
        let is_compared = [&opinion.agreed, &opinion.only_first, &opinion.only_second]
            .iter()
            .any(|list| list.contains(id));
        let joins = is_compared && !is_one_sided && !opinion.agreed.contains(into);
        opinion.agreed.extend(joins.then(|| into.clone()));
        opinion.agreed.retain(|known| known != id);
        let is_alone = |known: &String| known != id && !(joins && known == into);
        opinion.only_first.retain(is_alone);
        opinion.only_second.retain(is_alone);
    }
    let all_shared = opinion.only_first.is_empty() && opinion.only_second.is_empty();
    if all_shared && !opinion.agreed.is_empty() {
        opinion.status = OpinionStatus::Agreed;
    }
}

struct Comparison<'a> {
    claims: Vec<&'a Finding>,
    answers: &'a Answers,
}

impl Comparison<'_> {
    /// Names the earlier claims that this one must not be grouped with. A group with such a pair is
    /// ignored whole, so the merger is told beforehand.
    fn kept_apart(&self, index: usize) -> String {
        let earlier = (1..).zip(&self.claims[..index]);
        let apart = earlier.filter(|(_, other)| self.answers.tell_apart(other, self.claims[index]));
        let numbers: Vec<String> = apart.map(|(number, _)| format!("{number}")).collect();
        match numbers.is_empty() {
            true => String::new(),
            false => prompt!("deep/merger-apart").replace("{numbers}", &numbers.join(", ")),
        }
    }
}

impl Task for Comparison<'_> {
    type Verdict = Vec<Vec<usize>>;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(Vec::from_iter(self.claims.iter().map(|claim| &claim.id)))
    }

    fn label(&self) -> String {
        format!("merge {}", count(self.claims.len(), "claim"))
    }

    fn role(&self) -> &str {
        "merger"
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let claims = showing::claims(&self.claims, |index| self.kept_apart(index));
        Ok(workspace.where_to_read()? + &claims + prompt!("deep/merger-answer"))
    }

    fn judge(&self, _: &Workspace, answer: &str) -> Result<Ruling<Self::Verdict>> {
        Ok(ruling(merge::read_groups(answer, self.claims.len())))
    }
}
