//! The audits' skills and agents in Claude Code.

use crate::common::{Project, assert_contains};
use crate::coordinator::coordinate;
use crate::host::{Host, Reply, Session, isolated};
use crate::security::{self, FINDING, TWO_TIERS};
use crate::test_audit::{self, all_clear};

#[test]
fn the_security_skill_sends_back_an_all_clear_that_misses_a_tier() {
    isolated(|| {
        let project = security::project();
        let model = coordinate(|request| Reply::text([TWO_TIERS, FINDING][request.turn]));
        let session = Host::new(&project).run("/gainsay:security-review", model);
        let asked = session.requests_from("security-auditor");
        assert_contains(&asked[1].everything(), "does not account for Tier 2");
        assert!(session.requests_from("adversarial-reviewer").is_empty());
        assert!(session.denials.is_empty());
        assert_contains(&session.requests[0].everything(), "Driving a gainsay run");
        assert_contains(&session.text, "3, system execution");
    });
}

#[test]
fn the_testing_skill_works_by_its_bare_name_and_runs_the_tests_first() {
    isolated(|| {
        let project = test_audit::project();
        let tests = ["test_shop.py::test_ghost", "test_shop.py::test_price"];
        let model = coordinate(|request| Reply::text(all_clear(tests[request.turn])));
        let session = Host::new(&project).run("/testing-strategy", model);
        let asked = session.requests_from("test-engineer");
        assert_contains(&asked[0].prompt, "shop.py:6: unnoticed");
        assert_contains(&asked[1].everything(), "not in the project");
        assert!(session.denials.is_empty());
        assert_contains(&session.text, "--> shop.py:6");
        assert_contains(&session.text, "| it triples | test_shop.py::test_price |");
    });
}

#[test]
fn code_review_takes_both_audits() {
    isolated(|| {
        let project = security::project();
        let model = coordinate(|request| match request.agent.as_deref() {
            Some("security-auditor") => Reply::text(FINDING),
            Some("test-engineer") => Reply::text("MISSING-TEST: pack.py:3\nSummary: no test"),
            _ => Reply::text("NO ISSUES FOUND\nReviewed: pack.py"),
        });
        let typed = "/gainsay:code-review --security-audit --test-audit --no-run";
        let session = Host::new(&project).run(typed, model);
        assert_contains(&session.text, "2 findings");
        assert_contains(&session.text, "3 model calls");
    });
}

/// Another plugin's command dispatches `agent`, which gives these answers in turn.
fn dispatched(project: &Project, agent: &str, answers: [&str; 2]) -> Session {
    Host::new(project).run("Review", |request| {
        match (request.is_main(), request.turn) {
            (true, 0) => Reply::agent(&format!("gainsay:{agent}"), "Audit the latest task."),
            (true, _) => Reply::text(request.result()),
            (false, turn) => Reply::text(answers[turn]),
        }
    })
}

#[test]
fn with_no_run_open_the_security_auditor_is_held_to_its_rules() {
    isolated(|| {
        let session = dispatched(
            &security::project(),
            "security-auditor",
            [TWO_TIERS, FINDING],
        );
        let asked = session.requests_from("security-auditor");
        assert_contains(&asked[0].prompt, "     4 +    os.system");
        assert_contains(&session.text, "VULNERABILITY: pack.py:4");
    });
}

#[test]
fn with_no_run_open_the_test_engineer_cannot_invent_a_test() {
    isolated(|| {
        let [invented, real] = ["test_ghost", "test_price"].map(all_clear);
        let session = dispatched(&test_audit::project(), "test-engineer", [&invented, &real]);
        let asked = session.requests_from("test-engineer");
        assert_contains(&asked[0].prompt, "shop.py:6: unnoticed");
        assert_contains(&session.text, "it triples -> test_price");
    });
}
