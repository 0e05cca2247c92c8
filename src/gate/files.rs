//! Paths and files as the gate sees them: links followed, sizes bounded, kinds told by name.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};

use crate::sys::{self, repo_path::tidy};

/// How many links in a row are followed to a file that does not exist yet.
const MOST_LINKS: usize = 40;

/// Folders that tools fill: dependencies, caches and version control.
const TOOL_FOLDERS: [&str; 14] = [
    ".git",
    ".hg",
    ".jj",
    "node_modules",
    "bower_components",
    ".venv",
    "venv",
    "site-packages",
    ".tox",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".gradle",
];
/// Build output, when at the top of a project. Lower down these can be a module's name.
const OUTPUT_FOLDERS: [&str; 4] = ["target", "build", "dist", "_build"];

/// `path` with every link followed, whether or not the file exists.
pub fn real(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let existing =
            |above: &Path| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?));
        let Some((above, rest)) = path.ancestors().find_map(existing) else {
            break;
        };
        let resolved = tidy(&above.join(rest));
        if rest.as_os_str().is_empty() {
            return resolved;
        }
        match fs::read_link(&resolved) {
            Ok(target) => path = above.join(target),
            Err(_) => return resolved,
        }
    }
    tidy(&path)
}

pub fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}

pub fn is_markdown(path: &Path) -> bool {
    matches!(
        extension(path).as_str(),
        "md" | "markdown" | "mdx" | "mdown"
    )
}

pub fn is_tool_folder(name: &str) -> bool {
    TOOL_FOLDERS.contains(&name)
}

pub fn is_in_tool_folder(relative: &str) -> bool {
    relative.split('/').any(is_tool_folder)
}

/// Whether `relative`, a path from the top of a project, is something a tool put there.
pub fn is_tool_output(relative: &str) -> bool {
    let top = relative.split('/').next().unwrap_or_default();
    OUTPUT_FOLDERS.contains(&top) || is_in_tool_folder(relative)
}

/// A plan's text, or `None` if there is no such file.
pub fn read_plan(path: &Path) -> Result<Option<String>> {
    let read = open(path).and_then(|file| sys::fs::read_bounded(file, crate::plan::MAX_BYTES));
    let bytes =
        sys::fs::if_present(read).with_context(|| format!("could not read {}", path.display()))?;
    Ok(bytes.map(|bytes| sys::text::decode(&bytes)))
}

/// The first and the last `each` bytes of a file.
pub fn read_ends(path: &Path, each: u64) -> io::Result<String> {
    let mut file = open(path)?;
    let mut bytes = Vec::new();
    (&mut file).take(each).read_to_end(&mut bytes)?;
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(each).max(each),
    ))?;
    file.take(each).read_to_end(&mut bytes)?;
    Ok(sys::text::decode(&bytes))
}

/// Opens only a regular file, since opening a named pipe would wait for ever.
fn open(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(path)
}

/// The files at most `depth` levels below `dir`, as relative paths, outside `skipped` folders. The
/// flag is false if it gave up after `most` entries.
pub fn walk(
    dir: &Path,
    depth: usize,
    most: usize,
    skipped: fn(&str) -> bool,
) -> (Vec<String>, bool) {
    let (mut files, mut seen) = (Vec::new(), 0);
    let mut folders = std::collections::VecDeque::from([(String::new(), 1)]);
    while let Some((folder, level)) = folders.pop_front() {
        for entry in fs::read_dir(dir.join(&folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            seen += 1;
            if seen > most {
                return (files, false);
            }
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.push(path);
            } else if level < depth && !skipped(&path) {
                folders.push_back((path + "/", level + 1));
            }
        }
    }
    (files, true)
}

fn compile(pattern: &str, within_names: bool) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern)
        .literal_separator(within_names)
        .build()?;
    // A matcher panics on a pattern too large to compile; a set reports it.
    globset::GlobSet::new([&glob])?;
    Ok(glob.compile_matcher())
}

/// A glob, split into the folder it starts from and the rest. `*` stays within one name.
pub struct Glob {
    pub dir: PathBuf,
    rest: GlobMatcher,
    /// The folders that a listing stays out of.
    skipped: fn(&str) -> bool,
}

impl Glob {
    /// The most entries looked at when listing a glob's files.
    const MOST_ENTRIES: usize = 20_000;
    const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

    pub fn is_pattern(text: &str) -> bool {
        text.contains(Self::SPECIAL)
    }

    pub fn new(base: &Path, pattern: &str) -> Result<Self> {
        let fixed = &pattern[..pattern.find(Self::SPECIAL).unwrap_or(pattern.len())];
        let (dir, rest) = pattern.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1));
        Ok(Self {
            dir: tidy(&base.join(dir)),
            rest: compile(rest, true)?,
            skipped: match dir.is_empty() && rest.contains("**") {
                true => is_tool_output,
                false => is_in_tool_folder,
            },
        })
    }

    pub fn matches(&self, path: &Path) -> bool {
        path.strip_prefix(&self.dir)
            .is_ok_and(|rest| self.rest.is_match(rest))
    }

    /// The same glob as Python's `fnmatch` reads it, with a `*` that crosses folders.
    pub fn crossing(&self) -> Result<Self> {
        Ok(Self {
            dir: self.dir.clone(),
            rest: compile(self.rest.glob().glob(), false)?,
            skipped: self.skipped,
        })
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let rest = self.rest.glob().glob();
        let depth = if rest.contains("**") {
            usize::MAX
        } else {
            rest.split('/').count()
        };
        let (mut files, _) = walk(&self.dir, depth, Self::MOST_ENTRIES, self.skipped);
        files.retain(|file| self.rest.is_match(file));
        files.sort();
        files.iter().map(|file| self.dir.join(file)).collect()
    }
}
