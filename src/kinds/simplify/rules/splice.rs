//! What a removal leaves of a file: no double gap where lines went, and no file if all of it did.

use crate::review::edit::{self, Splice};
use crate::sys::text::decode;

/// Files that mean something even when they are empty.
const KEPT_EMPTY: [&str; 5] = ["__init__", "mod", "lib", "main", "index"];

/// A line of the file, once the splices are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Line {
    Code,
    Blank,
    Removed,
    /// Blank, and not needed any more.
    Surplus,
}

/// A file's name, without its folder or extension.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The file at `path` after those of `splices` that are for it. `None` when nothing is left of it.
pub fn apply(path: &str, content: &[u8], splices: &[Splice]) -> Option<Vec<u8>> {
    let mut splices = Vec::from_iter(splices.iter().filter(|s| s.path == path).cloned());
    for line in surplus_blanks(&decode(content), &splices) {
        splices.push(Splice {
            path: path.to_owned(),
            file: String::new(),
            first: line,
            last: line,
            replacement: Vec::new(),
        });
    }
    let edited = edit::apply(path, content, &splices).unwrap_or_else(|| content.to_vec());
    let is_gone = decode(&edited).trim().is_empty() && !KEPT_EMPTY.contains(&stem(path));
    (!is_gone).then_some(edited)
}

/// The numbers of the blank lines that the deletions among `splices` leave over.
fn surplus_blanks(text: &str, splices: &[Splice]) -> Vec<u32> {
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let covering = splices.iter().find(|s| s.covers(&s.path, number));
        lines.push(match covering {
            Some(splice) if splice.replacement.is_empty() => Line::Removed,
            None if line.trim().is_empty() => Line::Blank,
            _ => Line::Code,
        });
    }
    for at in 0..lines.len() {
        if lines[at] == Line::Removed && (at == 0 || lines[at - 1] != Line::Removed) {
            close_gap(&mut lines, at);
        }
    }
    let surplus = (1..).zip(lines).filter(|(_, line)| *line == Line::Surplus);
    surplus.map(|(number, _)| number).collect()
}

/// Keeps the longer of the two runs of blank lines that the deletion at `at` brought together, and
/// neither at an end of the file.
fn close_gap(lines: &mut [Line], at: usize) {
    let is_code = |line: &Line| *line == Line::Code;
    let start = lines[..at].iter().rposition(is_code).map(|code| code + 1);
    let end = lines[at..].iter().position(is_code).map(|code| at + code);
    let height = |run: &[Line]| run.iter().filter(|line| **line == Line::Blank).count();
    let surplus = match (start, end) {
        (Some(start), Some(end)) if height(&lines[start..at]) < height(&lines[at..end]) => {
            start..at
        }
        (Some(_), Some(end)) => at..end,
        _ => start.unwrap_or(0)..end.unwrap_or(lines.len()),
    };
    for line in lines[surplus]
        .iter_mut()
        .filter(|line| **line == Line::Blank)
    {
        *line = Line::Surplus;
    }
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
}
