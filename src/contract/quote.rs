//! Turns a quote, as a model writes one, into the needles to look for in the code.

use lazy_regex::regex;

use super::test_file::path_comment;
use crate::sys::text::shorten;

/// The start of a longer quote is enough to place it, and bounds the search.
const MAX_LINES: usize = 40;
const MAX_CHARS: usize = 4000;
const MAX_PIECES: usize = 40;

/// How many lines may pass unquoted: at an ellipsis inside a line, at one on a line of its own,
/// and between two quoted lines.
const INLINE_GAP: usize = 12;
const BLOCK_GAP: usize = 200;
pub const SILENT_GAP: usize = 6;

/// Words that stand alone on many lines of any file.
const EVERYWHERE: &[&str] = &[
    "break", "continue", "done", "else", "end", "esac", "except", "false", "finally", "nil",
    "none", "null", "pass", "return", "self", "then", "this", "true", "try",
];

/// Code without whitespace, as pieces that must occur in order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Needle {
    pub pieces: Vec<Piece>,
    /// Whether the quote marks its lines as removed.
    pub removed: bool,
    /// Whether it would match too much to be trusted away from the cited line.
    pub trivial: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    pub text: String,
    /// At most this many lines after the previous piece.
    pub within: usize,
    /// Whether a wildcard stands before and after it on its line, so that it may be part of a word.
    pub open_ends: (bool, bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strictness {
    Literal,
    Wildcards,
    SkippedLines,
}

/// The needles for a quote, in rounds from the strictest to the loosest.
pub fn needles(quote: &str) -> Vec<Vec<Needle>> {
    let readings = readings(quote);
    let mut seen: Vec<Needle> = Vec::new();
    let rounds = [
        Strictness::Literal,
        Strictness::Wildcards,
        Strictness::SkippedLines,
    ];
    let round = |strictness| {
        let start = seen.len();
        for needle in readings
            .iter()
            .filter_map(|reading| reading.needle(strictness))
        {
            if !seen.contains(&needle) {
                seen.push(needle);
            }
        }
        seen[start..].to_vec()
    };
    rounds.map(round).into()
}

/// One line of a quote, or one side of an ellipsis, to be looked for by itself.
pub struct Fragment {
    pub needle: Needle,
    pub words: Vec<String>,
    /// Whether it may be the model's own note, such as `# ... validation ...`.
    pub may_be_a_note: bool,
}

/// Returns the fragments of each reading of a quote, leaving out those too common to mean anything.
pub fn fragments(quote: &str) -> Vec<Vec<Fragment>> {
    let note = regex!(r"^\s*(?:#[ .…]|//|\{?/\*|\* |-- |<!--|;;|[(\[<]?(?:\.{3,} |…))");
    let mut all = Vec::new();
    for reading in readings(quote) {
        let mut fragments = Vec::new();
        for line in reading.text.lines() {
            let may_be_a_note = note.is_match(line);
            let parts = match may_be_a_note {
                true => vec![line],
                false => regex!(r" (?:\.{3,}|…) ").split(line).collect(),
            };
            for part in parts {
                let part = Reading {
                    text: part.to_owned(),
                    removed: reading.removed,
                };
                let needle = part.needle(Strictness::Wildcards);
                if let Some(needle) = needle.filter(|needle| !needle.trivial) {
                    fragments.push(Fragment {
                        needle,
                        words: words(&wildcard().replace_all(&part.text, " ")),
                        may_be_a_note,
                    });
                }
            }
        }
        fragments.truncate(MAX_PIECES);
        all.push(fragments);
    }
    all
}

/// Returns the lower-cased runs of letters and digits.
pub fn words(code: &str) -> Vec<String> {
    let words = code.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether a quote is all wildcards.
pub fn is_vacant(quote: &str) -> bool {
    let rest = wildcard().replace_all(quote, "");
    rest.chars().all(|c| c.is_whitespace() || c == '`')
}

/// A character as it is compared, or `None` when it is ignored.
pub fn fold(c: char) -> Option<char> {
    match c {
        '‘' | '’' => Some('\''),
        '“' | '”' => Some('"'),
        '\u{FEFF}' | '\u{200B}' => None,
        c => (!c.is_whitespace()).then_some(c),
    }
}

fn wildcard() -> &'static regex::Regex {
    regex!(r"\[REDACTED(?::[^\]\s]*)?\]|(?:\[(?:\.\.\.|…)\]|/\* *\.\.\. *\*/|\.{3,}|…)")
}

/// One guess at which characters of a quote are code.
#[derive(Clone, PartialEq, Eq)]
struct Reading {
    text: String,
    removed: bool,
}

/// Each layer of dressing may be real code (a backtick, a leading number, a minus sign), so the
/// reading without it is added beside the one with it.
fn readings(quote: &str) -> Vec<Reading> {
    let lines = quote
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(MAX_LINES);
    let text = shorten(&lines.collect::<Vec<_>>().join("\n"), MAX_CHARS).into_owned();
    let mut readings = vec![Reading {
        text,
        removed: false,
    }];
    let layers: [fn(&str) -> String; 6] = [
        unframed,
        unwrapped,
        without_gutter,
        without_remark,
        unescaped,
        |text| text.replace("\\n", "\n"),
    ];
    for layer in layers {
        let last = &readings[readings.len() - 1];
        let text = layer(&last.text);
        if text != last.text {
            readings.push(Reading {
                text,
                removed: false,
            });
        }
    }
    let unmarked: Vec<Reading> = readings
        .iter()
        .filter_map(Reading::without_markers)
        .collect();
    readings.extend(unmarked);
    // Reviewers guess the letter that a byte of another encoding stood for.
    let guessed = readings
        .iter()
        .filter(|reading| !reading.text.is_ascii())
        .map(|reading| Reading {
            text: reading
                .text
                .replace(|c| matches!(c, '\u{A1}'..='\u{FF}'), "\u{FFFD}"),
            ..*reading
        });
    let guessed: Vec<Reading> = guessed.collect();
    readings.extend(guessed);
    readings
}

/// Without a path comment, diff headers, or the marks of a block quote.
fn unframed(text: &str) -> String {
    let header = regex!(r"^\s*(?:@@ -[0-9]|diff --git |--- a/|\+\+\+ b/|\\ No newline)");
    let mut lines: Vec<&str> = text.lines().filter(|line| !header.is_match(line)).collect();
    if lines.len() > 1 && path_comment(lines[0]).is_some() {
        lines.remove(0);
    }
    let quoted: Option<Vec<&str>> = lines
        .iter()
        .map(|line| line.trim_start().strip_prefix('>'))
        .collect();
    quoted.unwrap_or(lines).join("\n")
}

/// Without the backticks, quotation marks or emphasis around it, and any words outside backticks.
fn unwrapped(text: &str) -> String {
    let mut text = text.trim();
    for (open, close) in [
        ("**", "**"),
        ("\"", "\""),
        ("'", "'"),
        ("“", "”"),
        ("‘", "’"),
    ] {
        let inner = text
            .strip_prefix(open)
            .and_then(|rest| rest.trim_end_matches('.').strip_suffix(close));
        text = inner.unwrap_or(text);
    }
    let several = regex!(r"^`[^`]+`(?:\s*(?:[,/]|and|then|\.\.\.|…)?\s*`[^`]+`)+$");
    if several.is_match(text) {
        let joint = if text.contains('\n') { "\n" } else { "\n...\n" };
        return text
            .split('`')
            .skip(1)
            .step_by(2)
            .collect::<Vec<_>>()
            .join(joint);
    }
    let with_remark = regex!(r"^(?:\([^()]*\) )?`([^`]+)`[ .,;](?:[^`]*|[(–—-].*)$");
    match with_remark.captures(text) {
        Some(found) => found[1].to_owned(),
        None if text.starts_with('`') && text.ends_with('`') => {
            let ticks = text.len() - text.trim_start_matches('`').len();
            let inner = text[ticks..].strip_suffix(&text[..ticks]);
            inner.unwrap_or(text).to_owned()
        }
        None => text.to_owned(),
    }
}

/// Without the line numbers of our diff, of a file viewer or of grep.
fn without_gutter(text: &str) -> String {
    regex!(r"(?m)^[ \t]*L?[0-9]+(?: *[→|│:]|[ \t]|$)")
        .replace_all(text, "")
        .into_owned()
}

fn unescaped(text: &str) -> String {
    let text = regex!(r#"\\(["`*_\[\]|])"#).replace_all(text, "$1");
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

/// Without what a model appends to point at the fault: `# <- here`, `(line 14)`.
fn without_remark(text: &str) -> String {
    let remark = regex!(
        r"(?m) +(?:(?:#|//) *(?:<-|←|BUG).*|(?:<--|←).*|\((?:(?:deleted|removed|added|old|new)(?:(?:,| (?:side|lines?|code|version|file|in|by|from))(?-u:\b)[^()]*)?|lines? [0-9][^()]*)\))$"
    );
    remark.replace_all(text, "").into_owned()
}

impl Reading {
    fn without_markers(&self) -> Option<Self> {
        let marker = regex!(r"(?m)^[ \t]*([+-])");
        let marks: Vec<bool> = marker
            .captures_iter(&self.text)
            .map(|found| &found[1] == "-")
            .collect();
        (!marks.is_empty()).then(|| Self {
            text: marker.replace_all(&self.text, "").into_owned(),
            removed: marks.iter().all(|&minus| minus),
        })
    }

    fn needle(&self, strictness: Strictness) -> Option<Needle> {
        let mut builder = Builder::default();
        let elision = regex!(r"^\s*(?:#|//|--)?\s*(?:\.{3,}|…|\[\.\.\.\])\s*$");
        for line in self.text.lines() {
            if strictness == Strictness::Literal {
                builder.code(line, (false, false));
                continue;
            }
            if elision.is_match(line) {
                builder.gap(BLOCK_GAP);
                continue;
            }
            if strictness == Strictness::SkippedLines && !builder.pieces.is_empty() {
                builder.gap(SILENT_GAP);
            }
            let mut start = 0;
            for found in wildcard().find_iter(line) {
                builder.code(&line[start..found.start()], (start > 0, true));
                match found.as_str().starts_with("[R") {
                    // A masked key takes up as many lines as it has masks.
                    true => builder.gap(builder.gap.unwrap_or(0) + 1),
                    false => builder.gap(INLINE_GAP),
                }
                start = found.end();
            }
            builder.code(&line[start..], (start > 0, false));
        }
        builder.finish(self.removed)
    }
}

#[derive(Default)]
struct Builder {
    pieces: Vec<Piece>,
    gap: Option<usize>,
    words: Vec<String>,
}

impl Builder {
    fn gap(&mut self, lines: usize) {
        self.gap = self.gap.max(Some(lines));
    }

    fn code(&mut self, code: &str, open_ends: (bool, bool)) {
        let text: String = code.chars().filter_map(fold).collect();
        if text.is_empty() || (self.gap.is_some() && self.pieces.len() == MAX_PIECES) {
            return;
        }
        self.words.extend(words(code));
        match (self.gap.take(), self.pieces.last_mut()) {
            (None, Some(last)) => {
                last.text.push_str(&text);
                last.open_ends.1 = open_ends.1;
            }
            (gap, _) => self.pieces.push(Piece {
                text,
                within: gap.unwrap_or(0),
                open_ends,
            }),
        }
    }

    fn finish(self, removed: bool) -> Option<Needle> {
        let letters: usize = self.words.iter().map(String::len).sum();
        let trivial = match self.words.as_slice() {
            [] => true,
            [word] => letters < 3 || EVERYWHERE.contains(&word.as_str()),
            _ => self.pieces.len() > 1 && letters < 6,
        };
        (!self.pieces.is_empty()).then_some(Needle {
            pieces: self.pieces,
            removed,
            trivial,
        })
    }
}
