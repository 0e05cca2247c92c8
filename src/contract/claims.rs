//! Reads the findings of an answer as claims. Nothing here is checked yet.

use std::collections::BTreeMap;

use lazy_regex::regex;

use super::all_clear;
use super::blocks::Block;
use super::citation::{Citation, CitedLine};
use super::fields::{Fields, Labels, field_of, says_none, undecorated};
use super::header::{self, Header};
use super::{repair, test_file};
use crate::model::claim::{Kind, TestFile};
use crate::model::finding::Priority;
use crate::sys::text::shorten;

const SUMMARY_CHARS: usize = 200;

#[rustfmt::skip]
pub(super) const LABELS: &Labels = &[
    ("quote", &["quote", "quoted code", "code"]),
    ("summary", &["summary", "title"]),
    ("category", &["category"]),
    ("tier", &["tier"]),
    ("priority", &["priority"]),
    ("also", &["also", "also at"]),
    ("expected", &["expected", "spec says", "spec", "expected behavior", "expected behaviour"]),
    ("actual", &["actual", "actual behavior", "actual behaviour", "observed"]),
    ("reproducer", &["reproducer", "minimal reproducer", "repro", "reproduction", "exploit", "attack",
        "exploit scenario", "how it is exploited", "attack vector", "steps to reproduce", "to reproduce",
        "trigger", "trigger scenario", "scenario", "failure scenario"]),
    ("detail", &["description", "problem", "issue", "details", "explanation", "why", "impact", "risk",
        "claim", "behavior", "behaviour", "missing", "gap"]),
    ("location", &["location", "file", "path", "where"]),
    ("line", &["line", "lines"]),
    ("fix", &["fix", "suggested fix", "proposed fix", "suggestion", "recommendation", "remediation", "mitigation",
        "repair", "diff", "patch"]),
    ("reasoning", &["reasoning", "rationale", "analysis", "evidence", "justification"]),
    ("other", &["severity", "confidence", "note", "notes", "test", "failing test"]),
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
    pub priority: Option<Priority>,
    /// Further places with the same cause.
    pub also: Vec<Citation>,
    pub test: Option<TestFile>,
    /// Its `diff` blocks, as written.
    pub repairs: Vec<String>,
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    pub claims: Vec<Claim>,
    /// The `diff` blocks that follow a test by itself, by that claim's index.
    pub repairs_of_tests: BTreeMap<usize, Vec<String>>,
    open: Option<Draft<'a>>,
    /// The field whose label stands alone on the line before, so that a fence here is its value.
    announced: Option<&'static str>,
}

impl<'a> Reader<'a> {
    pub fn read(blocks: Vec<Block<'a>>) -> Self {
        let mut reader = Self::default();
        for block in blocks {
            let is_taken = match &block {
                Block::Text(line) => reader.take_line(line),
                Block::Fenced { language, lines } => reader.take_fence(language, lines),
                Block::Quoted(_) => {
                    reader.announced = None;
                    false
                }
            };
            if let Some(draft) = reader.open.as_mut().filter(|_| !is_taken) {
                draft.body.push(block);
            }
        }
        let last = reader.open.take().and_then(Draft::finish);
        reader.claims.extend(last);
        reader
    }

    /// Returns true if the line opens a finding.
    fn take_line(&mut self, line: &str) -> bool {
        if !line.trim().is_empty() {
            let field = field_of(line, LABELS).filter(|(_, value)| value.is_empty());
            self.announced = field.map(|(name, _)| name);
        }
        let Some(header) = header::parse(line) else {
            return false;
        };
        let next = Draft {
            header,
            is_heading: regex!(r"^\s*#|[A-Z] #?[0-9]+\W*:").is_match(line),
            body: Vec::new(),
            test: None,
            repairs: Vec::new(),
        };
        let done = self.open.replace(next).filter(|draft| !draft.is_title());
        self.claims.extend(done.and_then(Draft::finish));
        true
    }

    /// Returns true if the fence is a repair or a test, and so no part of a field.
    fn take_fence(&mut self, language: &str, lines: &[&str]) -> bool {
        let announced = self.announced.take().filter(|_| self.open.is_some());
        if let Some(diff) = repair::from_fence(language, lines) {
            match (&mut self.open, self.claims.len().checked_sub(1)) {
                _ if !matches!(announced, None | Some("fix" | "other")) => return false,
                (Some(draft), _) => draft.repairs.push(diff),
                (None, Some(test)) => self.repairs_of_tests.entry(test).or_default().push(diff),
                (None, None) => {}
            }
            return true;
        }
        let shows_source = matches!(announced, Some("quote" | "fix"));
        let Some(test) = test_file::from_fence(lines).filter(|_| !shows_source) else {
            return false;
        };
        match &mut self.open {
            Some(draft) if draft.test.is_none() => draft.test = Some(test),
            _ => self.claims.push(Claim::Test(test)),
        }
        true
    }
}

struct Draft<'a> {
    header: Header,
    /// Whether the header is set as a heading, or numbered like one.
    is_heading: bool,
    body: Vec<Block<'a>>,
    test: Option<TestFile>,
    repairs: Vec<String>,
}

impl Draft<'_> {
    /// Whether this is only a heading, "DEFECT 1: off by one", above the real header.
    fn is_title(&self) -> bool {
        let Citation { path, tail, .. } = &self.header.citation;
        (self.is_heading || tail.is_empty())
            && path.is_none()
            && self.test.is_none()
            && self.body.iter().all(Block::is_blank)
    }

    /// `None` for "DEFECT: none", which claims that there is none.
    fn finish(self) -> Option<Claim> {
        let fields = Fields::gather(without_closing(&self.body), LABELS);
        let citation = complete(self.header.citation, &fields);
        let said = |name| fields.given(name);
        let labelled = ["summary", "expected", "actual", "reproducer"]
            .into_iter()
            .any(|name| said(name).is_some());
        if citation.path.is_none() && says_none(&citation.tail) && !labelled && self.test.is_none()
        {
            return None;
        }
        let unlabelled = || {
            let prose = unlabelled_claim(&fields).or_else(|| said("reasoning"));
            prose.filter(|_| !labelled)
        };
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
            priority: said("priority")
                .and_then(|text| header::priority_in(&text))
                .or(self.header.priority),
            also: Vec::new(),
            test: self.test,
            repairs: self.repairs,
        };
        claim.summary = claim
            .summary
            .take()
            .or_else(|| derive_summary(&claim, &citation.tail));
        for also in fields.all("also").filter(|also| !says_none(also)) {
            let places = Citation::list(&also);
            // "Also: it leaks the handle" names no place, and goes on with the claim.
            if let (true, Some(actual)) = (places.is_empty(), &mut claim.actual) {
                *actual += &format!("\nAlso: {also}");
            }
            claim.also.extend(places);
        }
        Some(Claim::Cited(Box::new(claim)))
    }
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
    let after_blank = |at: usize| at > 0 && body[at - 1].is_blank();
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
    let is_aside = regex!(r"^[(\[][^()\[\]]*[)\]]$").is_match(tail);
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
    let end = regex!(r"([a-z0-9)`]{2}[.!?])\s+[A-Z]|(\S)\n\n").captures(text);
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
