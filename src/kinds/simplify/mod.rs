//! `/simplify`: a model proposes removals, and each must pass the fence and the project's tests.
//! Nothing is written to the project until [`apply::apply`].

pub mod apply;
mod flags;
mod history;
mod job;
pub mod rules;
mod shown;
mod survey;
mod trial;
mod vetting;

use serde::{Deserialize, Serialize};

use crate::checks::{LongFlag, Origin};
use crate::kinds::simplify::rules::{Proposal, ROLE};
use crate::review::outcome::Draft;
use crate::run::kind::Kind;
use crate::run::pass::{Pass, Step};
use crate::steps::reviewers::{self, Reviewer};
pub use flags::Flags;
use job::{Guess, Simplifying};
pub use trial::Tests;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The target is a file or a folder, shown as a change that adds all of it.
    pub whole_files: bool,
    /// The first and last line, when the target is part of one file.
    pub lines: Option<(u32, u32)>,
}

/// A proposal that has passed the fence. Stored in the report, where `gainsay apply` finds it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Removal {
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The commits that added it and wrote its lines, oldest first. Empty while uncommitted.
    pub added_in: Vec<Origin>,
    /// The names that it takes away, which nothing else refers to.
    pub names: Vec<String>,
    /// Files that were too large to search for those names.
    pub not_searched: Vec<String>,
    pub edits_tests: bool,
    pub diff: String,
    pub tests: Tests,
}

#[derive(Debug, Serialize)]
struct Flag {
    #[serde(flatten)]
    long: LongFlag,
    concerns: Option<String>,
}

impl Kind for Options {
    const NAME: &str = "simplify";

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        follow(pass, self)
    }
}

fn follow(pass: &mut Pass, options: &Options) -> Step<Draft> {
    let mut draft = Draft::default();
    let (proposals, guesses) = match pass.has_models() {
        true => ask(pass, options, &mut draft)?,
        false => Default::default(),
    };
    let (vetted, refused) = pass.once("fence", |workspace| vetting::vet(workspace, proposals))?;
    let run_tests = pass.request().run_tests;
    let tried = pass.once("trials", |workspace| {
        trial::try_each(workspace, vetted, run_tests)
    })?;
    draft
        .dropped
        .extend(refused.into_iter().chain(tried.failed));
    draft.notes.extend(tried.together);
    let long = pass.once("long", |workspace| {
        survey::long(workspace, workspace.change()?)
    })?;
    let flag = |long: LongFlag| Flag {
        concerns: Guess::about(&long, &guesses),
        long,
    };
    let flags = Vec::from_iter(long.into_iter().map(flag));
    shown::record(&tried.standing, &flags, &mut draft);
    Ok(draft)
}

fn ask(pass: &mut Pass, options: &Options, draft: &mut Draft) -> Step<(Vec<Proposal>, Vec<Guess>)> {
    let reviewer = Reviewer::new(ROLE, "correctness");
    let parts = reviewers::parts(pass)?;
    let tasks = parts.iter().map(|part| Simplifying {
        reviewer: &reviewer,
        part,
        options,
    });
    let tasks = Vec::from_iter(tasks);
    let (mut proposals, mut guesses) = (Vec::<Proposal>::new(), Vec::new());
    for (task, answer) in tasks.iter().zip(pass.ask_all(ROLE, &tasks)?) {
        let judgement = answer.judgement(|said| {
            proposals.extend(said.proposals);
            guesses.extend(said.guesses);
            said.judgement
        });
        task.reading()
            .record(judgement, pass.workspace.change()?, draft);
    }
    let mut seen = std::collections::HashSet::new();
    proposals.retain(|proposal| seen.insert(proposal.id.clone()));
    Ok((proposals, guesses))
}
