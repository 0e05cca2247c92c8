//! A second opinion from another vendor's model, as one job of a run.
//!
//! No model of ours answers that job. The transport reads its material, calls the backend and
//! hands in the result, so nobody can retype a finding or pass their own off as the other model's.

mod agreement;
pub mod consent;
pub mod parcel;
pub mod transport;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::transport::Delivery;
use crate::contract::{self, Asked, Judgement, Standing};
use crate::cross::{Degraded, Reviewer};
use crate::model::change::Change;
use crate::model::report::{OpinionStatus, SecondOpinion};
use crate::review::outcome::{Draft, disarm};
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::state::{Answerer, Choice};
use crate::run::workspace::Workspace;

const UNSAID: &str = "not asked for; --cross gets one";
pub const NEVER: &str = "your setting `cross.when` is \"never\"";

/// What the other model is shown. It has no tools, so this is all that it sees.
pub trait Material {
    /// Free text. Only a plain diff in it can be split, or have its citations checked in time for
    /// a retry.
    fn text(&self, workspace: &Workspace) -> Result<String>;

    /// What an all-clear must name.
    fn files(&self, workspace: &Workspace) -> Result<Vec<String>>;
}

/// The run's change, with its task and rules.
struct WholeChange;

impl Material for WholeChange {
    fn text(&self, workspace: &Workspace) -> Result<String> {
        let task_and_rules = workspace.task_and_rules(&self.files(workspace)?)?;
        let diff = reviewable_diff(workspace.change()?);
        Ok(format!("{task_and_rules}## The change\n\n{diff}"))
    }

    fn files(&self, workspace: &Workspace) -> Result<Vec<String>> {
        let files = workspace.change()?.files.iter();
        let with_code = files.filter(|file| file.skipped.is_none() && !file.hunks.is_empty());
        Ok(with_code.map(|file| file.path.clone()).collect())
    }
}

