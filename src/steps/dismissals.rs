//! Drops the findings that the user has dismissed. Under any doubt a finding is shown.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::model::claim::DropReason;
use crate::model::finding::Finding;
use crate::review::matching::ledger::{self, Dismissal, Edit};
use crate::review::matching::matcher::{self, Verdict};
use crate::review::matching::wording::Wording;
use crate::review::outcome::Draft;
use crate::run::archive::Archive;
use crate::run::archive::places::{Fit, Places};
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::sys::log;

const SCREENED: &str = "dismissals/screened/";
const MOST_PAIRS: usize = 40;

/// What code alone can tell.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Screening {
    same: Vec<Pair>,
    /// At dismissed code, in other words.
    doubtful: Vec<Pair>,
    warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Pair {
    /// The finding's id.
    finding: String,
    dismissal: Dismissal,
}

impl Pair {
    fn claim<'a>(&self, findings: &'a [Finding]) -> Result<&'a Finding> {
        let claim = findings.iter().find(|finding| finding.id == self.finding);
        claim.with_context(|| {
            format!(
                "this run no longer has finding {}; start a new review",
                self.finding
            )
        })
    }
}

/// `key` names this use within the run. A finding that an earlier use let through is not asked
/// about again.
pub fn apply(pass: &mut Pass, key: &str, draft: &mut Draft) -> Step<()> {
    let asked = asked_about(pass);
    let Screening {
        mut same,
        doubtful,
        warnings,
    } = pass.once(&format!("{SCREENED}{key}"), |workspace| {
        let (dismissals, warnings) = Archive::of(&workspace.repo).dismissals();
        let mut screening = Screening {
            warnings,
            ..Screening::default()
        };
        if let Err(error) = screening.fill(workspace, &dismissals, &draft.findings) {
            screening
                .warnings
                .push(format!("Dismissed findings may show again: {error:#}"));
        }
        screening
            .doubtful
            .retain(|pair| !asked.contains(&pair.finding));
        Ok(screening)
    })?;
    let verdicts = consult(pass, key, &doubtful, &draft.findings)?;
    let (mut confirmed, mut doubts) = (Vec::new(), Vec::new());
    for (pair, verdict) in doubtful.into_iter().zip(verdicts) {
        match verdict {
            Ok(true) => confirmed.push(pair),
            Ok(false) => {}
            Err(why) => doubts.push((pair, why)),
        }
    }
    remember(pass, key, &confirmed, &draft.findings)?;
    same.append(&mut confirmed);

    doubts.retain(|(pair, _)| same.iter().all(|settled| settled.finding != pair.finding));
    let doubts = doubts.iter().map(|(pair, why)| {
        let (finding, dismissed) = (&pair.finding, &pair.dismissal.id);
        format!(
            "{finding} is on the code of dismissed finding {dismissed}. It is shown because {why}."
        )
    });
    for note in warnings.into_iter().chain(doubts) {
        if !draft.notes.contains(&note) {
            draft.notes.push(note);
        }
    }
    suppress(&same, draft);
    Ok(())
}

/// The rules of findings that were dismissed as not real.
pub fn invalid_rules(pass: &mut Pass) -> Step<Vec<String>> {
    pass.once("dismissals/rules", |workspace| {
        Ok(ledger::invalid_rules(
            &Archive::of(&workspace.repo).dismissals().0,
        ))
    })
}

impl Screening {
    fn fill(
        &mut self,
        workspace: &Workspace,
        dismissals: &[Dismissal],
        findings: &[Finding],
    ) -> Result<()> {
        let mut places = Places::new(workspace);
        for finding in findings {
            let (wording, earlier) = (Wording::of(finding), self.doubtful.len());
            let pair = |dismissal: &Dismissal| Pair {
                finding: finding.id.clone(),
                dismissal: dismissal.clone(),
            };
            for dismissal in dismissals.iter().rev() {
                match places.fit(&dismissal.anchor, finding)? {
                    Fit::Elsewhere => {}
                    Fit::Same if dismissal.is_worded_as(&wording) => {
                        self.doubtful.truncate(earlier);
                        self.same.push(pair(dismissal));
                        break;
                    }
                    Fit::Same | Fit::Wider => self.doubtful.push(pair(dismissal)),
                }
            }
        }
        Ok(())
    }
}

