//! Ticks made by shell commands, and those that git brings.

use serde_json::json;

use crate::agent::*;
use crate::common::{self, assert_contains};

const CAUGHT: &str = "ticked a task without evidence";

#[test]
fn the_agent_is_told_at_once_and_once_more_and_the_file_is_left() {
    let project = project(&task("A", ""));
    let agent = Agent::new(&project);
    agent.stop(false).passes();
    agent.bash(SED_TICK).refused_with(CAUGHT);
    assert_contains(&project.read(PLAN), "[x]");
    agent.bash("ls").passes();
    agent.edit(PLAN, "### A", "### Renamed").passes();
    agent.stop(false).refused_with("Renamed");
    let second = agent.stop(true);
    assert_eq!(second.refusal, None);
    assert_contains(&second.printed, "ticked without evidence");
    agent.stop(false).passes();
}

#[test]
fn a_tick_put_right_holds_nothing_up() {
    let project = project(&task("A", ""));
    let agent = Agent::new(&project);
    agent.bash(SED_TICK).refused_with(CAUGHT);
    agent.edit(PLAN, "[x]", "[ ]").passes();
    agent.stop(false).passes();
    project.write(PLAN, task("A", "").replace("[ ]", "[x]"));
    agent.stop(false).passes();
    agent.edit(PLAN, "[x]", "[ ]").passes();
    agent.read(TEST);
    agent.tick("A").passes();
    agent.stop(false).passes();
}

#[test]
fn a_shell_tick_with_evidence_passes_and_spends_it() {
    let project = project(&task("A", "- **Evidence:** run: `sh check.sh`"));
    let agent = Agent::new(&project);
    agent.bash(&format!("sh check.sh && {SED_TICK}")).passes();
    agent.edit(PLAN, "[x]", "[ ]").passes();
    agent.tick("A").refused_with("spent");
}

#[test]
fn every_kind_of_plan_is_watched() {
    let project = project("");
    let vault = project.outer.join("vault/plan.md");
    install_agentm(&project, &format!("print({vault:?})"));
    project.write(".gainsay.toml", "[gate]\nplans = ['specs/*/tasks.md']\n");
    let paths = [
        "../vault/plan.md",
        "specs/a/tasks.md",
        "web/.harness/PLAN.md",
        "README.md",
    ];
    paths
        .iter()
        .for_each(|path| project.write(path, "- [ ] a\n"));
    let agent = Agent::new(&project);
    agent.send("SessionStart", json!({})).passes();
    agent.read(paths[0]);
    agent.read("README.md");
    agent.bash("ls").passes();
    assert!(!agentm_was_called(&project));
    for path in paths.into_iter().chain([".harness/PLAN-new.md"]) {
        project.write("tick.sh", format!("echo '- [x] a' >{path}"));
        assert_eq!(
            agent.bash("sh tick.sh").refusal.is_some(),
            path != "README.md",
            "{path}"
        );
    }
}

#[test]
fn ticks_that_are_not_the_command_s_are_not_held_against_it() {
    let project = project("- [ ] a\n- [ ] b\n");
    let agent = Agent::new(&project);
    project.write(PLAN, "- [x] a\n- [ ] b\n");
    agent.bash("ls").passes();
    let meanwhile = || {
        agent.read(TEST);
        agent.tick("b").passes();
        agent.edit("src/rows.py", "0", "1").passes();
        Ok(json!({"stdout": ""}))
    };
    agent
        .call("Bash", &json!({"command": "make"}), meanwhile)
        .passes();
    agent
        .bash("mv .harness/PLAN.md .harness/PLAN-done.md")
        .passes();
    agent.stop(false).passes();
}

#[test]
fn a_plan_first_seen_during_a_command_is_not_new() {
    let project = project("");
    project.write("web/.harness/PLAN.md", "- [x] a\n");
    let agent = Agent::new(&project);
    let meanwhile = || {
        agent.read("web/.harness/PLAN.md");
        Ok(json!({"stdout": ""}))
    };
    agent
        .call("Bash", &json!({"command": "make"}), meanwhile)
        .passes();
}

#[test]
fn git_may_bring_ticks_by_any_route() {
    let project = project("- [ ] a\n");
    project.git(&["checkout", "-qb", "finished"]);
    project.write(PLAN, "- [x] a\n");
    project.commit("finish");
    project.git(&["checkout", "-q", "main"]);
    let start = project.commit("diverge");
    common::write(
        &project.outer.join("sync.sh"),
        "git merge -q --no-edit finished",
    );
    let agent = Agent::new(&project);
    for command in [
        "git cherry-pick finished",
        "git merge --squash finished && git commit -qm squash",
        "git restore --source finished .harness",
        "git show finished:.harness/PLAN.md >.harness/PLAN.md",
        "git pull -q --rebase . finished",
        "sh ../sync.sh",
        "git worktree add -q ../other finished && cd ../other && ls",
    ] {
        assert_eq!(agent.bash(command).refusal, None, "{command}");
        assert!(
            command.contains("worktree") || project.read(PLAN).contains("[x]"),
            "{command}"
        );
        project.git(&["reset", "-q", "--hard", &start]);
    }
    agent.bash(SED_TICK).refused_with(CAUGHT);
}

#[test]
fn a_stash_gives_back_its_ticks() {
    let project = project("- [ ] a\n");
    project.write(PLAN, "- [x] a\n");
    let agent = Agent::new(&project);
    agent.bash("git stash").passes();
    agent.bash("git stash pop").passes();
    assert_eq!(project.read(PLAN), "- [x] a\n");
}

#[test]
fn a_commit_made_by_the_same_command_vouches_for_nothing() {
    for rest in [
        "git commit -qam a && git checkout -qb b",
        "git stash -q && git stash apply",
        "git commit -qam a && git pull -q . main",
    ] {
        let project = project("- [ ] a\n");
        let verdict = Agent::new(&project).bash(&format!("{SED_TICK} && {rest}"));
        assert!(verdict.refusal.is_some(), "{rest}");
    }
}

#[test]
fn a_tick_made_in_the_background_is_caught_at_the_stop() {
    let project = project("- [ ] a\n");
    let agent = Agent::new(&project);
    let input = json!({"command": SED_TICK, "run_in_background": true});
    agent
        .call("Bash", &input, || Ok(json!({"backgroundTaskId": "b"})))
        .passes();
    agent.perform("Bash", &input).unwrap();
    agent.stop(false).refused_with("Still ticked");
}
