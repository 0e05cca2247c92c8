//! Passwords among a command's arguments, whether a shell line or a list gives them.

use std::ops::Range;

use super::evidence::Evidence;
use super::files::listed;
use super::hit::Hit;
use super::lines::{Line, Role};
use super::look::Look;
use super::names::{self, Class};
use super::{literal, tokens};

/// A command is followed over this many lines.
const MOST_LINES: usize = 16;
pub const FLAG_KEYWORDS: [&str; 7] = [" -p", "\"-p", "'-p", " -u", "\"-u", "'-u", " --user"];

/// How a program takes a password after its flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Takes {
    /// Only as `-pVALUE`; the next word is something else.
    Attached,
    Either,
    /// As `USER:VALUE` or `USER%VALUE`.
    AfterUser,
}

/// Programs whose short flags say nothing by themselves, each as the start of its name.
const PROGRAMS: [(&str, &str, Takes); 11] = [
    ("mysql mariadb 7z unrar", "-p", Takes::Attached),
    (
        "sshpass mongo login cqlsh rabbitmqadmin cypher-shell",
        "-p",
        Takes::Either,
    ),
    ("redis-cli valkey-cli", "-a", Takes::Either),
    (
        "sqlcmd bcp mosquitto_ ipmitool zip unzip",
        "-P",
        Takes::Either,
    ),
    (
        "ldapsearch ldapadd ldapmodify ldapwhoami",
        "-w",
        Takes::Either,
    ),
    ("openssl", "-k", Takes::Either),
    ("curl", "-u", Takes::AfterUser),
    ("curl", "--user", Takes::AfterUser),
    ("curl", "--proxy-user", Takes::AfterUser),
    ("smbclient", "-U", Takes::AfterUser),
    ("lftp", "-u", Takes::AfterUser),
];

/// Returns each program's name, with its row.
pub fn programs() -> impl Iterator<Item = (&'static str, usize)> {
    let rows = PROGRAMS.iter().enumerate();
    rows.flat_map(|(row, (names, ..))| names.split(' ').map(move |name| (name, row)))
}

/// Returns true if the word around `at` starts with a hyphen.
pub fn is_in_flag(body: &str, at: usize) -> bool {
    let before = body.as_bytes()[..at].iter().rev().take(40);
    let word = before.take_while(|&&b| b.is_ascii_alphabetic() || b == b'-');
    word.last() == Some(&b'-')
}

/// The keywords that a line holds.
#[derive(Default)]
pub struct Cues {
    pub has_flag: bool,
    /// Where each program's name starts, and its row, in order.
    pub programs: Vec<(usize, usize)>,
}

/// The value that the next word would be.
#[derive(Clone, Copy)]
struct Awaited {
    evidence: Evidence<'static>,
    takes: Takes,
}

#[derive(Default)]
pub struct Commands {
    /// Which rows of [`PROGRAMS`] the command has named, a bit each.
    programs: u16,
    has_user: bool,
    awaited: Option<Awaited>,
    lines: usize,
    /// Whether the last line ended in `\`, `,` or `[`.
    is_unfinished: bool,
}

impl Commands {
    pub fn is_open(&self) -> bool {
        self.programs != 0 || self.has_user || self.awaited.is_some()
    }

    /// Reads a line that has a keyword, or that may go on with an open command.
    pub fn read(&mut self, line: &Line, cues: &Cues, hits: &mut Vec<Hit>) {
        let text = line.body.trim();
        let goes_on = self.is_unfinished || text.starts_with('-') || text.starts_with("args");
        if !goes_on || line.role != Role::Content || self.lines >= MOST_LINES {
            *self = Self::default();
        }
        let is_unfinished = text.ends_with(['\\', ',', '[']);
        let may_name_program = !cues.programs.is_empty()
            && (is_unfinished || text.contains('-') || text.starts_with("command"));
        if line.role == Role::FileHeader || !(cues.has_flag || may_name_program || self.is_open()) {
            return;
        }
        self.walk(line, cues, 0..line.body.len(), 0, hits);
        self.lines += 1;
        self.is_unfinished = is_unfinished;
    }

    fn walk(
        &mut self,
        line: &Line,
        cues: &Cues,
        within: Range<usize>,
        depth: usize,
        hits: &mut Vec<Hit>,
    ) {
        let body = &line.body[..within.end];
        let (mut at, mut unclosed) = (within.start, Vec::new());
        while at < body.len() {
            if let Some((text, end)) = tokens::string(body, at, &mut unclosed) {
                let is_script = body[text.clone()].contains(' ') && self.awaited.is_none();
                match is_script && depth < 2 {
                    true => self.walk(line, cues, text, depth + 1, hits),
                    false => hits.extend(self.read_word(line, cues, text)),
                }
                at = end;
                continue;
            }
            let end = word_end(body, at, self.awaited.is_some(), &mut unclosed);
            match &body[at..end] {
                "" | "-" | "\\" => {}
                // `.arg("-p").arg("VALUE")`
                word if word.ends_with('(')
                    || word.starts_with('.') && body[end..].starts_with('(') => {}
                "|" | "||" | "&&" | ";" => *self = Self::default(),
                _ => hits.extend(self.read_word(line, cues, at..end)),
            }
            at = end.max(body.ceil_char_boundary(at + 1));
        }
    }

