//! The example workflow's review step, run as GitHub would run it.

use std::fs;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::host::{Host, Reply, isolated};
use crate::pages::in_source;

fn review_step() -> String {
    let workflow = fs::read_to_string(in_source("docs/examples/review.yml")).unwrap();
    let (_, step) = workflow.split_once("- name: Review\n").unwrap();
    let (_, script) = step.split_once("run: |\n").unwrap();
    script.split("\n      - ").next().unwrap().to_owned()
}

fn pull_request() -> Project {
    let project = Project::with(&[("pager.py", "size = 1\n")]);
    project.write("pager.py", "size = 0\n");
    project.commit("Shrink pages");
    project
}

fn runner<'a>(project: &'a Project, range: &str) -> Host<'a> {
    Host::without_plugin(project)
        .env("RANGE", range)
        .env("FORMAT", "text")
        .env("RUNNER_TEMP", &project.outer)
}

#[test]
fn a_finding_reaches_the_log_and_fails_nothing() {
    isolated(|| {
        let project = pull_request();
        let answer = "DEFECT: pager.py:1\nQuote: size = 0\nExpected: a page holds items\n\
                      Actual: every page is empty\nReproducer: import pager; pager.size is 0";
        let args = ["-ec", &review_step()];
        let host = runner(&project, "HEAD~...HEAD");
        let (ran, _) = host.exec_with_model("bash", &args, |_| Reply::text(answer));
        let log = ran.expect_code(0).stdout;
        assert!(log.starts_with("::stop-commands::"), "{log}");
        assert_contains(&log, "every page is empty");
        assert_lacks(&log, "::warning::");
        assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
    });
}

#[test]
fn with_no_key_it_runs_the_checks_alone_and_a_failure_is_a_warning() {
    isolated(|| {
        let project = pull_request();
        let log = |range| {
            let ran = runner(&project, range).exec("bash", &["-ec", &review_step()]);
            ran.expect_code(0).stdout
        };
        let checks_only = log("HEAD~...HEAD");
        assert_contains(&checks_only.to_lowercase(), "no model");
        assert_lacks(&checks_only, "::warning::");
        assert_contains(&log("gone...HEAD"), "::warning::");
    });
}
