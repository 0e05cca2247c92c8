//! What a task asks for before it may be ticked.

use std::collections::HashSet;

use super::fields::Fields;
use super::marks::{self, Piece};

/// The words that join a list of paths.
const LINKS: [&str; 2] = ["or", "and"];
const UNFILLED: &str = "<>";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Requirement {
    /// `**Evidence:** none — <reason>`.
    OptOut(String),
    /// `**Evidence:** <globs or paths>`: a read of any one.
    Read(Vec<String>),
    /// ``**Evidence:** run: `<command>` ``: a pass of each.
    Run(Vec<String>),
    /// No override: a test, or something the task names.
    Usual(Named),
}

/// What a task mentions. Any word may be a path; only one that was read matters.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Named {
    pub paths: Vec<String>,
    /// The possible paths anywhere in the task. A document among them counts when it is written.
    pub words: Vec<String>,
    /// The code spans in a checklist item or a table row that could be commands.
    pub spans: Vec<String>,
    /// The code spans and code lines of the Verification text.
    pub commands: Vec<String>,
    /// The rest of the Verification text, where a command may stand unquoted.
    pub prose: String,
    /// The task says `none` and gives no reason.
    pub reason_missing: bool,
}

impl Default for Requirement {
    fn default() -> Self {
        Self::Usual(Named::default())
    }
}

impl Requirement {
    /// `wording` is all that the task says. A brief task, such as a checklist item, has no room
    /// for a Verification field, so a path or command counts anywhere in it.
    pub(super) fn of(fields: &Fields, wording: &str, is_brief: bool) -> Self {
        let mut named = Named::default();
        for value in fields
            .evidence
            .iter()
            .filter(|value| !is_placeholder(value))
        {
            let requirement = match (after_none(value), after_run(value)) {
                (Some(reason), _) => {
                    named.reason_missing = true;
                    (!is_placeholder(reason)).then(|| Self::OptOut(reason.replace('\n', " ")))
                }
                (_, Some(commands)) => (!commands.is_empty()).then_some(Self::Run(commands)),
                _ => Some(patterns(value))
                    .filter(|p| !p.is_empty())
                    .map(Self::Read),
            };
            if let Some(requirement) = requirement {
                return requirement;
            }
        }
        for piece in marks::pieces(&fields.verification) {
            match piece {
                Piece::Code(code) => named.commands.push(command(code)),
                Piece::Prose(prose) => named.prose.extend([prose, "\n"]),
            }
        }
        named.paths = paths(&fields.verification);
        named.words = paths(wording);
        if is_brief {
            named.paths.extend(named.words.iter().cloned());
            for piece in marks::pieces(wording) {
                match piece {
                    Piece::Code(code) if code.contains(' ') && !code.contains('\n') => {
                        named.spans.push(command(code));
                    }
                    _ => {}
                }
            }
        }
        for list in [&mut named.paths, &mut named.words] {
            list.sort();
            list.dedup();
        }
        Self::Usual(named)
    }
}

/// Nothing but punctuation, or a template's `<…>`.
fn is_placeholder(value: &str) -> bool {
    let bare = value.trim_start_matches(['`', '*', '_', '\\', '(', ' ']);
    bare.starts_with('<') && bare.contains('>')
        || !value.contains(|c: char| c.is_alphanumeric() || c == '*')
}

/// The reason, perhaps empty, if `value` is an opt-out and not a path such as `none.log`.
fn after_none(value: &str) -> Option<&str> {
    let markup = ['`', '*', '_'];
    let rest = marks::strip_prefix_ignoring_case(value.trim_start_matches(markup), "none")?;
    let rest = rest.trim_start_matches(markup);
    // Prose on the next line is not a reason, unless a dash leads to it.
    if rest.trim_start_matches([' ', '.']).starts_with('\n') {
        return Some("");
    }
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    if word.contains(char::is_alphanumeric)
        && !word.starts_with(['—', '–', ':', '('])
        && !word.starts_with("--")
    {
        return None;
    }
    // `none yet` gives no reason. One is set off by `because`, or by a mark that is no part of a word.
    let marks = |c: char| "-–—:,;.".contains(c);
    let rest = rest.trim_start();
    let leads = rest.starts_with(|c| marks(c) || c == '(') || rest.starts_with("because ");
    let breaks = [
        "—",
        "–",
        " - ",
        " -- ",
        ": ",
        ", ",
        "; ",
        ". ",
        " (",
        " because ",
    ];
    let start = breaks.iter().filter_map(|mark| rest.find(mark)).min();
    let start = if leads { Some(0) } else { start };
    let reason = start.map_or("", |start| &rest[start..]);
    let reason = reason.trim_start_matches(|c: char| c.is_whitespace() || marks(c));
    let bracketed = reason.strip_prefix('(').and_then(|r| r.strip_suffix(')'));
    Some(bracketed.unwrap_or(reason))
}

/// The commands after `run:`: the first code span and those listed with it, or else the line.
fn after_run(value: &str) -> Option<Vec<String>> {
    let unquoted = match marks::pieces(value)[..] {
        [Piece::Prose(""), Piece::Code(code), ..] if !code.ends_with(':') => code,
        _ => value,
    };
    let markup = ['*', '_'];
    let rest = marks::strip_prefix_ignoring_case(unquoted.trim_start_matches(markup), "run")?;
    let rest = rest.trim_start_matches(markup);
    let rest = match rest.trim_start().strip_prefix(':') {
        Some(rest) => rest.trim_start_matches(markup).trim_start(),
        None => Some(rest.trim_start()).filter(|_| rest.starts_with(" `"))?,
    };
    let mut commands = Vec::new();
    if rest.starts_with('`') {
        for piece in marks::pieces(rest) {
            match piece {
                Piece::Code(code) => commands.push(command(code)),
                Piece::Prose(link)
                    if matches!(link.trim_matches([' ', ',', '\n']), "" | "and" | "then") => {}
                Piece::Prose(_) => break,
            }
        }
    } else {
        let line = rest.lines().next().unwrap_or_default();
        commands.push(command(line.split(" — ").next().unwrap_or(line)));
    }
    commands.retain(|command| !is_placeholder(command) && !command.starts_with('#'));
    Some(commands)
}

