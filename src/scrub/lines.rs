//! Splits mixed text into lines, sets diff markers and number gutters aside, and follows which
//! file each line belongs to.
//!
//! A file's content can imitate a header: adding `++ b/x.py` gives `+++ b/x.py`. So a header is
//! believed only once the hunk has had all its lines, and until then can only make masking stricter.

use super::files::{File, Format};
use super::secret_files;
use crate::model::change::HunkHeader;

#[derive(Debug, Clone, Copy)]
pub struct Line<'t> {
    /// Where `body` starts in the text.
    pub start: usize,
    /// The line less its gutter, marker and ending. Of a hunk header, the code after the `@@`.
    pub body: &'t str,
    pub file: File,
    pub role: Role,
    /// The `+`, `-` or space that a diff puts before the line.
    pub marker: Option<u8>,
    /// Whether it is in a hunk that starts below its file's first line.
    pub is_mid_file: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Content,
    FileHeader,
    /// Git repeats a line from further up the file here, secret or not.
    HunkHeader,
}

#[derive(Clone)]
pub struct Lines<'t> {
    text: &'t str,
    next: usize,
    /// The file that the caller says all of the text comes from.
    given: Option<File>,
    /// The file that the latest headers name.
    named: Option<File>,
    /// Whether those headers are still going on, as when `+++` follows `---`.
    in_headers: bool,
    in_diff: bool,
    /// Lines that the hunk still owes, on the old side and the new.
    owed: (u32, u32),
    is_mid_file: bool,
    /// The latest path and what it says. A diff names each file four times.
    last_path: (&'t str, File),
    /// Whether prose has introduced what follows as a `.env` file.
    labelled_env: bool,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str, path: Option<&str>) -> Self {
        Self {
            text,
            next: text.len() - text.trim_start_matches('\u{feff}').len(),
            given: path.map(File::named),
            named: None,
            in_headers: false,
            in_diff: false,
            owed: (0, 0),
            is_mid_file: false,
            last_path: ("", File::UNKNOWN),
            labelled_env: false,
        }
    }

    /// Takes in one line, and returns the length of what comes before its body, and its marker.
    fn read(&mut self, line: &'t str) -> (usize, Option<u8>, Role) {
        if let Some(header) = hunk_header(line) {
            self.owed = (header.old_lines, header.new_lines);
            (self.in_diff, self.in_headers) = (true, false);
            self.is_mid_file = header.old_start > 1 || header.new_start > 1;
            if self.named.is_none() && is_env_hunk(&self.text[self.next..]) {
                self.named = Some(File::of_format(Format::Env));
            }
            return (line.len() - header.heading.len(), None, Role::HunkHeader);
        }
        if self.read_file_header(line) {
            return (0, None, Role::FileHeader);
        }
        self.in_headers = false;
        let (length, marker) = prefix(line, self.in_diff);
        let (old, new) = self.owed;
        self.in_diff &=
            marker.is_some() || line.is_empty() || line.starts_with('\\') || old > 0 || new > 0;
        if !line.starts_with('\\') {
            self.owed.0 = old.saturating_sub(u32::from(marker != Some(b'+')));
            self.owed.1 = new.saturating_sub(u32::from(marker != Some(b'-')));
        }
        (length, marker.filter(|_| self.in_diff), Role::Content)
    }

    fn read_file_header(&mut self, line: &'t str) -> bool {
        if let Some(paths) = line
            .strip_prefix("diff --")
            .or_else(|| line.strip_prefix("Index: "))
        {
            let has_dot = paths.contains('.');
            self.named = None;
            for path in paths.split(' ').skip(usize::from(line.starts_with('d'))) {
                // Of a name with spaces, only the last word says anything.
                if path.contains('.') || !has_dot {
                    self.add_path(path);
                }
            }
            (self.owed, self.in_diff, self.in_headers) = ((0, 0), true, true);
            return true;
        }
        let Some(path) = line
            .strip_prefix("+++ ")
            .or_else(|| line.strip_prefix("--- "))
        else {
            return self.in_headers && EXTENDED_HEADERS.iter().any(|start| line.starts_with(start));
        };
        let path = path.split('\t').next().unwrap_or(path);
        let opens_pair = line.starts_with('-') && self.text[self.next..].starts_with("+++ ");
        let is_header = self.owed == (0, 0) && (self.in_headers || opens_pair);
        if is_header && !self.in_headers {
            self.named = None;
        }
        if is_header && path != "/dev/null" {
            self.add_path(path);
        } else if !is_header && line.starts_with('+') && path.contains(['.', '/']) {
            self.named.get_or_insert(File::UNKNOWN);
            self.add_path(path);
            self.in_diff = true;
        }
        self.in_headers = is_header;
        self.in_diff |= is_header;
        is_header
    }

    /// Reads the lines to come as strictly as `path` and the paths before it ask.
    fn add_path(&mut self, path: &'t str) {
        let path = path.trim().trim_matches('"');
        let path = path
            .strip_prefix("a/")
            .or(path.strip_prefix("b/"))
            .unwrap_or(path);
        if path != self.last_path.0 {
            self.last_path = (path, File::named(path));
        }
        let file = self.last_path.1;
        self.named = Some(self.named.map_or(file, |named| named.strictest(file)));
    }

    fn file_of(&mut self, body: &str) -> File {
        let named = self.named.filter(|_| self.in_diff);
        if named.is_none() {
            if self.labelled_env && secret_files::continues_env(body) {
                return File::of_format(Format::Env);
            }
            self.labelled_env = labels_env(body) || (self.labelled_env && body.starts_with("```"));
        }
        match (self.given, named) {
            (Some(given), Some(named)) => File {
                format: given.format.strictest(named.format),
                ..given
            },
            (given, named) => given.or(named).unwrap_or(File::UNKNOWN),
        }
    }
}

