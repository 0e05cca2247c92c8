//! What a review sends and fetches fits the change, not the files that it is in.

use std::fs;

use serde_json::{Value, json};

use crate::common::{GAINSAY, Project, assert_contains, assert_lacks, run};
use crate::support::all_clear;

fn notebook(line: &str, output: &str) -> String {
    let outputs = json!([{"output_type": "display_data", "data": {"image/png": output}}]);
    let cells = json!([
        {"cell_type": "markdown", "source": ["# Ages"]},
        {"cell_type": "code", "outputs": outputs, "source": ["df = load()\n", line]},
    ]);
    serde_json::to_string_pretty(&json!({"cells": cells, "nbformat": 4})).unwrap()
}

#[test]
fn a_notebook_is_reviewed_as_its_cells_at_their_real_lines() {
    let (old, new) = (r#"df = df[df["age"] > 18]"#, r#"df = df[df["age"] < 18]"#);
    let project = Project::with(&[("eda.ipynb", &notebook(old, &"AAAA".repeat(100_000)))]);
    let saved = notebook(new, &"BBBB".repeat(100_000));
    project.write("eda.ipynb", &saved);
    let answer = format!("DEFECT: eda.ipynb:2\nQuote: {new}\nActual: it keeps only minors\n");
    let report = project.review_by("cat eda.ipynb* >\"$HOME/seen\"", &answer, &[]);
    let line = saved
        .lines()
        .position(|line| line.contains("< 18"))
        .unwrap()
        + 1;
    assert_eq!(report.0["findings"][0]["line"].as_u64(), Some(line as u64));
    assert_contains(&project.prompts(), &format!("{line} +{new}"));
    assert_contains(&project.prompts(), "cell 2");
    let seen = fs::read_to_string(project.home.join("seen")).unwrap();
    assert_eq!(seen.lines().nth(line - 1), Some(new));
    assert_lacks(&(project.prompts() + &seen), "BBBB");
}

#[test]
fn a_notebook_that_was_only_run_again_is_skipped_and_a_broken_one_is_shown() {
    let project = Project::with(&[("a.ipynb", &notebook("x", "AAAA"))]);
    project.write("a.ipynb", notebook("x", "BBBB"));
    assert_contains(
        &project.review(&["--uncommitted"]).gap("a.ipynb"),
        "outputs",
    );
    project.write("a.ipynb", notebook("x", "AAAA") + "\n<<<<<<< HEAD\n");
    assert_contains(&project.diff(&[]), "+<<<<<<< HEAD");
}

#[test]
fn bulk_data_is_sampled_and_code_is_not() {
    let project = Project::started();
    let rows: String = (0..30_000).map(|n| format!("{n},item {n}\n")).collect();
    project.write("rows.csv", format!("id,name\n{rows}"));
    project.write(
        "one-line.json",
        json!(Vec::from_iter(0..100_000)).to_string(),
    );
    let report = project.review_by(":", &all_clear("rows.csv, one-line.json"), &[]);
    assert_eq!(report.0["calls"], 1);
    assert_contains(&project.prompts(), "+id,name");
    assert!(project.prompts().len() < 30_000);
    assert_contains(&report.gap("rows.csv"), "20 of its 30001 changed lines");
    assert_contains(&report.gap("one-line.json"), "bulk data");

    project.write("table.py", &rows);
    let ran = project.gainsay(&["start", "--format", "json", "--", "table.py"]);
    assert!(ran.json()["jobs"].as_array().unwrap().len() > 1);
}

#[test]
fn a_secret_is_found_in_what_reviewers_are_not_shown() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7xC0fL3oR6");
    let project = Project::started();
    project.write("rows.csv", format!("{}{token}\n", "1,item\n".repeat(9000)));
    project.write("a.ipynb", notebook("x", &token.replace('6', "4")));
    let report = project.review(&[]).0["findings"].to_string();
    assert_contains(&report, "rows.csv");
    assert_contains(&report, "a.ipynb");
    assert_lacks(&report, &token);
}

