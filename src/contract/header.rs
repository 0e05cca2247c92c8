//! The first line of a finding: its kind, where it points, and any words after that.

use lazy_regex::regex;

use super::citation::{Citation, tidy};
use super::fields::undecorated;
use super::records::choice;
use crate::model::claim::Kind;
use crate::model::finding::Priority;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Header {
    pub kind: Kind,
    pub tier: Option<u8>,
    pub priority: Option<Priority>,
    pub citation: Citation,
}

pub fn parse(line: &str) -> Option<Header> {
    let shape = regex!(
        r"(?xi)^
        (?: (?:finding|issue|bug) \s* \#? [0-9]+ [\s*:.)–—-]+ )?
        (?: \[ (?<rank> critical|high|medium|low|p[0-9] ) \] [\s*]* )?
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
    let ranks = [found.name("rank").map_or("", |rank| rank.as_str()), aside];
    is_header.then_some(Header {
        kind,
        tier,
        priority: ranks.into_iter().find_map(priority_in),
        citation,
    })
}

/// Takes `[Tier 3 — execution]` out of a header's tail. Its words stay if there are no others.
fn take_tier(tail: &mut String) -> Option<u8> {
    let found = regex!(r"(?i)[\[(]tier\s*([1-3])([^\])]*)[\])]").captures(tail)?;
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
    let found = regex!(r"(?i)(?:^[*`]*|tier\s*)([1-3])(?:[^0-9]|$)").captures(text)?;
    found[1].parse().ok()
}

/// The priority that a value opens with, as in "P1" or "P1 (wrong for most users)".
pub fn priority_in(text: &str) -> Option<Priority> {
    use Priority::*;
    let text = text.trim_start_matches(['(', '[', ' ', '*']).to_uppercase();
    let numbers = [("p0", P0), ("p1", P1), ("p2", P2), ("p3", P3)];
    let words = [("critical", P0), ("high", P1), ("medium", P2), ("low", P3)];
    choice(&text, &numbers).or_else(|| choice(&text, &words))
}
