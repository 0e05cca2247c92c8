//! The gate inside the real Claude Code.

use crate::agent::{PLAN, SED_TICK, TEST, project, task};
use crate::common::assert_contains;
use crate::host::{Host, Reply, in_order, isolated};

#[test]
fn a_tick_is_refused_until_the_evidence_is_read() {
    isolated(|| {
        let project = project(&task("1. Parse", ""));
        let tick = || Reply::edit(&project.root.join(PLAN), "[ ]", "[x]");
        let script = [tick(), Reply::read(&project.root.join(TEST)), tick()];
        let host = Host::installed(&project).permission_mode("acceptEdits");
        let session = host.run("Finish the plan", in_order(script));
        assert_contains(&session.results()[0].text, "no evidence for \"1. Parse\"");
        assert_eq!(session.denials.len(), 1);
        assert_contains(&project.read(PLAN), "[x]");
    });
}

#[test]
fn a_run_is_evidence_and_a_sed_tick_is_reported_twice() {
    isolated(|| {
        let project =
            project(&(task("A", "- **Evidence:** run: `cd tests && ls`") + &task("B", "")));
        let script = [
            Reply::bash("cd tests && ls"),
            Reply::edit(&project.root.join(PLAN), "[ ] A", "[x] A"),
            Reply::bash(&format!("cd .. && {SED_TICK} && false")),
        ];
        let host = Host::new(&project)
            .permission_mode("acceptEdits")
            .allow("Bash");
        let session = host.run("Finish the plan", in_order(script));
        assert_eq!(session.denials.len(), 0);
        let heard: Vec<String> = session
            .requests
            .iter()
            .map(|request| request.everything())
            .collect();
        assert_eq!(
            heard.len(),
            5,
            "one more turn for the reminder, and no loop"
        );
        assert_contains(&heard[3], "That command ticked a task without evidence");
        assert_contains(&heard[4], "Still ticked without evidence");
    });
}
