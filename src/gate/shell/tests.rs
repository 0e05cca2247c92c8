//! Whose status a line reports, and what counts as one plain command.

use super::*;

fn check(line: &str) -> Option<Step> {
    let is_check = |step: &Step| step.form == Form::Simple && step.words == ["sh", "check.sh"];
    steps(line, Path::new("/p")).into_iter().find(is_check)
}

#[test]
fn a_status_that_reaches_the_end_is_shown() {
    for line in [
        "sh 'check.sh' 2>&1",
        "make && CI=1 sh check.sh >log && echo ok",
        "echo start; (sh check.sh) # why",
        "yes | time timeout 60 sh check.sh",
        "set -o pipefail; sh check.sh 2>&1 | tail",
        "set -o pipefail && sh check.sh 2>&1 | tail",
        "sh check.sh && ls 2>&1 | tail",
        "bash --norc -o pipefail -c 'sh check.sh | tail'",
        "time -p env timeout --foreground 60 sh check.sh",
        "set -eu\nsh check.sh\necho ok",
        "sh check.sh || { echo no; exit 1; }",
        "sh check.sh; exit $?",
        "bash -c \"sh check.sh\"",
        "cat >a <<'E'\nit's\nE\nsh check.sh",
        "sh >log check.sh",
        "bash -c 'set -e; sh check.sh; true' && echo ok",
    ] {
        assert_eq!(check(line).map(|step| step.hidden), Some(None), "{line}");
    }
}

#[test]
fn a_hidden_status_says_what_hid_it() {
    for (line, why) in [
        ("cd . && sh check.sh 2>&1 | tail", Hidden::Pipe),
        ("(sh check.sh && ls) 2>&1 | tail", Hidden::Pipe),
        ("sh check.sh || exit 1 2>&1 | tail", Hidden::Pipe),
        ("sh check.sh || true", Hidden::Or),
        ("true || sh check.sh", Hidden::Or),
        ("sh check.sh && echo ok || exit 0", Hidden::Or),
        ("sh check.sh\necho $?", Hidden::LaterCommand),
        ("set -e; sh check.sh && echo ok; true", Hidden::LaterCommand),
        (
            "set -e; sh check.sh && ls 2>&1 | tail; true",
            Hidden::LaterCommand,
        ),
        (
            "set -eo pipefail; sh check.sh && ls 2>&1 | cat 2>&1 | tail; true",
            Hidden::LaterCommand,
        ),
        ("set -e; set +e; sh check.sh; true", Hidden::LaterCommand),
        (
            "(set -e; sh check.sh; true) && echo ok",
            Hidden::LaterCommand,
        ),
        (
            "set -e; { sh check.sh; true; } || exit 1",
            Hidden::LaterCommand,
        ),
        ("sh check.sh &", Hidden::Background),
        ("! sh check.sh", Hidden::Construct),
        ("if sh check.sh; then :; fi", Hidden::Construct),
        ("exit 0; sh check.sh", Hidden::Construct),
        ("sh() { :; }; sh check.sh", Hidden::Construct),
        ("trap 'exit 0' EXIT; sh check.sh", Hidden::Construct),
        ("sh check.sh <<E || true\nE", Hidden::Construct),
        ("sh check.sh <<E | tail\nE", Hidden::Construct),
    ] {
        assert_eq!(
            check(line).map(|step| step.hidden),
            Some(Some(why)),
            "{line}"
        );
    }
}

#[test]
fn a_command_that_is_only_mentioned_is_not_run() {
    for line in [
        "echo 'sh check.sh'",
        "true # sh check.sh",
        "cat <<E\nsh check.sh\nE",
        "echo $(sh check.sh)",
        "PATH=. sh check.sh",
        "sh other.sh -c 'sh check.sh'",
    ] {
        assert!(check(line).is_none(), "{line}");
    }
    assert!(
        check(&format!(
            "{}sh check.sh{}",
            "( ".repeat(5000),
            " )".repeat(5000)
        ))
        .is_none()
    );
}

#[test]
fn what_sets_a_command_apart_stays_in_its_words() {
    for line in ["env -u CI sh check.sh", "sh check.sh -c ci.toml"] {
        assert_eq!(steps(line, Path::new("/p"))[0].words.join(" "), line);
    }
}

#[test]
fn cd_is_followed_as_far_as_it_reaches() {
    for (line, dir) in [
        ("cd a/../b && sh check.sh 2>&1", Some("/p/b")),
        ("(cd a); cd b | cat; sh check.sh", Some("/p")),
        ("cd $X; cd /q || exit; sh check.sh", Some("/q")),
        ("cd \"$X\" && sh check.sh", None),
    ] {
        assert_eq!(
            check(line).unwrap().dir.as_deref(),
            dir.map(Path::new),
            "{line}"
        );
    }
}

#[test]
fn only_one_fixed_command_is_plain() {
    assert_eq!(
        plain_words("a --b 'c $d' \"e f\"g 1\n").unwrap(),
        ["a", "--b", "c $d", "e fg", "1"]
    );
    for line in [
        "",
        "a; b",
        "a\nb",
        "a && b",
        "a | b",
        "a &",
        "a >b",
        "a <b",
        "A=1 a",
        "a $B",
        "a \"$(b)\"",
        "a `b`",
        "a *",
        "a {b,c}",
        "a ~",
        "(a)",
        "a <(b)",
        "a $'b'",
        "a 'b",
        "a\n\\\nb",
    ] {
        assert_eq!(plain_words(line), None, "{line}");
    }
}
