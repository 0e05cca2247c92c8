//! RECONCILE: reads the class given to each finding, and checks the citation that comes with it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::contract::records::{self, Form, Record};
use crate::contract::{Citation, Code};
use crate::model::change::{Change, Side};

/// What a citation calls the contract, and the artifact whatever its file's name.
pub const CONTRACT: &str = "contract";
pub const ARTIFACT: &str = "artifact";

pub const FORM: &str = include_str!("../../../../plugin/doubt-class.md").trim_ascii_end();

const ENTRIES: Form = Form {
    headers: &[("finding", &["finding"])],
    fields: &[
        ("class", &["class"]),
        ("cite", &["cite"]),
        ("quote", &["quote"]),
        ("reason", &["reason", "why"]),
    ],
};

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

    /// Reads a class by its name or its label. Parentheses hold a remark, as in "noise (not real)",
    /// or the class: "valid (trade-off)".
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
pub struct Entry(Record);

/// The texts that a citation may point into.
pub struct Sources<'a> {
    pub artifact_name: &'a str,
    pub artifact: &'a str,
    pub contract: &'a str,
    pub project_file: &'a dyn Fn(&str) -> Option<String>,
}

pub fn entries(text: &str) -> Vec<Entry> {
    records::read(text, &ENTRIES)
        .into_iter()
        .map(Entry)
        .collect()
}

impl Entry {
    pub fn finding(&self) -> String {
        let mut words = self.0.value.split(|c: char| !c.is_ascii_alphanumeric());
        let id = words.find(|word| !word.is_empty());
        id.unwrap_or_default().to_ascii_lowercase()
    }

    /// The inner error says what to correct.
    pub fn check(&self, sources: &Sources) -> Result<Result<Classing, String>> {
        let (class, citation, reason) = match self.read() {
            Ok(read) => read,
            Err(fault) => return Ok(Err(fault.to_owned())),
        };
        let written = citation.path.clone().unwrap_or_default();
        let path = written.trim_start_matches("./");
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
        let found = citation.locate_as_evidence(
            &written,
            &OneText {
                path: [written.clone()],
                text,
                change: Change::default(),
            },
        )?;
        Ok(found.map(|at| Classing {
            class,
            cited: format!("{name}:{}", at.line),
            quote: at.excerpt.marked().trim().to_owned(),
            reason,
        }))
    }

    fn read(&self) -> Result<(Class, Citation, String), &'static str> {
        let fields = &self.0.fields;
        let class = fields.get("class").and_then(|text| Class::parse(&text));
        let place = fields.get("cite");
        let citation = place.map(|place| Citation::given(&place, fields.get("quote")));
        let citation = citation.filter(|cited| cited.path.is_some() && cited.quote.is_some());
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
