//! RECONCILE and STOP: what the engine refuses, and what it records.

use serde_json::Value;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::{CLEAR, LOST, PLAN, classing, doubt, handover, only_job};

/// Runs one cycle up to its findings, and gives the report.
fn cycle(project: &Project, verb: &str, artifact: &str, answer: &str) -> Value {
    let listing = doubt(project, &[verb], &handover(artifact));
    let listing = listing.expect_code(0).json();
    project
        .gainsay_reading(&["submit", only_job(&listing)], answer)
        .expect_code(0);
    doubt(project, &["status"], "").json()
}

/// Runs one cycle with one finding, classes it, and gives the standing.
fn classed(project: &Project, verb: &str, artifact: &str, class: &str) -> Value {
    let report = cycle(project, verb, artifact, LOST);
    let id = report["findings"][0]["id"].as_str().unwrap();
    let report = doubt(project, &["class"], &classing(id, class));
    report.expect_code(0).json()["doubt"]["standing"].take()
}

fn refusal(project: &Project, verb: &str, artifact: &str) -> String {
    let ran = doubt(project, &[verb], &handover(artifact));
    ran.expect_code(1).stderr
}

fn revised(step: usize) -> String {
    format!("{PLAN}Step {step}.\n")
}

#[test]
fn nothing_goes_on_while_a_finding_is_unclassed() {
    let project = Project::empty();
    let report = cycle(&project, "start", PLAN, LOST);
    assert_eq!(report["findings"][0]["line"], 1);
    assert_eq!(report["doubt"]["standing"], "unclassed");
    let id = report["findings"][0]["id"].as_str().unwrap();
    assert_contains(&refusal(&project, "revise", &revised(1)), id);
    assert_contains(&refusal(&project, "start", PLAN), "is still open");
}

#[test]
fn a_class_needs_a_citation_that_is_really_there() {
    let project = Project::with(&[("src/queue.py", "x = 1\nwith transaction():\n")]);
    let report = cycle(&project, "start", PLAN, LOST);
    let id = report["findings"][0]["id"].as_str().unwrap();
    let class = |class: &str, cite: &str, quote: &str| {
        let text = format!("FINDING: {id}\nClass: {class}\nCite: {cite}\n{quote}Reason: so\n");
        doubt(&project, &["class"], &text)
    };
    let real = "Quote: with transaction():\n";
    for (name, cite, quote, said) in [
        ("noise", "contract:1", "", "`Quote:`"),
        ("noise", "contract:1", "Quote: ...\n", "no word"),
        ("noise", "artifact:1", real, "does not have"),
        ("noise", "../home/.gitconfig:1", real, "no text file"),
        ("misread", "src/queue.py:2", real, "line of the contract"),
        ("valid (trade-off)", "artifact:1", real, "does not have"),
        ("not actionable", "src/queue.py:2", real, "`Class:` must"),
    ] {
        assert_contains(&class(name, cite, quote).expect_code(1).stderr, said);
    }
    let unknown = doubt(&project, &["class"], &classing("0000", "noise"));
    assert_contains(&unknown.expect_code(1).stderr, "no finding has");

    class("noise", "src/queue.py:1", "Quote: x = 1\n").expect_code(0);
    let report = class("Noise", "src/queue.py:1", real).expect_code(0).json();
    assert_eq!(report["doubt"]["standing"], "settled");
    let recorded = &report["doubt"]["cycles"][0]["findings"][0]["classing"];
    assert_eq!(recorded["cited"], "src/queue.py:2");
}

#[test]
fn a_trade_off_of_an_early_cycle_is_in_the_final_report() {
    let project = Project::empty();
    let slow = LOST.replace("a crash loses the order", "it is slow");
    let report = cycle(&project, "start", PLAN, &format!("{LOST}\n{slow}"));
    let id = |n: usize| report["findings"][n]["id"].as_str().unwrap();
    let both = classing(id(0), "valid and actionable") + &classing(id(1), "trade-off");
    doubt(&project, &["class"], &both).expect_code(0);
    cycle(&project, "revise", &revised(1), &slow);
    let again = classing(id(1), "a valid trade-off (recorded)");
    let last = doubt(&project, &["class"], &again).expect_code(0).json();
    assert_eq!(last["doubt"]["standing"], "settled");
    let shown = project.gainsay(&["doubt", "status", report["run"].as_str().unwrap()]);
    let recorded = "Accepted trade-offs:\n  - it is slow (cycle 1): weighed as trade-off\n\n";
    assert_contains(&shown.stdout, recorded);
    assert_contains(&shown.stdout, "STOP: nothing actionable is left");
}

