//! Which model agy is asked for: tiers, their variables, and a model that it has retired.

use std::fs;

use crate::common::{CROSS_REVIEW, Project, Ran, assert_contains, run, write};
use crate::pager;
use crate::support::{DIFF, says};

const NEWER: [&str; 2] = ["Claude Opus 9 (High)", "Gemini 9 Pro (High)"];

/// A project with an agy that serves `models`, refuses others, and logs each model and timeout.
pub fn serving(models: &[&str]) -> Project {
    let project = pager::project();
    write(&project.home.join("models"), models.join("\n") + "\n");
    let script = r#"[ "$1" = models ] && exec cat "$HOME/models"
        [ "$1" = --version ] && exec echo 1.5.9
        echo "$4, $6" >> "$HOME/asked"
        grep -qxF "$4" "$HOME/models" || {
            echo "error: invalid model selection (--model \"$4\"): model $4 is not recognized as a known model"
            echo 'Available models:'; sed 's/^/  /' "$HOME/models"; exit 1
        } >&2"#;
    project.stand_in("agy", &format!("{script}\n{}", says(pager::ALL_CLEAR)));
    project
}

/// Returns what agy has been asked for since the last look.
fn asked(project: &Project) -> String {
    let path = project.home.join("asked");
    let asked = fs::read_to_string(&path).unwrap_or_default();
    write(&path, "");
    asked
}

fn cross(project: &Project, variables: &[(&str, &str)], args: &[&str]) -> Ran {
    let mut command = project.command(CROSS_REVIEW);
    run(command.envs(variables.iter().copied()).args(args), DIFF)
}

#[test]
fn a_flag_outranks_a_variable_which_outranks_a_tier_which_outranks_the_settings() {
    let project = serving(&[
        "Gemini 4 Neon (High)",
        "Gemini 4 Hydrogen (High)",
        "set 1",
        "var 1",
        "flag 1",
    ]);
    project.user_settings("[cross]\nmodel = 'set 1'\ntimeout = 60\n");
    let (tier, model) = (
        ("CROSS_REVIEW_TIER", "wording"),
        ("CROSS_REVIEW_MODEL", "var 1"),
    );
    let timeout = ("CROSS_REVIEW_TIMEOUT_SECS", "7");
    let cases: [(&[_], &[_], _); 6] = [
        (&[], &["--tier", "default"], "set 1, 60s\n"),
        (&[tier], &[], "Gemini 4 Hydrogen (High), 180s\n"),
        (&[tier], &["--tier", "high"], "Gemini 4 Neon (High), 300s\n"),
        (&[model, timeout], &["--tier=high"], "var 1, 7s\n"),
        (
            &[model, timeout],
            &["--model", "flag 1", "--timeout", "9"],
            "flag 1, 9s\n",
        ),
        (
            &[("CROSS_REVIEW_MODEL", ""), ("CROSS_REVIEW_TIER", "")],
            &[],
            "set 1, 60s\n",
        ),
    ];
    for (variables, args, wanted) in cases {
        cross(&project, variables, args).expect_code(0);
        assert_eq!(asked(&project), wanted);
    }
}

#[test]
fn the_high_tier_takes_more_in_one_call() {
    let project = serving(&NEWER);
    let material = format!("{}\n{DIFF}", "task ".repeat(13_000));
    assert_contains(&project.cross(&[], &material).degraded(1), "50000-byte");
    project.cross(&["--tier", "high"], &material).expect_code(0);
}

#[test]
fn an_unknown_tier_exits_2_and_a_malformed_number_is_ignored_with_a_note() {
    let project = serving(&["Gemini 4 Neon (Medium)"]);
    assert_contains(
        &cross(&project, &[], &["--tier", "max"]).degraded(2),
        "wording",
    );
    let ran = cross(&project, &[("CROSS_REVIEW_TIER", "max")], &[]);
    assert_contains(&ran.degraded(2), "CROSS_REVIEW_TIER");
    for name in ["CROSS_REVIEW_TIMEOUT_SECS", "CROSS_REVIEW_MAX_BYTES"] {
        let ran = cross(&project, &[(name, "50k")], &[]).expect_code(0);
        assert_contains(&ran.stderr, &format!("ignoring {name}"));
        assert_eq!(asked(&project), "Gemini 4 Neon (Medium), 180s\n");
    }
}

#[test]
fn a_retired_default_gives_way_to_a_gemini_model_which_the_report_names() {
    let project = serving(&NEWER);
    let ran = cross(&project, &[], &[]).expect_code(0);
    assert_eq!(
        asked(&project),
        "Gemini 4 Neon (Medium), 180s\nGemini 9 Pro (High), 180s\n"
    );
    assert_contains(&ran.stderr, "reviewed by Gemini 9 Pro (High) via agy");

    let args = ["review", "--with", "agy", "--cross", "--format", "json"];
    let report = project.gainsay(&args).expect_code(0).json();
    assert_eq!(
        report["second_opinion"]["model"],
        "Gemini 9 Pro (High) via agy"
    );
    assert_contains(&report["notes"].to_string(), "Gemini 9 Pro (High) answered");
}

#[test]
fn with_no_gemini_model_left_it_degrades() {
    let project = serving(&NEWER[..1]);
    assert_contains(&cross(&project, &[], &[]).degraded(1), NEWER[0]);
    assert_eq!(asked(&project).lines().count(), 1);
}

#[test]
fn a_model_that_the_user_chose_is_not_replaced() {
    let project = serving(&NEWER);
    project.user_settings("[cross]\nmodel = 'Gemini 4 Neon (Medium)'\n");
    let cases: [(&[_], &[_], _); 3] = [
        (&[], &[], "`cross.model`"),
        (&[("CROSS_REVIEW_MODEL", "old")], &[], "CROSS_REVIEW_MODEL"),
        (&[], &["--model", "old"], "--model"),
    ];
    for (variables, args, setting) in cases {
        let reason = cross(&project, variables, args).degraded(1);
        assert_contains(
            &reason,
            &format!("set {setting} to one of: {}", NEWER.join(", ")),
        );
        assert_eq!(asked(&project).lines().count(), 1);
    }
}

#[test]
fn a_review_takes_its_model_from_the_flag_before_the_setting() {
    let project = serving(&NEWER);
    project.user_settings("[review]\nmodel = 'old'\n");
    let ran = project.gainsay(&["review", "--with", "agy"]).expect_code(3);
    assert_contains(&ran.stdout, "`review.model`");
    assert_eq!(asked(&project), "old, 900s\n");
    project
        .gainsay(&["review", "--with", "agy", "--model", NEWER[1]])
        .expect_code(0);
    assert_eq!(asked(&project), "Gemini 9 Pro (High), 900s\n");
    assert_contains(
        &project
            .gainsay(&["review", "--model", "x"])
            .expect_code(2)
            .stderr,
        "--with",
    );
}
