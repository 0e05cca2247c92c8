//! Reports the definitions that a change removed or renamed while code still refers to them.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::codebase::{Codebase, Hits};
use super::modules::Modules;
use super::place::Places;
use super::references::{Reference, Search};
use super::removed::Gone;
use super::{Checked, MAX_FURTHER_PLACES, first_few};
use crate::model::change::{Change, Status};
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location, Priority};

const SOURCE: &str = "check:removed-definition";
const MAX_FINDINGS: usize = 50;

pub fn check(
    gone: &[Gone],
    hits: &Hits,
    head: &Codebase,
    change: &Change,
    checked: &mut Checked,
) -> Result<()> {
    if gone.is_empty() {
        return Ok(());
    }
    let modules = Modules::of(head)?;
    let mut places = Places::new(change)?;
    let mut reported = BTreeSet::new();
    let mut findings = 0;
    // All that goes missing with a deleted file has that one cause.
    let mut by_deleted_file: HashMap<&str, usize> = HashMap::new();
    for gone in gone {
        let search = Search::new(gone, hits, head, &modules, change);
        let (mut broken, doubtful) = search.references();
        broken.retain(|(user, mention)| reported.insert((user.path, mention.offset)));
        if let Some((user, mention)) = broken.first() {
            let known = by_deleted_file.get(&*gone.path).copied();
            findings += usize::from(known.is_none());
            if findings > MAX_FINDINGS {
                continue;
            }
            let index = known.unwrap_or(checked.findings.len());
            if known.is_none() {
                let at = places.in_text(user.path, user.source.text(), mention.line);
                let finding = finding(gone, at, &listed(&broken));
                checked.add_finding(&gone.changed_path, finding, &[&gone.name]);
            }
            for (user, mention) in broken.iter().take(MAX_FURTHER_PLACES + 1) {
                let at = places.in_text(user.path, user.source.text(), mention.line);
                checked.add_place(&gone.changed_path, index, at);
            }
            if change
                .file(&gone.path)
                .is_some_and(|file| file.status == Status::Deleted)
            {
                by_deleted_file.insert(&gone.path, index);
            }
        } else if !doubtful.is_empty() && gone.definition.is_some() {
            let (name, places) = (&gone.name, listed(&doubtful));
            checked.add_fact(&gone.changed_path, &format!("`{name}` is now defined nowhere; something of that name, perhaps a dependency's, is used at {places}"));
        }
    }
    if findings > MAX_FINDINGS {
        checked.not_reached.push(format!("{findings} removed definitions are still referred to; only the first {MAX_FINDINGS} are listed"));
    }
    Ok(())
}

fn finding(gone: &Gone, at: Location, places: &str) -> Finding {
    let name = gone.definition.as_ref().map_or(gone.name.clone(), |d| {
        d.full_name(gone.language.separator())
    });
    let (path, user) = (&gone.path, &at.path);
    let summary =
        format!("`{name}` is removed from {path} or renamed, and {user} still refers to it");
    Finding {
        expected: Some(format!(
            "Nothing refers to `{name}` once {path} no longer has it"
        )),
        actual: Some(format!("It is still used at {places}")),
        priority: Some(Priority::P1),
        reproducer: Some(format!("gainsay callers {}", gone.name)),
        ..Finding::new(Kind::Defect, at, "regressions", &summary, SOURCE)
    }
}

fn listed(references: &[Reference]) -> String {
    let mut places: Vec<String> = references
        .iter()
        .map(|(user, mention)| format!("{}:{}", user.path, mention.line))
        .collect();
    places.dedup();
    first_few(places, 5)
}
