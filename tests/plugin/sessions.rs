//! What the hooks allow and remember in a session, from events alone. `tests/interactive` shows that
//! the host sends such events and obeys the replies.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::{GAINSAY, Project, assert_contains, run};
use crate::coordinator::listed_jobs;
use crate::pager::{self, ALL_CLEAR};

const REVIEWER: &str = "gainsay:adversarial-reviewer";

struct Session<'a>(&'a Project, &'a str);

impl Session<'_> {
    fn hook(&self, name: &str, mut event: Value) -> Value {
        event["hook_event_name"] = name.into();
        event["cwd"] = json!(self.0.root);
        event["session_id"] = self.1.into();
        let ran = self.0.gainsay_reading(&["hook"], &event.to_string());
        let reply: Value = serde_json::from_str(&ran.expect_code(0).stdout).unwrap_or_default();
        reply["hookSpecificOutput"].clone()
    }

    /// Types `/gainsay:code-review`, and returns its job.
    fn type_review(&self) -> String {
        let command = json!({ "command_name": "gainsay:code-review" });
        let note = self.hook("UserPromptExpansion", command);
        let note = note["additionalContext"].as_str().unwrap();
        listed_jobs(note).remove(0).0
    }

    /// Dispatches the job, and returns the snapshot that its agent is to read.
    fn dispatch(&self, job: &str) -> PathBuf {
        let input = json!({ "subagent_type": REVIEWER, "prompt": job });
        let reply = self.call("", "Agent", input);
        let mut lines = reply["updatedInput"]["prompt"].as_str().unwrap().lines();
        lines.find(|line| line.starts_with('/')).unwrap().into()
    }

    /// Starts a background agent for the job, with the job's id as its own.
    fn launch(&self, job: &str) {
        let input = json!({ "subagent_type": REVIEWER, "prompt": job });
        let sent = self.call("", "Agent", input)["updatedInput"].clone();
        let launched = json!({ "isAsync": true, "agentId": job });
        let event = json!({ "tool_name": "Agent", "tool_input": sent, "tool_response": launched });
        self.hook("PostToolUse", event);
    }

    fn announce(&self, agent: &str, status: &str) -> Value {
        let head = format!("<task-id>{agent}</task-id><status>{status}</status>");
        let prompt = format!("<task-notification>{head}</task-notification>");
        self.hook("UserPromptSubmit", json!({ "prompt": prompt }))
    }

    fn call(&self, agent: &str, tool: &str, input: Value) -> Value {
        let event = json!({ "agent_type": agent, "tool_name": tool, "tool_input": input });
        self.hook("PreToolUse", event)
    }

    fn allows(&self, agent: &str, tool: &str, input: Value) -> bool {
        self.call(agent, tool, input)["permissionDecision"] == "allow"
    }

    fn allows_command(&self, command: &str) -> bool {
        self.allows("", "Bash", json!({ "command": command }))
    }
}

fn run_of(job: &str) -> &str {
    job.split('-').next().unwrap()
}

#[test]
fn only_the_commands_that_drive_the_users_own_run_are_allowed() {
    let project = pager::project();
    let (ours, theirs) = (Session(&project, "ours"), Session(&project, "theirs"));
    let (job, their_job) = (ours.type_review(), theirs.type_review());
    let next = format!("gainsay next {}", run_of(&job));
    for allowed in [&next, &format!("{next} --format host 2>&1"), "gainsay next"] {
        assert!(ours.allows_command(allowed), "{allowed}");
    }
    for other in [
        format!("gainsay next {}", run_of(&their_job)),
        format!("{next} && touch marker"),
        format!("{next}\ntouch marker"),
        format!("{next} > src/pager.py"),
        format!("{next} --format \"$(touch marker)\""),
        format!("PATH=. {next}"),
        format!("./{next}"),
        format!("gainsay submit {job}"),
        "gainsay start --cross".to_owned(),
        "gainsay apply 1234".to_owned(),
        "gainsay doubt start <<'END'\n=== contract\nSafe.\n=== artifact\nA plan.\nEND".to_owned(),
    ] {
        assert!(!ours.allows_command(&other), "{other}");
    }
    let unconfined = json!({ "command": next, "dangerouslyDisableSandbox": true });
    assert!(!ours.allows("", "Bash", unconfined));
}

#[test]
fn a_run_that_the_model_began_in_the_shell_gets_its_reads_and_no_commands() {
    let project = pager::project();
    let session = Session(&project, "ours");
    let mut start = project.command(GAINSAY);
    start.arg("start").env("CLAUDE_CODE_SESSION_ID", "ours");
    let (job, _) = listed_jobs(&run(&mut start, "").stdout).remove(0);
    let file = json!({ "file_path": session.dispatch(&job).join("src/pager.py") });
    assert!(session.allows(REVIEWER, "Read", file));
    assert!(!session.allows_command(&format!("gainsay next {}", run_of(&job))));
}

