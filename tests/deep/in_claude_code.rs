//! `/gainsay:deep-review` in the real Claude Code, against a scripted API.

use crate::common::{assert_contains, assert_lacks};
use crate::coordinator::{coordinate, listed_jobs, run_id};
use crate::host::{Host, Reply, Request, isolated};
use crate::script::{Job, OLD_BUG, bug, claim, score, shop};

fn agent(request: &Request) -> Reply {
    let job = Job {
        role: request.agent.clone().unwrap(),
        model: request.model.clone(),
        text: request.prompt.clone(),
    };
    Reply::text(match &*job.role {
        "scorer" => job.scores(|_| score(90, 90)),
        "amplifier" => format!(
            "Rule: slices end in time\n{}",
            claim("feed.py", OLD_BUG, "so does the feed")
        ),
        _ if job.is_angle("conformance") => bug("pages overlap"),
        _ => job.usual(),
    })
}

#[test]
fn a_review_before_merging_takes_its_ticket_and_never_runs_on_the_conversations_model() {
    isolated(|| {
        let project = shop();
        project.git(&["branch", "-m", "SHOP-12-paging"]);
        let ticket = "# Paging\nIt's {\"size\": $SIZE} items.\nGAINSAY_TICKET\ntouch marker";
        let mut carry_on = coordinate(agent);
        let host = Host::new(&project).arg("--model").arg("fable");
        let session = host.run("/gainsay:deep-review --pr", |request| {
            if !request.is_main() || request.turn > 0 {
                return carry_on(request);
            }
            let note = request.everything();
            assert_contains(&note, "Expected model calls: 12 ");
            assert_contains(&note, "Ticket ids seen: SHOP-12");
            assert_eq!(listed_jobs(&note).len(), 12);
            let run = run_id(request);
            Reply::bash(&format!(
                "gainsay ticket {run} <<'GAINSAY_TICKET'\n{ticket}\nGAINSAY_TICKET"
            ))
        });
        assert_eq!(session.denials, [] as [serde_json::Value; 0]);
        assert!(!project.root.join("marker").exists());
        for said in [
            "NOT RECOMMENDED FOR MERGE",
            "== Spec: 1 finding ==",
            "== Siblings: 1 finding ==",
            "20 model calls, ",
        ] {
            assert_contains(&session.text, said);
        }
        assert_contains(&session.requests[0].model, "fable");
        let finders = session.requests_from("finder");
        assert_eq!(
            finders
                .iter()
                .filter(|r| r.model.contains("sonnet"))
                .count(),
            6
        );
        assert!(
            finders
                .iter()
                .all(|request| request.prompt.contains(ticket))
        );
        for request in session.requests.iter().filter(|request| !request.is_main()) {
            assert_lacks(&request.model, "fable");
            assert_lacks(&request.everything(), "Driving a gainsay run");
            let mut tools = request.tools.clone();
            tools.sort();
            assert_eq!(tools, ["Glob", "Grep", "Read"]);
        }
    });
}
