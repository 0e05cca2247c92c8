//! Which files are plans.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::agent::*;
use crate::common::{self, Project};

#[test]
fn a_plan_is_a_plan_through_any_link() {
    let project = Project::with(&[
        ("store/PLAN-a.md", "- [ ] a\n"),
        ("docs/now.txt", "- [ ] a\n"),
    ]);
    symlink("store", project.root.join(".harness")).unwrap();
    symlink("../docs/now.txt", project.root.join("store/PLAN.md")).unwrap();
    symlink(".harness/PLAN-later.md", project.root.join("later.md")).unwrap();
    fs::hard_link(
        project.root.join("store/PLAN-a.md"),
        project.root.join("hard.md"),
    )
    .unwrap();
    let agent = Agent::new(&project);
    for path in [
        PLAN,
        "store/PLAN-a.md",
        "docs/now.txt",
        "hard.md",
        "later.md",
        "store/PLAN-new.md",
        "docs/../.harness/PLAN-a.md",
    ] {
        assert!(agent.write(path, "- [x] a\n").refusal.is_some(), "{path}");
    }
}

#[test]
fn a_subfolder_s_plan_takes_paths_from_its_own_folder() {
    let project = project("");
    project.write(
        "web/.harness/PLAN.md",
        task("A", "- **Evidence:** proof/a.log"),
    );
    project.write("web/proof/a.log", "ok\n");
    let agent = Agent::new(&project);
    agent
        .edit("web/.harness/PLAN.md", "[ ]", "[x]")
        .refused_with("proof/a.log");
    agent.read("web/proof/a.log");
    agent.edit("web/.harness/PLAN.md", "[ ]", "[x]").passes();
}

#[test]
fn a_session_begun_in_a_subfolder_has_the_whole_project() {
    let project = project("- [ ] a\n");
    let agent = Agent::new(&project);
    agent.read(TEST);
    let input = json!({"file_path": "../.harness/PLAN.md", "content": "- [x] a\n"});
    let event = agent.event(
        "PreToolUse",
        json!({"cwd": project.root.join("src"), "tool_name": "Write", "tool_input": input}),
    );
    let mut hook = agent.command();
    common::run(
        hook.env("CLAUDE_PROJECT_DIR", project.root.join("src")),
        &event,
    )
    .expect_code(0);
}

#[test]
fn agentm_is_found_through_its_config_and_its_failure_is_named() {
    let project = Project::with(&[
        ("notes.md", "- [ ] a\n"),
        ("tasks/a/plan.md", "- [ ] a\n"),
        ("notes.txt", "- [ ] a\n"),
        (PLAN, "- [ ] a\n"),
    ]);
    let clone = project.outer.join("agentm");
    common::write(
        &clone.join("scripts/harness_memory.py"),
        "raise OSError('the vault is gone')",
    );
    let config = json!({"source_clones": {"agentm": clone}});
    common::write(
        &project.home.join(".claude/.agentm-config.json"),
        config.to_string(),
    );
    let agent = Agent::new(&project);
    agent
        .edit("tasks/a/plan.md", "[ ]", "[x]")
        .refused_with("the vault is gone");
    agent.edit("notes.md", "[ ]", "[x]").passes();
    agent.edit("notes.txt", "[ ]", "[x]").passes();
    agent.tick("a").refused_with("Tick refused");
}

#[test]
fn a_mistake_in_the_settings_holds_up_only_ticks_in_plans() {
    let project = Project::with(&[
        ("README.md", "- [ ] a\n"),
        ("tasks.md", "- [ ] a\n"),
        (PLAN, "- [ ] a\n"),
    ]);
    project.write(
        ".gainsay.toml",
        "[gate]\nplans = ['tasks.md']\nrequire = 'runs'\n",
    );
    let agent = Agent::new(&project);
    agent
        .tick("a")
        .refused_with("line 3: unknown variant `runs`, expected `any` or `run`");
    agent
        .edit("tasks.md", "[ ]", "[x]")
        .refused_with(".gainsay.toml");
    agent.edit(PLAN, " a", " b").passes();
    agent.edit("README.md", "[ ]", "[x]").passes();
    agent.edit(".gainsay.toml", "runs", "Run").passes();
    agent.tick("a").refused_with("reads do not count");
}

