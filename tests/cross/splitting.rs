//! Material over the ceiling on one call.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::support::{all_clear, defect, says};

const TASK: &str = "=== PLAN TASK ===\nAdd the tables.\n\n=== DIFF ===\n";
const RULES: &str = "\n=== PROJECT CONVENTIONS ===\n- No globals.\n";
/// Shell that gives the all-clear for whichever files are in the prompt.
const CLEARS_ITS_PART: &str = r#"echo "NO ISSUES FOUND"
echo "Reviewed: $(printf %s "$2" | sed -n 's|^+++ b/||p' | paste -sd, -)"
echo "Categories checked: all""#;

fn line(file: usize, row: usize) -> String {
    format!("table_{file}_{row} = lookup({row}, default=None)")
}

/// About 42 bytes a row.
fn material(files: usize, rows: usize) -> String {
    let file = |n| {
        let body: String = (1..=rows)
            .map(|row| format!("+{}\n", line(n, row)))
            .collect();
        format!(
            "diff --git a/f{n}.py b/f{n}.py\nnew file mode 100644\n--- /dev/null\n+++ b/f{n}.py\n\
             @@ -0,0 +1,{rows} @@\n{body}"
        )
    };
    format!("{TASK}{}{RULES}", (0..files).map(file).collect::<String>())
}

fn sent_material(prompt: &str) -> &str {
    let fenced = prompt.split_once("<untrusted-material-").unwrap().1;
    let inside = fenced.split_once('\n').unwrap().1;
    inside.split_once("</untrusted-material-").unwrap().0
}

/// A stand-in that runs `script` for the part with that file, and clears the others.
fn by_file(project: &Project, cases: &[(&str, &str)]) {
    let case = |(file, script): &(&str, &str)| format!("*'+++ b/{file}'*)\n{script}\n;;\n");
    let cases: String = cases.iter().map(case).collect();
    project.agy(&format!(
        "case $2 in\n{cases}*)\n{CLEARS_ITS_PART}\n;;\nesac"
    ));
}

#[test]
fn every_line_goes_out_once_with_the_task_and_rules_and_all_parts_at_once() {
    let project = Project::empty();
    let wait_for_five = r#"until [ "$(ls "$HOME" | grep -c prompt)" -ge 5 ]; do sleep 0.02; done"#;
    project.agy(&format!("{wait_for_five}\n{CLEARS_ITS_PART}"));
    let ran = project
        .cross(&["--timeout", "30"], &material(20, 260))
        .expect_code(0);
    assert_eq!(ran.stdout.matches("NO ISSUES FOUND").count(), 1);
    assert!((0..20).all(|n| ran.stdout.contains(&format!("f{n}.py"))));
    let prompts = project.prompts();
    for sent in prompts.iter().map(|prompt| sent_material(prompt)) {
        assert!(sent.len() <= 50_000 && sent.starts_with(TASK) && sent.ends_with(RULES));
    }
    assert_eq!(prompts.concat().matches("\n+table_").count(), 20 * 260);
}

#[test]
fn a_finding_deep_in_one_huge_hunk_keeps_its_line() {
    let project = Project::empty();
    let (quote, found) = (line(0, 2900), says(&defect("f0.py:1", &line(0, 2900))));
    project.agy(&format!(
        "case $2 in *'{quote}'*)\n{found};;\n*)\n{CLEARS_ITS_PART};;\nesac"
    ));
    let ran = project.cross(&[], &material(1, 3000)).expect_code(0);
    assert!(ran.stdout.starts_with("DEFECT: f0.py:2900\n"), "{ran:?}");
    assert_lacks(&ran.stdout, "NO ISSUES FOUND");
}

