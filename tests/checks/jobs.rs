//! What the checks tell reviewers and readers without making a finding of it.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::{places, replace, review};

fn first_job(project: &Project) -> String {
    let started = project
        .gainsay(&["start", "--format", "json"])
        .expect_code(0)
        .json();
    project
        .gainsay(&["job", started["jobs"][0]["id"].as_str().unwrap()])
        .expect_code(0)
        .stdout
}

#[test]
fn a_job_says_where_a_changed_function_is_called_from() {
    let project = Project::with(&[
        ("pager.py", "def page(n):\n    return n\n"),
        ("view.py", "from pager import page\n\n\npage(1)\n"),
        ("book.py", "def page():\n    pass\n\npage()\n"),
    ]);
    replace(&project, "pager.py", "return n", "return n + 1");
    let job = first_job(&project);
    assert_contains(
        &job,
        "`page` changed, and is used outside the diff at view.py:4",
    );
    assert_lacks(&job, "book.py");
}

#[test]
fn removing_what_a_fix_added_is_a_fact_and_no_finding() {
    let (project, guard) = (
        Project::with(&[("a.py", "def f(n):\n    return 1 / n\n")]),
        "    if n == 0:\n        return 0\n",
    );
    replace(
        &project,
        "a.py",
        "    return 1",
        &format!("{guard}    return 1"),
    );
    let fix = project.commit("Fix a crash on zero");
    replace(&project, "a.py", guard, "");
    assert_contains(
        &first_job(&project),
        &format!("added by commit {}", &fix[..12]),
    );
    assert_eq!(places(&review(&project)), [""; 0]);
}

#[test]
fn functions_and_files_over_500_lines_are_notes() {
    let project = Project::with(&[("README.md", "")]);
    let body = |lines| "    step();\n".repeat(lines);
    project.write(
        "a.rs",
        format!(
            "fn long() {{\n    let _ = \"}}\";\n{}}}\nfn fits() {{\n{}}}\n",
            body(498),
            body(498)
        ),
    );
    project.write("b.py", format!("def long():\n{}", body(500)));
    project.write("c.ts", format!("const long = () => {{\n{}}}\n", body(499)));
    project.write(
        "d.go",
        format!("package d\nfunc long() {{\n{}}}\n", body(499)),
    );
    project.write("fits.js", body(500));
    let report = review(&project);
    let notes = report["notes"].to_string();
    for place in ["a.rs:1", "b.py:1", "c.ts:1", "d.go:2"] {
        assert_contains(&notes, &format!("`long` at {place} is 501 lines long"));
    }
    assert_contains(&notes, "a.rs is 1001 lines long");
    assert_lacks(&notes, "fits");
    assert_eq!(places(&report), [""; 0]);
}

#[test]
fn a_file_too_large_to_parse_is_listed() {
    let project = Project::with(&[(
        "table.py",
        &format!("A = 1\n{}", "B = 'some data'\n".repeat(70_000)),
    )]);
    replace(&project, "table.py", "A = 1", "C = 1");
    assert_contains(
        &review(&project)["not_covered"].to_string(),
        "left 1 file unread: table.py",
    );
}
