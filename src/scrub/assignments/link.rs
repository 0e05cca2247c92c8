//! Reads what joins a name to its value: `=`, `:`, `>`, `is` and the rest.

use std::ops::Range;

use crate::scrub::calls::Callee;
use crate::scrub::files::listed;
use crate::scrub::literal::{self, after_spaces};
use crate::scrub::values;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// `name=value`, as in a shell, a query or a connection string.
    Tight,
    /// `name = value`, `name := value`, `name => value`.
    Equals,
    /// `name: value`.
    Colon,
    /// `<name>value</name>`.
    Element,
    /// `${NAME:-value}`.
    ShellDefault,
    /// `--name value`, `ENV NAME value`.
    Word,
    /// `name <- "value"`, `#define NAME "value"`: only a quoted value counts.
    Quoted,
    /// `name == "value"`.
    Compared,
    /// `setName("value")`, `the name is value`: often no assignment at all.
    Loose,
}

/// The link after the name at `name`, and where the value starts.
pub fn after(line: &str, name: Range<usize>) -> Option<(Link, usize)> {
    let before = &line[..name.start];
    let closers = line.as_bytes()[name.end..]
        .iter()
        .take(4)
        .take_while(|b| b"\\\"'`])".contains(b))
        .count();
    let closers = closers + bold(&line[name.end + closers..]);
    let closed = &line[name.end..name.end + closers];
    let at = after_spaces(line, name.end + closers);
    let rest = &line[at..];
    let spaced = at > name.end + closers;
    let past = |link, length: usize| Some((link, after_spaces(line, at + length)));

    if before.ends_with("${") && rest.starts_with(':') {
        return Some((
            Link::ShellDefault,
            at + 1 + usize::from(rest[1..].starts_with(['-', '='])),
        ));
    }
    if before.ends_with("::") && rest.starts_with("=>") {
        // The arm of a `match` on an enum.
        return past(Link::Loose, 2);
    }
    if let Some(&(operator, link)) = OPERATORS
        .iter()
        .find(|(operator, _)| rest.starts_with(operator))
    {
        let is_of_type = link == Link::Compared && is_after_typeof(before);
        return past(if is_of_type { Link::Loose } else { link }, operator.len());
    }
    match rest.as_bytes().first()? {
        b'=' if !spaced && !rest[1..].starts_with(' ') => Some((Link::Tight, at + 1)),
        b'=' => past(Link::Equals, 1),
        b':' if rest.starts_with("::") || closed.ends_with(')') || is_ternary(before) => None,
        b':' => past(Link::Colon, 1 + bold(&rest[1..])),
        b'>' if before.ends_with('<') && at == name.end => past(Link::Element, 1),
        b'(' if Callee::named(&line[name.clone()]).looks_up && !is_generated(line, at + 1) => None,
        b'(' if closers == 0 => past(Link::Loose, 1),
        b'{' if at == name.end => past(Link::Loose, 1),
        _ if rest.starts_with("is ") => {
            past(Link::Loose, 2 + usize::from(rest.starts_with("is :")))
        }
        _ => (spaced && closers == 0).then(|| (spaced_link(before, &line[name]), at)),
    }
}

const OPERATORS: [(&str, Link); 10] = [
    ("===", Link::Compared),
    ("!==", Link::Compared),
    ("==", Link::Compared),
    ("!=", Link::Compared),
    (":=", Link::Equals),
    ("=>", Link::Equals),
    ("?=", Link::Equals),
    ("<-", Link::Quoted),
    ("is: ", Link::Loose),
    ("to ", Link::Loose),
];

/// The length of Markdown's closing marker, in `**Password:** …` or `**Password**: …`.
fn bold(rest: &str) -> usize {
    2 * usize::from(rest.starts_with("** ") || rest.starts_with("**:"))
}

/// In `loadPrivateKey("…")` such a string is the key itself.
fn is_generated(line: &str, at: usize) -> bool {
    literal::quoted(line, after_spaces(line, at)).is_some_and(|text| values::is_random(&line[text]))
}

/// `typeof password === "string"`, `typeof(options["password"]) == "string"`.
fn is_after_typeof(before: &str) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(40))..];
    let operand = near.rsplit_once("typeof").map(|(_, operand)| operand);
    operand.is_some_and(|operand| !operand.contains('='))
}

/// `ok ? "password" : "text"`.
fn is_ternary(before: &str) -> bool {
    before.trim_end_matches(['"', '\'']).ends_with("? ")
}

/// The link in `name value`.
fn spaced_link(before: &str, name: &str) -> Link {
    let directive = before
        .trim_end_matches(' ')
        .rsplit([' ', '\t'])
        .next()
        .unwrap_or_default();
    if name.starts_with("--")
        || matches!(directive, "ENV" | "setenv")
        || listed("requirepass masterauth", name)
    {
        Link::Word
    } else if directive == "#define" || name == "PASSWORD" {
        Link::Quoted
    } else {
        Link::Loose
    }
}
