//! `status`, `reset` and expiry.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::agent::*;
use crate::common::assert_contains;

#[test]
fn status_shows_what_each_tick_rested_on() {
    let tasks = [
        task("1. Old", "").replace("[ ]", "[x]"),
        task("2. Read", ""),
        task("3. Run", "- **Evidence:** run: `sh check.sh`"),
        task("4. Docs", "- **Evidence:** none — wording only"),
        task("5. Sly", "- **Evidence:** proof/*.log"),
        task("6. Open \u{1b}[2J", ""),
    ];
    let project = project(&tasks.concat());
    let agent = Agent::new(&project);
    agent.read(TEST);
    agent.tick("2.").passes();
    agent.bash("sh check.sh").passes();
    agent.tick("3.").passes();
    let later = Agent::in_session(&project, "two");
    later.tick("4.");
    later
        .bash(r"sed -i.bak 's/\[ \] 5/[x] 5/' .harness/PLAN.md")
        .refused_with("5. Sly");
    later.read("src/rows.py");
    insta::assert_snapshot!(agent.tracker("status"), @r"
    .harness/PLAN.md: 5 of 6 tasks done
      [x] 1. Old
          needs: a read of a test file, or a passing run of the tests
          ticked with no record: by hand, or in a session not on record here
      [x] 2. Read
          needs: a read of a test file, or a passing run of the tests
          ticked on a read of tests/test_rows.py
      [x] 3. Run
          needs: a passing run of `sh check.sh` from the project's root, with no file changed since
          ticked on a passing run of `sh check.sh`
      [x] 4. Docs
          needs: nothing; it opts out: wording only
          ticked on an opt-out: wording only
      [x] 5. Sly
          needs: a read of proof/*.log
          ticked WITHOUT EVIDENCE, by a shell command
      [ ] 6. Open \u{1b}[2J
          needs: a read of a test file, or a passing run of the tests

    Session two has 1 record unspent
      read src/rows.py
    ");
}

#[test]
fn reset_clears_the_evidence_and_keeps_the_history() {
    let project = project("- [ ] a\n");
    let agent = Agent::new(&project);
    agent.bash(SED_TICK).refused_with("without evidence");
    agent.read(TEST);
    assert_eq!(
        agent.tracker("reset"),
        "Cleared the evidence of 1 session.\n"
    );
    agent
        .write(PLAN, "- [x] a\n- [x] b\n")
        .refused_with("\"b\"");
    assert_contains(&agent.tracker("status"), "WITHOUT EVIDENCE");
}

#[test]
fn a_session_s_start_removes_old_ledgers_only() {
    let project = project("");
    let [old, recent, new] =
        ["old", "recent", "../new"].map(|name| Agent::in_session(&project, name));
    for (agent, days) in [(&old, 15), (&recent, 13)] {
        agent.read(TEST);
        let then = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60);
        File::open(agent.ledger())
            .unwrap()
            .set_modified(then)
            .unwrap();
    }
    new.send("SessionStart", json!({})).passes();
    new.read(TEST);
    assert_eq!(
        [&old, &recent, &new].map(|agent| agent.ledger().exists()),
        [false, true, false]
    );
}

#[test]
fn a_turn_ends_with_what_its_ticks_rest_on() {
    let items: String = (1..=5).map(|n| format!("- [ ] part {n}\n")).collect();
    let run = task("A", "- **Evidence:** run: `sh check.sh`");
    let project = project(&(items + &run + &task("B", "- **Evidence:** none — wording")));
    let agent = Agent::new(&project);
    agent.stop(false).passes();
    agent.bash(&format!("head -1 {TEST}")).passes();
    for n in 1..=5 {
        agent.tick(&format!("part {n}")).passes();
    }
    agent.edit(PLAN, "[x] part 5", "[ ] part 5").passes();
    agent.bash("sh check.sh").passes();
    agent.tick("A").passes();
    agent.tick("B");
    let said: serde_json::Value = serde_json::from_str(&agent.stop(false).printed).unwrap();
    insta::assert_snapshot!(said["systemMessage"].as_str().unwrap(), @r"
    gainsay: 6 tasks ticked: 1 on a passing run, 4 on reads alone, 1 on an opt-out.
    4 of them share one read of tests/test_rows.py.
    `evidence-tracker status` shows each.
    ");
    agent.stop(false).passes();

    agent.read(TEST);
    agent.tick("part 5").passes();
    agent.bash("mv .harness/PLAN.md done.md").passes();
    assert_contains(
        &agent.stop(false).printed,
        "1 task ticked: 1 on reads alone.",
    );
}

#[test]
fn a_ledger_from_the_first_release_opens_whole() {
    let project = project(&task("A", ""));
    let agent = Agent::new(&project);
    let (root, later) = (&project.root, i64::MAX);
    let run = json!({"id": "a", "env": [], "shown": "pytest", "dir": root, "outcome": "passed",
        "tests": "some", "ended": later, "reach": 0, "moment": {"at": later, "listing": null}});
    let header = json!({"format": 1, "project": root});
    crate::common::write(
        &agent.ledger(),
        format!("{header}\n{}\n\"reminded\"\n", json!({"run": run})),
    );
    agent.tick("A").passes();
    assert_contains(&agent.tracker("status"), "on a passing run of `pytest`");
}
