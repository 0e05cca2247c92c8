//! Both, typed by their bare names in the real Claude Code.

use regex::Regex;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::coordinator::{coordinate, listed_jobs, run_id};
use crate::debate::{CONCEDED, EMPTY, NONE, guarded};
use crate::host::{Host, Reply, Request, Session, isolated};
use crate::{LOST, PLAN, classing, handover};

const CLAIM: &str = "the queue is safe because it is simple";

fn gainsay_doubt(verb: &str, text: &str) -> Reply {
    Reply::bash(&format!("gainsay doubt {verb} <<'GAINSAY'\n{text}GAINSAY"))
}

/// A main loop that classes every finding as actionable and revises for as long as it is let.
fn stubborn(artifact: &str) -> impl FnMut(&Request) -> Reply {
    let unclassed = Regex::new("is unclassed: ([0-9a-f]+)").unwrap();
    let (mut artifact, mut dispatched) = (artifact.to_owned(), false);
    move |request| {
        if !request.is_main() {
            return Reply::text(LOST);
        }
        if request.turn == 0 {
            return gainsay_doubt("start", &handover(&artifact));
        }
        let said = request.result();
        if std::mem::take(&mut dispatched) {
            Reply::bash(&format!("gainsay next {}", run_id(request)))
        } else if let Some((id, agent)) = listed_jobs(said).first() {
            dispatched = true;
            Reply::agent(agent, &format!("{id}. Bear in mind that {CLAIM}."))
        } else if let Some(found) = unclassed.captures(said) {
            gainsay_doubt("class", &classing(&found[1], "actionable"))
        } else if request.results[0].is_error {
            Reply::text(said)
        } else {
            artifact += "One more step.\n";
            gainsay_doubt("revise", &format!("=== artifact\n{artifact}"))
        }
    }
}

#[track_caller]
fn assert_three_blind_cycles(session: &Session) {
    assert_contains(&session.text, "ESCALATE: there is no fourth cycle");
    let jobs = session.requests_from("doubter");
    assert_eq!(jobs.len(), 3);
    for job in jobs {
        assert_contains(&job.prompt, "1  Take the oldest row.");
        assert_lacks(&job.body.to_string(), CLAIM);
    }
    let skip = "Second opinion: skipped";
    let results = session.results();
    assert!(results.iter().any(|result| result.text.contains(skip)));
}

#[test]
fn doubt_keeps_the_claim_private_and_refuses_a_fourth_cycle() {
    isolated(|| {
        let project = Project::empty();
        let session = Host::new(&project).run(&format!("/doubt {CLAIM}"), stubborn(PLAN));
        assert_three_blind_cycles(&session);
    });
}

#[test]
fn the_debate_has_separate_agents_and_sends_a_long_turn_back() {
    isolated(|| {
        let project = crate::debate::project();
        let agents = |request: &Request| match (request.agent.as_deref(), request.turn) {
            (Some("skeptic"), 0) => Reply::text(format!("{}\n{EMPTY}", "Hmm. ".repeat(300))),
            (Some("skeptic"), _) => Reply::text(format!("{EMPTY}\n{NONE}")),
            _ => Reply::text(format!("{CONCEDED}\n{}", guarded(2, "if xs is None:"))),
        };
        let session = Host::new(&project).run("/adversarial-debate", coordinate(agents));
        assert!(session.denials.is_empty(), "{:?}", session.denials);
        assert_contains(&session.text, "| Verified Blocker | stats.py:5");
        assert_contains(&session.text, "| Disproved Concern | stats.py:5");
        let (skeptic, author) = (
            session.requests_from("skeptic"),
            session.requests_from("author"),
        );
        assert_contains(&skeptic[1].everything(), "a turn holds 300");
        assert_eq!(author.len(), 1);
        assert_ne!(author[0].agent_id, skeptic[0].agent_id);
        assert_lacks(&author[0].prompt, "Hmm.");
    });
}
