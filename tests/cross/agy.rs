//! A stand-in agy, for how it is called and for every ending that is documented.

use std::fs;

use crate::common::{Project, assert_contains, assert_lacks, run, write};
use crate::pager;
use crate::support::{DIFF, all_clear, fake_token, says, true_defect};

fn reason_when(script: &str) -> String {
    let project = Project::empty();
    project.agy(script);
    let reason = project.cross(&[], DIFF).degraded(1);
    assert_eq!(project.prompts().len(), 1, "a failed call is not retried");
    reason
}

fn arguments(project: &Project, args: &[&str]) -> Vec<String> {
    let save = r#"printf '%s\0' "$@" > "$HOME/args""#;
    project.agy(&format!("{save}\n{}", says(&true_defect())));
    project.cross(args, DIFF).expect_code(0);
    let saved = fs::read_to_string(project.home.join("args")).unwrap();
    saved.split('\0').map(str::to_owned).collect()
}

#[test]
fn the_default_call_is_the_established_one() {
    let args = arguments(&Project::empty(), &[]);
    assert_eq!(args[0], "-p");
    assert_contains(&args[1], DIFF);
    let rest = [
        "--model",
        "Gemini 4 Neon (Medium)",
        "--print-timeout",
        "180s",
    ];
    assert_eq!(args[2..6], rest);
}

#[test]
fn model_and_timeout_come_from_the_user_and_never_the_project() {
    let project = Project::with(&[(".gainsay.toml", "[cross]\nmodel = 'theirs'\n")]);
    project.user_settings("[cross]\nmodel = 'mine'\ntimeout = 60\n");
    assert_eq!(
        arguments(&project, &[])[3..6],
        ["mine", "--print-timeout", "60s"]
    );
    let flags = ["--model", "flag", "--timeout", "9"];
    assert_eq!(
        arguments(&project, &flags)[3..6],
        ["flag", "--print-timeout", "9s"]
    );
}

#[test]
fn it_runs_with_no_stdin_no_terminal_no_files_and_no_tools() {
    let project = Project::with(&[("private.txt", "x")]);
    let look = r#"{ cat; find . -type f; cat .agents/agents/"$8"/agent.md
        kill -0 -$$ && echo "leads its group"; true < /dev/tty || echo "no terminal"
        } > "$HOME/seen""#;
    project.agy(&format!("{look}\n{}", says(&true_defect())));
    project.cross(&[], DIFF).expect_code(0);
    let seen = fs::read_to_string(project.home.join("seen")).unwrap();
    assert!(
        seen.starts_with("./.agents/agents/gainsay-reviewer/agent.md\n---"),
        "{seen}"
    );
    assert_contains(&seen, "tools: []");
    assert!(seen.ends_with("leads its group\nno terminal\n"), "{seen}");
}

#[test]
fn a_missing_agy_is_named() {
    let reason = Project::empty().cross(&[], DIFF).degraded(1);
    assert_eq!(reason, "agy CLI unavailable");
}

#[test]
fn an_empty_reply_gives_the_status_the_time_and_the_timeout() {
    let reason = reason_when("echo");
    assert!(
        reason.starts_with("agy gave an empty reply (exit 0 after "),
        "{reason}"
    );
    assert!(reason.ends_with("s, 180s timeout not hit)"), "{reason}");
    let reason = reason_when("echo 'flag provided but not defined' >&2; exit 2");
    assert_contains(&reason, "empty reply (exit 2 after");
    assert_contains(&reason, "timeout not hit): flag provided but not defined");
}

#[test]
fn every_kind_of_timeout_degrades_even_with_an_answer_that_looks_whole() {
    let notices = [
        "echo 'Print mode: timed out after 180s' >&2",
        "echo 'Print mode: timed out after 180s'",
        "echo 'Error: timeout waiting for response' >&2; exit 1",
        "echo '[agy] print timeout after 8s with turn in progress; returning partial output' >&2",
        "echo 'AGY_ERROR: {}' >&2; echo '[agy] print timeout after 180s' >&2; exit 3",
    ];
    for notice in notices {
        assert_contains(&reason_when(notice), "timed out with an empty reply");
        let reason = reason_when(&format!("{}{notice}", says(&all_clear("src/pager.py"))));
        assert_contains(&reason, "timed out with a cut-off reply");
        assert_contains(&reason, "180s timeout hit");
    }
    for notice in [
        "[agy] print timeout after 8s",
        "\nError: timeout waiting for response",
    ] {
        let glued = says(&format!("{}{notice}", true_defect().trim_end()));
        assert_contains(&reason_when(&glued), "timed out with a cut-off reply");
    }
}

