//! Merges duplicate claims: by code where they are identical, and in one call where in doubt.

use anyhow::Result;
use serde_json::json;

use super::{gap, record, ruling};
use crate::kinds::deep::rules::merge::{self, Answers, Merged};
use crate::kinds::deep::rules::showing;
use crate::model::finding::Finding;
use crate::model::report::OpinionStatus;
use crate::review::outcome::Draft;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;

/// More claims than this make a job too long to compare them with care.
const CLAIMS_A_MERGER: usize = 60;

const FORM: &str = "\
## Your answer

One line for each group of claims that are one bug, by their numbers. A claim that is in no group \
is left out.

```
SAME: 1, 4, 7
SAME: 2, 5
```

If they are all different, answer `NO DUPLICATES`.
";

/// The draft's first `settled` findings have their verdicts, and can only gain sources.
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
    follow_ids(&merged, draft);
    record(draft, "merged", merged.iter().map(|claim| json!(claim)));
    Ok(())
}

/// Once a claim of the second opinion is merged with a finder's, the two agree on it.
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
    /// One such pair in a group voids it, and then every duplicate in it is paid for.
    fn kept_apart(&self, index: usize) -> String {
        let earlier = (1..).zip(&self.claims[..index]);
        let apart = earlier.filter(|(_, other)| self.answers.tell_apart(other, self.claims[index]));
        let numbers: Vec<String> = apart.map(|(number, _)| format!("{number}")).collect();
        match numbers.is_empty() {
            true => String::new(),
            false => format!("Never in one group with: {}.\n\n", numbers.join(", ")),
        }
    }
}

impl Task for Comparison<'_> {
    type Verdict = Vec<Vec<usize>>;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(Vec::from_iter(self.claims.iter().map(|claim| &claim.id)))
    }

    fn role(&self) -> &str {
        "merger"
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let claims = showing::claims(&self.claims, |index| self.kept_apart(index));
        Ok(workspace.where_to_read()? + &claims + FORM)
    }

    fn judge(&self, _: &Workspace, answer: &str) -> Result<Ruling<Self::Verdict>> {
        Ok(ruling(merge::read_groups(answer, self.claims.len())))
    }
}
