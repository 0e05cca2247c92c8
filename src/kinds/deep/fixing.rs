//! Tries a fix for each finding in a scratch commit: proposed, tested, reviewed, and refuted.

use anyhow::Result;

use super::finders::{FINDER, hold_to_contract};
use super::view::View;
use super::{gap, named, refuting, ruling};
use crate::contract::{Asked, Code, Standing, prompt};
use crate::kinds::deep::rules::angles::HOLLOW_TEST;
use crate::kinds::deep::rules::claims::{self, Found};
use crate::kinds::deep::rules::patch::{self, Proposal};
use crate::kinds::deep::rules::refutation::Fate;
use crate::kinds::deep::rules::showing;
use crate::model::claim::{DropReason, Dropped, Kind};
use crate::model::finding::Finding;
use crate::prove::{Replayed, Workbench};
use crate::review::edit::{self, Splice};
use crate::review::known_secrets::KnownSecrets;
use crate::review::material::{self, fence};
use crate::review::outcome::Draft;
use crate::run::pass::{self, Answer, Pass, Ruling, Step, Task};
use crate::run::workspace::Workspace;
use crate::steps::proofs::with_workbench;

/// A fix that draws more claims than this is not worth verifying.
const MOST_OBJECTIONS: usize = 5;

const FORM: &str = prompt!("deep/fixer");
const FIX_ANGLE: &str = prompt!("deep/fix-review");

pub struct Fix {
    pub finding: Finding,
    /// Or why there is no fix to apply.
    pub staged: Result<Staged, String>,
    /// Claims against it that were neither confirmed nor refuted.
    pub doubts: Vec<String>,
}

pub struct Staged {
    pub replacements: Vec<Splice>,
    pub commit: String,
}

/// What an attempt leaves for the report, beside the fix.
#[derive(Default)]
struct Trail {
    unanswered: bool,
    dropped: Vec<Dropped>,
    doubts: Vec<String>,
}

impl Trail {
    fn given<V>(&mut self, who: &str, answer: Answer<V>) -> Result<V, String> {
        match answer {
            Answer::Given(verdict) => Ok(verdict),
            Answer::Missing(why) => {
                self.unanswered = true;
                Err(format!("{who} {why}"))
            }
        }
    }
}

/// `ids` are those of findings in `draft`. Each is fixed by itself, on the reviewed head.
pub fn attempt_all(pass: &mut Pass, ids: &[String], draft: &mut Draft) -> Step<Vec<Fix>> {
    let mut attempts = Vec::new();
    for finding in draft.findings.iter().filter(|f| ids.contains(&f.id)) {
        let mut trail = Trail::default();
        let staged = attempt(pass, finding, &mut trail);
        attempts.push(staged.map(|staged| (finding.clone(), staged, trail)));
    }
    let mut fixes = Vec::new();
    for (finding, staged, trail) in pass::all(attempts)? {
        if let (Err(why), true) = (&staged, trail.unanswered) {
            gap(format!("{} is not fixed: {why}", named(&finding)), draft);
        }
        draft.dropped.extend(trail.dropped);
        fixes.push(Fix {
            finding,
            staged,
            doubts: trail.doubts,
        });
    }
    Ok(fixes)
}

fn attempt(pass: &mut Pass, finding: &Finding, trail: &mut Trail) -> Step<Result<Staged, String>> {
    if wants_only_a_test(finding) {
        return Ok(Err("it needs a new test, and --fix adds none".to_owned()));
    }
    let key = format!("fix/{}", finding.id);
    let replacements = match trail.given("the fixer", pass.ask(&key, &Fixing(finding))?) {
        Ok(Proposal::Replace(replacements)) => replacements,
        Ok(Proposal::Declined(why)) => return Ok(Err(format!("the fixer declined: {why}"))),
        Err(why) => return Ok(Err(why)),
    };
    let tested = with_workbench(pass, &format!("deep/{key}"), |workspace, bench| {
        Ok(commit_and_test(workspace, bench, &replacements, &[finding]))
    })?;
    let commit = match tested {
        Ok(commit) => commit,
        Err(why) => return Ok(Err(format!("thrown away: {why}"))),
    };
    let reviewed = review(pass, &key, &FixReview(finding, &commit), trail)?;
    Ok(reviewed.map(|()| Staged {
        replacements,
        commit,
    }))
}

