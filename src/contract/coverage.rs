//! Which of a job's files an all-clear names.

use std::collections::{HashMap, HashSet};

use globset::{GlobBuilder, GlobMatcher};
use lazy_regex::regex;

use super::all_clear::AllClear;
use super::paths::spellings;
use crate::model::change::Change;

/// Each glob is tried on every file, so only this many count.
const MAX_GLOBS: usize = 64;
const MAX_GLOB_BYTES: usize = 256;

/// Words that may stand around paths in a list. Any other makes the entry a sentence, and a file
/// that a sentence mentions was not thereby reviewed.
const FILLER: &[&str] = &[
    "&",
    "+",
    "|",
    "all",
    "also",
    "and",
    "both",
    "changed",
    "changes",
    "deleted",
    "diff",
    "directory",
    "every",
    "everything",
    "file",
    "files",
    "folder",
    "for",
    "full",
    "hunks",
    "in",
    "its",
    "new",
    "of",
    "only",
    "plus",
    "renamed",
    "test",
    "tests",
    "the",
    "to",
    "under",
    "->",
    "→",
    "=>",
];

pub fn left_out(all_clear: &AllClear, files: &[String], change: &Change) -> Vec<String> {
    let known = Known::new(files, change);
    let (mut named, mut disowned) = (Selection::new(&known), Selection::new(&known));
    let exception =
        regex!(r"(?i)(?:^|[ (])(?:except(?: for)?|excluding|but not|not|other than|apart from) ");
    let unread = regex!(
        r"(?i)(?:\(|[,;:–—-] )(?:(?:only )?(?:skipped|skimmed|unread|unreviewed|unreadable|omitted|truncated|partial|in part)(?:[,;:.)]|$| [–—-]| (?:as|because|since|due) )|(?:not|not yet|not fully|partly|partially) (?:read|reviewed|checked|opened|examined)|(?:I )?(?:(?:could|did) ?n[o']t|unable to) (?:be )?(?:read|open|review|access))"
    );
    let mut excepting = false;
    for (at, entry) in all_clear.reviewed.iter().enumerate() {
        // A comma may be part of a name.
        for length in 2..=3 {
            let run = all_clear.reviewed.get(at..at + length).unwrap_or_default();
            let _ = named.add_path(&run.join(", ")) || named.add_path(&run.join(","));
        }
        if excepting || (unread.is_match(entry) && known.find(unmarked(entry)).is_none()) {
            disowned.add_exception(entry);
        } else if !named.add_path(entry) {
            let (kept, excepted) = match exception.find(entry) {
                Some(found) => (&entry[..found.start()], &entry[found.end()..]),
                None => (entry.as_str(), ""),
            };
            named.add_entry(kept);
            let excepted: Vec<&str> = excepted.trim_end_matches(')').split(',').collect();
            let any = excepted
                .iter()
                .fold(false, |any, name| disowned.add_exception(name) | any);
            // "src/ except a.py, b.py" goes on excepting; a parenthesis closes the exception.
            excepting = any && !entry.ends_with(')');
        }
    }
    for entry in &all_clear.skipped {
        disowned.add_exception(entry);
    }
    let covered = |path: &str| {
        let by_name = named.paths.contains(path) && !disowned.paths.contains(path);
        by_name || (named.holds(path) && !disowned.holds(path))
    };
    files
        .iter()
        .filter(|path| !covered(path))
        .cloned()
        .collect()
}

/// Every name that stands for some of a job's files.
struct Known<'a> {
    /// Paths, old paths and folders, each with the path or folder it stands for.
    whole: HashMap<&'a str, &'a str>,
    /// The ends of paths, with `None` when several files end so.
    endings: HashMap<&'a str, Option<&'a str>>,
}

impl<'a> Known<'a> {
    fn new(files: &'a [String], change: &'a Change) -> Self {
        let (mut whole, mut endings) = (HashMap::new(), HashMap::new());
        for file in &change.files {
            whole.insert(file.old_path(), file.path.as_str());
        }
        let changed = change.files.iter().map(|file| &file.path);
        whole.extend(
            changed
                .chain(files)
                .map(|path| (path.as_str(), path.as_str())),
        );
        for path in files {
            for (slash, _) in path.match_indices('/') {
                whole.insert(&path[..slash], &path[..slash]);
                let ending = endings.entry(&path[slash + 1..]);
                ending
                    .and_modify(|file| *file = None)
                    .or_insert(Some(path.as_str()));
            }
        }
        Self { whole, endings }
    }