#[test]
fn only_our_agents_may_read_and_only_the_snapshot_of_an_open_run_of_this_session() {
    let project = pager::project();
    let (ours, theirs) = (Session(&project, "ours"), Session(&project, "theirs"));
    let job = ours.type_review();
    let (snapshot, other) = (ours.dispatch(&job), theirs.dispatch(&theirs.type_review()));
    let file = json!({ "file_path": snapshot.join("src/pager.py") });
    assert!(ours.allows(REVIEWER, "Read", file.clone()));
    assert!(ours.allows(
        REVIEWER,
        "Glob",
        json!({ "pattern": snapshot.join("**/*.py") })
    ));

    let climbs_out = snapshot.join("../".repeat(5));
    for (tool, input) in [
        ("Read", json!({ "file_path": other.join("src/pager.py") })),
        (
            "Read",
            json!({ "file_path": project.home.join(".gitconfig") }),
        ),
        ("Grep", json!({ "pattern": "x", "path": climbs_out })),
        ("Glob", json!({ "pattern": "../**", "path": snapshot })),
        (
            "Glob",
            json!({ "pattern": project.home.join("*"), "path": snapshot }),
        ),
    ] {
        assert!(!ours.allows(REVIEWER, tool, input.clone()), "{input}");
    }
    for agent in ["", "general-purpose"] {
        assert!(!ours.allows(agent, "Read", file.clone()));
    }

    let answered = project.gainsay_reading(&["submit", &job], ALL_CLEAR);
    answered.expect_code(0);
    project.gainsay(&["next", run_of(&job)]).expect_code(0);
    assert!(!ours.allows(REVIEWER, "Read", file));
}

#[test]
fn a_file_that_a_rule_denies_is_not_in_the_snapshot() {
    let rules = json!({ "permissions": { "deny": ["Read(./payroll/**)"] } }).to_string();
    let project = Project::with(&[
        (".claude/settings.json", &rules),
        ("payroll/rates.py", "margin = 3\n"),
        ("src/pager.py", pager::GOOD),
    ]);
    project.write("src/pager.py", pager::BROKEN);
    let session = Session(&project, "ours");
    let snapshot = session.dispatch(&session.type_review());
    assert!(snapshot.join("src/pager.py").exists());
    assert!(!snapshot.join("payroll/rates.py").exists());
}

#[test]
fn a_job_that_an_agent_holds_is_neither_listed_nor_dispatched_again_until_a_resume() {
    let project = pager::project();
    let session = Session(&project, "ours");
    let job = session.type_review();
    let input = json!({ "subagent_type": REVIEWER, "prompt": job });
    session.launch(&job);
    let listed = || {
        let mut next = project.command(GAINSAY);
        next.arg("next").env("CLAUDE_CODE_SESSION_ID", "ours");
        listed_jobs(&run(&mut next, "").expect_code(0).stdout).len()
    };
    assert_eq!(listed(), 0);
    assert_eq!(
        session.call("", "Agent", input)["permissionDecision"],
        "deny"
    );

    session.hook("SessionStart", json!({ "source": "resume" }));
    assert_eq!(listed(), 1);
}

/// Begins a review with two agents at work, the second of them the reviewer. Returns their jobs.
fn two_at_work(session: &Session) -> [String; 2] {
    let command =
        json!({ "command_name": "gainsay:code-review", "command_args": "--security-audit" });
    let note = session.hook("UserPromptExpansion", command);
    let mut jobs = listed_jobs(note["additionalContext"].as_str().unwrap());
    jobs.sort_by_key(|(_, agent)| agent == REVIEWER);
    [0, 1].map(|index| {
        session.launch(&jobs[index].0);
        jobs[index].0.clone()
    })
}

#[test]
fn the_job_of_one_stopped_agent_is_not_covered_and_the_review_goes_on() {
    let project = pager::project();
    let session = Session(&project, "ours");
    let [auditor, reviewer] = two_at_work(&session);
    session.announce(&auditor, "killed");
    let answered = project.gainsay_reading(&["submit", &reviewer], ALL_CLEAR);
    answered.expect_code(0);
    let woken = session.announce(&reviewer, "completed");
    assert_contains(&woken.to_string(), "Now run `gainsay next");
    let report = project.gainsay(&["next"]).expect_code(3).stdout;
    assert_contains(&report, "was stopped by the user");
}

#[test]
fn an_answer_is_kept_from_the_model_while_another_agent_works() {
    let project = pager::project();
    let session = Session(&project, "ours");
    let [_, reviewer] = two_at_work(&session);
    let answered = project.gainsay_reading(&["submit", &reviewer], ALL_CLEAR);
    answered.expect_code(0);
    let withheld = session.announce(&reviewer, "completed");
    assert_eq!(withheld["suppressOriginalPrompt"], true);
    assert_eq!(session.announce("a-strangers", "completed"), Value::Null);
}