fn review(
    pass: &mut Pass,
    key: &str,
    task: &FixReview,
    trail: &mut Trail,
) -> Step<Result<(), String>> {
    let answer = pass.ask(&format!("{key}/review"), task)?;
    let judgement = match trail.given("its reviewer", answer) {
        Ok(found) => found.judgement,
        Err(why) => return Ok(Err(why)),
    };
    trail.dropped.extend(judgement.dropped);
    let claims = judgement.findings;
    let said = |claim: &Finding| format!("{}:{}: {}", claim.at.path, claim.at.line, claim.summary);
    if claims.len() > MOST_OBJECTIONS {
        trail.doubts.extend(claims.iter().map(said));
        return Ok(Err(format!("its review made {} claims", claims.len())));
    }
    let fates = refuting::fates(pass, key, &claims, Some(task.1))?;
    let mut faults = Vec::new();
    for (claim, fate) in claims.into_iter().zip(fates) {
        match trail.given("a refuter", fate) {
            Ok(Fate::Refuted(why)) => {
                let why = format!("about the fix for {}: {why}", task.0.id);
                trail.dropped.push(claim.dropped(DropReason::Refuted, why));
            }
            Ok(Fate::Plausible(fact)) => trail.doubts.push(format!("{} ({fact})", said(&claim))),
            Ok(Fate::Confirmed(_)) => {
                faults.push(format!("it brings a CONFIRMED finding, {}", said(&claim)))
            }
            Err(why) => faults.push(format!("{why}, on the claim {}", said(&claim))),
        }
    }
    Ok(match faults.is_empty() {
        true => Ok(()),
        false => Err(format!("thrown away: {}", faults.join("; "))),
    })
}

/// No edit to the cited code can cure such a finding, and nothing would show that one had not.
fn wants_only_a_test(finding: &Finding) -> bool {
    finding.kind == Kind::MissingTest
        && finding.category != HOLLOW_TEST
        && !finding.proof.result.reproduced()
}

/// A scratch commit with the replacements, if the findings' tests pass in it.
pub fn commit_and_test(
    workspace: &Workspace,
    bench: &mut Workbench,
    replacements: &[Splice],
    findings: &[&Finding],
) -> Result<String, String> {
    let failed = |error: anyhow::Error| format!("{error:#}");
    let commit = commit(workspace, replacements).map_err(failed)?;
    for finding in findings {
        let Some(test) = &finding.test else { continue };
        let mut test = test.clone();
        if KnownSecrets::may_be_masked(&test.code) {
            let secrets = workspace.change().and_then(KnownSecrets::of);
            test.code = secrets.map_err(failed)?.unmask(&test.code);
        }
        let how = match bench.replay(&test, &commit, &[]).map_err(failed)?.result {
            Replayed::Passes => continue,
            Replayed::Fails => "still fails".to_owned(),
            Replayed::CouldNotRun(why) => format!("was not run ({why})"),
        };
        return Err(format!("the test of {} {how}", finding.id));
    }
    Ok(commit)
}

fn commit(workspace: &Workspace, replacements: &[Splice]) -> Result<String> {
    let (repo, head) = (&workspace.repo, &workspace.scope.head);
    let read = |path: &str| Ok(repo.blobs(&[format!("{head}:{path}")])?.pop().flatten());
    repo.commit_with(head, &edit::edited(replacements, &read)?)
}

struct Fixing<'a>(&'a Finding);

impl Task for Fixing<'_> {
    type Verdict = Proposal;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!(self.0.id)
    }

    fn role(&self) -> &str {
        "fixer"
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let finding = self.0;
        Ok([
            &workspace.where_to_read()?,
            &workspace.task_and_rules(std::slice::from_ref(&finding.at.path))?,
            &showing::change_around(workspace.change()?, &[finding]),
            "## The finding to fix\n\n",
            &fence("finding", &showing::claim(finding)),
            &showing::test(finding),
            FORM,
        ]
        .concat())
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Proposal>> {
        patch::judge(answer, &self.0.at.path, &workspace.code()?).map(ruling)
    }
}

/// A finding, and the scratch commit that is meant to fix it.
struct FixReview<'a>(&'a Finding, &'a str);

impl Task for FixReview<'_> {
    type Verdict = Found;

    fn subject(&self) -> serde_json::Value {
        serde_json::json!([&self.0.id, self.1])
    }

    fn role(&self) -> &str {
        FINDER
    }

    fn brief(&self, workspace: &Workspace) -> Result<String> {
        let view = View::of(workspace, Some(self.1))?;
        Ok([
            &view.where_to_read()?,
            &workspace.task_and_rules(&paths(&view))?,
            FIX_ANGLE,
            &fence("finding", &showing::claim(self.0)),
            &material::change(view.change(), view.change()),
            material::CONTRACT,
        ]
        .concat())
    }

    fn judge(&self, workspace: &Workspace, answer: &str) -> Result<Ruling<Found>> {
        let view = View::of(workspace, Some(self.1))?;
        let asked = Asked {
            source: "fix-review",
            category: "correctness",
            files: &paths(&view),
        };
        let mut found = claims::judge(answer, &view, &asked, &[])?;
        if let Standing::LeftOut(files) = &found.judgement.standing {
            let reason = format!("the all-clear leaves out {}", files.join(", "));
            found.judgement.standing = Standing::Broken(reason);
        }
        Ok(hold_to_contract(found))
    }
}

fn paths(view: &View) -> Vec<String> {
    let files = view.change().files.iter();
    files.map(|file| file.path.clone()).collect()
}
