//! Lists a commit's files. A review asks for its base and head several times, so git lists one of
//! them once, and the other is worked out from how they differ.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, PoisonError};

use anyhow::{Context, Result};

use super::Repo;
use super::repo::records;
use super::revision::is_id;

const KEPT_LISTINGS: usize = 2;

/// Every file, link and submodule in a commit, in git's order.
pub type Listing = Arc<[TreeEntry]>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeEntry {
    /// As git stores it; not always UTF-8.
    pub raw_path: Vec<u8>,
    pub mode: u32,
    pub id: String,
}

impl TreeEntry {
    pub(super) const FOLDER: u32 = 0o040_000;
    pub const EXECUTABLE: u32 = 0o100_755;
    pub const LINK: u32 = 0o120_000;
    pub const SUBMODULE: u32 = 0o160_000;

    /// Whether it is neither a link nor a submodule.
    pub fn is_file(&self) -> bool {
        !matches!(self.mode, Self::LINK | Self::SUBMODULE)
    }

    pub fn path(&self) -> Cow<'_, str> {
        // The strict check is several times faster, and nearly every path passes it.
        match str::from_utf8(&self.raw_path) {
            Ok(path) => Cow::Borrowed(path),
            Err(_) => String::from_utf8_lossy(&self.raw_path),
        }
    }

    /// From `MODE KIND ID\tPATH`.
    fn parse(record: &[u8]) -> Option<Self> {
        let (header, path) = record.split_at(memchr::memchr(b'\t', record)?);
        let header = str::from_utf8(header).ok()?;
        Some(Self {
            raw_path: path[1..].to_vec(),
            mode: u32::from_str_radix(header.get(..6)?, 8).ok()?,
            id: header.get(7..)?.split_once(' ')?.1.to_owned(),
        })
    }
}

impl Repo {
    /// [`Repo::listing`], as a copy that the caller can change.
    pub fn tree(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        Ok(self.listing(commit)?.to_vec())
    }

    pub fn listing(&self, commit: &str) -> Result<Listing> {
        let kept = self.learned.listings.lock();
        let mut kept = kept.unwrap_or_else(PoisonError::into_inner);
        if let Some((_, listing)) = kept.iter().find(|(id, _)| id == commit) {
            return Ok(listing.clone());
        }
        let listing = match kept.last() {
            Some((known, listing)) if is_id(commit) => self.relist(known, listing, commit)?,
            _ => self.list(commit)?,
        };
        if is_id(commit) {
            if kept.len() == KEPT_LISTINGS {
                kept.remove(0);
            }
            kept.push((commit.to_owned(), listing.clone()));
        }
        Ok(listing)
    }

    fn list(&self, commit: &str) -> Result<Listing> {
        let output = self.output(self.git(["ls-tree", "-r", "-z", "--full-tree", commit]))?;
        let entries: Option<_> = records(&output).map(TreeEntry::parse).collect();
        entries.context("git ls-tree printed something unexpected")
    }

    /// The listing of `commit`, given that of `known`.
    fn relist(&self, known: &str, listing: &[TreeEntry], commit: &str) -> Result<Listing> {
        let command = self
            .git_on_objects(["diff-tree", "-r", "-z", "--no-renames", "--no-abbrev"])
            .args(["--ignore-submodules=none", known, commit, "--"]);
        let output = self.output(command)?;
        let entries = with_differences(listing, &output);
        entries.context("git diff-tree printed something unexpected")
    }
}

/// `listing` after these differences, each a record `:MODE MODE ID ID STATUS` and then its path.
fn with_differences(listing: &[TreeEntry], differences: &[u8]) -> Option<Listing> {
    let (mut changed, mut entries) = (HashSet::new(), Vec::with_capacity(listing.len()));
    let mut records = records(differences);
    while let Some(header) = records.next() {
        let (mut fields, path) = (str::from_utf8(header).ok()?.split(' '), records.next()?);
        let mode = u32::from_str_radix(fields.nth(1)?, 8).ok()?;
        changed.insert(path);
        if mode != 0 {
            entries.push(TreeEntry {
                raw_path: path.to_vec(),
                mode,
                id: fields.nth(1)?.to_owned(),
            });
        }
    }
    let unchanged = listing.iter().filter(|e| !changed.contains(&*e.raw_path));
    entries.extend(unchanged.cloned());
    entries.sort_by(|one, other| one.raw_path.cmp(&other.raw_path));
    Some(entries.into())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::sys::process::Cmd;

    #[test]
    fn a_listing_that_is_worked_out_is_the_one_that_git_prints() {
        let dir = tempfile::tempdir().unwrap();
        let script = "git init -q; commit() { git -c user.name=a -c user.email=a@b commit -qm x; }
            mkdir a was-folder; touch a/b a.b a0 gone mode was-file was-folder/x link
            git add .; commit; git rev-parse HEAD
            rm -r gone was-file was-folder link; mkdir was-file; ln -s a link; chmod +x mode
            echo x | tee a/b a-b was-file/x was-folder 'tab\tand space' >/dev/null; git add .
            git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module
            commit; git rev-parse HEAD";
        let shell = Cmd::new("sh", Duration::from_secs(60)).away_from_repository(dir.path());
        let shell = shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
        let printed = shell.args(["-ec", script]).run().unwrap().stdout_text();
        let (old, new) = printed.trim().split_once('\n').unwrap();
        for (first, second) in [(old, new), (new, old)] {
            let repo = Repo::discover(dir.path()).unwrap();
            let known = repo.listing(first).unwrap();
            let worked_out = repo.listing(second).unwrap();
            assert_ne!(worked_out, known);
            assert_eq!(worked_out, repo.list(second).unwrap());
        }
    }
}
