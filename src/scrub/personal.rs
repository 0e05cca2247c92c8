//! Email addresses, phone numbers and the names of home directories.

use std::ops::Range;

use lazy_regex::bytes_regex;

use super::files::listed;
use super::hit::Hit;
use super::{literal, names};

const EMAIL: &str = "email";
const PHONE: &str = "phone";
const HOME: &str = "home-name";

pub const HOME_KEYWORDS: [&str; 6] = [
    "/home/",
    "/users/",
    "\\users\\",
    "\\home\\",
    "\\/users\\/",
    "\\/home\\/",
];
pub const PHONE_WORDS: [&str; 5] = ["phone", "tel", "mobile", "fax", "whatsapp"];

const TOP_LEVELS: &str = "com org net edu gov mil int info biz name pro dev app xyz tech online site cloud email \
    store shop blog live team company agency digital studio systems solutions group works world space \
    internal local corp lan";
const NOT_TOP_LEVELS: &str = "js ts py rs md sh rb cs go kt gz db png jpg jpeg gif svg webp avif ico css scss json \
    html txt yml yaml toml lock patch diff tgz zip jar mjs cjs tsx jsx service socket timer target pdf";
/// Accounts of tools and images, and words that stand for any account.
const NOBODY: &str = "user username users you yourname your-name your_name me name foo bar example test runner \
    runneradmin ubuntu node app appuser root admin administrator git vagrant ec2-user jenkins circleci travis \
    docker vscode linuxbrew nonroot shared public default all guest www www-data deploy dev jovyan gradle \
    postgres github gitlab site index home";

/// Words near a path that make it a web route, and how many bytes away they may be.
const WEB_WORDS: &str = "route routes router routing href link redirect navigate navigation mapping url \
    endpoint pathname component element req res request response fetch axios handle handler controller";
const ROUTE_CONTEXT: usize = 80;
/// Pages, which nobody's account is called.
const PAGES: &str = "about account dashboard feed help inbox login logout messages notifications overview \
    profile search settings welcome";

pub fn is_personal(kind: &str) -> bool {
    [EMAIL, PHONE, HOME].contains(&kind)
}

/// Domains set aside for examples, by RFC 2606.
pub fn is_reserved_domain(domain: &str) -> bool {
    let mut labels = domain.rsplit('.');
    labels
        .next()
        .is_some_and(|top| listed("example test invalid localhost", top))
        || labels
            .next()
            .is_some_and(|second| second.eq_ignore_ascii_case("example"))
}

/// The address around `at_sign`, which is `@` or `%40`.
pub fn email(body: &str, at_sign: Range<usize>) -> Option<Hit<'static>> {
    let in_domain = |b: &u8| b.is_ascii_alphanumeric() || b".-".contains(b);
    let after = &body[at_sign.end..];
    let domain =
        after[..after.bytes().take(255).take_while(in_domain).count()].trim_end_matches(['.', '-']);
    let (host, top) = domain.rsplit_once('.')?;
    let local = local_part(&body[..at_sign.start], at_sign.len() > 1);
    let range = at_sign.start - local.len()..at_sign.end + domain.len();
    let (before, after) = (&body[..range.start], &body[range.end..]);

    let is_enclosed = before.ends_with(['<', '"', '\'']) && after.starts_with(['>', '"', '\'']);
    let is_usual = listed(TOP_LEVELS, top) || (top.len() == 2 && !listed(NOT_TOP_LEVELS, top));
    let is_top_level = top.bytes().all(|b| b.is_ascii_alphabetic())
        && (is_usual || (is_enclosed && top.len() > 2 && !listed(NOT_TOP_LEVELS, top)));
    let is_version = host.split(['.', '-']).next().is_some_and(|first| {
        first
            .trim_start_matches('v')
            .bytes()
            .all(|b| b.is_ascii_digit())
    }) && host.contains('.');
    let is_code = after.starts_with(['(', '_'])
        || listed("this return super", local)
        || host.split('.').next() == Some("self");
    let is_nobody = listed("git hg noreply no-reply", local)
        || is_reserved_domain(domain)
        || listed("openssh.com libssh.org", domain);
    let is_address = !local.is_empty()
        && !host.is_empty()
        && is_top_level
        && !is_version
        && !is_code
        && !is_nobody;
    // A usual address is recognised wherever it stands, and needs no second search.
    is_address.then(|| Hit::new(range, EMAIL).echoing_if(!is_usual))
}