fn command(code: &str) -> String {
    code.strip_prefix("$ ").unwrap_or(code).replace('\n', " ")
}

/// Paths and globs, divided by commas or spaces. A dash ends a line's list and starts a remark.
fn patterns(value: &str) -> Vec<String> {
    let value = collapse_placeholders(value);
    let mut in_prose = value.contains(UNFILLED);
    let (mut patterns, mut in_code) = (Vec::new(), HashSet::new());
    for line in value.lines() {
        for piece in marks::pieces(line) {
            let (list, remark) = match piece {
                Piece::Code(code) => {
                    let paths = code_paths(code);
                    in_code.extend(paths.iter().copied());
                    patterns.extend(paths);
                    continue;
                }
                Piece::Prose(prose) => {
                    let dashes = [" — ", " – ", " - ", " -- ", " ("];
                    let remark = dashes.iter().filter_map(|dash| prose.find(dash)).min();
                    (&prose[..remark.unwrap_or(prose.len())], remark)
                }
            };
            let is_sentence = |part: &str| part.split(' ').filter(|w| is_word(w)).count() > 1;
            in_prose |= list.split([',', ';']).any(is_sentence);
            patterns.extend(split_list(list));
            if remark.is_some() && !line.contains("), ") {
                break;
            }
        }
    }
    // In `a log of the tests in out/a.log`, `tests` is not a folder.
    if in_prose && patterns.iter().any(|p| is_path(p) || p.contains(UNFILLED)) {
        patterns.retain(|p| in_code.contains(p) || !is_word(p) && !p.contains("(optional)"));
    }
    let real = |p: &&str| !is_placeholder(p) && !p.contains(UNFILLED) && !LINKS.contains(p);
    let plain = |pattern| unescaped(without_position(pattern));
    patterns.into_iter().filter(real).map(plain).collect()
}

/// A code span is one path, spaces and all, unless commas make a list of it.
fn code_paths(code: &str) -> Vec<&str> {
    if code.contains(", ") || !code.contains(' ') && split_list(code).all(is_path) {
        split_list(code).collect()
    } else {
        vec![code]
    }
}

fn is_path(word: &str) -> bool {
    word.contains(['/', '.', '*'])
}

fn is_word(word: &str) -> bool {
    word.chars().all(char::is_lowercase) && !word.is_empty() && !LINKS.contains(&word)
}

/// Makes each `<…>` an [`UNFILLED`], so that an example inside it is not taken for a path.
/// The signs in `p99 < 5` and `rate > 9` are comparisons.
fn collapse_placeholders(value: &str) -> String {
    let compares = |c: char| c == ' ' || c == '=' || c.is_ascii_digit();
    let collapse = |part| {
        let mut signs = str::match_indices(part, '<').map(|(at, _)| at);
        match signs.find(|at| !part[at + 1..].starts_with(compares)) {
            Some(at) if part.ends_with('>') && !part.ends_with(" >") => [&part[..at], UNFILLED],
            _ => [part, ""],
        }
    };
    value.split_inclusive('>').flat_map(collapse).collect()
}

/// Commas inside a glob's braces, and spaces inside quotes, divide nothing.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let (mut braced, mut quoted) = (false, false);
    let divides = move |c: char| {
        braced = (braced || c == '{') && c != '}';
        quoted ^= c == '"';
        !quoted && (c.is_whitespace() || !braced && matches!(c, ',' | ';'))
    };
    list.split(divides).map(|word| {
        let word = word.trim_end_matches('.').trim_matches(['"', '\'']);
        let link = word.split_once("](").filter(|_| word.starts_with('['));
        link.map_or(word, |(_, target)| target.trim_end_matches(')'))
    })
}

/// Drops a `:12`, `::test_name` or `#L3`.
fn without_position(path: &str) -> &str {
    path.split([':', '#']).next().unwrap_or(path)
}

/// Everything in `text` that could be a path: each code span, and each word with and without the
/// brackets in it, since `app/(shop)/[id].tsx` is a path and `[guide](docs/a.md)` holds one.
fn paths(text: &str) -> Vec<String> {
    let spans = marks::pieces(text)
        .into_iter()
        .filter_map(|piece| match piece {
            Piece::Code(code) => Some(code),
            Piece::Prose(_) => None,
        });
    let quoted = text.split('"').skip(1).step_by(2);
    let words =
        text.split(|c: char| c.is_whitespace() || "`\"',;=<>|&…“”‘’—、。，（）".contains(c));
    let words = words.flat_map(|word| word.split(['(', ')', '[', ']']).chain([word]));
    let trim = |word| {
        let word = without_position(word).trim_end_matches(['.', '!', '?', ')']);
        let bold = word.strip_prefix("**").and_then(|w| w.strip_suffix("**"));
        bold.unwrap_or(word)
            .trim_start_matches(['(', '@'])
            .trim_end_matches('.')
    };
    let found = spans.chain(quoted).chain(words).map(trim);
    found
        .filter(|word| word.contains(char::is_alphanumeric))
        .map(unescaped)
        .collect()
}

/// Formatters put a backslash before these.
fn unescaped(path: &str) -> String {
    path.replace("\\_", "_").replace("\\*", "*")
}
