//! Values that no syntax we know joins to the secret's name beside them. With so little to go on,
//! a value must look like a secret by itself.

use std::ops::Range;

use super::judge;
use crate::scrub::files::{Format, listed};
use crate::scrub::hit::Hit;
use crate::scrub::lines::Line;
use crate::scrub::names::{self, Class};
use crate::scrub::{literal, values};

/// How far a name reaches. It also bounds how often one word is read.
const MOST_WORDS: usize = 12;
/// Most names have no string within this many bytes, which is quick to see.
const FURTHEST_QUOTE: usize = 120;
const SHORTEST_GENERATED: usize = 20;
const SHORTEST_PASSWORD: usize = 6;
/// After one of these, a generated value is not the secret.
const OTHER_THINGS: &str = "hash hashed sha md digest hexdigest checksum fingerprint id uuid";

pub fn read(line: &Line, name: Range<usize>, hits: &mut Vec<Hit>) {
    let after = line.body.as_bytes().get(name.end);
    // A function that is named for a secret, or a path through such a folder, holds none.
    if after.is_none_or(|byte| in_word(byte) || *byte == b'(') {
        return;
    }
    hits.extend(last_word(line, name.clone()));
    let rest = &line.body.as_bytes()[name.end..];
    let opener = memchr::memchr3(b'"', b'\'', b'`', &rest[..rest.len().min(FURTHEST_QUOTE)]);
    if opener.is_some_and(|at| rest.len() - at > SHORTEST_GENERATED) {
        generated_strings(line, name, hits);
    }
}

/// `bindpw VALUE`, `set -x API_KEY VALUE`, `| password | VALUE |`.
fn last_word(line: &Line, name: Range<usize>) -> Option<Hit<'static>> {
    let body = line.body;
    if line.file.format == Format::Code || !body[name.end..].starts_with([' ', '\t']) {
        return None;
    }
    let at = body.len() - body[name.end..].trim_start_matches([' ', '\t', '|']).len();
    let value = literal::bare(body, at, b";|=(<[{");
    let word = &body[value.clone()];
    let is_last = body[value.end..].bytes().all(|b| b" ;|=\\".contains(&b));
    if !is_last || word.len() < SHORTEST_PASSWORD || !values::is_mixed(word) {
        return None;
    }
    let name = &body[name];
    let class = names::classify(name)?;
    // `kubectl get secret tls-2` only names one.
    let stands_out = match class {
        Class::Password => {
            word.starts_with(char::is_alphanumeric) && !word.ends_with(['.', ',', ')'])
        }
        Class::Secret | Class::Token => values::is_random(word) && values::is_token_shaped(word),
        Class::Key => false,
    };
    let hit = stands_out.then(|| judge(line, value, name, class))?;
    hit.map(|hit| hit.sure_if(false))
}

/// `secret = encode("VALUE")`, `API_KEYS = ["VALUE", "VALUE"]`, `<a name="token" b="c">VALUE</a>`.
fn generated_strings(line: &Line, name: Range<usize>, hits: &mut Vec<Hit>) {
    let body = line.body;
    let mut end = name.end;
    // Whether a word has come between, and whether one was another name with a value of its own.
    let (mut is_apart, mut is_taken) = (false, false);
    for _ in 0..MOST_WORDS {
        let Some(word) = next_word(body, end) else {
            return;
        };
        let (gap, text, after) = (
            &body[end..word.start],
            &body[word.clone()],
            &body[word.end..],
        );
        if gap.contains(';') {
            return;
        }
        end = word.end;
        let is_string =
            gap.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`', '\\']);
        let is_element = gap.ends_with('>') && after.starts_with("</");
        let may_be = text.len() >= SHORTEST_GENERATED && (is_element || (is_string && !is_taken));
        if may_be && !text.contains('.') && values::is_mixed(text) && values::is_random(text) {
            let (between, name) = (&body[name.start..word.start], &body[name.clone()]);
            let is_item = !is_apart && between.contains('[');
            let class = names::classify(name).filter(|&class| class > Class::Key || is_item);
            let Some(class) = class.filter(|_| !names_another_thing(between)) else {
                return;
            };
            if values::is_secret(text, name, Class::Key, line.file) {
                hits.push(Hit::new(word, class.kind()));
            }
            continue;
        }
        is_apart = true;
        let joint = after.trim_start_matches(['"', '\'', ' ']);
        is_taken |= joint.starts_with(['=', ':']) && !joint.starts_with("::");
    }
}

/// An earlier generated value may spell `Id` by chance.
fn names_another_thing(text: &str) -> bool {
    let says_so = |piece| names::words(piece).any(|word| listed(OTHER_THINGS, word));
    (text.split(['"', '\'', '`', '<', '>'])).any(|piece| {
        says_so(piece) && !(values::is_token_shaped(piece) && values::is_random(piece))
    })
}

/// The next run of the characters that generated values are made of, with any padding.
fn next_word(body: &str, from: usize) -> Option<Range<usize>> {
    let bytes = body.as_bytes();
    let start = from + bytes[from..].iter().position(in_word)?;
    let length = bytes[start..].iter().take_while(|b| in_word(b)).count();
    let padding = bytes[start + length..]
        .iter()
        .take_while(|&&b| b == b'=')
        .count();
    let is_padded = length >= SHORTEST_GENERATED && (length + padding) % 4 == 0;
    Some(start..start + length + if is_padded { padding } else { 0 })
}

fn in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'_' | b'-' | b'.' | b'~')
}
