//! Partial clones, which fetch a file's content only when it is first read. Left to itself git
//! does that one file at a time, so we ask in one batch, and go on without what cannot be had.

use std::collections::HashSet;

use anyhow::Result;

use super::Repo;
use super::repo::{complaint, git_in, records};
use crate::sys::log;
use crate::sys::process::Cmd;

impl Repo {
    /// Makes `command` fail at an absent object, where a partial clone would fetch it.
    pub fn offline(&self, command: Cmd) -> Cmd {
        command.env("GIT_NO_LAZY_FETCH", "1")
    }

    pub fn is_partial(&self) -> bool {
        let packs = std::fs::read_dir(self.common_dir.join("objects/pack"));
        let mut packs = packs.into_iter().flatten().flatten();
        packs.any(|pack| pack.path().extension().is_some_and(|end| end == "promisor"))
    }

    /// Fetches the files of `commits` that this clone lacks, except those that its sparse checkout
    /// leaves out. Returns the ids of those that it still lacks; in a full clone there are none.
    pub fn fetch_missing(&self, commits: &[&str]) -> Result<HashSet<String>> {
        let missing = self.missing_from(commits)?;
        if missing.is_empty() {
            return Ok(missing);
        }
        let listing = self.output(self.git(["ls-files", "-t", "-z"]))?;
        let sparse = records(&listing).filter_map(|record| record.strip_prefix(b"S "));
        let sparse: HashSet<&[u8]> = sparse.collect();
        let mut wanted = HashSet::new();
        for commit in commits {
            for entry in self.listing(commit)?.iter() {
                if missing.contains(&entry.id) && !sparse.contains(&*entry.raw_path) {
                    wanted.insert(entry.id.clone());
                }
            }
        }
        if wanted.is_empty() {
            return Ok(missing);
        }
        self.fetch_objects(wanted.iter().map(String::as_str))?;
        self.missing_from(commits)
    }

    /// Fetches the versions of `paths` that these commits, one id a line, replaced or wrote.
    pub fn fetch_versions(&self, commits: &[u8], paths: &[&str]) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        let command = self
            .git([
                "--literal-pathspecs",
                "diff-tree",
                "--stdin",
                "--root",
                "-r",
            ])
            .args(["--no-commit-id", "--no-renames", "--no-abbrev", "--"]);
        let listing = self.text(command.args(paths).stdin(commits))?;
        // Each line is `:MODE MODE ID ID STATUS\tPATH`, with zeros for a side that has no file.
        let ids = listing
            .lines()
            .flat_map(|line| line.split(' ').skip(2).take(2));
        let ids = ids.filter(|id| id.bytes().any(|digit| digit != b'0'));
        self.fetch_absent(ids.collect()).map(drop)
    }

    fn missing_from(&self, commits: &[&str]) -> Result<HashSet<String>> {
        if !self.is_partial() {
            return Ok(HashSet::new());
        }
        let command = self.git([
            "rev-list",
            "--objects",
            "--no-walk",
            "--quiet",
            "--missing=print",
        ]);
        let listing = self.text(command.args(commits).arg("--"))?;
        let ids = listing.lines().filter_map(|line| line.strip_prefix('?'));
        Ok(ids.map(str::to_owned).collect())
    }

    /// Fetches those of `ids` that this clone lacks, and returns those that it still lacks.
    pub(super) fn fetch_absent<'a>(&self, mut ids: HashSet<&'a str>) -> Result<HashSet<&'a str>> {
        if ids.is_empty() || !self.is_partial() {
            return Ok(HashSet::new());
        }
        self.keep_absent(&mut ids)?;
        if !ids.is_empty() {
            self.fetch_objects(ids.iter().copied())?;
            self.keep_absent(&mut ids)?;
        }
        Ok(ids)
    }

    fn keep_absent(&self, ids: &mut HashSet<&str>) -> Result<()> {
        let input: String = ids.iter().flat_map(|id| [id, "\n"]).collect();
        let command = self
            .git(["rev-list", "--objects", "--no-object-names"])
            .args(["--ignore-missing", "--missing=allow-any", "--stdin"]);
        for present in self.text(command.stdin(input))?.lines() {
            ids.remove(present);
        }
        Ok(())
    }

    /// A remote that cannot be reached is no error: the objects just stay absent.
    fn fetch_objects<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<()> {
        let input: String = ids.flat_map(|id| [id, "\n"]).collect();
        let keys = r"^(remote\..*\.promisor|extensions\.partialclone)$";
        let settings = self.optional(self.git(["config", "--get-regexp", keys]))?;
        let Some(remote) = settings.as_deref().and_then(promisor) else {
            return Ok(());
        };
        // What is fetched is worth keeping, so it never goes to a temporary store.
        let command = git_in(&self.root)
            .args(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet"])
            .args([
                "--no-tags",
                "--no-write-fetch-head",
                "--no-auto-maintenance",
            ])
            .args(["--recurse-submodules=no", "--filter=blob:none", "--stdin"]);
        let finished = self.attempt(command.args(["--", remote]).stdin(input))?;
        if !finished.succeeded() {
            log::note("git", || {
                format!("going on offline: {}", complaint(&finished))
            });
        }
        Ok(())
    }
}

/// The remote that a partial clone fetches from, out of `git config`'s `KEY VALUE` lines.
fn promisor(settings: &str) -> Option<&str> {
    settings
        .lines()
        .find_map(|line| match line.split_once(' ')? {
            ("extensions.partialclone", remote) => Some(remote),
            (key, "true") => key.strip_prefix("remote.")?.strip_suffix(".promisor"),
            _ => None,
        })
}
