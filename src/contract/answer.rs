//! An answer as the model gave it: claims, an all-clear, or neither. Nothing here is checked yet.

use super::all_clear::{self, AllClear};
use super::blocks::{self, Block};
use super::fields::{Fields, Labels, field_of, undecorated};
use super::header::{self, Citation, CitedLine, Header, says_none};
use super::{pattern, test_file};
use crate::model::claim::{Kind, TestFile};
use crate::sys::text::shorten;

const SUMMARY_CHARS: usize = 200;

#[rustfmt::skip]
const LABELS: &Labels = &[
    ("quote", &["quote", "quoted code", "code"]),
    ("summary", &["summary", "title"]),
    ("category", &["category"]),
    ("tier", &["tier"]),
    ("expected", &["expected", "spec says", "spec", "expected behavior", "expected behaviour"]),
    ("actual", &["actual", "actual behavior", "actual behaviour", "observed"]),
    ("reproducer", &["reproducer", "minimal reproducer", "repro", "reproduction", "exploit", "attack",
        "exploit scenario", "steps to reproduce", "to reproduce"]),
    ("detail", &["description", "problem", "issue", "details", "explanation", "why", "impact", "risk",
        "claim", "behavior", "behaviour", "missing", "gap"]),
    ("location", &["location", "file", "path", "where"]),
    ("line", &["line", "lines"]),
    ("fix", &["fix", "suggested fix", "proposed fix", "suggestion", "recommendation", "remediation", "mitigation"]),
    ("other", &["severity", "confidence", "priority", "note", "notes", "test", "failing test"]),
];

pub(super) fn is_quote_label(label: &str) -> bool {
    LABELS
        .iter()
        .any(|(name, spellings)| *name == "quote" && spellings.contains(&label))
}

pub(super) fn is_label(label: &str) -> bool {
    LABELS
        .iter()
        .any(|(_, spellings)| spellings.contains(&label))
}

/// Whether a line opens a finding, a verdict or a field of either.
pub fn is_contract_line(line: &str) -> bool {
    header::parse(line).is_some()
        || all_clear::verdict(line).is_some()
        || field_of(line, LABELS).is_some()
        || field_of(line, all_clear::LABELS).is_some()
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub claims: Vec<Claim>,
    /// Present even when claims beside it make it void.
    pub all_clear: Option<AllClear>,
    /// The model's own words, without the code it quoted.
    pub prose: String,
}

#[derive(Debug, PartialEq)]
pub enum Claim {
    Cited(Box<CitedClaim>),
    /// A test that follows no finding.
    Test(TestFile),
}

#[derive(Debug, PartialEq)]
pub struct CitedClaim {
    pub kind: Kind,
    pub path: Option<String>,
    pub line: CitedLine,
    pub quote: Option<String>,
    /// As given, else drawn from the other fields. `None` when the header claims nothing.
    pub summary: Option<String>,
    pub category: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub reproducer: Option<String>,
    pub tier: Option<u8>,
    pub test: Option<TestFile>,
}

impl Answer {
    pub fn parse(text: &str) -> Self {
        let opens =
            |line: &str| header::parse(line).is_some() || all_clear::verdict(line).is_some();
        let blocks = blocks::scan(text, &opens);
        let lines = blocks.iter().filter_map(|block| match block {
            Block::Text(line) => Some(*line),
            _ => None,
        });
        Self {
            prose: lines.collect::<Vec<_>>().join("\n"),
            all_clear: AllClear::find(&blocks),
            claims: claims(blocks),
        }
    }
}

fn claims(blocks: Vec<Block>) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut open: Option<Draft> = None;
    // Whether the last label announced code that is no test.
    let mut shows_source = false;
    for block in blocks {
        match &block {
            Block::Text(line) => {
                if let Some(header) = header::parse(line) {
                    let is_heading = pattern!(r"^\s*#|[A-Z] #?[0-9]+\W*:").is_match(line);
                    let next = Draft {
                        header,
                        is_heading,
                        body: Vec::new(),
                        test: None,
                    };
                    let done = open.replace(next).filter(|draft| !draft.is_title());
                    claims.extend(done.and_then(Draft::finish));
                    shows_source = false;
                    continue;
                }
                if !line.trim().is_empty() {
                    shows_source = matches!(field_of(line, LABELS), Some(("quote" | "fix", "")));
                }
            }
            Block::Fenced(lines) => {
                let announced = std::mem::take(&mut shows_source) && open.is_some();
                if let Some(test) = test_file::from_fence(lines).filter(|_| !announced) {
                    match &mut open {
                        Some(draft) if draft.test.is_none() => draft.test = Some(test),
                        _ => claims.push(Claim::Test(test)),
                    }
                    continue;
                }
            }
            Block::Quoted(_) => shows_source = false,
        }
        if let Some(draft) = &mut open {
            draft.body.push(block);
        }
    }
    claims.extend(open.and_then(Draft::finish));
    claims
}

struct Draft<'a> {
    header: Header,
    /// Whether the header is set as a heading, or numbered like one.
    is_heading: bool,
    body: Vec<Block<'a>>,
    test: Option<TestFile>,
}

