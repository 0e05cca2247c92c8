//! Works out which file a model meant by the path it wrote.

use anyhow::Result;

use super::code::Code;
use super::pattern;

/// The reviewers' snapshot adds this to names that their host would load as instructions.
const SNAPSHOT_SUFFIX: &str = ".under-review";

/// No file system has a longer path, and trying its spellings would be slow.
const MAX_PATH_BYTES: usize = 4096;

/// The paths from the repository's root that `written` may stand for, the most literal first.
pub fn spellings(written: &str) -> Vec<String> {
    if written.len() > MAX_PATH_BYTES {
        return Vec::new();
    }
    let unescaped = pattern!(r"\\([_*\[\]() ])")
        .replace_all(written, "$1")
        .replace('\\', "/");
    let unescaped = unescaped.strip_prefix("file://").unwrap_or(&unescaped);
    let parts = unescaped
        .split('/')
        .filter(|part| !matches!(*part, "" | "."));
    let parts: Vec<&str> = parts
        .map(|part| part.strip_suffix(SNAPSHOT_SUFFIX).unwrap_or(part))
        .collect();

    // Where the snapshot is is not known here, so any tail of an absolute path may be the file.
    let absolute = unescaped.starts_with(['/', '~']) || parts.first() == Some(&".git");
    let droppable = match parts.first() {
        _ if absolute => parts.len(),
        Some(&("a" | "b")) => 2,
        _ => 1,
    };
    let tails = (0..droppable.min(parts.len())).map(|skip| parts[skip..].join("/"));
    let mut spellings = vec![written.to_owned()];
    spellings.extend(tails.filter(|tail| tail != written));
    spellings
}

/// The files that a cited path may mean: one, or several that end the same way.
pub fn resolve<'a>(written: &str, code: &'a dyn Code) -> Result<Vec<&'a str>> {
    let found = resolve_exactly(written, code)?;
    // "Off by one in src/pager.py" puts words before the path.
    match pattern!(r"^.*(?: (?:in|at|[-–—]) |: | \()(.+)$").captures(written) {
        Some(words) if found.is_empty() => resolve_exactly(&words[1], code),
        _ => Ok(found),
    }
}

fn resolve_exactly<'a>(written: &str, code: &'a dyn Code) -> Result<Vec<&'a str>> {
    let change = code.change();
    let spellings = spellings(written);
    for spelling in &spellings {
        if let Some(file) = change.file(spelling) {
            return Ok(vec![&file.path]);
        }
        if let Some(path) = code.paths()?.iter().find(|path| *path == spelling) {
            return Ok(vec![path]);
        }
    }
    if written.starts_with('/') {
        return Ok(Vec::new());
    }
    let endings: Vec<String> = spellings
        .iter()
        .take(3)
        .map(|end| format!("/{end}"))
        .collect();
    let fits = |path: &str| endings.iter().any(|ending| path.ends_with(ending));
    let changed = change
        .files
        .iter()
        .filter(|file| fits(&file.path) || fits(file.old_path()));
    let changed: Vec<&str> = changed.map(|file| file.path.as_str()).collect();
    if !changed.is_empty() {
        return Ok(changed);
    }
    Ok(code
        .paths()?
        .iter()
        .map(String::as_str)
        .filter(|path| fits(path))
        .collect())
}
