//! Gives each claim to a fresh refuter.

use std::cmp::Reverse;

use anyhow::Result;

use super::view::View;
use super::{leave_unverified, ruling};
use crate::contract::{Code, prompt};
use crate::kinds::deep::rules::refutation::{self, Fate};
use crate::kinds::deep::rules::showing;
use crate::model::claim::DropReason;
use crate::model::finding::{Finding, Verdict};
use crate::review::material::fence;
use crate::review::outcome::Draft;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::sys::log;

const MOST_REFUTED: usize = 50;

/// Puts each claim into `batch`: as a finding with its verdict, as dropped, or as unverified.
pub fn try_all(
    pass: &mut Pass,
    key: &str,
    mut claims: Vec<Finding>,
    batch: &mut Draft,
) -> Step<()> {
    // Whatever a cap or --max-calls cuts off is then what matters least.
    claims.sort_by_key(|claim| Reverse(claim.grade.as_ref().map(|grade| grade.impact)));
    for claim in claims.split_off(claims.len().min(MOST_REFUTED)) {
        let why = format!("the cap of {MOST_REFUTED} claims to refute was reached");
        leave_unverified(claim, &why, batch);
    }
    let fates = fates(pass, key, &claims, None)?;
    for (mut claim, fate) in claims.into_iter().zip(fates) {
        log::note("deep", || format!("{}: {fate:?}", claim.id));
        let (verdict, reason) = match fate {
            Answer::Given(Fate::Confirmed(lines)) => (Verdict::Confirmed, lines),
            Answer::Given(Fate::Plausible(fact)) => (Verdict::Plausible, fact),
            Answer::Given(Fate::Refuted(why)) => {
                batch.dropped.push(claim.dropped(DropReason::Refuted, why));
                continue;
            }
            Answer::Missing(why) => {
                leave_unverified(claim, &format!("the refuter {why}"), batch);
                continue;
            }
        };
        (claim.verdict, claim.verdict_reason) = (Some(verdict), Some(reason));
        batch.findings.push(claim);
    }
    Ok(())
}

/// Has each claim refuted, all at once. With `fix`, the claims are about that scratch commit.
pub fn fates(
    pass: &mut Pass,
    key: &str,
    claims: &[Finding],
    fix: Option<&str>,
) -> Step<Vec<Answer<Fate>>> {
    let tasks: Vec<Refutation> = claims
        .iter()
        .map(|claim| Refutation { claim, fix })
        .collect();
    pass.ask_all(&format!("refute/{key}"), &tasks)
}

struct Refutation<'a> {
    claim: &'a Finding,
    fix: Option<&'a str>,
}

impl Task for Refutation<'_> {
    type Verdict = Fate;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!([Some(&*self.claim.id), self.fix])
    }

    fn label(&self) -> String {
        format!("refute {}", self.claim.id)
    }

    fn role(&self) -> &str {
        "refuter"
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let (claim, view) = (self.claim, View::of(workspace, self.fix)?);
        let caveat = match claim.proof.result.reproduced() {
            true => prompt!("deep/refuter-against-a-test"),
            false => "",
        };
        Ok([
            &view.where_to_read()?,
            &workspace.task_and_rules(std::slice::from_ref(&claim.at.path))?,
            &showing::change_around(view.change(), &[claim]),
            prompt!("deep/refuter-claim"),
            &fence("claim", &showing::claim(claim)),
            &showing::kind(claim),
            &showing::test(claim),
            prompt!("deep/refuter-answer"),
            caveat,
        ]
        .concat())
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Fate>> {
        let spec = workspace.spec.as_ref().map(|spec| &*spec.text);
        let view = View::of(workspace, self.fix)?;
        refutation::judge(answer, self.claim, &view, spec).map(ruling)
    }
}
