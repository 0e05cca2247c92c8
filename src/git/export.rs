//! Writes a commit out for reviewers to read, with nothing in it that acts on them.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Repo, TreeEntry};
use crate::sys::{fs, text};

const MAX_FILE_BYTES: usize = 16 << 20;
const SUFFIX: &str = ".under-review";

/// What a model's CLI, or git, would load as instructions, settings or hooks.
const LOADED_NAMES: [&str; 11] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    ".mcp.json",
    ".claude",
    ".codex",
    ".gemini",
    ".agents",
    ".git",
];

impl Repo {
    /// Writes the files of `commit` into `dir`, which should be new, exactly as git stores them.
    /// A link becomes a plain file that holds its target.
    pub fn export_for_reading(&self, commit: &str, dir: &Path) -> Result<()> {
        let placed = |entry: TreeEntry| Some((reading_path(&entry.path())?, entry.id));
        let files = self.tree(commit)?.into_iter();
        let files = files.filter(|entry| entry.mode != TreeEntry::SUBMODULE);
        let (paths, ids): (Vec<PathBuf>, Vec<String>) = files.filter_map(placed).unzip();
        let cannot_write = |path: &Path| format!("could not write {}", path.display());
        fs::create_private_dir(dir).with_context(|| cannot_write(dir))?;
        self.visit_blobs(&ids, MAX_FILE_BYTES, |index, blob| {
            let path = dir.join(&paths[index]);
            let blob = blob.with_context(|| {
                let path = text::one_line(&paths[index].to_string_lossy());
                format!("git cannot find the content of {path}; run `git fsck`")
            })?;
            let written = if blob.size > MAX_FILE_BYTES {
                let notice = format!("[not copied: this file has {} bytes]\n", blob.size);
                write_new(&path, notice.as_bytes())
            } else {
                write_new(&path, blob.bytes)
            };
            match written {
                Err(error) if is_bad_name(&error) => Ok(()),
                other => other.with_context(|| text::one_line(&cannot_write(&path))),
            }
        })
    }
}

/// Where a path goes in the export. `None` for one that would leave it, which only a forged tree
/// can hold.
fn reading_path(path: &str) -> Option<PathBuf> {
    let last = path.matches('/').count();
    let place = |(depth, name): (usize, &str)| {
        let is = |known: &str| known.eq_ignore_ascii_case(name);
        // git takes any folder with a `HEAD`, `objects` and `refs` for a repository.
        let loaded = LOADED_NAMES.into_iter().any(is)
            || (depth == 0 && is(".env"))
            || (depth == last && is("HEAD"));
        let suffix = if loaded { SUFFIX } else { "" };
        (!matches!(name, "" | "." | "..")).then(|| format!("{name}{suffix}"))
    };
    path.split('/').enumerate().map(place).collect()
}

fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            path.parent().map_or(Ok(()), fs::create_private_dir)?;
            File::create_new(path)?
        }
        other => other?,
    };
    file.write_all(bytes)
}

/// A name that is too long here, or that another took first, costs that file and not the review.
fn is_bad_name(error: &io::Error) -> bool {
    use ErrorKind::{AlreadyExists, InvalidFilename, NotADirectory};
    matches!(
        error.kind(),
        AlreadyExists | InvalidFilename | NotADirectory
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_cli_would_load_is_renamed() {
        for (path, placed) in [
            ("src/a.py", "src/a.py"),
            ("docs/claude.MD", "docs/claude.MD.under-review"),
            (
                "a/.Claude/AGENTS.md",
                "a/.Claude.under-review/AGENTS.md.under-review",
            ),
            (".env", ".env.under-review"),
            ("tests/.env", "tests/.env"),
            ("head/HEAD", "head/HEAD.under-review"),
        ] {
            assert_eq!(reading_path(path), Some(placed.into()));
        }
    }

    #[test]
    fn no_path_leaves_the_folder() {
        for path in ["../x", "a/../../x", "/etc/x", "", "a/./b"] {
            assert_eq!(reading_path(path), None, "{path}");
        }
    }
}
