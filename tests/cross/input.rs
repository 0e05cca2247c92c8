//! What goes in: bad input and settings, and what is masked before anything leaves.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::support::{DIFF, all_clear, defect, fake_token, says};

fn leaky_diff() -> String {
    let token = fake_token();
    format!(
        "diff --git a/conf.py b/conf.py\n--- a/conf.py\n+++ b/conf.py\n@@ -1,2 +1,2 @@\n \
         kept = \"{token}\"\n-old = \"{token}\"\n+connect(\"{token}\", verify=False)\n"
    )
}

#[test]
fn empty_input_and_usage_errors_exit_2_through_the_marker() {
    let project = Project::empty();
    for blank in ["", " \r\n\n", "\u{FEFF}"] {
        assert_contains(&project.cross(&[], blank).degraded(2), "empty input");
    }
    let mistakes: [(&[&str], _); 3] = [
        (&["--nope"], "--nope"),
        (&["--with", "gpt"], "cmd:PROGRAM"),
        (&["--timeout", "0"], "--timeout"),
    ];
    for (args, wanted) in mistakes {
        assert_contains(&project.cross(args, DIFF).degraded(2), wanted);
    }
    assert_contains(
        &project.cross(&["--help"], "").expect_code(0).stdout,
        "--scrub-only",
    );
}

#[test]
fn bad_settings_degrade_and_name_what_to_correct() {
    let project = Project::empty();
    project.agy("");
    for (toml, wanted) in [
        ("[cross]\nmodle = 'x'", "modle"),
        ("[cross]\nwith = 'x'", "cross.with"),
    ] {
        project.user_settings(toml);
        assert_contains(&project.cross(&[], DIFF).degraded(1), wanted);
    }
    assert!(project.prompts().is_empty());
}

#[test]
fn material_past_the_limit_is_refused() {
    let ran = Project::empty().cross(&[], &"x".repeat((32 << 20) + 1));
    assert_contains(&ran.degraded(1), "32 MiB");
}

#[test]
fn a_nul_in_the_material_still_reaches_agy() {
    let project = Project::empty();
    project.agy(&says(&all_clear("src/pager.py")));
    project.cross(&[], &format!("a\0b\n{DIFF}")).expect_code(0);
    assert_contains(&project.prompts()[0], DIFF);
}

#[test]
fn what_is_sent_is_what_scrub_only_shows_and_findings_still_locate() {
    let project = Project::with(&[(".gainsay.toml", "[scrub]\nallow = ['.*']\n")]);
    let shown = project
        .cross(&["--scrub-only"], &leaky_diff())
        .expect_code(0);
    assert_eq!(shown.stdout.lines().count(), leaky_diff().lines().count());
    let masked_line = &shown.stdout.lines().last().unwrap()[1..];

    project.agy(&says(&defect("conf.py:9", masked_line)));
    let ran = project.cross(&[], &leaky_diff()).expect_code(0);
    assert_contains(&ran.stdout, "DEFECT: conf.py:2\n");
    let prompt = &project.prompts()[0];
    assert_contains(prompt, &shown.stdout);
    assert_contains(&ran.stderr, "masked 3 github");
    for text in [prompt, &ran.stderr, &shown.stdout, &shown.stderr] {
        assert_lacks(text, &fake_token());
    }
}

#[test]
fn the_confirm_setting_stops_masked_material_until_it_is_confirmed() {
    let project = Project::empty();
    project.user_settings("[scrub]\nconfirm = true\n");
    project.agy(&says(&all_clear("conf.py, src/pager.py")));
    assert_contains(&project.cross(&[], &leaky_diff()).degraded(1), "--confirm");
    assert!(project.prompts().is_empty());
    project.cross(&[], DIFF).expect_code(0);
    project.cross(&["--confirm"], &leaky_diff()).expect_code(0);
    assert_lacks(&project.prompts().concat(), &fake_token());
}

#[test]
fn a_coloured_merge_diff_is_scrubbed_like_a_plain_one() {
    let plain = "diff --cc .env\n--- a/.env\n+++ b/.env\n@@@ -1,0 -1,0 +1,1 @@@\n\
                 ++DB_HOST=billing-db.corp.internal\n";
    let coloured: String = plain
        .lines()
        .map(|line| format!("\x1b[1m{line}\x1b[m\n"))
        .collect();
    let shown = Project::empty()
        .cross(&["--scrub-only"], &coloured)
        .expect_code(0);
    assert_lacks(&shown.stdout, "billing-db.corp.internal");
}

#[test]
fn a_latin1_byte_does_not_erase_line_endings() {
    let project = Project::empty();
    let script = r#"printf 'diff --git a/x.sh b/x.sh\n--- a/x.sh\n+++ b/x.sh\n@@ -1,2 +1,2 @@\n # caf\351\n-run\n+run\r\n' | "$0" --scrub-only"#;
    let mut command = project.command("sh");
    command
        .arg("-c")
        .arg(script)
        .arg(crate::common::CROSS_REVIEW);
    let ran = crate::common::run(&mut command, "").expect_code(0);
    assert_contains(&ran.stdout, "+run\r\n");
}

fn blocks(artifact: &str) -> String {
    let example = DIFF.replace("pager", "example");
    format!(
        "=== ARTIFACT ===\n{artifact}=== CONTRACT ===\n- pages hold `size`\n=== RULES ===\nNever:\n{example}"
    )
}

#[test]
fn of_three_blocks_only_the_artifact_is_under_review() {
    for material in [blocks(DIFF), blocks(DIFF).replace('\n', "\r\n")] {
        let project = Project::empty();
        project.agy(&says(&all_clear("src/pager.py")));
        project.cross(&[], &material).expect_code(0);
        assert_contains(&project.prompts()[0], &material);
        assert_contains(
            &project.prompts()[0],
            include_str!("../../plugin/second-opinion-blocks.md"),
        );
    }
}

#[test]
fn an_artifact_may_be_prose_but_not_empty() {
    let project = Project::empty();
    let found = defect("ARTIFACT:1", "Delete the backup first.");
    project.agy(&says(&found));
    let ran = project.cross(
        &["--tier", "wording"],
        &blocks("Delete the backup first.\n"),
    );
    assert_eq!(ran.expect_code(0).stdout, found);
    assert_contains(
        &project.cross(&[], &blocks("\n")).degraded(2),
        "empty input",
    );
}

#[test]
fn a_model_that_cannot_review_degrades_with_its_reason_and_no_retry() {
    for material in [DIFF, "A plan."] {
        let project = Project::empty();
        project.agy(&says(&format!(
            "CANNOT REVIEW: it is cut off\n\n{}",
            all_clear("src/pager.py")
        )));
        assert_contains(&project.cross(&[], material).degraded(1), "it is cut off");
        assert_eq!(project.prompts().len(), 1);
    }
}
