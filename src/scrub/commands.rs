//! Passwords among a command's arguments, whether a shell line or a list gives them.

use std::ops::Range;

use super::evidence::Evidence;
use super::files::listed;
use super::hit::Hit;
use super::look::Look;
use super::names::{self, Class};
use super::passages::Passage;
use super::{literal, tokens};

const FLAGS: [&str; 9] = [
    " -p", " /p ", "\"-p", "'-p", ">-p", " -u", "\"-u", "'-u", " --user",
];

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
const PROGRAMS: [(&str, &str, Takes); 8] = [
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
    ("ldap", "-w", Takes::Either),
    ("openssl", "-k", Takes::Either),
    ("curl lftp", "-u --user --proxy-user", Takes::AfterUser),
    ("smbclient", "-U", Takes::AfterUser),
];

pub fn keywords() -> impl Iterator<Item = &'static str> {
    let programs = PROGRAMS.iter().flat_map(|(names, ..)| names.split(' '));
    programs.chain(FLAGS)
}

/// Returns true if a word of `body` starts with a hyphen and a letter, or is Windows' `/p`.
pub fn has_flag(body: &str) -> bool {
    let bytes = body.as_bytes();
    body.contains(" /p ")
        || memchr::memchr_iter(b'-', bytes).any(|at| {
            bytes.get(at + 1).is_some_and(u8::is_ascii_alphabetic)
                && !bytes[..at].last().is_some_and(u8::is_ascii_alphanumeric)
        })
}

pub fn read(passage: &Passage) -> Vec<Hit<'static>> {
    let (mut command, mut hits, mut is_unfinished) = (Command::default(), Vec::new(), false);
    if !passage.lines.iter().any(|line| has_flag(line.body)) {
        return hits;
    }
    for line in &passage.lines {
        let text = line.body.trim();
        if !(is_unfinished || text.starts_with(['-', '.']) || text.starts_with("args")) {
            command = Command::default();
        }
        command.walk(
            passage,
            line.start..line.start + line.body.len(),
            0,
            &mut hits,
        );
        is_unfinished = text.ends_with(['\\', ',', '[', '>']);
    }
    hits
}

#[derive(Default)]
struct Command {
    /// Which rows of [`PROGRAMS`] it has named.
    programs: [bool; PROGRAMS.len()],
    /// It has named an account or a key store, which takes a password.
    has_lock: bool,
    /// What the last word, a flag, says of the next.
    awaited: Option<(Evidence<'static>, Takes)>,
}

impl Command {
    fn walk(&mut self, passage: &Passage, within: Range<usize>, depth: usize, hits: &mut Vec<Hit>) {
        let body = &passage.whole.body[..within.end];
        let (mut at, mut unclosed) = (within.start, Vec::new());
        let is_markup = body[at..].contains("</");
        while at < body.len() {
            if let Some((text, end)) = tokens::string(body, at, &mut unclosed) {
                let is_script = body[text.clone()].contains(' ') && self.awaited.is_none();
                match is_script && depth < 2 {
                    true => self.walk(passage, text, depth + 1, hits),
                    false => hits.extend(self.read_word(passage, text)),
                }
                at = end;
                continue;
            }
            // `<arg>-p</arg><arg>VALUE</arg>`, but not the stand-in of `-p <password> word`.
            if let Some(length) = literal::tag_length(&body[at..]).filter(|_| is_markup) {
                at += length;
                continue;
            }
            let end = word_end(body, at, self.awaited.is_some(), &mut unclosed);
            match &body[at..end] {
                "" | "-" | "\\" => {}
                // `.arg("-p").arg("VALUE")`
                word if word.ends_with('(') => {}
                "|" | "||" | "&&" | ";" => *self = Self::default(),
                _ => hits.extend(self.read_word(passage, at..end)),
            }
            at = end.max(body.ceil_char_boundary(at + 1));
        }
    }

