//! An edit to the project's files: runs of whole lines, and what takes their place. Removals,
//! fixes and repairs are all made of these.

pub mod diff;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::sys::text::{decode, fingerprint, one_line};

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Gives the bytes of the file at a path, or `None` if there is no such file.
pub type Read<'a> = dyn Fn(&str) -> Result<Option<Vec<u8>>> + 'a;

/// Replaces the lines `first..=last` of a file, counted from 1. With `last` one less than `first`
/// it only inserts. Reports store this, and a removal's id is a hash of its JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Splice {
    pub path: String,
    /// The [`version`] of the file that the line numbers count in.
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

    /// Whether the two share a line, or start at one point, where their order would be a guess.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let share_a_line = self.first <= other.last && other.first <= self.last;
        self.path == other.path && (self.first == other.first || share_a_line)
    }
}

/// A fingerprint of a file's text, by which a later change is noticed. Empty for no file.
pub fn version(content: Option<&[u8]>) -> String {
    content.map_or_else(String::new, |bytes| fingerprint(&[&decode(bytes)]))
}

/// The files that the splices edit, sorted.
pub fn paths(splices: &[Splice]) -> Vec<&str> {
    let mut paths = Vec::from_iter(splices.iter().map(|splice| splice.path.as_str()));
    paths.sort_unstable();
    paths.dedup();
    paths
}

/// A splice that clashes with one before it in its file, if there is one.
pub fn overlap(splices: &[Splice]) -> Option<&Splice> {
    let mut sorted = Vec::from_iter(splices);
    sorted.sort_by_key(|splice| (&splice.path, splice.first));
    let mut pairs = sorted.windows(2);
    let pair = pairs.find(|pair| pair[0].clashes_with(pair[1]))?;
    Some(pair[1])
}

/// Each file that the splices edit, with its new content.
pub fn edited(splices: &[Splice], read: &Read) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for path in paths(splices) {
        let content = original(path, splices, read)?;
        let content = apply(path, &content, splices)
            .with_context(|| format!("{} lacks the lines to be replaced", one_line(path)))?;
        files.push((path.to_owned(), content));
    }
    Ok(files)
}

/// The content of `path`. Fails unless it is the plain text that the splices were made for.
pub fn original(path: &str, splices: &[Splice], read: &Read) -> Result<Vec<u8>> {
    let (content, shown) = (read(path)?, one_line(path));
    let now = version(content.as_deref());
    if splices.iter().any(|s| s.path == path && s.file != now) {
        match content {
            Some(_) => bail!("{shown} has changed since it was reviewed"),
            None => bail!("{shown} is gone"),
        }
    }
    let content = content.unwrap_or_default();
    ensure!(
        is_plain_text(&content),
        "{shown} is binary or UTF-16, which is not edited"
    );
    Ok(content)
}

/// Whether splitting at newline bytes gives the file's lines.
pub fn is_plain_text(content: &[u8]) -> bool {
    !content.contains(&0) && !content.starts_with(b"\xFF\xFE") && !content.starts_with(b"\xFE\xFF")
}

/// `content` after those of `splices` that are for `path`, keeping its BOM, its line endings and
/// every other byte. `None` if two of them share a line, or one lies past the end.
pub fn apply(path: &str, content: &[u8], splices: &[Splice]) -> Option<Vec<u8>> {
    let body = content.strip_prefix(BOM).unwrap_or(content);
    let lines = Vec::from_iter(body.split_inclusive(|&byte| byte == b'\n'));
    let mut here = Vec::from_iter(splices.iter().filter(|splice| splice.path == path));
    here.sort_by_key(|splice| splice.first);

    let mut edited = content[..content.len() - body.len()].to_vec();
    let mut done = 0;
    for splice in here {
        let (start, end) = (
            (splice.first as usize).checked_sub(1)?,
            splice.last as usize,
        );
        let (kept, old) = (lines.get(done..start)?, lines.get(start..end)?);
        edited.extend(kept.concat());
        // A last line with no ending stays so, and the new lines then follow their endings.
        let is_last = end == lines.len() && !body.is_empty() && !body.ends_with(b"\n");
        let ending = ending_near(&lines, start);
        if is_last && old.is_empty() {
            edited.extend(ending.bytes());
        }
        edited.extend(splice.replacement.join(ending).bytes());
        if !is_last && !splice.replacement.is_empty() {
            edited.extend(ending.bytes());
        }
        done = end;
    }
    edited.extend(lines[done..].concat());
    Some(edited)
}

