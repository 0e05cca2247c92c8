//! Our agents when another plugin dispatches them, with no run open.

use anyhow::Result;

use super::spec::Spec;
use crate::contract;
use crate::git::{Repo, Target};
use crate::review::known_secrets::KnownSecrets;
use crate::review::{material, roles};

/// Past this a change needs splitting, which takes a run.
const MAX_DIFF_BYTES: usize = 200 << 10;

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
        .and_then(|repo| current_change(&repo).ok());
    format!("{asked}\n\n{}{contract}", change.unwrap_or_default())
}

/// Only the form can be checked: the caller may have sent code that is in no repository.
pub fn check(role: &str, answer: &str) -> Result<(), String> {
    match contract_of(role) {
        Some(_) => contract::check_form(answer),
        None => Ok(()),
    }
}

/// How the role answers when another plugin dispatches it; `None` if it only works inside a run.
fn contract_of(role: &str) -> Option<&'static str> {
    (role == roles::REVIEWER).then_some(material::CONTRACT)
}

fn current_change(repo: &Repo) -> Result<String> {
    let target = Target {
        spec: None,
        base: None,
        paths: Vec::new(),
    };
    let scope = repo.resolve(&target)?;
    let mut change = repo.change(&scope)?;
    change.files.retain(|file| file.skipped.is_none());
    let diff = material::change(&change, &change);
    anyhow::ensure!(
        !change.files.is_empty() && diff.len() <= MAX_DIFF_BYTES,
        "no change to add"
    );
    let spec = Spec::find(repo, &scope, None)?;
    let task = spec.map(|spec| material::task(Some((&spec.source, &spec.text))));
    Ok(KnownSecrets::of(&change)?.mask(&format!(
        "The request above holds no diff. Unless it names other code to review, it is about the \
         project's latest change ({}), which follows.\n\n{}{diff}",
        scope.target,
        task.unwrap_or_default(),
    )))
}
