//! Makes commits that hold a trial edit. Only objects are written: no ref, index or file of the user's.

use anyhow::{Context, Result};

use super::{Repo, TreeEntry};
use crate::sys::reaper::Scratch;
use crate::sys::text::one_line;

impl Repo {
    /// A child of `parent` in which these existing files have new contents.
    pub fn commit_with(&self, parent: &str, files: &[(String, Vec<u8>)]) -> Result<String> {
        let scratch = Scratch::new()?;
        let index = scratch.path().join("index");
        let git = |args: &[&str]| self.git_on_objects(args).env("GIT_INDEX_FILE", &index);
        self.output(git(&["read-tree", parent]))?;
        let entries = self.listing(parent)?;
        for (path, content) in files {
            let entry = entries.iter().find(|entry| entry.path() == *path);
            let is_file =
                |e: &&TreeEntry| !matches!(e.mode, TreeEntry::LINK | TreeEntry::SUBMODULE);
            let entry = entry.filter(is_file);
            let entry = entry.with_context(|| format!("{} is no plain file", one_line(path)))?;
            let store = git(&["hash-object", "-w", "--no-filters", "--stdin"]);
            let blob = self.text(store.stdin(content.clone()))?;
            let record = format!("{:o} {blob}\t{path}\0", entry.mode);
            self.output(git(&["update-index", "-z", "--index-info"]).stdin(record))?;
        }
        let tree = self.text(git(&["write-tree", "--missing-ok"]))?;
        let command = self
            .git([
                "-c",
                "user.name=gainsay",
                "-c",
                "user.email=gainsay@localhost",
            ])
            .args(["commit-tree", "--no-gpg-sign", "-m", "Fix", "-p", parent]);
        self.text(command.arg(tree))
    }
}
