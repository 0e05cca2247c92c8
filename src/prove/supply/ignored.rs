//! Finds the ignored files of the user's checkout that a copy may have: code and compiled modules,
//! and nothing that may hold a secret.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use lazy_regex::regex_is_match;
use serde::{Deserialize, Serialize};

use super::folders;
use crate::git::Repo;
use crate::prove::scratch::{Item, Layout};
use crate::prove::sides::stem;
use crate::scrub::{find_secrets, is_secret_file};
use crate::syntax::{FileKind, file_kind};
use crate::sys::repo_path::{file_name, join, parent};
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::{fs, log};

/// An ignored folder with more entries than this is a store of packages or data.
const MOST_IN_A_FOLDER: usize = 20_000;
const LARGEST_TEXT: usize = 16 << 20;
const MOST_BYTES: u64 = 1 << 30;
/// A shorter value would match ordinary text.
const SHORTEST_SECRET: usize = 8;

#[derive(Debug, Default)]
pub struct Ignored {
    /// As git lists them. A folder ends with a slash.
    pub entries: Vec<String>,
    /// Those that a copy may have.
    pub files: Vec<File>,
    /// The folders that the project writes in as it runs, such as `data/` and `logs/`.
    pub folders: Vec<String>,
    /// Code that is left out, since it may hold a secret.
    pub withheld: Vec<String>,
}

#[derive(Debug)]
pub struct File {
    pub path: String,
    pub item: Item,
    /// In seconds since 1970.
    pub written: i64,
    /// It lies in an ignored folder that a build writes, such as `dist/`.
    pub is_output: bool,
}

/// The ids of the files that were found free of secrets, so that each is read only once.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Cleared {
    ids: HashSet<String>,
}

impl Stored for Cleared {
    const FORMAT: u32 = 1;
}

/// The untracked paths that git lists with these options.
pub fn list(repo: &Repo, options: &[&str]) -> Result<Vec<String>> {
    let command = repo.git(["ls-files", "-z", "--others", "--directory"]);
    let listing = repo.output(command.args(options).max_output(256 << 20))?;
    let paths = listing.split(|&byte| byte == 0).flat_map(str::from_utf8);
    Ok(paths
        .filter(|path| !path.is_empty())
        .map(str::to_owned)
        .collect())
}

impl Ignored {
    /// `memory` is a file in which to remember what has been read.
    pub fn find(repo: &Repo, memory: &Path) -> Result<Self> {
        let entries = list(repo, &["--ignored", "--exclude-standard"])?;
        let mut candidates = Vec::new();
        for entry in &entries {
            match entry.strip_suffix('/') {
                Some(folder) => candidates.extend(files_below(&repo.root, folder)),
                None if is_wanted(entry) => candidates.push((entry.clone(), false)),
                None => {}
            }
        }
        candidates.sort_unstable();
        candidates.dedup_by(|a, b| a.0 == b.0);
        let mut found = Self {
            folders: folders::find(&repo.root, &entries),
            entries,
            ..Self::default()
        };
        if !candidates.is_empty() {
            found.admit(&repo.root, candidates, memory);
        }
        log::note("prove", || {
            let (supplied, withheld) = (found.files.len(), &found.withheld);
            format!("{supplied} ignored files can be supplied; withheld: {withheld:?}")
        });
        Ok(found)
    }

    fn admit(&mut self, root: &Path, candidates: Vec<(String, bool)>, memory: &Path) {
        let known = match stored::load::<Cleared>(memory) {
            Ok(Loaded::Found(known)) => known,
            _ => Cleared::default(),
        };
        let secrets = self.secret_values(root);
        let (mut cleared, mut bytes) = (Cleared::default(), 0);
        for (path, is_output) in candidates {
            let place = root.join(&path);
            let (Some(item), Ok(found)) = (Item::on_disk(&place), place.metadata()) else {
                continue;
            };
            bytes += found.len();
            let is_safe = known.ids.contains(&item.id)
                || is_compiled(&path)
                || fs::read_text(&place, LARGEST_TEXT)
                    .is_ok_and(|text| !may_hold_a_secret(&path, is_output, &text, &secrets));
            if is_safe && bytes <= MOST_BYTES {
                cleared.ids.insert(item.id.clone());
                let written = found.mtime();
                self.files.push(File {
                    path,
                    item,
                    written,
                    is_output,
                });
            } else {
                self.withheld.push(path);
            }
        }
        if cleared.ids != known.ids {
            // Without it the files are read again, which is only slower.
            let _ = stored::save(memory, &cleared);
        }
    }

    /// The secrets in files such as `.env`, which a bundler may have written into its output.
    fn secret_values(&self, root: &Path) -> Vec<String> {
        let mut values = Vec::new();
        for path in self.entries.iter().filter(|path| is_secret_file(path)) {
            let text = fs::read_text(&root.join(path), LARGEST_TEXT).unwrap_or_default();
            for secret in find_secrets(Some(path), &text) {
                values.push(text[secret.range].to_owned());
            }
        }
        values.retain(|value| value.len() >= SHORTEST_SECRET);
        values
    }
}

