//! The debate: a Skeptic attacks, an Author answers, and code has the last turn.

mod flags;
mod rules;
mod turns;

pub use flags::Flags;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::turns::{AuthorTurn, SkepticTurn};
use crate::kinds::debate::rules::attack::{self, Lens};
use crate::kinds::debate::rules::defence::Defence;
use crate::kinds::debate::rules::synthesis::{self, Category, Row};
use crate::kinds::debate::rules::tokens::{IN_ALL, PER_TURN};
use crate::model::claim::DropReason;
use crate::model::finding::{Finding, Priority, Proof};
use crate::model::report::{Body, Section};
use crate::review::outcome::{Draft, Gap};
use crate::review::split::Part;
use crate::run::kind::Kind;
use crate::run::pass::{Answer, Pass, Step};
use crate::steps::reviewers::{self, Reading};
use crate::steps::{checks, dismissals, proofs};

const TOO_LARGE: &str =
    "past what one Skeptic reads; debate it with `-- PATH`, or review without --debate";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {}

/// Estimated tokens.
#[derive(Debug, Default, Serialize)]
struct Spent {
    skeptic: usize,
    author: usize,
    synthesis: usize,
    tests: usize,
}

#[derive(Debug, Default)]
struct Debate {
    /// Empty if the Skeptic never answered.
    lenses: Vec<Lens>,
    rows: Vec<Row>,
    spent: Spent,
}

impl Kind for Options {
    const NAME: &str = "debate";
    const FAMILY: Option<&str> = Some("code-review");

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        follow(pass)
    }
}

fn follow(pass: &mut Pass) -> Step<Draft> {
    let mut draft = Draft::default();
    let parts = reviewers::parts(pass)?;
    if let Some((part, beyond)) = parts.split_first().filter(|_| pass.has_models()) {
        let mut debate = Debate::default();
        debate.hear_skeptic(pass, part, &mut draft)?;
        dismissals::apply(pass, "scenarios", &mut draft)?;
        debate.run_tests(pass, &mut draft)?;
        debate.hear_author(pass, part, &mut draft)?;
        debate.conclude(&mut draft);
        let change = pass.workspace.change()?;
        draft.gaps.extend(beyond.iter().map(|part| Gap {
            files: part.paths(change),
            reason: TOO_LARGE.to_owned(),
        }));
    }
    checks::run(pass, &mut draft)?;
    Ok(draft)
}

impl Debate {
    fn hear_skeptic(&mut self, pass: &mut Pass, part: &Part, draft: &mut Draft) -> Step<()> {
        let turn = SkepticTurn(Reading {
            reviewer: &turns::skeptic(),
            part: Some(part),
        });
        let answer = match pass.ask("skeptic", &turn)? {
            Answer::Given(attack) => {
                (self.lenses, self.spent.skeptic) = (attack.lenses, attack.tokens);
                Answer::Given(attack.judgement)
            }
            Answer::Missing(why) => Answer::Missing(why),
        };
        turn.0.record(answer, pass.workspace.change()?, draft);
        Ok(())
    }

    fn run_tests(&mut self, pass: &mut Pass, draft: &mut Draft) -> Step<()> {
        let argued = draft.findings.clone();
        let passed = proofs::prove(pass, "debate", &mut draft.findings)?;
        for scenario in &argued {
            let standing = draft.findings.iter_mut().find(|f| f.id == scenario.id);
            let test = standing.as_deref().unwrap_or(scenario).test.as_ref();
            match (test.map_or(Ok(0), attack::measure_test), standing) {
                (Ok(size), Some(_)) => self.spent.tests += size,
                // A test that was mended is held to the same limit as the first.
                (Err(_), Some(finding)) => {
                    finding.proof = Proof::not_run("its mended test is over the token limit");
                    (finding.test, finding.repair) = (None, None);
                }
                (size, None) => {
                    self.spent.tests += size.unwrap_or_default();
                    let fallen = passed.iter().find(|d| d.id.as_ref() == Some(&scenario.id));
                    let why = fallen.map_or("", |dropped| &dropped.detail);
                    self.rows.push(Row::not_reproduced(scenario, why));
                }
            }
        }
        draft.dropped.extend(passed);
        Ok(())
    }

    fn hear_author(&mut self, pass: &mut Pass, part: &Part, draft: &mut Draft) -> Step<()> {
        let scenarios = draft.findings.clone();
        if scenarios.is_empty() {
            return Ok(());
        }
        let turn = AuthorTurn {
            part,
            scenarios: &scenarios,
        };
        let mut defences = Vec::new();
        match pass.ask("author", &turn)? {
            Answer::Given(reply) => (defences, self.spent.author) = (reply.defences, reply.tokens),
            Answer::Missing(why) => draft.gaps.push(Gap {
                files: Vec::new(),
                reason: format!("the Skeptic's scenarios stand unanswered: author {why}"),
            }),
        }
        // The user may have dismissed one while the Author was at work.
        dismissals::apply(pass, "table", draft)?;
        for finding in std::mem::take(&mut draft.findings) {
            let number = scenarios.iter().position(|s| s.id == finding.id);
            self.settle(finding, number.and_then(|n| defences.get(n)), draft);
        }
        Ok(())
    }

    fn settle(&mut self, mut finding: Finding, defence: Option<&Defence>, draft: &mut Draft) {
        let Some(row) = Row::weigh(&finding, defence) else {
            return draft.findings.push(finding);
        };
        if row.category == Category::Disproved {
            let refuted = finding.dropped(DropReason::Refuted, &row.resolution);
            draft.dropped.push(refuted);
        } else {
            let is_minor = matches!(defence, Some(Defence::Conceded { minor: true, .. }));
            if is_minor && row.category == Category::Polish {
                finding.priority = Some(Priority::P3);
            }
            finding.verdict = Some(row.verdict);
            finding.verdict_reason = Some(row.resolution.clone());
            draft.findings.push(finding);
        }
        self.rows.push(row);
    }

    fn conclude(mut self, draft: &mut Draft) {
        self.rows.sort_by_key(|row| row.category);
        let (table, size) = synthesis::table(&self.rows);
        self.spent.synthesis = size;
        let Spent {
            skeptic,
            author,
            synthesis,
            tests,
        } = self.spent;
        let total = skeptic + author + synthesis + tests;
        draft.notes.push(format!(
            "Estimated tokens: Skeptic {skeptic}, Author {author} and synthesis {synthesis}, of \
             {PER_TURN} each; with tests, {total} of under {IN_ALL}."
        ));
        if self.rows.iter().any(|r| r.category == Category::Blocker) {
            let advice = "A blocker is advice: it stops nothing, and what to fix is your decision.";
            draft.notes.push(advice.to_owned());
        }
        if draft.findings.is_empty() && !self.lenses.is_empty() {
            account_for(&self.lenses, draft);
        }
        draft.sections.push(table);
        let details = json!({
            "rows": self.rows, "examined": self.lenses, "tokens": self.spent, "total_tokens": total,
        });
        draft.details.insert("debate".to_owned(), details);
    }
}

/// Lists what the Skeptic examined. A lens that it never named is listed as not covered.
fn account_for(lenses: &[Lens], draft: &mut Draft) {
    let mut examined = Vec::new();
    for Lens { name, examined: it } in lenses {
        match it {
            Some(what) => examined.push(format!("{name}: {what}")),
            None => (draft.not_covered).push(format!("{name}: the Skeptic named none")),
        }
    }
    draft.sections.push(Section {
        title: "Examined".to_owned(),
        body: Body::List(examined),
    });
}
