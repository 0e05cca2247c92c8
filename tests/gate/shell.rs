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
    assert_contains(
        &agent.stop(false).printed,
        "1 task ticked: 1 on reads alone.",
    );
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
    assert_contains(
        &agent.stop(false).printed,
        "1 task ticked: 1 on reads alone.",
    );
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
        "git merge --squash finished && sed -i.bak s/z/y/ .harness/PLAN.md",
        "sh ../sync.sh",
        "git merge --squash - && sh check.sh",
        "sh ../sync.sh && git commit -q --allow-empty -m more",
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
    agent.bash("git stash").passes();
    agent
        .bash("git stash pop && sed -i.bak s/z/y/ .harness/PLAN.md")
        .passes();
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

#[test]
fn a_tick_pulled_between_a_commit_and_a_push_is_not_the_agent_s() {
    let project = project("- [ ] a\n");
    project.git(&["clone", "-q", "--bare", ".", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
    project.git(&["fetch", "-q", "origin"]);
    project.git(&["clone", "-q", "../remote.git", "../mate"]);
    common::write(&project.outer.join("mate").join(PLAN), "- [x] a\n");
    project.git(&["-C", "../mate", "commit", "-qam", "finish a"]);
    project.git(&["-C", "../mate", "push", "-q", "origin", "main"]);
    project.write("src/rows.py", "TOTAL = 1\n");
    let agent = Agent::new(&project);
    let verdict = agent.bash(
        "git commit -qam work && git pull -q --rebase origin main && git push -q origin main",
    );
    assert_eq!(project.read(PLAN), "- [x] a\n");
    assert_eq!(verdict.refusal, None);
}

#[test]
fn a_stash_of_untracked_files_gives_back_its_ticks() {
    let project = common::Project::with(&[("a.txt", "a\n")]);
    project.write(PLAN, "- [x] a\n- [ ] b\n");
    let agent = Agent::new(&project);
    agent.bash("git stash -u").passes();
    let verdict = agent.bash("git stash pop");
    assert_eq!(project.read(PLAN), "- [x] a\n- [ ] b\n");
    assert_eq!(verdict.refusal, None);
}

#[test]
fn a_configured_plan_in_a_folder_named_build_is_watched() {
    let project = project("");
    project.write(".gainsay.toml", "[gate]\nplans = ['specs/*/tasks.md']\n");
    project.write("specs/build/tasks.md", "- [ ] a\n");
    Agent::new(&project)
        .bash(r"sed -i.bak 's/\[ \]/[x]/' specs/*/tasks.md")
        .refused_with(CAUGHT);
}

#[test]
fn renaming_two_plans_at_once_ticks_nothing() {
    let project = project("- [x] parse\n- [x] render\n");
    project.write(".harness/PLAN-two.md", "- [x] ship\n");
    Agent::new(&project)
        .bash("mv .harness/PLAN.md .harness/PLAN-done.md && mv .harness/PLAN-two.md .harness/PLAN-two-done.md")
        .passes();
}

#[test]
fn an_old_commit_does_not_vouch_for_a_sed_tick_of_a_reopened_task() {
    let project = project("- [x] a\n");
    project.write(PLAN, "- [ ] a\n");
    project.commit("reopen a");
    let agent = Agent::new(&project);
    project.write("tick.sh", SED_TICK);
    for (git, tick) in [
        ("git checkout -qb work", SED_TICK),
        ("git checkout -q main", "sh tick.sh"),
    ] {
        project.write(PLAN, "- [ ] a\n");
        agent.bash(&format!("{git} && {tick}")).refused_with(CAUGHT);
    }
}

#[test]
fn an_opt_out_is_shown_beside_a_refusal_and_from_the_background() {
    let plan = task("A", "- **Evidence:** none — wording only");
    let project = project(&(plan.clone() + &task("B", "")));
    Agent::new(&project)
        .bash(SED_TICK)
        .refused_with("wording only");

    project.write(PLAN, plan);
    let agent = Agent::in_session(&project, "two");
    let input = json!({"command": SED_TICK, "run_in_background": true});
    agent
        .call("Bash", &input, || Ok(json!({"backgroundTaskId": "b"})))
        .passes();
    agent.perform("Bash", &input).unwrap();
    assert_contains(&agent.stop(false).printed, "wording only");
}

#[test]
fn the_second_opinion_s_agent_may_run_only_the_transport() {
    let project = project("");
    let agent = Agent::new(&project);
    let run = |by: &str, command: &str| {
        let call =
            json!({"agent_type": by, "tool_name": "Bash", "tool_input": {"command": command}});
        agent.send("PreToolUse", call)
    };
    let carrier = "gainsay:adversarial-reviewer-cross";
    run(carrier, "ls").refused_with("may run only");
    run(carrier, "cross-review --job a1").passes();
    run("Explore", "ls").passes();
}
