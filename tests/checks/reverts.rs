//! Lines that put back what a recent commit had replaced.

use crate::common::{Project, assert_contains};
use crate::{places, replace, review};

const BUGGY: &str = "items[start:start + size + 1]";
const FIXED: &str = "items[start:start + size]";

/// A project in which one commit replaced `old` with `new`, and that commit.
fn fixed(old: &str, new: &str) -> (Project, String) {
    let text = format!("def page(items, start, size):\n    log()\n    return {old}\n");
    let project = Project::with(&[("my pager.py", &text)]);
    replace(&project, "my pager.py", old, new);
    let fix = project.commit("Fix the page size");
    project.write("other.py", "x = 1\n");
    project.commit("Add another file");
    (project, fix)
}

#[test]
fn putting_back_a_replaced_line_names_the_commit() {
    let (project, fix) = fixed(BUGGY, FIXED);
    replace(&project, "my pager.py", FIXED, BUGGY);
    replace(&project, "my pager.py", "log()", "log(size)");
    let report = review(&project);
    assert_eq!(places(&report), ["my pager.py:3"]);
    let summary = report["findings"][0]["summary"].as_str().unwrap();
    assert_contains(summary, &format!("{} (\"Fix the page size\")", &fix[..12]));
}

#[test]
fn only_a_change_that_says_so_may_revert() {
    let (project, fix) = fixed(BUGGY, FIXED);
    replace(&project, "my pager.py", FIXED, BUGGY);
    project.commit("Tidy the pager");
    assert_eq!(places(&review(&project)), ["my pager.py:3"]);
    for message in [
        "Revert the page size",
        "Tidy\n\nThis rolls back the fix.",
        &format!("{} was wrong", &fix[..8]),
    ] {
        project.git(&["commit", "--amend", "-q", "-m", message]);
        assert_eq!(places(&review(&project)), [""; 0], "{message}");
    }
}

#[test]
fn a_git_revert_in_progress_is_not_silent() {
    let (project, fix) = fixed(BUGGY, FIXED);
    project.git(&["revert", "--no-commit", &fix]);
    assert_eq!(places(&review(&project)), [""; 0]);
}

#[test]
fn trivial_lines_and_formatting_are_no_revert() {
    for (old, new) in [("True", "False"), ("f('a',b)", "f(\"a\", b)")] {
        let (project, _) = fixed(old, new);
        replace(&project, "my pager.py", new, old);
        assert_eq!(places(&review(&project)), [""; 0], "{old}");
    }
}

#[test]
fn the_same_edit_to_a_line_that_the_commit_never_touched_is_no_revert() {
    let text = |first, second| {
        format!("def a():\n    return {first}\n\n\ndef b():\n    return {second}\n")
    };
    let project = Project::with(&[("a.py", &text(BUGGY, FIXED))]);
    project.write("a.py", text(FIXED, FIXED));
    project.commit("Fix a");
    project.write("a.py", text(FIXED, BUGGY));
    assert_eq!(places(&review(&project)), [""; 0]);
}

#[test]
fn build_output_and_documents_go_back_and_forth_freely() {
    let paths = ["dist/pager.js", "doc/pager.1", "README.md"];
    let project = Project::with(&paths.map(|path| (path, BUGGY)));
    for text in [FIXED, BUGGY] {
        paths.iter().for_each(|path| project.write(path, text));
        project.commit("Release");
    }
    assert_eq!(places(&review(&project)), [""; 0]);
}

#[test]
fn adding_backoff_does_not_announce_a_revert() {
    let (project, _) = fixed(BUGGY, FIXED);
    replace(&project, "my pager.py", FIXED, BUGGY);
    project.commit("Add backoff to the client");
    assert_eq!(places(&review(&project)), ["my pager.py:3"]);
}

#[test]
fn a_later_twin_of_the_fix_does_not_hide_its_revert() {
    let text = |first, second| {
        format!("def a():\n    return {first}\n\n\ndef b():\n    return {second}\n")
    };
    let project = Project::with(&[("a.py", &text(BUGGY, BUGGY))]);
    project.write("a.py", text(FIXED, BUGGY));
    project.commit("Fix a");
    project.write("a.py", text(FIXED, FIXED));
    project.commit("Fix b");
    project.write("a.py", text(BUGGY, FIXED));
    assert_eq!(places(&review(&project)), ["a.py:2"]);
}

#[test]
fn undoing_one_commit_in_several_files_is_one_finding() {
    let (buggy, right) = (format!("page = {BUGGY}\n"), format!("page = {FIXED}\n"));
    let project = Project::with(&[("a.py", &buggy), ("b.py", &buggy)]);
    project.write("a.py", &right);
    project.write("b.py", &right);
    project.commit("Fix the page size");
    project.write("a.py", &buggy);
    project.write("b.py", &buggy);
    let report = review(&project);
    assert_eq!(places(&report), ["a.py:1"]);
    assert_eq!(report["findings"][0]["also_at"][0]["path"], "b.py");
    assert_eq!(report["findings"][0]["priority"], "P2");
}