#[test]
fn a_fourth_cycle_is_refused_until_the_user_has_decided() {
    let project = Project::empty();
    assert_eq!(classed(&project, "start", PLAN, "actionable"), "actionable");
    classed(&project, "revise", &revised(1), "actionable");
    let third = classed(&project, "revise", &revised(2), "actionable");
    assert_eq!(third, "out-of-cycles");
    assert_contains(&refusal(&project, "revise", &revised(3)), "ESCALATE");
    assert_contains(&refusal(&project, "start", &revised(2)), "ESCALATE");
    doubt(&project, &["stop"], "").expect_code(0);
    doubt(&project, &["start"], &handover(&revised(2))).expect_code(0);
}

#[test]
fn two_cycles_of_findings_waved_away_escalate() {
    let project = Project::empty();
    assert_eq!(classed(&project, "start", PLAN, "noise"), "settled");
    let second = classed(&project, "revise", &revised(1), "misread contract");
    assert_eq!(second, "nothing-acted-on");
    assert_contains(&refusal(&project, "revise", &revised(2)), "ESCALATE");
}

#[test]
fn calling_a_finding_actionable_is_not_acting_on_it() {
    let project = Project::empty();
    classed(&project, "start", PLAN, "actionable");
    classed(&project, "revise", &format!("\n{PLAN}\n"), "actionable");
    assert_contains(&refusal(&project, "revise", PLAN), "none was acted on");
    let report = doubt(&project, &["status"], "").json();
    assert_eq!(report["doubt"]["escalated"], true);
}

#[test]
fn a_lucky_all_clear_does_not_clear_an_unchanged_artifact() {
    let project = Project::empty();
    classed(&project, "start", PLAN, "actionable");
    let report = cycle(&project, "revise", PLAN, CLEAR);
    assert_eq!(report["outcome"], "incomplete");
    assert_eq!(report["doubt"]["standing"], "actionable");
}

#[test]
fn the_user_can_stop_it_and_what_is_open_stays_in_the_report() {
    let project = Project::empty();
    cycle(&project, "start", PLAN, LOST);
    let stopped = project.gainsay(&["doubt", "stop"]).expect_code(0).stdout;
    assert_contains(&stopped, "1 unclassed finding left");
    assert_contains(&refusal(&project, "revise", &revised(1)), "user's word");

    cycle(&project, "start", "Paint it blue.\n", CLEAR);
    let unrelated = project.gainsay(&["doubt", "status"]).stdout;
    assert_lacks(&unrelated, "a crash loses the order");
}

#[test]
fn a_reviewer_that_only_validates_settles_nothing() {
    let project = Project::empty();
    let listing = doubt(&project, &["start"], &handover(PLAN)).json();
    for answer in ["A sound plan.", &LOST.replace("oldest row", "best lock")] {
        project
            .gainsay_reading(&["submit", only_job(&listing)], answer)
            .expect_code(3);
    }
    let shown = project.gainsay(&["doubt", "status"]).expect_code(3).stdout;
    assert_contains(&shown, "UNREVIEWED");
    assert_lacks(&shown, "NO ISSUES FOUND");
}

#[test]
fn an_answered_first_cycle_cannot_be_started_over() {
    let project = Project::empty();
    let listing = doubt(&project, &["start"], &handover(PLAN)).json();
    project
        .gainsay_reading(&["submit", only_job(&listing)], LOST)
        .expect_code(0);
    assert_contains(&refusal(&project, "start", PLAN), "is still open");
}

#[test]
fn classing_again_does_not_cancel_an_escalation() {
    let project = Project::empty();
    classed(&project, "start", PLAN, "actionable");
    classed(&project, "revise", &revised(1), "actionable");
    classed(&project, "revise", &revised(2), "actionable");
    let report = doubt(&project, &["status"], "").json();
    let id = report["findings"][0]["id"].as_str().unwrap();
    doubt(&project, &["class"], &classing(id, "noise")).expect_code(1);
    let report = doubt(&project, &["status"], "").json();
    assert_eq!(report["doubt"]["standing"], "out-of-cycles");
}
