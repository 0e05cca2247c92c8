//! Works out which file a model meant by the path it wrote.

use anyhow::Result;
use lazy_regex::regex;

use super::code::Code;

/// The reviewers' snapshot adds this to names that their host would load as instructions.
const SNAPSHOT_SUFFIX: &str = ".under-review";

/// No file system has a longer path, and trying its spellings would be slow.
const MAX_PATH_BYTES: usize = 4096;

/// Nor is a file's path taken to be deeper than this when it is cut out of an absolute one.
const MAX_DEPTH: usize = 32;

/// The paths from the repository's root that `written` may stand for, the most literal first.
pub fn spellings(written: &str) -> Vec<String> {
    if written.len() > MAX_PATH_BYTES {
        return Vec::new();
    }
    let mut spellings = vec![written.to_owned()];
    let forms = match written.contains(['\\', '%']) {
        true => vec![unescaped(written), written.replace('\\', "/")],
        false => vec![written.to_owned()],
    };
    spellings.extend(
        forms
            .iter()
            .flat_map(|path| from_root(path))
            .filter(|path| path != written),
    );
    spellings
}

fn from_root(path: &str) -> Vec<String> {
    let path = path.strip_prefix("file://").unwrap_or(path);
    let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
    let parts: Vec<&str> = parts
        .map(|part| part.strip_suffix(SNAPSHOT_SUFFIX).unwrap_or(part))
        .collect();
    let absolute = path.starts_with(['/', '~']) || parts.first() == Some(&".git");
    let starts = match parts.as_slice() {
        // The snapshot's place is not known here, so any tail may be the file.
        _ if absolute => parts.len().saturating_sub(MAX_DEPTH)..parts.len(),
        ["a" | "b", _, ..] => 0..2,
        _ => 0..1,
    };
    starts.map(|start| parts[start..].join("/")).collect()
}

/// Undoes the escapes of git, Markdown and URLs.
fn unescaped(path: &str) -> String {
    let escape =
        regex!(r"\\(?<octal>[0-3][0-7]{2})|%(?<hex>[0-9A-Fa-f]{2})|\\(?<char>[[:punct:] ntr])");
    let (mut bytes, mut start) = (Vec::new(), 0);
    for found in escape.captures_iter(path) {
        let number = |name, radix| u8::from_str_radix(found.name(name)?.as_str(), radix).ok();
        let character = || match &found["char"] {
            "n" => b'\n',
            "t" => b'\t',
            "r" => b'\r',
            itself => itself.as_bytes()[0],
        };
        bytes.extend(path[start..found.get_match().start()].bytes());
        bytes.push(
            number("octal", 8)
                .or(number("hex", 16))
                .unwrap_or_else(character),
        );
        start = found.get_match().end();
    }
    bytes.extend(path[start..].bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A path with git's octal escapes for whatever would end it early in an answer.
pub fn escaped(path: &str) -> String {
    let awkward =
        regex!(r#"[[:cntrl:]`\\]|:[ L~]*[0-9]|#L[0-9]| (?i:lines?) [0-9]|^[ *"'<:]|[ *"']$"#);
    let escape =
        |found: &regex::Captures| format!("\\{:03o}{}", found[0].as_bytes()[0], &found[0][1..]);
    awkward.replace_all(path, escape).into_owned()
}

/// The files that a cited path may mean: one, or several that end the same way.
pub fn resolve<'a>(written: &str, code: &'a dyn Code) -> Result<Vec<&'a str>> {
    // Words may come first, as in "Off by one in src/pager.py", or follow the path.
    let after_words = regex!(r"^.*(?: (?:in|at|[-–—]) |: | \()(.+)$");
    let before_words = regex!(r"^(.+?)[`*]*(?: [-–—] |: | \()");
    let inside =
        [after_words, before_words].map(|words| Some(words.captures(written)?.get(1)?.as_str()));
    for path in std::iter::once(written).chain(inside.into_iter().flatten()) {
        let found = resolve_exactly(path, code)?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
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
