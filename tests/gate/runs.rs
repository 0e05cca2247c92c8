//! Runs of real test runners: what a red one holds up, and what a summary vouches for.

use serde_json::json;

use crate::agent::*;
use crate::common::{self, Project, assert_contains, assert_lacks};

const SUITE: &str = "python3 -B -m unittest discover -s tests";

fn unit_test(total: u32) -> String {
    format!(
        "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): self.assertEqual({total}, 1)\n"
    )
}

fn with_red_test(plan: &str) -> Project {
    let project = project(plan);
    project.write(TEST, unit_test(2));
    project.write("test_other.py", unit_test(1));
    project
}

#[test]
fn no_read_pays_while_the_tests_are_red() {
    for run in [SUITE.to_owned(), format!("{SUITE} 2>&1 | tail -3")] {
        let project = with_red_test("- [ ] a, in docs/a.md\n- [ ] b\n");
        let agent = Agent::new(&project);
        agent.bash("python3 -B -m unittest test_other").passes();
        agent.bash(&run).passes();
        agent.read(TEST);
        agent.write("docs/a.md", "Steps\n").passes();
        let refusal = agent.tick("a").refused_with(SUITE);
        assert_lacks(&refusal, "a read of");
        agent.write(TEST, &unit_test(1)).passes();
        agent.tick("a").refused_with("failed");
        agent.bash(&run).passes();
        agent.tick("a").passes();
    }
}

#[test]
fn other_tests_do_not_outweigh_the_task_s_own() {
    let own = "python3 -B -m unittest tests.test_rows";
    let project = with_red_test(&task("A", &format!("- **Verification:** `{own}` passes")));
    let agent = Agent::new(&project);
    agent.bash(own).passes();
    agent.bash("python3 -B -m unittest test_other").passes();
    agent.read(TEST);
    agent.tick("A").refused_with(own);
    agent.write(TEST, &unit_test(1)).passes();
    agent.bash(SUITE).passes();
    agent.tick("A").passes();
}

#[test]
fn a_failure_pays_for_a_task_that_asks_for_one_and_spares_an_evidence_line() {
    let plan = "- [ ] Fix the failing test\n- [ ] Write a failing test\n- [ ] Read\n  - **Evidence:** src/rows.py\n\n\
                ## Tests first\nThese tests must fail before any code is written.\n- [ ] T1 Contract test\n";
    let project = with_red_test(plan);
    let agent = Agent::new(&project);
    agent.bash(SUITE).passes();
    agent.tick("Fix").refused_with("failed");
    agent.tick("Write").passes();
    agent.tick("T1").passes();
    agent.read("src/rows.py");
    agent.tick("Read").passes();
    assert_contains(&agent.tracker("status"), "on a failing run of `python3");
}

#[test]
fn a_missing_runner_or_an_empty_search_is_not_red() {
    let project = project(&task(
        "A",
        "- **Verification:** `grep -r TODO src` finds nothing",
    ));
    let agent = Agent::new(&project);
    agent.bash("nose2").passes();
    let nothing = json!({"returnCodeInterpretation": "No matches found"});
    let search = json!({"command": "grep -r TODO src"});
    agent.call("Bash", &search, || Ok(nothing)).passes();
    agent.read(TEST);
    agent.tick("A").passes();
}

#[test]
fn a_summary_pays_through_a_launcher_until_a_file_changes() {
    let project = project(&(task("A", "- **Evidence:** run: `sh ci`") + &task("B", "")));
    project.write(TEST, unit_test(1));
    project.write("ci", SUITE);
    project.stand_in("eslint", "");
    let agent = Agent::new(&project);
    agent.bash("sh ci 2>&1 | head -9").passes();
    agent.tick("A").refused_with("hidden by a pipe");
    agent.bash("sh ci 2>&1 | tail -3").passes();
    agent.edit("src/rows.py", "0", "1").passes();
    agent.tick("A").refused_with("src/rows.py has changed");
    agent.bash("sh ci >../log 2>&1; tail -3 ../log").passes();
    agent.tick("A").passes();
    agent.bash("sh check.sh; cat ../log").passes();
    agent.tick("B").refused_with("spent");
    let all_in_one = format!("echo >>src/rows.py; sh ci 2>&1 | tail -3; eslint .; {SED_TICK}");
    agent.bash(&all_in_one).passes();
}

#[test]
fn tests_of_another_project_neither_pay_nor_hold_up() {
    let project = project(&task("A", ""));
    let agent = Agent::new(&project);
    let run = "python3 -B -m unittest discover -s ../other";
    common::write(&project.outer.join("other/test_a.py"), unit_test(1));
    agent.bash(run).passes();
    agent.tick("A").refused_with("this project's own tests");
    common::write(&project.outer.join("other/test_a.py"), unit_test(2));
    agent.bash(run).passes();
    agent.read(TEST);
    agent.tick("A").passes();
}

#[test]
fn node_s_empty_test_file_is_no_test() {
    let project = project(&task("A", ""));
    project.write("test/a.test.js", "// to do\n");
    let agent = Agent::new(&project);
    agent.bash("node --test test/a.test.js").passes();
    agent.tick("A").refused_with("ran no test");
    project.write("test/a.test.js", "require('node:test')('a', () => {});\n");
    agent.bash("node --test test/a.test.js | tail -9").passes();
    agent.tick("A").passes();
}

#[test]
fn gradle_s_up_to_date_gets_advice_that_works() {
    let project = project(&task("A", ""));
    project.stand_in(
        "gradle",
        "case $2 in --rerun-tasks) echo '> Task :test';; *) echo '> Task :test UP-TO-DATE';; esac\necho BUILD SUCCESSFUL",
    );
    let agent = Agent::new(&project);
    for task in ["test", "build"] {
        agent.bash(&format!("gradle {task}")).passes();
        agent.tick("A").refused_with("`--rerun-tasks`");
    }
    agent.bash("gradle build --rerun-tasks").passes();
    agent.tick("A").passes();
}

#[test]
fn the_project_s_own_checks_count_as_its_tests() {
    let project = project(&(task("A", "") + &task("B", "")));
    let settings = "[gate]\ncommands = ['sh check.sh', 'cd src && ls']\n";
    project.write(".gainsay.toml", settings);
    let agent = Agent::new(&project);
    agent.tick("A").refused_with("`sh check.sh`");
    agent.bash("cd src && ls").passes();
    agent.tick("A").passes();
    project.write("../broken", "");
    agent.bash("sh check.sh --quick").passes();
    agent.read(TEST);
    agent.tick("B").refused_with("failed");
    std::fs::remove_file(project.outer.join("broken")).unwrap();
    agent.bash("sh check.sh --quick").passes();
    agent.tick("B").passes();
}

#[test]
fn a_command_that_another_hook_wraps_is_still_that_command() {
    let project = project(&(task("A", "- **Evidence:** run: `sh check.sh`") + &task("B", "")));
    let agent = Agent::new(&project);
    let wrapped = |asked: &str, ran: &str| {
        let call = |line| json!({"tool_name": "Bash", "tool_use_id": "a", "tool_input": {"command": line}});
        agent.send("PreToolUse", call(asked)).passes();
        let mut after = call(ran);
        after["tool_response"] = agent.perform("Bash", &json!({"command": asked})).unwrap();
        agent.send("PostToolUse", after)
    };
    wrapped("sh check.sh", "rtk sh check.sh").passes();
    agent.tick("A").passes();
    wrapped(SED_TICK, &format!("rtk {SED_TICK}")).refused_with("without evidence");
}