/// The ending of the line at `index`, or of the last line before it that has one.
fn ending_near(lines: &[&[u8]], index: usize) -> &'static str {
    let mut before = lines[..lines.len().min(index + 1)].iter().rev();
    match before.find(|line| line.ends_with(b"\n")) {
        Some(line) if line.ends_with(b"\r\n") => "\r\n",
        _ => "\n",
    }
}

/// One splice that turns `content` into `text`, leaving alone the lines that both start and end
/// with. `None` if their lines are the same.
pub fn between(path: &str, content: Option<&[u8]>, text: &str) -> Option<Splice> {
    let before = decode(content.unwrap_or_default());
    let (old, new) = (Vec::from_iter(before.lines()), Vec::from_iter(text.lines()));
    let (opening, closing) = common_ends(&old, &new);
    (old != new).then(|| Splice {
        path: path.to_owned(),
        file: version(content),
        first: opening as u32 + 1,
        last: (old.len() - closing) as u32,
        replacement: Vec::from_iter(
            new[opening..new.len() - closing]
                .iter()
                .map(|&line| line.to_owned()),
        ),
    })
}

/// How many lines the two share at their start, and then at their end, whatever space ends them.
pub fn common_ends(old: &[&str], new: &[&str]) -> (usize, usize) {
    let same = |(a, b): &(&&str, &&str)| a.trim_end() == b.trim_end();
    let opening = old.iter().zip(new).take_while(same).count();
    let rest = old[opening..].iter().rev().zip(new[opening..].iter().rev());
    (opening, rest.take_while(same).count())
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

    #[test]
    fn the_mark_the_line_endings_and_other_bytes_are_kept() {
        let splices = [splice(3, 3, &["z"]), splice(1, 1, &["x", "y"])];
        let edited = apply("a.py", b"\xEF\xBB\xBFa\r\n\xE9\nc", &splices);
        assert_eq!(edited.unwrap(), b"\xEF\xBB\xBFx\r\ny\r\n\xE9\nz");
    }

    #[test]
    fn lines_are_inserted_at_either_end() {
        let ends = [splice(1, 0, &["x"]), splice(3, 2, &["y"])];
        assert_eq!(apply("a.py", b"a\nb\n", &ends).unwrap(), b"x\na\nb\ny\n");
        let open = apply("a.py", b"a\r\nb", &ends);
        assert_eq!(open.unwrap(), b"x\r\na\r\nb\r\ny");
        assert_eq!(apply("a.py", b"", &ends[..1]).unwrap(), b"x\n");
        assert_eq!(apply("a.py", b"a\n", &ends), None);
    }

    #[test]
    fn touching_splices_do_not_overlap() {
        assert_eq!(overlap(&[splice(3, 4, &[]), splice(1, 2, &[])]), None);
        assert!(overlap(&[splice(3, 4, &[]), splice(1, 3, &[])]).is_some());
        assert!(overlap(&[splice(3, 2, &["a"]), splice(3, 2, &["b"])]).is_some());
        assert!(overlap(&[splice(3, 2, &["a"]), splice(2, 3, &[])]).is_some());
    }

    #[test]
    fn a_file_that_has_moved_on_or_is_not_plain_text_is_refused() {
        let refusal = |made_for: &[u8], now: &[u8]| {
            let file = version(Some(made_for));
            let splices = [Splice {
                file,
                ..splice(1, 1, &["x"])
            }];
            edited(&splices, &|_| Ok(Some(now.to_vec()))).map_err(|error| error.to_string())
        };
        assert_eq!(refusal(b"a\n", b"a\r\n").unwrap()[0].1, b"x\r\n");
        assert!(refusal(b"a\n", b"b\n").unwrap_err().contains("has changed"));
        let wide = b"\xFF\xFEa\0\n\0";
        assert!(refusal(wide, wide).unwrap_err().contains("UTF-16"));
    }
}
