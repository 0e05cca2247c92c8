//! Finds the reads that satisfy a task.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::{Judge, Pool, Want};
use crate::gate::files::{self, Glob};
use crate::gate::ledger::{Basis, Entry, Read, Standing, State};
use crate::gate::project::PlanFile;
use crate::gate::{matching, wording};
use crate::sys::repo_path::{self, file_name};

/// Reads by each of their paths, sorted so that a folder's are together.
pub struct Index<'a>(BTreeMap<&'a str, Vec<&'a Entry<Read>>>);

impl<'a> Index<'a> {
    pub fn new(state: &'a State, plan: &PlanFile) -> Self {
        let mut index = BTreeMap::<_, Vec<_>>::new();
        let plan = files::text_of(&plan.path);
        for entry in state.reads.iter().filter(|entry| entry.what.path != plan) {
            for path in std::iter::once(&entry.what.path).chain(&entry.what.link) {
                index.entry(path.as_str()).or_default().push(entry);
            }
        }
        Self(index)
    }

    fn of(&self, path: &Path) -> Vec<&'a Entry<Read>> {
        self.0
            .get(&*path.to_string_lossy())
            .cloned()
            .unwrap_or_default()
    }

    /// The reads below `dir` that are `wanted`, given their path from `dir`.
    fn below(&self, dir: &Path, wanted: impl Fn(&str, &Read) -> bool) -> Vec<&'a Entry<Read>> {
        let prefix = files::text_of(&dir.join(""));
        let from = (
            std::ops::Bound::Included(prefix.as_str()),
            std::ops::Bound::Unbounded,
        );
        let inside = self
            .0
            .range::<str, _>(from)
            .map_while(|(path, all)| Some((path.strip_prefix(&prefix)?, all)));
        let entries = inside.flat_map(|(rest, all)| all.iter().map(move |&entry| (rest, entry)));
        entries
            .filter(|(rest, entry)| wanted(rest, &entry.what))
            .map(|(_, entry)| entry)
            .collect()
    }

    fn covered_by(&self, glob: &Glob) -> Vec<&'a Entry<Read>> {
        self.below(&glob.dir, |rest, _| glob.matches(&glob.dir.join(rest)))
    }

    /// The reads that `glob` would cover if its `*` crossed folders.
    pub fn deeper(&self, glob: &Glob) -> Vec<&'a Entry<Read>> {
        let crossing = glob.crossing();
        crossing
            .map(|glob| self.covered_by(&glob))
            .unwrap_or_default()
    }

    fn matching(&self, base: &Path, pattern: &str) -> Vec<&'a Entry<Read>> {
        let Some(glob) = glob(base, pattern) else {
            return Vec::new();
        };
        let covered = self.covered_by(&glob);
        if !covered.is_empty() {
            return covered;
        }
        // Plans written for crickets' hook rely on a `*` that crosses folders.
        let deeper = Some(self.deeper(&glob)).filter(|reads| !reads.is_empty());
        deeper
            .filter(|_| glob.files().is_empty())
            .unwrap_or_default()
    }

    fn tests(&self, base: &Path) -> Vec<&'a Entry<Read>> {
        let inside = files::text_of(&base.join(""));
        // Where a link leads is what was read.
        self.below(base, |rest, read| {
            read.path.strip_prefix(&inside) == Some(rest)
                && (read.inline_tests || matching::is_test(rest))
                && matching::is_own(rest)
        })
    }

    fn find(&self, want: &Want, base: &Path) -> Vec<&'a Entry<Read>> {
        match want {
            Want::TestFile => self.tests(base),
            Want::File(name) if name.contains('*') && name.contains('/') => {
                self.matching(base, name)
            }
            Want::File(name) if is_bare_name(name) && !base.join(name).exists() => self
                .below(base, |rest, _| {
                    file_name(rest) == name && matching::is_own(rest)
                }),
            Want::File(name) => self.of(&repo_path::tidy(&base.join(name))),
            Want::Pattern(pattern) => {
                let path = files::real(&base.join(pattern));
                [
                    self.of(&path),
                    self.below(&path, |_, _| true),
                    self.matching(base, pattern),
                ]
                .concat()
            }
            _ => Vec::new(),
        }
    }
}

