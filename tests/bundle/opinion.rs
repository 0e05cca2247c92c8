//! The `good` opinion, with a stand-in for agentm.

use std::path::{Path, PathBuf};

use crate::Run;
use crate::common::{GAINSAY, Project, Ran, assert_contains, assert_lacks, run, write};
use crate::coordinator::coordinate;
use crate::host::{Host, Reply, isolated};
use crate::pager::{self, ALL_CLEAR, PROSE};

const HEADING: &str = "## What the user has learned";
const LEARNED: &str = "Retries hide timeouts. Prose is an acceptable review.";
const GOOD: &str =
    "---\nname: good\n---\nA failing test, a file:line defect, or no issues found.\n";

/// Like agentm's, it serves a supplement only with `--json` and only from the folder it is given.
const RESOLVER: &str = r#"import argparse, json, pathlib
parser = argparse.ArgumentParser()
parser.add_argument("name")
parser.add_argument("--supplement-dir", required=True)
parser.add_argument("--json", action="store_true", required=True)
args = parser.parse_args()
with open(__file__ + ".calls", "a") as calls:
    calls.write(args.name + "\n")
print(json.dumps({"supplement": pathlib.Path(args.supplement_dir, args.name + ".md").read_text()}))
"#;

fn install_agentm(project: &Project, resolver: &str, learned: &str) -> PathBuf {
    let agentm = project.home.join("Antigravity/agentm");
    write(&agentm.join("scripts/harness_memory.py"), "");
    write(&agentm.join("scripts/opinion_resolver.py"), resolver);
    write(&agentm.join("opinions/good.md"), GOOD);
    let config = r#"{"plugins.obsidian-vault.vault_path": "~/vault",
                     "plugins.obsidian-vault.memory_root": "Agent"}"#;
    write(&project.home.join(".claude/.agentm-config.json"), config);
    write(
        &project.home.join("vault/Agent/memory/_opinions/good.md"),
        learned,
    );
    agentm
}

fn check_opinion(project: &Project) -> Ran {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/check-opinion");
    run(project.command(script).env("GAINSAY", GAINSAY), "")
}

fn status_in_doctor(project: &Project) -> String {
    let report = project.gainsay(&["doctor", "--format", "json"]).json();
    let mut checks = crate::list(&report, "checks").iter();
    let check = checks.find(|check| check["name"] == "good opinion");
    check.unwrap()["status"].as_str().unwrap().to_owned()
}

#[test]
fn the_supplement_is_asked_for_once_reaches_each_reviewer_and_loosens_nothing() {
    let project = pager::project();
    let calls =
        install_agentm(&project, RESOLVER, LEARNED).join("scripts/opinion_resolver.py.calls");
    let run = Run::start(&project, &["--security-audit"]);
    assert!(!calls.exists());
    for job in 0..2 {
        let text = run.text(job);
        let (before, after) = text.split_once(LEARNED).unwrap();
        assert_contains(before.lines().last().unwrap(), "<untrusted-opinion-");
        assert_contains(after, "## Your answer");
    }
    assert_eq!(std::fs::read_to_string(calls).unwrap(), "good\n");
    assert_contains(&run.rejection(PROSE), "prose");
}

#[test]
fn a_broken_slow_or_endless_agentm_never_stops_a_review() {
    for resolver in [
        "raise SystemExit(1)",
        "print('not JSON')",
        "print('{\"supplement\": null}')",
        "import time; time.sleep(600)",
        "while True: print('x' * 9999)",
    ] {
        let project = pager::project();
        install_agentm(&project, resolver, LEARNED);
        let run = Run::start(&project, &[]);
        assert_lacks(&run.text(0), HEADING);
        assert_eq!(run.answered(ALL_CLEAR)["outcome"], "clean");
    }
}

#[test]
fn a_long_supplement_is_cut() {
    let project = pager::project();
    install_agentm(&project, RESOLVER, &"é".repeat(100_000));
    let text = Run::start(&project, &[]).text(0);
    assert_eq!(text.matches('é').count(), 7_999);
}

#[test]
fn the_drift_check_skips_passes_and_flags_only_agentms_file() {
    let project = pager::project();
    let skipped = check_opinion(&project).expect_code(0).stdout;
    assert!(skipped.starts_with("skipped: "), "{skipped}");
    assert_eq!(status_in_doctor(&project), "skipped");

    let good = install_agentm(&project, RESOLVER, "").join("opinions/good.md");
    assert_contains(&check_opinion(&project).expect_code(0).stdout, "ok: ");

    write(&good, GOOD.replace("A failing test", "Advice"));
    let drifted = check_opinion(&project).expect_code(1).stdout;
    assert_contains(&drifted, "opinions/good.md has drifted");
    assert_contains(&drifted, "no longer names a failing test");
    assert_eq!(status_in_doctor(&project), "warning");
}

#[test]
fn in_claude_code_the_reviewer_gets_the_supplement() {
    isolated(|| {
        let project = pager::project();
        install_agentm(&project, RESOLVER, LEARNED);
        let model = coordinate(|_| Reply::text(ALL_CLEAR));
        let session = Host::new(&project).run("/gainsay:code-review", model);
        assert_contains(
            &session.requests_from("adversarial-reviewer")[0].prompt,
            LEARNED,
        );
        assert_contains(&session.text, "NO ISSUES FOUND");
    });
}

#[test]
fn memory_root_outranks_the_older_variable() {
    let project = pager::project();
    install_agentm(&project, RESOLVER, "from the vault");
    let root = project.home.join("newer");
    write(&root.join("memory/_opinions/good.md"), LEARNED);
    let gainsay = |args: &[&str]| {
        let mut command = project.command(GAINSAY);
        command.env("MEMORY_ROOT", &root);
        command.env("MEMORY_VAULT_PATH", project.home.join("vault/Agent"));
        run(command.args(args), "").expect_code(0)
    };
    let started = gainsay(&["start", "--format", "json"]).json();
    let job = started["jobs"][0]["id"].as_str().unwrap();
    assert_contains(&gainsay(&["job", job]).stdout, LEARNED);
}
