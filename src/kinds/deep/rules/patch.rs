//! A fixer's exact replacements: read, held within the hunks under review, and applied.

use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::form::plain_words;
use crate::contract::Code;
use crate::contract::fields::label_of;
use crate::model::change::{FileDiff, LineKind, Side};
use crate::sys::text::{one_line, shorten};

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Whole lines of a file as it is in the reviewed head, counted from 0, and what takes their place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub path: String,
    pub lines: Range<usize>,
    pub with: Vec<String>,
}

impl Replacement {
    /// Insertions at one point clash too, since their order would be a guess.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let (a, b) = (&self.lines, &other.lines);
        self.path == other.path && (a.start == b.start || (a.start < b.end && b.start < a.end))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proposal {
    Replace(Vec<Replacement>),
    Declined(String),
}

#[derive(Debug, Default, PartialEq)]
struct Block<'a> {
    path: String,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

/// The inner error goes back to the fixer. A block that names no file is for `home`.
pub fn judge(answer: &str, home: &str, code: &dyn Code) -> Result<Result<Proposal, String>> {
    let blocks = match read(answer, home) {
        Ok(blocks) if blocks.is_empty() => return Ok(declined(answer)),
        Ok(blocks) => blocks,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut replacements: Vec<Replacement> = Vec::new();
    for block in blocks {
        let file = code.change().file(&block.path);
        let file = file.filter(|file| file.skipped.is_none());
        let placed = match (file, code.text(Side::New, &block.path)?) {
            (Some(file), Some(text)) => place(&block, file, text),
            _ => Err("it is not among the files under review"),
        };
        match placed {
            Ok(new) if replacements.iter().any(|old| old.clashes_with(&new)) => {
                return Ok(Err("two replacements overlap; join them".to_owned()));
            }
            Ok(new) => replacements.push(new),
            Err(why) => return Ok(Err(format!("in {}, {why}", one_line(&block.path)))),
        }
    }
    Ok(Ok(Proposal::Replace(replacements)))
}

fn declined(answer: &str) -> Result<Proposal, String> {
    let mut lines = answer.lines();
    let line = lines.find(|line| plain_words(line).starts_with("no fix"));
    let line = line.ok_or("it has no replacement, and does not say `NO FIX:`")?;
    let why = label_of(line).map_or("no reason given", |(_, why)| why);
    Ok(Proposal::Declined(shorten(why, 400).into_owned()))
}

fn read<'a>(answer: &'a str, home: &str) -> Result<Vec<Block<'a>>, String> {
    let (mut blocks, mut path) = (Vec::new(), home.to_owned());
    let mut lines = answer.lines();
    while let Some(line) = lines.next() {
        if line.trim_start().starts_with("<<<<<<<") {
            let old = until(&mut lines, |line| line == "=======");
            let new = until(&mut lines, |line| line.starts_with(">>>>>>>"));
            let (old, new) = old.zip(new).ok_or(
                "a replacement is not closed; it needs a `=======` line and a `>>>>>>> NEW` line",
            )?;
            let path = path.clone();
            blocks.push(Block { path, old, new });
        } else if let Some((_, named)) = label_of(line).filter(|(label, _)| label == "file") {
            path = named.trim_matches('`').trim_start_matches("./").to_owned();
        }
    }
    Ok(blocks)
}

/// The lines before the one that `ends` them. `None` if none does.
fn until<'a>(lines: &mut std::str::Lines<'a>, ends: fn(&str) -> bool) -> Option<Vec<&'a str>> {
    let mut taken = Vec::new();
    loop {
        match lines.next()? {
            line if ends(line.trim()) => return Some(taken),
            line => taken.push(line),
        }
    }
}

