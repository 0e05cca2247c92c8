//! RECONCILE: reads the class given to each finding, and checks the citation that comes with it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::contract::Code;
use crate::contract::blocks::{self, Block};
use crate::contract::citation::Citation;
use crate::contract::fields::{Fields, Labels, field_of};
use crate::model::change::{Change, Side};

/// What a citation calls the contract, and the artifact whatever its file's name.
pub const CONTRACT: &str = "contract";
pub const ARTIFACT: &str = "artifact";

pub const FORM: &str = "FINDING: ID
Class: misread-contract | actionable | trade-off | noise
Cite: contract:LINE | artifact:LINE | PATH:LINE
Quote: words copied from that line
Reason: one sentence";

const LABELS: &Labels = &[
    ("finding", &["finding", "id"]),
    ("class", &["class", "classification"]),
    ("cite", &["cite", "citation"]),
    ("quote", &["quote"]),
    ("reason", &["reason", "why"]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    MisreadContract,
    Actionable,
    TradeOff,
    Noise,
}

impl Class {
    pub fn label(self) -> &'static str {
        match self {
            Self::MisreadContract => "misread contract",
            Self::Actionable => "valid and actionable",
            Self::TradeOff => "valid trade-off",
            Self::Noise => "noise",
        }
    }

    /// Parentheses hold a remark, as in "noise (not real)", or the class: "valid (trade-off)".
    fn parse(text: &str) -> Option<Self> {
        Self::named(text.split('(').next()?).or_else(|| Self::named(text))
    }

    fn named(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let words = text.split(|c: char| !c.is_alphabetic());
        let words = words.filter(|word| !["a", "valid", "and"].contains(word));
        match &*String::from_iter(words) {
            "misread" | "misreadcontract" | "contractmisread" => Some(Self::MisreadContract),
            "actionable" => Some(Self::Actionable),
            "tradeoff" => Some(Self::TradeOff),
            "noise" => Some(Self::Noise),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classing {
    pub class: Class,
    /// Where the quote was found, as `path:line`.
    pub cited: String,
    pub quote: String,
    pub reason: String,
}

/// What was said about one finding, before it is checked.
pub struct Entry(Fields);

/// The texts that a citation may point into.
pub struct Sources<'a> {
    pub artifact_name: &'a str,
    pub artifact: &'a str,
    pub contract: &'a str,
    pub project_file: &'a dyn Fn(&str) -> Option<String>,
}

pub fn entries(text: &str) -> Vec<Entry> {
    let opens = |line: &str| matches!(field_of(line, LABELS), Some(("finding", _)));
    let starts = |block: &Block| matches!(block, Block::Text(line) if opens(line));
    let blocks = blocks::scan(text, &opens);
    let records = blocks.chunk_by(|_, next| !starts(next));
    let records = records.filter(|record| starts(&record[0]));
    records
        .map(|record| Entry(Fields::gather(record, LABELS)))
        .collect()
}

impl Entry {
    pub fn finding(&self) -> String {
        let named = self.0.get("finding").unwrap_or_default();
        let mut words = named.split(|c: char| !c.is_ascii_alphanumeric());
        let id = words.find(|word| !word.is_empty());
        id.unwrap_or_default().to_ascii_lowercase()
    }

    /// The inner error says what to correct.
    pub fn check(&self, sources: &Sources) -> Result<Result<Classing, String>> {
        let (class, citation, reason) = match self.read() {
            Ok(read) => read,
            Err(fault) => return Ok(Err(fault.to_owned())),
        };
        let path = citation.path.trim_start_matches("./");
        let (name, text) = if path.eq_ignore_ascii_case(CONTRACT) {
            (CONTRACT, Some(sources.contract.to_owned()))
        } else if path.eq_ignore_ascii_case(ARTIFACT) || path == sources.artifact_name {
            (sources.artifact_name, Some(sources.artifact.to_owned()))
        } else {
            (path, (sources.project_file)(path))
        };
        if class == Class::MisreadContract && name != CONTRACT {
            let fault = "a misread contract must cite the line of the contract that was misread";
            return Ok(Err(fault.to_owned()));
        }
        let Some(text) = text else {
            return Ok(Err(format!(
                "the project has no text file {path}; give its path from the project's root"
            )));
        };
        let found = citation.locate(&OneText {
            path: [citation.path.clone()],
            text,
            change: Change::default(),
        })?;
        Ok(found.map(|at| Classing {
            class,
            cited: format!("{name}:{}", at.line),
            quote: at.excerpt.marked().trim().to_owned(),
            reason,
        }))
    }

    fn read(&self) -> Result<(Class, Citation, String), &'static str> {
        let fields = &self.0;
        let class = fields.get("class").and_then(|text| Class::parse(&text));
        let place = fields.get("cite");
        let citation = place.and_then(|place| Citation::parse(&place, fields.get("quote")));
        Ok((
            class.ok_or("`Class:` must be misread-contract, actionable, trade-off or noise")?,
            citation.ok_or("it needs a `Cite:` line and a `Quote:` line")?,
            fields.get("reason").ok_or("it needs a `Reason:` line")?,
        ))
    }
}

struct OneText {
    path: [String; 1],
    text: String,
    change: Change,
}

impl Code for OneText {
    fn change(&self) -> &Change {
        &self.change
    }

    fn paths(&self) -> Result<&[String]> {
        Ok(&self.path)
    }

    fn text(&self, side: Side, _: &str) -> Result<Option<&str>> {
        Ok((side == Side::New).then_some(&self.text))
    }
}
