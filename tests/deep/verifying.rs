//! Merging, scoring, excuses and refuting.

use crate::common::{Project, assert_contains, assert_lacks};
use crate::script::{
    BUG, OLD_BUG, Reviewed, bug, claim, pager, python_test, review, score, shop, spec, tested_bug,
    verify,
};

#[test]
fn rewordings_merge_and_another_bug_on_the_same_line_does_not() {
    let reviewed = review(&shop(), &["--security"], |job| match &*job.role {
        "merger" => Some("SAME: 1, 3".to_owned()),
        _ if job.is_angle("concurrency") => {
            Some(bug("one item too many") + &bug("negative sizes wrap"))
        }
        _ if job.is_angle("security") => Some(bug("One item too many.")),
        _ => job.is_angle("contracts").then(|| bug("pages overlap")),
    });
    assert_eq!(
        reviewed.summaries(),
        ["negative sizes wrap", "one item too many"]
    );
    let sources = &reviewed.finding("one item too many")["sources"];
    assert_eq!(
        sources,
        &serde_json::json!(["concurrency", "security", "contracts"])
    );
    assert_eq!(reviewed.asked("merger")[0].claims().len(), 3);
    assert_eq!(reviewed.report["merged"][1]["summary"], "pages overlap");
    assert_eq!(reviewed.asked("refuter").len(), 2);
}

#[test]
fn a_merger_cannot_join_what_one_finder_told_apart() {
    let reviewed = review(&shop(), &["--security"], |job| match &*job.role {
        "merger" => Some("SAME: 1, 2, 3".to_owned()),
        _ if job.is_angle("concurrency") => Some(bug("too many") + &bug("wraps")),
        _ => job.is_angle("contracts").then(|| bug("overlap")),
    });
    assert_eq!(reviewed.summaries(), ["overlap", "too many", "wraps"]);
    let asked = &reviewed.asked("merger")[0].text;
    assert_eq!(asked.matches("Never in one group with: 1.").count(), 1);
}

#[test]
fn one_angle_that_finds_a_bug_in_two_parts_pays_for_it_once() {
    let project = shop();
    let table: String = (0..3000).map(|n| format!("ROW_{n} = {n:012}\n")).collect();
    project.write("left/table.py", &table);
    project.write("right/table.py", &table);
    let mut wordings = ["pages overlap", "one item too many"].into_iter();
    let reviewed = review(&project, &["--security"], |job| match &*job.role {
        "merger" => Some("SAME: 1, 2".to_owned()),
        _ if job.is_angle("contracts") => wordings.next().map(bug),
        _ => None,
    });
    assert_eq!(reviewed.summaries(), ["pages overlap"]);
    assert_eq!(reviewed.report["merged"][0]["summary"], "one item too many");
    assert_eq!(reviewed.asked("refuter").len(), 1);
}

#[test]
fn a_refuter_gets_the_claim_and_not_who_made_it_or_why() {
    let claims = bug("stands").replace("Reproducer", "Reasoning: MY PRIVATE HUNCH\nReproducer")
        + &bug("falls");
    let reviewed = verify(&shop(), &[], &claims, |job| {
        let refuted = "VERDICT: REFUTED\nReason: the caller drops it";
        job.is_about("refuter", "falls").then(|| refuted.to_owned())
    });
    assert_eq!(reviewed.finding("stands")["verdict"], "confirmed");
    assert_eq!(reviewed.finding("stands")["verdict_reason"], "pager.py:7");
    assert_eq!(reviewed.dropped("falls")["reason"], "refuted");
    let (refuter, scorer) = (reviewed.asked("refuter")[0], reviewed.asked("scorer")[0]);
    assert_eq!((&*refuter.model, &*scorer.model), ("opus", "sonnet"));
    for unwanted in ["HUNCH", "Confidence", "Summary: falls"] {
        assert_lacks(&refuter.text, unwanted);
    }
}

