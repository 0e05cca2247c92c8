//! When the gate itself is in trouble, it blocks ticks and nothing else.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::agent::*;
use crate::common::{self, EVIDENCE_TRACKER, assert_contains};

fn assert_other_work_goes_on(agent: &Agent) {
    agent.read(TEST);
    agent.write("src/rows.py", "TOTAL = 1\n").passes();
    agent.write("README.md", "- [x] a\n").passes();
    agent.edit(PLAN, "### A", "### Again").passes();
    assert_eq!(agent.bash("true").refusal, None);
}

#[test]
fn a_damaged_ledger_blocks_the_tick_and_is_set_aside() {
    let project = project(&task("A", ""));
    let agent = Agent::new(&project);
    common::write(&agent.ledger(), b"\0\xff not a ledger\n");
    assert_other_work_goes_on(&agent);
    agent.tick("A").refused_with("damaged");
    let kept = fs::read_dir(agent.ledger().parent().unwrap())
        .unwrap()
        .flatten();
    assert_eq!(
        kept.filter(|entry| entry.file_name().to_string_lossy().contains("damaged"))
            .count(),
        1
    );
    agent.read(TEST);
    agent.tick("A").passes();
}

#[test]
fn a_store_that_cannot_be_written_blocks_only_ticks() {
    let project = project(&task("A", ""));
    common::write(&project.home.join(".local/state"), "a file in the way");
    let agent = Agent::new(&project);
    assert_other_work_goes_on(&agent);
    agent.tick("A").refused_with("could not");
    agent.stop(false).passes();
}

#[test]
fn a_tick_that_cannot_be_recorded_is_refused() {
    let project = project("- [ ] a\n");
    let agent = Agent::new(&project);
    agent.read(TEST);
    let input = json!({"file_path": project.root.join(PLAN), "content": "- [x] a\n"});
    let event = agent.event(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": input}),
    );
    let mut no_room = project.command("sh");
    no_room.args(["-c", "ulimit -f 0; exec \"$0\"", EVIDENCE_TRACKER]);
    assert_contains(
        &common::run(&mut no_room, &event).expect_code(2).stderr,
        "could not write",
    );
}

#[test]
fn an_edit_that_cannot_be_reproduced_is_taken_to_tick_every_task() {
    let project = project(&(task("A", "") + &task("B", "- **Evidence:** check.sh")));
    project.write("README.md", "- [ ] a\n");
    let agent = Agent::new(&project);
    let loose = |path: &str| {
        let input = json!({"file_path": project.root.join(path), "old_string": "[  ]", "new_string": "[x]"});
        agent.send(
            "PreToolUse",
            json!({"tool_name": "Edit", "tool_input": input}),
        )
    };
    loose("README.md").passes();
    agent.read(TEST);
    loose(PLAN).refused_with("copy the text exactly");
    agent.read("check.sh");
    loose(PLAN).passes();
}

#[test]
fn an_unreadable_event_blocks_only_if_it_edits_a_plan() {
    let project = project("- [ ] a\n");
    let agent = Agent::new(&project);
    let event = |path: &str, rest: &str| {
        let path = project.root.join(path);
        format!(
            r#"{{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{{"file_path":{path:?}{rest}"#
        )
    };
    agent
        .send_raw(&event(PLAN, r#","content":"- [x"#))
        .refused_with("could not be read");
    agent.send_raw(&event(PLAN, "}}")).refused_with("lacks");
    agent
        .send_raw(&event(PLAN, r#","content":"- [x] \ud83d"}}"#))
        .refused_with("Tick refused");
    for other in [
        &event("notes.md", ","),
        "",
        "[]",
        "{}",
        "\u{0}",
        r#"{"hook_event_name":"Novel"}"#,
    ] {
        agent.send_raw(other).passes();
    }
}

#[test]
fn input_past_a_limit_is_refused_only_for_plans() {
    let project = project("- [ ] a\n");
    let agent = Agent::new(&project);
    let padding = " ".repeat(64 << 20);
    let event = |path: &str| {
        let input = json!({"file_path": project.root.join(path), "content": ""});
        agent.event(
            "PreToolUse",
            json!({"tool_name": "Write", "tool_input": input}),
        ) + &padding
    };
    agent.send_raw(&event(PLAN)).refused_with("limit of 64 MiB");
    agent.send_raw(&event("data.md")).passes();
    for path in [PLAN, "data.md"] {
        File::create(project.root.join(path))
            .unwrap()
            .set_len(17 << 20)
            .unwrap();
    }
    agent
        .write(PLAN, "- [x] a\n")
        .refused_with("limit of 16 MiB");
    agent.write("data.md", "- [x] a\n").passes();
}

/// Starts a hook that waits for its event, so that many can be let go at once.
fn waiting_hook(agent: &Agent) -> Child {
    agent.command().stdin(Stdio::piped()).spawn().unwrap()
}

fn release(agent: &Agent, hook: &mut Child, path: &str) {
    let input = json!({"file_path": agent.project.root.join(path)});
    let event = agent.event(
        "PostToolUse",
        json!({"tool_name": "Read", "tool_input": input}),
    );
    hook.stdin
        .take()
        .unwrap()
        .write_all(event.as_bytes())
        .unwrap();
}

#[test]
fn sixty_four_hooks_at_once_lose_no_record() {
    let plan: String = (0..64)
        .map(|n| task(&format!("T{n}"), &format!("- **Evidence:** {n}.log")))
        .collect();
    let project = project(&plan);
    let agent = Agent::new(&project);
    let mut hooks: Vec<Child> = (0..64).map(|_| waiting_hook(&agent)).collect();
    for (n, hook) in hooks.iter_mut().enumerate() {
        release(&agent, hook, &format!("{n}.log"));
    }
    assert!(hooks.iter_mut().all(|hook| hook.wait().unwrap().success()));
    agent.write(PLAN, &plan.replace("[ ]", "[x]")).passes();
}

#[test]
fn a_hook_killed_at_any_point_of_its_write_harms_nothing() {
    let project = project("- [ ] a\n");
    let agent = Agent::new(&project);
    agent.read("src/rows.py");
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..30 {
        let mut hook = waiting_hook(&agent);
        release(&agent, &mut hook, "naïve.log");
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..3000)));
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    // A kill rarely lands inside the write, so every such cut is also made by hand.
    let whole = r#"{"read":{"path":"/naïve\"s.log","inline_tests":true}}"#.as_bytes();
    let mut ledger = File::options().append(true).open(agent.ledger()).unwrap();
    for cut in 1..whole.len() {
        ledger.write_all(&[b"\n", &whole[..cut]].concat()).unwrap();
    }
    agent.read(TEST);
    agent.tick("a").passes();
}
