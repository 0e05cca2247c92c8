//! The removals and the flags, as a report holds them.

use serde_json::json;

use super::trial::Tests;
use super::{Flag, Removal, survey};
use crate::model::report::{Body, Section};
use crate::review::outcome::Draft;
use crate::sys::text::{count, one_line};

/// The report's key for the removals.
pub const REMOVALS: &str = "removals";
const COMMITS_SHOWN: usize = 3;

pub fn record(removals: &[Removal], flags: &[Flag], draft: &mut Draft) {
    let is_safe = |removal: &&Removal| matches!(removal.tests, Tests::Passed { .. });
    let (safe, unverified): (Vec<_>, Vec<_>) = removals.iter().partition(is_safe);
    let sections = &mut draft.sections;
    sections.extend(safe.iter().map(|removal| section("Safe", removal)));
    sections.extend(
        unverified
            .iter()
            .map(|removal| section("Unverified", removal)),
    );
    sections.extend((!flags.is_empty()).then(|| Section {
        title: "Flagged as too long, and not split".to_owned(),
        body: Body::List(flags.iter().map(flag).collect()),
    }));
    sections.extend((!removals.is_empty()).then(|| Section {
        title: "Nothing has been changed. To make the removals that you approve".to_owned(),
        body: Body::Text("  gainsay apply ID...".to_owned()),
    }));
    if !sections.is_empty() {
        let (safe, flagged) = (
            count(safe.len(), "safe removal"),
            count(flags.len(), "flag"),
        );
        draft.headline = Some(format!(
            "{safe}, {} unverified, {flagged}",
            unverified.len()
        ));
    }
    draft.details.insert(REMOVALS.to_owned(), json!(removals));
    draft.details.insert("flags".to_owned(), json!(flags));
}

fn flag(flag: &Flag) -> String {
    match &flag.concerns {
        Some(concerns) => format!("{}. It seems to mix: {concerns}", flag.long),
        None => format!("{}. No model guessed at its concerns", flag.long),
    }
}

fn section(standing: &str, removal: &Removal) -> Section {
    let proposal = &removal.proposal;
    let lines = [
        ("what", Some(proposal.summary.clone())),
        ("added in", Some(history(removal))),
        ("existed for", Some(proposal.existed_for.clone())),
        ("can go because", proposal.safe_because.clone()),
        ("callers", Some(callers(removal))),
        ("tests", Some(tests(removal))),
    ];
    let line =
        |(label, text): (&str, Option<String>)| Some(format!("  {label}: {}\n", one_line(&text?)));
    let facts = String::from_iter(lines.into_iter().filter_map(line));
    let diff = String::from_iter(removal.diff.lines().map(|line| format!("    {line}\n")));
    let (id, path, first) = (&proposal.id, &proposal.path, proposal.line);
    Section {
        title: format!("{standing} removal [{id}] at {path}:{first}"),
        body: Body::Text(facts + &diff),
    }
}

fn history(removal: &Removal) -> String {
    let commits = removal
        .added_in
        .iter()
        .take(COMMITS_SHOWN)
        .map(survey::commit);
    match Vec::from_iter(commits).join(", with lines from ") {
        none if none.is_empty() => "uncommitted work".to_owned(),
        commits => commits,
    }
}

fn callers(removal: &Removal) -> String {
    let names = removal.names.join("`, `");
    match (&removal.names[..], &removal.not_searched[..]) {
        ([], _) => "no definition was seen to go, so none were looked for".to_owned(),
        (_, []) => format!("nothing else in this repository refers to `{names}`"),
        (_, large) => format!(
            "no other use of `{names}` was found, with {} too large to search",
            count(large.len(), "file")
        ),
    }
}

fn tests(removal: &Removal) -> String {
    match removal.tests {
        Tests::Unverified { ref reason } => format!("unverified: {reason}"),
        Tests::Passed { passed, gone } if removal.edits_tests => {
            format!("{passed} passed with it made, but it edits tests and removes {gone}")
        }
        Tests::Passed { passed, .. } => format!("{passed} passed with it made, in a scratch copy"),
    }
}
