//! `gainsay review --with`.

use crate::common::{Project, Ran, assert_contains, assert_lacks};
use crate::pager::{self, ALL_CLEAR, PROSE, TRUE_FINDING};
use crate::{large_change, model, prompts, say};

fn review(project: &Project, script: &str) -> Ran {
    project.gainsay(&[
        "review",
        "--with",
        &model(project, script),
        "--format",
        "json",
    ])
}

#[test]
fn the_model_gets_its_role_and_a_snapshot() {
    let project = pager::project();
    let checks = "test \"$GAINSAY_ROLE\" = adversarial-reviewer && grep -q 'size + 1' src/pager.py || exit 9";
    let report = review(&project, &format!("{checks}\n{}", say(TRUE_FINDING)))
        .expect_code(0)
        .json();
    assert_eq!(report["findings"][0]["line"], 3);
}

#[test]
fn no_model_is_called_unless_one_is_named() {
    let project = pager::project();
    project.stand_in(
        "claude",
        &format!("touch '{}/prompt-claude'", project.outer.display()),
    );
    let text = project.gainsay(&["review"]).expect_code(0).stdout;
    assert_contains(&text, "No model read this change");
    assert_lacks(&text, "NO ISSUES FOUND");
    assert_eq!(
        project.gainsay(&["review", "--format", "json"]).json()["outcome"],
        "checks-only"
    );
    assert!(prompts(&project).is_empty());

    project.user_settings(&format!(
        "[review]\nwith = \"{}\"\n",
        model(&project, &say(ALL_CLEAR))
    ));
    assert_contains(&project.gainsay(&["review"]).stdout, "NO ISSUES FOUND");
}

#[test]
fn an_empty_change_says_so_and_calls_no_model() {
    let project = pager::project();
    let with = model(&project, &say(ALL_CLEAR));
    let text = project
        .gainsay(&["review", "HEAD..HEAD", "--with", &with])
        .expect_code(0)
        .stdout;
    assert_contains(&text, "No changes");
    assert!(prompts(&project).is_empty());
}

#[test]
fn a_reviewer_that_did_not_review_is_incomplete_with_the_true_cause() {
    let admission = say(&format!("I could not read the diff.\n\n{ALL_CLEAR}"));
    let cases = [
        (&*admission, "read"),
        ("exit 0", "empty"),
        ("echo boom >&2; exit 7", "boom"),
        (&say(PROSE), "twice"),
    ];
    for (script, cause) in cases {
        let report = review(&pager::project(), script).expect_code(3).json();
        assert_eq!(report["outcome"], "incomplete");
        assert_contains(report["not_covered"][0].as_str().unwrap(), cause);
    }
}

#[test]
fn a_rejected_answer_is_asked_again_with_the_reason() {
    let project = pager::project();
    let script = format!(
        "if grep -q 'was rejected' \"$prompt\"; then\n{}\nelse echo Fine.; fi",
        say(TRUE_FINDING)
    );
    let report = review(&project, &script).expect_code(0).json();
    assert_eq!(
        (&report["outcome"], &report["calls"]),
        (&"findings".into(), &2.into())
    );
}

#[test]
fn a_reviewer_cannot_change_the_tree() {
    let project = pager::project();
    project.write("staged.txt", "staged\n");
    project.git(&["add", "staged.txt"]);
    let state = || {
        let asked = [
            &["status", "--short"][..],
            &["stash", "list"],
            &["for-each-ref"],
        ];
        (
            asked.map(|args| project.git(args)),
            project.read("src/pager.py"),
        )
    };
    let before = state();
    let vandal = "echo x >new.txt; echo x >src/pager.py; git stash; git branch stray; git add -A";
    review(
        &project,
        &format!("({vandal}) >/dev/null 2>&1\n{}", say(TRUE_FINDING)),
    )
    .expect_code(0);
    assert_eq!(state(), before);
}

#[test]
fn a_rate_limited_review_resumes_without_repeating_a_call() {
    let project = large_change(4, 1500);
    project.user_settings("[review]\nparallel = 1\n");
    let limit = format!(
        "cd '{}'; if [ \"$(ls prompt-* | wc -l)\" = 3 ] && mkdir limited; then rm \"$prompt\"; echo '429 Too Many Requests' >&2; exit 1; fi",
        project.outer.display()
    );
    let script = format!(
        "{limit}\n{}",
        say("NO ISSUES FOUND\nReviewed: pkg/\nCategories checked: spec")
    );
    let paused = review(&project, &script).expect_code(3);
    assert_contains(&paused.stderr, "resumes");
    assert_eq!(prompts(&project).len(), 2);

    let resumed = review(&project, &script).expect_code(0).json();
    assert_eq!(
        (&resumed["run"], &resumed["outcome"]),
        (&paused.json()["run"], &"clean".into())
    );
    assert_eq!(prompts(&project).concat().matches("+last_").count(), 4);
}

#[test]
fn max_calls_is_obeyed_and_what_it_cut_is_listed() {
    let project = large_change(4, 1500);
    let with = model(&project, &say(PROSE));
    let ran = project
        .gainsay(&["review", "--with", &with, "--max-calls", "2"])
        .expect_code(3);
    assert_eq!(prompts(&project).len(), 2);
    assert_contains(&ran.stdout, "--max-calls");
}

#[test]
fn bad_flags_are_usage_errors() {
    let project = pager::project();
    for flags in [
        ["--with", "nobody"],
        ["--timeout", "0"],
        ["--format", "pdf"],
    ] {
        project
            .gainsay(&[&["review"], &flags[..]].concat())
            .expect_code(2);
    }
}

#[test]
fn with_scrub_confirm_a_prompt_that_needed_masking_waits_for_the_user() {
    let project = pager::project();
    project.write(
        "src/pager.py",
        format!("# by dev@{}.org\n{}", "realmail", pager::BROKEN),
    );
    project.user_settings("[scrub]\nconfirm = true\n");
    let with = model(&project, &say(ALL_CLEAR));
    assert_contains(
        &project
            .gainsay(&["review", "--with", &with])
            .expect_code(1)
            .stderr,
        "--confirm",
    );
    assert!(prompts(&project).is_empty());
    project
        .gainsay(&["review", "--with", &with, "--confirm"])
        .expect_code(0);
    assert_lacks(&prompts(&project)[0], "realmail");
}
