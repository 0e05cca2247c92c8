use super::place;
use crate::model::change::Side;
use crate::model::finding::Location;
use crate::review::edit::edited;

const PAGER: &str = "def first(xs):\n    n = 1\n    return xs[:n + 1]\n\n\ndef page(xs, n):\n    n = int(n)\n    return xs[:n + 1]\n";

/// The files that the diff changes, for a finding on `line` of the first of `files`.
fn repaired(files: &[(&str, &str)], line: u32, diff: &str) -> Result<Vec<String>, String> {
    let near = Location {
        path: files[0].0.to_owned(),
        line,
        side: Side::New,
        in_diff: true,
        excerpt: Default::default(),
    };
    let read = |path: &str| {
        let file = files.iter().find(|(name, _)| *name == path);
        Ok(file.map(|(_, text)| text.as_bytes().to_vec()))
    };
    let splices = place(diff, &near, &read).unwrap()?;
    let files = edited(&splices, &read).unwrap().into_iter();
    Ok(files.map(|(_, b)| String::from_utf8(b).unwrap()).collect())
}

fn pager(line: u32, diff: &str) -> Result<String, String> {
    repaired(&[("src/pg.py", PAGER)], line, diff).map(|files| files.concat())
}

#[test]
fn a_careless_diff_lands_where_a_careful_one_does() {
    let fixed = PAGER.replace("(n)\n    return xs[:n + 1]", "(n)\n    return xs[:n]");
    let change = "-    return xs[:n + 1]\n+    return xs[:n]\n";
    let diffs = [
        format!("--- a/src/pg.py\n+++ b/src/pg.py\n@@ -1 +1 @@\n{change}"),
        format!("--- pg.py\t2020\n+++ pg.py\t2020\n@@ -70,9 +70,2 @@ def page\n{change}\n\n"),
        format!("diff --git a/src/pg.py b/src/pg.py\nindex 1..2\n@@ ... @@\n{change}"),
        format!("+++ /work/snapshot/src/pg.py\n@@\n{change}\\ No newline at end of file\n"),
        format!("@@ -3 +3 @@\n\ndef page(xs, n):\n    n = int(n)\n{change}"),
        format!("@@ -3 +3 @@\n def page(items, n):\n     n = int(n)\n{change} ...\n"),
        change.replace('\n', "\r\n"),
        "-return xs[:n+1]\n+return xs[:n]".to_owned(),
        "- \treturn xs[:n + 1]\n+ \treturn xs[:n]".to_owned(),
    ];
    for diff in diffs {
        assert_eq!(pager(8, &diff).as_ref(), Ok(&fixed), "{diff}");
    }
}

#[test]
fn twin_lines_are_told_apart_by_an_exact_number_then_by_the_finding() {
    let hunk = |line: u32| format!("@@ -{line} +{line} @@\n-    return xs[:n + 1]\n+    pass\n");
    let first = PAGER.replacen("return xs[:n + 1]", "pass", 1);
    assert_eq!(pager(8, &hunk(3)).unwrap(), first);
    assert_eq!(pager(3, &hunk(7)).unwrap(), first);
    let both = PAGER.replace("return xs[:n + 1]", "pass");
    assert_eq!(pager(3, &hunk(1).repeat(2)).unwrap(), both);
    assert!(
        pager(3, &hunk(1).repeat(3))
            .unwrap_err()
            .contains("overlap")
    );
}

#[test]
fn new_lines_go_beside_their_context_or_by_their_number() {
    let guarded = PAGER.replace("(n)\n", "(n)\n    if n < 0:\n        n = 0\n");
    for diff in [
        "@@ -1 +1 @@\n     n = int(n)\n+    if n < 0:\n+        n = 0\n",
        "    n = int(n)\n+    if n < 0:\n+        n = 0\n",
        " n = int(n)\n+if n < 0:\n+    n = 0\n",
        "     n = float(n)\n+    if n < 0:\n+        n = 0\n     return xs[:n + 1]\n",
        "@@ -7,0 +8,2 @@\n+    if n < 0:\n+        n = 0\n",
    ] {
        assert_eq!(pager(8, diff).unwrap(), guarded, "{diff}");
    }
}

#[test]
fn several_files_are_edited_or_made_and_keep_their_line_endings() {
    let files = [
        ("a/q.sql", "\u{feff}-- all\r\nselect *\r\n"),
        ("b.py", "x = 1"),
    ];
    let diff = "--- a/q.sql\n+++ a/q.sql\n@@ -1,2 +1,2 @@\n--- all\n-select *\n+select id\n\
                --- a/b.py\n+++ b/b.py\n@@\n-x = 1\n+x = 2\n\
                --- /dev/null\n+++ b/c.py\n@@ -0,0 +1 @@\n+y = 3\n";
    let expected = ["\u{feff}select id\r\n", "x = 2", "y = 3\n"];
    assert_eq!(repaired(&files, 1, diff).unwrap(), expected);
}

#[test]
fn a_masked_value_is_put_back() {
    let files = [("db.py", "connect('plain', port=1)\n")];
    let diff = "-connect('[REDACTED:token-1]', port=1)\n+connect('[REDACTED:token-1]', port=2)\n";
    assert_eq!(
        repaired(&files, 1, diff).unwrap(),
        ["connect('plain', port=2)\n"]
    );
}

#[test]
fn what_cannot_be_placed_says_why() {
    let cases = [
        ("-    return ys\n+    return xs\n", "are not there"),
        ("-    n = 1\n+    n = 1\n", "changes nothing"),
        ("Use a smaller slice.", "changes nothing"),
        ("+    n = 2\n", "nothing shows where"),
        ("-    n = 1\n+    n = [REDACTED:token-1]\n", "placeholder"),
        ("--- a/no.py\n+++ b/no.py\n-a\n+b\n", "no file no.py"),
        ("--- /dev/null\n+++ b/../up.py\n+b\n", "not inside"),
        ("--- /dev/null\n+++ b/.GIT/hooks/x\n+b\n", "not inside"),
        ("--- /dev/null\n+++ b/src/pg.py\n+b\n", "exists already"),
        ("--- a/src/pg.py\n+++ /dev/null\n", "deletes"),
    ];
    for (diff, reason) in cases {
        let refusal = pager(8, diff).unwrap_err();
        assert!(refusal.contains(reason), "{diff}: {refusal}");
    }
}

#[test]
fn any_true_diff_gives_the_new_text() {
    let mut rng = fastrand::Rng::with_seed(7);
    let pool = ["a\n", "b\n", "  b\n", "\n", "}\n", "-- c\n", "d\n"];
    for _ in 0..2000 {
        let mut text = || String::from_iter((0..12).map(|_| pool[rng.usize(..pool.len())]));
        let (old, new) = (text(), text());
        let mut options = diffy::DiffOptions::new();
        let options = options.set_context_len(rng.usize(0..4));
        let options = options
            .set_original_filename("a/f")
            .set_modified_filename("b/f");
        let diff = options.create_patch(&old, &new).to_string();
        let result = repaired(&[("f", &old)], rng.u32(1..12), &diff);
        assert_eq!(result, Ok(vec![new]), "{old}{diff}");
    }
}
