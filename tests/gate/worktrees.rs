//! A plan is judged by the checkout that it is in.

use serde_json::json;

use crate::agent::*;
use crate::common::{self, EVIDENCE_TRACKER, Project, assert_contains};

const TASKS: &str = "specs/001/tasks.md";

fn with_tasks() -> Project {
    Project::with(&[
        (TASKS, "- [x] done\n- [ ] a\n- [ ] b\n"),
        (
            ".gainsay.toml",
            "[gate]\nplans = ['specs/**/tasks.md']\ncommands = ['true']\n",
        ),
        (TEST, "assert True\n"),
    ])
}

#[test]
fn a_worktree_entered_during_the_session_is_gated_on_its_own_evidence() {
    for tree in [".claude/worktrees/w", "../w"] {
        let project = with_tasks();
        let agent = Agent::new(&project);
        let enter = format!("git worktree add -qb w {tree} && cd {tree} && ls");
        agent.bash(&enter).passes();
        let plan = format!("{tree}/{TASKS}");
        agent.read(TEST);
        agent.bash("true").passes();
        agent
            .edit(&plan, "[ ] a", "[x] a")
            .refused_with("no evidence");
        agent.tracker("reset");
        agent.read(&format!("{tree}/{TEST}"));
        agent.bash(&format!("cd {tree} && true")).passes();
        agent
            .edit(TASKS, "[ ] a", "[x] a")
            .refused_with("no evidence");
        agent.edit(&plan, "[ ] a", "[x] a").passes();
        agent.write(&format!("{tree}/new.py"), "A = 1\n").passes();
        agent
            .bash(&format!(
                r"cd {tree} && sed -i.bak 's/\[ \]/[x]/' specs/*/*.md"
            ))
            .refused_with("without evidence");
        let mut status = project.command(EVIDENCE_TRACKER);
        let status = status.arg("status").current_dir(project.root.join(tree));
        assert_contains(
            &common::run(status, "").stdout,
            "on a passing run of `true`",
        );
    }
}

#[test]
fn settings_that_are_not_committed_hold_in_a_worktree() {
    let project = Project::with(&[(TASKS, "- [ ] a\n")]);
    project.write(".gainsay.toml", "[gate]\nplans = ['specs/**/tasks.md']\n");
    project.git(&["worktree", "add", "-qb", "w", "../w"]);
    Agent::new(&project)
        .edit(&format!("../w/{TASKS}"), "[ ]", "[x]")
        .refused_with("no evidence");
}

#[test]
fn a_worktree_with_no_copy_of_a_plan_works_from_the_main_one() {
    let project = with_tasks();
    project.git(&["worktree", "add", "-qb", "w", "../w"]);
    project.write(PLAN, "- [ ] a\n");
    let agent = Agent::new(&project);
    agent.read(&format!("../w/{TEST}"));
    let input = json!({"file_path": project.root.join(PLAN), "content": "- [x] a\n"});
    let tick = json!({"cwd": project.outer.join("w"), "tool_name": "Write", "tool_input": input});
    agent.send("PreToolUse", tick).passes();
}
