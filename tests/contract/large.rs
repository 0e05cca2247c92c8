//! A hunk larger than a part.

use crate::common::{Project, assert_contains};

#[test]
fn each_line_of_a_huge_hunk_reaches_one_reviewer_with_its_number() {
    let project = Project::with(&[("README.md", "start\n")]);
    let padding = "x".repeat(80);
    let lines: Vec<String> = (1..=8000)
        .map(|n| format!("row_{n} = '{padding}'"))
        .collect();
    project.write("huge.py", lines.join("\n"));

    let started = project
        .gainsay(&["start", "--format", "json"])
        .expect_code(0)
        .json();
    let jobs = started["jobs"].as_array().unwrap();
    assert!(jobs.len() > 1, "{started}");
    let mut delivered = Vec::new();
    for job in jobs {
        let text = project
            .gainsay(&["job", job["id"].as_str().unwrap()])
            .expect_code(0)
            .stdout;
        assert_contains(&text, "huge.py");
        let rows = text.lines().filter(|line| line.contains("+row_"));
        delivered.extend(rows.map(|line| line.trim().to_owned()));
    }
    let expected: Vec<String> = (1..)
        .zip(&lines)
        .map(|(n, line)| format!("{n} +{line}"))
        .collect();
    assert!(delivered == expected, "{} lines arrived", delivered.len());
}
