//! Decides what an answer is worth: which claims stand, and whether its job is covered.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::all_clear::AllClear;
use super::answer::{Answer, CitedClaim, Claim, test_summary};
use super::code::Code;
use super::header::CitedLine;
use super::listing::clip;
use super::locate::{Locator, shown};
use super::{MAX_ANSWER_BYTES, MAX_FINDINGS, admission, coverage, test_file};
use crate::model::change::Side;
use crate::model::claim::{DropReason, Dropped, Kind, TestFile};
use crate::model::finding::{Excerpt, Finding, Location, Proof};
use crate::sys::text::{count, size};

const TEST_EXCERPT_LINES: usize = 8;
/// How many dropped claims a broken answer's reason spells out.
const REASONS_SHOWN: usize = 5;

/// The job that an answer is for.
pub struct Asked<'a> {
    pub source: &'a str,
    /// For findings that name none.
    pub category: &'a str,
    /// What an all-clear has to name.
    pub files: &'a [String],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    pub standing: Standing,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Covered,
    /// The all-clear omits these files.
    LeftOut(Vec<String>),
    /// Why the answer is outside the contract, worded to send back to the model.
    Broken(String),
}

/// Checks every claim of an answer against the code. The error is a failure to read that code.
pub fn judge(answer: &str, code: &dyn Code, asked: &Asked) -> Result<Judgement> {
    let (mut findings, mut dropped) = (Vec::new(), Vec::new());
    let standing = match Form::of(answer, asked.files) {
        Err(reason) => Standing::Broken(reason),
        Ok(Form::AllClear(all_clear)) => {
            match coverage::left_out(&all_clear, asked.files, code.change()) {
                files if files.is_empty() => Standing::Covered,
                files => Standing::LeftOut(files),
            }
        }
        Ok(Form::Claims(claims)) => {
            let mut locator = Locator::new(code);
            for (index, claim) in claims.iter().enumerate() {
                let checked = match index < MAX_FINDINGS {
                    true => check(claim, &mut locator, asked)?,
                    false => Err(malformed(format!(
                        "an answer may hold at most {MAX_FINDINGS} findings"
                    ))),
                };
                match checked {
                    Ok(finding) => findings.push(finding),
                    Err(fault) => dropped.push(drop_claim(claim, fault, asked.source)),
                }
            }
            match findings.is_empty() {
                true => Standing::Broken(none_stands(dropped.iter().map(|d| d.detail.as_str()))),
                false => Standing::Covered,
            }
        }
    };
    Ok(Judgement {
        findings,
        dropped,
        standing,
    })
}

/// Checks the contract's shape alone, for when there is no code to check against.
pub fn check_form(answer: &str) -> Result<(), String> {
    let Form::Claims(claims) = Form::of(answer, &[])? else {
        return Ok(());
    };
    let fault = |claim: &Claim| match claim {
        Claim::Cited(claim) => citation(claim).err(),
        Claim::Test(test) => test_location(test).err(),
    };
    match claims.iter().map(fault).collect::<Option<Vec<Fault>>>() {
        Some(faults) => Err(none_stands(
            faults.iter().map(|(_, detail)| detail.as_str()),
        )),
        None => Ok(()),
    }
}

/// The two things an answer may be.
enum Form {
    Claims(Vec<Claim>),
    AllClear(AllClear),
}

impl Form {
    fn of(text: &str, files: &[String]) -> Result<Self, String> {
        if text.len() > MAX_ANSWER_BYTES {
            let limit = size(MAX_ANSWER_BYTES);
            return Err(format!(
                "the answer is longer than {limit}; give only the findings"
            ));
        }
        if text.trim_start_matches('\u{FEFF}').trim().is_empty() {
            return Err("the answer is empty".to_owned());
        }
        let answer = Answer::parse(text);
        if !answer.claims.is_empty() {
            return Ok(Self::Claims(answer.claims));
        }
        if let Some(sentence) = admission::find(&answer.prose, files) {
            return Err(format!(
                "the answer admits that the change was not read: \"{}\"",
                shown(sentence)
            ));
        }
        answer.all_clear.map(Self::AllClear).ok_or_else(|| {
            format!(
                "the answer is prose, with no finding (`DEFECT: path:line` and its fields) and no all-clear; it begins \"{}\"",
                shown(text.trim().lines().next().unwrap_or_default())
            )
        })
    }
}

type Fault = (DropReason, String);

fn malformed(detail: String) -> Fault {
    (DropReason::Malformed, detail)
}

fn check(claim: &Claim, locator: &mut Locator, asked: &Asked) -> Result<Result<Finding, Fault>> {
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
fn citation(claim: &CitedClaim) -> Result<(&str, Option<u32>), Fault> {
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

/// A test by itself is located at its own first line.
pub(super) fn test_location(test: &TestFile) -> Result<Location, Fault> {
    let Some(path) = test_file::path_inside(&test.path) else {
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

fn drop_claim(claim: &Claim, (reason, detail): Fault, source: &str) -> Dropped {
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

fn none_stands<'a>(details: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = details.len().saturating_sub(REASONS_SHOWN);
    let mut reasons: Vec<String> = details.take(REASONS_SHOWN).map(str::to_owned).collect();
    reasons.extend((more > 0).then(|| format!("and {}", count(more, "other"))));
    format!("no finding in the answer stands: {}", reasons.join("; "))
}
