//! Each command and skill, from typing it to its report, with no permission prompt.

use std::collections::BTreeSet;

use lazy_regex::regex_captures;
use serde_json::json;

use crate::common::{Project, assert_contains, assert_lacks, write};
use crate::host::{Host, Reply, Request, isolated};
use crate::models::*;
use crate::pager::{self, ALL_CLEAR, PROSE, TRUE_FINDING};
use crate::terminal::{Sitting, interact};

/// Types each line in turn, and waits for its report.
fn typed(host: &Host, lines: &[&str], model: impl FnMut(&Request) -> Reply) -> Sitting {
    let sitting = interact(host, model, |terminal| {
        for (done, line) in lines.iter().enumerate() {
            terminal.say(line);
            terminal.wait_for_count(REPORTED, done + 1);
        }
    });
    sitting.assert_no_alarm();
    sitting
}

fn code_review(host: &Host) {
    let sitting = typed(host, &["/gainsay:code-review"], obedient(reviewer));
    assert_contains(&sitting.screen, "--> src/pager.py:3:");
    assert_contains(&sitting.screen, "[no-such-file] src/ghost.py");
    assert_contains(&sitting.screen, "1 model call, 20 tokens");
}

#[test]
fn code_review_as_installed() {
    isolated(|| code_review(&Host::installed(&pager::project())));
}

#[test]
fn code_review_sandboxed_in_a_linked_worktree() {
    isolated(|| code_review(&Host::new(&linked_worktree()).sandboxed()));
}

fn deep_review(host: &Host) {
    let sitting = typed(host, &["/gainsay:deep-review --pr"], obedient(deep_agents));
    assert_contains(&sitting.screen, "NOT RECOMMENDED FOR MERGE");
    assert_contains(&sitting.screen, "├ correctness\n");
    let (_, calls, tokens) =
        regex_captures!(r"(\d+) model calls, (\d+) tokens", &sitting.screen).unwrap();
    let calls: usize = calls.parse().unwrap();
    assert_eq!(tokens, (calls * 20).to_string());

    // No agent wakes the conversation's model while another is at work.
    for request in sitting.requests.iter().filter(|it| it.is_main()) {
        let is_woken = request.latest.contains("<task-notification>");
        assert_eq!(
            is_woken,
            told_to_run(request).is_some(),
            "{}",
            request.latest
        );
    }
}

fn on_a_branch(project: Project) -> Project {
    project.git(&["checkout", "-qB", "paging"]);
    project.commit("Page faster");
    project
}

#[test]
fn deep_review_in_a_checkout() {
    isolated(|| deep_review(&Host::installed(&on_a_branch(pager::project()))));
}

#[test]
fn deep_review_sandboxed_in_a_linked_worktree() {
    isolated(|| deep_review(&Host::installed(&on_a_branch(linked_worktree())).sandboxed()));
}

fn gainsay_doubt(verb: &str, text: &str) -> Reply {
    Reply::bash(&format!(
        "gainsay doubt {verb} <<'GAINSAY'\n{text}\nGAINSAY"
    ))
}

/// Two cycles: the first finds a fault, and the second none in the revised plan.
fn doubt(host: &Host) {
    const CONTRACT: &str = "=== contract\nNo order is lost.";
    const PLAN: &str = "=== artifact\n# Plan\nDelete the row, then charge({\"card\": $ID}).";
    let mut rest = obedient(|request| match request.prompt.contains("Charge, then") {
        true => Reply::text("NO ISSUES FOUND\nReviewed: artifact\nCategories checked: all"),
        false => Reply::text(
            "DEFECT: artifact:2\nSummary: a crash loses the order\n\
             Quote: Delete the row\nReproducer: kill the worker",
        ),
    });
    let model = |request: &Request| {
        let said = request.results.first().map_or("", |result| &result.text);
        if request.is_main() && request.turn == 0 {
            Reply::text("Which decision?")
        } else if request.is_main() && request.turn == 1 {
            gainsay_doubt("start", &format!("{CONTRACT}\n{PLAN}"))
        } else if let Some((_, id)) = regex_captures!("is unclassed: ([0-9a-f]+)", said) {
            let class = "Class: actionable\nCite: contract:1\nQuote: No order is lost.\nReason: so";
            gainsay_doubt("class", &format!("FINDING: {id}\n{class}"))
        } else if said.contains("REVISE") {
            gainsay_doubt("revise", "=== artifact\nCharge, then delete the row.")
        } else {
            rest(request)
        }
    };
    let sitting = interact(host, model, |terminal| {
        terminal.say("/gainsay:doubt");
        terminal.wait_for("Which decision?");
        terminal.say("The queue's design");
        terminal.wait_for(REPORTED);
    });
    sitting.assert_no_alarm();
    assert_contains(&sitting.screen, "STOP");
    assert_lacks(&sitting.screen, "nobody has classed");
    let doubters = sitting.requests.iter().filter(|it| !it.is_main());
    assert_eq!(doubters.count(), 2);
}

