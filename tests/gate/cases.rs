//! Replays `data/cases.jsonl`: each case is a project, tool calls, and what the gate must say.

use std::collections::HashMap;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::agent::{Agent, agentm_was_called, install_agentm};
use crate::common::Project;

const SHARDS: usize = 2;

fn set_up(line: &str) -> (Project, Value) {
    let project = Project::empty();
    let line = line.replace("$ROOT", project.root.to_str().unwrap());
    let line = line.replace("$VAULT", project.outer.join("vault").to_str().unwrap());
    let case: Value = serde_json::from_str(&line).unwrap();
    for (path, content) in case["files"].as_object().unwrap() {
        project.write(path, content.as_str().unwrap());
    }
    for (path, target) in case["symlinks"].as_object().into_iter().flatten() {
        symlink(target.as_str().unwrap(), project.root.join(path)).unwrap();
    }
    project.commit("start");
    let agentm = &case["agentm"];
    if agentm["hang"] == true {
        install_agentm(&project, "import time; time.sleep(60)");
    } else if agentm["exit"].is_number() {
        install_agentm(&project, &format!("sys.exit({})", agentm["exit"]));
    } else if agentm.is_object() {
        install_agentm(
            &project,
            &format!("print(*{}, 'active-binding=a', sep='\\n')", agentm["plans"]),
        );
    }
    (project, case)
}

fn replay(shard: usize) {
    for line in include_str!("data/cases.jsonl")
        .lines()
        .skip(shard)
        .step_by(SHARDS)
    {
        let (project, case) = set_up(line);
        let mut sessions = HashMap::new();
        for step in case["steps"].as_array().unwrap() {
            let label = step["session"].as_str().unwrap_or("a");
            let agent = sessions.entry(label).or_insert_with(|| {
                let agent = Agent::in_session(&project, label);
                agent
                    .send("SessionStart", json!({"source": "startup"}))
                    .passes();
                agent
            });
            let verdict = agent.tool(step["tool"].as_str().unwrap(), &step["input"]);
            let context = format!("{}: {}\n{step}\n{verdict:?}", case["id"], case["why"]);
            assert_eq!(
                verdict.refusal.is_some(),
                step["expect"] == "block",
                "{context}"
            );
            assert!(
                !(agentm_was_called(&project) && step["no_agentm_call"] == true),
                "{context}"
            );
        }
    }
}

#[test]
fn the_even_cases_pass() {
    replay(0);
}

#[test]
fn the_odd_cases_pass() {
    replay(1);
}

/// `data/host-edits.jsonl` holds edits that Claude Code made, with each file's bytes before and after.
#[test]
fn edits_are_judged_by_what_the_host_makes_of_them() {
    let project = Project::empty();
    let path = project.root.join(crate::agent::PLAN);
    let bytes = |hex: &str| -> Vec<u8> {
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        (0..hex.len()).step_by(2).map(byte).collect()
    };
    for line in include_str!("data/host-edits.jsonl").lines() {
        let mut edit: Value = serde_json::from_str(line).unwrap();
        match edit["before_hex"].as_str() {
            Some(hex) => crate::common::write(&path, bytes(hex)),
            None => std::fs::remove_file(&path).unwrap(),
        }
        let after = bytes(edit["after_hex"].as_str().unwrap());
        edit["file_path"] = json!(path);
        let verdict = Agent::new(&project).send(
            "PreToolUse",
            json!({"tool_name": "Edit", "tool_input": edit}),
        );
        match after.contains(&b'x') {
            true => drop(verdict.refused_with("Tick refused")),
            false => verdict.passes(),
        }
    }
}
