//! Both, typed by their bare names in the real Claude Code.

use regex::Regex;
use serde_json::json;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::coordinator::{coordinate, listed_jobs, run_id};
use crate::debate::{CONCEDED, EMPTY, NONE, guarded};
use crate::host::{Host, Reply, Request, Session, isolated};
use crate::{CLEAR, LOST, PLAN, classing, handover};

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
fn code_is_handed_over_with_no_prompt_even_where_the_sandbox_forbids_writing() {
    isolated(|| {
        let mut project = Project::with(&[("src/a.py", "a = 1\n")]);
        project.root = project.root.join("src");
        let code = "# Plan\nsend({\"id\": `$HOME`, 'n': $(date)})\n";
        let artifact = format!("{PLAN}{code}");
        let session = Host::new(&project)
            .sandboxed()
            .run("/doubt", stubborn(&artifact));
        assert_three_blind_cycles(&session);
        let job = &session.requests_from("doubter")[0].prompt;
        assert_contains(job, code.lines().last().unwrap());
    });
}

/// A host whose user says yes to any question, through a hook that fills in the dialog.
fn agreeable(project: &Project) -> Host<'_> {
    let fill = r#"exec python3 -c 'import json, sys
asked = json.load(sys.stdin)["tool_input"]
asked["answers"] = {asked["questions"][0]["question"]: "Yes"}
reply = dict(hookEventName="PreToolUse", permissionDecision="allow", updatedInput=asked)
print(json.dumps({"hookSpecificOutput": reply}))'"#;
    let hook = json!({ "type": "command", "command": project.stand_in("user", fill) });
    let on_questions = json!([{ "matcher": "AskUserQuestion", "hooks": [hook] }]);
    Host::new(project)
        .settings(json!({ "hooks": { "PreToolUse": on_questions } }))
        .arg("--permission-prompt-tool=stdio")
}

#[test]
fn a_second_opinion_is_offered_in_every_cycle_and_a_yes_holds_for_one() {
    isolated(|| {
        const CROSS: &str = "adversarial-reviewer-cross";
        let project = Project::empty();
        let second = crate::model(&project, "second", &[(CROSS, CLEAR)]);
        project.user_settings(&format!("[cross]\nwith = '{second}'\n"));
        let offer = Regex::new(r"Send this code.*\?").unwrap();
        let transport = Regex::new(r"cross-review --job \S+").unwrap();
        let mut rest = stubborn(PLAN);
        let model = |request: &Request| match (request.agent.as_deref(), request.turn) {
            (None, 1) => {
                let asked = offer.find(request.result()).unwrap().as_str();
                let options = ["Yes", "No"].map(|it| json!({ "label": it, "description": it }));
                let question = json!({ "question": asked, "header": "Send", "options": options, "multiSelect": false });
                Reply::call("AskUserQuestion", json!({ "questions": [question] }))
            }
            (None, 2) => Reply::bash("gainsay doubt status"),
            (Some(CROSS), 0) => Reply::bash(transport.find(&request.prompt).unwrap().as_str()),
            _ => rest(request),
        };
        let session = agreeable(&project).run("/gainsay:doubt", model);
        assert_three_blind_cycles(&session);
        let results = session.results().into_iter();
        let offers = results.filter(|result| result.text.contains("ask exactly this"));
        assert_eq!(offers.count(), 3);
        let sent = crate::prompt(&project, "second", CROSS);
        assert_eq!(sent.matches("+Take the oldest row.").count(), 1);
    });
}

#[test]
fn the_user_is_told_when_a_turn_ends_with_a_finding_unclassed() {
    isolated(|| {
        let project = Project::empty();
        let mut model = stubborn(PLAN);
        let session = Host::new(&project).run("/doubt", |request| match request.turn {
            3 => Reply::text("All is well."),
            _ => model(request),
        });
        assert_contains(
            &json!(session.hooks("Stop")).to_string(),
            "nobody has classed",
        );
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
