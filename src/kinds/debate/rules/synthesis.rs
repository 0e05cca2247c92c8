//! Turn 3: code weighs each scenario against its defence, and writes the table.

use serde::Serialize;

use super::defence::Defence;
use super::tokens::{self, PER_TURN};
use crate::model::finding::{Finding, Verdict};
use crate::model::report::{Body, Section};

const COLUMNS: [&str; 4] = [
    "Category",
    "Finding",
    "Trigger Scenario",
    "Fix or Resolution",
];
/// What the headings, the categories and the rules between cells take of the turn.
const FRAME_TOKENS: usize = 36;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Category {
    Blocker,
    Disproved,
    Polish,
}

impl From<Category> for &str {
    fn from(category: Category) -> Self {
        match category {
            Category::Blocker => "Verified Blocker",
            Category::Disproved => "Disproved Concern",
            Category::Polish => "Non-blocking Polish",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub id: String,
    pub category: Category,
    pub finding: String,
    pub trigger: String,
    pub resolution: String,
    #[serde(skip)]
    pub verdict: Verdict,
}

impl Row {
    fn new(scenario: &Finding, category: Category, verdict: Verdict, resolution: String) -> Self {
        let (at, test) = (&scenario.at, scenario.test.as_ref());
        let by_test = || test.map(|test| format!("run {}", test.path));
        Self {
            id: scenario.id.clone(),
            category,
            finding: format!("{}:{}: {}", at.path, at.line, scenario.summary),
            trigger: (scenario.reproducer.clone().or_else(by_test)).unwrap_or_default(),
            resolution,
            verdict,
        }
    }

    /// Returns the row for a scenario that fell with its own test, for the reason given.
    pub fn not_reproduced(scenario: &Finding, why: &str) -> Self {
        let resolution = format!("By the Skeptic's own test: {why}");
        Self::new(
            scenario,
            Category::Disproved,
            Verdict::Plausible,
            resolution,
        )
    }

    /// `None` when neither a test nor the Author has spoken, so that nothing is settled.
    pub fn weigh(scenario: &Finding, defence: Option<&Defence>) -> Option<Self> {
        use {Category::*, Verdict::*};
        let proof = scenario.proof.result;
        let (category, verdict, resolution) = match defence {
            _ if proof.reproduced() => {
                let said = match defence {
                    Some(Defence::Conceded { fix, .. }) => format!(". Fix: {fix}"),
                    Some(_) => ", which outranks the Author's argument.".to_owned(),
                    None => ".".to_owned(),
                };
                let shown = format!("Reproduced by its test ({}){said}", proof.label());
                (Blocker, Confirmed, shown)
            }
            None => return None,
            Some(Defence::Conceded { fix, minor }) => {
                let category = if *minor { Polish } else { Blocker };
                (category, Confirmed, format!("Conceded. Fix: {fix}"))
            }
            Some(Defence::Unfounded(why)) => {
                let shown = format!("Unrebutted, as the Author's guard is not there: {why}");
                (Blocker, Plausible, shown)
            }
            Some(Defence::Disputed(why)) => {
                let shown = format!("Disputed, citing only the accused code: {why}");
                (Polish, Plausible, shown)
            }
            Some(Defence::Guarded { guard, why }) => {
                let (path, line, code) = (&guard.path, guard.line, guard.excerpt.marked());
                let shown = format!("Guarded at {path}:{line} by `{}` {why}", code.trim());
                (Disproved, Plausible, shown.trim_end().to_owned())
            }
        };
        Some(Self::new(scenario, category, verdict, resolution))
    }
}

/// The table, with its cells cut to fit in a turn, and its size in tokens.
pub fn table(rows: &[Row]) -> (Section, usize) {
    let room = (PER_TURN - FRAME_TOKENS) / rows.len().max(1);
    let cells = |row: &Row| {
        let finding = tokens::clip(&row.finding, room / 3);
        let trigger = tokens::clip(&row.trigger, room / 3);
        let left = room - tokens::estimate(&finding) - tokens::estimate(&trigger);
        let category = <&str>::from(row.category).to_owned();
        vec![
            category,
            finding,
            trigger,
            tokens::clip(&row.resolution, left),
        ]
    };
    let columns = COLUMNS.map(str::to_owned).to_vec();
    let rows: Vec<Vec<String>> = rows.iter().map(cells).collect();
    let lines = std::iter::once(&columns).chain(&rows);
    let size = lines.map(|line| tokens::estimate(&line.join(" | "))).sum();
    let section = Section {
        title: "Synthesis".to_owned(),
        body: Body::Table { columns, rows },
    };
    (section, size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fullest_table_fits_in_a_turn() {
        let row = || Row {
            id: String::new(),
            category: Category::Polish,
            finding: "long ".repeat(300),
            trigger: "語".repeat(300),
            resolution: "long ".repeat(300),
            verdict: Verdict::Plausible,
        };
        assert!(table(&[row()]).1 <= PER_TURN);
        assert!(table(&[row(), row()]).1 <= PER_TURN);
    }
}