#[test]
fn a_claim_that_nobody_judged_stays_unverified_and_the_review_incomplete() {
    let claims = bug("unscored") + &bug("unproven");
    let reviewed = verify(&shop(), &["--amplify"], &claims, |job| match &*job.role {
        "scorer" => Some(job.scores(|c| {
            if c.contains("unproven") {
                score(90, 70)
            } else {
                String::new()
            }
        })),
        "refuter" => Some("VERDICT: STANDS\nAt: pager.py:7\nQuote: invented_line()".to_owned()),
        _ => None,
    });
    assert_eq!(
        (reviewed.code, reviewed.summaries()),
        (3, vec!["unproven", "unscored"])
    );
    assert!(reviewed.finding("unproven")["verdict"].is_null());
    assert_contains(&reviewed.text, "is unverified: the refuter broke");
    assert_contains(&reviewed.text, "is unverified: the scorer broke");
    assert!(reviewed.asked("amplifier").is_empty());
}

#[test]
fn a_reproduced_finding_falls_only_to_a_test_that_is_shown_wrong() {
    let project = shop();
    let task = spec(&project, "A page carries one extra item.");
    let claims = ["doubted", "asserted", "shown"].map(tested_bug).concat();
    let reviewed = verify(&project, &["--spec", &task], &claims, |job| {
        let wrong = "VERDICT: REFUTED\nTest is wrong: the extra item is wanted";
        match &*job.role {
            "scorer" => Some(job.scores(|_| score(5, 70) + "\nExcuse: linter")),
            _ if job.is_about("refuter", "doubted") => {
                Some("VERDICT: REFUTED\nReason: I doubt it".to_owned())
            }
            _ if job.is_about("refuter", "asserted") => Some(wrong.to_owned()),
            "refuter" => Some(format!("{wrong}\nQuote: A page carries one extra item")),
            _ => None,
        }
    });
    assert_eq!(reviewed.summaries(), ["asserted", "doubted"]);
    assert_eq!(reviewed.finding("doubted")["proof"], "introduced");
    assert_eq!(reviewed.dropped("shown")["reason"], "refuted");
    assert_contains(&reviewed.asked("refuter")[0].text, "Result: introduced");
}

#[test]
fn an_old_issue_stays_out_and_a_missing_test_is_not_dropped_for_passing() {
    let test = |compared| format!("```python\n# test_it.py\n{}```\n", python_test(compared));
    let claims = claim("feed.py", OLD_BUG, "old")
        + &test("feed.window([1, 2], 0, 1), [1]")
        + &format!("```diff\n-    {OLD_BUG}\n+    return entries[offset:][:limit]\n```\n")
        + &bug("untested").replace("DEFECT", "MISSING-TEST")
        + &test("pager.page([], 0, 1), []");
    let reviewed = verify(&shop(), &[], &claims, |_| None);
    assert_eq!(reviewed.summaries(), ["untested"]);
    assert_contains(&reviewed.asked("refuter")[0].text, "passes on head");
    assert_contains(
        reviewed.dropped("old")["detail"].as_str().unwrap(),
        "fails on base too",
    );
}

/// The scorer gives each claim a low score and its excuse, and a fair score if that fails.
fn excused(project: &Project, args: &[&str], claims: &[(String, &str)]) -> Reviewed {
    let found: String = claims.iter().map(|(claim, _)| &**claim).collect();
    verify(project, args, &found, |job| {
        let excuse = |shown: &str| {
            let summary = shown.lines().nth(1).unwrap();
            let (_, excuse) = claims
                .iter()
                .find(|(c, _)| c.lines().any(|l| l == summary))
                .unwrap();
            format!("{}\nExcuse: {excuse}", score(10, 50))
        };
        let is_first = job.role == "scorer" && !job.text.contains("did not hold");
        is_first.then(|| job.scores(excuse))
    })
}