#[test]
fn it_leaves_no_trace_in_a_project_without_plans() {
    let project = Project::with(&[("README.md", "- [ ] a\n"), (TEST, "assert True\n")]);
    let listing = || common::run(project.command("find").arg("."), "").stdout;
    let before = listing();
    let agent = Agent::new(&project);
    agent.send("SessionStart", json!({})).passes();
    agent.read(TEST);
    agent.edit("README.md", "[ ]", "[x]").passes();
    agent.bash("true --password hunter2").passes();
    agent.stop(false).passes();
    agent.tracker("status");
    agent.tracker("reset");
    assert_eq!(listing(), before);
    common::run(
        project
            .command("grep")
            .args(["-r", "hunter2"])
            .arg(&project.home),
        "",
    )
    .expect_code(1);
}

#[test]
fn reads_and_ordinary_edits_start_no_program_and_need_no_settings() {
    let project = project("- [ ] a\n");
    project.write(".gainsay.toml", "not toml");
    for program in ["git", "python3"] {
        project.stand_in(program, "touch \"$HOME/started\"");
    }
    install_agentm(&project, "");
    let agent = Agent::new(&project);
    agent.read(TEST);
    agent.edit("src/rows.py", "0", "1").passes();
    agent.write("notes.md", "- [ ] a\n").passes();
    fs::remove_file(project.root.join(".gainsay.toml")).unwrap();
    agent.tick("a").passes();
    assert!(!project.home.join("started").exists());
}

#[test]
fn a_comment_about_plans_in_faulty_settings_holds_up_no_other_file() {
    let project = Project::with(&[("README.md", "- [ ] a\n")]);
    project.write(
        ".gainsay.toml",
        "[gate]\n# plans = ['specs/*/tasks.md']\nrequire = 'runs'\n",
    );
    Agent::new(&project)
        .edit("README.md", "[ ]", "[x]")
        .passes();
}

#[test]
fn a_subfolder_s_linked_plan_is_gated_by_its_real_path() {
    let paths = ["web/docs/plan.md", "docs/api.md", "store/PLAN.md"];
    let project = Project::with(&paths.map(|path| (path, "- [ ] a\n")));
    for (link, target) in [
        ("web/.harness/PLAN.md", paths[0]),
        ("api/.harness/PLAN.md", paths[1]),
        ("cli/.harness", "store"),
    ] {
        let link = project.root.join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(project.root.join(target), link).unwrap();
    }
    let agent = Agent::new(&project);
    for path in paths {
        agent.edit(path, "[ ]", "[x]").refused_with("Tick refused");
    }
}

#[test]
fn a_file_that_agentm_once_listed_stays_gated_while_it_fails() {
    let project = Project::with(&[("year end.md", "- [ ] a\n"), ("TODO.md", "- [ ] a\n")]);
    install_agentm(&project, "print('year end.md')");
    Agent::new(&project).edit("TODO.md", "[ ]", "[x]").passes();
    install_agentm(&project, "sys.exit('the vault is gone')");
    let later = Agent::in_session(&project, "two");
    later
        .edit("year end.md", "[ ]", "[x]")
        .refused_with("the vault is gone");
    later.write("TODO.md", "- [x] a\n- [x] b\n").passes();
}

#[test]
fn status_and_doctor_name_ungated_plans_with_lines_that_gate_them() {
    let plans = [
        ".kiro/specs/login/tasks.md",
        "docs/plans/2026-01-01-rows.md",
        "openspec/changes/add-rows/tasks.md",
        "specs/001-rows/tasks.md",
    ];
    let others = [
        ".specify/templates/tasks-template.md",
        "openspec/changes/archive/old/tasks.md",
        "specs/001-rows/plan.md",
        "README.md",
        "gated/plan.md",
    ];
    let files = plans.iter().chain(&others).map(|path| (*path, "- [ ] a\n"));
    let project = Project::with(&files.collect::<Vec<_>>());
    project.write(".gainsay.toml", "[gate]\nplans = ['gated/*.md']\n");
    let agent = Agent::new(&project);
    let named = format!("4 plans not gated: {}\n", plans.join(", "));
    let status = agent.tracker("status");
    common::assert_contains(&status, &named);
    let lines = &status[status.find("\n[gate]\n").unwrap()..];
    let doctor = project.gainsay(&["doctor"]).stdout;
    common::assert_contains(&doctor, named.trim_end());
    common::assert_contains(&doctor, lines.trim_end().lines().last().unwrap());

    project.write(".gainsay.toml", lines);
    common::assert_lacks(&agent.tracker("status"), "not gated");
    for path in plans
        .into_iter()
        .chain(["gated/plan.md", "specs/002-next/tasks.md"])
    {
        agent.write(path, "- [x] a\n").refused_with("no evidence");
    }
}
