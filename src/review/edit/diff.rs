//! Places a model's unified diff by its content. Models miscount hunks, give little context and
//! retype it carelessly, so line numbers only choose between places that fit equally well.

mod masked;
mod parse;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::{Read, Splice, is_plain_text, version};
use crate::model::change::LineKind::{Added, Context, Removed};
use crate::model::finding::Location;
use crate::sys::repo_path::inside;
use crate::sys::text::{decode, one_line, shorten, size};
use parse::{FilePatch, Hunk, Line};

const MAX_BYTES: usize = 256 << 10;

/// The edits that `diff` stands for, or why it cannot be placed. `near` is where its finding is:
/// a diff that names no file is for that one. The outer error is a failure to read the code.
pub fn place(diff: &str, near: &Location, read: &Read) -> Result<Result<Vec<Splice>, String>> {
    if diff.len() > MAX_BYTES {
        return Ok(Err(format!("it is over the limit of {}", size(MAX_BYTES))));
    }
    let (mut targets, mut values) = (Vec::new(), BTreeMap::new());
    for patch in parse::files(diff) {
        let (path, content) = match target(&patch, &near.path, read)? {
            Ok(target) => target,
            Err(why) => return Ok(Err(why)),
        };
        let text = decode(content.as_deref().unwrap_or_default());
        masked::learn(&patch, &text, near.line as usize, &mut values);
        targets.push((path, version(content.as_deref()), text));
    }
    let mut diff = diff.to_owned();
    for (placeholder, value) in &values {
        diff = diff.replace(placeholder, value);
    }
    let mut splices = Vec::new();
    for (patch, (path, version, text)) in parse::files(&diff).iter().zip(targets) {
        let file = File::new(&path, version, &text, near);
        for hunk in &patch.hunks {
            if let Err(why) = file.place(hunk, &mut splices) {
                return Ok(Err(format!("in {}, {why}", one_line(&path))));
            }
        }
    }
    let mut new_lines = splices.iter().flat_map(|splice| &splice.replacement);
    let is_masked =
        new_lines.any(|line| masked::placeholders(line).any(|p| !values.contains_key(p)));
    Ok(if splices.is_empty() {
        Err("it changes nothing".to_owned())
    } else if is_masked {
        Err("its new lines hold a placeholder for a masked value".to_owned())
    } else {
        Ok(splices)
    })
}

/// A path, and its file's content unless the diff creates it.
type Target = (String, Option<Vec<u8>>);

/// The file that a patch is for.
fn target(patch: &FilePatch, home: &str, read: &Read) -> Result<Result<Target, String>> {
    let written = patch.path.unwrap_or(home).replace('\\', "/");
    let written = written.trim_start_matches("./");
    let bare = written.strip_prefix("b/").or(written.strip_prefix("a/"));
    let bare = bare.unwrap_or(written);
    let shown = one_line(&shorten(bare, 200));
    if patch.deletes {
        return Ok(Err(format!("it deletes {shown}, and may only edit files")));
    }
    // A model may give the finding's own file by its name alone, or by its place in a snapshot.
    let means_home = home.ends_with(&format!("/{bare}"))
        || (bare.starts_with('/') && bare.ends_with(&format!("/{home}")));
    let home = (means_home && !patch.creates).then_some(home);
    for path in [bare, written].into_iter().chain(home).filter_map(inside) {
        match read(&path)? {
            Some(content) if !is_plain_text(&content) => {
                return Ok(Err(format!("{shown} is binary or UTF-16")));
            }
            Some(_) if patch.creates => return Ok(Err(format!("{shown} exists already"))),
            Some(content) => return Ok(Ok((path, Some(content)))),
            None => {}
        }
    }
    let mut lines = patch.hunks.iter().flat_map(|hunk| &hunk.lines);
    Ok(match inside(bare) {
        None => Err(format!("{shown} is not inside the project")),
        Some(path) if lines.all(|line| line.kind == Added) => Ok((path, None)),
        Some(_) => Err(format!("there is no file {shown}")),
    })
}

/// A file that hunks are placed in. Lines are counted from 0 here.
struct File<'a> {
    path: &'a str,
    version: String,
    lines: Vec<&'a str>,
    /// The lines that are not blank, each with its index and without any of its spaces.
    solid: Vec<(usize, String)>,
    /// The finding's line, if it is in this file.
    cited: Option<usize>,
}

impl<'a> File<'a> {
    fn new(path: &'a str, version: String, text: &'a str, near: &Location) -> Self {
        let squeezed = text.lines().map(squeeze).enumerate();
        Self {
            path,
            version,
            lines: text.lines().collect(),
            solid: squeezed.filter(|(_, line)| !line.is_empty()).collect(),
            cited: (near.path == path).then(|| near.line.saturating_sub(1) as usize),
        }
    }

