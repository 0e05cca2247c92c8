//! A review that the user stops says so once, and nothing of it goes on.

use crate::common::{Project, assert_contains, assert_lacks, run};
use crate::coordinator::run_id;
use crate::host::{Host, Latch, Reply, Request, isolated};
use crate::models::*;
use crate::pager::{self, TEST, TRUE_FINDING};
use crate::terminal::interact;

const TWO_AGENTS: &str = "/gainsay:code-review --security-audit";
const STOPPED: &str = "was stopped, and has no report";

#[test]
fn stopping_the_agents_stops_the_review_until_the_user_asks_for_more() {
    isolated(|| {
        let (project, resumed) = (pager::project(), Latch::default());
        let mut rest = obedient(|request| {
            let answer = "NO ISSUES FOUND\nReviewed: src/pager.py\n\
                          Tier 1: none\nTier 2: none\nTier 3: none";
            after_reading(request, answer).after(&resumed)
        });
        let model = |request: &Request| {
            let said = request.results.first().map_or("", |result| &result.text);
            let goes_on = ["The user stopped gainsay's run", "Go on with it"];
            if said.contains("The user stopped") {
                Reply::text("I may not go on.")
            } else if goes_on.iter().any(|words| request.latest.contains(words)) {
                Reply::bash(&format!("gainsay next {} --format host", run_id(request)))
            } else {
                rest(request)
            }
        };
        let sitting = interact(&Host::new(&project), model, |terminal| {
            terminal.say(TWO_AGENTS);
            terminal.wait_for("Waiting for 2 background agents");
            terminal.press(&["C-x", "C-k"]);
            terminal.wait_for("again to stop");
            terminal.press(&["C-x", "C-k"]);
            terminal.wait_for("I may not go on.");
            terminal.settle();
            resumed.open();
            terminal.say("Go on with it");
            terminal.wait_for(REPORTED);
        });
        assert_eq!(sitting.screen.matches(STOPPED).count(), 1);
        assert_lacks(&sitting.screen, "has not finished");
        assert_contains(&sitting.screen, "2 model calls");
    });
}

#[test]
fn escape_in_the_reviews_own_turn_ends_its_agents() {
    isolated(|| {
        let project = pager::project();
        let (never, interrupted) = (Latch::default(), Latch::default());
        let mut rest = obedient(|request| reviewer(request).after(&interrupted));
        let mut held = false;
        let model = |request: &Request| {
            let launched = request.is_main() && request.turn == 1;
            match launched && !std::mem::replace(&mut held, true) {
                true => Reply::text(WAITING).after(&never),
                false => rest(request),
            }
        };
        let sitting = interact(&Host::new(&project), model, |terminal| {
            terminal.say(TWO_AGENTS);
            terminal.wait_for("2 background agents launched");
            terminal.press(&["Escape"]);
            terminal.wait_for("Interrupted");
            // The next turn begins only when the hooks have had their say.
            terminal.settle();
            interrupted.open();
            terminal.wait_for(STOPPED);
        });
        assert_eq!(sitting.screen.matches(STOPPED).count(), 1);
        assert_lacks(&sitting.screen, "has not finished");
        let agents = sitting.requests.iter().filter(|it| !it.is_main());
        for request in agents {
            assert_eq!(request.turn, 0, "an agent went on");
        }
    });
}

/// Returns true if any process has `argument` on its command line.
fn is_running(project: &Project, argument: &str) -> bool {
    let listed = run(project.command("ps").args(["-A", "-o", "args"]), "");
    listed.expect_code(0).stdout.contains(argument)
}

#[test]
fn escape_while_a_findings_test_runs_ends_that_test() {
    isolated(|| {
        let project = pager::project();
        let seconds = format!("600.{}", fastrand::u32(..));
        let hang =
            format!("import subprocess\n    subprocess.run(['sleep', '{seconds}'])\n    assert");
        let answer = format!("{TRUE_FINDING}{}", TEST.replace("assert", &hang));
        let model = obedient(|_| Reply::text(&answer));
        let sitting = interact(&Host::new(&project), model, |terminal| {
            terminal.say("/gainsay:code-review");
            terminal.wait_until("test", || is_running(&project, &seconds));
            terminal.press(&["Escape"]);
            terminal.wait_for(STOPPED);
            terminal.wait_until("end of the test", || !is_running(&project, &seconds));
        });
        assert_eq!(sitting.screen.matches(STOPPED).count(), 1);
        assert_lacks(&sitting.screen, "has not finished");
    });
}
