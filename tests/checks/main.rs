//! The checks that need no model, through the built binary on real repositories.

#[path = "../common/mod.rs"]
mod common;

mod callers;
mod hollow;
mod jobs;
mod removed;
mod reverts;
mod secrets;
mod toolchains;
mod untested;

use common::Project;
use serde_json::Value;

/// The report of `gainsay review` with no model.
#[track_caller]
fn review(project: &Project) -> Value {
    project
        .gainsay(&["review", "--format", "json"])
        .expect_code(0)
        .json()
}

/// Each finding's `path:line`.
fn places(report: &Value) -> Vec<String> {
    let place =
        |finding: &Value| format!("{}:{}", finding["path"].as_str().unwrap(), finding["line"]);
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect()
}

/// Replaces `old`, which must be there, in a file of the project.
#[track_caller]
fn replace(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    common::assert_contains(&text, old);
    project.write(path, text.replacen(old, new, 1));
}
