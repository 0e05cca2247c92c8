//! Sweeps, and the marker between them.

use serde_json::Value;

use crate::common::{Project, assert_contains, assert_lacks, run};
use crate::script::{bug, review, score_as_named, shop, start};

/// The shop, with its branch merged.
fn merged() -> (Project, String) {
    let project = shop();
    let before = project.git(&["rev-parse", "main"]);
    project.git(&["checkout", "-q", "main"]);
    project.git(&["merge", "-q", "--no-ff", "-m", "Merge the pager", "feature"]);
    (project, before)
}

fn land(project: &Project, path: &str) -> String {
    project.write(path, "# Notes\n");
    project.commit(path)
}

fn sweep(project: &Project, args: &[&str]) -> Value {
    review(project, &[&["--sweep"], args].concat(), |_| None).report
}

#[test]
fn a_sweep_has_its_own_angles_and_floor_and_escalates_drift() {
    let (project, before) = merged();
    project.git(&["checkout", "-qb", "elsewhere"]);
    land(&project, "unmerged.md");
    let reviewed = review(
        &project,
        &["--sweep", "--since", &before],
        |job| match &*job.role {
            "scorer" => Some(job.scores(score_as_named)),
            _ if job.is_angle("drift") => Some(bug("drifted c90 i61") + &bug("slight c90 i60")),
            _ => job.is_angle("correctness").then(|| bug("plain c90 i99")),
        },
    );
    assert_eq!(reviewed.report["head"], project.git(&["rev-parse", "main"]));
    assert_eq!(reviewed.summaries(), ["drifted c90 i61", "plain c90 i99"]);
    let job = |angle| reviewed.jobs.iter().find(|job| job.is_angle(angle));
    let models =
        ["drift", "duplication", "seams", "flags"].map(|angle| &*job(angle).unwrap().model);
    assert_eq!(models, ["opus", "opus", "opus", "sonnet"]);
    assert!(job("history").is_none() && reviewed.asked("amplifier").is_empty());
    assert_contains(&job("drift").unwrap().text, "Merge the pager\n  pager.py\n");
    let prompt = reviewed.report["escalation_prompt"].as_str().unwrap();
    assert_contains(prompt, "drifted");
    assert_lacks(prompt, "plain c90");
}

#[test]
fn the_marker_moves_only_after_a_whole_sweep_that_continues_from_it() {
    let project = Project::with(&[("README.md", "# Shop\n")]);
    let first = project.git(&["rev-parse", "HEAD"]);
    assert_eq!(sweep(&project, &[])["sweep_marker_moved"], true);
    assert_contains(
        &project.gainsay(&["start", "--deep", "--sweep"]).stdout,
        "No changes",
    );

    let second = land(&project, "a.md");
    let third = land(&project, "b.md");
    for partial in [
        &["--max-calls", "1"][..],
        &["--security"],
        &["--since", &second],
        &["--", "a.md"],
    ] {
        assert_ne!(sweep(&project, partial)["sweep_marker_moved"], true);
        assert_eq!(start(&project, &["--sweep"])["base"], first, "{partial:?}");
    }
    sweep(&project, &[]);
    land(&project, "c.md");
    assert_eq!(start(&project, &["--sweep"])["base"], third);

    let projects = project.home.join(".claude/projects").read_dir().unwrap();
    let marker = projects
        .flatten()
        .next()
        .unwrap()
        .path()
        .join("reviews/sweep.json");
    assert_contains(&std::fs::read_to_string(&marker).unwrap(), "\"format\":1");
    std::fs::write(&marker, "{").unwrap();
    let started = start(&project, &["--sweep"]);
    assert_contains(
        started["base_reason"].as_str().unwrap(),
        "a damaged marker was set aside",
    );
}

#[test]
fn a_sweep_is_not_held_to_the_plans_open_task() {
    let (project, _) = merged();
    project.write(".harness/PLAN.md", "- [ ] Add search\n");
    let source = |args: &[&str]| {
        let args = [&["review", "--deep", "--format", "json"], args].concat();
        project.gainsay(&args).expect_code(0).json()["spec_source"].clone()
    };
    assert!(source(&[]).is_string());
    assert!(source(&["--sweep"]).is_null());
}

#[test]
fn since_takes_a_date_and_refuses_a_typo() {
    let project = Project::empty();
    let commit_on = |day: &str| {
        project.write(&format!("{day}.md"), day);
        project.git(&["add", "-A"]);
        let mut git = project.command("git");
        git.env("GIT_COMMITTER_DATE", format!("{day}T12:00:00Z"));
        run(git.args(["commit", "-qm", day]), "").expect_code(0);
        project.git(&["rev-parse", "HEAD"])
    };
    let commits = ["2020-01-10", "2020-02-10", "2020-03-10"].map(commit_on);
    assert_eq!(
        start(&project, &["--sweep", "--since", "2020-02-01"])["base"],
        commits[0]
    );
    let typo = project.gainsay(&["start", "--deep", "--sweep", "--since", "mian"]);
    assert_contains(&typo.expect_code(1).stderr, "neither a commit nor a date");
}