/// The wanted files below an ignored folder, each with whether it is a build's output. None if the
/// folder holds packages, a cache or a repository.
fn files_below(root: &Path, top: &str) -> Vec<(String, bool)> {
    let (mut files, mut seen) = (Vec::new(), 0);
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        let place = root.join(&folder);
        if is_a_store(root, &folder) {
            continue;
        }
        let is_output = is_output(&folder[top.len() - file_name(top).len()..]);
        for entry in place.read_dir().into_iter().flatten().flatten() {
            let path = join(&folder, &entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if is_wanted(&path) || (is_output && is_asset(&path)) {
                files.push((path, is_output));
            }
            seen += 1;
        }
        if seen > MOST_IN_A_FOLDER {
            return Vec::new();
        }
    }
    files
}

/// Returns true for a folder of other people's packages, or of a tool's own state.
pub fn is_a_store(root: &Path, folder: &str) -> bool {
    const MARKERS: [&str; 5] = [
        ".git",
        "pyvenv.cfg",
        "conda-meta",
        "CACHEDIR.TAG",
        "CMakeCache.txt",
    ];
    let (name, place) = (file_name(folder), root.join(folder));
    let is_generated_code = matches!(name, ".svelte-kit" | ".nuxt" | ".astro" | ".generated");
    (name.starts_with('.') && !is_generated_code)
        || regex_is_match!(
            r"^(node_modules|site-packages|vendor|target|coverage|htmlcov|__pycache__|te?mp)$",
            name
        )
        || MARKERS.iter().any(|name| place.join(name).exists())
}

/// Returns true for what a program could import. A shell script is how secrets get exported, and an
/// ignored SQL file is likely a dump.
fn is_wanted(path: &str) -> bool {
    let is_code =
        file_kind(path) == FileKind::Source && !regex_is_match!(r"\.((ba|z)?sh|ps1|sql)$", path);
    let is_generated_data = regex_is_match!(
        r"(?i)(generated|version|manifest|schema)[^/]*(/[^/]+)?\.json$",
        path
    );
    !is_secret_file(path)
        && (is_compiled(path) || is_code || is_generated_data || is_static_manifest(path))
}

/// Returns true for the list that Django's `collectstatic` writes, without which no page renders.
pub fn is_static_manifest(path: &str) -> bool {
    file_name(path) == "staticfiles.json"
}

pub fn is_compiled(path: &str) -> bool {
    regex_is_match!(r"\.(so|dylib|node|wasm|bundle|mo)$", path)
}

/// Returns true for a file that built code loads beside it.
fn is_asset(path: &str) -> bool {
    regex_is_match!(r"\.(json|css|html|graphql|prisma)$", path) && !is_secret_file(path)
}

/// Returns true if one of the folders in `path` has a name that builds write to.
pub fn is_output(path: &str) -> bool {
    regex_is_match!(
        r"(^|/)(dist|lib|build|out|esm?|cjs|gen|[._]*generated_*|\.svelte-kit|\.nuxt|\.astro)(/|$)",
        path
    )
}

/// A file that a person wrote and then ignored is likely to be their own settings, so its name or
/// any sign of a secret is enough. In what a tool wrote, only a sure secret counts.
fn may_hold_a_secret(path: &str, is_output: bool, text: &str, known: &[String]) -> bool {
    let opening = &text[..text.floor_char_boundary(1000)];
    let is_generated = is_output || regex_is_match!(r"(?i)generated|do not edit", opening);
    let is_personal = regex_is_match!(
        r"(?i)secret|cred|passw|token|(\b|_)keys?\b|private|local(\b|_)|(\b|_)env\b|config|settings",
        path
    );
    let secrets = find_secrets(Some(path), text);
    known.iter().any(|value| text.contains(value))
        || secrets.iter().any(|secret| secret.sure)
        || (!secrets.is_empty() && (is_personal || !is_generated))
        || (is_personal && !is_generated)
}

/// Returns true if the file was compiled from a source beside it, and would be loaded in its place.
pub fn shadows_source(layout: &Layout, path: &str) -> bool {
    let sources: &[&str] = match path.rsplit('.').next() {
        Some("js" | "mjs" | "cjs") => &["ts", "tsx", "mts", "cts"],
        Some("so") => &["py"],
        _ => &[],
    };
    let name = match path.ends_with(".so") {
        true => stem(path),
        false => file_name(path)
            .rsplit_once('.')
            .map_or("", |(name, _)| name),
    };
    let mut sources = sources.iter();
    sources.any(|extension| layout.has(&join(parent(path), &format!("{name}.{extension}"))))
}
