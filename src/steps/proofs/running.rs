//! Runs findings' tests as saved effects, each result kept under the subject that it is about.

use std::collections::BTreeMap;

use anyhow::Result;

use super::with_workbench;
use crate::model::finding::{Finding, Proof};
use crate::prove::{Edit, Evidence, Proved, Workbench};
use crate::review::edit::{self, diff};
use crate::review::known_secrets::KnownSecrets;
use crate::run::pass::{Pass, Step};
use crate::run::workspace::Workspace;
use crate::scrub::Scrubber;
use crate::sys::text::fingerprint;

/// Names a finding together with its test and repair. A result is kept under this name, so it can
/// never be taken for that of another claim, or of another test.
pub fn subject(finding: &Finding) -> String {
    let test = finding.test.as_ref();
    let (path, code) = test.map_or(("", ""), |test| (&test.path, &test.code));
    let repair = finding.repair.as_ref().map_or("", |repair| &repair.diff);
    format!("{}-{}", finding.id, fingerprint(&[path, code, repair]))
}

/// Who wrote the tests. Only a reviewer's own test can refute a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Reviewer,
    Prover,
}

/// Runs the test of each finding, and returns the results in the same order.
pub fn run_tests(pass: &mut Pass, findings: &[&Finding], author: Author) -> Step<Vec<Proved>> {
    if findings.is_empty() || !pass.request().run_tests {
        let skipped = Proved::from(Proof::not_run("--no-run was given"));
        return Ok(vec![skipped; findings.len()]);
    }
    let subjects = Vec::from_iter(findings.iter().map(|finding| subject(finding)));
    let mut names = Vec::from_iter(subjects.iter().map(String::as_str));
    names.sort_unstable();
    let key = format!("proofs/{author:?}/{}", fingerprint(&names));
    let results = with_workbench(pass, &key, |workspace, workbench| {
        run_all(workspace, workbench, findings, author)
    })?;
    Ok(subjects.iter().map(|name| results[name].clone()).collect())
}

/// Gives the finding the result of its test and repair.
pub fn record(finding: &mut Finding, proved: &Proved) {
    finding.proof = proved.proof.clone();
    if let Some(repair) = &mut finding.repair {
        repair.verified = proved.repair_verified;
    }
}

fn run_all(
    workspace: &Workspace,
    workbench: &mut Workbench,
    findings: &[&Finding],
    author: Author,
) -> Result<BTreeMap<String, Proved>> {
    let mut scrubber = Scrubber::new(&workspace.settings.scrub)?;
    // The worst findings get the time budget first.
    let mut queue = findings.to_vec();
    queue.sort_by_key(|finding| (finding.priority.is_none(), finding.priority));
    let mut results = BTreeMap::new();
    for finding in queue {
        // A full disk costs a finding its proof, and must not cost the user the review.
        let mut proved = run_one(workspace, workbench, finding, author)
            .unwrap_or_else(|error| Proof::not_run(format!("{error:#}")).into());
        let outputs = [
            &mut proved.proof.head_output,
            &mut proved.proof.base_output,
            &mut proved.repair_output,
        ];
        for output in outputs.into_iter().flatten() {
            *output = scrubber.mask_secrets(None, output);
        }
        results.insert(subject(finding), proved);
    }
    Ok(results)
}

fn run_one(
    workspace: &Workspace,
    workbench: &mut Workbench,
    finding: &Finding,
    author: Author,
) -> Result<Proved> {
    let Some(mut test) = finding.test.clone() else {
        return Ok(Proof::not_run(Proof::NO_TEST).into());
    };
    test.code = unmasked(workspace, &test.code)?;
    let repair = finding.repair.as_ref();
    let repair = repair.map(|repair| edits(workspace, finding, &repair.diff));
    let evidence = Evidence {
        test: &test,
        may_refute: author == Author::Reviewer,
        repair: repair.transpose()?,
        cited: std::iter::once(&finding.at)
            .chain(&finding.also_at)
            .collect(),
    };
    workbench.prove(&evidence, &workspace.scope.base, &workspace.scope.head)
}

/// Answers are saved with the change's secrets masked, and a proof runs on the real values.
fn unmasked(workspace: &Workspace, text: &str) -> Result<String> {
    if !KnownSecrets::may_be_masked(text) {
        return Ok(text.to_owned());
    }
    Ok(KnownSecrets::of(workspace.change()?)?.unmask(text))
}

/// The repair as edits to head's files, or why it cannot be placed.
fn edits(
    workspace: &Workspace,
    finding: &Finding,
    repair: &str,
) -> Result<Result<Vec<Edit>, String>> {
    let read = |path: &str| {
        let name = format!("{}:{path}", workspace.scope.head);
        Ok(workspace.repo.blobs(&[name])?.pop().flatten())
    };
    let splices = match diff::place(repair, &finding.at, &read)? {
        Ok(splices) => splices,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut edits = Vec::new();
    for (path, content) in edit::edited(&splices, &read)? {
        let content = Some(content);
        edits.push(Edit { path, content });
    }
    Ok(Ok(edits))
}
