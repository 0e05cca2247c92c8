//! `gainsay doctor` finds each fault, and names its remedy.

use std::fs;

use serde_json::{Value, json};

use crate::common::{GAINSAY, Project, Ran, assert_contains, assert_lacks, run, write};
use crate::host::{Host, isolated};
use crate::support::*;

const JSON: [&str; 3] = ["doctor", "--format", "json"];

#[track_caller]
fn check(doctor: &Ran, name: &str) -> Value {
    let report = doctor.json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks.find(|check| check["name"] == name).unwrap().clone()
}

#[track_caller]
fn assert_problem(doctor: &Ran, name: &str, detail: &str, remedy: &str) {
    let check = check(doctor, name);
    assert_eq!(
        (doctor.code, &check["status"]),
        (Some(1), &json!("problem")),
        "{check}"
    );
    assert_contains(check["detail"].as_str().unwrap(), detail);
    assert_contains(check["remedy"].as_str().unwrap(), remedy);
}

#[test]
fn it_follows_the_plugin_from_absent_to_healthy_to_disabled() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::without_plugin(&project);
        let absent = host.exec("gainsay", &JSON);
        assert_problem(&absent, "plugin", "not installed", "gainsay install");
        assert_eq!(check(&absent, "hooks")["status"], "skipped");

        host.exec("gainsay", &["install"]).expect_code(0);
        let healthy = host.exec("gainsay", &JSON).expect_code(0);
        assert_eq!(healthy.json()["healthy"], true);
        for name in [
            "git",
            "gainsay",
            "cross-review",
            "evidence-tracker",
            "claude",
            "plugin",
            "hooks",
        ] {
            assert_eq!(check(&healthy, name)["status"], "ok", "{name}");
        }

        let off_here = json!({ "enabledPlugins": { "gainsay@gainsay": false } });
        project.write(".claude/settings.local.json", off_here.to_string());
        assert_problem(
            &host.exec("gainsay", &JSON),
            "plugin",
            "disabled",
            "claude plugin enable",
        );
    });
}

#[test]
fn it_finds_an_outdated_plugin_and_hooks_that_will_not_run() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::installed(&project);
        let folder = plugin_folder(&project);
        write(
            &folder.join("hooks/launch"),
            "#!/bin/sh\n# An older build.\n",
        );
        project.write(
            ".claude/settings.json",
            "\u{feff}{\"disableAllHooks\": true}\r\n",
        );
        let doctor = host.exec("gainsay", &JSON);
        assert_problem(&doctor, "plugin", "hooks/launch", "gainsay install");
        assert_problem(&doctor, "hooks", ".claude/settings.json", "disableAllHooks");

        project.write(".claude/settings.json", "{}");
        let link = folder.join("bin/evidence-tracker");
        fs::remove_file(&link).unwrap();
        std::os::unix::fs::symlink("moved-away", link).unwrap();
        assert_problem(
            &host.exec("gainsay", &JSON),
            "hooks",
            "evidence-tracker",
            "gainsay install",
        );
    });
}

#[test]
fn it_finds_programs_that_are_old_or_missing() {
    let project = Project::empty();
    run(project.command("cp").arg(GAINSAY).arg(&project.bin), "").expect_code(0);
    project.stand_in("git", "echo git version 2.34.1");
    project.stand_in("cross-review", "echo cross-review 0.0.1");
    project.stand_in("codex", "exit 1");
    let mut command = project.command(project.bin.join("gainsay"));
    let doctor = run(command.env("PATH", &project.bin).args(JSON), "");
    assert_problem(&doctor, "git", "2.34.1", "2.39");
    assert_problem(&doctor, "cross-review", "0.0.1", "cargo install");
    assert_problem(&doctor, "evidence-tracker", "not found", "cargo install");
    assert_problem(&doctor, "claude", "not found", "install Claude Code");
    assert_eq!(
        check(&doctor, "backends")["detail"],
        "found: codex; not found: agy, gemini"
    );
}

#[test]
fn it_finds_bad_settings_and_a_chosen_backend_that_is_absent() {
    let project = Project::empty();
    project.stand_in("claude", "echo '[]'");
    project.user_settings("[cross]\nwith = \"agy\"\n[review]\nwith = \"clod\"\n");
    let doctor = project.gainsay(&JSON);
    assert_problem(&doctor, "cross.with", "agy was not found", "install it");
    assert_problem(&doctor, "review.with", "not a backend", "review.with");

    project.write(".gainsay.toml", "[review]\n\"skipp\\u001b[2J\" = []\n");
    assert_problem(
        &project.gainsay(&JSON),
        "settings",
        ".gainsay.toml",
        "correct",
    );
    let text = project.gainsay(&["doctor"]).expect_code(1).stdout;
    assert_contains(&text, "PROBLEM  settings");
    assert_contains(&text, "fix: correct");
    assert_lacks(&text, "\u{1b}");
}

#[test]
fn it_says_when_tests_would_run_unconfined() {
    let project = Project::empty();
    project.stand_in("claude", "echo '[]'");
    project.user_settings("[prove]\nsandbox = \"off\"\n");
    let sandbox = check(&project.gainsay(&JSON), "sandbox");
    assert_contains(sandbox["detail"].as_str().unwrap(), "unconfined");
}