    fn read_word(&mut self, line: &Line, cues: &Cues, word: Range<usize>) -> Option<Hit<'static>> {
        let text = &line.body[word.clone()];
        let awaited = self.awaited.take();
        if !text.starts_with('-') {
            let hit = awaited.and_then(|awaited| awaited.judge(line, word.clone()));
            if hit.is_none() {
                self.note_program(line.body, word, cues);
            }
            return hit;
        }
        // `-storepass` is one flag, and `-pmypassword` is a flag and its value.
        let is_attached = self.programs != 0 && text.starts_with("-p") && text != "-password";
        let is_name = !is_attached
            && !text.contains(|c: char| c.is_ascii_digit())
            && names::classify(text) >= Some(Class::Secret);
        let length = match text.starts_with("--") || is_name {
            true => text.find('=').unwrap_or(text.len()),
            false => text.floor_char_boundary(2),
        };
        let is_alone = length == text.len();
        let found = self.meaning(&text[..length], is_alone);
        self.has_user |= listed("-u --user --username", &text[..length]);
        if is_alone {
            self.awaited = found.filter(|found| found.takes != Takes::Attached);
            return None;
        }
        let start = word.start + length + usize::from(text[length..].starts_with('='));
        let value =
            literal::quoted(&line.body[..word.end], start).filter(|value| value.start == start + 1);
        found?.judge(line, value.unwrap_or(start..word.end))
    }

    fn note_program(&mut self, body: &str, word: Range<usize>, cues: &Cues) {
        let first = cues.programs.partition_point(|&(at, _)| at < word.start);
        for &(at, row) in cues.programs[first..]
            .iter()
            .take_while(|(at, _)| *at < word.end)
        {
            let starts_name = at == word.start || body[..at].ends_with('/');
            let is_name = body[at..word.end]
                .bytes()
                .take(40)
                .all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b));
            self.programs |= u16::from(starts_name && is_name) << row;
        }
    }

    /// Returns how the value of `flag` is to be judged, if it may be a password.
    fn meaning(&self, flag: &str, is_alone: bool) -> Option<Awaited> {
        let awaited = |class, least, takes| {
            Some(Awaited {
                evidence: Evidence::new(class, least),
                takes,
            })
        };
        for (row, (_, own, takes)) in PROGRAMS.iter().enumerate() {
            if self.programs >> row & 1 == 1 && flag == *own {
                return awaited(Class::Password, Look::Other, *takes);
            }
        }
        match flag {
            "-p" if self.has_user => awaited(Class::Password, Look::Word, Takes::Either),
            "-P" if self.has_user => awaited(Class::Password, Look::Mixed, Takes::Either),
            "-p" if !is_alone => awaited(Class::Password, Look::Strong, Takes::Attached),
            "-u" | "--user" => awaited(Class::Password, Look::Mixed, Takes::AfterUser),
            _ if is_alone && flag.len() > 2 => {
                awaited(names::classify(flag)?, Look::Identifier, Takes::Either)
            }
            _ => None,
        }
    }
}

impl Awaited {
    fn judge(self, line: &Line, mut value: Range<usize>) -> Option<Hit<'static>> {
        if self.takes == Takes::AfterUser {
            value.start += line.body[value.clone()].find([':', '%', ','])? + 1;
        }
        let text = &line.body[value.clone()];
        let is_ports = text.contains(':')
            && text
                .bytes()
                .all(|b| b.is_ascii_digit() || b":.".contains(&b));
        let hit = self.evidence.judge(line, value).filter(|_| !is_ports)?;
        Some(hit.sure_if(false))
    }
}

/// Returns where the unquoted word at `at` ends. A flag keeps a string that is attached to it.
fn word_end(body: &str, at: usize, is_value: bool, unclosed: &mut Vec<&str>) -> usize {
    let is_flag = body[at..].starts_with('-');
    let stops: &[u8] = if is_flag || is_value {
        b""
    } else {
        b",[](){}="
    };
    let end = literal::bare(body, at, stops).end;
    let opens_value = is_flag && (end == at + 2 || body[..end].ends_with('='));
    if opens_value && let Some((_, closed)) = tokens::quoted_at(body, end, unclosed) {
        return closed;
    }
    at + body[at..end].trim_end_matches([',', ']', ')', ';']).len()
}
