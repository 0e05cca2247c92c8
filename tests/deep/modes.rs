//! What each mode looks at and lets through, and the flags that do not go together.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::script::{BUG, bug, claim, pager, review, score, score_as_named, shop, start, verify};

#[test]
fn refused_combinations_are_usage_errors_even_outside_a_repository() {
    let project = Project::empty();
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    let refused = [
        "--deep --sweep --fix",
        "--deep --security --fix",
        "--deep --pr --security --fix",
        "--deep --fix --no-run",
        "--deep --pr --sweep",
        "--deep --since v1",
        "--deep --pr --since v1",
        "--deep --fix --since v1",
        "--deep --sweep main",
        "--deep --sweep --base main",
        "--deep --min-impact severe",
        "--deep --model opus",
        "--deep --debate",
        "--deep --simplify",
        "--deep --security-audit",
        "--debate --amplify",
        "--pr",
        "--sweep",
        "--security",
        "--amplify",
        "--no-amplify",
        "--min-impact high",
        "--fix",
    ];
    for (flags, command) in refused.iter().zip(["review", "start"].iter().cycle()) {
        let args: Vec<&str> = [*command].into_iter().chain(flags.split(' ')).collect();
        assert_eq!(project.gainsay(&args).code, Some(2), "{flags}");
    }
    shop()
        .gainsay(&["review", "main", "--deep", "--pr", "7"])
        .expect_code(2);
}

#[test]
fn an_increment_has_uncommitted_work_and_a_review_before_merging_does_not() {
    let project = shop();
    project.write("new.py", "x = 1\n");
    let files = |args: &[&str]| {
        let args = [&["review", "--deep", "--format", "json"], args].concat();
        let report = project.gainsay(&args).expect_code(0).json();
        assert_eq!(
            (&report["outcome"], &report["calls"]),
            (&"checks-only".into(), &0.into())
        );
        assert_eq!(report["base"], project.git(&["rev-parse", "main"]));
        (
            report["files"].as_array().unwrap().len(),
            report["impact_floor"].as_u64().unwrap(),
        )
    };
    assert_eq!(files(&[]), (2, 41));
    assert_eq!(files(&["--pr"]), (1, 21));
    assert_eq!(files(&["--pr", "feature"]), (1, 21));
    assert_eq!(files(&["--security"]), (2, 0));
    assert_eq!(files(&["--security", "--pr"]), (1, 0));
    let levels = [
        ("critical", 81),
        ("HIGH", 61),
        ("medium", 41),
        ("medium-low", 21),
        ("low", 0),
    ];
    for (level, floor) in levels {
        assert_eq!(files(&["--min-impact", level]), (2, floor));
    }
    project.git(&["checkout", "-q", "--detach"]);
    assert_eq!((files(&[]), files(&["--pr"])), ((2, 41), (1, 21)));
}

#[test]
fn a_number_after_pr_is_a_pull_request() {
    let project = shop();
    let remote = project.outer.join("remote.git").display().to_string();
    project.git(&["init", "-q", "--bare", "-b", "main", &remote]);
    project.git(&["remote", "add", "origin", &remote]);
    project.git(&["push", "-q", "origin", "main", "feature:refs/pull/7/head"]);
    project.git(&["checkout", "-q", "main"]);
    let started = start(&project, &["--pr", "7"]);
    assert_eq!(started["head"], project.git(&["rev-parse", "feature"]));
    assert_eq!(started["target"], "pull request #7");
}

#[test]
fn a_lost_line_or_layer_passes_under_the_default_floor_but_never_under_min_impact() {
    let project = shop();
    project.write("pager.py", pager(BUG).replace("LIMIT = 50\n", ""));
    let run = |args: &[&str]| {
        review(&project, args, |job| match &*job.role {
            "scorer" => Some(job.scores(score_as_named)),
            _ if job.is_angle("correctness") => Some(
                bug("at the floor c90 i41")
                    + &bug("under it c99 i40").replace("Quote", "Category: missing-layer\nQuote"),
            ),
            _ if job.is_angle("collateral") => {
                Some(claim("pager.py", "LIMIT = 50", "lost c95 i10"))
            }
            _ if job.is_angle("slice-completeness") => {
                Some(bug("layer c85 i30") + &bug("unsure c84 i30"))
            }
            _ => None,
        })
    };
    let default = run(&[]);
    assert_eq!(
        default.summaries(),
        ["at the floor c90 i41", "layer c85 i30", "lost c95 i10"]
    );
    assert_eq!(
        default.dropped("under it c99 i40")["reason"],
        "below-threshold"
    );
    assert_contains(
        &default.text,
        "confidence 84 is under the 85 that impact 30 needs",
    );
    assert_contains(&default.text, "== Spec: 2 findings ==");
    assert_contains(&default.text, "== Standards: 1 finding ==");
    assert_eq!(default.finding("lost c95 i10")["priority"], "P3");
    assert_eq!(
        (
            default.asked("refuter").len(),
            default.asked("amplifier").len()
        ),
        (3, 0)
    );
    assert_eq!(
        run(&["--min-impact", "medium"]).summaries(),
        ["at the floor c90 i41"]
    );
}

#[test]
fn only_a_review_before_merging_advises_against_it() {
    let project = shop();
    let grave = |job: &crate::script::Job| match &*job.role {
        "scorer" => Some(job.scores(|_| score(50, 81))),
        _ => job.is_angle("contracts").then(|| bug("pages overlap")),
    };
    let merging = review(&project, &["--pr"], grave);
    assert_contains(&merging.text, "NOT RECOMMENDED FOR MERGE");
    assert_eq!(
        (merging.code, &merging.report["not_recommended_for_merge"]),
        (0, &true.into())
    );
    let prompt = merging.report["escalation_prompt"].as_str().unwrap();
    assert_contains(prompt, "pages overlap");
    assert_contains(prompt, merging.report["head"].as_str().unwrap());
    assert_contains(&merging.text, prompt);
    assert_eq!(merging.asked("amplifier").len(), 1);

    let security = verify(&project, &["--pr"], &bug("pages overlap"), grave);
    assert_lacks(&security.text, "NOT RECOMMENDED");
    assert!(security.report["escalation_prompt"].is_null());
    assert_eq!(
        (
            security.asked("finder").len(),
            security.asked("amplifier").len()
        ),
        (3, 0)
    );
}

#[test]
fn a_plausible_finding_escalates_from_p1() {
    let claims = bug("grave c90 i61") + &bug("slight c90 i60");
    let reviewed = verify(&shop(), &["--amplify"], &claims, |job| match &*job.role {
        "scorer" => Some(job.scores(score_as_named)),
        "refuter" => Some("VERDICT: DEPENDS\nFact: whether the gateway caps size".to_owned()),
        _ => None,
    });
    assert_eq!(reviewed.finding("grave c90 i61")["verdict"], "plausible");
    let prompt = reviewed.report["escalation_prompt"].as_str().unwrap();
    assert_contains(prompt, "grave c90");
    assert_contains(prompt, "whether the gateway caps size");
    assert_lacks(prompt, "slight");
    assert!(reviewed.asked("amplifier").is_empty());
}
