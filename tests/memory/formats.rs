//! Files as each released format wrote them still open whole. Never edit one; add the next.

use serde_json::Value;

use crate::common::{Project, assert_contains, write};
use crate::pager::{self, ALL_CLEAR, TRUE_FINDING};
use crate::support::{check, each, listed, review};

const DEEP_REPORT: &str = include_str!("formats/deep-report-1.json");
const DEEP_DISMISSALS: &str = include_str!("formats/deep-dismissals-1.json");

/// Puts the files in the project's archive, and checks that the report is shown as it was stored.
fn store(project: &Project, report: &str, dismissals: &str) {
    let root = project.root.to_str().unwrap();
    let name = root.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let reviews = project
        .home
        .join(format!(".claude/projects/{name}/reviews"));
    let mut stored: Value = serde_json::from_str(report).unwrap();
    write(
        &reviews.join(format!("{}.json", stored["run"].as_str().unwrap())),
        report,
    );
    write(&reviews.join("dismissals.json"), dismissals);

    stored.as_object_mut().unwrap().remove("format");
    let shown = project
        .gainsay(&["show", "--format", "json"])
        .expect_code(0);
    assert_eq!(shown.json(), stored);
}

#[test]
fn a_report_and_a_dismissal_of_format_1_open_whole() {
    let project = pager::project();
    let dismissals = include_str!("formats/dismissals-1.json");
    store(&project, include_str!("formats/report-1.json"), dismissals);
    assert_eq!(
        each(&check(&project, TRUE_FINDING)["dropped"], "reason"),
        ["dismissed"]
    );
}

#[test]
fn a_deep_report_of_format_1_opens_whole_and_its_proof_is_replayed() {
    let project = pager::project();
    // Whatever the clock says, the stored review came first.
    let started = serde_json::from_str::<Value>(DEEP_REPORT).unwrap()["started"].to_string();
    let report = DEEP_REPORT.replace(&started, "\"2020-01-01T00:00:00Z\"");
    store(&project, &report, DEEP_DISMISSALS);
    assert_eq!(each(&listed(&project), "reason"), ["a lookahead entry"]);
    for format in ["text", "markdown", "html", "sarif", "host"] {
        let shown = project
            .gainsay(&["show", "--format", format])
            .expect_code(0);
        assert_contains(&shown.stdout, "P1");
        assert_contains(&shown.stdout, "a window is too long");
    }
    project.gainsay(&["verify"]).expect_code(4);
    let rerun = review(&project, ALL_CLEAR, "exit 1");
    assert_eq!(each(&rerun["findings"], "status"), ["still-open"]);
}
