//! Splitting loses nothing, keeps related files together and balances its parts.

use fastrand::Rng;

use super::{Part, split};
use crate::model::change::{Change, FileDiff, Hunk, Status};

fn file(path: &str, bodies: &[String]) -> FileDiff {
    let hunks = (0..).zip(bodies).map(|(n, body)| Hunk {
        old_start: 1 + n * 990,
        new_start: 1 + n * 995,
        heading: "def f".to_owned(),
        body: body.clone(),
    });
    FileDiff {
        path: path.to_owned(),
        renamed_from: None,
        status: Status::Modified,
        note: None,
        hunks: hunks.collect(),
        skipped: None,
    }
}

/// Files of so many ten-byte lines.
fn change(files: &[(&str, usize)]) -> Change {
    let files = files
        .iter()
        .map(|(path, lines)| file(path, &["+12345678\n".repeat(*lines)]));
    Change {
        files: files.collect(),
    }
}

fn paths(change: &Change, max_bytes: usize) -> Vec<Vec<String>> {
    split(change, max_bytes)
        .iter()
        .map(|part| part.paths(change))
        .collect()
}

/// Every line to review with its file and numbers, and every file that has none.
fn contents(change: &Change) -> Vec<String> {
    let mut contents = Vec::new();
    for file in change.files.iter().filter(|file| file.skipped.is_none()) {
        contents.extend(file.hunks.is_empty().then(|| file.path.clone()));
        contents.extend(file.lines().map(|line| format!("{} {line:?}", file.path)));
    }
    contents
}

fn random_file(rng: &mut Rng, n: usize) -> FileDiff {
    let path = format!(
        "d{}/{}f{}.{n}",
        rng.u8(..3),
        ["", "test_"][rng.usize(..2)],
        rng.u8(..4)
    );
    let line = |rng: &mut Rng| {
        let width = if rng.u8(..50) == 0 {
            900
        } else {
            rng.usize(..20)
        };
        format!(
            "{}{}{}",
            [' ', '+', '-'][rng.usize(..3)],
            "é".repeat(width),
            ["\n", "\r\n"][rng.usize(..2)]
        )
    };
    let body = |rng: &mut Rng| (0..rng.usize(1..40)).map(|_| line(rng)).collect();
    let bodies: Vec<String> = (0..rng.usize(..4)).map(|_| body(rng)).collect();
    FileDiff {
        skipped: (rng.u8(..8) == 0).then(|| "generated".to_owned()),
        ..file(&path, &bodies)
    }
}

#[test]
fn every_line_lands_in_one_part_that_fits() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let files = (0..rng.usize(..10)).map(|n| random_file(&mut rng, n));
        let change = Change {
            files: files.collect(),
        };
        let max_bytes = rng.usize(..4000);
        let saved = serde_json::to_string(&split(&change, max_bytes)).unwrap();
        let mut delivered = Vec::new();
        for part in serde_json::from_str::<Vec<Part>>(&saved).unwrap() {
            let part = part.extract(&change);
            let contents = contents(&part);
            assert!(!contents.is_empty(), "seed {seed}");
            assert!(
                part.plain_diff().len() <= max_bytes || contents.len() == 1,
                "seed {seed}"
            );
            delivered.extend(contents);
        }
        let mut expected = contents(&change);
        expected.sort();
        delivered.sort();
        assert_eq!(delivered, expected, "seed {seed}");
    }
}

#[test]
fn a_change_that_just_fits_is_one_part() {
    let change = change(&[("a.py", 30), ("b/c.py", 5)]);
    let size = change.plain_diff().len();
    assert_eq!(
        (split(&change, size).len(), split(&change, size - 1).len()),
        (1, 2)
    );
    assert_eq!(split(&change, usize::MAX).len(), 1);
}

#[test]
fn a_test_goes_with_its_source() {
    let change = change(&[
        ("src/a.py", 100),
        ("src/b.py", 100),
        ("tests/b.test.py", 100),
        ("tests/test_a.py", 100),
    ]);
    assert_eq!(
        paths(&change, 3500),
        [
            ["src/a.py", "tests/test_a.py"],
            ["src/b.py", "tests/b.test.py"]
        ]
    );
}

#[test]
fn a_folder_stays_whole_when_it_can() {
    let change = change(&[
        ("a/1", 100),
        ("a/2", 100),
        ("a/3", 100),
        ("a/4", 100),
        ("b/1", 100),
        ("b/2", 100),
    ]);
    assert_eq!(
        paths(&change, 5000),
        [vec!["a/1", "a/2", "a/3", "a/4"], vec!["b/1", "b/2"]]
    );
}

#[test]
fn parts_are_balanced() {
    let change = change(&[("big.py", 1010)]);
    let size = |part: &Part| part.extract(&change).plain_diff().len();
    let sizes: Vec<usize> = split(&change, 10_000).iter().map(size).collect();
    assert!(
        matches!(sizes[..], [a, b] if a.abs_diff(b) < 100),
        "{sizes:?}"
    );
}

#[test]
fn ten_thousand_namesakes_are_all_placed() {
    let path = |n: usize| format!("p{n}/{}", ["index.ts", "index.test.ts"][n % 2]);
    let change = Change {
        files: (0..10_000)
            .map(|n| file(&path(n), &["+x\n".to_owned()]))
            .collect(),
    };
    assert_eq!(paths(&change, 50_000).concat().len(), 10_000);
}

#[test]
fn a_plain_diff_reads_like_gits() {
    let added = FileDiff {
        status: Status::Added,
        ..file("new\n.py", &["+a\n+b\n".to_owned()])
    };
    let moved = FileDiff {
        renamed_from: Some("old.sh".to_owned()),
        note: Some("now executable".to_owned()),
        ..file("run.sh", &[])
    };
    let expected = r#"diff --git "a/new\n.py" "b/new\n.py"
--- /dev/null
+++ "b/new\n.py"
@@ -0,0 +1,2 @@ def f
+a
+b
diff --git a/old.sh b/run.sh
rename from old.sh
rename to run.sh
note: now executable
"#;
    assert_eq!(
        Change {
            files: vec![added, moved]
        }
        .plain_diff(),
        expected
    );
}
