//! The files of one commit: searched for names, and parsed on demand within a budget.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::Result;

use crate::git::{Listing, Repo, TreeEntry};
use crate::model::change::Scope;
use crate::syntax::{Language, MAX_SOURCE_BYTES, Source, is_code, is_word_at};
use crate::sys::text::decode;

// Budgets are in bytes, not seconds, so that a change always gets the same result.
/// Source parsed on each side of a change.
pub const CHANGED_BYTES: usize = 4 << 20;
/// Source parsed because it holds a name that we look for.
pub const REFERRING_BYTES: usize = 8 << 20;
const SEARCHED_BYTES: usize = 512 << 20;
/// The largest file that is read at all.
const MAX_FILE_BYTES: usize = 32 << 20;
/// Once a budget is spent, no further batch of this many files is read.
const BATCH_FILES: usize = 4096;

/// Whether a file is the project's own source, in a language that we parse.
pub fn is_own_source(path: &str) -> bool {
    Language::of(path).is_some() && !is_foreign(path)
}

/// Whether a file was copied in or built, and so is not edited by hand.
pub fn is_foreign(path: &str) -> bool {
    const FOLDERS: &[&str] = &["node_modules", "vendor", "third_party", "testdata", "dist"];
    path.ends_with(".min.js") || path.split('/').any(|folder| FOLDERS.contains(&folder))
}

pub struct Codebase<'a> {
    repo: &'a Repo,
    listing: Listing,
    /// Sorted by path, each with its place in `listing`. An untracked file has none, and is read
    /// from the working tree.
    files: Vec<(String, Option<usize>)>,
    /// The files whose content a partial clone lacks.
    absent: BTreeSet<String>,
    parsed: HashMap<String, Source>,
    unread: BTreeSet<String>,
}

/// The files in which each name stands as a whole word, be it code or not.
#[derive(Default)]
pub struct Hits(BTreeMap<String, Vec<String>>);

impl Hits {
    pub fn of(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The files of these names, so ordered that a budget is not spent on one common word.
    pub fn rarest_first<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<&str> {
        let mut lists: Vec<&[String]> = names.into_iter().map(|name| self.of(name)).collect();
        lists.sort_by_key(|paths| paths.len());
        lists.into_iter().flatten().map(String::as_str).collect()
    }
}

impl<'a> Codebase<'a> {
    pub fn at(repo: &'a Repo, commit: &str) -> Result<Self> {
        let missing = repo.fetch_missing(&[commit])?;
        let mut code = Self::holding(repo, commit, |entry| !missing.contains(&entry.id))?;
        let absent = code
            .listing
            .iter()
            .filter(|e| e.is_file() && missing.contains(&e.id));
        code.absent = absent.map(|e| e.path().into_owned()).collect();
        Ok(code)
    }

    /// The head of a scope, with the untracked files that were kept out of its commit.
    pub fn at_head(repo: &'a Repo, scope: &Scope) -> Result<Self> {
        let mut code = Self::at(repo, &scope.head)?;
        for path in repo.unrecorded(scope)? {
            if repo
                .root
                .join(&path)
                .symlink_metadata()
                .is_ok_and(|found| found.is_file())
            {
                code.files.push((path.to_string_lossy().into_owned(), None));
            }
        }
        code.files.sort();
        Ok(code)
    }

    /// Only these paths of a commit, which a diff has read already.
    pub fn part(repo: &'a Repo, commit: &str, paths: &[&str]) -> Result<Self> {
        let wanted: BTreeSet<&str> = paths.iter().copied().collect();
        Self::holding(repo, commit, |entry| wanted.contains(&*entry.path()))
    }

    fn holding(repo: &'a Repo, commit: &str, wanted: impl Fn(&TreeEntry) -> bool) -> Result<Self> {
        let listing = repo.listing(commit)?;
        let mut files = Vec::new();
        for (at, entry) in listing.iter().enumerate() {
            if entry.is_file() && wanted(entry) {
                files.push((entry.path().into_owned(), Some(at)));
            }
        }
        files.sort();
        Ok(Self {
            repo,
            listing,
            files,
            absent: BTreeSet::new(),
            parsed: HashMap::new(),
            unread: BTreeSet::new(),
        })
    }

    fn find(&self, path: &str) -> Option<&(String, Option<usize>)> {
        let at = self
            .files
            .binary_search_by(|(known, _)| known.as_str().cmp(path));
        self.files.get(at.ok()?)
    }

    fn blob(&self, path: &str) -> Option<&str> {
        Some(&self.listing[self.find(path)?.1?].id)
    }

    pub fn has(&self, path: &str) -> bool {
        self.find(path).is_some() || self.absent.contains(path)
    }