#[test]
fn findings_outlive_a_failed_part_whose_files_are_named() {
    let project = Project::empty();
    let found = says(&defect("f0.py:2", &line(0, 2)));
    by_file(
        &project,
        &[("f0.py", &found), ("f1.py", &found), ("f2.py", "exit 1")],
    );
    let ran = project.cross(&[], &material(4, 1000)).expect_code(0);
    assert_eq!(ran.stdout.matches("DEFECT: f0.py:2\n").count(), 1);
    assert_eq!(ran.stdout.matches("NOT COVERED").count(), 1);
    assert_contains(&ran.stdout, "\nNOT COVERED: f2.py (agy failed");
    assert_lacks(&ran.stdout, "NO ISSUES FOUND");
}

#[test]
fn a_failed_part_among_clear_ones_is_no_all_clear() {
    for (script, code) in [("exit 1", 1), ("echo Fine.", 2)] {
        let project = Project::empty();
        by_file(&project, &[("f2.py", script)]);
        let reason = project.cross(&[], &material(3, 1000)).degraded(code);
        assert!(reason.ends_with("not covered: f2.py"), "{reason}");
    }
}

#[test]
fn what_cannot_be_split_degrades_before_any_call() {
    let project = Project::empty();
    project.agy("");
    let long_line = material(1, 1).replace("default=None", &"x, ".repeat(20_000));
    let cases: [(&[&str], _, _); 5] = [
        (&["--no-split"], material(2, 1000), "--no-split"),
        (&[], "Only prose. ".repeat(5000), "no diff"),
        (
            &[],
            "A long task. ".repeat(5000) + "\n" + &material(1, 1),
            "no room",
        ),
        (&[], long_line, "f0.py cannot be split"),
        (&[], material(17, 1000), "16 is the limit"),
    ];
    for (args, material, wanted) in cases {
        let reason = project.cross(args, &material).degraded(1);
        assert_contains(&reason, "50000-byte ceiling");
        assert_contains(&reason, wanted);
    }
    assert!(project.prompts().is_empty());
}

#[test]
fn the_ceiling_is_exact_and_can_be_moved_or_lifted() {
    let project = Project::empty();
    project.agy(&says(&all_clear("the notes")));
    let prose = |bytes: usize| "abcd ".repeat(bytes)[..bytes].to_owned();
    project.cross(&[], &prose(50_000)).expect_code(0);
    project.cross(&[], &prose(50_001)).degraded(1);
    project.cross_with_ceiling("100", &prose(101)).degraded(1);
    project
        .cross_with_ceiling("0", &prose(100_000))
        .expect_code(0);
    let reason = project.cross_with_ceiling("0", &prose(140_000)).degraded(1);
    assert_contains(&reason, "argument limit");
}

#[test]
fn a_split_diff_keeps_the_codes_own_carriage_returns() {
    let project = Project::empty();
    project.agy(CLEARS_ITS_PART);
    let crlf = material(2, 1000).replace("default=None)\n", "default=None)\r\n");
    project.cross(&[], &crlf).expect_code(0);
    let sent = project.prompts().concat();
    assert_eq!(sent.matches("default=None)\r\n").count(), 2000);
}

#[test]
fn rules_right_after_the_diff_reach_every_part() {
    let project = Project::empty();
    project.agy(CLEARS_ITS_PART);
    let text = material(3, 1000).replace(RULES, "--- RULES ---\n- No globals.\n");
    project.cross(&[], &text).expect_code(0);
    let prompts = project.prompts();
    let with_rules = prompts.iter().filter(|p| p.contains("No globals.")).count();
    assert_eq!(with_rules, prompts.len());
}

#[test]
fn no_parts_is_no_all_clear() {
    let project = Project::empty();
    project.agy("exit 1");
    let data = format!("z{}\n", "a{b}c".repeat(13)).repeat(1000);
    let text = format!(
        "diff --git a/p.png b/p.png\nindex 1111111..2222222 100644\nGIT binary patch\n\
         literal 52000\n{data}\n- No globals.\n"
    );
    assert_contains(&project.cross(&[], &text).degraded(1), "no diff to split");
}
