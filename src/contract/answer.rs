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

pub(super) fn is_label(label: &str) -> bool {
    LABELS
        .iter()
        .any(|(_, spellings)| spellings.contains(&label))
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
                    let next = Draft {
                        header,
                        body: Vec::new(),
                        test: None,
                    };
                    claims.extend(
                        open.replace(next)
                            .filter(|d| !d.is_title())
                            .map(Draft::finish),
                    );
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
    claims.extend(open.map(Draft::finish));
    claims
}

struct Draft<'a> {
    header: Header,
    body: Vec<Block<'a>>,
    test: Option<TestFile>,
}

impl Draft<'_> {
    /// Whether this is only a heading, "DEFECT 1: off by one", above the real header.
    fn is_title(&self) -> bool {
        let blank = |block: &Block| matches!(block, Block::Text(line) if line.trim().is_empty());
        self.header.citation.path.is_none() && self.test.is_none() && self.body.iter().all(blank)
    }

    fn finish(self) -> Claim {
        let fields = Fields::gather(&self.body, LABELS);
        let citation = complete(self.header.citation, &fields);
        let said = |name| fields.get(name).filter(|value| !says_none(value));
        let (expected, reproducer) = (said("expected"), said("reproducer"));
        let labelled = expected.is_some() || reproducer.is_some() || said("summary").is_some();
        let unlabelled = || unlabelled_claim(&fields).filter(|_| !labelled);
        let actual = said("actual")
            .or_else(|| said("detail"))
            .or_else(unlabelled);
        let tail = Some(citation.tail).filter(|tail| !tail.is_empty());
        // "(deleted line)" after a location is an aside, and sums nothing up.
        let (aside, tail) = match tail {
            Some(tail) if pattern!(r"^[(\[][^()\[\]]*[)\]]$").is_match(&tail) => (Some(tail), None),
            tail => (None, tail),
        };
        let summary = (said("summary").or(tail).map(|text| one_line(&text)))
            .or_else(|| actual.as_deref().map(first_sentence))
            .or_else(|| {
                expected
                    .as_deref()
                    .map(|text| first_sentence(&format!("Expected: {text}")))
            })
            .or_else(|| reproducer.as_deref().map(first_sentence))
            .or_else(|| self.test.as_ref().map(test_summary))
            .or_else(|| {
                aside
                    .filter(|aside| aside.split(' ').count() > 2)
                    .map(|a| one_line(&a))
            });
        Claim::Cited(Box::new(CitedClaim {
            kind: self.header.kind,
            path: citation.path,
            line: citation.line,
            quote: fields.get("quote"),
            summary,
            category: said("category").and_then(|text| category(&text)),
            expected,
            actual,
            reproducer,
            tier: said("tier")
                .and_then(|text| header::tier_in(&text))
                .or(self.header.tier),
            test: self.test,
        }))
    }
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

/// A claim made in plain prose under the header, up to a heading or an all-clear.
fn unlabelled_claim(fields: &Fields) -> Option<String> {
    let lines = fields.loose.iter().map(|line| line.trim());
    let lines =
        lines.take_while(|line| !line.starts_with('#') && all_clear::verdict(line).is_none());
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
