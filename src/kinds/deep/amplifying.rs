//! Hunts the siblings of confirmed findings, one level deep.

use anyhow::Result;
use serde_json::json;

use super::{Options, gap, merging, named, record, verify};
use crate::contract::prompt;
use crate::kinds::deep::rules::merge::Answers;
use crate::kinds::deep::rules::showing;
use crate::kinds::deep::rules::siblings::{self, AMPLIFIER, Amplified, MOST_A_FINDING};
use crate::model::finding::Finding;
use crate::review::material::fence;
use crate::review::outcome::Draft;
use crate::run::pass::{Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::steps::dismissals;
use crate::sys::text::{count, one_line};

/// `parents` are the ids of findings in `draft`, which gains what survives of their siblings.
/// A candidate that repeats one of the `refuted` claims is merged into it, and goes no further.
pub fn amplify(
    pass: &mut Pass,
    options: &Options,
    parents: &[String],
    refuted: &[Finding],
    draft: &mut Draft,
) -> Step<()> {
    if parents.is_empty() {
        return Ok(());
    }
    let retired = &dismissals::invalid_rules(pass)?;
    let known = draft.findings.len();
    let places = (0..known).filter(|&index| parents.contains(&draft.findings[index].id));
    let places: Vec<usize> = places.collect();
    let hunt = |&index: &usize| Hunt {
        parent: &draft.findings[index],
        reported: &draft.findings,
        refuted,
        retired,
    };
    let hunts: Vec<Hunt> = places.iter().map(hunt).collect();
    let answers = pass.ask_all("amplify", &hunts)?;
    draft.findings.extend_from_slice(refuted);
    let answers = places.into_iter().zip(answers);
    let answers = Answers(answers.map(|(at, said)| take(at, said, draft)).collect());
    merging::merge(pass, "siblings", known + refuted.len(), answers, draft)?;
    draft.findings.drain(known..known + refuted.len());

    // The findings that have their verdicts stand aside while the new claims get theirs.
    let candidates = draft.findings.split_off(known);
    let settled = std::mem::replace(&mut draft.findings, candidates);
    verify(pass, "siblings", options, draft)?;
    draft.findings.splice(..0, settled);
    Ok(())
}

/// Adds an amplifier's answer about one finding to the draft, and returns the ids of its candidates.
fn take(index: usize, answer: Answer<Amplified>, draft: &mut Draft) -> Vec<String> {
    let parent = &mut draft.findings[index];
    let (id, name) = (parent.id.clone(), named(parent));
    let amplified = match answer {
        Answer::Given(amplified) => amplified,
        Answer::Missing(why) => {
            gap(format!("Siblings of {name}: the amplifier {why}"), draft);
            return Vec::new();
        }
    };
    parent.rule = Some(amplified.rule);
    if let Some(rule) = amplified.retired {
        draft.not_covered.push(format!(
            "Siblings of {name}: suppressed, because this rule was dismissed as not real: {rule}"
        ));
        let suppression = json!({ "finding": id, "rule": rule });
        record(draft, "suppressed_rules", [suppression]);
    }
    if amplified.over_cap > 0 {
        let more = count(amplified.over_cap, "more candidate");
        draft.not_covered.push(format!(
            "Siblings of {name}: the cap of {MOST_A_FINDING} was reached, with {more} unchecked"
        ));
    }
    draft.dropped.extend(amplified.dropped);
    draft.add(amplified.candidates)
}

struct Hunt<'a> {
    parent: &'a Finding,
    reported: &'a [Finding],
    refuted: &'a [Finding],
    retired: &'a [String],
}

/// A heading over fenced lines, or nothing if there are none.
fn section(heading: &str, label: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("{}\n", one_line(&line))).collect();
    match lines.is_empty() {
        true => lines,
        false => heading.to_owned() + &fence(label, &lines),
    }
}

impl Task for Hunt<'_> {
    type Verdict = Amplified;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.parent.id)
    }

    fn label(&self) -> String {
        format!("siblings of {}", self.parent.id)
    }

    fn role(&self) -> &str {
        AMPLIFIER
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let others = self.reported.iter().filter(|f| f.id != self.parent.id);
        let line = |f: &Finding| format!("{}:{}: {}", f.at.path, f.at.line, f.summary);
        let (others, refuted) = (others.map(line), self.refuted.iter().map(line));
        let rules = (1..).zip(self.retired);
        let rules = rules.map(|(n, rule): (usize, _)| format!("{n}. {rule}"));
        Ok([
            &workspace.where_to_read()?,
            &showing::change_around(workspace.change()?, &[self.parent]),
            prompt!("deep/amplifier-finding"),
            &fence("finding", &showing::claim(self.parent)),
            &section(prompt!("deep/amplifier-reported"), "reported", others),
            &section(prompt!("deep/amplifier-refuted"), "refuted", refuted),
            &section(prompt!("deep/amplifier-retired"), "retired-rules", rules),
            &prompt!("deep/amplifier-answer").replace("{most}", &MOST_A_FINDING.to_string()),
        ]
        .concat())
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Amplified>> {
        let judged = siblings::judge(answer, self.parent, self.retired, &workspace.code()?)?;
        let rejected = |(reason, dropped)| Ruling::Rejected { reason, dropped };
        Ok(judged.map_or_else(rejected, Ruling::Accepted))
    }
}
