//! `gainsay dismiss`: making, listing and undoing dismissals.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::common::{assert_contains, assert_lacks};
use crate::pager::{self, BROKEN, TRUE_FINDING};
use crate::support::*;

#[test]
fn it_stays_dismissed_under_a_new_summary_and_category_while_another_bug_shows() {
    let (project, id) = dismissed_pager();
    project.write("src/pager.py", "import os\n".repeat(10) + BROKEN);
    let refiled = TRUE_FINDING.replace("DEFECT", "VULNERABILITY").replace(
        "a page holds one item too many",
        "off by one\nCategory: boundaries",
    );
    let report = check(&project, &format!("{refiled}\n{OTHER_BUG}"));
    assert_eq!(
        each(&report["findings"], "summary"),
        ["a negative start wraps around"]
    );
    assert_eq!(each(&report["dropped"], "reason"), ["dismissed"]);
    assert_eq!(report["dropped"][0]["detail"], "not-real: a lookahead item");
    assert_contains(
        &report["not_covered"].to_string(),
        &format!("gainsay dismiss {id} --undo"),
    );
}

#[test]
fn they_are_listed_changed_and_undone() {
    let (project, id) = dismissed_pager();
    let typed = format!("[{}]", id[..6].to_uppercase());
    project
        .gainsay(&[
            "dismiss",
            &typed,
            "--wont-fix",
            "--reason",
            "-\x1b[31m\nlater",
        ])
        .expect_code(0);
    assert_eq!(each(&listed(&project), "kind"), ["wont-fix"]);
    let text = project
        .gainsay(&["dismiss", "--list"])
        .expect_code(0)
        .stdout;
    assert_contains(
        &text,
        &format!("[{id}] src/pager.py:3: a page holds one item too many"),
    );
    assert_lacks(&text, "\x1b");

    project.gainsay(&["dismiss", &id, "--undo"]).expect_code(0);
    assert_eq!(listed(&project), json!([]));
    assert_shown(&check(&project, TRUE_FINDING));
    assert_contains(
        &project
            .gainsay(&["dismiss", &id, "--undo"])
            .expect_code(1)
            .stderr,
        "--list",
    );
}

#[test]
fn mistakes_are_refused_and_store_nothing() {
    let project = pager::project();
    let id = first_id(&check(&project, TRUE_FINDING));
    let long = "x".repeat(5000);
    for args in [
        &[&*id][..],
        &["--not-real"],
        &[&id, "--not-real", "--wont-fix"],
        &[&id, "--list"],
        &[&id, "--undo", "--reason", "why"],
        &[&id, "--wont-fix", "--reason", &long],
    ] {
        project
            .gainsay(&[&["dismiss"], args].concat())
            .expect_code(2);
    }
    for unknown in ["0000000", "", &id[..2], "../x"] {
        project
            .gainsay(&["dismiss", unknown, "--wont-fix"])
            .expect_code(1);
    }
    assert_eq!(listed(&project), json!([]));
}

#[test]
fn the_file_is_private_versioned_and_holds_the_rule_or_null() {
    let (project, id) = dismissed_pager();
    let file = archive(&project).join("dismissals.json");
    let read =
        |path: &std::path::Path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(read(&file)["format"], 1);
    assert_eq!(read(&file)["dismissals"][0].get("rule"), Some(&Value::Null));
    assert_eq!(
        project.git(&["status", "--short", "--ignored"]),
        "M src/pager.py"
    );

    let run = project.gainsay(&["show", "--format", "json"]).json()["run"].take();
    let stored = archive(&project).join(format!("{}.json", run.as_str().unwrap()));
    let mut report = read(&stored);
    report["findings"][0]["rule"] = "a slice ends at start plus size".into();
    fs::write(stored, report.to_string()).unwrap();
    fs::remove_dir_all(project.root.join(".git/gainsay")).unwrap();
    project
        .gainsay(&["dismiss", &id, "--not-real"])
        .expect_code(0);
    assert_eq!(
        each(&listed(&project), "rule"),
        ["a slice ends at start plus size"]
    );
}

#[test]
fn edits_that_wait_in_the_outbox_count_and_are_moved_on_in_order() {
    let (project, first) = dismissed_pager();
    let outbox = project.root.join(".git/gainsay/outbox");
    let second = first_id(&check(&project, OTHER_BUG));
    let waiting = without_archive(&project, || {
        project
            .gainsay(&["dismiss", &second, "--not-real"])
            .expect_code(0);
        project
            .gainsay(&["dismiss", &second, "--wont-fix"])
            .expect_code(0);
        project
            .gainsay(&["dismiss", &first, "--undo"])
            .expect_code(0);
        assert_hidden(&check(&project, OTHER_BUG));
        assert_shown(&check(&project, TRUE_FINDING));
        files_under(&outbox)
    });
    assert_eq!(waiting.len(), 3);

    let stop = json!({"hook_event_name": "Stop", "cwd": project.root});
    project
        .gainsay_reading(&["hook"], &stop.to_string())
        .expect_code(0);
    assert!(files_under(&outbox).is_empty());
    assert_eq!(each(&listed(&project), "id"), [second]);
    assert_eq!(each(&listed(&project), "kind"), ["wont-fix"]);
}

#[test]
fn another_bug_shows_when_its_input_differs_only_in_symbols() {
    let project = pager::project();
    let line = "return open(os.path.join(ROOT, name)).read()";
    project.write("src/pager.py", format!("def read(name):\n    {line}\n"));
    let claim = |summary: &str, expected: &str, input: &str| {
        format!(
            "DEFECT: src/pager.py:2\nSummary: {summary}\nQuote: {line}\nExpected: {expected}\n\
             Actual: a file outside the root is opened\nReproducer: read({input})\n"
        )
    };
    dismiss(
        &project,
        &claim("dot segments are followed", "a refusal", "\"../notes\""),
    );
    let reworded = claim("it climbs out", "an error", "'../notes'");
    assert_hidden(&check(&project, &reworded));
    let absolute = claim("an absolute name wins", "only relative names", "\"/notes\"");
    assert_shown(&check(&project, &absolute));
}

#[test]
fn two_bugs_with_one_symptom_on_one_line_are_reported_and_dismissed_apart() {
    let project = pager::project();
    let [items, size] = ["page(7, 0, 2)", "page([1], 0, '2')"].map(|call| {
        format!("DEFECT: src/pager.py:3\nActual: it raises TypeError\nReproducer: {call}\n\n")
    });
    let both = format!("{items}{size}");
    assert_eq!(each(&check(&project, &both)["findings"], "line"), ["3"; 2]);
    dismiss(&project, &items);
    dismiss(&project, &size);
    assert_hidden(&check(&project, &items));
    assert_hidden(&check(&project, &size));
}
