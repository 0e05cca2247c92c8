//! Turns a removal as it was written into edits of lines that are really there.

use anyhow::Result;

use super::answer::{Cut, Written};
use super::{Proposal, ROLE, fence};
use crate::contract::{self, Citation, Code};
use crate::git::is_notebook;
use crate::model::change::Side;
use crate::model::claim::{DropReason, Dropped};
use crate::review::edit::{Splice, overlap, paths};
use crate::syntax::Source;
use crate::sys::text::{fingerprint, shorten};

const MOST_EDITS: usize = 30;
const SUMMARY_CHARS: usize = 200;
const REASON_CHARS: usize = 1_000;

type Fault = (DropReason, String);

/// The proposal, or why it is dropped. The outer error is a failure to read the code.
pub fn place(written: &Written, code: &dyn Code) -> Result<Result<Proposal, Dropped>> {
    let summary = written.summary.as_deref().unwrap_or("remove these lines");
    let summary = shorten(summary, SUMMARY_CHARS).into_owned();
    let checked = edits(written, code)?.and_then(|edits| {
        let existed_for = fence::stated_reason(written.existed_for.as_deref())?;
        Ok((edits, shorten(existed_for, REASON_CHARS).into_owned()))
    });
    Ok(match checked {
        Ok((edits, existed_for)) => Ok(Proposal {
            id: fingerprint(&[&serde_json::to_string(&edits)?]),
            path: edits[0].path.clone(),
            line: edits[0].first,
            summary,
            existed_for,
            safe_because: (written.safe_because.as_ref())
                .map(|text| shorten(text, REASON_CHARS).into_owned()),
            edits,
        }),
        Err(fault) => Err(dropped(written, fault)),
    })
}

pub fn dropped(written: &Written, (reason, detail): Fault) -> Dropped {
    let summary = written.summary.as_deref().unwrap_or("a removal");
    Dropped {
        reason,
        detail,
        path: written.cuts[0].at.path.clone(),
        line: written.cuts[0].at.number(),
        summary: shorten(summary, SUMMARY_CHARS).into_owned(),
        sources: vec![ROLE.to_owned()],
        id: None,
    }
}

fn malformed<T>(detail: impl Into<String>) -> Result<Result<T, Fault>> {
    Ok(Err((DropReason::Malformed, detail.into())))
}

fn edits(written: &Written, code: &dyn Code) -> Result<Result<Vec<Splice>, Fault>> {
    if written.cuts.len() > MOST_EDITS {
        return malformed(format!("a removal may edit at most {MOST_EDITS} places"));
    }
    let mut edits = Vec::new();
    for cut in &written.cuts {
        match edit(cut, code)? {
            Ok(edit) => edits.push(edit),
            Err(fault) => return Ok(Err(fault)),
        }
    }
    if let Some(Splice { path, first, .. }) = overlap(&edits) {
        return malformed(format!("two of its edits overlap at {path}:{first}"));
    }
    for at in 0..edits.len() {
        let text = code.text(Side::New, &edits[at].path)?.unwrap_or_default();
        take_decorators(&mut edits, at, text);
    }
    for path in paths(&edits) {
        let before = code.text(Side::New, path)?.unwrap_or_default();
        let after = fence::edited(path, before, &edits).unwrap_or_default();
        let parses = |text: &str| Source::parse(path, text).is_some_and(|s| !s.has_errors());
        if after == before {
            return malformed(format!("it leaves {path} as it is"));
        }
        if parses(before) && !parses(&after) {
            return malformed(format!("{path} does not parse without exactly those lines"));
        }
    }
    Ok(Ok(edits))
}

