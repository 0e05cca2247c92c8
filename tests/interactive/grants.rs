//! What a review is granted stops at the user's rules, and at sending code to another vendor.

use std::path::PathBuf;

use lazy_regex::regex_find;
use serde_json::json;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::coordinator::run_id;
use crate::host::{Host, Reply, Request, isolated};
use crate::models::*;
use crate::pager::{self, ALL_CLEAR};
use crate::terminal::interact;

/// A project whose second opinion comes from a stand-in, which leaves a file when it is asked.
fn with_a_vendor() -> Project {
    let project = pager::project();
    let script = format!("cat >'{}'\necho '{ALL_CLEAR}'", sent(&project).display());
    let vendor = project.stand_in("vendor", &script);
    project.user_settings(&format!("[cross]\nwith = 'cmd:{}'\n", vendor.display()));
    project
}

fn sent(project: &Project) -> PathBuf {
    project.outer.join("sent")
}

fn carrier_and_reviewer(request: &Request) -> Reply {
    match regex_find!(r"cross-review --job \S+", &request.prompt) {
        Some(transport) if request.turn == 0 => Reply::bash(transport),
        _ => Reply::text(ALL_CLEAR),
    }
}

#[test]
fn a_second_opinion_that_the_user_typed_needs_no_prompt() {
    isolated(|| {
        let project = with_a_vendor();
        let model = obedient(carrier_and_reviewer);
        let sitting = interact(&Host::new(&project), model, |terminal| {
            terminal.say("/gainsay:code-review --cross");
            terminal.wait_for(REPORTED);
        });
        sitting.assert_no_alarm();
        assert_contains(&sitting.screen, ": agrees");
    });
}

#[test]
fn a_second_opinion_that_the_model_chose_waits_for_the_users_word() {
    isolated(|| {
        let project = with_a_vendor();
        let mut rest = obedient(carrier_and_reviewer);
        let model = |request: &Request| match (request.is_main(), request.turn) {
            (true, 0) => {
                let input = json!({ "skill": "gainsay:code-review", "args": "--cross" });
                Reply::call("Skill", input)
            }
            _ => rest(request),
        };
        let sitting = interact(&Host::new(&project).allow("Skill"), model, |terminal| {
            terminal.say("Review my work");
            terminal.wait_for_prompt("for a second opinion");
            assert!(!sent(&project).exists());
            terminal.say_yes();
            terminal.wait_for(REPORTED);
        });
        assert_contains(&sitting.screen, ": agrees");
    });
}

#[test]
fn a_deny_rule_holds_against_the_grant_and_against_a_rewritten_command() {
    isolated(|| {
        let project = pager::project();
        let deny = ["Bash(gainsay next:*)", "Bash(gainsay doubt stop:*)"];
        let host = Host::new(&project).settings(json!({ "permissions": { "deny": deny } }));
        let start = "gainsay doubt start <<'END'\n=== contract\nSafe.\n=== artifact\nA plan.\nEND";
        let mut rest = obedient(|_| Reply::text("NO ISSUES FOUND\nReviewed: artifact"));
        let model = |request: &Request| match (request.is_main(), request.turn) {
            (true, 0) => Reply::bash(start),
            (true, 1) => Reply::bash("gainsay doubt stop"),
            (true, 2) => Reply::bash(&format!("gainsay doubt status {}", run_id(request))),
            _ => rest(request),
        };
        let sitting = interact(&host, model, |terminal| {
            terminal.say("/gainsay:doubt the plan");
            terminal.wait_for(REPORTED);
        });
        let conversation = sitting.conversation();
        assert_contains(&conversation, "gainsay doubt stop has been denied");
        assert_contains(&conversation, "--format host has been denied");
        assert_lacks(&conversation, "had not answered when the user stopped");
    });
}
