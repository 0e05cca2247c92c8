//! Where the functions that a change edits are called from outside its diff: the untouched code
//! in which a reviewer should look for regressions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::callers::uses;
use super::codebase::{Codebase, Hits, is_foreign};
use super::modules::{Leads, Modules, module_of};
use super::{Checked, first_few};
use crate::model::change::{Change, FileDiff, LineKind};
use crate::syntax::{Definition, DefinitionKind, Language, Mention, Role, Source, is_test_path};
use crate::sys::repo_path::{folders_above, parent};

const MAX_FUNCTIONS: usize = 300;
/// A name in more files than this is a common word, and a list of them would mislead.
const MAX_FILES_A_NAME: usize = 40;
/// A lead is not worth reading a whole large project for.
const FILES_A_FUNCTION: usize = 1000;
const PARSED_BYTES: usize = 2 << 20;

pub struct Edited<'a> {
    pub path: &'a str,
    pub function: Definition,
}

/// The functions that were there before and whose lines the change touches.
pub fn edited_functions<'a>(files: &[&'a FileDiff], head: &Codebase) -> Vec<Edited<'a>> {
    let in_file = |file: &&'a FileDiff| {
        let touched: BTreeSet<u32> = file
            .lines()
            .filter(|line| line.kind != LineKind::Context)
            .map(|line| line.new)
            .collect();
        let added: BTreeSet<u32> = file
            .lines()
            .filter(|line| line.kind == LineKind::Added)
            .map(|line| line.new)
            .collect();
        let is_edited = |function: &&Definition| {
            let (first, last) = (*function.lines.start(), *function.lines.end());
            let changed =
                touched.range(first + 1..last + 1).next().is_some() || added.contains(&first);
            function.kind == DefinitionKind::Function
                && function.is_nameable()
                && !function.for_tests
                && changed
        };
        let definitions = head.source(&file.path).map_or(&[][..], Source::definitions);
        let edited = definitions.iter().filter(is_edited);
        edited
            .map(|function| Edited {
                path: &file.path,
                function: function.clone(),
            })
            .collect::<Vec<_>>()
    };
    files
        .iter()
        .filter(|file| !is_test_path(&file.path))
        .flat_map(in_file)
        .take(MAX_FUNCTIONS)
        .collect()
}

/// The source files in which to look for uses of these functions: those in the same language, and
/// in a large project the ones that share most folders with them.
pub fn nearby(edited: &[Edited], head: &Codebase) -> HashSet<String> {
    let languages: BTreeSet<_> = edited.iter().map(|edit| Language::of(edit.path)).collect();
    let folders: HashSet<&str> = edited
        .iter()
        .flat_map(|edit| folders_above(edit.path))
        .collect();
    let paths: Vec<&str> = head.paths().collect();
    // A folder's files mostly stand together, so each run of them is ranked once.
    let mut runs = Vec::from_iter(paths.chunk_by(|one, other| parent(one) == parent(other)));
    runs.sort_by_cached_key(|run| {
        Reverse(
            folders_above(run[0])
                .filter(|folder| folders.contains(folder))
                .count(),
        )
    });
    runs.into_iter()
        .flatten()
        .filter(|path| languages.contains(&Language::of(path)) && !is_foreign(path))
        .take(edited.len() * FILES_A_FUNCTION)
        .map(|&path| path.to_owned())
        .collect()
}

pub fn add_facts(
    edited: &[Edited],
    hits: &Hits,
    head: &mut Codebase,
    change: &Change,
    checked: &mut Checked,
) -> Result<()> {
    let rare: Vec<&Edited> = edited
        .iter()
        .filter(|edit| hits.of(&edit.function.name).len() <= MAX_FILES_A_NAME)
        .collect();
    if rare.is_empty() {
        return Ok(());
    }
    head.parse_within(
        hits.rarest_first(rare.iter().map(|edit| edit.function.name.as_str())),
        PARSED_BYTES,
    )?;
    let modules = Modules::of(head)?;
    let shown_lines = |file: &FileDiff| {
        file.lines()
            .filter(|line| line.kind != LineKind::Removed)
            .map(|line| line.new)
            .collect()
    };
    let shown: BTreeMap<&str, BTreeSet<u32>> = change
        .files
        .iter()
        .map(|file| (file.path.as_str(), shown_lines(file)))
        .collect();
    for edit in rare {
        let name = &edit.function.name;
        let paths = hits
            .of(name)
            .iter()
            .filter(|path| Language::of(path) == Language::of(edit.path));
        let users: Vec<(&str, &Source)> = paths
            .filter_map(|path| Some((path.as_str(), head.source(path)?)))
            .collect();
        let namesakes = users
            .iter()
            .flat_map(|(_, source)| source.definitions())
            .filter(|d| d.is_nameable() && d.name == *name)
            .count()
            > 1;
        let mut calls = BTreeSet::new();
        for &(path, source) in &users {
            let unseen = |mention: &Mention| {
                !shown
                    .get(path)
                    .is_some_and(|lines| lines.contains(&mention.line))
            };
            let calling = |mention: &Mention| {
                unseen(mention) && edit.is_meant(mention, (path, source), namesakes, &modules)
            };
            let lines = uses(source, name)
                .into_iter()
                .filter(calling)
                .map(|mention| mention.line);
            calls.extend(lines.map(|line| {
                (
                    is_test_path(path) || source.is_test_line(line),
                    path == edit.path,
                    path,
                    line,
                )
            }));
        }
        if !calls.is_empty() {
            let places = first_few(
                calls
                    .iter()
                    .map(|(_, _, path, line)| format!("{path}:{line}")),
                4,
            );
            checked.add_fact(
                edit.path,
                &format!("`{name}` changed, and is used outside the diff at {places}"),
            );
        }
    }
    Ok(())
}

impl Edited<'_> {
    /// Whether a mention is likely to mean this function, and not another of its name.
    fn is_meant(
        &self,
        mention: &Mention,
        user: (&str, &Source),
        namesakes: bool,
        modules: &Modules,
    ) -> bool {
        let (path, source) = user;
        let at_home = module_of(path) == module_of(self.path);
        let reaches = |leads| leads == Leads::Here || (!namesakes && leads == Leads::Project);
        match (&self.function.owner, &mention.role) {
            (None, Role::Bare | Role::Loose) => match source.import_called(&self.function.name) {
                Some(import) => {
                    !namesakes || reaches(modules.follow(&import.module, path, self.path))
                }
                None => at_home || (!namesakes && mention.called),
            },
            (None, Role::Qualified(qualifier)) => {
                reaches(modules.follow_qualifier(qualifier, user, self.path))
            }
            (Some(owner), Role::Qualified(qualifier)) => {
                !namesakes
                    || qualifier.contains(owner.as_str())
                    || (at_home && mention.role.is_on_self())
            }
            _ => false,
        }
    }
}
