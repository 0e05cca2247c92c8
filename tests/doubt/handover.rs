//! EXTRACT and DOUBT: what may be handed over, and what each reviewer then sees.

use crate::common::{GAINSAY, Project, assert_contains, assert_lacks, run};
use crate::{CLEAR, CONTRACT, LOST, PLAN, classing, doubt, handover, model, only_job, prompt};

const FILES: [&str; 5] = [
    "start",
    "--artifact",
    "docs/plan.md",
    "--contract",
    "needs.md",
];

fn with_files() -> Project {
    Project::with(&[("docs/plan.md", PLAN), ("needs.md", CONTRACT)])
}

#[test]
fn the_job_holds_the_contract_and_the_artifact_as_it_was_pinned() {
    let project = with_files();
    project.write(
        "docs/plan.md",
        format!("\u{feff}{PLAN}").replace('\n', "\r\n"),
    );
    project.write("CLAUDE.md", "We chose this because it is simple.");
    let listing = doubt(&project, &FILES, "").expect_code(0).json();
    project.write("docs/plan.md", "Typed later.\n");
    let job = project.gainsay(&["job", only_job(&listing)]).stdout;
    assert_contains(&job, "     1  Take the oldest row.\n     2  Delete");
    assert_contains(&job, CONTRACT);
    assert_contains(&job, "DEFECT: docs/plan.md:");
    assert_lacks(&job, "Typed later");
    assert_lacks(&job, "it is simple");
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]), "");
}

#[test]
fn bad_input_is_refused_with_the_remedy() {
    let project = Project::empty();
    let huge = handover(&"step\n".repeat(60_000));
    for (stdin, code, said) in [
        (format!("=== artifact\n{PLAN}"), 2, "contract is missing"),
        (
            format!("=== contract\n{CONTRACT}"),
            2,
            "artifact is missing",
        ),
        (format!("I think so\n{}", handover(PLAN)), 2, "take it out"),
        (handover(" \n"), 1, "artifact is empty"),
        (handover("a\0b"), 1, "binary"),
        (handover("CLAIM: it is safe\n"), 1, "stay with you"),
        (handover("a\n=== reasoning\nb"), 1, "stay with you"),
        (huge, 1, "over 256 KiB"),
    ] {
        let ran = doubt(&project, &["start"], &stdin).expect_code(code);
        assert_contains(&ran.stderr, said);
    }
    let none = doubt(&project, &["status"], "").expect_code(1);
    assert_contains(&none.stderr, "gainsay doubt start");
    let mut outside = project.command(GAINSAY);
    outside.current_dir(&project.home).args(["doubt", "start"]);
    assert_contains(&run(&mut outside, "").expect_code(1).stderr, "git init");
}

#[test]
fn a_file_that_reviews_skip_is_still_doubted() {
    let project = with_files();
    project.write(".gainsay.toml", "[review]\nskip = ['docs']\n");
    project.commit("skip the docs");
    let with = model(&project, "first", &[("doubter", CLEAR)]);
    let report = doubt(&project, &[&FILES[..], &["--with", &with]].concat(), "");
    assert_eq!(report.expect_code(0).json()["files"][0]["reviewed"], true);
}

#[test]
fn in_a_terminal_a_revision_rereads_the_file_and_the_skip_is_announced() {
    let project = with_an_actionable_file();
    let report = doubt(&project, &["status"], "").json();
    assert_eq!(report["second_opinion"]["status"], "skipped");

    project.write("docs/plan.md", format!("{PLAN}Keep a journal.\n"));
    let report = doubt(&project, &["revise"], "").expect_code(0).json();
    assert_eq!(report["doubt"]["cycles"].as_array().unwrap().len(), 2);
    let prompts = prompt(&project, "first", "doubter");
    assert_contains(&prompts, "3  Keep a journal.");
    assert_lacks(&prompts, "weighed as");
}

