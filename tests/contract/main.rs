//! The answer contract on real repositories, through `gainsay check`.

#[path = "../common/mod.rs"]
mod common;

mod citations;
mod coverage;
mod large;

use common::Project;
use serde_json::Value;

const PAGER: &str = "\
def page(items, start, size):
    if size <= 0:
        raise ValueError(size)
    return items[start:start + size]
";

/// Uncommitted work that deletes the guard of `src/pager.py` and breaks its slice.
fn broken_pager() -> Project {
    let project = Project::with(&[
        ("src/pager.py", PAGER),
        ("src/app.py", "show(page(rows, 0, 0))\n"),
    ]);
    project.write(
        "src/pager.py",
        "def page(items, start, size):\n    return items[start:start + size + 1]\n",
    );
    project
}

/// The report on an answer, whose exit code must agree with its outcome.
#[track_caller]
fn check(project: &Project, answer: &str) -> Value {
    let ran = project.gainsay_reading(&["check", "--format", "json"], answer);
    let report = ran.json();
    ran.expect_code(if report["outcome"] == "incomplete" {
        3
    } else {
        0
    });
    report
}

fn finding(location: &str, quote: &str) -> String {
    format!("DEFECT: {location}\nQuote: {quote}\nExpected: right\nActual: wrong at {location}\n\n")
}

/// Each finding as `path:line side`, sorted.
fn places(report: &Value) -> Vec<String> {
    let place = |f: &Value| {
        format!(
            "{}:{} {}",
            f["path"].as_str().unwrap(),
            f["line"],
            f["side"].as_str().unwrap()
        )
    };
    let mut places: Vec<String> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect();
    places.sort();
    places
}

fn reasons(report: &Value) -> Vec<&str> {
    let dropped = report["dropped"].as_array().unwrap().iter();
    dropped
        .map(|dropped| dropped["reason"].as_str().unwrap())
        .collect()
}
