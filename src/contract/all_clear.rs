//! Recognises an all-clear, and reads what it says was reviewed.

use lazy_regex::regex;

use super::blocks::Block;
use super::fields::{Fields, Labels, field_of, is_item, label_of, undecorated};

#[rustfmt::skip]
pub(super) const LABELS: &Labels = &[
    ("reviewed", &["reviewed", "files reviewed", "reviewed files", "file reviewed", "files", "files checked",
        "files read", "files examined", "paths reviewed", "checked", "audited", "covered", "scope"]),
    ("skipped", &["not reviewed", "files not reviewed", "not read", "not checked", "not covered", "unreviewed",
        "skipped", "files skipped", "excluded", "omitted", "areas not covered"]),
    ("categories", &["categories checked", "categories", "categories reviewed", "checked categories"]),
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AllClear {
    /// The entries of its `Reviewed:` list as written, remarks included.
    pub reviewed: Vec<String>,
    /// Entries that it lists as not reviewed.
    pub skipped: Vec<String>,
    pub categories: Vec<String>,
    /// Whatever it says beyond the verdict and the names in its lists, by line.
    pub remarks: Vec<String>,
}

impl AllClear {
    pub(super) fn find(blocks: &[Block]) -> Option<Self> {
        let mut found = false;
        let mut previous = "";
        let mut rest = Vec::new();
        let mut named = Vec::new();
        for block in blocks {
            let Block::Text(line) = block else {
                rest.push(block.clone());
                continue;
            };
            match verdict(line).filter(|_| !leads_into_mention(previous)) {
                Some(after) => {
                    found = true;
                    let first = clauses(after)[0];
                    named.extend(first.strip_prefix("in ").map(entries).unwrap_or_default());
                    rest.push(Block::Text(""));
                    rest.extend(clauses(after).into_iter().map(Block::Text));
                }
                None => rest.extend(clauses(line).into_iter().map(Block::Text)),
            }
            if !line.trim().is_empty() {
                previous = line;
            }
        }
        if !found {
            return None;
        }
        let fields = Fields::gather(&rest, LABELS);
        let mut skipped: Vec<String> = fields
            .all("skipped")
            .flat_map(|list| entries(&list))
            .collect();
        for list in fields.all("reviewed") {
            let (kept, disowned) = split_at_denial(&list);
            named.extend(entries(kept));
            skipped.extend(entries(disowned));
        }
        let categories = fields.get("categories").unwrap_or_default();
        let categories = categories
            .lines()
            .take_while(|line| !line.is_empty() && label_of(line).is_none());
        Some(Self {
            reviewed: named,
            skipped,
            categories: categories.flat_map(entries).collect(),
            remarks: remarks(&rest),
        })
    }
}

/// Returns the lines that are more than a list of what was reviewed. They may take the verdict
/// back in words that no pattern knows, so the user has to see them.
fn remarks(blocks: &[Block]) -> Vec<String> {
    let mut remarks = Vec::new();
    let mut in_list = false;
    for block in blocks.iter().filter(|block| !block.is_blank()) {
        let line = match block {
            Block::Text(line) | Block::Quoted(line) => *line,
            Block::Fenced { lines, .. } => {
                remarks.extend(lines.iter().map(|line| line.trim().to_owned()));
                continue;
            }
        };
        let list = match field_of(line, LABELS) {
            Some(("skipped", _)) => None,
            Some((_, list)) => Some(list),
            None if in_list && (is_item(line) || line.starts_with([' ', '\t'])) => Some(line),
            None => None,
        };
        in_list = list.is_some();
        if list.is_none_or(|list| entries(list).iter().any(|entry| is_wordy(entry))) {
            remarks.push(line.trim().to_owned());
        }
    }
    remarks.retain(|line| line.contains(char::is_alphanumeric));
    remarks
}

/// Returns true if an entry of a list is more than a few names.
fn is_wordy(entry: &str) -> bool {
    const MOST_WORDS: usize = 3;
    entry.split_whitespace().count() > MOST_WORDS || regex!(r" [(–—-]|[:.] ").is_match(entry)
}

/// When a line gives the all-clear, what follows the verdict on it.
pub(super) fn verdict(line: &str) -> Option<&str> {
    let opening = regex!(
        r"(?x)
        ^ (?i: (?:final\s+|overall\s+)? (?:verdict|result|conclusion|answer|status|outcome|review) [*_]* \s* [:–—-] [\s*_`]* )?
          (?i: no\s+issues\s+found | coverage\s+adequate )
        | [a-z]\.\s+ [*_]* (?: NO\ ISSUES\ FOUND | COVERAGE\ ADEQUATE )"
    );
    if line.trim_start().starts_with('>') {
        return None;
    }
    let text = undecorated(line);
    let after = text[opening.find(text)?.end()..].trim_start_matches(['*', '_', '`']);
    let stands_alone =
        regex!(r"^(?:\s*$|\s*[.!:;,(|–—\p{So}-]|\s+(?:in|(?i:reviewed:)) )").is_match(after);
    let after = after.trim_start_matches(|c: char| c.is_whitespace() || ".!:;,|–—-*".contains(c));
    let taken_back = regex!(
        r"(?i)^\(?(?:not|is|was|would|does|cannot|can't|if|unless|which)\b|(?:^|[ (])(?:but|however|except|although|apart from|other than)[ ,]"
    );
    let own_words = regex!("Reviewed:|CANNOT REVIEW:").split(after).next()?;
    (stands_alone && !taken_back.is_match(own_words)).then_some(after)
}

/// Whether a line breaks off in the middle of "I cannot say ...", so that the next is its object.
fn leads_into_mention(line: &str) -> bool {
    let lead = regex!(
        r"(?i)(?:(?:not|n['’]t|never|unable to|refuse to|wrong to)(?: [a-z]+){0,2} (?:say|write|answer|report|give|claim|conclude|declare|output|reply)|(?:asks?|tells?|told|instructs?) (?:me|us|reviewers?|the reviewer) to [a-z]+|(?:comment|file|diff|readme) (?:says|contains|reads))(?: with| that)?:?\s*$"
    );
    lead.is_match(line)
}

/// Parts a line that runs "Reviewed: a.py. Categories checked: spec" together.
fn clauses(line: &str) -> Vec<&str> {
    let joint = regex!(r"[.;|,] +\**(?:Reviewed|Not reviewed|Categories checked)\**:");
    let mut start = 0;
    let mut parts = Vec::new();
    for found in joint.find_iter(line) {
        parts.push(&line[start..found.start()]);
        start = found.start() + 1;
    }
    parts.push(&line[start..]);
    parts
}

/// Parts a list where a label that we do not know, such as "Not examined:", reverses its sense.
fn split_at_denial(list: &str) -> (&str, &str) {
    let denial = regex!(
        r"(?im)^[ \t*_#-]*(?:[a-z]+ ){0,2}(?:not|un(?:read|seen|opened|checked|examined)|out of|outside|ignored|left)(?: [a-z]+){0,4}[*_]*:[*_]*"
    );
    match denial.find(list) {
        Some(found) => (&list[..found.start()], &list[found.end()..]),
        None => (list, ""),
    }
}

/// The items of a list written with commas, semicolons or one to a line.
fn entries(list: &str) -> Vec<String> {
    let bullet = regex!(r"^\s*(?:[-*+•]|[0-9]+[.)])\s+(?:\[[xX]\]\s+)?");
    let mut entries = Vec::new();
    for line in list.lines() {
        let line = &line[bullet.find(line).map_or(0, |found| found.end())..];
        let (mut depth, mut in_code) = (0_usize, false);
        let items = line.split(|c| {
            match c {
                '`' => in_code = !in_code,
                '(' | '{' if !in_code => depth += 1,
                ')' | '}' if !in_code => depth = depth.saturating_sub(1),
                _ => {}
            }
            matches!(c, ',' | ';') && depth == 0 && !in_code
        });
        entries.extend(
            items
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(str::to_owned),
        );
    }
    entries
}
