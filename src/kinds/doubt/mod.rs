//! `/doubt`. Each cycle is one run, over a commit that holds the artifact and none of the project.

mod pin;
pub mod rules;
pub mod session;

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::contract::{self, Asked, Judgement, Standing, prompt};
use crate::cross::Degraded;
use crate::kinds::doubt::rules::ledger::Ledger;
use crate::kinds::doubt::rules::summary;
use crate::model::change::Side;
use crate::model::claim::DropReason;
use crate::review::material;
use crate::review::outcome::{Draft, Gap};
use crate::run::kind::Kind;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::steps::second_opinion::{self, Material, Opinion};
use crate::steps::{dismissals, opinion};

const ROLE: &str = "doubter";
const NOBODY_TO_ASK: &str = "nobody was there to ask; pass --cross to get one";

/// The contract is the request's spec. There is no place for the claim, so no job can hold it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The artifact's path in the pinned commit.
    name: String,
    /// The file it was read from, to read again for the next cycle.
    file: Option<PathBuf>,
    ledger: Ledger,
    /// The run of the next cycle, whose ledger replaces this one.
    next: Option<String>,
}

impl Kind for Options {
    const NAME: &str = "doubt";
    /// A doubt has its ledger, and two unrelated artifacts can share a name.
    const FAMILY: Option<&str> = None;

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        follow(pass, self)
    }
}

fn follow(pass: &mut Pass, options: &Options) -> Step<Draft> {
    let artifact = Artifact(&options.name);
    let mut second = second_opinion::ask_about(pass, "second-opinion", &artifact)?;
    let mut draft = Draft {
        put_to_reviewers: true,
        ..Draft::default()
    };
    match pass.ask(ROLE, &artifact)? {
        Answer::Given(judgement) => {
            match &judgement.cannot_review {
                Some(_) => draft.gaps.push(Gap {
                    files: vec![options.name.clone()],
                    reason: format!("{ROLE} {}", judgement.why_left_out()),
                }),
                None => drop(draft.read.insert(options.name.clone())),
            }
            draft.notes.extend(judgement.note(ROLE));
            draft.add(judgement.findings);
            draft.dropped.extend(judgement.dropped);
        }
        Answer::Missing(why) => draft.gaps.push(Gap {
            files: vec![options.name.clone()],
            reason: format!("{ROLE} {why}"),
        }),
    }
    match &mut second {
        Opinion::Unmentioned => second = Opinion::Skipped(NOBODY_TO_ASK.to_owned()),
        Opinion::Given(given) => {
            let found_fault = !given.judgement.findings.is_empty();
            artifact.drop_strays(&mut given.judgement);
            // What is left of such an answer would read as an all-clear.
            if found_fault && given.judgement.findings.is_empty() {
                draft.dropped.append(&mut given.judgement.dropped);
                let why = "none of its findings cites the artifact".to_owned();
                second = Opinion::Degraded {
                    model: Some(given.model.clone()),
                    marker: Degraded::NoReview(why).to_string(),
                };
            }
        }
        _ => {}
    }
    second_opinion::merge(second, &mut draft);
    dismissals::apply(pass, "cycle", &mut draft)?;

    let mut ledger = options.ledger.clone();
    ledger.hear(&draft.findings, !draft.read.is_empty());
    if draft.findings.is_empty() && !ledger.actionable().is_empty() {
        let reason = "the artifact has not changed since a finding was classed as actionable";
        draft.gaps.push(Gap {
            files: Vec::new(),
            reason: reason.to_owned(),
        });
    }
    draft.sections = summary::sections(&ledger);
    let details = summary::details(&ledger);
    draft.details.insert(summary::DETAILS_KEY.into(), details);
    Ok(draft)
}

/// The pinned artifact, by its name.
struct Artifact<'a>(&'a str);

impl Artifact<'_> {
    fn drop_strays(&self, judgement: &mut Judgement) {
        let strays = judgement.findings.extract_if(.., |f| f.at.path != self.0);
        let why = "it cites no line of the artifact";
        let strays = strays.map(|finding| finding.dropped(DropReason::NoSuchFile, why));
        judgement.dropped.extend(strays);
    }
}

fn contract_section(workspace: &Workspace) -> String {
    let contract = workspace.spec.as_ref().map_or("", |spec| &spec.text);
    prompt!("doubt-contract").to_owned() + &material::fence("contract", contract)
}

impl Task for Artifact<'_> {
    type Verdict = Judgement;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.0)
    }

    fn role(&self) -> &str {
        ROLE
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let text = workspace.text(Side::New, self.0)?.unwrap_or_default();
        let lines = (1..).zip(text.lines());
        let numbered: String = lines.map(|(n, line)| format!("{n:>6}  {line}\n")).collect();
        Ok(format!(
            "{}{}{}{}{}",
            contract_section(workspace),
            opinion::supplement(workspace),
            prompt!("doubt-artifact"),
            material::fence("artifact", &numbered),
            prompt!("doubt-answer").replace("{name}", self.0),
        ))
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Judgement>> {
        let name = self.0;
        let asked = Asked {
            source: ROLE,
            category: "correctness",
            files: &[name.to_owned()],
        };
        let mut judgement = contract::judge(answer, &workspace.code()?, &asked)?;
        self.drop_strays(&mut judgement);
        let reason = match &judgement.standing {
            Standing::Broken(reason) => reason.clone(),
            _ if judgement.cannot_review.is_some() => return Ok(Ruling::Accepted(judgement)),
            Standing::LeftOut(_) => format!("the all-clear needs the line `Reviewed: {name}`"),
            _ if judgement.findings.is_empty() && !judgement.dropped.is_empty() => {
                format!("no finding cites the artifact; start each with `DEFECT: {name}:LINE`")
            }
            Standing::Covered => return Ok(Ruling::Accepted(judgement)),
        };
        let dropped = judgement.dropped;
        Ok(Ruling::Rejected { reason, dropped })
    }
}

impl Material for Artifact<'_> {
    /// As a diff, so that the transport can split it and check citations in time for a retry.
    fn text(&self, workspace: &Workspace) -> Result<String> {
        Ok(format!(
            "{}{}{}",
            contract_section(workspace),
            prompt!("doubt-second-opinion"),
            workspace.change()?.plain_diff()
        ))
    }

    fn files(&self, _: &Workspace) -> Result<Vec<String>> {
        Ok(vec![self.0.to_owned()])
    }
}
