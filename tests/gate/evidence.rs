//! What counts as evidence, when it goes stale, and when it is spent.

use serde_json::json;

use crate::agent::*;
use crate::common::assert_contains;

const RUN: &str = "- **Evidence:** run: `sh check.sh`";

#[test]
fn a_refusal_names_the_task_the_remedy_and_what_was_seen() {
    let project = project(&task(
        "1. Parse",
        "- **Verification:** `make lint` is clean; see docs/rows.md.",
    ));
    let agent = Agent::new(&project);
    agent.read("src/rows.py");
    insta::assert_snapshot!(agent.tick("1. Parse").refused_with(""), @r#"
    Tick refused: no evidence for "1. Parse" (.harness/PLAN.md:1)
      Needs: a read of a test file or docs/rows.md, or a passing run of the tests or `make lint`, or a write of docs/rows.md.
      Seen: reads of other files (src/rows.py).
    Get the evidence, then make this edit again.
    "#);
}

#[test]
fn an_opt_out_is_shown_to_the_user_and_grants_nothing() {
    let project = project(&task("A", "- **Evidence:** none — wording only"));
    let verdict = Agent::new(&project).tick("A");
    let message = "gainsay: \"A\" (.harness/PLAN.md:1) opts out of evidence: wording only";
    assert_eq!(
        verdict.printed.trim(),
        json!({"systemMessage": message}).to_string()
    );
    assert_eq!(verdict.refusal, None);
}

#[test]
fn a_hidden_status_is_named_with_its_remedy() {
    let project = project(&task("A", RUN));
    let agent = Agent::new(&project);
    for (command, cause) in [
        ("sh check.sh | tail", "a pipe"),
        ("sh check.sh || true", "`||`"),
        ("sh check.sh &", "background"),
    ] {
        agent.bash(command).passes();
        assert_contains(&agent.tick("A").refused_with(cause), "rerun it plainly");
    }
    for (response, cause) in [
        (
            json!({"backgroundTaskId": "b", "timedOutAfterMs": 1000}),
            "a timeout",
        ),
        (json!({"backgroundTaskId": "b"}), "background"),
        (
            json!({"returnCodeInterpretation": "No matches found"}),
            "failed",
        ),
        (json!({"interrupted": true}), "failed"),
    ] {
        agent
            .call("Bash", &json!({"command": "sh check.sh"}), || Ok(response))
            .passes();
        agent.tick("A").refused_with(cause);
    }
}

#[test]
fn a_pass_goes_stale_when_any_content_changes() {
    let project = project(&task("A", RUN));
    let agent = Agent::new(&project);
    for (change, path) in [
        ("echo >>src/rows.py", "src/rows.py"),
        ("echo 1 >new", "new"),
        ("rm new", "new"),
        ("git rm -qf src/rows.py", "src/rows.py"),
    ] {
        agent.bash("sh check.sh").passes();
        agent.bash(change).passes();
        agent
            .tick("A")
            .refused_with(&format!("{path} has changed since"));
    }
    agent.bash("sh check.sh && echo 2 >late").passes();
    agent.tick("A").refused_with("late has changed since");
}

#[test]
fn a_pass_outlives_what_changes_no_content() {
    let project = project(&task("A", RUN));
    project.write(".gitignore", "out/\n");
    let agent = Agent::new(&project);
    agent
        .bash("ln -s src link && sh check.sh </dev/null && git add -A")
        .passes();
    agent.edit("src/rows.py", "0", "1").passes();
    agent.edit("src/rows.py", "1", "0").passes();
    agent
        .bash(
            "git commit -qm a; mkdir out; date >out/a; date >.harness/progress.md; touch check.sh",
        )
        .passes();
    agent.tick("A").passes();
}

#[test]
fn runs_are_checked_outside_git_too() {
    let project = project(&task("A", RUN));
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    let agent = Agent::new(&project);
    agent.bash("sh check.sh").passes();
    project.write("src/rows.py", "TOTAL = 10\n");
    agent.tick("A").refused_with("src/rows.py has changed");
    agent.bash("sh check.sh").passes();
    agent.tick("A").passes();
}

#[test]
fn a_later_failure_or_another_folder_undoes_a_pass() {
    let project = project(&task("A", RUN));
    project.write("src/check.sh", "true\n");
    let agent = Agent::new(&project);
    agent.bash("cd src && sh check.sh").passes();
    agent
        .tick("A")
        .refused_with("a run of `sh check.sh` in src");
    agent.bash("sh check.sh").passes();
    project.write("../broken", "");
    agent.bash("sh check.sh").passes();
    agent.tick("A").refused_with("failed");
}

#[test]
fn a_required_command_may_be_any_shell() {
    for command in [
        "cd src && test -f rows.py",
        "sh check.sh && date >stamp",
        "cat src/rows.py | grep -q TOTAL",
        "! grep TODO src/rows.py",
        "[ -f check.sh ]",
        "A=1 sh check.sh",
        "true; sh check.sh",
        "sh check.sh | sort && date >stamp",
        "(cd $PWD/src && test -f rows.py)",
    ] {
        let project = project(&task("A", &format!("- **Evidence:** run: `{command}`")));
        let agent = Agent::new(&project);
        agent.bash("sh check.sh").passes();
        agent.tick("A").refused_with(command);
        agent.bash(command).passes();
        assert_eq!(agent.tick("A").refusal, None, "{command}");
    }
}

#[test]
fn the_host_reports_the_folder_that_a_command_ended_in() {
    let project = project(&task("A", ""));
    let agent = Agent::new(&project);
    let mut call =
        json!({"tool_name": "Bash", "tool_input": {"command": "cd tests && cat test_rows.py"}});
    agent.send("PreToolUse", call.clone()).passes();
    call["cwd"] = json!(project.root.join("tests"));
    call["tool_response"] = json!({"stdout": project.read(TEST)});
    agent.send("PostToolUse", call).passes();
    agent.tick("A").passes();
}

#[test]
fn a_runner_must_have_run_a_test() {
    let project = project(&task("A", "- **Verification:** `pytest` passes"));
    project.stand_in("pytest", "echo \"$2\"");
    let agent = Agent::new(&project);
    agent.bash("pytest -k '2 skipped'").passes();
    agent.tick("A").refused_with("ran no test");
    agent.bash("pytest -q && echo 3 passed").passes();
    agent.tick("A").refused_with("no count");
    agent.bash("pytest -k '3 passed'").passes();
    agent.tick("A").passes();
}

#[test]
fn strict_mode_takes_a_verification_command_but_no_read() {
    for verification in ["`sh check.sh` exits 0", "Run sh check.sh."] {
        let project = project(&task("A", &format!("- **Verification:** {verification}")));
        project.write(".gainsay.toml", "\u{feff}[gate]\r\nrequire = \"run\"\r\n");
        let agent = Agent::new(&project);
        agent.read("check.sh");
        agent.tick("A").refused_with("reads do not count");
        agent.bash("sh check.sh").passes();
        agent.tick("A").passes();
    }
}

#[test]
fn a_read_must_have_shown_some_of_the_file() {
    let project = project(&task("A", ""));
    project.write("tests/__init__.py", "");
    let agent = Agent::new(&project);
    agent.read("tests/__init__.py");
    for command in [
        "cat F >/dev/null; echo ok",
        "head -n 0 F; echo ok",
        "cat F | wc -l",
        "false && cat F; echo ok",
        "echo cat F",
        "sed -n 99p F",
        "cat F; false",
        "ls F",
        "f=src/rows.py; cat $f; ls F",
        "sed -n '1,$p' src/rows.py; grep def F",
        "f=src/rows.py; cat $f; grep def F",
    ] {
        agent.bash(&command.replace('F', TEST)).passes();
        assert!(agent.tick("A").refusal.is_some(), "{command}");
    }
    for command in [
        "cat -n F",
        "tail -1 <F",
        "cat tests/*.py | head -1",
        "head -c 8 F",
        "cp F copy.txt; sed -n '1,$p' F",
        "f='F'; cat \"${f}\"",
        "sed --silent 1p \"$PWD/F\"",
        "for f in tests/*.py; do cat \"$f\"; done",
    ] {
        agent.bash(&command.replace('F', TEST)).passes();
        assert_eq!(agent.tick("A").refusal, None, "{command}");
        agent.edit(PLAN, "[x]", "[ ]").passes();
    }
}

#[test]
fn rust_source_counts_when_its_tests_were_shown() {
    let project = project(&task("A", ""));
    project.write("src/lib.rs", "fn a() {}\n#[test]\nfn b() {}\n");
    let agent = Agent::new(&project);
    agent.bash("head -1 src/lib.rs").passes();
    agent.tick("A").refused_with("src/lib.rs");
    agent.read("src/lib.rs");
    agent.tick("A").passes();
}

#[test]
fn only_a_tick_that_lands_spends_and_it_spends_all_that_would_do() {
    let project = project(&(task("A", "") + &task("B", "")));
    project.write("tests/test_more.py", "assert True\n");
    let agent = Agent::new(&project);
    agent.read(TEST);
    agent.read("tests/test_more.py");
    let tick =
        json!({"file_path": project.root.join(PLAN), "old_string": "[ ] A", "new_string": "[x] A"});
    agent
        .call("Edit", &tick, || Err("the user said no".into()))
        .passes();
    agent
        .send("SessionStart", json!({"source": "compact"}))
        .passes();
    agent.tick("A").passes();
    agent.tick("B").refused_with("an earlier tick spent that");
}

#[test]
fn items_share_evidence_until_the_project_changes_by_any_means() {
    let project = project(&format!("- [ ] a\n- [ ] b\n- [ ] c\n\n{}", task("D", "")));
    let agent = Agent::new(&project);
    agent.read(TEST);
    agent.tick("a").passes();
    agent.tick("D").refused_with("spent");
    agent.bash("git commit -qam a").passes();
    agent.write(".harness/progress.md", "a is done\n").passes();
    agent.tick("b").passes();
    agent.bash("sleep 0.02; echo >>src/rows.py").passes();
    agent.tick("c").refused_with("spent");
}

#[test]
fn removing_a_file_ends_a_row_of_items() {
    for command in ["rm check.sh", "git rm -q src/rows.py", "rm untracked"] {
        let project = project("- [ ] a\n- [ ] b\n");
        project.write("untracked", "");
        let agent = Agent::new(&project);
        agent.read(TEST);
        agent.tick("a").passes();
        agent.bash(&format!("sleep 0.02; {command}")).passes();
        assert!(agent.tick("b").refusal.is_some(), "{command}");
    }
}

#[test]
fn a_run_in_a_subshell_s_other_folder_is_not_a_run_in_the_root() {
    let project = project(&task("A", RUN));
    project.write("src/check.sh", "true\n");
    project.write("../broken", "");
    let agent = Agent::new(&project);
    agent.bash("(cd \"$PWD/src\" && sh check.sh)").passes();
    assert!(agent.tick("A").refusal.is_some());
}

#[test]
fn a_pass_in_a_nested_repository_goes_stale_when_it_changes() {
    let project = project(&task("A", "- **Evidence:** run: `cd web && sh check.sh`"));
    project.write("web/check.sh", "true\n");
    project.write("web/rows.py", "TOTAL = 0\n");
    project.git(&["init", "-q", "web"]);
    let agent = Agent::new(&project);
    agent.bash("cd web && sh check.sh").passes();
    agent.edit("web/rows.py", "0", "100").passes();
    assert!(agent.tick("A").refusal.is_some(), "web/rows.py changed");
}

#[test]
fn a_change_between_two_required_commands_makes_the_first_stale() {
    let project = project(&task(
        "A",
        "- **Evidence:** run: `sh check.sh && grep -q TOTAL src/rows.py`",
    ));
    let agent = Agent::new(&project);
    agent
        .bash("sh check.sh && sed -i.bak s/0/100/ src/rows.py && grep -q TOTAL src/rows.py")
        .passes();
    assert!(
        agent.tick("A").refusal.is_some(),
        "src/rows.py changed after check.sh passed"
    );
}

#[test]
fn other_output_does_not_pass_for_the_file() {
    let project = project(&task("A", ""));
    project.write("src/rows.py", "import os\nTOTAL = 0\n");
    project.write(TEST, "import os\nassert total() == 1\n");
    for (command, counts) in [
        ("cat F | grep -c assert", false),
        ("cat src/rows.py; cat F | wc -l", false),
        ("head -1 src/rows.py F", true),
        ("head -1 F; cat F | wc -l", true),
    ] {
        project.write(PLAN, task("A", ""));
        let agent = Agent::new(&project);
        agent.tracker("reset");
        agent.bash(&command.replace('F', TEST)).passes();
        assert_eq!(agent.tick("A").refusal.is_none(), counts, "{command}");
    }
}

#[test]
fn a_repeated_read_shows_the_lines_that_it_asks_for() {
    let project = project(&task("A", ""));
    project.write("src/lib.rs", "fn a() {}\n#[test]\nfn b() {}\n");
    let agent = Agent::new(&project);
    let path = project.root.join("src/lib.rs");
    for (offset, counts) in [(1, false), (3, false), (2, true)] {
        let input = json!({"file_path": path, "offset": offset, "limit": 1});
        let unchanged = json!({"type": "file_unchanged", "file": {"filePath": path}});
        agent.call("Read", &input, || Ok(unchanged)).passes();
        assert_eq!(agent.tick("A").refusal.is_none(), counts, "{offset}");
    }
}

#[test]
fn a_star_crosses_folders_only_if_it_names_no_file_otherwise() {
    let project = project(&task("A", "- **Evidence:** tests/*.py"));
    project.write("tests/unit/test_a.py", "assert True\n");
    let agent = Agent::new(&project);
    agent.read("tests/unit/test_a.py");
    agent.tick("A").refused_with("`**/` crosses folders");
    std::fs::remove_file(project.root.join(TEST)).unwrap();
    agent.tick("A").passes();
}