fn place(block: &Block, file: &FileDiff, text: &str) -> Result<Replacement, &'static str> {
    let same = |(a, b): &(&&str, &&str)| a.trim_end() == b.trim_end();
    let (old, new) = (&block.old, &block.new);
    if old.is_empty() {
        return Err("the OLD lines are missing; to insert, repeat the line before");
    }
    // Lines that are repeated only to find the place are neither rewritten nor held to the hunks.
    let before = old.iter().zip(new).take_while(same).count();
    let ends = old[before..].iter().rev().zip(new[before..].iter().rev());
    let after = ends.take_while(same).count();
    let with = &new[before..new.len() - after];
    if with.is_empty() && before + after == old.len() {
        return Err("the NEW lines are the same as the OLD");
    }
    if with.iter().any(|line| line.contains("[REDACTED:")) {
        return Err("the NEW lines hold a placeholder for a masked value; leave that line alone");
    }
    let lines: Vec<&str> = text.lines().collect();
    let found = lines.windows(old.len()).enumerate();
    let found = found.filter(|(_, window)| window.iter().zip(old).all(|pair| same(&pair)));
    let found: Vec<_> = found
        .map(|(at, _)| at + before..at + old.len() - after)
        .collect();
    let allowed: Vec<_> = found.iter().filter(|at| is_in_a_hunk(at, file)).collect();
    match allowed[..] {
        [] if found.is_empty() => Err("the OLD lines are not there; copy whole lines exactly"),
        [] => Err("the replacement reaches outside the hunks under review"),
        [lines] => Ok(Replacement {
            path: block.path.clone(),
            lines: lines.clone(),
            with: with.iter().map(|&line| line.to_owned()).collect(),
        }),
        _ => Err("the OLD lines occur more than once; include more of what is around them"),
    }
}

fn is_in_a_hunk(lines: &Range<usize>, file: &FileDiff) -> bool {
    file.hunks.iter().any(|hunk| {
        let start = hunk.new_start.saturating_sub(1) as usize;
        let length = hunk.lines().filter(|l| l.kind != LineKind::Removed).count();
        start <= lines.start && lines.end <= start + length
    })
}

/// The file with its replacements made, keeping its BOM, its line endings and every other byte.
/// `None` for UTF-16, whose lines are not split by bytes.
pub fn apply(content: &[u8], replacements: &[&Replacement]) -> Option<Vec<u8>> {
    if content.starts_with(b"\xFF\xFE") || content.starts_with(b"\xFE\xFF") {
        return None;
    }
    let (bom, body) = content.split_at(if content.starts_with(BOM) {
        BOM.len()
    } else {
        0
    });
    let lines = body.split_inclusive(|&byte| byte == b'\n');
    let mut lines: Vec<Vec<u8>> = lines.map(<[u8]>::to_vec).collect();
    let is_crlf = lines.first().is_some_and(|line| line.ends_with(b"\r\n"));
    let ending: &[u8] = if is_crlf { b"\r\n" } else { b"\n" };
    let open_last = lines.last_mut().filter(|line| !line.ends_with(b"\n"));
    let was_open = open_last.map(|line| line.extend(ending)).is_some();

    let mut last_first = replacements.to_vec();
    last_first.sort_by_key(|replacement| std::cmp::Reverse(replacement.lines.start));
    for Replacement {
        lines: at, with, ..
    } in last_first
    {
        lines.get(at.clone())?;
        let with = with.iter().map(|line| [line.as_bytes(), ending].concat());
        lines.splice(at.clone(), with);
    }
    let body = lines.concat();
    let opened = body.strip_suffix(ending).filter(|_| was_open);
    Some([bom, opened.unwrap_or(&body)].concat())
}

#[cfg(test)]
mod tests {
    use super::super::specimens::change;
    use super::*;

    fn placed(old: &str, new: &str) -> Result<Replacement, &'static str> {
        let answer = format!("```\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```");
        let change = change("app.py", 3, " c\n-x\n+d\n c\n");
        let block = &read(&answer, "app.py").unwrap()[0];
        place(block, &change.files[0], "a\nb\nc\nd\nc\nf\n")
    }

    #[test]
    fn only_the_lines_that_differ_must_be_in_a_hunk() {
        assert_eq!(placed("a\nb\nc\nd", "a\nb\nc\nD").unwrap().lines, 3..4);
        assert_eq!(placed("d", "d\nmore").unwrap().lines, 4..4);
        assert!(placed("b\nc", "B\nC").unwrap_err().contains("outside"));
        assert!(placed("c", "C").unwrap_err().contains("more than once"));
        assert!(placed("z", "Z").unwrap_err().contains("not there"));
        assert!(placed("d", "[REDACTED:token-1]").is_err());
    }

    #[test]
    fn a_file_keeps_the_way_it_was_saved() {
        let replacement = Replacement {
            path: String::new(),
            lines: 1..2,
            with: vec!["x".to_owned(), "y".to_owned()],
        };
        let applied = |content: &[u8]| apply(content, &[&replacement]);
        assert_eq!(applied(b"\xE9\nb\nc\n").unwrap(), b"\xE9\nx\ny\nc\n");
        assert_eq!(
            applied(b"\xEF\xBB\xBFa\r\nb").unwrap(),
            b"\xEF\xBB\xBFa\r\nx\r\ny"
        );
        assert_eq!(applied(b"\xFF\xFEa\0\n\0b\0"), None);
    }
}
