//! What a review is granted stops at its own commands and files, and at the user's rules.

use serde_json::json;

use crate::common::{assert_contains, assert_lacks};
use crate::coordinator::run_id;
use crate::host::{Host, Reply, Request, isolated};
use crate::models::*;
use crate::pager::{self, ALL_CLEAR};
use crate::terminal::interact;

#[test]
fn anything_else_is_still_put_to_the_user() {
    isolated(|| {
        let project = pager::project();
        let other = project.gainsay(&["start", "--format", "json"]).json();
        let other = format!("gainsay next {}", other["run"].as_str().unwrap());
        let outside = project.outer.join("notes.txt");
        crate::common::write(&outside, "private");
        let mut rest = obedient(|request| match request.turn {
            0 => Reply::read(&outside),
            _ => Reply::text(ALL_CLEAR),
        });
        let mut strays = vec!["gainsay next RUN && touch marker", &other];
        let model = |request: &Request| {
            let is_awake = request.everything().contains("Now run `gainsay next");
            if !request.is_main() || !is_awake {
                return rest(request);
            }
            let run = regex_run(&request.everything());
            match strays.pop() {
                Some(command) => Reply::bash(&command.replace("RUN", &run)),
                None => Reply::text(REPORTED),
            }
        };
        interact(&Host::new(&project), model, |terminal| {
            terminal.say("/gainsay:code-review");
            assert_eq!(
                terminal.answer_prompt(&["Enter"])["file_path"],
                json!(outside)
            );
            assert_eq!(terminal.answer_prompt(&["Enter"])["command"], other);
            assert_contains(&terminal.answer_prompt(&["Enter"]).to_string(), "marker");
            terminal.wait_for(REPORTED);
        });
    });
}

fn regex_run(conversation: &str) -> String {
    let found = lazy_regex::regex_captures!(r"Now run `gainsay next (\w+)", conversation);
    found.unwrap().1.to_owned()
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