    /// The project's source that a partial clone lacks, so that no search reads it.
    pub fn absent_sources(&self) -> impl Iterator<Item = &str> {
        let paths = self.absent.iter().map(String::as_str);
        paths.filter(|path| is_code(path) && !is_foreign(path))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(path, _)| path.as_str())
    }

    /// A file that [`Codebase::parse_within`] has reached.
    pub fn source(&self, path: &str) -> Option<&Source> {
        self.parsed.get(path)
    }

    /// Files that were asked for and that a limit kept us from.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        self.unread.iter().map(String::as_str)
    }

    /// Parses those of `paths` that fit in `budget`, taken in order.
    pub fn parse_within<'p>(
        &mut self,
        paths: impl IntoIterator<Item = &'p str>,
        budget: usize,
    ) -> Result<()> {
        let unparsed =
            |path: &&str| Language::of(path).is_some() && !self.parsed.contains_key(*path);
        let paths: Vec<&str> = paths.into_iter().filter(unparsed).collect();
        let mut parsed = Vec::new();
        let over = self.read_within(&paths, budget, MAX_SOURCE_BYTES, |path, text| {
            parsed.extend(Source::parse(path, text).map(|source| (path.to_owned(), source)))
        })?;
        self.unread.extend(over.into_iter().map(str::to_owned));
        for (path, source) in parsed {
            self.unread.remove(&path);
            self.parsed.insert(path, source);
        }
        Ok(())
    }

    /// Looks for all the names in one pass. Unlike `git grep`, it takes no longer for a thousand
    /// names, and no attribute or encoding hides a file from it.
    pub fn search(
        &mut self,
        names: &BTreeSet<&str>,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Hits> {
        let mut hits = Hits::default();
        if names.is_empty() {
            return Ok(hits);
        }
        let matcher = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(names)?;
        let paths: Vec<&str> = self.paths().filter(|path| wanted(path)).collect();
        let over = self.read_within(&paths, SEARCHED_BYTES, MAX_SOURCE_BYTES, |path, text| {
            let words = matcher
                .find_iter(&text)
                .map(|found| found.range())
                .filter(|range| is_word_at(&text, range));
            for name in words.map(|range| &text[range]).collect::<BTreeSet<_>>() {
                hits.0
                    .entry(name.to_owned())
                    .or_default()
                    .push(path.to_owned());
            }
        })?;
        // A large file in no language of ours is data, and not worth a mention.
        let over: Vec<String> = over
            .into_iter()
            .filter(|path| is_own_source(path))
            .map(str::to_owned)
            .collect();
        self.unread.extend(over);
        Ok(hits)
    }

    /// Hands over the text of each path that is a text file here.
    pub fn read<'p>(&self, paths: &[&'p str], each: impl FnMut(&'p str, String)) -> Result<()> {
        self.read_within(paths, usize::MAX, MAX_FILE_BYTES, each)
            .map(drop)
    }

    /// As [`Codebase::read`], for the files of up to `largest` bytes that fit in `budget`, taken in
    /// order. Returns those that do not.
    fn read_within<'p>(
        &self,
        paths: &[&'p str],
        mut budget: usize,
        largest: usize,
        mut each: impl FnMut(&'p str, String),
    ) -> Result<Vec<&'p str>> {
        let mut seen = BTreeSet::new();
        let mut paths = paths.to_vec();
        paths.retain(|path| self.find(path).is_some() && seen.insert(*path));
        let mut over = Vec::new();
        let mut is_spent = false;
        for batch in paths.chunks(BATCH_FILES) {
            if is_spent {
                over.extend(batch);
                continue;
            }
            let ids = batch.iter().map(|path| self.blob(path).unwrap_or(""));
            self.repo
                .visit_blobs(&Vec::from_iter(ids), largest, |index, blob| {
                    let path = batch[index];
                    let untracked = self.untracked_start(path, largest + 1);
                    let (size, bytes) =
                        blob.map_or((untracked.len(), &*untracked), |b| (b.size, b.bytes));
                    if size > largest.min(budget) {
                        is_spent |= size <= largest;
                        over.push(path);
                        return Ok(());
                    }
                    budget -= size;
                    let text = decode(bytes);
                    if !text.contains('\0') {
                        each(path, text);
                    }
                    Ok(())
                })?;
        }
        Ok(over)
    }

    /// The first bytes of an untracked file. Empty for any other, or one that cannot be read.
    fn untracked_start(&self, path: &str, length: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        if self.blob(path).is_none()
            && let Ok(file) = File::open(self.repo.root.join(path))
        {
            let _ = file.take(length as u64).read_to_end(&mut bytes);
        }
        bytes
    }
}
