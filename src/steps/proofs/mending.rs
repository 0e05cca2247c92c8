//! Sends a test back to its author, once, because it did not build or because it passed.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::running::subject;
use crate::contract::answer::Answer as Parsed;
use crate::contract::records::{self, Form, Record, choice};
use crate::contract::{prompt, write_findings};
use crate::model::claim::TestFile;
use crate::model::finding::{Finding, Repair};
use crate::prove::{OnHead, Proved};
use crate::review::{material, roles};
use crate::run::pass::{Ruling, Task};
use crate::run::workspace::Workspace;
use crate::sys::text::{one_line, shorten};

/// Starts the key of a job about a test that did not build.
pub const UNBUILT: &str = "mend-test/";
const PASSING: &str = "passing-test/";
const LONGEST_REASON: usize = 300;

/// What a model decided about a test that has shown nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    /// A part that is `None` stays as it was.
    Mended {
        test: Option<TestFile>,
        repair: Option<String>,
    },
    Withdrawn(String),
    CannotShow(String),
}

impl Reply {
    /// Reads `Decision:` and `Reason:`, or else the test and the repair, from a record.
    pub fn read(record: &Record, finding: &Finding) -> Option<Self> {
        #[derive(Clone, Copy)]
        enum Decision {
            Mend,
            Withdraw,
            CannotShow,
        }
        let decisions = [
            ("mend", Decision::Mend),
            ("withdraw", Decision::Withdraw),
            ("cannot-show", Decision::CannotShow),
        ];
        let decision = record.fields.get("decision");
        let reason = record.fields.get("reason");
        let reason = reason.as_deref().unwrap_or("no reason was given");
        let reason = one_line(&shorten(reason, LONGEST_REASON));
        match decision.and_then(|value| choice(&value, &decisions)) {
            Some(Decision::Withdraw) => Some(Self::Withdrawn(reason)),
            Some(Decision::CannotShow) => Some(Self::CannotShow(reason)),
            Some(Decision::Mend) | None => {
                let test = record.test();
                let repair = record.repair(&finding.at.path, finding.at.line);
                (test.is_some() || repair.is_some()).then_some(Self::Mended { test, repair })
            }
        }
    }
}

/// The fields of a [`Reply`].
pub const FIELDS: &[(&str, &[&str])] = &[("decision", &["decision"]), ("reason", &["reason"])];

/// Returns the finding with a new test, a new repair, or both.
pub fn amended(finding: &Finding, test: Option<TestFile>, repair: Option<String>) -> Finding {
    let diff = repair.or_else(|| Some(finding.repair.as_ref()?.diff.clone()));
    Finding {
        test: test.or_else(|| finding.test.clone()),
        repair: diff.map(|diff| Repair {
            diff,
            verified: false,
        }),
        ..finding.clone()
    }
}

/// The part of a job that shows a finding, and what came of running its test.
pub fn shown(finding: &Finding, proved: Option<&Proved>) -> String {
    let mut text = material::fence("finding", &write_findings(std::slice::from_ref(finding)));
    let Some(proved) = proved else { return text };
    let parts = [
        ("result", Some(&proved.proof.reason)),
        ("output-on-head", proved.proof.head_output.as_ref()),
        ("output-with-the-repair", proved.repair_output.as_ref()),
    ];
    for (label, part) in parts {
        text.extend(part.map(|part| format!("\n{}", material::fence(label, part))));
    }
    text
}

pub struct Mend<'a> {
    pub finding: &'a Finding,
    pub proved: &'a Proved,
}

impl Mend<'_> {
    pub fn key(&self, round: &str) -> String {
        let kind = if self.passed() { PASSING } else { UNBUILT };
        format!("{kind}{round}")
    }

    fn passed(&self) -> bool {
        self.proved.on_head != OnHead::DidNotBuild
    }

    fn read(&self, answer: &str) -> Option<Reply> {
        const AS_A_REVIEW: Form = Form {
            headers: &[("finding", &["defect", "vulnerability", "missing-test"])],
            fields: &[("summary", &["summary"])],
        };
        let findings = records::read(answer, &AS_A_REVIEW);
        if findings.len() > 1 {
            // An author who repeats the review must not lend this finding another's test.
            let is_ours =
                |r: &&Record| r.fields.get("summary").as_ref() == Some(&self.finding.summary);
            return Reply::read(findings.iter().find(is_ours)?, self.finding);
        }
        let reply = Reply::read(&records::read_one(answer, FIELDS), self.finding);
        let withdrawal = Reply::Withdrawn("it now finds no issue".to_owned());
        reply.or(Parsed::parse(answer).is_all_clear().then_some(withdrawal))
    }
}

impl Task for Mend<'_> {
    type Verdict = Reply;

    /// A second opinion's author is another vendor's model, which cannot look up the right names.
    fn role(&self) -> &str {
        let mut sources = self.finding.sources.iter();
        let reader = sources.find(|name| roles::prompt(name).is_ok() && !name.ends_with("-cross"));
        reader.map_or(roles::REVIEWER, String::as_str)
    }

    fn subject(&self) -> Value {
        subject(self.finding).into()
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let opening = match self.passed() {
            true => prompt!("proofs/passed"),
            false => prompt!("proofs/unbuilt"),
        };
        Ok([
            opening,
            &shown(self.finding, Some(self.proved)),
            "\n",
            &workspace.where_to_read()?,
            prompt!("proofs/mend-answer"),
        ]
        .concat())
    }

    fn judge(&self, _: &Workspace, answer: &str) -> Result<Ruling<Reply>> {
        Ok(match self.read(answer) {
            Some(reply) => Ruling::Accepted(reply),
            // The finding stays either way, so a second call would gain nothing.
            None if !self.passed() => Ruling::Accepted(Reply::Mended {
                test: None,
                repair: None,
            }),
            None => Ruling::Rejected {
                reason: "it has no test, and no `Decision:` of `withdraw` or `cannot-show`"
                    .to_owned(),
                dropped: Vec::new(),
            },
        })
    }
}
