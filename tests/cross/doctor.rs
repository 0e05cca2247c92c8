//! What `gainsay doctor` says of a second opinion.

use serde_json::{Value, json};

use crate::common::{Project, assert_contains, run, write};
use crate::models::serving;

/// Returns the first check of this name, or null.
fn check(project: &Project, name: &str) -> Value {
    let report = project.gainsay(&["doctor", "--format", "json"]).json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks
        .find(|check| check["name"] == name)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn agys_model_is_checked_against_its_list() {
    assert_eq!(
        check(&serving(&["gemini-4-neon-medium"]), "agy model")["status"],
        "ok"
    );

    let project = serving(&["Gemini 9 Pro (High)"]);
    let retired = check(&project, "agy model");
    assert_eq!(retired["status"], "warning");
    assert_contains(
        &retired["detail"].to_string(),
        "Gemini 9 Pro (High) answers",
    );

    project.user_settings("[cross]\nmodel = 'Gemini 3.1 Pro (High)'\n");
    let chosen = check(&project, "agy model");
    assert_eq!(chosen["status"], "problem");
    assert_eq!(
        chosen["remedy"],
        "set `cross.model` to one of: Gemini 9 Pro (High)"
    );
}

#[test]
fn an_old_agy_is_pointed_out_and_a_missing_list_is_no_pass() {
    let project = Project::empty();
    project.stand_in("agy", r#"[ "$1" = --version ] && echo 1.1.3"#);
    assert_eq!(check(&project, "agy")["status"], "warning");
    assert_eq!(check(&project, "agy model")["status"], "skipped");
}

#[test]
fn the_hosts_sandbox_is_pointed_out_until_cross_review_is_excluded() {
    let project = Project::empty();
    let settings = |sandbox: Value| json!({ "sandbox": sandbox }).to_string();
    project.write(
        ".claude/settings.json",
        settings(json!({ "enabled": true })),
    );
    assert_contains(
        &check(&project, "bash sandbox")["remedy"].to_string(),
        "sandbox.excludedCommands",
    );
    let excluded = settings(json!({ "excludedCommands": ["cross-review:*"] }));
    write(&project.home.join(".claude/settings.json"), excluded);
    assert_eq!(check(&project, "bash sandbox"), Value::Null);
}

#[test]
fn crickets_script_is_pointed_out_until_the_remedy_replaces_it() {
    let project = Project::empty();
    let script = project
        .home
        .join(".claude/plugins/cache/it's crickets/code-review/0.3.1/scripts/cross-review.sh");
    write(&script, "#!/bin/sh\nagy -p \"$(cat)\"\n");
    let found = check(&project, "crickets");
    assert_eq!(found["status"], "warning");

    let remedy = found["remedy"]
        .as_str()
        .unwrap()
        .strip_prefix("run: ")
        .unwrap();
    run(project.command("sh").args(["-c", remedy]), "").expect_code(0);
    assert_eq!(check(&project, "crickets"), Value::Null);
    std::os::unix::fs::symlink(
        crate::common::CROSS_REVIEW,
        project.bin.join("cross-review"),
    )
    .unwrap();
    let ran = run(
        project.command("sh").arg(script).arg("--scrub-only"),
        "password = 'hunter2'",
    );
    assert_contains(&ran.expect_code(0).stdout, "[REDACTED:");
}
