//! Examples that hold a fence as long as their own.
//!
//! CommonMark ends such an example at the inner block's closing line. The example's own closing
//! line then opens a block, which hides the tasks after it.

use std::ops::Range;

struct Open {
    /// Where its backticks or tildes are.
    marks: Range<usize>,
    indent: usize,
    has_language: bool,
    /// The marks of the blocks that have opened and closed inside it.
    inner: Vec<Range<usize>>,
}

/// Overwrites the fences inside examples, so that each example is one block. Offsets stay put.
///
/// Only an opening line can name a language, so inside a block such a line starts another.
pub fn flatten(text: &mut String) {
    if !text.contains("```") && !text.contains("~~~") {
        return;
    }
    let (mut open, mut inner) = (Vec::<Open>::new(), Vec::new());
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let Some(fence) = fence(line, start, open.is_empty()) else {
            continue;
        };
        match open.last() {
            Some(outer) if !text[fence.marks.clone()].starts_with(&text[outer.marks.clone()]) => {}
            Some(outer) if !fence.has_language && fence.indent >= outer.indent + 4 => {}
            Some(_) if !fence.has_language => close(&mut open, fence.marks, &mut inner),
            _ => open.push(fence),
        }
    }
    if open.first().is_some_and(|first| !first.has_language) {
        // That may be the closing line of a block whose opener was taken for another's end.
        return;
    }
    for marks in inner.into_iter().chain(open.into_iter().map(|o| o.marks)) {
        let dots = ".".repeat(marks.len());
        text.replace_range(marks, &dots);
    }
}

/// Ends the innermost open block at `closer`, and adds the fences that it held to `inner`.
fn close(open: &mut Vec<Open>, closer: Range<usize>, inner: &mut Vec<Range<usize>>) {
    let Some(closed) = open.pop() else { return };
    inner.extend(closed.inner);
    if let Some(outer) = open.last_mut() {
        outer.inner.extend([closed.marks, closer]);
    }
}

/// The fence on the `line` at offset `start`. An outermost one may follow a list's bullet.
fn fence(line: &str, start: usize, is_outermost: bool) -> Option<Open> {
    let mut rest = line.trim_start_matches(|c: char| c == '>' || c.is_whitespace());
    if is_outermost {
        rest = super::markdown::after_bullet(rest).map_or(rest, str::trim_start);
    }
    let mark = rest.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let language = rest.trim_start_matches(mark);
    let (indent, length) = (line.len() - rest.len(), rest.len() - language.len());
    (length >= 3 && !language.contains(mark)).then(|| Open {
        marks: start + indent..start + indent + length,
        indent,
        has_language: !language.trim().is_empty(),
        inner: Vec::new(),
    })
}
