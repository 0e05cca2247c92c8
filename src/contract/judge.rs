//! Decides what an answer is worth: which claims stand, and whether its job is covered.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::all_clear::AllClear;
use super::answer::{Answer, Claim};
use super::citation::Citation;
use super::code::Code;
use super::finding::{Fault, check, citation, drop_claim, malformed, test_location};
use super::locate::{Locator, shown};
use super::{MAX_ANSWER_BYTES, MAX_FINDINGS, admission, coverage, repair};
use crate::model::claim::Dropped;
use crate::model::finding::{Finding, Repair};
use crate::sys::log;
use crate::sys::text::{count, shorten, size};

/// How many dropped claims a broken answer's reason spells out.
const REASONS_SHOWN: usize = 5;
const MAX_FURTHER_PLACES: usize = 50;
const REMARK_CHARS: usize = 4000;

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
    /// The reason after `CANNOT REVIEW:`. All of the job's files are then left out.
    pub cannot_review: Option<String>,
    /// The words that came beside an all-clear, on one line.
    pub remarks: Option<String>,
}

impl Judgement {
    /// Says why files were [left out](Standing::LeftOut), in words that follow the reviewer's name.
    pub fn why_left_out(&self) -> String {
        match &self.cannot_review {
            Some(reason) => format!("could not review it: {reason}"),
            None => "left it out of its all-clear".to_owned(),
        }
    }