fn reviewable_diff(change: &Change) -> String {
    let files = change.files.iter().filter(|file| file.skipped.is_none());
    files.map(|file| file.plain_diff()).collect()
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Opinion {
    /// Nobody brought one up, so the report does not either.
    Unmentioned,
    Skipped(String),
    Degraded {
        model: Option<String>,
        marker: String,
    },
    Given(Given),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Given {
    pub model: String,
    pub same_vendor: bool,
    pub judgement: Judgement,
    /// Files that it does not speak for, each with the reason.
    pub not_covered: BTreeMap<String, String>,
}

/// Under `--max-calls` it waits for the first reviewer, and gets the calls that are left.
pub fn goes_last(pass: &Pass) -> bool {
    let request = pass.request();
    request.max_calls.is_some() && matches!(request.cross, Choice::Wanted(_))
}

/// Keeps these calls from it, for what the recipe must still do with the first reviewer's claims.
pub fn keep_calls(pass: &mut Pass, calls: usize) -> Step<()> {
    pass.pin(transport::KEPT_CALLS, |_| Ok(calls)).map(drop)
}

/// A second opinion on the run's change, if the user wants one.
pub fn ask(pass: &mut Pass) -> Step<Opinion> {
    if WholeChange.files(pass.workspace)?.is_empty() {
        return Ok(match pass.request().cross {
            Choice::Wanted(_) => Opinion::Skipped("the change has no code to send".to_owned()),
            _ => Opinion::Unmentioned,
        });
    }
    ask_about(pass, "second-opinion", &WholeChange)
}

/// The same for any material. Each `key` is one job.
pub fn ask_about(pass: &mut Pass, key: &str, material: &dyn Material) -> Step<Opinion> {
    let request = pass.request().clone();
    let wish = match &request.cross {
        Choice::Wanted(wish) => wish,
        Choice::Unsaid if request.answerer != Answerer::Host => return Ok(Opinion::Unmentioned),
        Choice::Unsaid => {
            pass.pin::<serde_json::Value>(consent::WORTH_ASKING, |workspace| {
                Ok(consent::to_confirm(workspace, || material.text(workspace))?.into())
            })?;
            return Ok(Opinion::Skipped(UNSAID.to_owned()));
        }
        Choice::Declined => return Ok(Opinion::Skipped("you declined it".to_owned())),
        Choice::Never => return Ok(Opinion::Skipped(NEVER.to_owned())),
    };
    let identity = wish.identity();
    let first = consent::first_reviewer(&request, pass.workspace);
    let task = Consultation {
        material,
        model: identity.to_string(),
        same_vendor: identity.same_vendor(&first),
    };
    Ok(match pass.ask(key, &task)? {
        Answer::Given(opinion) => opinion,
        Answer::Missing(why) => {
            task.degraded(Degraded::NoReview(format!("{} {why}", Reviewer::ROLE)))
        }
    })
}

/// Call it once `draft` holds the first reviewer's findings. A second opinion adds findings and
/// never coverage, so its absence leaves a review complete. Gives the ids that its claims go by.
pub fn merge(opinion: Opinion, draft: &mut Draft) -> Vec<String> {
    let mut ids = Vec::new();
    let absent = |status, model, detail| SecondOpinion {
        status,
        model,
        same_vendor: false,
        detail: Some(detail),
        agreed: Vec::new(),
        only_first: Vec::new(),
        only_second: Vec::new(),
    };
    let mut shown = match opinion {
        Opinion::Unmentioned => return ids,
        Opinion::Skipped(why) => absent(OpinionStatus::Skipped, None, why),
        Opinion::Degraded { model, marker } => absent(OpinionStatus::Degraded, model, marker),
        Opinion::Given(given) => agreement::compare(given, draft, &mut ids),
    };
    shown.detail.iter_mut().for_each(disarm);
    draft.second_opinion = Some(shown);
    ids
}

/// For the end of every recipe: one that takes no second opinion says so when `--cross` asked.
pub fn account_for(pass: &Pass, draft: &mut Draft) {
    let wanted = matches!(pass.request().cross, Choice::Wanted(_));
    let asked = pass
        .state()
        .jobs
        .iter()
        .any(|job| job.role == Reviewer::ROLE);
    if wanted && !asked && draft.second_opinion.is_none() {
        merge(
            Opinion::Skipped("this review had no step for one".to_owned()),
            draft,
        );
    }
}

struct Consultation<'a> {
    material: &'a dyn Material,
    model: String,
    same_vendor: bool,
}

impl Consultation<'_> {
    fn degraded(&self, degraded: Degraded) -> Opinion {
        Opinion::Degraded {
            model: Some(self.model.clone()),
            marker: degraded.to_string(),
        }
    }

    /// The transport checked citations against a diff at most; here the whole code is at hand.
    fn check(&self, workspace: &Workspace, answer: &str) -> Result<Given> {
        let files = &self.material.files(workspace)?;
        let asked = Asked {
            source: Reviewer::ROLE,
            category: "correctness",
            files,
        };
        let judgement = contract::judge(answer, &workspace.code()?, &asked)?;
        let left_out = match &judgement.standing {
            Standing::LeftOut(files) => files.clone(),
            _ => Vec::new(),
        };
        let why = judgement.why_left_out();
        Ok(Given {
            model: self.model.clone(),
            same_vendor: self.same_vendor,
            not_covered: left_out
                .into_iter()
                .map(|file| (file, why.clone()))
                .collect(),
            judgement,
        })
    }
}

impl Task for Consultation<'_> {
    type Verdict = Opinion;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.model)
    }

    fn role(&self) -> &str {
        Reviewer::ROLE
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        self.material.text(workspace)
    }

    /// Takes the transport's delivery or, from `gainsay submit`, what `cross-review` printed.
    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Opinion>> {
        let delivered = match serde_json::from_str(answer) {
            Ok(Delivery::Opinion(delivered)) => Some(delivered),
            Ok(Delivery::Degraded(why)) => return Ok(Ruling::Accepted(self.degraded(why))),
            Err(_) => match Degraded::from_marker(answer) {
                Some(why) => return Ok(Ruling::Accepted(self.degraded(why))),
                None => None,
            },
        };
        let mut given = self.check(workspace, delivered.as_ref().map_or(answer, |d| &d.answer))?;
        if let Some(delivered) = delivered {
            (given.model, given.same_vendor) = (delivered.model, delivered.same_vendor);
            given.judgement.dropped.extend(delivered.dropped);
            given.not_covered.extend(delivered.not_covered);
        }
        Ok(match given.judgement.standing {
            Standing::Broken(reason) => Ruling::Rejected {
                reason,
                dropped: given.judgement.dropped,
            },
            _ => Ruling::Accepted(Opinion::Given(given)),
        })
    }
}