fn edit(cut: &Cut, code: &dyn Code) -> Result<Result<Splice, Fault>> {
    let cited = &cut.at;
    let Some(path) = &cited.path else {
        return malformed("it names no file; start it with `REMOVE: path:first-last`");
    };
    // These lines will be edited, so a quote that is only nearly right must not choose them.
    let at = match contract::locate_exactly(path, cited.number(), cited.quote.as_deref(), code)? {
        Ok(at) => at,
        Err(fault) => return Ok(Err(fault)),
    };
    let (file, path) = (code.change().file(&at.path), at.path);
    let text = code.text(Side::New, &path)?;
    let Some(text) = text.filter(|text| at.side == Side::New && !text.contains('\0')) else {
        return malformed(format!("those lines are not in {path} as it is now"));
    };
    if is_notebook(&path) {
        return malformed(format!("{path} is a notebook, and those are not edited"));
    }
    if let Some(why) = file.and_then(|file| file.skipped.as_ref()) {
        return malformed(format!("{path} is not to be edited ({why})"));
    }
    if (cut.replacement.iter()).any(|line| line.contains("[REDACTED:")) {
        return malformed("its new code holds a masked value");
    }
    let lines: Vec<&str> = text.lines().collect();
    let quoted = (
        at.line,
        at.line + at.excerpt.lines.len().saturating_sub(1) as u32,
    );
    let (first, last) = match (cited.number(), cited.last) {
        (Some(first), Some(last)) => range(cited, (first, last), at.line, &lines),
        _ if cut.replacement.is_empty() => whole_definition(&path, text, quoted),
        _ => quoted,
    };
    let old = lines.get((first as usize).wrapping_sub(1)..last as usize);
    let Some([opening, ..]) = old else {
        return malformed(format!("{path} has no lines {first}-{last}"));
    };
    Ok(Ok(Splice {
        file: fingerprint(&[text]),
        path,
        first,
        last,
        replacement: indented(&cut.replacement, opening),
    }))
}

/// The cited range if the quote is in it; else one as long, from where the quote was found.
fn range(cited: &Citation, (first, last): (u32, u32), found: u32, lines: &[&str]) -> (u32, u32) {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let inside = lines.get((first as usize).wrapping_sub(1)..last as usize);
    let quote = squeezed(cited.quote.as_deref().unwrap_or_default().trim_matches('`'));
    let holds_quote = inside.is_some_and(|inside| squeezed(&inside.concat()).contains(&quote));
    match holds_quote || last < first || (first..=last).contains(&found) {
        true => (first, last),
        false => (found, found + (last - first)),
    }
}

/// Widens a range that starts at a definition's first line to the whole definition.
fn whole_definition(path: &str, text: &str, (first, last): (u32, u32)) -> (u32, u32) {
    let source = Source::parse(path, text);
    let mut definitions = source.iter().flat_map(Source::definitions);
    let opened = definitions.find(|d| d.is_nameable() && d.line == first);
    opened.map_or((first, last), |d| {
        (*d.lines.start(), last.max(*d.lines.end()))
    })
}

/// Extends a definition's deletion over its decorators and attributes, which would otherwise pass
/// to the next one.
fn take_decorators(edits: &mut [Splice], at: usize, text: &str) {
    let Splice { first, last, .. } = edits[at];
    let path = edits[at].path.clone();
    let (start, end) = whole_definition(&path, text, (first, last));
    if edits[at].replacement.is_empty() && end == last {
        let is_free = |line: &u32| !edits.iter().any(|edit| edit.covers(&path, *line));
        let free = (start..first).rev().take_while(is_free).last();
        edits[at].first = free.unwrap_or(first);
    }
}

/// Gives new code that was written at the margin the indentation of the old code.
fn indented(new: &[String], old: &str) -> Vec<String> {
    let at_margin = new
        .first()
        .is_some_and(|line| !line.starts_with([' ', '\t']));
    let indent = &old[..old.len() - old.trim_start().len()];
    let moved = |line: &String| match at_margin && !line.is_empty() {
        true => format!("{indent}{line}"),
        false => line.clone(),
    };
    new.iter().map(moved).collect()
}
