//! What a scratch copy should hold: a commit's files, with some added, changed or removed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::git::{Repo, TreeEntry};
use crate::syntax::MAX_SOURCE_BYTES;
use crate::sys::repo_path::{folders_above, join};
use crate::sys::text;

const PLAIN: u32 = 0o100_644;

#[derive(Debug, Clone)]
pub struct Item {
    pub mode: u32,
    /// Equal for equal content.
    pub id: String,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    /// The blob [`Item::id`] of this repository, which may be a submodule.
    Blob(Rc<Repo>),
    Bytes(Rc<[u8]>),
    /// A file of the user's checkout that git does not hold.
    OnDisk(Rc<Path>),
}

impl Item {
    pub fn file(bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        let digest = Sha256::digest(bytes);
        Self {
            mode: if bytes.starts_with(b"#!") {
                TreeEntry::EXECUTABLE
            } else {
                PLAIN
            },
            id: digest[..16].iter().map(|b| format!("{b:02x}")).collect(),
            content: Content::Bytes(bytes.into()),
        }
    }

    pub fn link(target: &Path) -> Self {
        Self {
            mode: TreeEntry::LINK,
            ..Self::file(target.as_os_str().as_bytes())
        }
    }

    /// The plain file at `path`, to be read when it is needed. `None` for a link or anything else.
    pub fn on_disk(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok().filter(Metadata::is_file)?;
        let (inode, size) = (found.ino(), found.len());
        Some(Self {
            mode: match found.mode() & 0o100 {
                0 => PLAIN,
                _ => TreeEntry::EXECUTABLE,
            },
            id: format!("{inode}-{size}-{}.{}", found.ctime(), found.ctime_nsec()),
            content: Content::OnDisk(path.into()),
        })
    }

    /// Returns true if it is as a commit has it.
    pub fn is_tracked(&self) -> bool {
        matches!(self.content, Content::Blob(_))
    }

    /// Returns true if it was written for this copy, as a repair or a build's output is.
    pub fn is_edit(&self) -> bool {
        matches!(self.content, Content::Bytes(_))
    }

    pub fn is_link(&self) -> bool {
        self.mode == TreeEntry::LINK
    }
}

/// No path in it leaves the copy, or passes through a link or a file.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// Shared between clones until one of them is changed.
    items: Rc<BTreeMap<Vec<u8>, Item>>,
    /// Folders that it has even if they hold no file. Each ends with a slash.
    lent_folders: BTreeSet<Vec<u8>>,
}

impl Layout {
    /// The commit's files, and those of each submodule that the user has checked out.
    pub fn of(repo: &Repo, commit: &str) -> Result<Self> {
        let mut layout = Self::default();
        layout.add_tree(&Rc::new(repo.clone()), commit, b"")?;
        Ok(layout)
    }

    /// Leaves out the files with these ids, which a partial clone could not fetch.
    pub fn without(mut self, absent: &HashSet<String>) -> Self {
        Rc::make_mut(&mut self.items).retain(|_, item| !absent.contains(&item.id));
        self
    }

    fn add_tree(&mut self, repo: &Rc<Repo>, commit: &str, prefix: &[u8]) -> Result<()> {
        for entry in repo.tree(commit)? {
            let path = [prefix, &entry.raw_path].concat();
            if !self.has_room_for(&path) {
                continue;
            }
            if entry.mode != TreeEntry::SUBMODULE {
                let (mode, id, content) = (entry.mode, entry.id, Content::Blob(repo.clone()));
                Rc::make_mut(&mut self.items).insert(path, Item { mode, id, content });
                continue;
            }
            let checkout = repo.root.join(OsStr::from_bytes(&entry.raw_path));
            if let Some(inner) = Repo::discover(&checkout)
                .ok()
                .filter(|r| r.root == checkout)
            {
                // Without that commit the folder stays empty, and a build that needs it says so.
                let _ = self.add_tree(&Rc::new(inner), &entry.id, &[&path[..], b"/"].concat());
            }
        }
        Ok(())
    }

    /// Whether a file could be at `path`: inside the copy, under real folders, and not one itself.
    pub fn has_room_for(&self, path: &[u8]) -> bool {
        let odd =
            |part: &[u8]| matches!(part, b"" | b"." | b"..") || part.eq_ignore_ascii_case(b".git");
        !path.split(|&byte| byte == b'/').any(odd)
            && !memchr::memchr_iter(b'/', path).any(|end| self.items.contains_key(&path[..end]))
            && !self.has_folder(path)
    }

    pub fn has_folder(&self, path: &[u8]) -> bool {
        let is_inside = |lent: &[u8]| {
            lent.strip_prefix(path)
                .is_some_and(|rest| rest.starts_with(b"/"))
        };
        self.has_files_in(path) || self.lent_folders().any(is_inside)
    }

