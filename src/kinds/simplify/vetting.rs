//! Looks again, for each proposal, at who wrote the code and who still refers to it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::trial::Tests;
use super::{Removal, history};
use crate::checks::{self, Callers, Origin, Site};
use crate::git::Repo;
use crate::kinds::simplify::rules::{Proposal, fence};
use crate::model::change::{Scope, Side};
use crate::model::claim::{DropReason, Dropped};
use crate::run::workspace::Workspace;
use crate::scrub::Scrubber;
use crate::syntax::{Source, is_test_path};
use crate::sys::text::one_line;

const CALLERS_SHOWN: usize = 5;

/// The code in which a removal's callers are looked for.
struct Tree<'a> {
    repo: &'a Repo,
    commit: &'a str,
    /// In a review, whose head may leave out untracked files that still count as callers.
    scope: Option<&'a Scope>,
}

impl Tree<'_> {
    fn callers(&self, names: &BTreeSet<String>) -> Result<Vec<Callers>> {
        let names = Vec::from_iter(names.iter().map(String::as_str));
        match self.scope {
            _ if names.is_empty() => Ok(Vec::new()),
            Some(scope) => checks::callers_at_head(self.repo, scope, &names),
            None => checks::callers(self.repo, self.commit, &names),
        }
    }
}

/// The proposals that may go on to the tests, and those that are refused.
pub fn vet(
    workspace: &Workspace,
    proposals: Vec<Proposal>,
) -> Result<(Vec<Removal>, Vec<Dropped>)> {
    let (mut removals, mut refused) = (Vec::new(), Vec::new());
    let tree = Tree {
        repo: &workspace.repo,
        commit: &workspace.scope.head,
        scope: Some(&workspace.scope),
    };
    for proposal in proposals {
        let mut files = Vec::new();
        for path in proposal.paths() {
            files.push((path, workspace.text(Side::New, path)?.unwrap_or_default()));
        }
        let names = names_lost(&proposal, &files);
        let callers = tree.callers(&names)?;
        let needed = needed(&tree, &proposal, &files, &callers)?;
        if let Some(why) = needed {
            refused.push(proposal.dropped(DropReason::Refuted, why));
            continue;
        }
        removals.push(Removal {
            added_in: commits(workspace, &proposal, &names)?,
            names: names.into_iter().collect(),
            not_searched: callers
                .first()
                .map(|c| c.not_searched.clone())
                .unwrap_or_default(),
            edits_tests: files
                .iter()
                .any(|(path, text)| edits_tests(&proposal, path, text)),
            diff: diff(workspace, &proposal, &files)?,
            tests: Tests::unverified("they were not run"),
            proposal,
        });
    }
    Ok((removals, refused))
}

/// Says what in `commit` still needs the code that a proposal takes away, if anything does.
pub fn why_needed(repo: &Repo, commit: &str, proposal: &Proposal) -> Result<Option<String>> {
    let paths = proposal.paths();
    let texts = repo.texts(commit, &paths)?;
    let texts = texts.iter().map(|text| text.as_deref().unwrap_or_default());
    let files: Vec<(&str, &str)> = paths.iter().copied().zip(texts).collect();
    let tree = Tree {
        repo,
        commit,
        scope: None,
    };
    let callers = tree.callers(&names_lost(proposal, &files))?;
    needed(&tree, proposal, &files, &callers)
}

/// Returns the names that a proposal takes out of `files`.
fn names_lost(proposal: &Proposal, files: &[(&str, &str)]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (path, text) in files {
        names.extend(fence::names_lost(path, text, &proposal.edits));
    }
    names
}

fn needed(
    tree: &Tree,
    proposal: &Proposal,
    files: &[(&str, &str)],
    callers: &[Callers],
) -> Result<Option<String>> {
    match still_needed(proposal, files, callers) {
        None => still_re_exported(tree, proposal, files),
        why => Ok(why),
    }
}

