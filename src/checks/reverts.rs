//! Lines that put back exactly what a recent commit had replaced, in a change that does not say so.
//! A stale branch or a model working from an old copy undoes a fix this way.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::Result;

use super::Checked;
use super::blame::{Origin, blame};
use super::callers::is_inert;
use super::codebase::is_foreign;
use super::history::{self, Edit, Past};
use super::place::Places;
use crate::git::Repo;
use crate::model::change::{Change, FileDiff, Hunk, LineKind, Scope, Side, Status};
use crate::model::claim::Kind;
use crate::model::finding::{Finding, Location, Priority};
use crate::syntax::{Language, is_test_path};
use crate::sys::text::count;

const SOURCE: &str = "check:silent-revert";
const MAX_FILES: usize = 500;
const MAX_BLAMES: usize = 25;

/// Words that make no line worth a finding by themselves.
const FILLER: &str = "break continue else end err false finally let mut nil none null ok pass return self this true try undefined";

/// A run of changed lines that contains the inverse of a past edit.
struct Suspect<'a> {
    file: &'a FileDiff,
    hunk: &'a Hunk,
    commit: &'a str,
    /// The lines that the commit wrote and the change removes, by their old numbers.
    removed: RangeInclusive<u32>,
    /// The first line that comes back. `None` when the commit had only added lines.
    restored: Option<u32>,
}

pub fn check(repo: &Repo, scope: &Scope, change: &Change, checked: &mut Checked) -> Result<()> {
    let can_revert = |file: &&FileDiff| {
        file.status == Status::Modified
            && file.skipped.is_none()
            && !is_inert(&file.path)
            && !is_foreign(&file.path)
            && file.lines().any(|line| line.kind == LineKind::Removed)
    };
    let mut files: Vec<&FileDiff> = change.files.iter().filter(can_revert).collect();
    if files.is_empty() {
        return Ok(());
    }
    if files.len() > MAX_FILES {
        files.sort_by_key(|file| Language::of(&file.path).is_none() || is_test_path(&file.path));
        let left = count(files.split_off(MAX_FILES).len(), "file");
        checked.not_reached.push(format!("The check of silent reverts reads the history of {MAX_FILES} files, and left {left} unread"));
    }
    let paths: Vec<&str> = files.iter().map(|file| file.old_path()).collect();
    let Some(past) = history::recent_edits(repo, &scope.base, &paths)? else {
        let why = "The check of silent reverts needs history that this partial clone cannot fetch";
        checked.not_reached.push(why.to_owned());
        return Ok(());
    };
    let mut suspects: Vec<Suspect> = files
        .iter()
        .flat_map(|file| suspects(file, &past))
        .collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let said = history::what_it_says(repo, scope)?;
    suspects.retain(|suspect| !said.contains(&suspect.commit[..7]));
    suspects.sort_by_key(|suspect| suspect.restored.is_none());
    let unconfirmed = suspects.split_off(MAX_BLAMES.min(suspects.len()));
    if unconfirmed.iter().any(|suspect| suspect.restored.is_some()) {
        checked.not_reached.push(format!(
            "The check of silent reverts stopped after {MAX_BLAMES} suspects"
        ));
    }
    report(
        repo,
        scope,
        change,
        &suspects,
        announces_a_revert(&said),
        checked,
    )
}

/// Reports each suspect whose lines, by `git blame`, that very commit wrote. When the change
/// has `announced` a revert it is only a fact for the reviewer, who can tell if it is the same one.
fn report(
    repo: &Repo,
    scope: &Scope,
    change: &Change,
    suspects: &[Suspect],
    announced: bool,
    checked: &mut Checked,
) -> Result<()> {
    let mut places = Places::new(change)?;
    let mut reported = BTreeSet::new();
    // Undoing one commit is one finding, in however many files.
    let mut by_commit: BTreeMap<&str, usize> = BTreeMap::new();
    for Suspect {
        file,
        hunk,
        commit,
        removed,
        restored,
    } in suspects
    {
        if reported.contains(&(&file.path, commit)) {
            continue;
        }
        let origins = blame(
            repo,
            &scope.base,
            file.old_path(),
            std::slice::from_ref(removed),
        )?;
        let Some(origin) = origins.iter().find(|origin| origin.commit == *commit) else {
            continue;
        };
        reported.insert((&file.path, commit));
        let named = format!("commit {} (\"{}\")", &commit[..12], origin.subject);
        match restored {
            Some(line)
                if !announced
                    && !meant_to_be_undone(&origin.subject)
                    && !is_test_path(&file.path) =>
            {
                let at = places.in_hunk(file, hunk, Side::New, *line);
                match by_commit.get(commit) {
                    Some(&index) => checked.add_place(&file.path, index, at),
                    None => {
                        by_commit.insert(commit, checked.findings.len());
                        checked.add_finding(&file.path, finding(at, origin, &named), &[]);
                    }
                }
            }
            Some(line) => checked.add_fact(
                &file.path,
                &format!("line {line} puts back what {named} had replaced"),
            ),
            None if mentions_any(
                &origin.subject,
                &[
                    "fix*", "bug*", "guard*", "prevent*", "avoid*", "crash*", "secur*",
                ],
            ) =>
            {
                checked.add_fact(
                    &file.path,
                    &format!(
                        "the lines removed at old line {} were added by {named}",
                        removed.start()
                    ),
                );
            }
            None => {}
        }
    }
    Ok(())
}

