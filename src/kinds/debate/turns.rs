//! The Skeptic's job and the Author's.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::contract::answer::Answer;
use crate::contract::{self, Asked, Judgement, Standing, prompt};
use crate::kinds::debate::rules::attack::{self, Lens};
use crate::kinds::debate::rules::defence::{self, Defence};
use crate::kinds::debate::rules::tokens;
use crate::model::claim::DropReason;
use crate::model::finding::Finding;
use crate::review::material;
use crate::review::split::Part;
use crate::run::pass::{Ruling, Task};
use crate::run::workspace::Workspace;
use crate::steps::reviewers::{Reading, Reviewer};

pub fn skeptic() -> Reviewer {
    Reviewer {
        contract: prompt!("debate-skeptic").to_owned(),
        ..Reviewer::new("skeptic", "correctness")
    }
}

pub struct SkepticTurn<'a>(pub Reading<'a>);

#[derive(Debug, Serialize, Deserialize)]
pub struct Attack {
    pub judgement: Judgement,
    pub lenses: Vec<Lens>,
    pub tokens: usize,
}

impl Task for SkepticTurn<'_> {
    type Verdict = Attack;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.0.part)
    }

    fn role(&self) -> &str {
        self.0.role()
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        self.0.brief(workspace)
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Attack>> {
        let (text, answer) = (answer, Answer::parse_with(answer, &attack::LENSES));
        let change = workspace.change()?;
        let files = self.0.part.map(|part| part.paths(change));
        let asked = Asked {
            source: &self.0.reviewer.name,
            category: &self.0.reviewer.category,
            files: &files.unwrap_or_default(),
        };
        let mut judgement = contract::judge_answer(&answer, &workspace.code()?, &asked)?;
        let held = match judgement.standing.clone() {
            Standing::Broken(reason) => Err(reason),
            _ => attack::keep_scenarios(&mut judgement)
                .and_then(|()| attack::measure(text, &answer, asked.files)),
        };
        Ok(match held {
            Ok(tokens) => Ruling::Accepted(Attack {
                judgement,
                lenses: attack::lenses(&answer),
                tokens,
            }),
            Err(reason) => {
                let too_long = |finding: Finding| {
                    finding.dropped(DropReason::Malformed, "in an answer over the token limit")
                };
                let mut dropped = judgement.dropped;
                dropped.extend(judgement.findings.into_iter().map(too_long));
                Ruling::Rejected { reason, dropped }
            }
        })
    }
}

pub struct AuthorTurn<'a> {
    pub part: &'a Part,
    pub scenarios: &'a [Finding],
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    /// One for each scenario, in order.
    pub defences: Vec<Defence>,
    pub tokens: usize,
}

impl Task for AuthorTurn<'_> {
    type Verdict = Reply;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(Vec::from_iter(self.scenarios.iter().map(|claim| &claim.id)))
    }

    fn role(&self) -> &str {
        "author"
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let whole = workspace.change()?;
        let scenarios = (1..).zip(self.scenarios).map(scenario);
        Ok([
            workspace.where_to_read()?,
            workspace.task_and_rules(&self.part.paths(whole))?,
            material::change(&self.part.extract(whole), whole),
            scenarios.collect(),
            prompt!("debate-author").to_owned(),
        ]
        .concat())
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Reply>> {
        let read = tokens::within_a_turn(tokens::estimate(answer))
            .and_then(|tokens| Ok((tokens, defence::parse(answer, self.scenarios.len())?)));
        let (tokens, pleas) = match read {
            Ok(read) => read,
            Err(reason) => {
                let dropped = Vec::new();
                return Ok(Ruling::Rejected { reason, dropped });
            }
        };
        let code = workspace.code()?;
        let check = |(plea, scenario): (_, &Finding)| defence::check(plea, &scenario.at, &code);
        let defences = pleas.into_iter().zip(self.scenarios).map(check);
        let defences = defences.collect::<Result<_>>()?;
        Ok(Ruling::Accepted(Reply { defences, tokens }))
    }
}

fn scenario((number, finding): (usize, &Finding)) -> String {
    let proved = match finding.proof.result.reproduced() {
        true => prompt!("debate-reproduced"),
        false => "",
    };
    // The repair is there to prove the test. It is not said in the debate, nor counted.
    let mut finding = finding.clone();
    finding.repair = None;
    let claim = contract::write_findings(&[finding]);
    let claim = material::fence("scenario", &claim);
    prompt!("debate-scenario").replace("{number}", &number.to_string()) + &claim + proved
}
