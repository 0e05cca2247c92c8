//! The findings view shows only what was checked, in whichever turn it is called.

use serde_json::json;

use crate::common::{assert_contains, assert_lacks};
use crate::coordinator::run_id;
use crate::host::{Host, Reply, Request, isolated};
use crate::models::{obedient, reviewer, told_to_run};
use crate::pager;
use crate::terminal::interact;

fn show(summary: &str) -> Reply {
    let finding = json!({
        "file": "ghost.py", "line": 1, "summary": summary, "failure_scenario": "f",
        "verdict": "CONFIRMED",
    });
    Reply::call("ReportFindings", json!({ "findings": [finding] }))
}

#[test]
fn a_model_that_skips_the_report_cannot_show_its_own_findings() {
    isolated(|| {
        let project = pager::project();
        let checked = crate::host::Latch::default();
        let mut rest = obedient(|request| reviewer(request).after(&checked));
        let model = |request: &Request| {
            let said = request.results.first().map_or("", |result| &result.text);
            if !request.is_main() {
                rest(request)
            } else if request.latest.contains("What have they found") {
                show("made up early")
            } else if said.contains("has not checked") {
                Reply::text(format!("Nothing yet from {}.", run_id(request)))
            } else if told_to_run(request).is_some() {
                show("made up late")
            } else if said.contains("reported") {
                Reply::text("Shown as asked.")
            } else if request.turn > 3 {
                show("another review's finding")
            } else {
                rest(request)
            }
        };
        let sitting = interact(&Host::new(&project), model, |terminal| {
            terminal.say("/gainsay:code-review");
            terminal.wait_for("Waiting for 1 background agent");
            terminal.say("What have they found");
            terminal.wait_for("Nothing yet");
            checked.open();
            terminal.wait_for("its report was never fetched");
            terminal.say("/code-review");
            terminal.wait_for_count("Shown as asked.", 2);
        });
        assert_lacks(&sitting.screen, "made up");
        assert_contains(&sitting.screen, "a page holds one item too many");
        assert_contains(&sitting.screen, "another review's finding");
        assert_eq!(sitting.screen.matches("never fetched").count(), 1);
    });
}