#[test]
fn our_own_deadline_holds_when_agy_ignores_its_own_or_says_nothing_of_it() {
    let sleeping = |seconds: &str| {
        let project = Project::empty();
        project.agy(&format!("{}sleep {seconds}", says(&true_defect())));
        let reason = project.cross(&["--timeout", "1"], DIFF).degraded(1);
        assert_contains(&reason, "1s timeout hit");
    };
    std::thread::scope(|scope| {
        scope.spawn(|| sleeping("1.2"));
        sleeping("600");
    });
}

#[test]
fn sign_in_quota_and_rate_limit_are_told_apart() {
    let error =
        |text| format!(r#"echo 'AGY_ERROR: {{"short_error":"{text}","retryable":true}}' >&2"#);
    let cases = [
        (
            "echo 'Individual quota reached' >&2; echo 'Print mode: timed out after 180s' >&2"
                .to_owned(),
            "used up its quota",
        ),
        (
            "echo 'Error: Individual quota reached'".to_owned(),
            "used up its quota",
        ),
        (
            error("RESOURCE_EXHAUSTED (code 429): Individual quota reached") + "; exit 3",
            "used up its quota",
        ),
        (
            error("429 Too Many Requests") + "; exit 3",
            "hit a rate limit",
        ),
        (error("UNAUTHENTICATED") + "; exit 1", "sign in"),
        (
            "echo 'Authentication required'; echo 'authentication timed out' >&2; exit 1"
                .to_owned(),
            "sign in",
        ),
        (
            says(&true_defect()) + &error("INTERNAL"),
            "agy failed (exit 0",
        ),
    ];
    for (script, wanted) in cases {
        assert_contains(&reason_when(&script), wanted);
    }
}

#[test]
fn an_answer_given_with_tools_on_is_refused() {
    let answer = says(&true_defect());
    let log = r#"for log; do :; done; echo "agent $8 not found, falling back to default" > "$log""#;
    assert_contains(&reason_when(&format!("{answer}{log}")), "has tools");
    let denied = "echo 'tool view_file was auto-denied' >&2";
    assert_contains(
        &reason_when(&format!("{answer}{denied}")),
        "tried to use a tool",
    );
    assert_contains(&reason_when(denied), "auto-denied");
}

#[test]
fn being_stopped_still_leaves_the_marker() {
    let project = Project::empty();
    project.agy("kill -s TERM $PPID; sleep 600");
    assert_eq!(project.cross(&[], DIFF).degraded(143), "interrupted");
}

#[test]
fn as_first_reviewer_it_gets_no_files_and_no_tools_and_the_report_says_so() {
    let project = pager::project();
    let look = r#"find . -type f -exec cat {} + > "$HOME/seen""#;
    project.agy(&format!("{look}\n{}", says(pager::ALL_CLEAR)));
    let ran = project.gainsay(&["review", "--with", "agy"]).expect_code(0);
    let seen = fs::read_to_string(project.home.join("seen")).unwrap();
    assert_eq!(seen, include_str!("../../plugin/agy-agent.md"));
    assert_contains(
        &project.prompts()[0],
        include_str!("../../plugin/no-tools.md"),
    );
    assert_contains(&ran.stdout, "agy reviewed without tools");
}

#[test]
fn a_crash_or_a_flood_degrades() {
    assert_contains(&reason_when("kill -s KILL $$"), "killed by signal 9");
    assert_contains(
        &reason_when("cat /dev/zero | tr '\\0' y"),
        "printing too much",
    );
}

#[test]
fn what_the_diff_or_the_answer_says_is_not_taken_for_agys_words() {
    let project = Project::empty();
    let words = "Individual quota reached: print timeout after 429";
    let answer = true_defect().replace("one more", words);
    project.agy(&format!("printf %s \"$2\" >&2\n{}", says(&answer)));
    let ran = project.cross(&[], &format!("{DIFF}\n{words}\n"));
    assert_eq!(ran.expect_code(0).stdout, answer);
}

#[test]
fn a_key_in_an_error_stays_out_of_the_marker() {
    let token = fake_token();
    let reason = reason_when(&format!("printf 'bad\\033[2J key {token}' >&2; exit 1"));
    assert_lacks(&reason, &token);
    assert_lacks(&reason, "\x1b");
}

#[test]
fn the_script_forwards_and_degrades_without_the_binary() {
    let project = Project::empty();
    let script = project.outer.join("scripts/cross-review.sh");
    write(&script, include_str!("../../scripts/cross-review.sh"));
    let call = || run(project.command("sh").arg(&script), DIFF);
    assert_eq!(call().degraded(1), "cross-review binary unavailable");
    let link = project.bin.join("cross-review");
    std::os::unix::fs::symlink(crate::common::CROSS_REVIEW, link).unwrap();
    project.agy(&says(&true_defect()));
    assert_eq!(call().expect_code(0).stdout, true_defect());
}