fn local_part(before: &str, percent_encoded: bool) -> &str {
    let is_latin = |c: char| c.is_alphanumeric() && c < '\u{250}';
    let in_local = |c: char| is_latin(c) || "._+-'".contains(c) || (c == '%' && !percent_encoded);
    let length: usize = before
        .chars()
        .rev()
        .take(64)
        .take_while(|&c| in_local(c))
        .map(char::len_utf8)
        .sum();
    let (outside, mut local) = before.split_at(before.len() - length);
    if outside.ends_with('\\') {
        local = local.strip_prefix(['n', 'r', 't']).unwrap_or(local);
    }
    // An apostrophe belongs to `o'brien`, and otherwise opens a string.
    if let Some((start, name)) = local.rsplit_once('\'') {
        let initial = start.rsplit(['.', '\'']).next().unwrap_or(start);
        local = if listed("o d", initial) { local } else { name };
    }
    let local = local.trim_start_matches(['.', '+', '-', '\'']);
    if local.starts_with('%') { "" } else { local }
}

/// The account name after the home folder at `folder`, if that starts an absolute path.
pub fn home_name(body: &str, folder: Range<usize>) -> Option<Hit<'static>> {
    let before = body[..folder.start].trim_end_matches('\\');
    let written = body[folder.clone()].trim_matches(['/', '\\']);
    let has_drive = matches!(before.as_bytes(), [.., b, d, b':'] if d.is_ascii_alphabetic() && !b.is_ascii_alphanumeric())
        || matches!(before.as_bytes(), [d, b':'] | [.., b'/', d] if d.is_ascii_alphabetic());
    let mounts = [
        "://", ":///", ":-", "/var", "/usr", "/export", "/Data", "\\n", "\\t", " -I", " -L", " -v",
    ];
    let is_absolute = !before.ends_with(|c: char| c.is_alphanumeric() || "._-~@}/*)]".contains(c))
        || mounts.iter().any(|mount| before.ends_with(mount));
    // `/users/42` is a route.
    let is_home =
        matches!(written, "home" | "Users") || before.ends_with(':') || before.ends_with("/mnt/c");
    if !(is_home && (has_drive || is_absolute && written != "users")) {
        return None;
    }
    let rest = body[folder.end..].trim_start_matches(['\\', '/']);
    let run = |also: &str| {
        rest.chars()
            .take(40)
            .take_while(|&c| c.is_alphanumeric() || also.contains(c))
            .map(char::len_utf8)
            .sum::<usize>()
    };
    let spaced = &rest[..run("._- ")];
    let has_spaces = has_drive
        && spaced.matches(' ').count() <= 2
        && rest[spaced.len()..].starts_with(['\\', '/']);
    let name = if has_spaces {
        spaced
    } else {
        &rest[..run("._-")]
    }
    .trim_end_matches(['.', ' ']);
    let is_file = name
        .rsplit_once('.')
        .is_some_and(|(_, end)| listed(NOT_TOP_LEVELS, end) || listed("php vue", end));
    let is_name = name.starts_with(char::is_alphabetic)
        && name.len() > 1
        && !is_file
        && !listed(NOBODY, name);
    let start = body.len() - rest.len();
    let is_page = written == "home" && is_route(body, folder.start, start..start + name.len());
    (is_name && !is_page).then(|| Hit::new(start..start + name.len(), HOME))
}

/// Returns true if the path at `start`, which goes on from `/home/` with `name`, is a web route.
fn is_route(body: &str, start: usize, name: Range<usize>) -> bool {
    let line = &body[..body.floor_char_boundary(name.end + ROUTE_CONTEXT)];
    let rest = &line[literal::bare(line, name.end, b",;)")];
    let file = rest.split(['?', '#']).next().unwrap_or(rest);
    let extension = file.rsplit_once('.').map(|(_, extension)| extension);
    if rest.contains("/.")
        || extension.is_some_and(|end| !end.is_empty() && !listed("html htm php aspx jsp", end))
    {
        return false;
    }
    let before = &line[line.ceil_char_boundary(start.saturating_sub(ROUTE_CONTEXT))..start];
    let mut context = names::words(before).chain(names::words(&line[name.end + rest.len()..]));
    let lead: Vec<&str> = names::words(before).collect();
    let is_request = match lead[..] {
        [.., receiver, _] if listed("paths path sftp ftp scp fs files", receiver) => false,
        [.., verb] => listed("get post put patch delete to action visit goto", verb),
        [] => false,
    };
    is_request
        || rest.contains(['?', '#'])
        || ["/:", "/<", "/["]
            .iter()
            .any(|parameter| rest.contains(parameter))
        || listed(PAGES, &line[name])
        || context.any(|word| listed(WEB_WORDS, word))
}

