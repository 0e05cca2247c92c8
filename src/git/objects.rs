//! Reads trees and files straight from commits, so no filter or setting alters them.

use anyhow::{Context, Result};

use super::Repo;
use crate::sys::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeEntry {
    /// As git stores it; not always UTF-8.
    pub raw_path: Vec<u8>,
    pub mode: u32,
    pub id: String,
}

impl TreeEntry {
    pub const EXECUTABLE: u32 = 0o100_755;
    pub const LINK: u32 = 0o120_000;
    pub const SUBMODULE: u32 = 0o160_000;

    pub fn path(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.raw_path)
    }
}

impl Repo {
    /// Every file, link and submodule in a commit.
    pub fn tree(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let listing = self.output(self.git(["ls-tree", "-r", "-z", "--full-tree", commit]))?;
        let entry = |record: &[u8]| {
            let (header, path) = record.split_at(memchr::memchr(b'\t', record)?);
            let mut fields = str::from_utf8(header).ok()?.split(' ');
            Some(TreeEntry {
                raw_path: path[1..].to_vec(),
                mode: u32::from_str_radix(fields.next()?, 8).ok()?,
                id: fields.nth(1)?.to_owned(),
            })
        };
        let records = listing.split(|&byte| byte == 0).filter(|r| !r.is_empty());
        let entries = records.map(entry).collect::<Option<_>>();
        entries.context("git ls-tree printed something unexpected")
    }

    /// The content of each named blob (an id, or `COMMIT:path`), in one call. `None` where the
    /// name is not a file.
    pub fn blobs(&self, names: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let names: Vec<String> = names
            .iter()
            .map(|n| n.as_ref().replace('\0', "?"))
            .collect();
        let request: String = names.iter().flat_map(|name| [name, "\0"]).collect();
        let output = self.output(self.git(["cat-file", "--batch", "-z"]).stdin(request))?;
        let mut rest = &output[..];
        let mut next = |name: &String| {
            if let Some(after) = rest.strip_prefix(format!("{name} missing\n").as_bytes()) {
                rest = after;
                return Some(None);
            }
            let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let mut fields = str::from_utf8(header).ok()?.split_whitespace().skip(1);
            let kind = fields.next()?;
            // A submodule's line has no size, and no content follows it.
            let Some(size) = fields.next() else {
                rest = after;
                return Some(None);
            };
            let (content, after) = after.split_at_checked(size.parse().ok()?)?;
            rest = after.get(1..)?;
            Some((kind == "blob").then(|| content.to_vec()))
        };
        let blobs = names.iter().map(&mut next).collect::<Option<_>>();
        blobs.context("git cat-file printed something unexpected")
    }

    /// The decoded text of each path in a commit, in one call. Paths start at the root, with no
    /// `./` or `../`.
    pub fn texts(&self, commit: &str, paths: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        let name = |path: &_| format!("{commit}:{}", AsRef::<str>::as_ref(path));
        let blobs = self.blobs(&paths.iter().map(name).collect::<Vec<_>>())?;
        let decode = |blob: Option<Vec<u8>>| blob.map(|bytes| text::decode(&bytes));
        Ok(blobs.into_iter().map(decode).collect())
    }

    pub fn text_at(&self, commit: &str, path: &str) -> Result<Option<String>> {
        Ok(self.texts(commit, &[path])?.pop().flatten())
    }
}
