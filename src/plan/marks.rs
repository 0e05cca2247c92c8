//! Boxes, task numbers and inline code, as people spell them.

const TICKS: [char; 9] = ['x', 'X', '✓', '✔', '✅', '☑', '☒', '×', 'ｘ'];
/// What people put in a box that is begun, dropped or in doubt.
const NOT_TICKS: [char; 8] = ['-', '~', '/', '>', '?', '!', '.', '_'];
/// Words that people add after a box as they tick it.
const NOTES: [&str; 4] = ["done", "complete", "completed", "finished"];
const EMPHASIS: [char; 3] = ['*', '_', '~'];
/// The most characters between a box's brackets.
const WIDEST: usize = 6;

/// Whether the box that `text` starts with is ticked, and what follows it.
pub fn leading_box(text: &str) -> Option<(bool, &str)> {
    let (done, rest) = box_or_link(text)?;
    // `[x](url)`, `[x][label]` and `[x]: url` are links, but `[x][P]` is a box and a tag.
    let tagged = rest.starts_with('[') && rest[1..].starts_with(char::is_uppercase);
    let link = rest.starts_with(['(', '[']) && !tagged || rest.starts_with(": http");
    (!link).then_some((done, rest))
}

/// [`leading_box`], for a place where a box is expected and a link is not.
pub fn box_or_link(text: &str) -> Option<(bool, &str)> {
    let bare = text.trim_start_matches(EMPHASIS);
    match bare.strip_prefix(['☐', '☑', '☒']) {
        Some(rest) => Some((!bare.starts_with('☐'), rest)),
        None => brackets(bare.strip_prefix('\\').unwrap_or(bare)),
    }
}

fn brackets(text: &str) -> Option<(bool, &str)> {
    let inside = text.strip_prefix('[')?;
    let mut chars = inside.char_indices().take(WIDEST + 1);
    let (close, _) = chars.find(|&(_, c)| c == ']')?;
    let filler = |c: char| c.is_whitespace() || matches!(c, '\\' | '*' | '\u{200B}' | '\u{FE0F}');
    let mut marks = inside[..close].chars().filter(|&c| !filler(c));
    let done = match (marks.next(), marks.next()) {
        (None, _) => false,
        (Some(mark), None) if TICKS.contains(&mark) => true,
        (Some(mark), None) if NOT_TICKS.contains(&mark) => false,
        _ => return None,
    };
    Some((done, &inside[close + 1..]))
}

/// The state of everything box-shaped in `text`, wherever it stands.
fn box_shapes(text: &str) -> impl Iterator<Item = bool> {
    // 0xE2 starts the ballot box characters.
    memchr::memchr2_iter(b'[', 0xE2, text.as_bytes())
        .filter_map(|at| Some(box_or_link(&text[at..])?.0))
}

/// A quick test that is false only when `text` has no task.
pub fn may_hold_box(text: &str) -> bool {
    box_shapes(text).next().is_some()
}

/// A quick test that is false only when `text` has no finished task.
pub fn may_hold_tick(text: &str) -> bool {
    // A comment inside a box is blanked before the box is read.
    box_shapes(text).any(|done| done) || text.contains("<!--")
}

/// What follows a box, without the emphasis that closed around it or Kiro's star.
pub fn after_box(rest: &str) -> &str {
    let bare = rest.trim_start_matches(EMPHASIS);
    match bare.chars().next() {
        Some(next) if !next.is_whitespace() => rest,
        _ => bare.trim_start(),
    }
}

/// Whether what follows a box is a note on it, as in `[x] done`, and not the rest of a sentence.
pub fn is_note(rest: &str) -> bool {
    let rest = rest.trim_start();
    let word = rest
        .split(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or_default();
    let sign =
        |c: char| c.is_ascii_digit() || "(-".contains(c) || !c.is_ascii() && !c.is_alphabetic();
    rest.is_empty()
        || rest.starts_with(sign)
        || NOTES.iter().any(|note| note.eq_ignore_ascii_case(word))
}

/// A heading's box, which may lead it, follow its number or end it, and the title that is left.
pub fn heading_box(heading: &str) -> Option<(bool, String)> {
    let heading = heading.strip_prefix("- ").unwrap_or(heading);
    let unnumbered = heading.len() - without_number(heading).len();
    let leading = |at: usize| {
        let (done, rest) = leading_box(&heading[at..])?;
        let title = format!("{}{}", &heading[..at], after_box(rest));
        Some((done, title.trim().to_owned()))
    };
    let trailing = |(space, _): (usize, &str)| {
        let (done, rest) = leading_box(&heading[space + 1..])?;
        is_note(after_box(rest)).then(|| (done, heading[..space].trim().to_owned()))
    };
    leading(0)
        .or_else(|| leading(unnumbered))
        .or_else(|| heading.rmatch_indices(" [").find_map(trailing))
}

/// A title without its `3b.`, `T004`, `1.2` or `Task 7:`.
pub fn without_number(title: &str) -> &str {
    let bare = title.trim_start_matches(EMPHASIS);
    let word = |word: &&str| Some(strip_prefix_ignoring_case(bare, word)?.trim_start());
    let rest = ["task ", "step ", "phase "].iter().find_map(word);
    let rest = rest.unwrap_or(bare);
    let (number, name) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let letters = number.chars().filter(|c| c.is_alphabetic()).count();
    if letters > 2 || !number.contains(|c: char| c.is_ascii_digit()) {
        return title;
    }
    name.trim_start_matches(|c: char| c.is_whitespace() || "-–—:|".contains(c))
}

pub fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece<'a> {
    Prose(&'a str),
    Code(&'a str),
}

/// Splits `text` at its code spans.
pub fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(open) = text.find('`') {
        let inside = text[open..].trim_start_matches('`');
        let fence = &text[open..text.len() - inside.len()];
        let Some((code, rest)) = inside.split_once(fence) else {
            break;
        };
        pieces.extend([Piece::Prose(&text[..open]), Piece::Code(code.trim())]);
        text = rest;
    }
    pieces.push(Piece::Prose(text));
    pieces
}