/// What every number that [`phones`] finds without a label contains.
pub fn phone_punctuation() -> impl Iterator<Item = String> {
    ["+", "-", ".", ") "]
        .into_iter()
        .flat_map(|mark| (0..10).map(move |digit| format!("{mark}{digit}")))
}

pub fn phones(body: &str, hits: &mut Vec<Hit>) {
    if !has_digit_run(body) {
        return;
    }
    // International, North American, or labelled.
    let phones = bytes_regex!(
        r#"(?x-u) \+[1-9](?:[\ ().-]{0,2}\d){7,14}\b
        | (?:\b1[-.\ ])?(?:\(\d{3}\)\ ?\d{3}[-.\ ]|\b\d{3}-\d{3}-|\b\d{3}\.\d{3}\.)\d{4}\b
        | (?i:phone|\btel|mobile|\bfax|whatsapp)(?i:_?(?:number|no))?["'\ :=>.]{1,6}
          (\(?\d(?:[\ ().-]{0,2}\d){6,14})\b"#
    );
    for found in phones.captures_iter(body.as_bytes()) {
        let number = found.get(1).unwrap_or_else(|| found.get_match()).range();
        let number = without_sequel(body, number);
        if is_phone(body, number.clone(), found.get(1).is_some()) {
            hits.push(Hit::new(number, PHONE));
        }
    }
}

/// The pattern runs on into what follows a number, as in `… (24/7)`, `(…) 9am` or `… - 24 hours`.
fn without_sequel(body: &str, Range { mut start, end }: Range<usize>) -> Range<usize> {
    let closes_country_code = body[start..end]
        .find(['(', ')'])
        .is_some_and(|at| at <= 4 && body[start + at..].starts_with(')'));
    if closes_country_code && body[..start].ends_with('(') {
        start -= 1;
    }
    let number = &body[start..end];
    let unclosed = number.rfind('(').filter(|&at| !number[at..].contains(')'));
    let unopened = number.find(')').filter(|&at| !number[..at].contains('('));
    let cuts = [unclosed, unopened, number.find(" -"), number.find("- ")];
    let kept = &number[..cuts.into_iter().flatten().min().unwrap_or(number.len())];
    start..start + kept.trim_end_matches(|c: char| !c.is_ascii_digit()).len()
}

/// Seven digits with only a phone number's punctuation between them: a cheap test to do first.
fn has_digit_run(body: &str) -> bool {
    let mut digits = 0;
    body.bytes().any(|b| {
        digits = match b {
            b'0'..=b'9' => digits + 1,
            b' ' | b'(' | b')' | b'.' | b'-' => digits,
            _ => 0,
        };
        digits >= 7
    })
}

fn is_phone(body: &str, range: Range<usize>, labelled: bool) -> bool {
    let (before, number, after) = (
        &body[..range.start],
        &body[range.clone()],
        &body[range.end..],
    );
    let groups: Vec<usize> = number
        .split(|c: char| !c.is_ascii_digit())
        .map(str::len)
        .filter(|&n| n > 0)
        .collect();
    let digits: usize = groups.iter().sum();
    let is_date = groups.starts_with(&[4, 2, 2]);
    let is_decimal = number.matches('.').count() == 1
        && !number.starts_with('(')
        && (groups.len() == 2 || number.contains(' '));
    if digits < 7 || is_date || is_decimal {
        return false;
    }
    let joined = |mark: Option<u8>, beyond: Option<u8>| {
        matches!(mark, Some(b'-' | b'.')) && beyond.is_some_and(|b| b.is_ascii_alphanumeric())
    };
    let (mut back, mut on) = (before.bytes().rev(), after.bytes());
    let is_part = joined(back.next(), back.next())
        || joined(on.next(), on.next())
        || before.ends_with(|c: char| c.is_ascii_alphanumeric() || ")]".contains(c));
    // Unspaced and short, `+2147483647` is more often an integer.
    let is_long_enough =
        digits >= if groups.len() == 1 { 11 } else { 9 } && !number.ends_with("000000");
    labelled || (!is_part && is_long_enough)
}
