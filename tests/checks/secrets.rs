//! Secrets that a change adds.

use std::path::Path;

use crate::common::{Project, assert_lacks};
use crate::{places, review};

pub fn token(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    format!(
        "gh{}_{}",
        'p',
        (0..36).map(|_| random.alphanumeric()).collect::<String>()
    )
}

fn stored_under(dir: &Path) -> String {
    let entries = std::fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match path.is_dir() {
        true => stored_under(&path),
        false => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    };
    entries.map(read).collect()
}

#[test]
fn an_added_secret_is_a_vulnerability_whose_value_shows_nowhere() {
    let (old, new) = (token(1), token(2));
    let project = Project::with(&[("app.py", &format!("import os\nOLD = '{old}'\n"))]);
    project.write(
        "app.py",
        format!("import os\nOLD = '{old}'\nNEW = '{new}'\nKEY = os.environ['TOKEN']\n"),
    );
    let report = review(&project);
    assert_eq!(places(&report), ["app.py:3"]);
    assert_eq!(report["findings"][0]["kind"], "VULNERABILITY");

    let text = project.gainsay(&["review"]).expect_code(0).stdout;
    let stored = stored_under(&project.home) + &stored_under(&project.root.join(".git/gainsay"));
    for shown in [report.to_string(), text, stored] {
        assert_lacks(&shown, &old[4..]);
        assert_lacks(&shown, &new[4..]);
    }
}

#[test]
fn a_secret_that_is_removed_or_only_moved_is_not_added() {
    let (moved, removed) = (token(3), token(4));
    let project = Project::with(&[("a.py", &format!("A = '{moved}'\nB = '{removed}'\n"))]);
    project.write("a.py", "import b\n");
    project.write("b.py", format!("class Keys:\n    a = '{moved}'\n"));
    assert_eq!(places(&review(&project)), [""; 0]);
}

#[test]
fn a_first_commit_is_checked_too() {
    let project = Project::with(&[
        ("deploy.sh", &format!("#!/bin/sh\r\nTOKEN={}\r\n", token(5))),
        ("a.py", "x = 1\n"),
    ]);
    let report = review(&project);
    assert_eq!(places(&report), ["deploy.sh:2"]);
    assert_lacks(&report["not_covered"].to_string(), "failed");
}

#[test]
fn a_secret_added_after_an_old_one_on_its_line_is_reported() {
    let (old, new) = (token(11), token(12));
    let project = Project::with(&[("app.py", &format!("POOL = ['{old}']\n"))]);
    project.write("app.py", format!("POOL = ['{old}', '{new}']\n"));
    assert_eq!(places(&review(&project)), ["app.py:1"]);
}

#[test]
fn one_value_in_several_places_is_one_finding() {
    let project = Project::with(&[("start.py", "x = 1\n")]);
    for (path, seed) in [("a.py", 21), ("b.py", 21), ("c.py", 22)] {
        project.write(path, format!("KEY = '{}'\n", token(seed)));
    }
    let report = review(&project);
    assert_eq!(places(&report), ["a.py:1", "c.py:1"]);
    assert_eq!(report["findings"][0]["also_at"][0]["path"], "b.py");
    assert_eq!(report["findings"][0]["priority"], "P0");
    assert_lacks(&report.to_string(), &token(21)[4..]);
}