/// Whether a word is a file's name without a folder, such as `values.go` or `Makefile`.
pub fn is_bare_name(word: &str) -> bool {
    !word.contains('/') && (word.contains('.') || word.ends_with("file") && word != "file")
}

/// Whether a task's `word` names the document at `path`. `README` names `README.md`.
fn names_document(word: &str, path: &Path, base: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_shouted = !stem.contains(char::is_lowercase) && stem.contains(char::is_uppercase);
    let by_name = is_bare_name(word) && path.ends_with(word) && !base.join(word).exists();
    path.starts_with(base) && (by_name || is_shouted && stem.eq_ignore_ascii_case(word))
        || matching::is_document(word) && files::real(&base.join(word)) == path
}

/// As in .gitignore, a pattern with no folder in it applies in every folder.
pub fn glob(base: &Path, pattern: &str) -> Option<Glob> {
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    Glob::is_pattern(pattern).then(|| Glob::new(base, &format!("{anywhere}{pattern}")).ok())?
}

impl<'a> Judge<'a> {
    fn reads_for(&self, want: &Want) -> Vec<&'a Entry<Read>> {
        let mut reads = Vec::new();
        for base in &self.bases {
            reads.extend(self.reads.find(want, base));
        }
        if !matches!(want, Want::Pattern(_)) {
            // Another worktree may be kept inside this one.
            reads.retain(|entry| {
                let path = Path::new(&entry.what.path);
                !path.starts_with(self.gate.project.root()) || self.is_inside(path)
            });
        }
        reads
    }

    pub(super) fn spend_writes(&mut self, word: &str, pool: Pool) -> Result<Option<Basis>> {
        let mut basis = None;
        for entry in &self.state.writes {
            let path = Path::new(&entry.what);
            if path != self.plan.path
                && self
                    .bases
                    .iter()
                    .any(|base| names_document(word, path, base))
                && path.metadata().is_ok_and(|found| found.len() > 0)
                && self.is_in(entry, pool)?
            {
                self.spends.insert(entry.position);
                basis = Some(Basis::Wrote(self.gate.project.show(path)));
            }
        }
        Ok(basis)
    }

    fn show(&self, entry: &Entry<Read>) -> String {
        self.gate.project.show(Path::new(&entry.what.path))
    }

    pub(super) fn spend_reads(&mut self, want: &Want, pool: Pool) -> Result<Option<Basis>> {
        let mut latest: Option<&Entry<Read>> = None;
        for entry in self.reads_for(want) {
            if self.is_in(entry, pool)? {
                self.spends.insert(entry.position);
                latest = latest
                    .filter(|latest| latest.position > entry.position)
                    .or(Some(entry));
            }
        }
        Ok(latest.map(|entry| Basis::Read(self.show(entry))))
    }

    /// A read that would have done but is spent or lies too deep, or else the latest reads.
    pub(super) fn nearest_reads(&self, wants: &[Want]) -> Option<String> {
        let spent = wants
            .iter()
            .flat_map(|want| self.reads_for(want))
            .max_by_key(|entry| entry.position);
        if let Some(entry) = spent {
            return Some(wording::spent_read(&self.show(entry)));
        }
        let too_deep = wants.iter().find_map(|want| {
            let Want::Pattern(pattern) = want else {
                return None;
            };
            let mut globs = self.bases.iter().filter_map(|base| glob(base, pattern));
            let entry = globs.find_map(|glob| self.reads.deeper(&glob).pop())?;
            Some(wording::deeper_read(&self.show(entry), pattern))
        });
        if too_deep.is_some() {
            return too_deep;
        }
        let fresh = self
            .state
            .reads
            .iter()
            .rev()
            .filter(|entry| entry.standing == Standing::Fresh);
        let mut latest: Vec<String> = Vec::new();
        for path in fresh
            .filter(|entry| Path::new(&entry.what.path) != self.plan.path)
            .map(|entry| self.show(entry))
        {
            if latest.len() == wording::MOST_TASKS {
                break;
            } else if !latest.contains(&path) {
                latest.push(path);
            }
        }
        (!latest.is_empty()).then(|| wording::other_reads(&latest))
    }
}
