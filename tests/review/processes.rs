//! Nothing that a reviewer starts outlives the review, however the review ends.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::common::{GAINSAY, Project, assert_contains, run};
use crate::pager::{self, ALL_CLEAR};
use crate::{model, say};

/// Starts a sleeper that keeps stdout open, and notes its id.
fn sleeper(project: &Project, launcher: &str) -> String {
    let outer = project.outer.display();
    format!(
        "{launcher} sleep 600 &\necho $! >'{outer}/pid.new'; mv '{outer}/pid.new' '{outer}/pid'\n"
    )
}

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn assert_sleeper_ends(project: &Project) {
    let pid = std::fs::read_to_string(project.outer.join("pid")).unwrap();
    let stat = || std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    eventually("the sleeper ends", || {
        stat().map_or(true, |stat| stat.contains(") Z"))
    });
}

#[test]
fn a_child_left_behind_is_ended_even_in_a_session_of_its_own() {
    for launcher in ["", "setsid"] {
        let project = pager::project();
        let with = model(&project, &(sleeper(&project, launcher) + &say(ALL_CLEAR)));
        let ran = project.gainsay(&["review", "--with", &with]).expect_code(0);
        assert_contains(&ran.stdout, "NO ISSUES FOUND");
        assert_sleeper_ends(&project);
    }
}

#[test]
fn a_timeout_ends_the_reviewer_and_is_incomplete() {
    let project = pager::project();
    let with = model(
        &project,
        &format!("{}{}\nwait", sleeper(&project, ""), say(ALL_CLEAR)),
    );
    let ran = project
        .gainsay(&["review", "--with", &with, "--timeout", "2"])
        .expect_code(3);
    assert_contains(&ran.stdout, "timed out");
    assert_sleeper_ends(&project);
}

#[test]
fn reviewers_die_with_us_and_their_copy_of_the_project_is_removed() {
    for signal in [Signal::INT, Signal::TERM, Signal::QUIT, Signal::KILL] {
        let project = pager::project();
        // Killed outright, we can leave word to end only the reviewer's own process group.
        let launcher = if signal == Signal::KILL { "" } else { "setsid" };
        let with = model(&project, &(sleeper(&project, launcher) + "wait"));
        let temporary = project.outer.join("temporary");
        std::fs::create_dir(&temporary).unwrap();
        // A test run in the background inherits an ignored SIGINT, which gainsay would respect.
        let mut command = project.command("env");
        command.args(["--default-signal=INT,QUIT", GAINSAY]);
        command
            .args(["review", "--with", &with])
            .env("TMPDIR", &temporary);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        eventually("the reviewer starts", || project.outer.join("pid").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert!(!child.wait().unwrap().success());
        assert_sleeper_ends(&project);
        eventually("the copy is removed", || {
            temporary.read_dir().unwrap().next().is_none()
        });
    }
}

#[test]
fn the_users_own_processes_and_nohup_are_respected() {
    let project = pager::project();
    let with = model(&project, &format!("kill -HUP $PPID\n{}", say(ALL_CLEAR)));
    let script = format!("trap '' HUP; exec '{GAINSAY}' review --with '{with}' > >(cat)");
    let ran = run(project.command("bash").args(["-c", &script]), "");
    assert_contains(&ran.expect_code(0).stdout, "NO ISSUES FOUND");
}
