//! The results that our Python driver and Node reporter write: one JSON record a line.

use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub struct Record {
    pub name: String,
    pub status: Kind,
    #[serde(default)]
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Passed,
    Failed,
    TestUnbuilt,
    ProjectUnbuilt,
    TimedOut,
    /// The file failed as a whole, outside any test.
    FileFailed,
}

pub fn parse(results: &str) -> impl Iterator<Item = Record> {
    results
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
}
