//! Telling the agent, in the real Claude Code against a scripted API.

use crate::common::assert_contains;
use crate::host::{Host, Reply, in_order, isolated};
use crate::pager::{self, BROKEN, TRUE_FINDING};
use crate::support::*;

#[test]
fn the_command_needs_no_permission_and_works_in_the_sandbox() {
    isolated(|| {
        let project = pager::project();
        let id = first_id(&check(&project, TRUE_FINDING));
        let dismiss = format!("gainsay dismiss {id} --wont-fix --reason 'it’s a lookahead'");
        for host in [Host::new(&project).sandboxed(), Host::new(&project)] {
            let script = in_order([Reply::bash("gainsay show"), Reply::bash(&dismiss)]);
            let session = host.run("/gainsay:dismiss the pager one, it's a lookahead", script);
            assert!(session.denials.is_empty(), "{:?}", session.denials);
            assert_contains(&session.results()[0].text, &id);
            assert_contains(&session.results()[1].text, "Dismissed");
            let stored = std::fs::read_to_string(archive(&project).join("dismissals.json"));
            assert_contains(&stored.unwrap(), "it’s a lookahead");
        }
        assert_hidden(&check(&project, TRUE_FINDING));
    });
}

#[test]
fn where_the_sandbox_can_write_nowhere_a_hook_stores_what_the_rules_allow() {
    isolated(|| {
        let mut project = pager::project();
        project.git(&["worktree", "add", "-q", "../linked"]);
        project.root = project.outer.join("linked/src");
        project.write("pager.py", BROKEN);
        let id = first_id(&check(&project, TRUE_FINDING));
        let tell = |host: Host, prompt, flag| {
            let script = in_order([Reply::bash(&format!("gainsay dismiss {id} {flag}"))]);
            host.sandboxed().run(prompt, script)
        };

        let typed = tell(Host::new(&project), "/gainsay:dismiss it", "--not-real");
        let told = &typed.requests[1].latest;
        assert_contains(told, "Dismissed, until");
        let by_hook = told.contains("hook has now stored it");
        assert_eq!(by_hook, Host::new(&project).has_sandbox());
        assert_hidden(&check(&project, TRUE_FINDING));

        let rule = "Bash(gainsay dismiss:*)";
        let denying = Host::new(&project).arg("--disallowedTools").arg(rule);
        assert_eq!(tell(denying, "Undo that", "--undo").denials.len(), 1);
        assert_hidden(&check(&project, TRUE_FINDING));

        tell(Host::new(&project).allow(rule), "Undo that", "--undo");
        assert_shown(&check(&project, TRUE_FINDING));
    });
}
