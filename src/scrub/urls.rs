//! Credentials before the `@` of a URL.

use super::files::listed;
use super::hit::Hit;
use super::lines::Line;
use super::names::Class;
use super::{personal, values};

const LONGEST_CREDENTIALS: usize = 300;

/// Reads the URL whose authority starts at `start`, and returns where its credentials' `@` is.
pub fn read(line: &Line, start: usize, hits: &mut Vec<Hit>) -> Option<usize> {
    let rest = &line.body[start..];
    let in_url = |b: &u8| !b.is_ascii_whitespace() && !b"\"'`".contains(b);
    let length = rest
        .bytes()
        .take(LONGEST_CREDENTIALS)
        .take_while(in_url)
        .count();
    let url = &rest[..rest.floor_char_boundary(length)];
    let at = credentials_end(url)?;
    let (user, password) = url[..at].split_once(':').unwrap_or((&url[..at], ""));

    let host = url[at + 1..]
        .split([':', '/', '?'])
        .next()
        .unwrap_or_default();
    let is_remote = host.contains('.')
        && !listed("127.0.0.1 0.0.0.0", host)
        && !personal::is_reserved_domain(host);
    if values::is_random(user) && values::is_token_shaped(user) {
        hits.push(Hit::new(start..start + user.len(), "token"));
    }
    if password != "x-oauth-basic"
        && values::is_secret(password, "password", Class::Password, line.file)
    {
        let sure = is_remote && values::is_convincing(password, Class::Password, line.file);
        let range = start + at - password.len()..start + at;
        hits.push(
            Hit::new(range, "password")
                .sure_if(sure)
                .echoing_if(password != user),
        );
    }
    Some(start + at)
}

/// People leave `@`, `/`, `?` and `#` unescaped in passwords, so the standard's rule is too strict.
fn credentials_end(url: &str) -> Option<usize> {
    let authority = |from: usize| {
        url[from..]
            .find(['/', '?', '#', ','])
            .map_or(url.len(), |n| from + n)
    };
    let first = url.find('@')?;
    if first > authority(0) {
        let (user, after) = url[..authority(0)].split_once(':')?;
        let is_port =
            after.bytes().all(|b| b.is_ascii_digit()) || after.starts_with(['$', '{', '%', '<']);
        if is_port || user.starts_with('[') || url[..first].contains("://") {
            return None;
        }
    }
    url[..authority(first)].rfind('@')
}
