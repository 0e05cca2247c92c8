//! The security and test audits: two more readers of a change, each held to rules of its own.

pub mod evidence;
mod flags;
pub mod rules;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::flags::Flags;
use crate::checks::is_code;
use crate::checks::untested::is_product_source;
use crate::contract::answer::Answer;
use crate::contract::{self, Asked, Judgement, Standing};
use crate::kinds::audits::rules::coverage::{self, Suspect};
use crate::kinds::audits::rules::known_tests::Files;
use crate::kinds::audits::rules::{Auditor, Ground, security};
use crate::model::change::Side;
use crate::model::claim;
use crate::model::finding::Finding;
use crate::model::report::{Body, Section};
use crate::review::outcome::Draft;
use crate::review::split::Part;
use crate::run::kind::Kind;
use crate::run::pass::{self, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::steps::checks;
use crate::steps::reviewers::{self, Reading, Reviewer};
use crate::syntax::{is_test_path, same_code};
use crate::sys::text::one_line;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audits {
    pub security: bool,
    pub tests: bool,
    /// Leaves out the adversarial reviewer.
    pub only: bool,
}

impl Kind for Audits {
    const NAME: &str = "code-review";

    fn follow(&self, pass: &mut Pass) -> Step<Draft> {
        let mut draft = Draft::default();
        if pass.has_models() {
            reviewers::read_and_prove(pass, &mut draft, |pass, draft| review(pass, self, draft))?;
        } else {
            let skipped =
                "No auditor read the change: that needs a model, named with --with BACKEND";
            draft.not_covered.push(skipped.to_owned());
        }
        if self.tests {
            evidence::record(pass, &mut draft)?;
        }
        checks::run(pass, &mut draft)?;
        Ok(draft)
    }

    fn looks_for(&self, finding: &Finding) -> bool {
        let security = finding.kind == claim::Kind::Vulnerability
            || finding.category == Auditor::Security.category();
        let tests = finding.kind == claim::Kind::MissingTest
            || finding.category == Auditor::Tests.category();
        !self.only || self.security && security || self.tests && tests
    }
}

/// The adversarial reviewer and the auditors that were asked for, all at once.
fn review(pass: &mut Pass, audits: &Audits, draft: &mut Draft) -> Step<()> {
    let adversarial = Vec::from_iter((!audits.only).then(Reviewer::adversarial));
    let mut steps = vec![reviewers::review(pass, &adversarial, draft)];
    let mut suspects = Vec::new();
    for (wanted, auditor) in [
        (audits.security, Auditor::Security),
        (audits.tests, Auditor::Tests),
    ] {
        if wanted {
            steps.push(audit(pass, auditor, draft).map(|named| suspects.extend(named)));
        }
    }
    pass::all(steps)?;
    evidence::try_suspects(pass, &suspects, draft)
}

/// Has the auditor read every part, and gives the set-up lines that it wants tried.
fn audit(pass: &mut Pass, auditor: Auditor, draft: &mut Draft) -> Step<Vec<Suspect>> {
    let reviewer = Reviewer {
        contract: auditor.contract().to_owned(),
        ..Reviewer::new(auditor.role(), auditor.category())
    };
    let (parts, run_tests) = (reviewers::parts(pass)?, pass.request().run_tests);
    let tasks = parts.iter().map(|part| Audit {
        auditor,
        reviewer: &reviewer,
        part,
        run_tests,
    });
    let tasks: Vec<Audit> = tasks.collect();
    let (mut grounds, mut suspects) = (Vec::new(), Vec::new());
    for (task, answer) in tasks.iter().zip(pass.ask_all(auditor.role(), &tasks)?) {
        let answer = answer.judgement(|audited| {
            grounds.extend(audited.grounds);
            suspects.extend(audited.suspects);
            audited.judgement
        });
        task.reading()
            .record(answer, pass.workspace.change()?, draft);
    }
    show(auditor, &grounds, draft);
    Ok(suspects)
}

fn show(auditor: Auditor, grounds: &[Ground], draft: &mut Draft) {
    let (title, key, columns) = match auditor {
        Auditor::Security => ("Boundaries checked", "tiers", ["Tier", "Account"]),
        Auditor::Tests => ("Claims and their tests", "claims", ["Claim", "Test"]),
    };
    let [subject, evidence] = columns.map(str::to_lowercase);
    let entry = |ground: &Ground| json!({ &subject: ground.subject, &evidence: ground.evidence });
    let entries = grounds.iter().map(entry).collect();
    draft.details.insert(key.to_owned(), entries);
    let row = |ground: &Ground| vec![ground.subject.clone(), ground.evidence.clone()];
    draft
        .sections
        .extend((!grounds.is_empty()).then(|| Section {
            title: title.to_owned(),
            body: Body::Table {
                columns: columns.map(str::to_owned).into(),
                rows: grounds.iter().map(row).collect(),
            },
        }));
}

struct Audit<'a> {
    auditor: Auditor,
    reviewer: &'a Reviewer,
    part: &'a Part,
    run_tests: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Audited {
    judgement: Judgement,
    /// What its all-clear rests on.
    grounds: Vec<Ground>,
    suspects: Vec<Suspect>,
}

impl Audit<'_> {
    fn reading(&self) -> Reading<'_> {
        Reading {
            reviewer: self.reviewer,
            part: Some(self.part),
        }
    }

    /// The claims of an all-clear with their tests, or why it goes back.
    fn paired(
        &self,
        workspace: &Workspace,
        answer: &Answer,
    ) -> Result<Result<Vec<Ground>, String>> {
        let pairs = match coverage::pairs(answer) {
            Ok(pairs) => pairs,
            Err(reason) => return Ok(Err(reason)),
        };
        if pairs.is_empty()
            && let Some(path) = self.unreported_code(workspace)?
        {
            let (path, unpaired) = (one_line(&path), coverage::unpaired());
            return Ok(Err(format!("code changes in {path}, yet {unpaired}")));
        }
        let files = Files {
            paths: workspace.paths(Side::New)?,
            read: &|path| Ok(workspace.text(Side::New, path)?.map(str::to_owned)),
        };
        Ok(files.check(&pairs)?.map(|()| pairs))
    }

    /// A file of the part whose code changes, and that has no finding yet.
    fn unreported_code(&self, workspace: &Workspace) -> Result<Option<String>> {
        let reported = evidence::files_with_findings(workspace);
        for file in self.part.extract(workspace.change()?).files {
            let old = workspace.text(Side::Old, file.old_path())?;
            let new = workspace.text(Side::New, &file.path)?;
            let differs = |new| changes_code(&file.path, old.unwrap_or_default(), new);
            if new.is_some_and(differs) && !reported.contains(&file.path) {
                return Ok(Some(file.path));
            }
        }
        Ok(None)
    }
}

