//! `cmd:PROGRAM`, and what other backends do that their real programs cannot be made to show.

use std::fs;

use crate::common::{Project, assert_contains};
use crate::support::{DIFF, all_clear, says, true_defect};

#[test]
fn a_program_gets_the_prompt_its_role_and_an_empty_folder() {
    let project = Project::with(&[("private.txt", "x")]);
    let look = r#"{ echo "$GAINSAY_ROLE $GAINSAY_MODEL [$(ls -A)]"; cat; } > "$HOME/seen""#;
    project.stand_in("local", &format!("{look}\n{}", says(&true_defect())));
    project.user_settings("[cross]\nwith = 'cmd:local'\nmodel = 'qwen'\n");
    assert_contains(
        &project.cross(&[], DIFF).expect_code(0).stderr,
        "qwen via local",
    );
    let seen = fs::read_to_string(project.home.join("seen")).unwrap();
    assert!(
        seen.starts_with("adversarial-reviewer-cross qwen []\n"),
        "{seen}"
    );
    assert_contains(&seen, DIFF);
}

#[test]
fn a_local_models_colours_and_thinking_are_not_its_answer() {
    let project = Project::empty();
    let (draft, clear) = (true_defect(), all_clear("src/pager.py"));
    let ask = |printed: String| {
        project.stand_in("local", &says(&printed));
        project.cross(&["--with", "cmd:local"], DIFF)
    };
    for printed in [
        format!("<think>\n{draft}\nNo, that is fine.\n</think>\n\n{clear}"),
        format!("Thinking...\n{draft}\n...done thinking.\n\n\x1b[1m{clear}\x1b[0m"),
    ] {
        let answer = ask(printed).expect_code(0).stdout;
        assert!(answer.starts_with("NO ISSUES FOUND"), "{answer}");
    }
    ask(format!("<think>\n{clear}")).degraded(1);
}

#[test]
fn a_program_may_be_relative_hold_spaces_or_take_arguments() {
    let project = Project::empty();
    let script = format!("echo \"$1\" > \"$HOME/first\"\n{}", says(&true_defect()));
    project.stand_in("my model", &script);
    project.write("review.sh", &script);
    let cases = [
        ("cmd:../bin/my model", ""),
        ("cmd:'../bin/my model' '$(id); a'", "$(id); a"),
        ("cmd:sh review.sh *", "*"),
    ];
    for (backend, first) in cases {
        project.cross(&["--with", backend], DIFF).expect_code(0);
        let got = fs::read_to_string(project.home.join("first")).unwrap();
        assert_eq!(got.trim_end(), first);
    }
    let missing = project.cross(&["--with", "cmd:./nothing --x"], DIFF);
    assert_eq!(missing.degraded(1), "nothing CLI unavailable");
}

#[test]
fn a_programs_failure_is_read_from_either_stream_but_not_from_an_echo() {
    let cases = [
        ("echo 'HTTP 429' >&2; exit 1", "hit a rate limit"),
        ("echo 'Rate limit exceeded'; exit 1", "hit a rate limit"),
        ("echo 'insufficient_quota' >&2; exit 1", "used up its quota"),
        ("cat >&2; exit 4", "failed with an empty reply (exit 4"),
        ("sleep 600", "timed out"),
    ];
    for (script, wanted) in cases {
        let project = Project::empty();
        project.stand_in("local", script);
        let timeout = if wanted == "timed out" { "1" } else { "60" };
        let args = ["--with", "cmd:local", "--timeout", timeout];
        let ran = project.cross(&args, &format!("{DIFF}Handle the 401 and the quota.\n"));
        assert_contains(&ran.degraded(1), wanted);
    }
}

#[test]
fn codex_may_lack_a_feature_but_not_the_switch_for_its_shell() {
    let answer = serde_json::json!({
        "type": "item.completed", "item": { "type": "agent_message", "text": true_defect() },
    });
    let events = says(&format!("{answer}\n{{\"type\":\"turn.completed\"}}"));
    for (feature, code) in [("goals", 0), ("shell_tool", 1)] {
        let project = Project::empty();
        let refuse = format!("echo 'Error: Unknown feature flag: {feature}' >&2; exit 1");
        project.stand_in(
            "codex",
            &format!("case $* in *{feature}*) {refuse};; esac\n{events}"),
        );
        project.cross(&["--with", "codex"], DIFF).expect_code(code);
    }
}