    fn read_word(&mut self, passage: &Passage, word: Range<usize>) -> Option<Hit<'static>> {
        let body = &passage.whole.body[..word.end];
        let (text, awaited) = (&body[word.start..], self.awaited.take());
        let text = if text.eq_ignore_ascii_case("/p") {
            "-p"
        } else {
            text
        };
        self.has_lock |= names::is_key_store(text);
        // In `f(a)-parse(b)` the hyphen is a minus.
        if !text.starts_with('-') || body[..word.start].ends_with([')', ']']) {
            let hit = awaited.and_then(|awaited| judge(passage, word.clone(), awaited));
            if hit.is_none() && passage.has_cue(word) {
                self.note_program(text);
            }
            return hit;
        }
        // `-storepass` is one flag, and `-pmypassword` is a flag and its value.
        let is_attached =
            self.programs.contains(&true) && text.starts_with("-p") && text != "-password";
        let is_name = || {
            !is_attached
                && !text.contains(|c: char| c.is_ascii_digit())
                && names::classify(text) >= Some(Class::Pass)
        };
        let length = match text.starts_with("--") || is_name() {
            true => text.find('=').unwrap_or(text.len()),
            false => text.floor_char_boundary(2),
        };
        let is_alone = length == text.len();
        let is_listed = ["\"", "'", "- ", ", ", ">"]
            .iter()
            .any(|lead| body[..word.start].ends_with(lead));
        let meaning = self.meaning(&text[..length], is_alone, is_listed);
        self.has_lock |= listed("-u --user --username", &text[..length]);
        if is_alone {
            self.awaited = meaning.filter(|(_, takes)| *takes != Takes::Attached);
            return None;
        }
        let start = word.start + length + usize::from(text[length..].starts_with('='));
        let value = literal::quoted(body, start).filter(|value| value.start == start + 1);
        judge(passage, value.unwrap_or(start..word.end), meaning?)
    }

    fn note_program(&mut self, path: &str) {
        let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        let is_name = name
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b));
        for (is_named, (starts, ..)) in self.programs.iter_mut().zip(PROGRAMS) {
            *is_named |= is_name && starts.split(' ').any(|start| name.starts_with(start));
        }
    }

    /// Returns how the value of `flag` is to be judged, if it may be a password.
    fn meaning(
        &self,
        flag: &str,
        is_alone: bool,
        is_listed: bool,
    ) -> Option<(Evidence<'static>, Takes)> {
        let mut rows = PROGRAMS.into_iter().zip(self.programs);
        let own = rows
            .find(|((_, flags, _), is_named)| *is_named && flags.split(' ').any(|own| own == flag));
        let (class, least, takes) = match flag {
            _ if let Some(((.., takes), _)) = own => (Class::Password, Look::Other, takes),
            "-p" if self.has_lock => (Class::Password, Look::Word, Takes::Either),
            "-P" if self.has_lock => (Class::Password, Look::Mixed, Takes::Either),
            "-p" => (Class::Password, Look::Strong, Takes::Either),
            "-P" if is_alone => (Class::Password, Look::Strong, Takes::Either),
            "-u" | "--user" => (Class::Password, Look::Mixed, Takes::AfterUser),
            _ if !is_alone => return None,
            // In prose, any word may follow a flag.
            _ if is_listed => (names::classify(flag)?, Look::Identifier, Takes::Either),
            _ => (names::classify(flag)?, Look::Word, Takes::Either),
        };
        Some((Evidence::new(class, least), takes))
    }
}

fn judge(
    passage: &Passage,
    mut value: Range<usize>,
    (evidence, takes): (Evidence, Takes),
) -> Option<Hit<'static>> {
    let body = passage.whole.body;
    if takes == Takes::AfterUser {
        value.start += body[value.clone()].find([':', '%', ','])? + 1;
    }
    let text = &body[value.clone()];
    let is_ports = text.contains(':')
        && text
            .bytes()
            .all(|b| b.is_ascii_digit() || b":.".contains(&b));
    let hit = evidence
        .judge(&passage.whole, value)
        .filter(|_| !is_ports)?;
    Some(hit.sure_if(false))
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