#[test]
fn a_second_models_finding_must_be_classed_too() {
    let project = Project::empty();
    let with = model(&project, "first", &[("doubter", CLEAR)]);
    let cross = model(&project, "second", &[("adversarial-reviewer-cross", LOST)]);
    let args = ["start", "--with", &with, "--cross", &cross];
    let report = doubt(&project, &args, &handover(PLAN)).json();
    assert_eq!(report["second_opinion"]["status"], "disagreed");
    assert_eq!(report["doubt"]["standing"], "unclassed");
    let sent = prompt(&project, "second", "adversarial-reviewer-cross");
    assert_contains(&sent, CONTRACT);
}

#[test]
fn inside_claude_code_no_program_can_be_named_as_the_reviewer() {
    let project = with_files();
    let with = model(&project, "first", &[("doubter", CLEAR)]);
    let mut command = project.command(GAINSAY);
    command.env("CLAUDE_CODE_SESSION_ID", "one");
    command.arg("doubt").args(FILES).args(["--with", &with]);
    assert_contains(&run(&mut command, "").expect_code(2).stderr, "--with");
}

/// A doubt of `docs/plan.md` that waits to be revised.
fn with_an_actionable_file() -> Project {
    let project = with_files();
    let lost = LOST.replace("artifact", "docs/plan.md");
    let with = model(&project, "first", &[("doubter", &lost)]);
    let report = doubt(&project, &[&FILES[..], &["--with", &with]].concat(), "").json();
    let id = report["findings"][0]["id"].as_str().unwrap();
    doubt(&project, &["class"], &classing(id, "actionable")).expect_code(0);
    project
}

#[test]
fn a_typed_revision_takes_the_place_of_the_file() {
    for marker in ["=== artifact\n", ""] {
        let project = with_an_actionable_file();
        model(&project, "first", &[("doubter", LOST)]);
        let revised = format!("{marker}{PLAN}Keep a journal.\n");
        doubt(&project, &["revise"], &revised).expect_code(0);
        assert_contains(&prompt(&project, "first", "doubter"), "Keep a journal.");
    }
}

#[test]
fn a_typed_contract_does_not_replace_the_one_that_a_flag_names() {
    let args = ["start", "--contract", "needs.md"];
    let both = doubt(&with_files(), &args, &handover(PLAN)).expect_code(2);
    assert_contains(&both.stderr, "the contract as a file or on stdin");
}

#[test]
fn the_hook_does_not_reread_a_file_that_now_leads_out_of_the_project() {
    let project = with_an_actionable_file();
    let event = serde_json::json!({
        "hook_event_name": "PreToolUse",
        "session_id": "one",
        "cwd": project.root,
        "tool_name": "Bash",
        "tool_input": { "command": "gainsay doubt revise" },
    });
    let hook = || {
        project
            .gainsay_reading(&["hook"], &event.to_string())
            .stdout
    };
    let (plan, outside) = (
        project.root.join("docs/plan.md"),
        project.outer.join("plan.md"),
    );
    std::fs::rename(&plan, &outside).unwrap();
    std::os::unix::fs::symlink(&outside, &plan).unwrap();
    assert_eq!(hook(), "");
    std::fs::rename(&outside, &plan).unwrap();
    assert_contains(&hook(), "gainsay doubt status");
}

#[test]
fn a_second_model_whose_findings_are_all_strays_did_not_agree() {
    let project = Project::empty();
    let test = "```python\n# tests/test_orders.py\nfrom orders import crash, pending\n\n\
                def test_no_order_is_lost():\n    crash()\n    assert pending() == 1\n```\n";
    let with = model(&project, "first", &[("doubter", CLEAR)]);
    let cross = model(&project, "second", &[("adversarial-reviewer-cross", test)]);
    let args = ["start", "--with", &with, "--cross", &cross];
    let report = doubt(&project, &args, &handover(PLAN)).json();
    assert_eq!(report["second_opinion"]["status"], "degraded", "{report:#}");
}
