//! The first line of a finding: its kind, where it points, and any words after that.

use super::fields::undecorated;
use super::pattern;
use crate::model::claim::Kind;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Header {
    pub kind: Kind,
    pub tier: Option<u8>,
    pub citation: Citation,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Citation {
    pub path: Option<String>,
    pub line: CitedLine,
    /// What follows the location, or everything when there is none.
    pub tail: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum CitedLine {
    #[default]
    Absent,
    Number(u32),
    /// Something else where the number belongs, such as `N/A`.
    Unreadable(String),
}

pub fn parse(line: &str) -> Option<Header> {
    let shape = pattern!(
        r"(?xi)^
        (?: (?:finding|issue|bug) \s* \#? [0-9]+ [\s*:.)–—-]+ )?
        (?: \[ (?:critical|high|medium|low|p[0-9]) \] [\s*]* )?
        \[? (?<kind> defect | vulnerability | missing[-_\x20]test ) \]?
        (?<aside> (?: [*_`]* \s* (?: \#?[0-9]{1,3}[*]*\s*[:–—] | \([^()]*\)[*]*: | \[tier[^\]]*\] ) )? )
        (?<gap> [*_`]* (?: \s*[:：–—] (?:_+\s)? | \s+-\s | \s | $ ) )?"
    );
    let text = undecorated(line);
    let found = shape.captures(text)?;
    let (word, aside) = (&found["kind"], &found["aside"]);
    let gap = found.name("gap").map(|gap| gap.as_str());
    if gap.is_none() && aside.is_empty() {
        return None;
    }
    let rest = text[found.get(0)?.end()..].trim();
    let mut citation = Citation::parse(rest);

    // The same words open sentences: "Vulnerability scanning is out of scope".
    let punctuated =
        !aside.is_empty() || gap.is_some_and(|gap| gap.contains([':', '：', '–', '—', '-']));
    let shouted = !word.contains(char::is_lowercase);
    let is_header = match &citation.path {
        Some(path) => punctuated || shouted || !path.contains(' '),
        None => shouted && (punctuated || rest.is_empty()),
    };
    let tier = take_tier(&mut citation.tail).or_else(|| tier_in(aside));
    let kind = match word.as_bytes()[0].to_ascii_uppercase() {
        b'D' => Kind::Defect,
        b'V' => Kind::Vulnerability,
        _ => Kind::MissingTest,
    };
    is_header.then_some(Header {
        kind,
        tier,
        citation,
    })
}

impl Citation {
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches([' ', '*', ':']).trim_end();
        let numbered = pattern!(
            r#"(?xi)
            (?: [`*"']* (?: :\s*(?:lines?\s*|[L~])? | \#L ) | [`*"']* ,?\s+ (?<paren>\()? (?:at\s+|on\s+)? lines?\s+ )
            (?<line>[0-9]+) (?: :[0-9]+ | C[0-9]+ )?
            (?: \s?[-–]\s?L?[0-9]+ (?::[0-9]+)? | \.\.[0-9]+ )? (?: ,\s?[0-9]+ (?:-[0-9]+)? )*
            (?<end> $ | [\s`*"',;:)\]–—+] | \.(?:\s|$) )"#
        );
        let unreadable = pattern!(
            r#"^(.*?[./][^\s:]*|[^\s:]+):(?:([^\s:`*]+)| (?i:(n/a|unknown)))(?:[\s`*]|$)"#
        );
        let numbered = numbered.captures(text).and_then(|found| {
            let path = &text[..found.get(0)?.start()];
            let number = found["line"].parse().unwrap_or(u32::MAX);
            Some((path, CitedLine::Number(number), found.name("end")?.start()))
        });
        let unreadable = unreadable.captures(text).and_then(|found| {
            let word = found.get(2).or(found.get(3))?;
            let line = CitedLine::Unreadable(word.as_str().to_owned());
            Some((found.get(1)?.as_str(), line, word.end()))
        });
        // "a.py:N/A, unlike b.py:3" cites a.py, while "a:b c.py:3" is one path.
        let cited = match (numbered, unreadable) {
            (Some(_), Some(first)) if pattern!(r"(?i)^[^ ]*: ?n/a").is_match(text) => Some(first),
            (numbered, unreadable) => numbered.or(unreadable),
        };
        match cited.filter(|(path, ..)| !path.is_empty()) {
            Some((path, line, end)) => {
                let (lead, path) = bare_path(path);
                let tail = [tidy(lead), tidy(&text[end..])].join(" ").trim().to_owned();
                Self {
                    path: Some(path.to_owned()),
                    line,
                    tail,
                }
            }
            None => Self::without_line(text),
        }
    }

    fn without_line(text: &str) -> Self {
        let path = pattern!(
            r"^(?:`([^`]+)`|(\S*[./]\S*[A-Za-z0-9]|.*?\.[A-Za-z][A-Za-z0-9]*))[*`]*(?:$|:? +[-–—(\[]|: )"
        );
        let path = path
            .captures(text)
            .and_then(|found| found.get(1).or(found.get(2)));
        let path = path.filter(|path| !says_none(path.as_str()));
        Self {
            path: path.map(|path| bare_path(path.as_str()).1.to_owned()),
            line: CitedLine::Absent,
            tail: tidy(&text[path.map_or(0, |path| path.end())..]).to_owned(),
        }
    }
}

/// The words before a path that is set off in backticks, and the path without its markup.
fn bare_path(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches(['`', '*', '"', '\'', ' ']);
    let (lead, path) = text.rsplit_once('`').unwrap_or(("", text));
    let mut path = path.trim_start_matches(['*', '"', '\'', ' ']);
    for (open, close) in [('[', ']'), ('(', ')'), ('<', '>')] {
        if !path.contains(close) {
            path = path.trim_start_matches(open);
        }
    }
    let lead = lead.trim_end_matches([' ', '(', '[']);
    (lead.trim_end_matches(" in").trim_end_matches(" at"), path)
}

/// Words beside a location, without the punctuation and markup that tied them to it.
fn tidy(text: &str) -> &str {
    let joint = pattern!(r#"^[`*"')]*(?:\]\([^()\s]*\)|\])?[\s*:,;.|–—-]*"#);
    let text = &text[joint.find(text).map_or(0, |found| found.end())..];
    text.trim_end_matches([' ', '*', '-', '–', '—'])
}

/// Takes `[Tier 3 — execution]` out of a header's tail. Its words stay if there are no others.
fn take_tier(tail: &mut String) -> Option<u8> {
    let found = pattern!(r"(?i)[\[(]tier\s*([1-3])([^\])]*)[\])]").captures(tail)?;
    let (tier, whole) = (found[1].parse().ok()?, found.get(0)?);
    let others = format!(
        "{} {}",
        tidy(&tail[..whole.start()]),
        tidy(&tail[whole.end()..])
    );
    *tail = match others.trim() {
        "" => tidy(&found[2]).to_owned(),
        others => others.to_owned(),
    };
    Some(tier)
}

/// The tier in "3", "Tier 3" or "3 (execution)".
pub fn tier_in(text: &str) -> Option<u8> {
    let found = pattern!(r"(?i)(?:^[*`]*|tier\s*)([1-3])(?:[^0-9]|$)").captures(text)?;
    found[1].parse().ok()
}

/// Whether a value only says that there is none.
pub fn says_none(text: &str) -> bool {
    let none = pattern!(
        r"(?i)^[\s*`(\[]*(?:n/a|none(?: found| identified)?|not applicable|[-–—])[\s*`)\].]*$"
    );
    none.is_match(text)
}
