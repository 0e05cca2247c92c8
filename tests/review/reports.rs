//! What a person reads.

use std::process::Stdio;

use crate::common::{GAINSAY, assert_contains, assert_lacks, run};
use crate::pager::{self, INVENTED_FINDING, TRUE_FINDING};

#[test]
fn the_text_report_reads_like_a_compiler() {
    let project = pager::project();
    project.write("Cargo.lock", "# lock\n");
    let answer = format!("{TRUE_FINDING}\n{INVENTED_FINDING}");
    let text = project
        .gainsay_reading(&["check"], &answer)
        .expect_code(0)
        .stdout;
    let unstable = regex::Regex::new(r"(Base|Run) [0-9a-f]+").unwrap();
    insta::assert_snapshot!(unstable.replace_all(&text, "$1 ID"));
}

#[test]
fn the_text_report_says_when_nothing_was_left_uncovered() {
    let ran = pager::project().gainsay_reading(&["check"], TRUE_FINDING);
    assert_contains(&ran.stdout, "Areas not covered: none");
}

#[test]
fn control_characters_from_code_and_models_never_reach_the_terminal() {
    let project = pager::project();
    project.write("evil\u{1b}[2J.py", "x = '\u{1b}]0;title\u{7}'\n");
    let answer = TRUE_FINDING.replace("too many", "\u{1b}[31mred\u{202e}")
        + &INVENTED_FINDING.replace("never", "\u{9b}2J");
    let with = crate::model(&project, &crate::say(&answer));
    for text in [
        project.gainsay(&["review", "--with", &with]).stdout,
        project.gainsay(&["review"]).stdout,
    ] {
        assert_contains(&text, "\\u{1b}");
        assert!(
            !text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{text}"
        );
    }
}

#[test]
fn a_terminal_gets_colour_and_progress_unless_no_color_is_set() {
    let project = pager::project();
    let with = crate::model(
        &project,
        &format!("sleep 0.3\n{}", crate::say(TRUE_FINDING)),
    );
    let in_terminal = |no_color: &str| {
        let mut script = project.command("script");
        script.env("TERM", "xterm").env("NO_COLOR", no_color);
        run(
            script.args([
                "-qec",
                &format!("'{GAINSAY}' review --with '{with}'"),
                "/dev/null",
            ]),
            "",
        )
        .stdout
    };
    let coloured = in_terminal("");
    assert_contains(&coloured, "\u{1b}[1m");
    assert_contains(&coloured, "of 1 answered");
    assert_lacks(&in_terminal("1"), "\u{1b}[1m");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = pager::project();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command(GAINSAY);
    let output = command
        .arg("review")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
fn a_finding_that_mentions_the_all_clear_does_not_print_it() {
    let project = pager::project();
    let answer = TRUE_FINDING.replace("it holds one more", "it prints NO ISSUES FOUND");
    for format in ["text", "host", "html", "sarif"] {
        let ran = project.gainsay_reading(&["check", "--format", format], &answer);
        assert_lacks(&ran.expect_code(0).stdout, "NO ISSUES FOUND");
    }
}
