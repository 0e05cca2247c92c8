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

/// Returns a path that a model wrote as one from the root, or `None` if it could lead anywhere else.
pub fn inside(path: &str) -> Option<String> {
    const LONGEST: usize = 1000;
    const LONGEST_NAME: usize = 200;
    let path = path.trim().replace('\\', "/");
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let strays = |part: &&str| {
        *part == ".." || part.eq_ignore_ascii_case(".git") || part.len() > LONGEST_NAME
    };
    let refused = path.starts_with(['/', '~'])
        || path.get(1..3) == Some(":/")
        || path.len() > LONGEST
        || path.contains(char::is_control)
        || parts.is_empty()
        || parts.iter().any(strays);
    (!refused).then(|| parts.join("/"))
}