/// The findings that this run's screenings so far have put in doubt.
fn asked_about(pass: &Pass) -> Vec<String> {
    let screenings: Vec<Screening> = pass.state().saved_under(SCREENED);
    screenings
        .into_iter()
        .flat_map(|screening| screening.doubtful)
        .map(|pair| pair.finding)
        .collect()
}

/// For each pair, whether it is one claim, or why that is not known.
fn consult(
    pass: &mut Pass,
    key: &str,
    pairs: &[Pair],
    findings: &[Finding],
) -> Step<Vec<Result<bool, String>>> {
    let unknown = |why: &str| vec![Err(why.to_owned()); pairs.len()];
    if pairs.is_empty() || !pass.has_models() {
        return Ok(unknown("no model was there to compare the two"));
    }
    let mut task = Comparison(Vec::new());
    for pair in pairs.iter().take(MOST_PAIRS) {
        task.0
            .push((&pair.dismissal.wording, pair.claim(findings)?));
    }
    let verdicts = match pass.ask(&format!("dismissals/matcher/{key}"), &task)? {
        Answer::Given(verdicts) => verdicts,
        Answer::Missing(why) => return Ok(unknown(&format!("the matcher {why}"))),
    };
    let mut known = unknown(&format!("the matcher takes only {MOST_PAIRS} pairs"));
    for (known, verdict) in known.iter_mut().zip(verdicts) {
        *known = match verdict {
            Verdict::Unsure => {
                Err("the matcher could not tell whether they are the same".to_owned())
            }
            verdict => Ok(verdict == Verdict::Same),
        };
    }
    Ok(known)
}

struct Comparison<'a>(Vec<(&'a Wording, &'a Finding)>);

impl Task for Comparison<'_> {
    type Verdict = Vec<Verdict>;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(Vec::from_iter(
            self.0.iter().map(|(earlier, claim)| (earlier, &claim.id))
        ))
    }

    fn role(&self) -> &str {
        matcher::ROLE
    }

    fn brief(&self, _: &Workspace) -> Result<String> {
        Ok(matcher::brief(&self.0))
    }

    fn judge(&self, _: &Workspace, answer: &str) -> Result<Ruling<Vec<Verdict>>> {
        Ok(match matcher::read(answer, self.0.len()) {
            Ok(verdicts) => Ruling::Accepted(verdicts),
            Err(reason) => Ruling::Rejected {
                reason,
                dropped: Vec::new(),
            },
        })
    }
}

fn remember(pass: &mut Pass, key: &str, confirmed: &[Pair], findings: &[Finding]) -> Step<()> {
    if confirmed.is_empty() {
        return Ok(());
    }
    pass.once(&format!("dismissals/remembered/{key}"), |workspace| {
        let mut edits = Vec::new();
        for pair in confirmed {
            edits.push(Edit::Reword {
                id: pair.dismissal.id.clone(),
                dismissed: pair.dismissal.dismissed.clone(),
                wording: Wording::of(pair.claim(findings)?),
            });
        }
        // Failing to store them only costs the same question next time.
        let _ = Archive::of(&workspace.repo).edit_dismissals(&edits);
        Ok(())
    })
}

fn suppress(pairs: &[Pair], draft: &mut Draft) {
    for finding in std::mem::take(&mut draft.findings) {
        let Some(Pair { dismissal, .. }) = pairs.iter().find(|pair| pair.finding == finding.id)
        else {
            draft.findings.push(finding);
            continue;
        };
        let (at, id, kind) = (&finding.at, &dismissal.id, dismissal.kind.label());
        log::note("dismissals", || format!("{} is hidden by {id}", finding.id));
        draft.not_covered.push(format!(
            "{}:{}: a finding was suppressed, since you dismissed it as {kind}; `gainsay dismiss {id} --undo` brings it back",
            at.path, at.line
        ));
        let reason: String = dismissal
            .reason
            .iter()
            .map(|why| format!(": {why}"))
            .collect();
        draft
            .dropped
            .push(finding.dropped(DropReason::Dismissed, format!("{kind}{reason}")));
    }
}