#[test]
fn more_than_five_calls_are_announced_before_the_first() {
    let project = Project::started();
    project.stand_in(
        "reviewer",
        "cat >/dev/null; echo call >>\"$HOME/said\"; exit 1",
    );
    let said_by_review = || {
        let script =
            format!("rm -f ~/said; '{GAINSAY}' review --with cmd:reviewer --fresh 2>>~/said");
        run(project.command("sh").args(["-c", &script]), "");
        fs::read_to_string(project.home.join("said")).unwrap()
    };
    project.write("a.py", "x = 1\n");
    assert_lacks(&said_by_review(), "Expected");
    project.write(
        "a.py",
        format!("x = '{}'\n", "a b ".repeat(50)).repeat(3000),
    );
    let said = said_by_review();
    assert_contains(said.lines().next().unwrap(), "Expected model calls");
    assert_contains(&project.gainsay(&["start"]).stdout, "Expected model calls");
}

#[test]
fn a_review_walks_the_working_tree_once_and_lists_the_project_once() {
    let project = Project::with(&[
        ("a.py", "def f():\n    return 0\n"),
        ("AGENTS.md", "Be brief.\n"),
    ]);
    project.write("a.py", "def f():\n    return 1\n");
    project.stand_in(
        "reviewer",
        &format!("cat >/dev/null; printf '{}'", all_clear("a.py")),
    );
    let trace = project.outer.join("trace");
    let mut command = project.command(GAINSAY);
    crate::support::review_with(
        command.env("GIT_TRACE", &trace),
        &["--with", "cmd:reviewer"],
    );
    let trace = fs::read_to_string(trace).unwrap();
    let calls = ["git status", "--others", "git ls-tree"].map(|call| trace.matches(call).count());
    assert_eq!(calls, [1, 0, 1], "{trace}");
}

/// A sparse partial clone of a project with 40 files outside its checkout, and two commits.
fn partial_clone() -> Project {
    let project = Project::with(&[("src/a.py", "def f():\n    return 0\n")]);
    project.sh(
        "mkdir other; for n in $(seq 40); do echo \"z = $n\" >other/m$n.py; done
         echo rules >other/AGENTS.md; git add .; git commit -qm other
         printf 'def f():\\n    return 1\\n' >src/a.py; git commit -qam one
         git checkout -qb theirs; for n in $(seq 9); do echo \"y = $n\" >src/n$n.py; done
         git add .; git commit -qm new; echo 'y = 0' >src/n1.py; git commit -qam edit
         git checkout -q main
         git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
         git clone -q --filter=blob:none --sparse \"file://$PWD\" ../clone
         git -C ../clone sparse-checkout set src",
    );
    project
}

/// Reviews in the clone. Returns the report, the reviewer's files and the number of fetches.
fn review_in_clone(project: &Project, path: &str, args: &[&str]) -> (Value, String, usize) {
    let script = format!(
        "cat >/dev/null; ls -R >\"$HOME/seen\"; printf '{}'",
        all_clear(path)
    );
    project.stand_in("reviewer", &script);
    let trace = project.outer.join("trace");
    let mut command = project.command(GAINSAY);
    command
        .current_dir(project.outer.join("clone"))
        .env("GIT_TRACE", &trace);
    let report =
        crate::support::review_with(&mut command, &[&["--with", "cmd:reviewer"], args].concat());
    let fetches = fs::read_to_string(trace)
        .unwrap()
        .matches("built-in: git fetch")
        .count();
    (
        report.0,
        fs::read_to_string(project.home.join("seen")).unwrap(),
        fetches,
    )
}

#[test]
fn a_sparse_partial_clone_fetches_only_what_it_needs_and_in_batches() {
    let project = partial_clone();
    let (report, seen, fetches) = review_in_clone(&project, "src/n1.py", &["origin/theirs^!"]);
    assert_eq!(report["outcome"], "clean");
    assert_contains(&seen, "n9.py");
    assert_lacks(&seen, "m40.py");
    assert!(fetches <= 3, "{fetches}");
}

#[test]
fn a_sparse_partial_clone_is_reviewed_offline() {
    let project = partial_clone();
    project.sh("cd ../clone; git remote set-url origin /nowhere; printf 'def g():\\n    return 2\\n' >src/a.py");
    let (report, seen, _) = review_in_clone(&project, "src/a.py", &[]);
    assert_eq!(report["outcome"], "clean");
    assert_contains(&seen, "a.py");
    let gaps = report["not_covered"].to_string();
    assert_contains(&gaps, "partial clone");
    assert_lacks(&gaps, "failed");
}