    pub fn has_files_in(&self, path: &[u8]) -> bool {
        let prefix = [path, b"/"].concat();
        let next = self.items.range(prefix.clone()..).next();
        next.is_some_and(|(found, _)| found.starts_with(&prefix))
    }

    /// Does nothing where there is no room. A file that is replaced stays executable.
    pub fn put(&mut self, path: &str, mut item: Item) {
        if self
            .get(path)
            .is_some_and(|old| old.mode == TreeEntry::EXECUTABLE)
            && !item.is_link()
        {
            item.mode = TreeEntry::EXECUTABLE;
        }
        if self.has_room_for(path.as_bytes()) {
            Rc::make_mut(&mut self.items).insert(path.into(), item);
        }
    }

    /// [`Layout::put`], unless something is there already.
    pub fn lend(&mut self, path: &str, item: &Item) {
        if !self.has(path) {
            self.put(path, item.clone());
        }
    }

    /// Adds an empty folder, where there is room.
    pub fn lend_folder(&mut self, path: &str) {
        if self.has_room_for(path.as_bytes()) && !self.has(path) {
            self.lent_folders.insert(format!("{path}/").into_bytes());
        }
    }

    pub fn lent_folders(&self) -> impl Iterator<Item = &[u8]> {
        self.lent_folders.iter().map(Vec::as_slice)
    }

    pub fn remove(&mut self, path: &str) {
        Rc::make_mut(&mut self.items).remove(path.as_bytes());
    }

    pub fn get(&self, path: &str) -> Option<&Item> {
        self.items.get(path.as_bytes())
    }

    pub fn has(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    pub fn items(&self) -> &BTreeMap<Vec<u8>, Item> {
        &self.items
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.items
            .keys()
            .filter_map(|path| str::from_utf8(path).ok())
    }

    pub fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.bytes(path)?.map(|bytes| text::decode(&bytes)))
    }

    /// The content of a file. `None` for a link, or where there is nothing.
    pub fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(item) = self.get(path).filter(|item| !item.is_link()) else {
            return Ok(None);
        };
        Ok(match &item.content {
            Content::Bytes(bytes) => Some(bytes.to_vec()),
            Content::OnDisk(path) => std::fs::read(path).ok(),
            Content::Blob(repo) => repo.blobs(&[&item.id])?.pop().flatten(),
        })
    }

    /// The text of many files, with one call to git for each repository. It is empty for a file
    /// that is missing, binary or too large to be source code.
    pub fn texts(&self, paths: &[String]) -> Result<Vec<String>> {
        let as_text = |bytes: &[u8]| match bytes.len() > MAX_SOURCE_BYTES || bytes.contains(&0) {
            true => String::new(),
            false => text::decode(bytes),
        };
        let mut texts = vec![String::new(); paths.len()];
        let mut blobs = Vec::new();
        for (at, path) in paths.iter().enumerate() {
            match self.get(path).map(|item| (&item.content, &item.id)) {
                Some((Content::Bytes(bytes), _)) => texts[at] = as_text(bytes),
                Some((Content::Blob(repo), id)) => blobs.push((at, repo, id)),
                Some((Content::OnDisk(path), _)) => {
                    texts[at] = as_text(&std::fs::read(path).unwrap_or_default())
                }
                None => {}
            }
        }
        for batch in blobs.chunk_by(|a, b| Rc::ptr_eq(a.1, b.1)) {
            let ids: Vec<&String> = batch.iter().map(|(.., id)| *id).collect();
            for ((at, ..), bytes) in batch.iter().zip(read_blobs(batch[0].1, &ids)?) {
                texts[*at] = as_text(&bytes.unwrap_or_default());
            }
        }
        Ok(texts)
    }

    /// The folders above `path` that hold one of `names`, nearest first. The root is "".
    pub fn folders_with<'a>(&self, path: &'a str, names: &[&str]) -> Vec<&'a str> {
        let holds = |dir: &&str| names.iter().any(|name| self.has(&join(dir, name)));
        folders_above(path).filter(holds).collect()
    }
}

/// Reads blobs by id. A batch that is too large for one call is read in halves.
pub(super) fn read_blobs(repo: &Repo, ids: &[&String]) -> Result<Vec<Option<Vec<u8>>>> {
    repo.blobs(ids)
        .or_else(|error| match ids.split_at(ids.len() / 2) {
            ([], _) => Err(error),
            (first, second) => Ok([read_blobs(repo, first)?, read_blobs(repo, second)?].concat()),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_goes_through_a_link_or_over_a_folder() {
        let mut layout = Layout::default();
        layout.put("out", Item::link(Path::new("/elsewhere")));
        layout.put("src/a.py", Item::file(""));
        for path in ["out/x.py", "src", "src/a.py/x", "src/../x"] {
            layout.put(path, Item::file("x"));
        }
        assert_eq!(layout.paths().collect::<Vec<_>>(), ["out", "src/a.py"]);
    }
}