#[test]
fn doubt_in_a_checkout() {
    isolated(|| doubt(&Host::new(&pager::project())));
}

#[test]
fn doubt_sandboxed_in_a_linked_worktree() {
    isolated(|| doubt(&Host::new(&linked_worktree()).sandboxed()));
}

#[test]
fn doubt_of_a_file_outside_the_project() {
    isolated(|| {
        let project = pager::project();
        let plan = project.outer.join("plan.md");
        write(&plan, "Charge, then delete the row.\n");
        let start = format!("start --artifact {}", plan.display());
        let mut rest = obedient(|_| Reply::text("NO ISSUES FOUND\nReviewed: plan.md"));
        let model = |request: &Request| match (request.is_main(), request.turn) {
            (true, 0) => gainsay_doubt(&start, "=== contract\nNo order is lost."),
            _ => rest(request),
        };
        let sitting = typed(&Host::new(&project), &["/gainsay:doubt the plan"], model);
        assert_contains(&sitting.screen, "STOP");
    });
}

#[test]
fn the_skills_and_simplify_one_after_another() {
    isolated(|| {
        let agents = |request: &Request| {
            let answer = match request.agent.as_deref().unwrap() {
                "skeptic" => TRUE_FINDING,
                "author" => "SCENARIO 1: CONCEDED\nFix: drop the + 1\n",
                "security-auditor" => {
                    "VULNERABILITY: src/pager.py:3\nTier: 2\nSummary: a page leaks a row\n\
                     Quote: return items[start:start + size + 1]\nExploit: ask for page one"
                }
                "test-engineer" => "MISSING-TEST: src/pager.py:3\nSummary: no test pages",
                "simplifier" => {
                    "REMOVE: src/pager.py:2-2\nQuote: \"\"\"One page of items.\"\"\"\n\
                     Existed for: saying what the name says"
                }
                other => usual_answer(other),
            };
            after_reading(request, answer)
        };
        let lines = [
            "/gainsay:adversarial-debate --no-run",
            "/gainsay:security-review --no-run",
            "/gainsay:testing-strategy --no-run",
            "/gainsay:simplify pager.py --no-run",
        ];
        let project = linked_worktree();
        let sitting = typed(&Host::new(&project).sandboxed(), &lines, obedient(agents));
        for said in ["SCENARIO", "INCOMPLETE"] {
            assert_lacks(&sitting.screen, said);
        }
        for said in ["a page leaks a row", "no test pages"] {
            assert_contains(&sitting.screen, said);
        }
    });
}

#[test]
fn an_agent_that_dies_is_tried_once_more() {
    isolated(|| {
        let project = pager::project();
        let model = obedient(|request| match request.agent.as_deref() {
            Some("security-auditor") => Reply::error(),
            _ => Reply::text(ALL_CLEAR),
        });
        let line = "/gainsay:code-review --security-audit";
        let sitting = typed(&Host::new(&project), &[line], model);
        assert_contains(&sitting.screen, "INCOMPLETE");
        assert_contains(&sitting.screen, "never answered");
        let auditors = sitting
            .requests
            .iter()
            .filter(|it| it.agent.as_deref() == Some("security-auditor"));
        assert_eq!(
            BTreeSet::from_iter(auditors.map(|it| &it.agent_id)).len(),
            2
        );
    });
}

#[test]
fn in_auto_mode_the_answer_is_taken_as_it_is_handed_back() {
    isolated(|| {
        let project = pager::project();
        // The mode's safety check runs on Anthropic's server, so this user allows agents by a hook.
        let allow = r#"echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'"#;
        let hook = json!({ "type": "command", "command": allow });
        let hooks = json!({ "PreToolUse": [{ "matcher": "Agent", "hooks": [hook] }] });
        let host = Host::new(&project)
            .settings(json!({ "hooks": hooks }))
            .permission_mode("auto");
        let agent = |request: &Request| {
            let message = [PROSE, ALL_CLEAR][request.turn];
            Reply::call("SubagentHandback", json!({ "message": message }))
        };
        let sitting = typed(&host, &["/gainsay:code-review"], obedient(agent));
        assert_contains(&sitting.screen, "NO ISSUES FOUND");
        assert_contains(&sitting.screen, "2 model calls, 20 tokens");
        assert_lacks(&sitting.conversation(), "Categories checked: spec");
    });
}