impl<'t> Iterator for Lines<'t> {
    type Item = Line<'t>;

    fn next(&mut self) -> Option<Line<'t>> {
        let start = self.next;
        let rest = self.text.get(start..).filter(|rest| !rest.is_empty())?;
        let end = memchr::memchr(b'\n', rest.as_bytes());
        self.next += end.map_or(rest.len(), |end| end + 1);
        // `trim_matches` is slower here, as it sets up a search for every line.
        let mut line = &rest[..end.unwrap_or(rest.len())];
        while let Some(shorter) = line.strip_suffix('\r') {
            line = shorter;
        }
        let (length, marker, role) = self.read(line);
        let mut body = &line[length..];
        while let Some(shorter) = body.strip_prefix('\u{feff}') {
            body = shorter;
        }
        let file = self.file_of(body);
        Some(Line {
            start: start + line.len() - body.len(),
            body,
            file,
            role,
            marker,
            is_mid_file: self.is_mid_file && self.in_diff && role != Role::FileHeader,
        })
    }
}

const EXTENDED_HEADERS: [&str; 11] = [
    "index ",
    "new file ",
    "deleted file ",
    "old mode ",
    "new mode ",
    "similarity ",
    "dissimilarity ",
    "rename ",
    "copy ",
    "Binary files ",
    "====",
];

/// Returns the hunk header that `line` is. People and models also write one with no numbers.
fn hunk_header(line: &str) -> Option<HunkHeader<'_>> {
    let rest = line.strip_prefix("@@")?.trim_start_matches(['@', ' ']);
    let is_bare = rest.is_empty() || line.starts_with("@@ @@");
    HunkHeader::parse(line).or(is_bare.then_some(HunkHeader {
        old_start: 1,
        old_lines: 0,
        new_start: 1,
        new_lines: 0,
        heading: rest,
    }))
}

/// The length of a line's gutter and marker, and the marker.
fn prefix(line: &str, in_diff: bool) -> (usize, Option<u8>) {
    let bytes = line.as_bytes();
    if let Some(marker_at) = gutter(bytes) {
        return (marker_at + 1, Some(bytes[marker_at]));
    }
    match bytes {
        [marker @ (b'+' | b'-' | b' '), ..] if in_diff => (1, Some(*marker)),
        // Outside a diff these start a flag or a phone number.
        [b'+' | b'-', b'-' | b'0'..=b'9', ..] => (0, None),
        // And this an item of a list.
        [b'-', b' ', next, ..] if *next != b' ' => (0, None),
        [marker @ (b'+' | b'-'), ..] => (1, Some(*marker)),
        _ => (0, None),
    }
}

/// Where the marker is in a line of the form `{number:>6} {marker}{text}`.
fn gutter(line: &[u8]) -> Option<usize> {
    let width = if line.get(6)?.is_ascii_digit() { 7 } else { 6 };
    let (number, rest) = line.split_at(width);
    let digits = number.trim_ascii_start();
    let fits = matches!(rest, [b' ', b' ' | b'+' | b'-', ..])
        && !digits.is_empty()
        && digits.iter().all(u8::is_ascii_digit);
    fits.then_some(width + 1)
}

/// Whether a hunk that comes with no file name holds nothing but `NAME=value` lines.
fn is_env_hunk(hunk: &str) -> bool {
    let bodies = hunk.lines().map_while(|line| {
        let (length, marker) = prefix(line, true);
        marker.map(|_| &line[length..])
    });
    let mut assigns = false;
    for body in bodies {
        if !secret_files::reads_as_env(body) {
            return false;
        }
        assigns |= body.contains('=');
    }
    assigns
}

/// Whether a line of prose introduces a `.env` file: `File: .env`, `=== .env ===` or a fence.
fn labels_env(line: &str) -> bool {
    let names_env = |word: &str| {
        let word = word.trim_matches(['`', '*', ':', '"', '\'', '(', ')', '<', '>']);
        word != "process.env" && File::named(word).format == Format::Env
    };
    line.len() < 200
        && line.contains("env")
        && (matches!(line.trim(), "```env" | "```dotenv") || line.split(' ').any(names_env))
}
