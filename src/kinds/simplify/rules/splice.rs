//! Replaces runs of whole lines in a file, and leaves every other byte as it was.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Files that mean something even when they are empty.
const KEPT_EMPTY: [&str; 5] = ["__init__", "mod", "lib", "main", "index"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Splice {
    pub path: String,
    /// A fingerprint of the file's text, by which a later change to it is noticed.
    pub file: String,
    pub first: u32,
    pub last: u32,
    /// Without line endings. Empty to delete the lines.
    pub replacement: Vec<String>,
}

impl Splice {
    pub fn covers(&self, path: &str, line: u32) -> bool {
        self.path == path && (self.first..=self.last).contains(&line)
    }
}

pub fn paths(splices: &[Splice]) -> Vec<&str> {
    let mut paths = Vec::from_iter(splices.iter().map(|splice| splice.path.as_str()));
    paths.sort_unstable();
    paths.dedup();
    paths
}

/// A splice that starts inside another, if there is one.
pub fn overlap(splices: &[Splice]) -> Option<&Splice> {
    let mut sorted = Vec::from_iter(splices);
    sorted.sort_by_key(|splice| (&splice.path, splice.first));
    let mut pairs = sorted.windows(2);
    let pair = pairs.find(|pair| pair[0].covers(&pair[1].path, pair[1].first))?;
    Some(pair[1])
}

/// A file's name, without its folder or extension.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The file at `path` after those of `splices` that are for it. `None` when nothing is left of it.
pub fn apply(path: &str, content: &[u8], splices: &[Splice]) -> Option<Vec<u8>> {
    let body = content.strip_prefix(BOM).unwrap_or(content);
    let lines = body.split_inclusive(|&byte| byte == b'\n');
    // A line that goes is emptied, so that the others keep their numbers.
    let mut lines: Vec<Cow<[u8]>> = lines.map(Cow::Borrowed).collect();
    let mut gaps = Vec::new();
    for splice in splices.iter().filter(|splice| splice.path == path) {
        let start = (splice.first as usize).saturating_sub(1);
        let Some(run @ [_, ..]) = lines.get_mut(start..splice.last as usize) else {
            continue;
        };
        let new = joined(&splice.replacement, run);
        run.fill(Cow::default());
        run[0] = Cow::Owned(new);
        gaps.extend(splice.replacement.is_empty().then_some(start));
    }
    gaps.sort_unstable();
    gaps.into_iter().for_each(|at| close_gap(&mut lines, at));
    let edited = lines.concat();
    let is_gone = edited.trim_ascii().is_empty() && !KEPT_EMPTY.contains(&stem(path));
    (!is_gone).then(|| [&content[..content.len() - body.len()], &edited].concat())
}

/// The new lines, ended as the old ones were.
fn joined(new: &[String], old: &[Cow<[u8]>]) -> Vec<u8> {
    let crlf = old.iter().any(|line| line.ends_with(b"\r\n"));
    let ending = if crlf { "\r\n" } else { "\n" };
    let ended = !new.is_empty() && old.last().is_some_and(|line| line.ends_with(b"\n"));
    (new.join(ending) + if ended { ending } else { "" }).into_bytes()
}

/// Keeps the longer of the two runs of blank lines that a deletion brought together, and neither
/// at an end of the file.
fn close_gap(lines: &mut [Cow<[u8]>], at: usize) {
    let blank = |line: &&mut Cow<[u8]>| line.trim_ascii().is_empty();
    let (above, below) = lines.split_at_mut(at);
    let (room_above, room_below) = (above.len(), below.len());
    let above = Vec::from_iter(above.iter_mut().rev().take_while(blank));
    let below = Vec::from_iter(below.iter_mut().take_while(blank));
    let at_an_end = above.len() == room_above || below.len() == room_below;
    let height = |run: &[&mut Cow<[u8]>]| run.iter().filter(|line| !line.is_empty()).count();
    let surplus = match (at_an_end, height(&above) < height(&below)) {
        (true, _) => above.into_iter().chain(below).collect(),
        (false, true) => above,
        (false, false) => below,
    };
    surplus.into_iter().for_each(|line| *line = Cow::default());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn splice(first: u32, last: u32, replacement: &[&str]) -> Splice {
        Splice {
            path: "a.py".to_owned(),
            file: String::new(),
            first,
            last,
            replacement: replacement.iter().map(|&line| line.to_owned()).collect(),
        }
    }

    fn edited(content: &str, splices: &[Splice]) -> Option<String> {
        apply("a.py", content.as_bytes(), splices).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn a_deletion_leaves_no_double_gap() {
        let file = "a\n\nb\n\n\nc\n";
        assert_eq!(edited(file, &[splice(1, 1, &[])]).unwrap(), "b\n\n\nc\n");
        assert_eq!(edited(file, &[splice(3, 3, &[])]).unwrap(), "a\n\n\nc\n");
        let last_two = [splice(6, 6, &[]), splice(3, 3, &[])];
        assert_eq!(edited(file, &last_two).unwrap(), "a\n");
        assert_eq!(edited(file, &[splice(1, 6, &[])]), None);
    }

    #[test]
    fn the_mark_the_line_endings_and_other_bytes_are_kept() {
        let splices = [splice(1, 1, &["x", "y"]), splice(3, 3, &["z"])];
        let edited = apply("a.py", b"\xEF\xBB\xBFa\r\n\xE9\r\nc", &splices);
        assert_eq!(edited.unwrap(), b"\xEF\xBB\xBFx\r\ny\r\n\xE9\r\nz");
    }

    #[test]
    fn touching_splices_do_not_overlap() {
        assert_eq!(overlap(&[splice(3, 4, &[]), splice(1, 2, &[])]), None);
        assert!(overlap(&[splice(3, 4, &[]), splice(1, 3, &[])]).is_some());
    }
}
