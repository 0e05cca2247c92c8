//! Puts every part of the change to a reviewer, and holds the answers to the contract.

use anyhow::Result;

use super::{checks, dismissals, opinion, proofs, prover, runner_note, second_opinion};
use crate::contract::{self, Asked, Judgement, Standing};
use crate::model::change::Change;
use crate::review::outcome::{Draft, Gap};
use crate::review::split::{Part, split};
use crate::review::{material, roles};
use crate::run::pass::{self, Answer, Pass, Ruling, Step, Task};
use crate::run::state::Answerer;
use crate::run::workspace::Workspace;
use crate::vendor::Backend;

/// About 1,000 lines of diff, for a reviewer who looks for every kind of fault in it. This much
/// also fits the 128 KiB argument in which agy takes its prompt.
const PART_BYTES: usize = 48 << 10;
/// A reviewer with one question to ask can read twice as much.
const FOCUSED_PART_BYTES: usize = 2 * PART_BYTES;

#[derive(Debug, Clone)]
pub struct Reviewer {
    pub role: &'static str,
    /// What the report calls it. Several reviewers can share a role, each with its own `focus`.
    pub name: String,
    pub model: &'static str,
    /// For findings that name none.
    pub category: String,
    /// Further sections of the job, before the change.
    pub focus: String,
    /// The form of the answer.
    pub contract: String,
}

impl Reviewer {
    pub fn new(role: &'static str, category: &str) -> Self {
        Self {
            role,
            name: role.to_owned(),
            model: roles::model(role),
            category: category.to_owned(),
            focus: String::new(),
            contract: material::CONTRACT.to_owned(),
        }
    }

    pub fn adversarial() -> Self {
        Self::new(roles::REVIEWER, "correctness")
    }
}

/// One reviewer reading one part, or with `None` the whole change.
pub struct Reading<'a> {
    pub reviewer: &'a Reviewer,
    pub part: Option<&'a Part>,
}

impl Reading<'_> {
    fn files(&self, change: &Change) -> Vec<String> {
        let reviewable = change.files.iter().filter(|file| file.skipped.is_none());
        match self.part {
            Some(part) => part.paths(change),
            None => reviewable.map(|file| file.path.clone()).collect(),
        }
    }

    pub fn record(&self, answer: Answer<Judgement>, change: &Change, draft: &mut Draft) {
        let (name, files) = (&self.reviewer.name, self.files(change));
        // An all-clear about no files at all has earned nothing.
        draft.put_to_reviewers |= !files.is_empty();
        match answer {
            Answer::Missing(why) => draft.gaps.push(Gap {
                files,
                reason: format!("{name} {why}"),
            }),
            Answer::Given(judgement) => {
                draft.put_to_reviewers |= !judgement.findings.is_empty();
                draft.notes.extend(judgement.note(name));
                let reason = format!("{name} {}", judgement.why_left_out());
                draft.read.extend(files);
                draft.add(judgement.findings);
                draft.dropped.extend(judgement.dropped);
                if let Standing::LeftOut(files) = judgement.standing {
                    draft.gaps.push(Gap { files, reason });
                }
            }
        }
    }
}

impl<V> Answer<V> {
    /// The judgement inside a role's larger verdict, for [`Reading::record`].
    pub fn judgement(self, take: impl FnOnce(V) -> Judgement) -> Answer<Judgement> {
        match self {
            Self::Given(verdict) => Answer::Given(take(verdict)),
            Self::Missing(why) => Answer::Missing(why),
        }
    }
}

impl Task for Reading<'_> {
    type Verdict = Judgement;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.part)
    }

    fn role(&self) -> &str {
        self.reviewer.role
    }

    fn label(&self) -> String {
        self.reviewer.name.clone()
    }

    fn model(&self) -> &str {
        self.reviewer.model
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let whole = workspace.change()?;
        let extracted = self.part.map(|part| part.extract(whole));
        let part = extracted.as_ref().unwrap_or(whole);
        Ok([
            workspace.where_to_read()?,
            workspace.task_and_rules(&self.files(whole))?,
            opinion::supplement(workspace),
            self.reviewer.focus.clone(),
            material::change(part, whole),
            material::facts(&checks::facts(workspace, part)?),
            runner_note::section(workspace, &self.files(whole))?,
            self.reviewer.contract.clone(),
        ]
        .concat())
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Judgement>> {
        let asked = Asked {
            source: &self.reviewer.name,
            category: &self.reviewer.category,
            files: &self.files(workspace.change()?),
        };
        let judgement = contract::judge(answer, &workspace.code()?, &asked)?;
        Ok(match judgement.standing {
            Standing::Covered | Standing::LeftOut(_) => Ruling::Accepted(judgement),
            Standing::Broken(reason) => Ruling::Rejected {
                reason,
                dropped: judgement.dropped,
            },
        })
    }
}

/// Returns the change in parts for reviewers with one focus, the same on every pass.
pub fn parts(pass: &mut Pass) -> Step<Vec<Part>> {
    match pass.request().answerer {
        Answerer::Backend(Backend::Agy) => parts_of(pass, PART_BYTES),
        _ => parts_of(pass, FOCUSED_PART_BYTES),
    }
}

fn parts_of(pass: &mut Pass, bytes: usize) -> Step<Vec<Part>> {
    let key = format!("parts/{bytes}");
    pass.pin(&key, |workspace| Ok(split(workspace.change()?, bytes)))
}

/// Has each reviewer read each part, all at once.
pub fn review(pass: &mut Pass, reviewers: &[Reviewer], draft: &mut Draft) -> Step<()> {
    let parts = parts_of(pass, PART_BYTES)?;
    let mut asked = Vec::new();
    for reviewer in reviewers {
        for part in &parts {
            let reading = Reading {
                reviewer,
                part: Some(part),
            };
            let answer = pass.ask(&reviewer.name, &reading);
            asked.push(answer.map(|answer| (reading, answer)));
        }
    }
    for (reading, answer) in pass::all(asked)? {
        reading.record(answer, pass.workspace.change()?, draft);
    }
    Ok(())
}

/// Runs `read` beside any second opinion, then the tests that came with the findings of both, and
/// then the prover for the worst of those that still have no proof.
pub fn read_and_prove(
    pass: &mut Pass,
    draft: &mut Draft,
    read: impl FnOnce(&mut Pass, &mut Draft) -> Step<()>,
) -> Step<()> {
    if !second_opinion::goes_last(pass) {
        second_opinion::ask(pass)?;
    }
    read(pass, draft)?;
    second_opinion::merge(second_opinion::ask(pass)?, draft);
    proofs::run(pass, draft)?;
    dismissals::apply(pass, "before-prover", draft)?;
    prover::run(pass, &mut draft.findings)
}
