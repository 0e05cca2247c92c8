//! Amplifying a confirmed finding.

use crate::common::{assert_contains, assert_lacks};
use crate::script::{BUG, OLD_BUG, bug, claim, pager, review, score_as_named, shop, verify};

const RULE: &str = "Rule: a slice ends after its size\n\n";

#[test]
fn a_sibling_is_verified_afresh_and_decides_nothing_unless_its_line_changed() {
    let project = shop();
    project.write("pager.py", pager(BUG) + "TAIL = 51\n");
    project.commit("More");
    let hunted = [
        RULE.to_owned(),
        claim("feed.py", OLD_BUG, "grave c90 i95"),
        claim("feed.py", "FIELD_1 = 1", "slight c95 i5"),
        claim(
            "pager.py",
            "def page(items, start, size):",
            "context c90 i95",
        ),
        claim("pager.py", "TAIL = 51", "changed c90 i50"),
        claim("feed.py", "FIELD_2 = 2", "refuted c90 i50"),
        claim("feed.py", "never_read()", "invented c90 i50"),
    ];
    let reviewed = review(&project, &["--pr"], |job| match &*job.role {
        "scorer" => Some(job.scores(score_as_named)),
        "amplifier" => Some(hunted.concat()),
        _ if job.is_about("refuter", "refuted c") => Some("VERDICT: REFUTED".to_owned()),
        _ if job.is_about("refuter", "grave c") => {
            Some("VERDICT: DEPENDS\nFact: the feed's callers".to_owned())
        }
        _ => job.is_angle("correctness").then(|| bug("parent c90 i70")),
    });
    for sibling in ["grave c90 i95", "slight c95 i5", "context c90 i95"] {
        let found = reviewed.finding(sibling);
        assert_eq!(
            (&found["category"], &found["axis"]),
            (&"sibling:correctness".into(), &"siblings".into())
        );
    }
    let changed = reviewed.finding("changed c90 i50");
    assert_eq!(
        (&changed["category"], &changed["axis"]),
        (&"correctness".into(), &"standards".into())
    );
    assert_eq!(reviewed.dropped("refuted c90 i50")["reason"], "refuted");
    assert_eq!(
        reviewed.dropped("invented c90 i50")["reason"],
        "quote-not-found"
    );
    assert_eq!(
        reviewed.finding("parent c90 i70")["rule"],
        "a slice ends after its size"
    );
    assert_eq!(reviewed.asked("amplifier").len(), 1);
    assert_lacks(&reviewed.text, "NOT RECOMMENDED");
    assert!(reviewed.report["escalation_prompt"].is_null());
}

#[test]
fn at_most_five_are_taken_and_the_cap_is_disclosed() {
    let field = |n| {
        claim(
            "feed.py",
            &format!("FIELD_{n} = {n}"),
            &format!("field {n}"),
        )
    };
    let hunted =
        RULE.to_owned() + &bug("the finding again") + &(0..7).map(field).collect::<String>();
    let reviewed = verify(&shop(), &["--amplify"], &bug("parent"), |job| {
        (job.role == "amplifier").then(|| hunted.clone())
    });
    assert_eq!(
        reviewed.summaries(),
        [
            "field 0", "field 1", "field 2", "field 3", "field 4", "parent"
        ]
    );
    assert_contains(
        &reviewed.text,
        "the cap of 5 was reached, with 2 more candidates",
    );
    assert_eq!(reviewed.dropped("field 6")["reason"], "below-threshold");
}

#[test]
fn no_amplify_wins_over_amplify() {
    let reviewed = verify(
        &shop(),
        &["--amplify", "--no-amplify"],
        &bug("parent"),
        |_| None,
    );
    assert!(reviewed.asked("amplifier").is_empty());
    assert!(reviewed.finding("parent")["rule"].is_null());
}

#[test]
fn an_amplifier_that_states_no_rule_leaves_the_review_incomplete() {
    let reviewed = verify(&shop(), &["--amplify"], &bug("parent"), |job| {
        (job.role == "amplifier").then(|| claim("feed.py", OLD_BUG, "copy"))
    });
    assert_eq!((reviewed.code, reviewed.summaries()), (3, vec!["parent"]));
    assert_contains(&reviewed.text, "it states no rule");
}

#[test]
fn not_real_retires_a_rule_and_wont_fix_keeps_it() {
    for (dismissal, is_retired) in [("--not-real", true), ("--wont-fix", false)] {
        let project = shop();
        let first = verify(&project, &["--amplify"], &bug("parent"), |_| None);
        let id = first.finding("parent")["id"].as_str().unwrap();
        project.gainsay(&["dismiss", id, dismissal]).expect_code(0);

        let claims = bug("parent") + &claim("pager.py", "def page(items", "another");
        let hunted = RULE.to_owned() + &claim("feed.py", OLD_BUG, "sibling");
        let later = verify(&project, &["--amplify"], &claims, |job| {
            (job.role == "amplifier").then(|| hunted.clone())
        });
        assert_eq!(later.dropped("parent")["reason"], "dismissed");
        assert_eq!(later.asked("scorer")[0].claims().len(), 1);
        assert_eq!(later.summaries().contains(&"sibling"), !is_retired);
        let disclosure = "this rule was dismissed as not real: a slice ends after its size";
        assert_eq!(later.text.contains(disclosure), is_retired);
    }
}

#[test]
fn an_amplifier_knows_the_other_findings_and_one_restated_at_another_line_is_merged() {
    let project = shop();
    project.write("pager.py", pager(BUG) + "TAIL = 51\nLAST = 52\n");
    project.commit("More");
    let found = bug("too many") + &claim("pager.py", "TAIL = 51", "limit ignored");
    let again = RULE.to_owned() + &claim("pager.py", "LAST = 52", "limit ignored here");
    let reviewed = review(&project, &["--pr"], |job| match &*job.role {
        "amplifier" if job.text.contains("pager.py:8: limit ignored") => Some(again.clone()),
        "merger" => Some("SAME: 2, 3".to_owned()),
        _ => job.is_angle("correctness").then(|| found.clone()),
    });
    assert_eq!(reviewed.summaries(), ["limit ignored", "too many"]);
    assert_eq!(reviewed.asked("refuter").len(), 2);
    let merged = &reviewed.report["merged"][0];
    assert_eq!(merged["summary"], "limit ignored here");
}

#[test]
fn a_refuted_claim_is_not_raised_again_as_a_sibling() {
    let found = bug("parent") + &claim("feed.py", OLD_BUG, "one entry too many");
    let hunted = [
        RULE.to_owned(),
        claim("feed.py", OLD_BUG, "the window overruns"),
        claim("feed.py", "FIELD_1 = 1", "a true sibling"),
    ];
    let reviewed = verify(&shop(), &["--amplify"], &found, |job| match &*job.role {
        "amplifier" => Some(hunted.concat()),
        "merger" => Some("SAME: 1, 2".to_owned()),
        _ if job.is_about("refuter", "one entry") => Some("VERDICT: REFUTED".to_owned()),
        _ => None,
    });
    assert_eq!(reviewed.summaries(), ["a true sibling", "parent"]);
    assert_eq!(reviewed.asked("refuter").len(), 3);
    let refuted = reviewed.dropped("one entry too many");
    assert_eq!(reviewed.report["merged"][0]["into"], refuted["id"]);
    assert_contains(
        &reviewed.asked("amplifier")[0].text,
        "feed.py:3: one entry too many",
    );
}
