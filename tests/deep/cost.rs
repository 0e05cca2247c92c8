//! How many calls a deep review makes.

use crate::common::{Project, assert_contains};
use crate::script::{bug, claim, review, shop, spec, start, verify};

fn ten_lines() -> Project {
    let project = shop();
    project.write(
        "ten.py",
        (0..10).map(|n| format!("v{n} = {n}\n")).collect::<String>(),
    );
    project.commit("Ten");
    project
}

fn about(line: usize, summary: &str) -> String {
    claim("ten.py", &format!("v{line} = {line}"), summary)
}

#[test]
fn a_small_increment_with_nothing_found_takes_at_most_twelve_calls() {
    let project = shop();
    let args = ["--spec", &spec(&project, "Page faster.")];
    let expected = start(&project, &args)["expected_calls"]["least"].clone();
    let reviewed = review(&project, &args, |_| None);
    assert_eq!(reviewed.report["angles"].as_array().unwrap().len(), 14);
    assert_eq!(
        (&reviewed.report["outcome"], &reviewed.report["calls"]),
        (&"clean".into(), &expected)
    );
    assert_eq!(expected, 11);
}

#[test]
fn thirty_claims_of_which_ten_are_distinct_reach_verdicts_in_26_calls() {
    let project = ten_lines();
    let args = [
        "--pr",
        "--no-amplify",
        "--spec",
        &spec(&project, "Ten values."),
    ];
    let mut finder = 0;
    let reviewed = review(&project, &args, |job| match &*job.role {
        "finder" => {
            finder += 1;
            let mine = (0..30).filter(|n| n % 14 == finder - 1);
            let claims = mine.map(|n| about(n % 10, &format!("wording {n}")));
            Some(
                claims
                    .collect::<String>()
                    .replace("Quote", "Category: collateral-revert\nQuote"),
            )
        }
        "merger" => {
            let group = |line| {
                let on_line = (1..)
                    .zip(job.claims())
                    .filter(|(_, c)| c.contains(&format!("v{line} =")));
                let numbers: Vec<String> = on_line.map(|(n, _)| format!("{n}")).collect();
                format!("SAME: {}\n", numbers.join(", "))
            };
            Some((0..10).map(group).collect())
        }
        _ => None,
    });
    assert_eq!((finder, reviewed.summaries().len()), (14, 10));
    assert_eq!(reviewed.report["merged"].as_array().unwrap().len(), 20);
    assert_eq!(reviewed.asked("prover").len(), 1);
    assert_eq!(reviewed.report["calls"], 26 + 1);
}

#[test]
fn fourteen_equal_answers_are_verified_once_and_a_rate_limit_repeats_no_call() {
    let project = ten_lines();
    project.user_settings("[review]\nparallel = 1\n");
    let claims: String = (0..10).map(|n| about(n, &format!("bug {n}"))).collect();
    let scores: String = (1..=10)
        .map(|n| format!("CLAIM {n}\nConfidence: 90\nImpact: 70\n"))
        .collect();
    let log = project.outer.join("calls");
    let script = format!(
        "job=$(sed -n 1p); log='{}'\n\
         if [ \"$(grep -sc refuter \"$log\")\" = 4 ] && mkdir \"$log.limited\" 2>/dev/null; then\n\
         echo '429 Too Many Requests' >&2; exit 1; fi\n\
         echo \"$GAINSAY_ROLE $job\" >>\"$log\"\n\
         case $GAINSAY_ROLE in\n\
         finder) echo '{claims}';;\nscorer) echo '{scores}';;\nrefuter) echo 'VERDICT: STANDS\nAt: ten.py:1';;\nesac",
        log.display()
    );
    let with = format!("cmd:{}", project.stand_in("model", &script).display());
    let spec = spec(&project, "Ten values.");
    let args = [
        "review",
        "--deep",
        "--pr",
        "--no-amplify",
        "--no-run",
        "--spec",
        &spec,
        "--with",
        &with,
        "--format",
        "json",
    ];
    let confirmed = |report: &serde_json::Value| {
        let findings = report["findings"].as_array().unwrap();
        assert_eq!(findings.len(), 10);
        findings
            .iter()
            .filter(|f| f["verdict"] == "confirmed")
            .count()
    };
    let paused = project.gainsay(&args).expect_code(3);
    assert!(
        paused.stderr.starts_with("Expected model calls: 14 "),
        "{paused:?}"
    );
    assert_eq!(confirmed(&paused.json()), 4);

    let resumed = project.gainsay(&args).expect_code(0).json();
    assert_eq!((confirmed(&resumed), &resumed["calls"]), (10, &25.into()));
    let log = std::fs::read_to_string(log).unwrap();
    let distinct: std::collections::BTreeSet<&str> = log.lines().collect();
    assert_eq!((log.lines().count(), distinct.len()), (25, 25));
}

#[test]
fn max_calls_leaves_the_least_weighty_claim_unverified() {
    let claims = bug("slight c90 i50") + &bug("grave c90 i90");
    let reviewed = verify(&shop(), &["--max-calls", "5"], &claims, |job| {
        (job.role == "scorer").then(|| job.scores(crate::script::score_as_named))
    });
    assert_eq!((reviewed.code, reviewed.jobs.len()), (3, 5));
    assert_eq!(reviewed.finding("grave c90 i90")["verdict"], "confirmed");
    assert!(reviewed.finding("slight c90 i50")["verdict"].is_null());
    assert_contains(&reviewed.text, "--max-calls was reached");
}

#[test]
fn a_second_opinion_leaves_the_calls_that_verify_the_finders_claims() {
    let project = shop();
    project.stand_in("agy", "echo 'NO ISSUES FOUND'; echo 'Reviewed: pager.py'");
    let flags = ["--cross", "--max-calls", "5"];
    let reviewed = verify(&project, &flags, &bug("one too many"), |_| None);
    assert_eq!((reviewed.code, reviewed.jobs.len()), (0, 5));
    assert_eq!(reviewed.report["second_opinion"]["status"], "degraded");
}

#[test]
fn a_flood_of_claims_stops_at_the_caps_and_none_vanishes() {
    let claims: String = (0..125).map(|n| bug(&format!("bug {n}"))).collect();
    let project = shop();
    let run = start(&project, &["--security"])["run"]
        .as_str()
        .unwrap()
        .to_owned();
    let scores: String = (1..=12)
        .map(|n| format!("CLAIM {n}\nConfidence: 90\nImpact: 70\n"))
        .collect();
    let mut open = Vec::new();
    for answer in [&claims, &scores] {
        let next = || project.gainsay(&["next", &run, "--format", "json"]).json();
        for job in next()["jobs"].as_array().unwrap() {
            project
                .gainsay_reading(&["submit", job["id"].as_str().unwrap()], answer)
                .expect_code(0);
        }
        open.push(next()["jobs"].as_array().unwrap().len());
    }
    assert_eq!(open, [10, 50]);
    let report = project
        .gainsay(&["next", &run, "--finish", "--format", "json"])
        .expect_code(3);
    assert_eq!(report.json()["findings"].as_array().unwrap().len(), 125);
    assert_contains(&report.stdout, "the cap of 120 claims to score");
    assert_contains(&report.stdout, "the cap of 50 claims to refute");
}
