//! The definitions that a change takes out of their module.

use std::collections::{BTreeSet, HashSet};

use super::codebase::Codebase;
use super::modules::module_of;
use crate::model::change::{FileDiff, LineKind, Status};
use crate::syntax::{Definition, DefinitionKind, Language, Source};
use crate::sys::repo_path::parent;

/// A name that a file had, and has no more.
#[derive(Debug)]
pub struct Gone {
    pub name: String,
    pub language: Language,
    /// The file as it was called before the change, and as the change lists it.
    pub path: String,
    pub changed_path: String,
    /// `None` when the file only imported the name.
    pub definition: Option<Definition>,
    /// Whether it called something of its own name, as a wrapper or an override does.
    pub delegated: bool,
    /// Whether the file gained an import of everything in some module.
    pub new_wildcard: bool,
}

pub fn definitions(files: &[&FileDiff], base: &Codebase, head: &Codebase) -> Vec<Gone> {
    let sides: Vec<Sides> = files
        .iter()
        .filter_map(|file| Sides::of(file, base, head))
        .collect();
    let mut gone: Vec<Gone> = sides.iter().flat_map(Sides::lost_definitions).collect();
    let names: BTreeSet<String> = gone.iter().map(|gone| gone.name.clone()).collect();
    gone.extend(sides.iter().flat_map(|sides| sides.lost_imports(&names)));
    gone
}

struct Sides<'a> {
    file: &'a FileDiff,
    old: &'a Source,
    /// `None` when the module is no longer at its path.
    new: Option<&'a Source>,
}

impl<'a> Sides<'a> {
    fn of(file: &'a FileDiff, base: &'a Codebase, head: &'a Codebase) -> Option<Self> {
        let stays =
            file.status != Status::Deleted && module_of(file.old_path()) == module_of(&file.path);
        Some(Self {
            file,
            old: base.source(file.old_path())?,
            new: if stays {
                Some(head.source(&file.path)?)
            } else {
                None
            },
        })
    }

    fn lost_definitions(&self) -> Vec<Gone> {
        let key = |definition: &'a Definition| (&definition.owner, &definition.name);
        let mut seen: HashSet<_> = self
            .new
            .iter()
            .flat_map(|new| new.definitions())
            .filter(|d| d.is_nameable())
            .map(key)
            .collect();
        // A parser that lost its way loses definitions too, so the diff must agree.
        let lines = self
            .file
            .lines()
            .filter(|line| line.kind == LineKind::Removed);
        let removed: HashSet<u32> = lines.map(|line| line.old).collect();
        let was_removed = |definition: &Definition| match self.new {
            Some(new) => {
                removed.contains(&definition.line)
                    && !(new.has_errors() && self.adds(&definition.name))
            }
            None => true,
        };
        let lost = self
            .old
            .definitions()
            .iter()
            .filter(|d| d.is_nameable() && was_removed(d) && seen.insert(key(d)));
        lost.map(|definition| self.gone(&definition.name, Some(definition)))
            .collect()
    }

    /// Imports count where they went with their definition, and in a file that exports a folder.
    fn lost_imports(&self, defined: &BTreeSet<String>) -> Vec<Gone> {
        let path = self.file.old_path();
        let exports = module_of(path) == parent(path) && self.old.language == Language::Python;
        let items = self
            .old
            .imports()
            .iter()
            .filter(|import| import.name.is_some());
        let counts = items.filter_map(|import| {
            let local = import.local.as_deref()?;
            (defined.contains(local) || (exports && import.module.starts_with('.')))
                .then_some(local)
        });
        let lost: BTreeSet<&str> = counts
            .filter(|local| {
                self.new
                    .is_some_and(|new| new.import_called(local).is_none())
            })
            .collect();
        lost.into_iter()
            .map(|local| self.gone(local, None))
            .collect()
    }

    fn adds(&self, name: &str) -> bool {
        self.file
            .lines()
            .any(|line| line.kind == LineKind::Added && line.text.contains(name))
    }

    fn gone(&self, name: &str, definition: Option<&Definition>) -> Gone {
        let body = definition
            .filter(|d| d.kind == DefinitionKind::Function)
            .map_or("", |d| &self.old.text()[d.bytes.clone()]);
        let wildcards = |source: &'a Source| {
            source
                .imports()
                .iter()
                .filter(|i| i.local.is_none())
                .map(|i| &i.module)
        };
        let is_new = |module| !wildcards(self.old).any(|old| old == module);
        Gone {
            name: name.to_owned(),
            language: self.old.language,
            path: self.file.old_path().to_owned(),
            changed_path: self.file.path.clone(),
            definition: definition.cloned(),
            delegated: body.contains(&format!(".{name}(")),
            new_wildcard: self.new.is_some_and(|new| wildcards(new).any(is_new)),
        }
    }
}