/// Whether more than comments and layout differ, in a file that tests should hold.
fn changes_code(path: &str, old: &str, new: &str) -> bool {
    fn lines(text: &str) -> impl Iterator<Item = &str> {
        text.lines().map(str::trim).filter(|line| is_code(line))
    }
    let is_script = new.starts_with("#!") && !is_test_path(path);
    (is_product_source(path) || is_script)
        && !same_code(path, old, new).unwrap_or_else(|| lines(old).eq(lines(new)))
}

impl Task for Audit<'_> {
    type Verdict = Audited;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.part)
    }

    fn role(&self) -> &str {
        self.auditor.role()
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let mut reviewer = self.reviewer.clone();
        if self.auditor == Auditor::Tests {
            let files = self.part.paths(workspace.change()?);
            reviewer.focus = evidence::for_job(workspace, self.run_tests, &files)?;
        }
        let reading = Reading {
            reviewer: &reviewer,
            ..self.reading()
        };
        reading.brief(workspace)
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Audited>> {
        let (answer, code) = (self.auditor.read(answer), workspace.code()?);
        let asked = Asked {
            source: &self.reviewer.name,
            category: &self.reviewer.category,
            files: &self.part.paths(workspace.change()?),
        };
        let mut judgement = contract::judge_answer(&answer, &code, &asked)?;
        let grounds = match (&judgement.standing, self.auditor) {
            (Standing::Broken(reason), _) => Err(reason.clone()),
            (_, Auditor::Security) if answer.is_all_clear() => {
                security::account(&answer, Some(&code))?
            }
            (_, Auditor::Security) => security::hold_findings(&mut judgement).map(|()| Vec::new()),
            (_, Auditor::Tests) if answer.is_all_clear() => self.paired(workspace, &answer)?,
            (_, Auditor::Tests) => Ok(Vec::new()),
        };
        Ok(match grounds {
            Ok(grounds) => Ruling::Accepted(Audited {
                judgement,
                grounds,
                suspects: coverage::suspects(&answer),
            }),
            Err(reason) => Ruling::Rejected {
                reason,
                dropped: judgement.dropped,
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_seen_to_change_where_there_is_no_parser() {
        let (old, new) = ("#!/bin/sh\nrate=2\n", "#!/bin/sh\nrate=3\n");
        assert!(changes_code("bin/deploy", old, new));
        for path in ["shop.rb", "src/Shop.java", "broken.py"] {
            assert!(changes_code(path, "f(2 {\n", "f(3 {\n"), "{path}");
            let remarked = "# Why.\n// Why.\n\n  f(2 {\r\n";
            assert!(!changes_code(path, "f(2 {\n", remarked), "{path}");
        }
        for path in ["README.md", "ci.yml", "ShopTests.cs", "shop_spec.rb"] {
            assert!(!changes_code(path, "two\n", "three\n"), "{path}");
        }
    }
}
