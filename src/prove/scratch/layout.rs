//! What a scratch copy should hold: a commit's files, with some added, changed or removed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::git::{Repo, TreeEntry};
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

    pub fn is_link(&self) -> bool {
        self.mode == TreeEntry::LINK
    }
}

/// No path in it leaves the copy, or passes through a link or a file.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    items: BTreeMap<Vec<u8>, Item>,
}

impl Layout {
    /// The commit's files, and those of each submodule that the user has checked out.
    pub fn of(repo: &Repo, commit: &str) -> Result<Self> {
        let mut layout = Self::default();
        layout.add_tree(&Rc::new(repo.clone()), commit, b"")?;
        Ok(layout)
    }

    fn add_tree(&mut self, repo: &Rc<Repo>, commit: &str, prefix: &[u8]) -> Result<()> {
        for entry in repo.tree(commit)? {
            let path = [prefix, &entry.raw_path].concat();
            if !self.has_room_for(&path) {
                continue;
            }
            if entry.mode != TreeEntry::SUBMODULE {
                let (mode, id, content) = (entry.mode, entry.id, Content::Blob(repo.clone()));
                self.items.insert(path, Item { mode, id, content });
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
            self.items.insert(path.into(), item);
        }
    }

    pub fn remove(&mut self, path: &str) {
        self.items.remove(path.as_bytes());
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
        let Some(item) = self.get(path).filter(|item| !item.is_link()) else {
            return Ok(None);
        };
        Ok(match &item.content {
            Content::Bytes(bytes) => Some(text::decode(bytes)),
            Content::Blob(repo) => repo
                .blobs(&[&item.id])?
                .pop()
                .flatten()
                .map(|b| text::decode(&b)),
        })
    }

    /// The folders above `path` that hold one of `names`, nearest first. The root is "".
    pub fn folders_with<'a>(&self, path: &'a str, names: &[&str]) -> Vec<&'a str> {
        let holds = |dir: &&str| names.iter().any(|name| self.has(&join(dir, name)));
        folders_above(path).filter(holds).collect()
    }
}

/// A path as a model wrote it, made plain. `None` if it could lead out of the copy.
pub fn inside_path(path: &str) -> Option<String> {
    const LONGEST: usize = 1000;
    const LONGEST_NAME: usize = 200;
    let path = path.trim().replace('\\', "/");
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let bad = |part: &&str| {
        *part == ".." || part.eq_ignore_ascii_case(".git") || part.len() > LONGEST_NAME
    };
    let refused = path.starts_with(['/', '~'])
        || path.len() > LONGEST
        || path.contains(char::is_control)
        || parts.is_empty()
        || parts.iter().any(bad);
    (!refused).then(|| parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_leave_the_copy_are_refused() {
        for path in [
            "/etc/x",
            "../x",
            "a/../../x",
            "~/x",
            ".GIT/hooks/x",
            "a\\..\\x",
            "a\0",
            "./",
        ] {
            assert_eq!(inside_path(path), None, "{path}");
        }
        assert_eq!(inside_path("./a//b c.py").as_deref(), Some("a/b c.py"));
    }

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