    /// Adds the hunk's edits to `placed`. If the hunk does not fit as a whole, each run of changed
    /// lines in it is placed by itself, and its context only counts for or against a place.
    fn place(&self, hunk: &Hunk, placed: &mut Vec<Splice>) -> Result<(), String> {
        let lines = &hunk.lines[..];
        if anchors(lines).next().is_none() {
            return self.insert(hunk, placed);
        }
        if let Ok(whole) = self.fit(hunk, 0..lines.len(), placed) {
            placed.extend(whole);
            return Ok(());
        }
        let mut start = 0;
        for run in lines.chunk_by(|a, b| (a.kind == Context) == (b.kind == Context)) {
            let end = start + run.len();
            if run[0].kind != Context {
                let splices = self.fit_run(hunk, start, end, placed)?;
                placed.extend(splices);
            }
            start = end;
        }
        Ok(())
    }

    /// Places one run of changes: by the lines it removes or, if none, by a line next to it.
    fn fit_run(
        &self,
        hunk: &Hunk,
        start: usize,
        end: usize,
        placed: &[Splice],
    ) -> Result<Vec<Splice>, String> {
        let lines = &hunk.lines;
        if anchors(&lines[start..end]).next().is_some() {
            return self.fit(hunk, start..end, placed);
        }
        let is_context = |at: &usize| lines[*at].kind == Context;
        let is_solid = |at: &usize| !lines[*at].text.trim().is_empty();
        let above = (0..start).rev().take_while(is_context).find(is_solid);
        let below = (end..lines.len()).take_while(is_context).find(is_solid);
        let spans = [above.map(|at| at..end), below.map(|at| start..at + 1)];
        let mut result = Err("nothing shows where its new lines go".to_owned());
        for span in spans.into_iter().flatten() {
            result = result.or_else(|_| self.fit(hunk, span, placed));
        }
        result
    }

    /// A hunk with no old lines has only its number to go by.
    fn insert(&self, hunk: &Hunk, placed: &mut Vec<Splice>) -> Result<(), String> {
        let after = match hunk.start {
            _ if self.lines.is_empty() => 0,
            Some(start) if hunk.is_insertion => start,
            Some(start) => start.saturating_sub(1),
            None => return Err("nothing shows where its new lines go".to_owned()),
        };
        let splices = self.splices(&hunk.lines, &[], after.min(self.lines.len()));
        if clash(&splices, placed) {
            return Err("two of its hunks overlap".to_owned());
        }
        placed.extend(splices);
        Ok(())
    }

    /// The edits of `span` of the hunk, at the best place that holds all of that span's old lines.
    fn fit(
        &self,
        hunk: &Hunk,
        span: std::ops::Range<usize>,
        placed: &[Splice],
    ) -> Result<Vec<Splice>, String> {
        let lines = &hunk.lines[span.clone()];
        let wanted = Vec::from_iter(anchors(lines).map(squeeze));
        let above = Vec::from_iter(anchors(&hunk.lines[..span.start]).map(squeeze));
        let below = Vec::from_iter(anchors(&hunk.lines[span.end..]).map(squeeze));
        let old_lines = hunk
            .lines
            .iter()
            .enumerate()
            .filter(|(_, l)| l.kind != Added);
        let leading = old_lines.take_while(|(at, l)| *at < span.start || l.text.trim().is_empty());
        let hint = hunk.start.map(|start| start.saturating_sub(1));
        let hint = hint.map(|start| start.saturating_add(leading.count()));

        let mut places = Vec::new();
        for (at, window) in self.solid.windows(wanted.len()).enumerate() {
            if !window.iter().map(|(_, line)| line).eq(&wanted) {
                continue;
            }
            let (first, last) = (window[0].0, window[window.len() - 1].0);
            let context = agreement(self.solid[..at].iter().rev(), above.iter().rev())
                + agreement(self.solid[at + wanted.len()..].iter(), below.iter());
            let rank = (
                Reverse(context),
                hint != Some(first),
                !self.cited.is_some_and(|at| (first..=last).contains(&at)),
                hint.or(self.cited).map(|hint| hint.abs_diff(first)),
            );
            places.push((rank, window));
        }
        places.sort_by_key(|(rank, _)| *rank);
        let quoted = one_line(&shorten(anchors(lines).next().unwrap_or("").trim(), 80));
        match &places[..] {
            [] => return Err(format!("the lines from `{quoted}` on are not there")),
            [(best, _), (next, _), ..] if best == next && best.3.is_none() => {
                return Err(format!("`{quoted}` is there more than once; add context"));
            }
            _ => {}
        }
        for (_, window) in places {
            let matched = Vec::from_iter(window.iter().map(|(index, _)| *index));
            let splices = self.splices(lines, &matched, self.start_of(lines, matched[0]));
            if !clash(&splices, placed) {
                return Ok(splices);
            }
        }
        Err("two of its hunks overlap".to_owned())
    }

