//! Whether a project's files have changed since some moment. Nothing is written to the project,
//! not even a git object.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::ledger::{Moment, Time};
use super::{Gate, checkout, files};
use crate::git::Repo;
use crate::sys::stored::{self, Loaded, Stored};
use crate::sys::{paths, text};

const TIMEOUT: Duration = Duration::from_secs(4);
/// Outside git, a project with more entries than this cannot be checked.
const MOST_ENTRIES: usize = 200_000;
/// A file larger than this, or past this many changed files, goes by its size and time.
const LARGEST_HASHED: u64 = 16 << 20;
const MOST_HASHED: usize = 1000;
const LISTINGS_KEPT: usize = 8;

/// Each file, from the top of the tree, and what stands for its content. Committing a file does
/// not change that, since it is the id git gives the content either way.
#[derive(Default, Serialize, Deserialize)]
struct Listing {
    files: BTreeMap<String, String>,
}

impl Stored for Listing {
    const FORMAT: u32 = 1;
}

/// The state now of the tree that `dir` is in. If it cannot be listed, the time has to do.
pub fn moment(gate: &Gate, dir: &Path) -> Moment {
    let listing = Listing::of(&gate.project.tree_of(dir)).and_then(|listing| listing.save(gate));
    Moment {
        at: Time::now(),
        listing: listing.ok(),
    }
}

/// A file under `top` that `counts` and has changed since `moment`.
pub fn changed_since(
    gate: &Gate,
    top: &Path,
    moment: &Moment,
    counts: impl Fn(&Path) -> bool,
) -> Result<Option<PathBuf>> {
    let saved = moment
        .listing
        .as_ref()
        .map(|name| stored::load::<Listing>(&folder(gate)?.join(name)));
    if let Some(Loaded::Found(then)) = saved.transpose()? {
        let now = Listing::of(top)?;
        let names = now.files.keys().chain(then.files.keys());
        let differing = names.filter(|name| now.files.get(*name) != then.files.get(*name));
        return Ok(differing
            .map(|name| top.join(name))
            .find(|path| counts(path)));
    }
    let names = Entries::of(top)?.known.into_keys();
    let paths: Vec<PathBuf> = names.map(|name| top.join(name)).collect();
    let folders = paths.iter().flat_map(|path| {
        path.ancestors()
            .skip(1)
            .take_while(|dir| dir.starts_with(top))
    });
    let emptied = || {
        folders
            .collect::<BTreeSet<_>>()
            .into_iter()
            .find(|dir| lost_an_entry(dir, moment.at) && counts(dir))
    };
    let touched = paths
        .iter()
        .find(|path| touched_since(path, moment.at) && counts(path));
    Ok(touched
        .map(PathBuf::as_path)
        .or_else(emptied)
        .map(Path::to_owned))
}

/// Whether a folder has changed while nothing now in it has, which means that a file was removed.
/// git no longer lists what `git rm` took.
fn lost_an_entry(dir: &Path, time: Time) -> bool {
    let entries = || {
        fs::read_dir(dir)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name() != ".git")
    };
    touched_since(dir, time)
        && !entries()
            .any(|entry| touched_since(&entry.path(), time) && !is_old_folder(&entry, time))
}

/// Whether `entry` is a folder made before `time`. A change inside one does not touch its parent.
fn is_old_folder(entry: &fs::DirEntry, time: Time) -> bool {
    let born = entry
        .metadata()
        .ok()
        .filter(Metadata::is_dir)
        .and_then(|m| m.created().ok());
    born.is_some_and(|born| Time::from(born) <= time)
}

/// Whether `path` has changed since `time`. For a file that has gone, its folder is asked.
pub fn touched_since(path: &Path, time: Time) -> bool {
    let nearest = path
        .ancestors()
        .find_map(|path| path.symlink_metadata().ok());
    let changed = |m: Metadata| {
        m.ctime()
            .saturating_mul(1_000_000_000)
            .saturating_add(m.ctime_nsec())
    };
    nearest.is_none_or(|metadata| Time(changed(metadata)) > time)
}

fn folder(gate: &Gate) -> Result<PathBuf> {
    Ok(gate.session.dir()?.join("listings"))
}

/// A tree's files, each with its id if git already knows it.
struct Entries {
    repo: Option<Repo>,
    known: BTreeMap<String, Option<String>>,
}