/// The commits that wrote the removal's own lines, after the one that added a name `lost` there.
fn commits(
    workspace: &Workspace,
    proposal: &Proposal,
    lost: &BTreeSet<String>,
) -> Result<Vec<Origin>> {
    let (path, own) = (&proposal.path, &proposal.edits[0]);
    let mut origins = history::origins(workspace, path, own.first..=own.last)?;
    let source = Source::parse(path, workspace.text(Side::New, path)?.unwrap_or_default());
    let mut definitions = source.iter().flat_map(Source::definitions);
    let removed =
        definitions.find(|d| d.is_nameable() && lost.contains(&d.name) && own.covers(path, d.line));
    if let (Some(definition), Some(oldest)) = (removed, origins.first()) {
        let added = history::added_in(&workspace.repo, path, definition, oldest);
        if added != *oldest {
            origins.insert(0, added);
        }
    }
    Ok(origins)
}

/// Names a caller or a use of an import that would be left behind. A test counts too, unless the
/// proposal takes that test with it.
fn still_needed(
    proposal: &Proposal,
    files: &[(&str, &str)],
    callers: &[Callers],
) -> Option<String> {
    let edits = &proposal.edits;
    let called = |callers: &Callers| {
        let stays = |site: &&Site| !edits.iter().any(|edit| edit.covers(&site.path, site.line));
        let old = callers
            .references
            .iter()
            .filter(stays)
            .map(|site| (&site.path, site.line));
        let new =
            fence::used_by_new_code(&callers.name, edits).map(|edit| (&edit.path, edit.first));
        let sites = old.chain(new).take(CALLERS_SHOWN);
        let sites = Vec::from_iter(sites.map(|(path, line)| format!("{path}:{line}"))).join(", ");
        (!sites.is_empty()).then(|| format!("`{}` has living callers: {sites}", callers.name))
    };
    let imported = |(path, text): &(&str, &str)| {
        let name = fence::import_still_used(path, text, edits)?;
        Some(format!("{path} still uses the `{name}` that it imports"))
    };
    (callers.iter().find_map(called)).or_else(|| files.iter().find_map(imported))
}

/// Names a file that takes a removed import from the edited file.
fn still_re_exported(
    tree: &Tree,
    proposal: &Proposal,
    files: &[(&str, &str)],
) -> Result<Option<String>> {
    for (path, text) in files {
        let lost = fence::imports_lost(path, text, &proposal.edits);
        for callers in tree.callers(&lost)? {
            let name = &callers.name;
            for user in BTreeSet::from_iter(callers.references.iter().map(|site| &site.path)) {
                let Some(before) = tree.repo.text_at(tree.commit, user)? else {
                    return Ok(Some(format!(
                        "the untracked {user} may take `{name}` from {path}"
                    )));
                };
                let after = fence::edited(user, &before, &proposal.edits);
                let source = after.and_then(|after| Source::parse(user, after));
                if source.is_some_and(|source| fence::takes_from(&source, name, path)) {
                    return Ok(Some(format!("{user} still takes `{name}` from {path}")));
                }
            }
        }
    }
    Ok(None)
}

fn edits_tests(proposal: &Proposal, path: &str, text: &str) -> bool {
    let here = proposal.edits.iter().filter(|edit| edit.path == path);
    let mut lines = here.flat_map(|edit| edit.first..=edit.last);
    is_test_path(path)
        || Source::parse(path, text).is_some_and(|source| lines.any(|n| source.is_test_line(n)))
}

/// Each edit's old and new lines, for a person to read.
fn diff(workspace: &Workspace, proposal: &Proposal, files: &[(&str, &str)]) -> Result<String> {
    let mut scrubber = Scrubber::new(&workspace.settings.scrub)?;
    let mut diff = String::new();
    for (path, text) in files {
        let (masked, name) = (scrubber.mask_secrets(Some(path), text), one_line(path));
        for edit in proposal.edits.iter().filter(|edit| edit.path == *path) {
            diff += &format!("@@ {name}:{}-{}\n", edit.first, edit.last);
            let old = (1..).zip(masked.lines());
            let old = old.filter(|(number, _)| edit.covers(path, *number));
            diff.extend(old.map(|(_, line)| format!("-{line}\n")));
            diff.extend(edit.replacement.iter().map(|line| format!("+{line}\n")));
        }
        if fence::edited(path, text, &proposal.edits).is_none() {
            diff += &format!("@@ {name} is deleted\n");
        }
    }
    Ok(diff)
}
