//! Telling the agent, in the real Claude Code against a scripted API.

use crate::common::assert_contains;
use crate::host::{Host, Reply, in_order, isolated};
use crate::pager::{self, TRUE_FINDING};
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
