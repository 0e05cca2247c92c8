//! Files that exist to hold private values: `.env` and its kin, `.netrc`, `.pgpass`, `.htpasswd`.

use std::ops::Range;

use super::files::{Format, listed};
use super::hit::Hit;
use super::lines::{Line, Role};
use super::literal::{self, after_spaces};
use super::names::{self, Class};
use super::{placeholder, values};

pub const KIND: &str = "env-value";

#[derive(Default)]
pub struct SecretFiles {
    /// The quote that opened a value on an earlier line, on a diff's old side and its new.
    open_quotes: [Option<&'static str>; 2],
}

impl SecretFiles {
    pub fn read(&mut self, line: &Line, hits: &mut Vec<Hit>) {
        let format = line.file.format;
        if line.role != Role::Content || !format.reads_as(Format::Env) {
            self.open_quotes = [None; 2];
        }
        if format < Format::Key || line.role == Role::FileHeader {
            return;
        }
        if format.reads_as(Format::Env) {
            let sides = match line.marker {
                Some(b'-') => &mut self.open_quotes[..1],
                Some(b'+') => &mut self.open_quotes[1..],
                _ => &mut self.open_quotes[..],
            };
            let mut open_quote = sides.iter().find_map(|&quote| quote);
            hits.extend(env_value(line.body, &mut open_quote));
            sides.fill(open_quote);
        }
        if format.reads_as(Format::Netrc) {
            netrc_values(line, hits);
        }
        if format.reads_as(Format::Pgpass) {
            hits.extend(last_field(line, 4));
        }
        if format.reads_as(Format::Htpasswd) {
            hits.extend(last_field(line, 1));
        }
    }
}

fn env_value(body: &str, open_quote: &mut Option<&'static str>) -> Option<Hit<'static>> {
    let whole = literal::trimmed(body, 0..body.len(), char::is_whitespace);
    if let Some(quote) = *open_quote {
        if literal::closing(body, 0, quote).is_some() {
            *open_quote = None;
        }
        return unnamed_value(body, whole);
    }
    let Some((name, at)) = entry(body) else {
        // The rest of a value whose start is outside the hunk, or a file of one bare token.
        let text = &body[whole.clone()];
        let is_section = text.starts_with('[') && text.ends_with(']');
        let is_bare = !text.contains(' ') && !text.starts_with(['#', ';', '@', '`']) && !is_section;
        return unnamed_value(body, whole).filter(|_| is_bare);
    };
    let value = match literal::quoted(body, at) {
        Some(value) if value.end == body.len() => {
            *open_quote = ["\"", "'", "`"]
                .into_iter()
                .find(|quote| body[at..].starts_with(quote));
            value
        }
        Some(value) if !body[value.end + 1..].starts_with(char::is_alphanumeric) => value,
        _ if body[at..].starts_with("# ") => return None,
        _ => literal::to_line_end(body, at),
    };
    let text = &body[value.clone()];
    let is_secret = names::classify(name).is_some_and(|class| class >= Class::Token);
    // `NODE_ENV=production` is masked here, but the word is no secret elsewhere.
    let echoes = is_secret
        || !text.contains("://")
            && text.len() >= 8
            && (values::is_mixed(text) || values::is_random(text));
    is_private(text, is_secret).then(|| Hit::new(value, KIND).echoing_if(echoes))
}

/// Switches, small numbers, references and stand-ins give nothing away, and help the reviewer.
fn is_private(value: &str, is_secret: bool) -> bool {
    let value = placeholder::without(value);
    let literal = values::outside_templates(&value).unwrap_or_else(|| value.to_string());
    let has_default = value.contains(":-");
    let is_small_number =
        value.len() <= 5 && value.bytes().all(|b| b.is_ascii_digit()) && !is_secret;
    (has_default || literal.contains(char::is_alphanumeric))
        && !is_small_number
        && !values::is_stand_in(&value)
}

fn unnamed_value(body: &str, range: Range<usize>) -> Option<Hit<'static>> {
    let range = literal::trimmed(body, range, |c| "\"',".contains(c));
    let text = &body[range.clone()];
    let is_value = text.contains(char::is_alphanumeric) && !text.starts_with("-----");
    is_value.then(|| Hit::new(range, KIND).echoing_if(values::is_random(text)))
}

/// The name in `NAME=value` or `name: value`, even when commented out, and where the value starts.
fn entry(body: &str) -> Option<(&str, usize)> {
    let uncommented = body.trim_start_matches([' ', '\t', '#', ';']);
    let is_comment = body[..body.len() - uncommented.len()].contains(['#', ';']);
    let rest = ["export ", "set ", "declare -x "]
        .iter()
        .find_map(|word| uncommented.strip_prefix(word))
        .unwrap_or(uncommented);
    let colon = || rest.find(": ").filter(|_| !is_comment);
    let split = [rest.find('='), colon()].into_iter().flatten().min()?;
    let name = rest[..split].trim().trim_matches('"');
    let is_padding = rest[split..].bytes().all(|b| b"=\"'".contains(&b))
        && !names::is_upper_snake(name)
        && values::is_random(name);
    let is_name =
        !name.is_empty() && !name.contains([' ', '"', '{']) && !name.contains("://") && !is_padding;
    is_name.then(|| {
        (
            name,
            after_spaces(body, body.len() - rest.len() + split + 1),
        )
    })
}

/// Whether a line could be from a `.env` file and hardly from anything else.
pub fn reads_as_env(body: &str) -> bool {
    let body = body.trim();
    let assignment = body.strip_prefix("export ").unwrap_or(body).split_once('=');
    body.is_empty()
        || body.starts_with("# ")
        || assignment.is_some_and(|(name, _)| names::is_upper_snake(name))
}

/// Whether a line can be the next of a file that is known to be a `.env`.
pub fn continues_env(body: &str) -> bool {
    reads_as_env(body)
        || body.trim_start().starts_with('#')
        || (body.contains('=') && entry(body).is_some())
}

fn netrc_values(line: &Line, hits: &mut Vec<Hit>) {
    let body = line.body;
    let (mut at, mut previous) = (after_spaces(body, 0), "");
    while at < body.len() {
        let word = literal::quoted(body, at)
            .unwrap_or_else(|| at..body[at..].find([' ', '\t']).map_or(body.len(), |n| at + n));
        let text = &body[word.clone()];
        if listed("password passwd account login", previous) && is_private(text, true) {
            let is_login = previous == "login";
            let sure = !is_login && values::is_convincing(text, Class::Password, line.file);
            let kind = if is_login { KIND } else { "password" };
            hits.push(
                Hit::new(word.clone(), kind)
                    .sure_if(sure)
                    .echoing_if(!is_login),
            );
            previous = "";
        } else {
            previous = text;
        }
        at = after_spaces(body, body.ceil_char_boundary(word.end + 1));
    }
}

/// The password after `colons` colons.
fn last_field(line: &Line, colons: usize) -> Option<Hit<'static>> {
    let body = line.body;
    let (at, _) = body.match_indices(':').nth(colons - 1)?;
    let value = literal::trimmed(body, at + 1..body.len(), char::is_whitespace);
    let text = &body[value.clone()];
    let sure = line.file.format == Format::Pgpass
        && values::is_convincing(text, Class::Password, line.file);
    (is_private(text, true) && text != "password")
        .then(|| Hit::new(value, "password").sure_if(sure))
}
