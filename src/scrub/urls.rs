//! Credentials before the `@` of a URL.

use super::files::listed;
use super::hit::Hit;
use super::lines::Line;
use super::names::Class;
use super::{personal, values};

/// Reads the URL whose authority starts at `start`, and returns where its credentials' `@` is.
pub fn read(line: &Line, start: usize, hits: &mut Vec<Hit>) -> Option<usize> {
    let url = extent(&line.body[start..]);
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
        && values::is_secret(
            password.trim_start_matches('/'),
            "password",
            Class::Password,
            line.file,
        )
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

/// The URL that `text` starts with. It ends where another begins, which keeps the work linear.
fn extent(text: &str) -> &str {
    let bytes = text.as_bytes();
    let ends = |&at: &usize| match bytes[at] {
        b':' => bytes[at..].starts_with(b"://") || bytes[at..].starts_with(b":\\/\\/"),
        byte => byte.is_ascii_whitespace() || matches!(byte, b'"' | b'\'' | b'`'),
    };
    &text[..(0..bytes.len()).find(ends).unwrap_or(bytes.len())]
}

/// People leave `@`, `/`, `?` and `#` unescaped in passwords, so the standard's rule is too strict.
fn credentials_end(url: &str) -> Option<usize> {
    let authority = |from: usize| {
        url[from..]
            .find(['/', '?', '#', ','])
            .map_or(url.len(), |n| from + n)
    };
    let mut at = url.find('@')?;
    if at > authority(0) {
        let (user, after) = url[..authority(0)].split_once(':')?;
        let is_number = !after.is_empty() && after.bytes().all(|b| b.is_ascii_digit());
        let is_port = (is_number && !url[authority(0)..].starts_with('#'))
            || after.starts_with(['$', '{', '%', '<']);
        let is_drive = user.len() == 1 && after.is_empty();
        if is_port || is_drive || user.starts_with('[') {
            return None;
        }
    }
    let has_password = url[..at].contains(':');
    loop {
        let end = authority(at);
        at += url[at..end].rfind('@')?;
        let is_host = url[at..end].contains(['.', ':', '$', '{']) || &url[at..end] == "@localhost";
        // A later `@` may also be a package's scope, or part of a query.
        let in_password = |&length: &usize| {
            let between = &url[end..end + length];
            !between.ends_with('/') && !between.contains('=')
        };
        match url[end..].find('@').filter(in_password) {
            Some(length) if has_password && !is_host => at = end + length,
            _ => return Some(at),
        }
    }
}