impl Entries {
    fn of(top: &Path) -> Result<Self> {
        // A repository of dotfiles in the home folder says nothing of a project below it.
        let repo = Repo::discover(top).ok();
        let repo =
            repo.filter(|repo| repo.root == top || Some(&repo.root) != paths::home().as_ref());
        let mut known = BTreeMap::new();
        if let Some(repo) = &repo {
            add_from_git(repo, top, "", &mut known)?;
        }
        if known.is_empty() {
            let (names, whole) = files::walk(top, usize::MAX, MOST_ENTRIES, files::is_tool_output);
            ensure!(
                whole,
                "{} has over {MOST_ENTRIES} files; make it a git repository",
                top.display()
            );
            known.extend(names.into_iter().map(|name| (name, None)));
        }
        Ok(Self { repo, known })
    }
}

fn add_from_git(
    repo: &Repo,
    top: &Path,
    below: &str,
    known: &mut BTreeMap<String, Option<String>>,
) -> Result<()> {
    let flags = [
        "ls-files",
        "-z",
        "-t",
        "--stage",
        "--cached",
        "--modified",
        "--others",
        "--exclude-standard",
    ];
    let listing = repo.output(repo.git(flags).cwd(&top.join(below)).timeout(TIMEOUT))?;
    for entry in String::from_utf8_lossy(&listing).split_terminator('\0') {
        if let Some(name) = entry.strip_prefix("? ") {
            let name = format!("{below}{name}");
            // A cache is not work even when it is not ignored.
            if files::is_in_tool_folder(&name) {
                continue;
            }
            if !name.ends_with('/') {
                known.insert(name, None);
            } else if !checkout::is_linked_worktree(&top.join(&name)) {
                // Another repository. One that git cannot read must not hold up every tick.
                let _ = add_from_git(repo, top, &name, known);
            }
            continue;
        }
        let (header, name) = entry.split_once('\t').unwrap_or_default();
        let name = format!("{below}{name}");
        match header.split(' ').collect::<Vec<_>>()[..] {
            ["H", "160000", ..] if top.join(&name).join(".git").exists() => {
                add_from_git(repo, top, &(name + "/"), known)?
            }
            [_, "160000", ..] => {}
            ["H", mode, id, _] if mode != "120000" => drop(known.insert(name, Some(id.into()))),
            [_, _, _, _] => drop(known.insert(name, None)),
            _ => bail!("git ls-files printed something unexpected"),
        }
    }
    Ok(())
}

impl Listing {
    fn of(top: &Path) -> Result<Self> {
        let Entries { repo, known } = Entries::of(top)?;
        let (mut files, mut to_hash) = (BTreeMap::new(), Vec::new());
        for (name, id) in known {
            if let Some(id) = id {
                files.insert(name, id);
                continue;
            }
            let path = top.join(&name);
            let Ok(metadata) = path.symlink_metadata() else {
                continue;
            };
            if let Ok(target) = fs::read_link(&path) {
                files.insert(name, files::text_of(&target));
            } else if repo.is_some()
                && metadata.is_file()
                && metadata.len() <= LARGEST_HASHED
                && to_hash.len() < MOST_HASHED
            {
                to_hash.push(name);
            } else {
                files.insert(
                    name,
                    format!(
                        "{} {}.{}",
                        metadata.len(),
                        metadata.mtime(),
                        metadata.mtime_nsec()
                    ),
                );
            }
        }
        if let Some(repo) = repo.filter(|_| !to_hash.is_empty()) {
            let hashing = repo.git(["hash-object", "--"]).args(&to_hash);
            let ids = repo.text(hashing.cwd(top).timeout(TIMEOUT))?;
            files.extend(to_hash.into_iter().zip(ids.lines().map(str::to_owned)));
        }
        Ok(Self { files })
    }

    /// Saves the listing and returns its name. Only the latest few are kept.
    fn save(&self, gate: &Gate) -> Result<String> {
        let parts: Vec<&str> = self
            .files
            .iter()
            .flat_map(|(name, id)| [name.as_str(), id])
            .collect();
        let (folder, name) = (folder(gate)?, text::fingerprint(&parts) + ".json");
        stored::save(&folder.join(&name), self)?;
        let mut saved: Vec<_> = fs::read_dir(&folder)?.flatten().collect();
        saved.sort_by_cached_key(|entry| entry.metadata().and_then(|m| m.modified()).ok());
        for old in saved.iter().rev().skip(LISTINGS_KEPT) {
            let _ = fs::remove_file(old.path());
        }
        Ok(name)
    }
}
