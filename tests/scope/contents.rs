//! Awkward names and contents reach reviewers with the right paths and line numbers.

use crate::common::{Project, assert_contains};
use crate::support::numbered_lines;

#[test]
fn lines_that_look_like_headers_stay_lines() {
    let project = Project::with(&[("q.sql", "a\n-- c\nb\n")]);
    project.write("q.sql", "a\n++ y\ndiff --git a/z b/z\n@@ -1 +1 @@\nb\n");
    let expected = "diff --git a/q.sql b/q.sql\n@@ -1,3 +1,5 @@
     1  a
     2 --- c
     2 +++ y
     3 +diff --git a/z b/z
     4 +@@ -1 +1 @@
     5  b\n";
    assert_eq!(project.diff(&[]), expected);
}

#[test]
fn any_name_is_kept_as_it_is() {
    let project = Project::started();
    let mut names = [
        "café x.py",
        "app/(auth)/[id].ts",
        "-rf.py",
        ":colon",
        "quo\"te\\.py",
        "tab\there",
        "new\ndiff --git a b",
        "a b/c",
        " padded ",
        "*",
    ];
    names.sort_unstable();
    for name in names {
        project.write(name, format!("{name:?}\n"));
    }
    assert_eq!(project.review(&[]).files(), names);
    let diff = project.diff(&[]);
    let cafe = "b/café x.py\n(new file)\n@@ -0,0 +1,1 @@\n     1 +\"café x.py\"\n";
    assert_contains(&diff, cafe);
}

#[test]
#[cfg(target_os = "linux")]
fn latin_1_in_a_name_or_a_line_is_no_failure() {
    let project = Project::started();
    project.sh(r#"printf 'a\ncaf\351\n' >"$(printf 'caf\351.py')""#);
    assert_eq!(project.review(&[]).files(), ["caf\u{FFFD}.py"]);
    assert_contains(&project.diff(&[]), "     2 +caf\u{FFFD}\n");
}

#[test]
fn line_endings_and_encodings_do_not_move_lines() {
    let utf16 = |text: &str| {
        format!("\u{FEFF}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let saved_as: [Save; 4] = [
        &|text| text.into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.trim_end().into(),
        &utf16,
    ];
    for save in saved_as {
        let project = Project::empty();
        project.write("a.txt", save("a\nb\nc\n"));
        project.commit("start");
        project.write("a.txt", save("a\nb\nd\n"));
        let lines = "@@ -1,3 +1,3 @@\n     1  a\n     2  b\n     3 -c\n     3 +d\n";
        assert_eq!(
            project.diff(&[]),
            format!("diff --git a/a.txt b/a.txt\n{lines}")
        );
    }
}

#[test]
fn a_renamed_file_shows_only_what_changed() {
    let project = Project::with(&[("old/a.py", &numbered_lines(20)), ("dir/same", "same\n")]);
    project.sh("mv old new; mv dir moved; echo more >>new/a.py");
    assert_eq!(project.review(&[]).files(), ["moved/same", "new/a.py"]);
    let diff = project.diff(&[]);
    assert_contains(&diff, "a/old/a.py b/new/a.py\n(renamed)\n@@ -18,3 +18,4 @@");
    assert_contains(&diff, "(renamed with no change to its content)");
}

#[test]
fn what_hunks_cannot_show_is_noted() {
    let files = [("run.sh", "x\n"), ("retyped", "text\n"), ("tail", "end\n")];
    let project = Project::with(&files);
    project.sh("chmod +x run.sh; ln -sf run.sh retyped; printf end >tail; touch empty");
    assert_eq!(
        project.review(&[]).files(),
        ["empty", "retyped", "run.sh", "tail"]
    );
    let diff = project.diff(&[]);
    let retyped = "now a symbolic link)\n@@ -1,1 +1,1 @@\n     1 -text\n     1 +run.sh\n";
    for note in [
        retyped,
        "(now executable)",
        "(an empty file)",
        "no longer ends with a newline",
    ] {
        assert_contains(&diff, note);
    }
}

#[test]
fn re_encoding_a_crlf_file_changes_no_line() {
    let project = Project::empty();
    let utf16: Vec<u8> = "\u{FEFF}a\r\nb\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    project.write("a.txt", utf16);
    project.commit("start");
    project.write("a.txt", "a\r\nb\r\n");
    assert_contains(&project.diff(&[]), "only its encoding changed");
}