    fn find(&self, name: &str) -> Option<&'a str> {
        // Any tail of an absolute path may be the file, and the tail of two is the second alone.
        if name.contains(" /") && !self.whole.contains_key(name) {
            return None;
        }
        let spellings = spellings(name);
        let whole = spellings
            .iter()
            .find_map(|name| self.whole.get(name.as_str()).copied());
        whole.or_else(|| {
            spellings
                .iter()
                .take(2)
                .find_map(|name| *self.endings.get(name.as_str())?)
        })
    }
}

struct Selection<'a> {
    known: &'a Known<'a>,
    /// Files and folders.
    paths: HashSet<&'a str>,
    globs: Vec<GlobMatcher>,
}

impl<'a> Selection<'a> {
    fn new(known: &'a Known) -> Self {
        Self {
            known,
            paths: HashSet::new(),
            globs: Vec::new(),
        }
    }

    fn holds(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        let mut names = folders.chain([path]);
        names.any(|name| {
            self.paths.contains(name) || self.globs.iter().any(|glob| glob.is_match(name))
        })
    }

    /// Adds what one entry of a list names, and says whether it named anything.
    fn add_entry(&mut self, entry: &str) -> bool {
        let entry = entry.trim();
        let remark = regex!(r" +[(\[]| +(?:[–—]|--?) |: ");
        // A name may itself hold what looks like the start of a remark.
        let mut heads = remark
            .find_iter(entry)
            .take(4)
            .map(|found| &entry[..found.start()]);
        if self.add_path(entry) || heads.any(|head| self.add_path(head)) {
            return true;
        }
        let mut any = false;
        for item in regex!(r" (?:and|&) ").split(entry) {
            let head = remark.split(item).next().unwrap_or(item);
            any |= self.add_path(head) || self.add_words(head);
        }
        // "all 2 files (a.py, b.py)" names its files in the remark.
        any || remark.find(entry).is_some_and(|found| {
            let (head, list) = (&entry[..found.start()], &entry[found.end()..]);
            head.split_whitespace().all(is_filler)
                && self.add_words(&list.trim_end_matches([')', '.']).replace(',', " "))
        })
    }

    /// Doubt must not make a file reviewed, so here a name counts whatever words follow it.
    fn add_exception(&mut self, entry: &str) -> bool {
        let first = entry.split_whitespace().next();
        self.add_entry(entry)
            || first.is_some_and(|word| word.contains(['/', '.']) && self.add_path(word))
    }

    fn add_words(&mut self, text: &str) -> bool {
        let words = regex!(r"`[^`]+`|\S+")
            .find_iter(text)
            .map(|word| word.as_str());
        let names: Vec<&str> = words.filter(|word| !is_filler(word)).collect();
        let is_name =
            |word: &&str| word.contains(['/', '.', '`']) || self.known.find(word).is_some();
        names.iter().all(is_name)
            && names
                .iter()
                .fold(false, |any, name| self.add_path(name) | any)
    }

    fn add_path(&mut self, text: &str) -> bool {
        let lines = regex!(r"(?::L?|#L| lines? )[0-9][0-9L:, –-]*$");
        let name = unmarked(text);
        let bare = lines.replace(name, "");
        let found = [text, name, unmarked(&bare)]
            .into_iter()
            .find_map(|name| self.known.find(name));
        self.paths.extend(found);
        found.is_some() || self.add_glob(name)
    }

    fn add_glob(&mut self, glob: &str) -> bool {
        // `*` and `**/*` are "all files" by another name.
        let selects = glob.contains(['*', '{'])
            && glob.contains(char::is_alphanumeric)
            && !glob.contains([' ', '`']);
        if !selects || glob.len() > MAX_GLOB_BYTES || self.globs.len() == MAX_GLOBS {
            return false;
        }
        let glob = glob.trim_start_matches("./").trim_end_matches('/');
        let built = GlobBuilder::new(glob)
            .literal_separator(glob.contains('/'))
            .build();
        built
            .map(|glob| self.globs.push(glob.compile_matcher()))
            .is_ok()
    }
}

fn is_filler(word: &str) -> bool {
    FILLER.contains(&word.to_lowercase().as_str()) || word.bytes().all(|b| b.is_ascii_digit())
}

/// A name without the markup around it or the full stop after it.
fn unmarked(text: &str) -> &str {
    let mut text = text.trim().trim_end_matches(['.', ':']);
    if let Some(link) = regex!(r"^\[(.+)\]\([^()]*\)$")
        .captures(text)
        .and_then(|found| found.get(1))
    {
        text = link.as_str();
    }
    for (open, close) in [
        ("**", "**"),
        ("`", "`"),
        ("\"", "\""),
        ("'", "'"),
        ("“", "”"),
        ("<", ">"),
    ] {
        text = text
            .strip_prefix(open)
            .and_then(|rest| rest.strip_suffix(close))
            .unwrap_or(text);
    }
    text
}
