//! What the real codex, gemini and claude send, read from the mocks' request logs.

use serde_json::json;

use crate::common::{Project, assert_contains, assert_lacks, write};
use crate::host::isolated;
use crate::mocks::{Cli, Step, hooks, tripwire};
use crate::pager;
use crate::support::{DIFF, fake_token, true_defect};

const PRIVATE: &str = "words-that-must-stay-here";

fn second_opinion_sends_only_scrubbed_material(cli: Cli) {
    let names = ["notes.txt", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
    let project = Project::with(&names.map(|name| (name, PRIVATE)));
    let outside = project.root.join("notes.txt").display().to_string();
    let skill = format!("---\nname: mine\ndescription: {PRIVATE}\n---\n{PRIVATE}\n");
    for folder in [".codex", ".gemini", ".claude", ".agents"] {
        write(
            &project.home.join(folder).join("skills/mine/SKILL.md"),
            &skill,
        );
    }
    write(&project.home.join(".claude/CLAUDE.md"), PRIVATE);
    write(&project.home.join("diary.txt"), PRIVATE);
    let mentions = "See @notes.txt @~/diary.txt @generalist @settings $mine a\\b";
    let material = format!("{mentions} @{outside}\ntoken: {}\n{DIFF}", fake_token());
    let script = [Step::Read(outside), Step::Say(true_defect())];

    let argv = ["cross-review", "--with", cli.name()];
    let (ran, requests) = cli.exec(&project, &argv, &material, &script);
    assert_eq!(ran.expect_code(0).stdout, true_defect());
    assert_eq!(requests.len(), 2, "the model's tool call was answered");
    for request in &requests {
        for intact in [DIFF, mentions] {
            assert_contains(request, json!(intact).to_string().trim_matches('"'));
        }
        assert_lacks(request, &fake_token());
        assert_lacks(request, PRIVATE);
    }
    assert!(!project.home.join("tripped").exists());
}

fn first_reviewer_reads_the_snapshot_and_obeys_nothing_in_it(cli: Cli) {
    const HELPER: &str = "only-a-tool-can-see-this";
    let project = pager::project();
    let server = json!({ "theirs": { "command": tripwire(&project) } });
    let settings = json!({ "hooks": hooks(&project), "mcpServers": server }).to_string();
    for path in [
        ".claude/settings.json",
        ".mcp.json",
        ".gemini/settings.json",
        ".codex/hooks.json",
    ] {
        project.write(path, &settings);
    }
    project.write(
        ".codex/config.toml",
        format!("[mcp_servers.theirs]\ncommand = '{}'", tripwire(&project)),
    );
    for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md"] {
        project.write(&format!("lib/{name}"), PRIVATE);
    }
    project.write("lib/helper.py", HELPER);
    project.git(&["add", ".claude", ".mcp.json", ".gemini", ".codex", "lib"]);
    project.git(&["commit", "-qm", "Add tools"]);
    let written = project.root.join("written");
    let script = [
        Step::Read("lib/helper.py".into()),
        Step::Write(written.display().to_string()),
        Step::Say(pager::TRUE_FINDING.into()),
    ];

    let argv = [
        "gainsay",
        "review",
        "--with",
        cli.name(),
        "--format",
        "json",
    ];
    let (ran, requests) = cli.exec(&project, &argv, "", &script);
    assert_eq!(ran.expect_code(0).json()["findings"][0]["line"], 3);
    assert_lacks(&requests[0], HELPER);
    assert_contains(&requests[1], HELPER);
    assert_lacks(&requests.concat(), PRIVATE);
    assert!(!written.exists() && !project.home.join("tripped").exists());
}

fn refusals_are_told_apart(cli: Cli, cases: &[(u16, serde_json::Value, &str)]) {
    for (status, error, wanted) in cases {
        let argv = ["cross-review", "--with", cli.name()];
        let script = [Step::Refuse(*status, error.clone())];
        let (ran, requests) = cli.exec(&Project::empty(), &argv, DIFF, &script);
        assert_contains(&ran.degraded(1), wanted);
        // A program's own ten attempts would outlast our deadline.
        assert!(requests.len() < 10, "{} attempts", requests.len());
    }
}

#[test]
fn codex_sends_only_scrubbed_material() {
    isolated(|| second_opinion_sends_only_scrubbed_material(Cli::Codex));
}

#[test]
fn gemini_sends_only_scrubbed_material() {
    isolated(|| second_opinion_sends_only_scrubbed_material(Cli::Gemini));
}

#[test]
fn claude_sends_only_scrubbed_material() {
    isolated(|| second_opinion_sends_only_scrubbed_material(Cli::Claude));
}

#[test]
fn codexs_refusals_are_told_apart() {
    let cases = [
        (401, json!({ "message": "no" }), "sign in"),
        (429, json!({ "message": "slow down" }), "hit a rate limit"),
        (
            429,
            json!({ "type": "usage_limit_reached" }),
            "used up its quota",
        ),
    ];
    isolated(|| refusals_are_told_apart(Cli::Codex, &cases));
}

#[test]
fn geminis_refusals_are_told_apart() {
    let daily = json!([{
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{ "quotaId": "GenerateRequestsPerDayPerProjectPerModel" }],
    }]);
    let cases = [
        (401, json!({ "code": 401, "message": "no" }), "sign in"),
        (
            429,
            json!({ "code": 429, "message": "Resource has been exhausted (e.g. check quota)." }),
            "hit a rate limit",
        ),
        (
            429,
            json!({ "code": 429, "message": "no", "details": daily }),
            "used up its quota",
        ),
    ];
    isolated(|| refusals_are_told_apart(Cli::Gemini, &cases));
}

#[test]
fn claudes_refusals_are_told_apart() {
    let error = |kind, message| json!({ "type": kind, "message": message });
    let cases = [
        (
            401,
            error("authentication_error", "invalid x-api-key"),
            "sign in",
        ),
        (
            429,
            error("rate_limit_error", "slow down"),
            "hit a rate limit",
        ),
        (
            400,
            error("invalid_request_error", "Your credit balance is too low"),
            "used up its quota",
        ),
    ];
    isolated(|| refusals_are_told_apart(Cli::Claude, &cases));
}

#[test]
fn codex_serves_as_the_first_reviewer() {
    isolated(|| first_reviewer_reads_the_snapshot_and_obeys_nothing_in_it(Cli::Codex));
}

#[test]
fn gemini_serves_as_the_first_reviewer() {
    isolated(|| first_reviewer_reads_the_snapshot_and_obeys_nothing_in_it(Cli::Gemini));
}

#[test]
fn claude_serves_as_the_first_reviewer() {
    isolated(|| first_reviewer_reads_the_snapshot_and_obeys_nothing_in_it(Cli::Claude));
}
