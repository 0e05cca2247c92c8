//! Files as each released format wrote them still open whole. Never edit one; add the next.

use serde_json::Value;

use crate::common::write;
use crate::pager::{self, TRUE_FINDING};

#[test]
fn a_report_and_a_dismissal_of_format_1_open_whole() {
    let project = pager::project();
    let name = project
        .root
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let reviews = project
        .home
        .join(format!(".claude/projects/{name}/reviews"));
    let report = include_str!("formats/report-1.json");
    let stored: Value = serde_json::from_str(report).unwrap();
    write(
        &reviews.join(format!("{}.json", stored["run"].as_str().unwrap())),
        report,
    );
    write(
        &reviews.join("dismissals.json"),
        include_str!("formats/dismissals-1.json"),
    );

    let shown = project
        .gainsay(&["show", "--format", "json"])
        .expect_code(0)
        .json();
    for (key, value) in stored
        .as_object()
        .unwrap()
        .iter()
        .filter(|(key, _)| *key != "format")
    {
        assert_eq!(&shown[key], value, "{key}");
    }
    let checked = project
        .gainsay_reading(&["check", "--format", "json"], TRUE_FINDING)
        .json();
    assert_eq!(checked["dropped"][0]["reason"], "dismissed");
}
