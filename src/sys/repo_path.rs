//! Paths as git writes them: from the repository's root, which is "", with `/` between parts.

use std::path::{Component, Path, PathBuf};

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Nearest first, ending with the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |above| {
        (!above.is_empty()).then(|| parent(above))
    })
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

/// Where `relative` leads from `folder`, with no `.`, `..` or empty part left.
pub fn resolve(folder: &str, relative: &str) -> String {
    let path = tidy(Path::new(&format!("/{folder}/{relative}")));
    path.to_string_lossy()[1..].to_owned()
}

/// Works out `.` and `..` in any path without asking the disk. A `..` at the top is dropped.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(tidy.pop()),
            Component::CurDir => {}
            name => tidy.push(name),
        }
    }
    tidy
}
