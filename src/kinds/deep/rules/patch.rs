//! A fixer's exact replacements: read, and held within the hunks under review.

use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::form::plain_words;
use crate::contract::Code;
use crate::contract::fields::label_of;
use crate::model::change::{FileDiff, LineKind, Side};
use crate::review::edit::{self, Splice};
use crate::sys::text::{one_line, shorten};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proposal {
    Replace(Vec<Splice>),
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
    let mut replacements: Vec<Splice> = Vec::new();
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

fn place(block: &Block, file: &FileDiff, text: &str) -> Result<Splice, &'static str> {
    let same = |(a, b): &(&&str, &&str)| a.trim_end() == b.trim_end();
    let (old, new) = (&block.old, &block.new);
    if old.is_empty() {
        return Err("the OLD lines are missing; to insert, repeat the line before");
    }
    // Lines that are repeated only to find the place are neither rewritten nor held to the hunks.
    let (before, after) = edit::common_ends(old, new);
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
        [lines] => Ok(Splice {
            path: block.path.clone(),
            file: edit::version(Some(text.as_bytes())),
            first: lines.start as u32 + 1,
            last: lines.end as u32,
            replacement: with.iter().map(|&line| line.to_owned()).collect(),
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

#[cfg(test)]
mod tests {
    use super::super::specimens::change;
    use super::*;

    fn placed(old: &str, new: &str) -> Result<Splice, &'static str> {
        let answer = format!("```\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```");
        let change = change("app.py", 3, " c\n-x\n+d\n c\n");
        let block = &read(&answer, "app.py").unwrap()[0];
        place(block, &change.files[0], "a\nb\nc\nd\nc\nf\n")
    }

    #[test]
    fn only_the_lines_that_differ_must_be_in_a_hunk() {
        let lines = |old, new| placed(old, new).map(|splice| (splice.first, splice.last));
        assert_eq!(lines("a\nb\nc\nd", "a\nb\nc\nD"), Ok((4, 4)));
        assert_eq!(lines("d", "d\nmore"), Ok((5, 4)));
        assert!(placed("b\nc", "B\nC").unwrap_err().contains("outside"));
        assert!(placed("c", "C").unwrap_err().contains("more than once"));
        assert!(placed("z", "Z").unwrap_err().contains("not there"));
        assert!(placed("d", "[REDACTED:token-1]").is_err());
    }
}