fn finding(at: Location, origin: &Origin, named: &str) -> Finding {
    let (short, date) = (&origin.commit[..12], &origin.date);
    Finding {
        expected: Some(format!(
            "What commit {short} did on {date} stays, or the change says that it reverts it"
        )),
        actual: Some("These lines are again exactly what they were before that commit".into()),
        priority: Some(Priority::P2),
        reproducer: Some(format!("git show {}", origin.commit)),
        ..Finding::new(
            Kind::Defect,
            at,
            "regressions",
            &format!("The change silently puts back what {named} had replaced"),
            SOURCE,
        )
    }
}

fn suspects<'a>(file: &'a FileDiff, past: &'a BTreeMap<String, Vec<Past>>) -> Vec<Suspect<'a>> {
    let Some(past) = past.get(file.old_path()) else {
        return Vec::new();
    };
    let edits = file.hunks.iter().flat_map(|hunk| {
        Edit::all_in(hunk.lines())
            .into_iter()
            .map(move |edit| (hunk, edit))
    });
    // Several commits may have made the same edit, and only blame can tell whose this line is.
    let suspects = |(hunk, edit): (&'a Hunk, Edit)| {
        let suspect = |earlier: &'a Past| {
            let (removed, restored) = inverse_within(&edit, &earlier.edit)?;
            Some(Suspect {
                file,
                hunk,
                commit: &earlier.commit,
                removed,
                restored,
            })
        };
        let mut found: Vec<Suspect> = past.iter().filter_map(suspect).collect();
        found.dedup_by_key(|suspect| suspect.commit);
        found
    };
    edits.flat_map(suspects).collect()
}

/// Where `edit` removes what `earlier` wrote, and where it restores what `earlier` replaced.
fn inverse_within(edit: &Edit, earlier: &Edit) -> Option<(RangeInclusive<u32>, Option<u32>)> {
    let removed = edit.removed.find(&earlier.added)?;
    if earlier.removed.is_empty() {
        let for_good = edit.added.is_empty() && earlier.added.texts().any(has_substance);
        return for_good.then_some((removed, None));
    }
    let restored = edit.added.find(&earlier.removed)?;
    // Lines that are on both sides of the edit were not undone by it.
    let undone =
        edit.added.find(&earlier.added).is_none() || edit.removed.find(&earlier.removed).is_none();
    let either = || earlier.removed.texts().chain(earlier.added.texts());
    let matters =
        either().any(has_substance) && earlier.removed.squeezed() != earlier.added.squeezed();
    (undone && matters).then_some((removed, Some(*restored.start())))
}

/// Whether a line says enough for its return to matter. Braces, `else`, imports and version numbers
/// go back and forth all the time.
fn has_substance(line: &str) -> bool {
    let words: Vec<String> = words(line).collect();
    let telling = words.iter().any(|word| {
        word.starts_with(char::is_alphabetic) && !FILLER.split(' ').any(|filler| filler == word)
    });
    let imports = history::is_import(line) || line.contains("require(");
    let version =
        words.iter().any(|word| word == "version") && line.contains(|c: char| c.is_ascii_digit());
    words.len() >= 2 && telling && !imports && !version
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Whether `text` has one of `phrases` in whole words. A last `*` stands for any ending.
fn mentions_any(text: &str, phrases: &[&str]) -> bool {
    let spaced = format!(" {} ", words(text).collect::<Vec<_>>().join(" "));
    phrases.iter().any(|phrase| match phrase.strip_suffix('*') {
        Some(stem) => spaced.contains(&format!(" {stem}")),
        None => spaced.contains(&format!(" {phrase} ")),
    })
}

fn announces_a_revert(said: &str) -> bool {
    let phrases = [
        "revert*",
        "undo",
        "undoes",
        "undoing",
        "undone",
        "undid",
        "rollback*",
        "roll back",
        "rolls back",
        "rolled back",
        "back out",
        "backs out",
        "backout",
        "go back to",
        "switch back",
        "put back",
        "bring back",
        "add back",
        "reintroduc*",
        "restor*",
        "reappl*",
        "reland*",
    ];
    mentions_any(said, &phrases)
}

fn meant_to_be_undone(subject: &str) -> bool {
    mentions_any(subject, &["revert*", "temporar*", "wip", "tmp"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trivial_lines_have_no_substance() {
        for line in [
            "}",
            "} else {",
            "return nil, err",
            "return True",
            "import os",
            "version = \"1.2.0\"",
            "items,",
        ] {
            assert!(!has_substance(line), "{line}");
        }
        for line in ["if n <= 0:", "TIMEOUT = 5", "return a + b"] {
            assert!(has_substance(line), "{line}");
        }
    }

    #[test]
    fn a_revert_is_announced_by_whole_words() {
        assert!(announces_a_revert("Partly REVERTS the cache"));
        assert!(announces_a_revert("branch roll-back-cache"));
        assert!(!announces_a_revert(
            "Make the callback outlive the irreverent scroll back-end"
        ));
    }
}
