//! The daily loop: review, have the agent fix, and review again.

use crate::common::assert_contains;
use crate::host::{Host, Reply, Request, isolated};
use crate::models::*;
use crate::pager::{self, ALL_CLEAR, TEST, TRUE_FINDING};
use crate::terminal::interact;

const REVIEW: &str = "/gainsay:code-review";
const SHOWN_BUG: &str = "3 +    return items[start:start + size + 1]";

#[test]
fn a_proven_bug_stays_open_after_a_wrong_fix_and_is_fixed_after_the_right_one() {
    isolated(|| {
        let project = pager::project();
        let file = project.root.join("src/pager.py");
        // Only the first reviewer sees the bug.
        let mut rest = obedient(|request| match request.prompt.contains(SHOWN_BUG) {
            true => after_reading(request, &format!("{TRUE_FINDING}{TEST}")),
            false => after_reading(request, ALL_CLEAR),
        });
        let model = |request: &Request| match &request.latest {
            said if said.contains("Fix that") => Reply::edit(&file, "size + 1]", "size + 2]"),
            said if said.contains("Try again") => Reply::edit(&file, "size + 2]", "size + 0]"),
            said if said.contains("has been updated") => Reply::text("I have edited it."),
            _ => rest(request),
        };
        let host = Host::installed(&project).sandboxed();
        let sitting = interact(&host.permission_mode("acceptEdits"), model, |terminal| {
            terminal.say(REVIEW);
            terminal.wait_for(REPORTED);
            for (done, request) in [(1, "Fix that"), (2, "Try again")] {
                terminal.say(request);
                terminal.wait_for_count("I have edited it.", done);
                terminal.say(REVIEW);
                terminal.wait_for_count(REPORTED, done + 1);
            }
        });
        sitting.assert_no_alarm();
        let reports: Vec<&str> = sitting.screen.split(REPORTED).collect();
        assert_contains(reports[0], "proof: introduced");
        assert_contains(reports[1], "still open");
        assert_contains(reports[2], "Fixed");
        assert_contains(reports[2], "NO ISSUES FOUND");
    });
}
