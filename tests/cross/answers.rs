//! Answers are held to the contract, and their citations to the material.

use crate::common::{Project, Ran, assert_contains, assert_lacks};
use crate::support::{DIFF, QUOTE, all_clear, defect, true_defect};

fn answered(answer: &str, material: &str) -> Ran {
    let project = Project::empty();
    project.agy_answering(answer, answer);
    project.cross(&[], material)
}

#[test]
fn a_sound_answer_passes_through_and_the_model_is_named() {
    let old_spelling =
        "DEFECT: src/pager.py:14\nSpec says: two\nActual: three\nMinimal reproducer: page(x)\n";
    let test = "```python\n# tests/test_pager.py\nassert page([1, 2], 0, 1) == [1]\n```\n";
    for answer in [
        &true_defect(),
        &all_clear("src/pager.py"),
        old_spelling,
        test,
    ] {
        let ran = answered(answer, DIFF).expect_code(0);
        assert_eq!(ran.stdout, answer);
        assert_contains(&ran.stderr, "reviewed by Gemini 4 Neon (Medium) via agy\n");
    }
}

#[test]
fn claude_through_agy_is_called_the_same_vendor() {
    let project = Project::empty();
    project.agy_answering(&true_defect(), "");
    let ran = project.cross(&["--model", "claude-opus-5-5-high"], DIFF);
    assert_contains(&ran.expect_code(0).stderr, "same vendor");
}

#[test]
fn a_broken_answer_goes_back_once_with_the_reason() {
    let project = Project::empty();
    project.agy_answering(&defect("src/ghost.py:9", "boo()"), &true_defect());
    assert_eq!(
        project.cross(&[], DIFF).expect_code(0).stdout,
        true_defect()
    );
    let prompts = project.prompts();
    assert_eq!(prompts.len(), 2);
    assert_contains(&prompts[1], "src/ghost.py");
}

#[test]
fn breaking_the_contract_twice_exits_2() {
    let answers = [
        "Looks good to me.".to_owned(),
        defect("src/ghost.py:99999", "boo()"),
        defect("src/pager.py:14", "launch_missiles()"),
        all_clear("docs/"),
    ];
    for answer in answers {
        let project = Project::empty();
        project.agy_answering(&answer, &answer);
        assert_contains(&project.cross(&[], DIFF).degraded(2), "contract twice");
        assert_eq!(project.prompts().len(), 2);
    }
}

#[test]
fn a_retry_that_never_answers_exits_1() {
    let project = Project::empty();
    project.agy_answering("Looks good to me.", "");
    assert_contains(&project.cross(&[], DIFF).degraded(1), "empty reply");
}

#[test]
fn a_wrong_line_is_corrected_and_an_invented_finding_dropped() {
    let answer = defect("src/pager.py:140", QUOTE) + "\n" + &defect("src/ghost.py:1", "boo()");
    let ran = answered(&answer, DIFF).expect_code(0);
    assert!(
        ran.stdout.starts_with("DEFECT: src/pager.py:14\n"),
        "{ran:?}"
    );
    assert_lacks(&ran.stdout, "ghost");
    assert_contains(&ran.stderr, "(no-such-file)");
}

#[test]
fn an_all_clear_beside_a_finding_is_void() {
    let answer = format!("{}\n{}", true_defect(), all_clear("src/pager.py"));
    assert_lacks(
        &answered(&answer, DIFF).expect_code(0).stdout,
        "NO ISSUES FOUND",
    );
}

#[test]
fn citations_are_checked_however_the_diff_was_pasted() {
    let plain = DIFF.split_once("100644\n").unwrap().1;
    let materials = [
        format!(
            "=== DIFF ===\n{DIFF}\n=== PLAN TASK ===\n- page\n=== PROJECT CONVENTIONS ===\n- x\n"
        ),
        format!("commit 0123abc\nAuthor: dev\n\n    Page it\n\n{DIFF}"),
        format!("Review this:\n```diff\n{plain}```\n"),
        format!("\u{FEFF}{}", DIFF.replace('\n', "\r\n")),
        DIFF.replace("-12,3 +12,3", "-12,1 +12,40"),
        DIFF.lines()
            .map(|line| format!("\x1b[1m{line}\x1b[m\n"))
            .collect(),
    ];
    for material in materials {
        let ran = answered(&defect("src/pager.py:3", QUOTE), &material);
        assert_contains(&ran.expect_code(0).stdout, "DEFECT: src/pager.py:14\n");
        answered(&defect("src/ghost.py:1", "boo()"), &material).degraded(2);
    }
}

#[test]
fn material_without_a_diff_is_held_to_the_form_alone() {
    let plan = "A plan: cache every page for ever.\n";
    let answer = defect("PLAN.md:1", "for ever");
    assert_eq!(answered(&answer, plan).expect_code(0).stdout, answer);
    answered("Seems fine.", plan).degraded(2);
}

#[test]
fn an_answer_cannot_drive_the_terminal() {
    let answer = true_defect().replace("one more", "\x1b[2Jmore");
    assert_lacks(&answered(&answer, DIFF).expect_code(0).stdout, "\x1b");
}

#[test]
fn a_line_is_found_when_two_commits_change_one_file() {
    let lower = DIFF.replace("-12,3 +12,3", "-112,3 +112,3");
    let material = format!("commit 2222222\n\n{lower}\ncommit 1111111\n\n{DIFF}");
    let answer =
        "DEFECT: src/pager.py:114\nSpec says: two\nActual: three\nMinimal reproducer: page(x)\n";
    let ran = answered(answer, &material).expect_code(0);
    assert_contains(&ran.stdout, "DEFECT: src/pager.py:114\n");
}

#[test]
fn a_wrong_line_is_corrected_beside_a_right_one() {
    let other = defect("src/pager.py:140", QUOTE).replace("it holds one more", "pages overlap");
    let ran = answered(&format!("{}\n{other}", true_defect()), DIFF).expect_code(0);
    assert_lacks(&ran.stdout, "src/pager.py:140");
}
