//! Priorities, and the claims that no threshold of a mode may hide.

use crate::script::{
    BUG, OLD_BUG, bug, claim, python_test, review, score_as_named, shop, tested_bug, verify,
};

#[test]
fn an_argued_p0_comes_before_a_reproduced_p1_whatever_their_finder_said() {
    let claims = tested_bug("proven c90 i70").replace("Quote:", "Priority: P0\nQuote:")
        + &bug("grave c90 i95").replace("Quote:", "Priority: P3\nQuote:");
    let reviewed = verify(&shop(), &[], &claims, |job| {
        (job.role == "scorer").then(|| job.scores(score_as_named))
    });
    let findings = &reviewed.report["findings"];
    assert_eq!(findings[0]["summary"], "grave c90 i95");
    assert_eq!(findings[0]["priority"], "P0");
    assert_eq!(findings[1]["priority"], "P1");
    assert_eq!(findings[1]["proof"], "introduced");
}

#[test]
fn a_likely_race_or_trap_reaches_a_refuter_under_any_floor_but_the_users() {
    let claims = [
        "race c60 i50",
        "trap c70 i25",
        "race c40 i50",
        "plain c70 i25",
    ]
    .map(bug);
    let score = |claim: &str| {
        let latent = ["race", "trap"]
            .into_iter()
            .find(|word| claim.contains(word));
        let excuse = latent.map(|word| format!("\nLatent: {word}\nExcuse: nitpick"));
        score_as_named(claim) + &excuse.unwrap_or_default()
    };
    let reviewed = |args: &[&str]| {
        review(&shop(), args, |job| match &*job.role {
            "scorer" => Some(job.scores(score)),
            _ => job.is_angle("correctness").then(|| claims.concat()),
        })
    };
    let usual = reviewed(&[]);
    assert_eq!(usual.summaries(), ["race c60 i50", "trap c70 i25"]);
    assert_eq!(usual.finding("trap c70 i25")["priority"], "P3");
    assert_eq!(
        reviewed(&["--min-impact", "medium"]).summaries(),
        ["race c60 i50"]
    );
}

#[test]
fn claims_with_one_cause_become_one_finding_with_both_places() {
    let reviewed = review(&shop(), &["--security"], |job| match &*job.role {
        "merger" => Some("SAME: 1, 2".to_owned()),
        _ if job.is_angle("contracts") => Some(bug("pages hold extra items")),
        _ => (job.is_angle("security")).then(|| claim("feed.py", OLD_BUG, "pages hold more items")),
    });
    let further = &reviewed.finding("pages hold extra items")["also_at"];
    assert_eq!(
        (&further[0]["path"], &further[0]["line"]),
        (&"feed.py".into(), &3.into())
    );
}

#[test]
fn a_finder_that_cannot_review_leaves_the_review_incomplete_at_no_further_cost() {
    let reviewed = verify(&shop(), &[], "CANNOT REVIEW: my tools failed", |_| None);
    assert_eq!((reviewed.code, reviewed.jobs.len()), (3, 3));
    crate::common::assert_contains(&reviewed.text, "my tools failed");
}

#[test]
fn the_prover_takes_what_survived_the_refuters_down_to_p2() {
    let claims = ["grave c70 i90", "slight c90 i30", "refuted c90 i90"].map(bug);
    let test = python_test("pager.page([1, 2, 3], 0, 2), [1, 2]");
    let repair = format!("-    {BUG}\n+    return items[start:start + size]\n");
    let proof = format!("FINDING 1\n```python\n# test_size.py\n{test}```\n```diff\n{repair}```\n");
    let reviewed = verify(&shop(), &[], &claims.concat(), |job| match &*job.role {
        "scorer" => Some(job.scores(score_as_named)),
        "prover" => Some(proof.clone()),
        _ => (job.is_about("refuter", "refuted c")).then(|| "VERDICT: REFUTED".to_owned()),
    });
    let [prover] = reviewed.asked("prover")[..] else {
        panic!("{}", reviewed.text);
    };
    assert!(!prover.text.contains("slight c90") && !prover.text.contains("refuted c90"));
    let grave = reviewed.finding("grave c70 i90");
    assert_eq!(grave["proof"], "introduced");
    assert_eq!(grave["repair"]["verified"], true);
    assert_eq!(grave["confidence"], 100);
}
