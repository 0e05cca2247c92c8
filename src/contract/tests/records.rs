//! The forms that jobs dictate, and the places cited in them.

use super::for_all;
use crate::contract::Citation;
use crate::contract::answer::{Answer, Claim};
use crate::contract::records::{self, Form, choice};

const SCORES: Form = Form {
    headers: &[("claim", &["claim"])],
    fields: &[("impact", &["impact"]), ("new", &["replace with"])],
};

#[test]
fn records_are_read_however_they_are_dressed() {
    let answers = [
        "CLAIM 1: good\nImpact: 5\nCLAIM 2\nImpact: 6",
        "Claim 1 is the worse.\r\n### **Claim #1 — good**\r\n- **Impact:** 5\r\n\r\n**CLAIM 2:**\r\nimpact: 6",
        "```\nCLAIM 1 good\nImpact: 5\n```\n\n```text\nCLAIM 2\nImpact: 6\n```\n\nThat is all.",
    ];
    for_all(&answers, |answer| {
        let records = records::read(answer, &SCORES).into_iter();
        let read = records.map(|r| (r.number, r.value.clone(), r.fields.get("impact")));
        read.eq([
            (Some(1), "good".to_owned(), Some("5".to_owned())),
            (Some(2), String::new(), Some("6".to_owned())),
        ])
    });
}

#[test]
fn a_record_keeps_its_code_as_written() {
    let answer = "CLAIM 1\nReplace with:\n```\nCLAIM 2\n    x\n```\nDone.\n\
                  ```diff\n-a\n+b\n```\n```py\n# tests/test_a.py\nassert a\n```";
    let [record] = records::read(answer, &SCORES).try_into().unwrap();
    assert_eq!(record.fence_after("new").unwrap(), ["CLAIM 2", "    x"]);
    assert_eq!(record.test().unwrap().path, "tests/test_a.py");
    let diff = "--- a/a.py\n+++ b/a.py\n@@ -3 +3 @@\n-a\n+b\n";
    assert_eq!(record.repair("a.py", 3).unwrap(), diff);
}

#[test]
fn a_choice_is_an_option_and_at_most_a_remark() {
    let is_chosen = |value: &&str| choice(value, &[("known-red", ())]).is_some();
    let chosen = [
        "known-red",
        "**Known red**.",
        "`known_red` (flaky)",
        "KNOWN-RED since May",
    ];
    for_all(&chosen, is_chosen);
    let others = [
        "not known-red",
        "known-red tests pass",
        "known-redis",
        "known-red?",
        "é",
    ];
    for_all(&others, |value| !is_chosen(value));
}

#[test]
fn a_forms_records_are_no_part_of_the_findings_or_the_all_clear() {
    let form = Form {
        headers: &[("tried", &["tried"]), ("also", &["also"])],
        fields: &[],
    };
    let text =
        "DEFECT: a.py:1\nActual: wrong\nAlso: b.py:2\nTried:\n- none\n\n- one\n- Reproducer: f(0)";
    let answer = Answer::parse_with(text, &form);
    let ([Claim::Cited(claim)], [tried]) = (&answer.claims[..], &answer.records[..]) else {
        panic!("{answer:#?}");
    };
    assert_eq!(tried.items(), ["none", "one"]);
    assert_eq!(
        (claim.reproducer.as_deref(), claim.also.len()),
        (Some("f(0)"), 1)
    );

    let text = "NO ISSUES FOUND\nTried: none\nReviewed: a.py\nTried: one\n\nA guess.";
    let all_clear = Answer::parse_with(text, &form).all_clear.unwrap();
    assert_eq!(
        (all_clear.reviewed, all_clear.remarks),
        (vec!["a.py".into()], vec!["A guess.".into()])
    );
}

#[test]
fn a_place_is_read_however_it_is_written() {
    let places = [
        "src/a b.py:14",
        "`src/a b.py:14-16`",
        "src/a b.py#L14",
        "- src/a b.py, line 14 (the slice)",
    ];
    for_all(&places, |place| {
        let cited = Citation::given(place, None);
        (cited.path.as_deref(), cited.number()) == (Some("src/a b.py"), Some(14))
    });
    assert_eq!(Citation::given("a.py:3-9", None).last, Some(9));
    assert_eq!(Citation::given("14", None).number(), Some(14));
    assert_eq!(Citation::given("contract", None).path.unwrap(), "contract");
    let inline = Citation::given("`a.py:7` `if not x:`", None);
    assert_eq!(inline.quote.unwrap(), "if not x:");
}