impl Draft<'_> {
    /// Whether this is only a heading, "DEFECT 1: off by one", above the real header.
    fn is_title(&self) -> bool {
        let Citation { path, tail, .. } = &self.header.citation;
        (self.is_heading || tail.is_empty())
            && path.is_none()
            && self.test.is_none()
            && self.body.iter().all(is_blank)
    }

    /// `None` for "DEFECT: none", which claims that there is none.
    fn finish(self) -> Option<Claim> {
        let fields = Fields::gather(without_closing(&self.body), LABELS);
        let citation = complete(self.header.citation, &fields);
        let said = |name| fields.get(name).filter(|value| !says_none(value));
        let labelled = ["summary", "expected", "actual", "reproducer"]
            .into_iter()
            .any(|name| said(name).is_some());
        if citation.path.is_none() && says_none(&citation.tail) && !labelled && self.test.is_none()
        {
            return None;
        }
        let unlabelled = || unlabelled_claim(&fields).filter(|_| !labelled);
        let mut claim = CitedClaim {
            kind: self.header.kind,
            path: citation.path,
            line: citation.line,
            quote: fields.get("quote"),
            summary: said("summary").map(|text| one_line(&text)),
            category: said("category").and_then(|text| category(&text)),
            expected: said("expected"),
            actual: said("actual")
                .or_else(|| said("detail"))
                .or_else(unlabelled),
            reproducer: said("reproducer"),
            tier: said("tier")
                .and_then(|text| header::tier_in(&text))
                .or(self.header.tier),
            test: self.test,
        };
        claim.summary = claim
            .summary
            .take()
            .or_else(|| derive_summary(&claim, &citation.tail));
        Some(Claim::Cited(Box::new(claim)))
    }
}

fn is_blank(block: &Block) -> bool {
    matches!(block, Block::Text(line) if line.trim().is_empty())
}

/// A finding's blocks, less a verdict, heading or summary that closes the whole answer.
fn without_closing<'a>(body: &'a [Block<'a>]) -> &'a [Block<'a>] {
    let field = |block: &Block| match block {
        Block::Text(line) => field_of(line, LABELS).map(|(name, _)| name),
        _ => None,
    };
    let last = body
        .iter()
        .rposition(|block| field(block).is_some_and(|name| name != "summary"));
    let after_blank = |at: usize| at > 0 && is_blank(&body[at - 1]);
    let explained = body.iter().any(|block| field(block) == Some("actual"));
    let closes = |&at: &usize| match &body[at] {
        Block::Text(line) if all_clear::verdict(line).is_some() => true,
        Block::Text(line) if line.starts_with("##") => explained,
        // Set apart, unlike the fields above it.
        block => {
            explained && field(block).is_some() && after_blank(at) && !last.is_some_and(after_blank)
        }
    };
    let end = (last.map_or(0, |last| last + 1)..body.len()).find(closes);
    &body[..end.unwrap_or(body.len())]
}

/// The best one line that a claim without a `Summary:` has to offer.
fn derive_summary(claim: &CitedClaim, tail: &str) -> Option<String> {
    // "(deleted line)" after a location sums nothing up.
    let is_aside = pattern!(r"^[(\[][^()\[\]]*[)\]]$").is_match(tail);
    if !tail.is_empty() && !is_aside && !says_none(tail) {
        return Some(one_line(tail));
    }
    let expected = claim
        .expected
        .as_ref()
        .map(|text| format!("Expected: {text}"));
    let field = [&claim.actual, &expected, &claim.reproducer]
        .into_iter()
        .flatten()
        .next();
    (field.map(|text| first_sentence(text)))
        .or_else(|| claim.test.as_ref().map(test_summary))
        .or_else(|| (tail.split(' ').count() > 2).then(|| one_line(tail)))
}

/// Fills in a location that the header left to `File:` and `Line:` fields, or to its next line.
fn complete(mut citation: Citation, fields: &Fields) -> Citation {
    if citation.path.is_none() {
        let below = || {
            fields
                .loose
                .first()
                .map(|line| undecorated(line).to_owned())
        };
        let given = Citation::parse(&fields.get("location").or_else(below).unwrap_or_default());
        (citation.path, citation.line) = (given.path, given.line);
    }
    if let (CitedLine::Absent, Some(line)) = (&citation.line, fields.get("line")) {
        citation.line = Citation::parse(&format!("file:{line}")).line;
    }
    citation
}

/// A claim made in plain prose under the header, up to the next heading.
fn unlabelled_claim(fields: &Fields) -> Option<String> {
    let lines = fields.loose.iter().map(|line| line.trim());
    let lines = lines.take_while(|line| !line.starts_with('#'));
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| text.contains(' '))
}

pub(super) fn test_summary(test: &TestFile) -> String {
    one_line(&match test_file::first_test_name(&test.code) {
        Some(name) => format!("Failing test: {name}"),
        None => format!("Failing test in {}", test.path),
    })
}

fn one_line(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    shorten(&words.join(" "), SUMMARY_CHARS).into_owned()
}

fn first_sentence(text: &str) -> String {
    let end = pattern!(r"([a-z0-9)`]{2}[.!?])\s+[A-Z]|(\S)\n\n").captures(text);
    let end = end.and_then(|found| found.get(1).or(found.get(2)));
    one_line(&text[..end.map_or(text.len(), |last| last.end())])
}

/// "Edge cases" as `edge-cases`.
fn category(text: &str) -> Option<String> {
    let first = text.split([',', '(', '\n', '/']).next()?.to_lowercase();
    let words = first
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let name = words.take(4).collect::<Vec<_>>().join("-");
    (1..=40).contains(&name.len()).then_some(name)
}
