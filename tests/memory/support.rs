//! Claims about the pager, and ways to have them reviewed and dismissed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::common::{Project, write};
use crate::pager::{self, TRUE_FINDING};

/// The pager's bug with hardly a word of [`TRUE_FINDING`].
pub const REWORDED: &str = "VULNERABILITY: src/pager.py:3
Summary: the slice's upper bound overshoots
Category: boundaries
Quote: return items[start:start + size + 1]
Expected: consecutive results are disjoint
Actual: the following record leaks
";

pub const OTHER_BUG: &str = "DEFECT: src/pager.py:3
Summary: a negative start wraps around
Quote: return items[start:start + size + 1]
Expected: an error
Actual: items from the end of the list
Reproducer: page([1, 2, 3], -2, 0) returns [2]
";

pub const REVIEW: [&str; 5] = ["review", "--with", "cmd:model", "--format", "json"];

/// [`TRUE_FINDING`]'s claim, about other code.
pub fn claim_at(place: &str, quote: &str) -> String {
    let claim = TRUE_FINDING.replace("src/pager.py:1", place);
    claim.replace("return items[start:start + size + 1]", quote)
}

#[track_caller]
pub fn check(project: &Project, answer: &str) -> Value {
    check_target(project, &[], answer)
}

#[track_caller]
pub fn check_target(project: &Project, target: &[&str], answer: &str) -> Value {
    let args = [&["check", "--no-run", "--format", "json"], target].concat();
    project.gainsay_reading(&args, answer).expect_code(0).json()
}

/// Puts a stand-in model on `PATH`. `matcher` is the shell that answers that role, whose
/// job is in the file `$asked`.
pub fn model(project: &Project, answer: &str, matcher: &str) {
    write(&project.outer.join("answer"), answer);
    let outer = project.outer.display();
    let script = format!(
        "if [ \"$GAINSAY_ROLE\" = matcher ]; then asked='{outer}/asked'; cat >\"$asked\"; {matcher}\nelse cat >/dev/null; cat '{outer}/answer'; fi"
    );
    project.stand_in("model", &script);
}

/// The shell for a matcher that gives these verdicts.
pub fn says(verdicts: &[&str]) -> String {
    let record =
        |(number, verdict)| format!("PAIR {number}\nWhy: so it seems\nVerdict: {verdict}\n");
    format!(
        "echo '{}'",
        String::from_iter((1..).zip(verdicts).map(record))
    )
}

#[track_caller]
pub fn review(project: &Project, answer: &str, matcher: &str) -> Value {
    model(project, answer, matcher);
    project.gainsay(&REVIEW).expect_code(0).json()
}

/// [`TRUE_FINDING`] with a test and a repair.
pub fn proven_claim() -> String {
    format!(
        "{TRUE_FINDING}Priority: P1\n```python\n# test_size.py\nimport unittest\nfrom src.pager import page\n\n\
         class Size(unittest.TestCase):\n    def test_size(self):\n        \
         self.assertEqual(page([1, 2, 3], 0, 2), [1, 2])\n```\n\
         ```diff\n-    return items[start:start + size + 1]\n+    return items[start:start + size]\n```\n"
    )
}

/// The pager after a review that reproduced its bug, and the finding's id.
pub fn proven_pager() -> (Project, String) {
    let project = pager::project();
    let report = review(&project, &proven_claim(), "exit 1");
    assert_eq!(each(&report["findings"], "proof"), ["introduced"]);
    (project, first_id(&report))
}

#[track_caller]
pub fn first_id(report: &Value) -> String {
    let id = report["findings"][0]["id"].as_str();
    id.unwrap_or_else(|| panic!("no finding in {report:#}"))
        .to_owned()
}

/// Has `answer` reported, dismisses its finding, and gives the id.
#[track_caller]
pub fn dismiss(project: &Project, answer: &str) -> String {
    let id = first_id(&check(project, answer));
    let args = ["dismiss", &id, "--not-real", "--reason", "a lookahead item"];
    project.gainsay(&args).expect_code(0);
    id
}

pub fn dismissed_pager() -> (Project, String) {
    let project = pager::project();
    let id = dismiss(&project, TRUE_FINDING);
    (project, id)
}

/// One field of each entry of a list, as text.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let entries = list.as_array().unwrap().iter();
    entries.map(|entry| text(&entry[field])).collect()
}

#[track_caller]
pub fn listed(project: &Project) -> Value {
    let ran = project.gainsay(&["dismiss", "--list", "--format", "json"]);
    ran.expect_code(0).json()["dismissals"].take()
}

#[track_caller]
pub fn assert_hidden(report: &Value) {
    assert_eq!(
        each(&report["dropped"], "reason"),
        ["dismissed"],
        "{report:#}"
    );
    assert_eq!(report["findings"][0], Value::Null);
}

#[track_caller]
pub fn assert_shown(report: &Value) {
    assert_eq!(report["outcome"], "findings", "{report:#}");
    assert_eq!(report["dropped"][0], Value::Null);
}

pub fn archive(project: &Project) -> PathBuf {
    let mut projects = fs::read_dir(project.home.join(".claude/projects")).unwrap();
    projects.next().unwrap().unwrap().path().join("reviews")
}

/// Every file under `dir`.
pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let files = |path: PathBuf| {
        if path.is_dir() {
            files_under(&path)
        } else {
            vec![path]
        }
    };
    paths.flat_map(files).collect()
}

/// Runs `work` while not even root can store a dismissal in the archive.
pub fn without_archive<T>(project: &Project, work: impl FnOnce() -> T) -> T {
    let lock = archive(project).join("dismissals.lock");
    let _ = fs::remove_file(&lock);
    fs::create_dir(&lock).unwrap();
    let result = work();
    fs::remove_dir(&lock).unwrap();
    result
}
