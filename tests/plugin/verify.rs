//! A task whose evidence is `gainsay verify` waits for a review with no proven bug left.

use crate::common::{Project, assert_contains};
use crate::coordinator::coordinate;
use crate::host::{Host, Reply, in_order, isolated};
use crate::pager::{ALL_CLEAR, BROKEN, GOOD, TEST, TRUE_FINDING};

const PLAN: &str = ".harness/PLAN.md";
const TASK: &str = "- [ ] Page faster\n  - **Evidence:** run: `gainsay verify`\n";

#[test]
fn the_tick_waits_until_the_bug_is_fixed_and_the_fix_is_reviewed() {
    isolated(|| {
        let project = Project::with(&[("src/pager.py", GOOD), (PLAN, TASK)]);
        let host = Host::installed(&project)
            .permission_mode("acceptEdits")
            .allow("Bash(gainsay verify:*)");
        let review =
            |answer: &str| host.run("/gainsay:code-review", coordinate(|_| Reply::text(answer)));
        // Returns what `verify` said, and whether the task is then ticked.
        let try_to_tick = || {
            let tick = Reply::edit(&project.root.join(PLAN), "[ ]", "[x]");
            let script = in_order([Reply::bash("gainsay verify"), tick]);
            let said = host.run("Finish the plan", script).results()[0].clone();
            (said, project.read(PLAN).contains("[x]"))
        };

        project.write("src/pager.py", BROKEN);
        let report = review(&format!("{TRUE_FINDING}{TEST}")).text;
        assert_contains(&report, "proof: introduced");
        let (said, ticked) = try_to_tick();
        assert!(said.text.starts_with("Exit code 4") && !ticked, "{said:?}");

        project.write("src/pager.py", BROKEN.replace("+ 1", "+ 0"));
        let (said, ticked) = try_to_tick();
        assert!(said.text.starts_with("Exit code 3") && !ticked, "{said:?}");

        assert_contains(&review(ALL_CLEAR).text, "Fixed");
        let (said, ticked) = try_to_tick();
        assert!(!said.is_error && ticked, "{said:?}");
    });
}
