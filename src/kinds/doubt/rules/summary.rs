//! A doubt's ledger as the closing sections of a report.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::classing::{Class, FORM};
use super::ledger::{Ledger, MOST_CYCLES, Raised, Standing};
use crate::model::report::{Body, Section};
use crate::sys::text::count;

pub const DETAILS_KEY: &str = "doubt";

pub fn sections(ledger: &Ledger) -> Vec<Section> {
    let numbered = (1..).zip(&ledger.cycles);
    let raised: Vec<(usize, &Raised)> = numbered
        .flat_map(|(number, cycle)| cycle.findings.iter().map(move |found| (number, found)))
        .collect();
    let section = |title: &str, body| Section {
        title: title.to_owned(),
        body,
    };
    let mut sections = Vec::new();
    if !raised.is_empty() {
        let columns = ["Cycle", "Id", "Finding", "Class", "Citation", "Reason"];
        let table = Body::Table {
            columns: columns.map(str::to_owned).to_vec(),
            rows: raised.iter().map(row).collect(),
        };
        sections.push(section("Findings of every cycle", table));
    }
    // Each cycle's reviewer starts afresh, and may raise an accepted finding again.
    let mut seen = HashSet::new();
    let accepted = raised.iter().filter(|(_, found)| found.is(Class::TradeOff));
    let accepted = accepted.filter(|(_, found)| seen.insert(&found.id));
    let trade_offs: Vec<String> = accepted.filter_map(trade_off).collect();
    if !trade_offs.is_empty() {
        sections.push(section("Accepted trade-offs", Body::List(trade_offs)));
    }
    let title = format!("Doubt, cycle {} of {MOST_CYCLES}", ledger.cycles.len());
    let standing = explain(ledger, ledger.standing());
    sections.push(section(&title, Body::Text(standing)));
    sections
}

pub fn details(ledger: &Ledger) -> Value {
    let standing = ledger.standing();
    json!({ "standing": standing, "escalated": standing.is_escalated(), "cycles": ledger.cycles })
}

fn row((cycle, finding): &(usize, &Raised)) -> Vec<String> {
    let found = format!("line {}: {}", finding.line, finding.summary);
    let classed = match &finding.classing {
        Some(classing) => [
            classing.class.label().to_owned(),
            format!("{} \"{}\"", classing.cited, classing.quote),
            classing.reason.clone(),
        ],
        None => ["unclassed".to_owned(), String::new(), String::new()],
    };
    [[cycle.to_string(), finding.id.clone(), found], classed].concat()
}

fn trade_off((cycle, finding): &(usize, &Raised)) -> Option<String> {
    let classing = finding.classing.as_ref()?;
    let (summary, reason) = (&finding.summary, &classing.reason);
    Some(format!("{summary} (cycle {cycle}): {reason}"))
}

/// Where the doubt stands, and what to do next.
pub fn explain(ledger: &Ledger, standing: Standing) -> String {
    const ASK: &str = "Show this to the user and let them decide: accept it as it is, split it, \
                       or change course. Then `gainsay doubt stop` records that they have.";
    let unclassed: Vec<&str> = ledger.unclassed().map(|finding| &*finding.id).collect();
    let actionable = count(ledger.actionable().len(), "actionable finding");
    match standing {
        Standing::Reviewing => {
            "WAITING: the reviewer has not answered; `gainsay doubt status` lists its job.".into()
        }
        Standing::Unclassed => format!(
            "RECONCILE: nothing goes on while a finding is unclassed: {}.\nGive `gainsay doubt \
             class` this on stdin for each:\n\n{FORM}",
            unclassed.join(", ")
        ),
        Standing::Actionable => format!(
            "REVISE: {actionable} left. Change the artifact, then run `gainsay doubt revise`."
        ),
        Standing::Unreviewed => "UNREVIEWED: the reviewer gave no usable answer, so nothing is \
                                 settled. `gainsay doubt revise` spends another cycle."
            .into(),
        Standing::Settled => "STOP: nothing actionable is left.".into(),
        Standing::Stopped => format!(
            "STOP: ended at the user's word, with {actionable} and {} left.",
            count(unclassed.len(), "unclassed finding")
        ),
        Standing::OutOfCycles => {
            format!("ESCALATE: there is no fourth cycle. It ends with {actionable} left. {ASK}")
        }
        Standing::NothingActedOn => {
            format!("ESCALATE: two cycles raised findings and none was acted on. {ASK}")
        }
    }
}
