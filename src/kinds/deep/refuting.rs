//! Gives each claim to a fresh refuter.

use std::cmp::Reverse;

use anyhow::Result;

use super::view::View;
use super::{leave_unverified, ruling};
use crate::contract::Code;
use crate::kinds::deep::rules::refutation::{self, Fate};
use crate::kinds::deep::rules::showing;
use crate::model::claim::DropReason;
use crate::model::finding::{Finding, Verdict};
use crate::review::material::fence;
use crate::review::outcome::Draft;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;

const MOST_REFUTED: usize = 50;

const FORM: &str = "\
## Your answer

Give exactly one of these three. A program looks up each quote, so copy it exactly.

```
VERDICT: STANDS
At: src/pager.py:14
Quote: return items[start:start + size + 1]
Reason: page([1, 2, 3], 0, 2) reaches this slice unguarded and gets three items
```

Repeat `At:` and `Quote:` for each further line that the failure runs through.

```
VERDICT: DEPENDS
Fact: whether the gateway in front of this service caps `size`
```

```
VERDICT: REFUTED
Reason: the only caller, src/api.py:30, drops the extra item; it is there to detect a next page
```
";

const AGAINST_A_TEST: &str = "
This claim's test was run and fails, so doubt does not refute it. It falls only if the test expects \
the wrong thing, and you quote what says so, from the code, its documents or the task:

```
VERDICT: REFUTED
Test is wrong: it expects `size` items, but the function is documented to return one more
At: src/pager.py:12
Quote: Returns size + 1 items, so that callers can tell whether there is a next page.
```
";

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

/// With `fix`, the claims are about that scratch commit.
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

    fn role(&self) -> &str {
        "refuter"
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let (claim, view) = (self.claim, View::of(workspace, self.fix)?);
        let caveat = match claim.proof.result.reproduced() {
            true => AGAINST_A_TEST,
            false => "",
        };
        Ok([
            &view.where_to_read()?,
            &workspace.task_and_rules(std::slice::from_ref(&claim.at.path))?,
            &showing::change_around(view.change(), &[claim]),
            "## The claim\n\n",
            &fence("claim", &showing::claim(claim)),
            &showing::kind(claim),
            &showing::test(claim),
            FORM,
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
