//! `gainsay doctor` runs one of the project's tests, and its remedy is a setting that works.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::common::{Project, write};
use crate::support::{Versions, doctors_check, gainsay};

fn proofs(project: &Project) -> Value {
    let mut command = gainsay(project, Versions::Pinned);
    command.env("SHOP_MODE", "private value");
    doctors_check(command, "proofs")
}

/// The TOML that ends a check's remedy.
fn setting_in(check: &Value) -> &str {
    assert_eq!(check["status"], "warning", "{check:#}");
    let remedy = check["remedy"].as_str().unwrap();
    remedy.split_once('\n').expect(remedy).1
}

#[track_caller]
fn assert_works(project: &Project, words: &str) {
    let check = proofs(project);
    let expected = contains("will work").and(contains(words));
    assert!(
        expected.eval(check["detail"].as_str().unwrap()),
        "{check:#}"
    );
    assert_eq!(check["status"], "ok");
}

#[test]
fn one_red_file_or_a_helper_does_not_hide_that_proofs_work() {
    let project = Project::with(&[
        ("tests/util.py", "X = 1\n"),
        ("tests/test_red.py", "def test_a(): 1 / 0\n"),
        ("tests/test_sum.py", "def test_sum(): assert 1 + 1 == 2\n"),
    ]);
    assert_works(&project, "1 test passed in tests/test_sum.py");
    assert_eq!(project.git(&["status", "--short", "--ignored"]), "");
}

#[test]
fn short_examples_that_cannot_run_do_not_hide_that_proofs_work() {
    let example = "def test_a(x): pass\n";
    let project = Project::with(&[
        ("examples/test_a.py", example),
        ("examples/test_b.py", example),
        ("examples/test_c.py", example),
        ("tests/test_sum.py", "def test_sum(): assert 1 + 1 == 2\n"),
    ]);
    assert_works(&project, "1 test passed in tests/test_sum.py");
}

#[test]
fn a_larger_suite_that_needs_a_browser_does_not_hide_that_proofs_work() {
    let parts = ["core", "forms", "helpers", "pages", "utils"];
    let in_browser = parts.map(|part| format!("tests/browser/{part}/test_{part}.py"));
    let mut files: Vec<_> = in_browser
        .iter()
        .map(|path| (path.as_str(), "def test_a(page): pass\n"))
        .collect();
    files.push((
        "tests/unit/test_sum.py",
        "def test_sum(): assert 1 + 1 == 2\n",
    ));
    assert_works(
        &Project::with(&files),
        "1 test passed in tests/unit/test_sum.py",
    );
}

#[test]
fn a_project_without_tests_is_not_called_fine() {
    let project = Project::with(&[("calc.py", "X = 1\n")]);
    assert_eq!(proofs(&project)["status"], "skipped");
}

#[test]
fn a_language_without_a_runner_gets_a_command() {
    let project = Project::with(&[("tests/sum.sh", "test $((1 + 1)) = 2\n")]);
    project.write(".gainsay.toml", setting_in(&proofs(&project)));
    assert_works(&project, "sh {test}");
}

#[test]
fn a_withheld_variable_is_named_and_its_value_is_not_shown() {
    let test = "import os\nMODE = os.environ['SHOP_MODE']\ndef test_a(): assert MODE\n";
    let project = Project::with(&[("test_shop.py", test)]);
    let check = proofs(&project);
    assert!(contains("private value").not().eval(&check.to_string()));
    project.user_settings(setting_in(&check));
    assert_works(&project, "test_shop.py");
}

#[test]
fn a_withheld_file_is_named() {
    let project = Project::empty();
    let rates = project.home.join("rates.csv");
    write(&rates, "1");
    project.write(
        "test_rates.py",
        format!("def test_a(): assert open({rates:?}).read()\n"),
    );
    project.commit("start");
    project.user_settings(setting_in(&proofs(&project)));
    assert_works(&project, "test_rates.py");
}

#[test]
fn a_setting_that_is_not_on_base_is_named_with_a_way_to_use_it_now() {
    let project = Project::with(&[("calc.sh", "true\n")]);
    project.git(&["checkout", "-qb", "work"]);
    project.write(".gainsay.toml", "[prove]\ncommand = 'sh {test}'\n");
    project.commit("say how tests run");
    let check = doctors_check(gainsay(&project, Versions::Pinned), ".gainsay.toml");
    assert!(contains("prove.command").eval(check["detail"].as_str().unwrap()));
    project.user_settings(setting_in(&check));
    let check = doctors_check(gainsay(&project, Versions::Pinned), ".gainsay.toml");
    assert_eq!(check, Value::Null);
}
