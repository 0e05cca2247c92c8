//! The promises of the host harness that other tests lean on.

use crate::common::{Project, assert_contains};
use crate::host::{Host, Reply, in_order, isolated, netns};

#[test]
fn a_sub_agent_is_told_apart_from_the_main_loop() {
    isolated(|| {
        let project = Project::with(&[("a.txt", "hello")]);
        let session = Host::without_plugin(&project).run("Delegate", |request| {
            match (request.is_main(), request.turn) {
                (true, 0) => Reply::agent("general-purpose", "Read the file"),
                (false, 0) => Reply::read(&project.root.join("a.txt")),
                _ => Reply::text(request.result()),
            }
        });
        assert_contains(&session.text, "hello");
        assert_contains(&session.requests_from("other")[0].prompt, "Read the file");
    });
}

#[test]
fn a_call_that_needs_a_prompt_is_a_denial() {
    isolated(|| {
        let project = Project::empty();
        let session = Host::new(&project).run("Go", in_order([Reply::bash("touch made")]));
        assert_eq!(session.denials.len(), 1);
        assert!(!project.root.join("made").exists());
    });
}

#[test]
fn the_sandbox_confines_writes_to_the_project() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::new(&project).sandboxed().allow("Bash");
        host.run("Go", in_order([Reply::bash("touch in ~/out")]));
        assert!(project.root.join("in").exists());
        assert_eq!(project.home.join("out").exists(), !host.has_sandbox());
    });
}

#[test]
fn an_isolated_test_has_no_route_out() {
    isolated(|| {
        if netns::is_isolated() {
            let routes = std::fs::read_to_string("/proc/net/route").unwrap();
            assert_eq!(routes.lines().skip(1).count(), 0, "{routes}");
        }
    });
}
