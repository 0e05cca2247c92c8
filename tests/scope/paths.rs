//! Narrowing a change with `-- PATH…`.

use crate::common::{Project, assert_contains};

const CHANGED: [&str; 5] = [
    "app/[id].ts",
    "app/i.ts",
    "src/a.py",
    "src/deep/b.py",
    "top.py",
];

fn project() -> Project {
    let project = Project::with(&[("docs/same.md", "x\n")]);
    for path in CHANGED {
        project.write(path, path);
    }
    project
}

#[test]
fn paths_are_names_first_and_patterns_second() {
    let project = project();
    let narrowed = |paths: &[&str], expected: &[&str]| {
        assert_eq!(
            project.review(&[&["--"], paths].concat()).files(),
            expected,
            "{paths:?}"
        );
    };
    narrowed(&["src/"], &CHANGED[2..4]);
    narrowed(&["app/[id].ts"], &["app/[id].ts"]);
    narrowed(&["app/[hij].ts", "./top.py"], &["app/i.ts", "top.py"]);
    narrowed(&["*.py"], &CHANGED[2..]);
    narrowed(&["src/**/*.py"], &CHANGED[2..4]);
    narrowed(&[":!src", ":!app"], &["top.py"]);
    narrowed(&["."], &CHANGED);
}

#[test]
fn paths_start_where_the_user_stands_but_the_default_is_everything() {
    let project = project();
    project.commit("work");
    assert_eq!(project.review_in("src", &[]).files(), CHANGED);
    let from_src = |path: &str| project.review_in("src", &["HEAD", "--", path]);
    assert_eq!(from_src(".").files(), CHANGED[2..4]);
    assert_eq!(from_src("*.py").files(), CHANGED[2..4]);
    project.sh("ln -s project ../link");
    let through_link = project.outer.join("link/top.py");
    for top in ["../top.py", ":/top.py", through_link.to_str().unwrap()] {
        assert_eq!(from_src(top).files(), ["top.py"]);
    }
}

#[test]
fn a_path_that_matches_nothing_is_an_error_and_an_unchanged_one_is_not() {
    let project = project();
    assert_contains(
        &project.refusal(&["--", "src", "scr"]),
        "`scr` matches no file",
    );
    assert_contains(&project.refusal(&["--", "*.go"]), "matches no file");
    assert_contains(
        &project.refusal(&["--", "../home"]),
        "outside the repository",
    );
    assert!(project.review(&["--", "docs"]).files().is_empty());
    project.sh("rm -r docs");
    assert_eq!(project.review(&["--", "docs"]).files(), ["docs/same.md"]);
}

#[test]
fn the_folder_the_user_stands_in_is_not_part_of_the_pattern() {
    let project = Project::started();
    project.write("app/[id]/page.ts", "x\n");
    project.write("app/i/page.ts", "x\n");
    let report = project.review_in("app/[id]", &["--", "*.ts"]);
    assert_eq!(report.files(), ["app/[id]/page.ts"]);
}
