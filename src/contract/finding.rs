//! Turns one claim into a finding, or into the reason why it is none.

use anyhow::Result;

use super::citation::CitedLine;
use super::claims::{CitedClaim, Claim, test_summary};
use super::judge::Asked;
use super::listing::clip;
use super::locate::{Locator, shown};
use crate::model::change::Side;
use crate::model::claim::{DropReason, Dropped, Kind, TestFile};
use crate::model::finding::{Excerpt, Finding, Location, Proof};
use crate::sys::repo_path;

const TEST_EXCERPT_LINES: usize = 8;

pub type Fault = (DropReason, String);

pub fn malformed(detail: String) -> Fault {
    (DropReason::Malformed, detail)
}

/// Returns the finding that a claim makes, or why it is dropped.
pub fn check(
    claim: &Claim,
    locator: &mut Locator,
    asked: &Asked,
) -> Result<Result<Finding, Fault>> {
    Ok(match claim {
        Claim::Test(test) => test_location(test).map(|at| {
            let finding = Finding::new(
                Kind::Defect,
                at,
                asked.category,
                &test_summary(test),
                asked.source,
            );
            with_test(finding, Some(test))
        }),
        Claim::Cited(claim) => match citation(claim) {
            Ok((path, line)) => locator
                .locate(path, line, claim.quote.as_deref())?
                .map(|at| finding(claim, at, asked)),
            Err(fault) => Err(fault),
        },
    })
}

/// The path and line of a claim that has all it needs.
pub fn citation(claim: &CitedClaim) -> Result<(&str, Option<u32>), Fault> {
    let kind = claim.kind.label();
    let Some(path) = &claim.path else {
        return Err(malformed(format!(
            "a {kind} names no file; start it with `{kind}: path:line`"
        )));
    };
    let subject = format!("the {kind} in {}", shown(path));
    let line = match &claim.line {
        CitedLine::Number(line) => Some(*line),
        CitedLine::Absent if claim.quote.is_some() => None,
        CitedLine::Absent => {
            return Err(malformed(format!(
                "{subject} has neither a line number nor a quote"
            )));
        }
        CitedLine::Unreadable(word) => {
            return Err(malformed(format!(
                "{subject} has `{}` where its line number belongs",
                shown(word)
            )));
        }
    };
    match claim.summary {
        Some(_) => Ok((path, line)),
        None => Err(malformed(format!(
            "{subject} does not say what is wrong; add `Expected:` and `Actual:`"
        ))),
    }
}

fn finding(claim: &CitedClaim, at: Location, asked: &Asked) -> Finding {
    let category = claim.category.as_deref().unwrap_or(match claim.kind {
        Kind::Defect => asked.category,
        Kind::Vulnerability => "security",
        Kind::MissingTest => "test-coverage",
    });
    let summary = claim.summary.as_deref().unwrap_or_default();
    let finding = Finding {
        expected: claim.expected.clone(),
        actual: claim.actual.clone(),
        reproducer: claim.reproducer.clone(),
        tier: claim.tier,
        priority: claim.priority,
        ..Finding::new(claim.kind, at, category, summary, asked.source)
    };
    with_test(finding, claim.test.as_ref())
}

fn with_test(mut finding: Finding, test: Option<&TestFile>) -> Finding {
    if let Some(test) = test {
        finding.test = Some(test.clone());
        finding.proof = Proof::not_run("its test was not run");
    }
    finding
}

/// Returns the place of a test that stands by itself: its own first line.
pub fn test_location(test: &TestFile) -> Result<Location, Fault> {
    let Some(path) = repo_path::inside(&test.path) else {
        return Err(malformed(format!(
            "the test's path {} is not inside the project",
            shown(&test.path)
        )));
    };
    let excerpt = Excerpt {
        lines: test
            .code
            .lines()
            .take(TEST_EXCERPT_LINES)
            .map(clip)
            .collect(),
        ..Excerpt::default()
    };
    Ok(Location {
        path,
        line: 1,
        side: Side::New,
        in_diff: false,
        excerpt,
    })
}

pub fn drop_claim(claim: &Claim, (reason, detail): Fault, source: &str) -> Dropped {
    let (path, line, summary) = match claim {
        Claim::Test(test) => (Some(test.path.clone()), None, test_summary(test)),
        Claim::Cited(claim) => {
            let line = match claim.line {
                CitedLine::Number(line) => Some(line),
                _ => None,
            };
            let summary = claim.summary.as_deref().unwrap_or(claim.kind.label());
            (claim.path.clone(), line, summary.to_owned())
        }
    };
    Dropped {
        reason,
        detail,
        path,
        line,
        summary,
        sources: vec![source.to_owned()],
        id: None,
    }
}
