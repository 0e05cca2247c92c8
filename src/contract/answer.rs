//! An answer as the model gave it: claims, an all-clear, or neither. Nothing here is checked yet.

use std::collections::BTreeMap;

use super::all_clear::{self, AllClear};
use super::blocks::{self, Block};
pub use super::claims::Claim;
use super::claims::{self, Reader};
use super::fields::{field_of, is_item, says_none};
use super::records::{Form, Record};
use super::{MAX_ANSWER_BYTES, header};

const CANNOT_REVIEW: Form = Form {
    headers: &[("cannot review", &["cannot review", "can not review"])],
    fields: &[],
};

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub claims: Vec<Claim>,
    /// Present even when claims beside it make it void.
    pub all_clear: Option<AllClear>,
    /// The reason after `CANNOT REVIEW:`.
    pub cannot_review: Option<String>,
    /// The records of the job's own form.
    pub records: Vec<Record>,
    /// The model's own words, without the code it quoted.
    pub(super) prose: String,
    pub(super) repairs_of_tests: BTreeMap<usize, Vec<String>>,
    /// The first line that is not blank.
    pub(super) opening: String,
    /// If so, nothing of it was read.
    pub(super) is_too_long: bool,
}

impl Answer {
    pub fn parse(text: &str) -> Self {
        Self::parse_with(text, &Form::default())
    }

    /// Reads an answer that may hold the records of `form` beside the contract's own parts.
    pub fn parse_with(text: &str, form: &Form) -> Self {
        if text.len() > MAX_ANSWER_BYTES {
            return Self {
                is_too_long: true,
                ..Self::default()
            };
        }
        let blocks = blocks::scan(text, &|line| {
            opens_a_part(line) || form.header(line).is_some()
        });
        let mut prose = String::new();
        for block in &blocks {
            if let Block::Text(line) = block {
                prose.extend([line, "\n"]);
            }
        }
        let (refusals, blocks) = take_records(&blocks, &CANNOT_REVIEW);
        let (records, blocks) = take_records(&blocks, form);
        let all_clear = AllClear::find(&blocks);
        let reader = Reader::read(blocks);
        let opening = text.trim_start_matches('\u{FEFF}').trim().lines().next();
        Self {
            claims: reader.claims,
            cannot_review: reason_not_to_review(&refusals, all_clear.as_ref()),
            all_clear,
            records,
            prose,
            repairs_of_tests: reader.repairs_of_tests,
            opening: opening.unwrap_or_default().to_owned(),
            is_too_long: false,
        }
    }

    /// Returns true if it gives the all-clear, and says nothing that takes its place.
    pub fn is_all_clear(&self) -> bool {
        self.all_clear.is_some() && self.claims.is_empty() && self.cannot_review.is_none()
    }

    pub fn records_named(&self, name: &str) -> impl Iterator<Item = &Record> {
        self.records
            .iter()
            .filter(move |record| record.name == name)
    }
}

/// Returns the reason of the first `CANNOT REVIEW`, which may share a line with the verdict.
fn reason_not_to_review(refusals: &[Record], all_clear: Option<&AllClear>) -> Option<String> {
    let mut reasons: Vec<String> = refusals.iter().map(|r| r.items().join(" ")).collect();
    for remark in all_clear.iter().flat_map(|clear| &clear.remarks) {
        let after = remark.split_once("CANNOT REVIEW:");
        reasons.extend(after.map(|(_, reason)| reason.trim().to_owned()));
    }
    let reason = reasons.into_iter().find(|reason| !says_none(reason))?;
    Some(match reason.is_empty() {
        true => "it gave no reason".to_owned(),
        false => reason,
    })
}

/// Parts the blocks into the records of `form` and the rest, where a blank line stands for each.
fn take_records<'a>(blocks: &[Block<'a>], form: &Form) -> (Vec<Record>, Vec<Block<'a>>) {
    let (mut records, mut rest) = (Vec::new(), Vec::new());
    let (mut at, mut in_finding) = (0, false);
    while let Some(block) = blocks.get(at) {
        at += 1;
        let mut opened = None;
        if let Block::Text(line) = block {
            if opens_a_part(line) {
                in_finding = header::parse(line).is_some();
            }
            // Inside a finding, `Also:` and `Tier:` are its fields whatever the form makes of them.
            if !(in_finding && field_of(line, claims::LABELS).is_some()) {
                opened = form.header(line);
            }
        }
        let Some(record) = opened else {
            rest.push(block.clone());
            continue;
        };
        let body = body_of(&record, &blocks[at..], form);
        at += body.len();
        in_finding &= form.fields.is_empty();
        records.push(record.with_body(body, form.fields));
        rest.push(Block::Text(""));
    }
    (records, rest)
}

/// Returns the blocks that belong to a record, out of those that follow its header. One with fields
/// runs to the next header. One with none is a sentence or a list, and ends with that.
fn body_of<'b, 'a>(record: &Record, following: &'b [Block<'a>], form: &Form) -> &'b [Block<'a>] {
    let is_simple = form.fields.is_empty();
    let (mut has_text, mut after_blank) = (!record.value.is_empty(), false);
    for (at, block) in following.iter().enumerate() {
        let ends = match block {
            Block::Text(_) if block.is_blank() => false,
            Block::Text(line) if opens_a_part(line) || form.header(line).is_some() => true,
            Block::Text(line) if field_of(line, all_clear::LABELS).is_some() => true,
            Block::Text(line) if is_simple => {
                let continues = is_item(line) || line.starts_with([' ', '\t']);
                field_of(line, claims::LABELS).is_some() && !line.contains("->")
                    || (has_text && after_blank && !continues)
            }
            _ => is_simple,
        };
        if ends {
            return &following[..at];
        }
        after_blank = block.is_blank();
        has_text |= !after_blank;
    }
    following
}

/// Returns true if a line opens a finding, an all-clear or a `CANNOT REVIEW`.
fn opens_a_part(line: &str) -> bool {
    header::parse(line).is_some()
        || all_clear::verdict(line).is_some()
        || CANNOT_REVIEW.header(line).is_some()
}
