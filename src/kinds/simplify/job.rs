//! One simplifier's job: what it is shown, and which of its proposals are real.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Options, survey};
use crate::checks::LongFlag;
use crate::contract::answer::Answer;
use crate::contract::{self, Asked, Judgement, Standing, prompt};
use crate::kinds::simplify::rules::answer::{self, Written};
use crate::kinds::simplify::rules::{Proposal, ROLE, place};
use crate::model::change::{Change, Side};
use crate::model::claim::{DropReason, Dropped};
use crate::review::split::Part;
use crate::review::{conventions, material};
use crate::run::pass::{Ruling, Task};
use crate::run::workspace::Workspace;
use crate::steps::reviewers::{Reading, Reviewer};
use crate::sys::text::{one_line, shorten};

/// Each costs a run of the project's tests.
const MOST_REMOVALS: usize = 25;
const GUESS_CHARS: usize = 600;

pub struct Simplifying<'a> {
    pub reviewer: &'a Reviewer,
    pub part: &'a Part,
    pub options: &'a Options,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Said {
    pub judgement: Judgement,
    pub proposals: Vec<Proposal>,
    pub guesses: Vec<Guess>,
}

/// The concerns that seem to be mixed in a long file or, with a line, a long function.
#[derive(Debug, Serialize, Deserialize)]
pub struct Guess {
    path: String,
    line: Option<u32>,
    concerns: String,
}

impl Guess {
    /// The guess made for this very flag, else the one that comes nearest in its file.
    pub fn about(flag: &LongFlag, guesses: &[Self]) -> Option<String> {
        let line = flag.function.as_ref().map(|_| flag.line);
        let in_file = guesses
            .iter()
            .filter(|g| g.path.trim_start_matches("./") == flag.path);
        let distance = |guess: &&Self| guess.line.unwrap_or(0).abs_diff(line.unwrap_or(0));
        in_file
            .min_by_key(distance)
            .map(|guess| guess.concerns.clone())
    }
}

impl Simplifying<'_> {
    pub fn reading(&self) -> Reading<'_> {
        Reading {
            reviewer: self.reviewer,
            part: Some(self.part),
        }
    }

    fn assignment(&self) -> String {
        match (self.options.lines, self.options.whole_files) {
            (Some((first, last)), _) => {
                prompt!("simplify-lines").replace("{lines}", &format!("{first} to {last}"))
            }
            (None, true) => prompt!("simplify-files").to_owned(),
            (None, false) => prompt!("simplify-change").to_owned(),
        }
    }

    /// Returns the project's rules from the base, or for whole files, which have none, from head.
    fn rules(&self, workspace: &Workspace, files: &[String]) -> Result<String> {
        let side = if self.options.whole_files {
            Side::New
        } else {
            Side::Old
        };
        let read = |path: &str| Ok(workspace.text(side, path)?.map(str::to_owned));
        let rules = conventions::select(files, workspace.paths(side)?, &read)?;
        Ok(material::rules(&rules))
    }

    fn is_in_target(&self, proposal: &Proposal, change: &Change) -> bool {
        let edit = &proposal.edits[0];
        let in_lines = |(first, last)| edit.first <= last && first <= edit.last;
        let in_files = change.file(&edit.path).is_some() || !self.options.whole_files;
        in_files && self.options.lines.is_none_or(in_lines)
    }

    fn sort(
        &self,
        workspace: &Workspace,
        removals: &[Written],
    ) -> Result<(Vec<Proposal>, Vec<Dropped>)> {
        let (code, change) = (workspace.code()?, workspace.change()?);
        let (mut proposals, mut dropped) = (Vec::new(), Vec::new());
        let (taken, surplus) = removals.split_at(removals.len().min(MOST_REMOVALS));
        for written in taken {
            match place::place(written, &code)? {
                Ok(proposal) if self.is_in_target(&proposal, change) => proposals.push(proposal),
                Ok(proposal) => dropped.push(proposal.dropped(
                    DropReason::Malformed,
                    "it is outside what was to be simplified".to_owned(),
                )),
                Err(claim) => dropped.push(claim),
            }
        }
        let limit = format!("an answer may hold at most {MOST_REMOVALS} removals");
        let over = |written| place::dropped(written, (DropReason::Malformed, limit.clone()));
        dropped.extend(surplus.iter().map(over));
        Ok((proposals, dropped))
    }
}

impl Task for Simplifying<'_> {
    type Verdict = Said;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.part)
    }

    fn role(&self) -> &str {
        ROLE
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let whole = workspace.change()?;
        let part = self.part.extract(whole);
        let spec = workspace.spec.as_ref();
        let task = spec.map(|spec| material::task(Some((&spec.source, &spec.text))));
        Ok([
            workspace.where_to_read()?,
            self.assignment(),
            task.unwrap_or_default(),
            self.rules(workspace, &self.part.paths(whole))?,
            material::change(&part, whole),
            survey::for_job(workspace, &part)?,
            prompt!("simplify").to_owned(),
        ]
        .concat())
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Said>> {
        let answer = Answer::parse_with(answer, &answer::FORM);
        let (proposals, dropped) = self.sort(workspace, &answer::removals(&answer))?;
        let asked = Asked {
            source: ROLE,
            category: &self.reviewer.category,
            files: &self.part.paths(workspace.change()?),
        };
        let mut judgement = contract::judge_answer(&answer, &workspace.code()?, &asked)?;
        // To admit that a reason is unknown is a sound answer, though the removal is refused.
        let sound = dropped
            .iter()
            .any(|claim| claim.reason == DropReason::Refuted);
        let fault = dropped.first().map(|claim| one_line(&claim.detail));
        judgement.dropped.extend(dropped);
        let reason = match (fault, &judgement.standing) {
            _ if judgement.cannot_review.is_some() => None,
            _ if sound || !proposals.is_empty() => {
                judgement.standing = Standing::Covered;
                None
            }
            (Some(fault), _) => Some(format!("no removal in the answer stands: {fault}")),
            (None, Standing::Broken(why)) => Some(format!(
                "it has no `REMOVE: path:first-last`, and apart from that {why}"
            )),
            (None, _) => None,
        };
        if let Some(reason) = reason {
            let dropped = judgement.dropped;
            return Ok(Ruling::Rejected { reason, dropped });
        }
        let guesses = answer::guesses(&answer)
            .into_iter()
            .map(|(at, concerns)| Guess {
                line: at.number(),
                path: at.path.unwrap_or_default(),
                concerns: shorten(&concerns, GUESS_CHARS).into_owned(),
            });
        Ok(Ruling::Accepted(Said {
            judgement,
            proposals,
            guesses: guesses.collect(),
        }))
    }
}
