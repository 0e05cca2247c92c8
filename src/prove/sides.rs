//! The code before and after a change, and what differs between the two.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::scratch::Layout;
use crate::sys::repo_path::{file_name, parent};

/// Past this many changed files, the rest are known by their paths alone.
const MOST_READ: usize = 2000;

#[derive(Debug)]
pub struct Sides {
    pub base: Rc<Layout>,
    pub head: Rc<Layout>,
    /// Every path that was added, removed or edited, sorted.
    pub changed: Vec<String>,
    /// For each changed file, the lines that only head has.
    pub added: BTreeMap<String, String>,
    /// The words of those lines that no changed file had on base.
    new_words: HashSet<String>,
}

impl Sides {
    pub fn compare(base: Rc<Layout>, head: Rc<Layout>) -> Result<Self> {
        let mut changed = Vec::new();
        for path in head.paths() {
            if head.get(path).map(|item| &item.id) != base.get(path).map(|item| &item.id) {
                changed.push(path.to_owned());
            }
        }
        changed.extend(base.paths().filter(|p| !head.has(p)).map(str::to_owned));
        changed.sort_unstable();

        let read = &changed[..changed.len().min(MOST_READ)];
        let (before, after) = (base.texts(read)?, head.texts(read)?);
        let mut added = BTreeMap::new();
        for ((path, old), new) in read.iter().zip(&before).zip(&after) {
            let known: HashSet<&str> = old.lines().map(str::trim).collect();
            let lines = new.lines().filter(|line| !known.contains(line.trim()));
            added.insert(path.clone(), Vec::from_iter(lines).join("\n"));
        }
        let old_words: HashSet<&str> = before.iter().flat_map(|text| words(text)).collect();
        let new_paths = changed.iter().filter(|path| !base.has(path));
        let new_names = new_paths.map(|path| stem(path));
        let new_words = added.values().flat_map(|text| words(text)).chain(new_names);
        let new_words = new_words.filter(|word| !old_words.contains(word));
        Ok(Self {
            new_words: new_words.map(str::to_owned).collect(),
            base,
            head,
            changed,
            added,
        })
    }

    /// Returns true if the change brought this name in.
    pub fn is_new(&self, word: &str) -> bool {
        self.new_words.contains(word)
    }

    pub fn touches(&self, path: &str) -> bool {
        self.changed
            .binary_search_by(|own| own.as_str().cmp(path))
            .is_ok()
    }
}

/// The identifiers in `text`, in any language.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    parts.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

/// The name by which other code imports the file.
pub fn module_name(path: &str) -> &str {
    match stem(path) {
        "__init__" | "index" | "mod" if path.contains('/') => file_name(parent(path)),
        name => name,
    }
}

/// A file's name up to its first extension: `api` for `src/api.d.ts`, and `.env` for `.env.local`.
pub fn stem(path: &str) -> &str {
    let name = file_name(path.trim_end_matches('/'));
    let dots = name.match_indices('.').map(|(at, _)| at);
    &name[..dots.into_iter().find(|at| *at > 0).unwrap_or(name.len())]
}
