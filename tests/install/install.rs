//! `gainsay install` and `gainsay uninstall`.

use std::fs;
use std::path::Path;

use crate::common::{GAINSAY, Project, assert_contains, assert_lacks, run, write};
use crate::host::{Host, isolated};
use crate::support::*;

#[test]
fn the_binaries_alone_give_a_working_plugin() {
    isolated(|| {
        let project = Project::empty();
        let host = bare_host(&project);
        let dir = project.outer.join("it's \"off\" the $PATH");
        copy_binaries(&project, &dir);
        run(host.command(dir.join("gainsay")).arg("install"), "").expect_code(0);

        let [plugin] = &installations(&host)[..] else {
            panic!("expected one installation")
        };
        assert_eq!(plugin["version"], VERSION);
        let cache = Path::new(plugin["installPath"].as_str().unwrap());
        assert!(cache.join("hooks/launch").exists());
        assert!(!cache.join("target").exists() && !cache.join("src").exists());

        let (seen, session) = version_seen_by_bash(host);
        assert_eq!(seen, format!("gainsay {VERSION}"));
        assert_eq!(announcement(&session), None);
        assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
    });
}

#[test]
fn installing_again_upgrades_the_same_version_and_enables_it() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::installed(&project);
        let cache = installations(&host)[0]["installPath"].clone();
        let copies = [plugin_folder(&project), cache.as_str().unwrap().into()];
        let current = fs::read(copies[0].join("hooks/launch")).unwrap();
        for copy in &copies {
            write(&copy.join("hooks/launch"), "#!/bin/sh\n# An older build.\n");
            write(
                &copy.join("commands/dropped.md"),
                "---\nname: dropped\n---\n",
            );
        }
        host.exec("claude", &["plugin", "disable", "gainsay@gainsay"])
            .expect_code(0);

        let again = host.exec("gainsay", &["install"]).expect_code(0);
        assert_lacks(&again.stdout, "replaces");
        for copy in &copies {
            assert_eq!(fs::read(copy.join("hooks/launch")).unwrap(), current);
            assert!(!copy.join("commands/dropped.md").exists());
        }
        let [plugin] = &installations(&host)[..] else {
            panic!("expected one installation")
        };
        assert_eq!(plugin["enabled"], true);
    });
}

#[test]
fn installs_at_once_and_after_a_killed_one_all_succeed() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::without_plugin(&project);
        let leftovers = ["new", "old"].map(|end| plugin_folder(&project).with_extension(end));
        for leftover in &leftovers {
            write(&leftover.join("bin/gainsay"), "half written");
        }
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| host.exec("gainsay", &["install"]).expect_code(0));
            }
        });
        assert_eq!(installations(&host).len(), 1);
        assert!(!leftovers.iter().any(|leftover| leftover.exists()));
    });
}

#[test]
fn uninstalling_undoes_it_and_keeps_what_is_the_users() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::without_plugin(&project).settings(serde_json::json!({ "model": "opus" }));
        let report = project
            .home
            .join(".claude/projects/-work-app/reviews/dismissals.json");
        write(&report, "kept");
        host.exec("gainsay", &["install"]).expect_code(0);

        assert_contains(
            &host.exec("gainsay", &["uninstall"]).expect_code(0).stdout,
            "Removed",
        );
        assert!(installations(&host).is_empty());
        assert!(!plugin_folder(&project).exists());
        assert_eq!(fs::read_to_string(report).unwrap(), "kept");
        let settings = fs::read_to_string(project.home.join(".claude/settings.json")).unwrap();
        assert_contains(&settings, "opus");
        assert_lacks(&settings, "gainsay");

        let again = host.exec("gainsay", &["uninstall"]).expect_code(0);
        assert_contains(&again.stdout, "not installed");
    });
}

#[test]
fn a_binary_removed_later_blocks_nothing_and_is_announced() {
    isolated(|| {
        let project = Project::empty();
        let host = bare_host(&project);
        copy_binaries(&project, &project.bin);
        host.exec("gainsay", &["install"]).expect_code(0);
        let (ticked, _) = tick_goes_through(&project, Host::without_plugin(&project));
        assert!(!ticked, "the gate is live while its binary is there");

        fs::remove_file(project.bin.join("evidence-tracker")).unwrap();
        let (ticked, session) = tick_goes_through(&project, host);
        assert!(ticked);
        assert_contains(&announcement(&session).unwrap(), "evidence gate is off");
        assert_contains(&session.requests[0].prompt, "evidence gate is off");
    });
}

#[test]
fn a_binary_missing_from_the_start_is_named() {
    isolated(|| {
        let project = Project::empty();
        let host = bare_host(&project);
        run(project.command("cp").arg(GAINSAY).arg(&project.bin), "").expect_code(0);
        let ran = host.exec("gainsay", &["install"]).expect_code(0);
        assert_contains(&ran.stderr, "evidence-tracker was not found");
        assert_contains(&ran.stderr, "cargo install");
    });
}

#[test]
fn a_relative_config_folder_is_taken_from_where_the_user_stands() {
    isolated(|| {
        let project = Project::empty();
        let host = Host::without_plugin(&project).env("CLAUDE_CONFIG_DIR", "../config");
        host.exec("gainsay", &["install"]).expect_code(0);
        let host = host.env("CLAUDE_CONFIG_DIR", project.outer.join("config"));
        assert_eq!(installations(&host).len(), 1);
    });
}

#[test]
fn a_host_that_refuses_is_quoted() {
    let project = Project::empty();
    project.stand_in(
        "claude",
        r#"case "$*" in *list*) echo '[]' ;; *) echo 'Blocked by policy' >&2; exit 1 ;; esac"#,
    );
    let ran = project.gainsay(&["install"]).expect_code(1);
    assert_contains(&ran.stderr, "claude plugin marketplace add");
    assert_contains(&ran.stderr, "Blocked by policy");
}

#[test]
fn without_the_host_it_says_how_to_get_it_and_writes_nothing() {
    let project = Project::empty();
    let ran = run(
        project
            .command(GAINSAY)
            .arg("install")
            .env("PATH", &project.bin),
        "",
    );
    assert_contains(&ran.expect_code(1).stderr, "install Claude Code");
    assert!(!project.home.join(".claude").exists());
}