    /// Where `lines` begin, given where their first old line that is not blank stands.
    fn start_of(&self, lines: &[Line], first: usize) -> usize {
        let old = lines.iter().filter(|line| line.kind != Added);
        let blanks = old.take_while(|line| line.text.trim().is_empty()).count();
        let above = self.lines[..first].iter().rev().take(blanks);
        first - above.take_while(|line| line.trim().is_empty()).count()
    }

    /// Walks `lines` from the file's line `start`, and makes a splice of each run of changes.
    /// `matched` has the place of each old line that is not blank.
    fn splices(&self, lines: &[Line], matched: &[usize], start: usize) -> Vec<Splice> {
        let indents = self.indents(lines, matched);
        let (mut matched, mut next) = (matched.iter(), start);
        let mut splices: Vec<Splice> = Vec::new();
        for line in lines {
            let is_at_a_blank = self.lines.get(next).is_some_and(|l| l.trim().is_empty());
            let old = match line.kind {
                Added => next..next,
                _ if line.text.trim().is_empty() => next..next + usize::from(is_at_a_blank),
                _ => matched.next().map_or(next..next, |&at| at..at + 1),
            };
            next = old.end;
            if line.kind == Context {
                continue;
            }
            if splices.last().is_none_or(|s| s.last as usize != old.start) {
                splices.push(Splice {
                    path: self.path.to_owned(),
                    file: self.version.clone(),
                    first: old.start as u32 + 1,
                    last: old.start as u32,
                    replacement: Vec::new(),
                });
            }
            if let Some(splice) = splices.last_mut() {
                splice.last = old.end as u32;
                let new = (line.kind == Added).then(|| reindent(line.text, &indents));
                splice.replacement.extend(new);
            }
        }
        splices.retain(|s| self.lines[s.first as usize - 1..s.last as usize] != s.replacement);
        splices
    }

    /// For each indentation in the diff's old lines, what the file really has there. Removed lines
    /// decide it where there are any, since a context line often loses its leading space.
    fn indents<'d>(&self, lines: &[Line<'d>], matched: &[usize]) -> BTreeMap<&'d str, &'a str> {
        let old = lines.iter().filter(|line| is_anchor(line));
        let removes = old.clone().any(|line| line.kind == Removed);
        let mut indents = BTreeMap::new();
        for (line, &at) in old.zip(matched) {
            let (said, real) = (indent(line.text), indent(self.lines[at]));
            let lost_its_mark = real.strip_prefix(' ') == Some(said);
            if line.kind == Removed || !(removes || lost_its_mark) {
                indents.entry(said).or_insert(real);
            }
        }
        indents
    }
}

/// Whether the line says something about where its hunk is: it is in the old file, and not blank.
fn is_anchor(line: &Line) -> bool {
    line.kind != Added && !line.text.trim().is_empty()
}

fn anchors<'a>(lines: &'a [Line]) -> impl Iterator<Item = &'a str> {
    let found = lines.iter().filter(|line| is_anchor(line));
    found.map(|line| line.text)
}

/// How many of the lines agree, pair by pair.
fn agreement<'a>(
    real: impl Iterator<Item = &'a (usize, String)>,
    said: impl Iterator<Item = &'a String>,
) -> usize {
    real.zip(said).filter(|((_, a), b)| a == *b).count()
}

fn clash(new: &[Splice], placed: &[Splice]) -> bool {
    new.iter().any(|a| placed.iter().any(|b| a.clashes_with(b)))
}

fn squeeze(line: &str) -> String {
    line.split_whitespace().collect()
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// A new line, moved as far as the old line nearest to it in depth was out.
fn reindent(line: &str, indents: &BTreeMap<&str, &str>) -> String {
    if line.trim().is_empty() {
        return String::new();
    }
    let mut deepest_first = indents.iter().rev();
    if let Some((said, real)) = deepest_first.find(|(said, _)| line.starts_with(**said)) {
        return format!("{real}{}", &line[said.len()..]);
    }
    // It is less deep than any old line, so it takes what they all lost.
    let lost = indents.first_key_value();
    let lost = lost.and_then(|(said, real)| real.strip_suffix(said));
    format!("{}{line}", lost.unwrap_or_default())
}