    /// Returns the note that shows the user what `reviewer` said beside its all-clear.
    pub fn note(&self, reviewer: &str) -> Option<String> {
        let remarks = self.remarks.as_ref()?;
        Some(format!("Beside its all-clear, {reviewer} said: {remarks}"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Covered,
    /// The all-clear omits these files, or the reviewer could not review them.
    LeftOut(Vec<String>),
    /// Why the answer is outside the contract, worded to send back to the model.
    Broken(String),
}

/// Checks every claim of an answer against the code. The error is a failure to read that code.
pub fn judge(answer: &str, code: &dyn Code, asked: &Asked) -> Result<Judgement> {
    judge_answer(&Answer::parse(answer), code, asked)
}

/// [`judge`] for an answer that has been read, perhaps with a form of the job's own.
pub fn judge_answer(answer: &Answer, code: &dyn Code, asked: &Asked) -> Result<Judgement> {
    let mut judgement = Judgement {
        findings: Vec::new(),
        dropped: Vec::new(),
        standing: Standing::Covered,
        cannot_review: answer.cannot_review.as_deref().map(for_the_user),
        remarks: None,
    };
    let mut locator = Locator::new(code);
    for index in 0..answer.claims.len() {
        judgement.take_claim(answer, index, &mut locator, asked)?;
    }
    judgement.standing = match Shape::of(answer, asked.files) {
        Err(reason) => Standing::Broken(reason),
        Ok(Shape::CannotReview) => Standing::LeftOut(asked.files.to_vec()),
        Ok(Shape::AllClear(all_clear)) => {
            let remarks = for_the_user(&all_clear.remarks.join(" "));
            judgement.remarks = Some(remarks).filter(|words| !words.is_empty());
            match coverage::left_out(all_clear, asked.files, code.change()) {
                files if files.is_empty() => Standing::Covered,
                files => Standing::LeftOut(files),
            }
        }
        Ok(Shape::Claims) if judgement.findings.is_empty() => {
            let details = judgement.dropped.iter().map(|d| d.detail.as_str());
            Standing::Broken(none_stands(details))
        }
        Ok(Shape::Claims) => Standing::Covered,
    };
    log::note("contract", || {
        let (found, dropped) = (judgement.findings.len(), judgement.dropped.len());
        format!(
            "{}: {found} located, {dropped} dropped, {:?}",
            asked.source, judgement.standing
        )
    });
    Ok(judgement)
}

impl Judgement {
    /// Adds one of the answer's claims, as a finding or as dropped.
    fn take_claim(
        &mut self,
        answer: &Answer,
        index: usize,
        locator: &mut Locator,
        asked: &Asked,
    ) -> Result<()> {
        let claim = &answer.claims[index];
        let checked = match index < MAX_FINDINGS {
            true => check(claim, locator, asked)?,
            false => Err(malformed(format!(
                "an answer may hold at most {MAX_FINDINGS} findings"
            ))),
        };
        let mut finding = match checked {
            Ok(finding) => finding,
            Err(fault) => {
                self.dropped.push(drop_claim(claim, fault, asked.source));
                return Ok(());
            }
        };
        let diffs = match claim {
            Claim::Cited(cited) => {
                self.place_further(&mut finding, &cited.also, locator)?;
                Some(&cited.repairs)
            }
            Claim::Test(_) => answer.repairs_of_tests.get(&index),
        };
        let (at, diffs) = (&finding.at, diffs.into_iter().flatten());
        let diff: String = diffs
            .map(|diff| repair::completed(diff, &at.path, at.line))
            .collect();
        finding.repair = (!diff.is_empty()).then_some(Repair {
            diff,
            verified: false,
        });
        self.findings.push(finding);
        Ok(())
    }

    /// Gives a finding those of its `Also:` places that exist, and lists the others as dropped.
    fn place_further(
        &mut self,
        finding: &mut Finding,
        places: &[Citation],
        locator: &mut Locator,
    ) -> Result<()> {
        for (index, place) in places.iter().enumerate().take(MAX_FURTHER_PLACES + 1) {
            let path = place.path.as_deref().unwrap_or_default();
            let located = match index < MAX_FURTHER_PLACES {
                true => locator.locate(path, place.number(), None)?,
                false => Err(malformed(format!(
                    "a finding may name at most {MAX_FURTHER_PLACES} further places"
                ))),
            };
            match located {
                Ok(at) => {
                    let mut known = std::iter::once(&finding.at).chain(&finding.also_at);
                    if !known.any(|other| (&other.path, other.line) == (&at.path, at.line)) {
                        finding.also_at.push(at);
                    }
                }
                Err((reason, detail)) => self.dropped.push(Dropped {
                    reason,
                    detail,
                    path: place.path.clone(),
                    line: place.number(),
                    summary: format!("a further place of: {}", finding.summary),
                    sources: finding.sources.clone(),
                    id: None,
                }),
            }
        }
        Ok(())
    }
}

/// Returns a model's words on one line, for a report.
fn for_the_user(words: &str) -> String {
    let words: Vec<&str> = words.split_whitespace().collect();
    shorten(&words.join(" "), REMARK_CHARS).into_owned()
}

/// Returns the reason that an answer gives after `CANNOT REVIEW:`, if it says so.
pub fn cannot_review(answer: &str) -> Option<String> {
    Answer::parse(answer)
        .cannot_review
        .as_deref()
        .map(for_the_user)
}

/// Checks the contract's shape alone, for when there is no code to check against.
/// `CANNOT REVIEW` is within the contract; see [`cannot_review`].
pub fn check_form(answer: &str) -> Result<(), String> {
    check_answer(&Answer::parse(answer))
}

/// [`check_form`] for an answer that has been read.
pub fn check_answer(answer: &Answer) -> Result<(), String> {
    let Shape::Claims = Shape::of(answer, &[])? else {
        return Ok(());
    };
    let fault = |claim: &Claim| match claim {
        Claim::Cited(claim) => citation(claim).err(),
        Claim::Test(test) => test_location(test).err(),
    };
    match answer
        .claims
        .iter()
        .map(fault)
        .collect::<Option<Vec<Fault>>>()
    {
        Some(faults) => Err(none_stands(
            faults.iter().map(|(_, detail)| detail.as_str()),
        )),
        None => Ok(()),
    }
}

/// The things an answer may be.
enum Shape<'a> {
    Claims,
    AllClear(&'a AllClear),
    CannotReview,
}

impl<'a> Shape<'a> {
    fn of(answer: &'a Answer, files: &[String]) -> Result<Self, String> {
        if answer.is_too_long {
            let limit = size(MAX_ANSWER_BYTES);
            return Err(format!(
                "the answer is longer than {limit}; give only the findings"
            ));
        }
        if answer.opening.is_empty() {
            return Err("the answer is empty".to_owned());
        }
        if answer.cannot_review.is_some() {
            return Ok(Self::CannotReview);
        }
        if !answer.claims.is_empty() {
            return Ok(Self::Claims);
        }
        if let Some(sentence) = admission::find(&answer.prose, files) {
            return Err(format!(
                "the answer admits that the change was not read: \"{}\"",
                shown(sentence)
            ));
        }
        answer.all_clear.as_ref().map(Self::AllClear).ok_or_else(|| {
            format!(
                "the answer is prose, with no finding (`DEFECT: path:line` and its fields) and no all-clear; it begins \"{}\"",
                shown(&answer.opening)
            )
        })
    }
}

fn none_stands<'a>(details: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = details.len().saturating_sub(REASONS_SHOWN);
    let mut reasons: Vec<String> = details.take(REASONS_SHOWN).map(str::to_owned).collect();
    reasons.extend((more > 0).then(|| format!("and {}", count(more, "other"))));
    format!("no finding in the answer stands: {}", reasons.join("; "))
}
