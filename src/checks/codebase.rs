//! The files of one commit: searched for names, and parsed on demand within a budget.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::Result;

use crate::git::Repo;
use crate::syntax::{Language, MAX_SOURCE_BYTES, Source, is_word_at};
use crate::sys::text::decode;

// Budgets are in bytes, not seconds, so that a change always gets the same result.
/// Source parsed on each side of a change.
pub const CHANGED_BYTES: usize = 4 << 20;
/// Source parsed because it holds a name that we look for.
pub const REFERRING_BYTES: usize = 8 << 20;
const SEARCHED_BYTES: usize = 512 << 20;
const BATCH_BYTES: usize = 32 << 20;

/// Source in a language we parse, that the project wrote itself.
pub fn is_own_source(path: &str) -> bool {
    Language::of(path).is_some() && !is_foreign(path)
}

/// Copied in or built, so not edited by hand.
pub fn is_foreign(path: &str) -> bool {
    const FOLDERS: &[&str] = &["node_modules", "vendor", "third_party", "testdata", "dist"];
    path.ends_with(".min.js") || path.split('/').any(|folder| FOLDERS.contains(&folder))
}

struct Blob {
    id: String,
    size: usize,
}

pub struct Codebase<'a> {
    repo: &'a Repo,
    files: BTreeMap<String, Blob>,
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
        let listing =
            repo.output(repo.git(["ls-tree", "-r", "-l", "-z", "--full-tree", commit]))?;
        let listing = String::from_utf8_lossy(&listing);
        Ok(Self {
            repo,
            files: listing.split('\0').filter_map(regular_file).collect(),
            parsed: HashMap::new(),
            unread: BTreeSet::new(),
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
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
        let (fitting, over) = self.fit(paths.into_iter().filter(unparsed), budget);
        let mut parsed = Vec::new();
        self.read(&fitting, |path, text| {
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
        let (fitting, over) = self.fit(self.paths().filter(|path| wanted(path)), SEARCHED_BYTES);
        self.read(&fitting, |path, text| {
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

    /// Hands over the text of each path that is a text file here, holding one batch at a time.
    pub fn read<'p>(&self, paths: &[&'p str], mut each: impl FnMut(&'p str, String)) -> Result<()> {
        let readable = |path: &&'p str| {
            Some((
                *path,
                self.files
                    .get(*path)
                    .filter(|blob| blob.size <= BATCH_BYTES)?,
            ))
        };
        let mut files = paths.iter().filter_map(readable).peekable();
        while files.peek().is_some() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(file) = files.next_if(|_| bytes < BATCH_BYTES) {
                bytes += file.1.size;
                batch.push(file);
            }
            let ids: Vec<&str> = batch.iter().map(|(_, blob)| blob.id.as_str()).collect();
            for ((path, _), content) in batch.iter().zip(self.repo.blobs(&ids)?) {
                let text = decode(&content.unwrap_or_default());
                if !text.contains('\0') {
                    each(path, text);
                }
            }
        }
        Ok(())
    }

    /// Splits the files among `paths` into those that fit in `budget` and those that do not.
    fn fit<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
        mut budget: usize,
    ) -> (Vec<&'p str>, Vec<&'p str>) {
        let mut seen = BTreeSet::new();
        paths
            .filter(|path| self.has(path) && seen.insert(*path))
            .partition(|path| {
                let size = self.files[*path].size;
                let fits = size <= budget.min(MAX_SOURCE_BYTES);
                budget -= if fits { size } else { 0 };
                fits
            })
    }
}

/// Reads `MODE TYPE ID SIZE\tPATH`. Links and submodules hold no code.
fn regular_file(record: &str) -> Option<(String, Blob)> {
    let (header, path) = record.split_once('\t')?;
    let [mode, _, id, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let blob = Blob {
        id: id.to_owned(),
        size: size.parse().ok()?,
    };
    mode.starts_with("100").then(|| (path.to_owned(), blob))
}
