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
    for format in ["text", "host", "html", "sarif", "markdown"] {
        let ran = project.gainsay_reading(&["check", "--format", format], &answer);
        assert_lacks(&ran.expect_code(0).stdout, "NO ISSUES FOUND");
    }
}

/// A change of fourteen one-line files, and a claim about each with the priority that `rank` gives.
fn fourteen(rank: fn(usize) -> &'static str) -> (crate::common::Project, String) {
    let (project, mut answer) = (pager::project(), String::new());
    for n in (1..=14).rev() {
        project.write(&format!("f{n:02}.py"), format!("limit_{n} = -1\n"));
        answer += &format!(
            "DEFECT: f{n:02}.py:1\nSummary: limit {n} is negative\n{}Quote: limit_{n} = -1\n\
             Expected: a bound for {n}\nActual: none\n\n",
            rank(n)
        );
    }
    (project, answer)
}

fn one_serious(n: usize) -> &'static str {
    match n {
        3 => "Priority: P0\n",
        n if n % 2 == 0 => "Priority: P3\n",
        _ => "Priority: P2\n",
    }
}

#[test]
fn the_worst_comes_first_and_only_it_takes_more_than_a_line() {
    let (project, answer) = fourteen(one_serious);
    let text = project.gainsay_reading(&["check"], &answer).stdout;
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines.len() < 50, "{text}");
    assert_contains(lines[0], "14 findings (1 P0, 6 P2, 7 P3)");
    let files = lines[3..17].iter().map(|line| &line[19..21]);
    let order = "03 13 11 09 07 05 01 14 12 10 08 06 04 02";
    assert_eq!(Vec::from_iter(files).join(" "), order);
    assert_eq!(text.matches("expected: ").count(), 1);
    assert_lacks(&text, "not-run");
    assert_contains(&text, "gainsay show ID");
    let expanded = project.gainsay(&["show", &lines[4][4..10]]).stdout;
    assert_contains(&expanded, "expected: a bound for 13");
}

#[test]
fn findings_that_nobody_ranked_keep_their_order_and_are_shown_in_full() {
    let (project, answer) = fourteen(|_| "");
    let json = ["check", "--format", "json"];
    let report = project.gainsay_reading(&json, &answer).json();
    let first = &report["findings"][0];
    assert_eq!(first["path"], "f14.py");
    assert_eq!(first["priority"], "P2");
    assert_eq!(first["priority_assumed"], true);
    let text = project.gainsay(&["show"]).stdout;
    assert_eq!(text.matches("expected: ").count(), 14);
}

#[test]
fn every_format_carries_the_priority() {
    let (project, answer) = fourteen(one_serious);
    project.gainsay_reading(&["check"], &answer).expect_code(0);
    let shown = |format| project.gainsay(&["show", "--format", format]);
    let sarif = shown("sarif").json();
    let levels = [0, 1, 13].map(|n| sarif["runs"][0]["results"][n]["level"].clone());
    assert_eq!(levels, ["error", "warning", "note"]);
    assert_contains(&shown("html").stdout, "Findings: 1 P0, 6 P2, 7 P3");
    assert_contains(
        &shown("markdown").stdout,
        "| P0 | limit 3 is negative | f03.py:1 |",
    );
    let host = shown("host").stdout;
    let (_, input) = host.split_once("ReportFindings input:\n").unwrap();
    let input: serde_json::Value = serde_json::from_str(input).unwrap();
    assert_eq!(
        input["findings"][0]["short_summary"],
        "P0: limit 3 is negative"
    );
    assert_eq!(input["findings"][13]["severity"], "nit");
}

#[test]
fn a_reviewer_and_a_built_in_check_with_one_cause_make_one_finding() {
    let project = crate::common::Project::with(&[
        ("lib.py", "def fetch(url):\n    return url\n"),
        ("app.py", "from lib import fetch\n\nfetch(None)\n"),
    ]);
    project.write("lib.py", "def load(url):\n    return url\n");
    let answer = "DEFECT: app.py:3\nQuote: fetch(None)\nSummary: no address is given\nPriority: P3\n\
                  Actual: None is sent\n\n\
                  DEFECT: lib.py:1\nQuote: def load(url):\nSummary: renaming `fetch` breaks the app\n\
                  Priority: P2\nActual: ImportError\n";
    let with = crate::model(&project, &crate::say(answer));
    let args = ["review", "--no-run", "--with", &with, "--format", "json"];
    let findings = project.gainsay(&args).expect_code(0).json()["findings"].take();
    let [one, other] = &findings.as_array().unwrap()[..] else {
        panic!("{findings:#}");
    };
    assert_eq!(other["summary"], "no address is given");
    assert_eq!(
        (&one["path"], &one["priority"]),
        (&"lib.py".into(), &"P1".into())
    );
    assert_eq!(one["sources"][1], "check:removed-definition");
    assert_eq!(one["also_at"][0]["path"], "app.py");

    let at_the_call = "DEFECT: app.py:3\nQuote: fetch(None)\nActual: `fetch` no longer exists\n";
    let with = crate::model(&project, &crate::say(at_the_call));
    let args = ["review", "--no-run", "--with", &with, "--format", "json"];
    let findings = project.gainsay(&args).json()["findings"].take();
    assert_eq!(
        (&findings[0]["line"], &findings[1]),
        (&3.into(), &().into())
    );
}
