//! `/doubt` and the debate, through the built `gainsay` and inside the real Claude Code.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/coordinator.rs"]
mod coordinator;
#[path = "../common/host.rs"]
mod host;

mod cycles;
mod debate;
mod handover;
mod in_claude_code;

use common::{Project, Ran};
use serde_json::Value;

const CONTRACT: &str = "No order is lost.\nLatency does not matter.\n";
const PLAN: &str = "Take the oldest row.\nDelete the row, then charge the card.\n";
const LOST: &str = "DEFECT: artifact:9
Summary: a crash loses the order
Quote: Take the oldest row.
Reproducer: kill the worker
";
const CLEAR: &str = "NO ISSUES FOUND\nReviewed: artifact\nCategories checked: the contract\n";

fn handover(artifact: &str) -> String {
    format!("=== contract\n{CONTRACT}=== artifact\n{artifact}")
}

fn classing(id: &str, class: &str) -> String {
    format!(
        "FINDING: {id}\nClass: {class}\nCite: contract:1\nQuote: No order is lost.\nReason: weighed as {class}\n"
    )
}

fn doubt(project: &Project, args: &[&str], stdin: &str) -> Ran {
    project.gainsay_reading(&[&["doubt"], args, &["--format", "json"]].concat(), stdin)
}

fn only_job(listing: &Value) -> &str {
    assert_eq!(listing["jobs"].as_array().unwrap().len(), 1, "{listing}");
    listing["jobs"][0]["id"].as_str().unwrap()
}

/// A model that gives each role its answer, and appends its prompts to `ROLE.prompt`. Asked
/// about a test that passed, it withdraws the finding.
fn model(project: &Project, name: &str, answers: &[(&str, &str)]) -> String {
    let folder = project.outer.join(name);
    for (role, answer) in answers {
        common::write(&folder.join(role), answer);
    }
    let script = format!(
        "cd '{}' || exit\n\
         if tee -a \"$GAINSAY_ROLE.prompt\" | grep -c 'Decision: withdraw' >/dev/null\n\
         then echo 'Decision: withdraw'; echo 'Reason: its test passes'\n\
         else cat \"$GAINSAY_ROLE\"; fi",
        folder.display()
    );
    format!("cmd:{}", project.stand_in(name, &script).display())
}

fn prompt(project: &Project, name: &str, role: &str) -> String {
    let path = project.outer.join(name).join(format!("{role}.prompt"));
    std::fs::read_to_string(path).unwrap()
}