#[test]
fn an_excuse_silences_a_claim_only_if_it_holds() {
    let project = shop();
    let task = spec(&project, "A page carries one extra item.");
    let comment = "silenced\nAt: feed.py:2\nQuote: # One extra, to tell whether more follow.";
    let itself = format!("deliberate\nAt: pager.py:7\nQuote: {BUG}");
    let claims = [
        (claim("feed.py", OLD_BUG, "old, truly"), "old"),
        (claim("feed.py", OLD_BUG, "silenced, truly"), comment),
        (
            bug("deliberate, truly"),
            "deliberate\nQuote: carries one extra item",
        ),
        (bug("a: on a changed line"), "old"),
        (bug("b: comment in another file"), comment),
        (bug("c: invented comment"), "silenced\nQuote: # noqa"),
        (bug("d: its own evidence"), &itself),
        (bug("e: too weighty"), "nitpick"),
        (
            bug("f: no such test"),
            "known-red\nTest: test_ghost.py::test_it",
        ),
        (bug("g: no such excuse"), "unlikely"),
        (bug("h: no linter here"), "linter"),
    ];
    let reviewed = excused(&project, &["--spec", &task], &claims);
    let standing: String = reviewed.summaries().iter().map(|s| &s[..1]).collect();
    assert_eq!(standing, "abcdefgh");
    assert_contains(&reviewed.text, "silenced by the comment at feed.py:2");
    assert_eq!(reviewed.asked("scorer").len(), 2);

    project.write("pyproject.toml", "[tool.ruff]\n");
    let linted = excused(&project, &[], &[(bug("linted"), "linter")]);
    assert_eq!(linted.dropped("linted")["reason"], "below-threshold");
}

#[test]
fn a_test_known_as_red_is_run_on_base_and_a_different_failure_still_counts() {
    let good = pager("return items[start:start + size]");
    let project = Project::with(&[
        ("pager.py", &good),
        ("feed.py", ""),
        ("test_same.py", &python_test("pager.LIMIT, 60")),
        (
            "test_other.py",
            &python_test("len(pager.page([1, 2, 3], 0, 2)), 9"),
        ),
        (
            "test_green.py",
            &python_test("len(pager.page([1, 2, 3], 0, 2)), 2"),
        ),
    ]);
    project.write("pager.py", pager(BUG));
    let claims = [
        (bug("same"), "known-red\nTest: test_same.py::test_size"),
        (bug("other"), "known-red\nTest: test_other.py::test_size"),
        (bug("green"), "known-red\nTest: test_green.py"),
    ];
    let reviewed = excused(&project, &[], &claims);
    assert_eq!(
        reviewed.summaries(),
        ["green", "other"],
        "{}",
        reviewed.text
    );
    assert_contains(&reviewed.text, "now fails in a different way");
    assert_contains(&reviewed.text, "the test passes on base");
}

#[test]
fn a_second_opinion_is_merged_and_verified_like_any_angle() {
    let project = shop();
    let answer = format!("cat >/dev/null; cat <<'END'\n{}END", bug("pages overlap"));
    let second = format!("cmd:{}", project.stand_in("second", &answer).display());
    let script = format!(
        "prompt=$(cat)\ncase $GAINSAY_ROLE in\n\
         finder) cat <<'END'\n{}END\n;;\n\
         merger) echo 'SAME: 1, 2';;\n\
         scorer) printf 'CLAIM %s\\nConfidence: 90\\nImpact: 70\\n' 1 2;;\n\
         refuter) printf 'VERDICT: STANDS\\nAt: pager.py:7\\n';;\nesac",
        bug("too many")
            .replace("right", "two")
            .replace("wrong", "three")
    );
    let first = format!("cmd:{}", project.stand_in("first", &script).display());
    let args = [
        "review",
        "--deep",
        "--security",
        "--format",
        "json",
        "--with",
        &first,
        "--cross",
        &second,
    ];
    let report = project.gainsay(&args).expect_code(0).json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(
        (findings.len(), &findings[0]["verdict"]),
        (1, &"confirmed".into())
    );
    assert_eq!(findings[0]["sources"][3], "adversarial-reviewer-cross");
    assert_eq!(
        report["second_opinion"]["agreed"],
        serde_json::json!([findings[0]["id"]])
    );

    // It repeats the finders' claim, and so has told its other claim apart from theirs.
    let same = bug("too many")
        .replace("right", "two")
        .replace("wrong", "three");
    let answer = format!("cat >/dev/null; cat <<'END'\n{same}{}END", bug("wraps"));
    project.stand_in("second", &answer);
    let report = project.gainsay(&args).expect_code(0).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 2);
}
