//! When the wording differs a model decides, and anything short of its `same` shows the finding.

use crate::common::{assert_contains, assert_lacks};
use crate::pager::TRUE_FINDING;
use crate::support::*;

#[test]
fn the_same_wording_costs_no_call() {
    let (project, _) = dismissed_pager();
    let report = review(&project, TRUE_FINDING, "exit 1");
    assert_hidden(&report);
    assert_eq!(report["calls"], 1);
}

#[test]
fn one_job_takes_every_pair_and_a_confirmed_wording_is_remembered() {
    let (project, _) = dismissed_pager();
    let elsewhere = claim_at("src/pager.py:1", "def page(items, start, size):")
        .replace("one item", "unrelated");
    let answer = format!("{REWORDED}\n{OTHER_BUG}\n{elsewhere}");
    let report = review(&project, &answer, &says(&["same", "different"]));
    assert_eq!(
        each(&report["dropped"], "summary"),
        ["the slice's upper bound overshoots"]
    );
    assert_eq!(each(&report["findings"], "line"), ["3", "1"]);
    assert_eq!(
        (&report["calls"], &report["notes"][0]),
        (&2.into(), &().into())
    );

    let asked = std::fs::read_to_string(project.outer.join("asked")).unwrap();
    assert_contains(&asked, "2 pairs to compare");
    assert_contains(&asked, "Summary: a page holds one item too many");
    assert_lacks(&asked, "unrelated");
    assert_hidden(&check(&project, REWORDED));
    assert_shown(&check(&project, OTHER_BUG));
}

#[test]
fn doubt_shows_the_finding_with_a_note_and_leaves_the_review_complete() {
    let (project, id) = dismissed_pager();
    let mut reports = Vec::from(
        [
            says(&["unsure"]),
            "echo 'They are alike.'".to_owned(),
            format!("{}; {}", says(&["same"]), says(&["different"])),
            says(&["same - both are about the slice, but I am not sure"]),
            says(&["same (likely)"]),
            "exit 7".to_owned(),
        ]
        .map(|matcher| review(&project, REWORDED, &matcher)),
    );
    reports.push(check(&project, REWORDED));
    model(&project, REWORDED, &says(&["same"]));
    reports.push(
        project
            .gainsay(&[&REVIEW[..], &["--max-calls", "1"]].concat())
            .expect_code(0)
            .json(),
    );
    for report in reports {
        assert_shown(&report);
        assert_contains(
            &report["notes"].to_string(),
            &format!("dismissed finding {id}"),
        );
    }
}

#[test]
fn in_a_host_it_is_a_job_like_any_other() {
    let (project, _) = dismissed_pager();
    let json = |args: &[&str]| {
        project
            .gainsay(&[args, &["--format", "json"]].concat())
            .expect_code(0)
            .json()
    };
    let submit = |jobs: &serde_json::Value, answer| {
        project
            .gainsay_reading(&["submit", &each(&jobs["jobs"], "id")[0]], answer)
            .expect_code(0);
    };
    submit(&json(&["start"]), REWORDED);
    let jobs = json(&["next"]);
    assert_eq!(each(&jobs["jobs"], "agent"), ["gainsay:matcher"]);
    assert_eq!(each(&jobs["jobs"], "model"), ["sonnet"]);
    submit(&jobs, "PAIR 1\nVerdict: same");
    assert_hidden(&json(&["next"]));
}
