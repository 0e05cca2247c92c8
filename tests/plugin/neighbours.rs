//! Living beside the host's own review, and other plugins' agents and commands.

use serde_json::json;

use crate::common::{assert_contains, assert_lacks};
use crate::host::{Host, Reply, in_order, isolated};
use crate::pager::{self, PROSE, TRUE_FINDING};

#[test]
fn the_hosts_own_code_review_is_untouched() {
    isolated(|| {
        let project = pager::project();
        let theirs =
            json!({"findings": [{"file": "theirs.py", "summary": "s", "failure_scenario": "f"}]});
        let session = Host::new(&project).run("/code-review", |request| match request.turn {
            0 if request.offers("ReportFindings") => Reply::call("ReportFindings", theirs.clone()),
            _ => Reply::text("done"),
        });
        assert_lacks(&session.requests[0].everything(), "Driving a gainsay run");
        assert!(session.denials.is_empty());
        assert!(!project.root.join(".git/gainsay").exists());
    });
}

#[test]
fn other_agents_keep_their_prompts_and_may_answer_in_prose() {
    isolated(|| {
        let project = pager::project();
        let session = Host::new(&project).run("Delegate", |request| {
            match (request.is_main(), request.turn) {
                (true, 0) => Reply::agent("general-purpose", "Explain job abcdef12-j1"),
                (true, _) => Reply::text(request.result()),
                (false, turn) => {
                    assert_eq!(turn, 0);
                    assert_contains(&request.prompt, "Explain job abcdef12-j1");
                    Reply::text(PROSE)
                }
            }
        });
        assert_contains(&session.text, "Looks good");
    });
}

#[test]
fn dispatched_with_no_run_open_the_reviewer_gets_the_change_and_prose_goes_back() {
    isolated(|| {
        let project = pager::project();
        let session = Host::new(&project).run("Review", |request| {
            match (request.is_main(), request.turn) {
                (true, 0) => {
                    Reply::agent("gainsay:adversarial-reviewer", "Review the paging task.")
                }
                (true, _) => Reply::text(request.result()),
                (false, turn) => Reply::text([PROSE, TRUE_FINDING][turn]),
            }
        });
        let asked = session.requests_from("adversarial-reviewer");
        assert_contains(&asked[0].prompt, "Review the paging task.");
        assert_contains(&asked[0].prompt, "     3 +    return items");
        assert_contains(&session.text, "DEFECT: src/pager.py");
    });
}

#[test]
fn an_ordinary_bash_call_starts_one_hook_before_it_and_one_after() {
    isolated(|| {
        let project = pager::project();
        let script = in_order([Reply::bash("git status -s"), Reply::bash("ls missing")]);
        let session = Host::new(&project).allow("Bash").run("Look", script);
        let events = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
        assert_eq!(events.map(|event| session.hooks(event).len()), [2, 1, 1]);
    });
}
