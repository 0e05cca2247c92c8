//! Our agents when another plugin dispatches them, with no run open.

use std::time::Duration;

use anyhow::Result;

use crate::contract::{self, prompt};
use crate::git::{Repo, Target};
use crate::kinds::audits::evidence::Undone;
use crate::kinds::audits::rules::known_tests::Files;
use crate::kinds::audits::rules::{Auditor, Ground, coverage, security};
use crate::prove::Workbench;
use crate::review::known_secrets::KnownSecrets;
use crate::review::{material, roles};
use crate::run::spec::Spec;
use crate::run::subject::Subject;
use crate::steps::opinion;

/// Past this a change needs splitting, which takes a run.
const MAX_DIFF_BYTES: usize = 200 << 10;

/// Nothing has told the user that tests will run, so they get little time.
const TEST_BUDGET: Duration = Duration::from_secs(30);

/// The caller's prompt, with what an agent that has no shell lacks: the contract, and the change
/// if the caller sent none.
pub fn prompt(role: &str, asked: &str, repo: Option<Repo>) -> String {
    let Some(contract) = contract_of(role) else {
        return asked.to_owned();
    };
    let has_diff = asked
        .lines()
        .any(|line| line.trim_start().starts_with("@@ -"));
    let change = repo
        .filter(|_| !has_diff)
        .and_then(|repo| current_change(&repo, role).ok());
    let (change, learned) = (change.unwrap_or_default(), opinion::fresh_supplement());
    format!("{asked}\n\n{change}{learned}{contract}")
}

/// Findings are checked for their form alone: the caller may have sent code that is in no
/// repository.
pub fn check(role: &str, answer: &str) -> Result<(), String> {
    if contract_of(role).is_none() {
        return Ok(());
    }
    let Some(auditor) = Auditor::of(role) else {
        return contract::check_form(answer);
    };
    let answer = auditor.read(answer);
    contract::check_answer(&answer)?;
    match (auditor, answer.is_all_clear()) {
        (Auditor::Security, true) => {
            let accounted = security::account(&answer, None);
            accounted.map_err(|error| error.to_string())?.map(drop)
        }
        (Auditor::Security, false) => security::check_claims(&answer),
        (Auditor::Tests, true) => tests_exist(&coverage::pairs(&answer)?).unwrap_or(Ok(())),
        (Auditor::Tests, false) => Ok(()),
    }
}

/// How the role answers when another plugin dispatches it; `None` if it only works inside a run.
fn contract_of(role: &str) -> Option<&'static str> {
    let reviewer = (role == roles::REVIEWER).then_some(material::CONTRACT);
    reviewer.or(Auditor::of(role).map(Auditor::contract))
}

/// Looks in the working tree that the agent read. The outer error is that there is none.
fn tests_exist(pairs: &[Ground]) -> Result<Result<(), String>> {
    let repo = Repo::discover(&std::env::current_dir()?)?;
    let (repo, commit) = repo.working_tree_to_search()?;
    let entries = repo.tree(&commit)?;
    let files = Files {
        paths: &Vec::from_iter(entries.iter().map(|entry| entry.path().into_owned())),
        read: &|path| repo.text_at(&commit, path),
    };
    files.check(pairs)
}

fn current_change(repo: &Repo, role: &str) -> Result<String> {
    let repo = &repo.transient()?;
    let subject = Subject::read(repo, repo.resolve(&Target::default())?)?;
    let spec = Spec::find(repo, &subject)?.or_else(|| Spec::from_agentm(repo, &subject.scope));
    let Subject {
        scope,
        settings,
        mut change,
    } = subject;
    change.files.retain(|file| file.skipped.is_none());
    let mut shown = material::change(&change, &change);
    anyhow::ensure!(
        !change.files.is_empty() && shown.len() <= MAX_DIFF_BYTES,
        "no change to add"
    );
    if Auditor::of(role) == Some(Auditor::Tests) {
        let bench = Workbench::open(repo, &settings.prove, TEST_BUDGET);
        let files = Vec::from_iter(change.files.iter().map(|file| file.path.clone()));
        shown += &Undone::of(repo, &scope, &change, bench).section(&files);
        shown += prompt!("test-audit-unreported");
    }
    let task = spec.map(|spec| material::task(Some((&spec.source, &spec.text))));
    Ok(KnownSecrets::of(&change)?.mask(&format!(
        "{}{}{shown}",
        prompt!("standalone-change").replace("{target}", &scope.target),
        task.unwrap_or_default(),
    )))
}
