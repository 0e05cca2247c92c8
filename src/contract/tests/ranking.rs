//! A finding's priority, its repair and its further places.

use super::{Sample, for_all};
use crate::model::claim::DropReason;
use crate::model::finding::Priority;

const FINDING: &str = "DEFECT: src/pager.py:2\nActual: one too many\n";
const TEST: &str = "```python\n# tests/test_size.py\ndef test_size():\n    assert page()\n```\n";
const HEADERS: &str = "--- a/src/pager.py\n+++ b/src/pager.py\n@@ -2 +2 @@\n";
const EDIT: &str =
    "-    return items[start:start + size + 1]\n+    return items[start:start + size]\n";

#[test]
fn a_priority_is_read_in_any_dress_and_a_finding_stands_without_one() {
    let cases = [
        (format!("{FINDING}Priority: P1"), Some(Priority::P1)),
        (
            format!("{FINDING}- **Priority:** `p0` (data loss)"),
            Some(Priority::P0),
        ),
        (
            format!("{FINDING}Priority: P3 since P1 needs a caller"),
            Some(Priority::P3),
        ),
        (format!("{FINDING}Priority: high"), Some(Priority::P1)),
        (format!("[P2] {FINDING}"), Some(Priority::P2)),
        (FINDING.replace("DEFECT", "DEFECT (P2)"), Some(Priority::P2)),
        (format!("{FINDING}Priority: P10"), None),
        (format!("{FINDING}Priority: not P0"), None),
        (FINDING.to_owned(), None),
    ];
    for_all(&cases, |(answer, priority)| {
        let finding = Sample::pager().only_finding(answer);
        finding.priority == *priority && finding.summary == "one too many"
    });
}

#[test]
fn a_diff_block_is_the_repair() {
    let diff = format!("```diff\n{HEADERS}{EDIT}```\n");
    let answers = [
        format!("{FINDING}{TEST}{diff}"),
        format!("{FINDING}{diff}{TEST}"),
        format!("{FINDING}{TEST}\nRepair:\n{diff}").replace('\n', "\r\n"),
        format!("````\n{FINDING}{TEST}{diff}````"),
        format!("{FINDING}{TEST}{}", diff.replace("```diff", "```")),
        format!("{FINDING}{TEST}```diff\n{EDIT}```"),
        format!("{TEST}{diff}"),
    ];
    for_all(&answers, |answer| {
        let finding = Sample::pager().only_finding(answer);
        let repair = finding.repair.map(|repair| (repair.diff, repair.verified));
        repair == Some((format!("{HEADERS}{EDIT}"), false))
            && finding.test.is_some()
            && finding.actual.is_none_or(|actual| actual == "one too many")
    });
}

#[test]
fn a_diff_that_is_a_fields_value_is_no_repair() {
    for label in ["Quote", "Reproducer"] {
        let answer = format!(
            "{FINDING}{label}:\n```diff\n{}```",
            EDIT.lines().next().unwrap().to_owned() + "\n"
        );
        assert_eq!(Sample::pager().only_finding(&answer).repair, None);
    }
}

#[test]
fn a_fence_among_a_diffs_context_does_not_end_it() {
    let diff = "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n ```\n-old\n+new\n";
    let finding = Sample::pager().only_finding(&format!("{FINDING}```diff\n{diff}```"));
    assert_eq!(finding.repair.unwrap().diff, diff);
}

#[test]
fn further_places_are_kept_only_if_they_exist() {
    let sample = Sample::pager().untouched("src/feed.py", "a()\nb()\nc()\n");
    let also = "Also: `src/feed.py:1`, feed.py:2 and src/pager.py:2\nAlso:\n- src/feed.py:3 (the same)\n\
                - src/feed.py:99\nAlso: ghost.py:1\nAlso: it is slow";
    let judgement = sample.judge(&format!("{FINDING}{also}"));
    let [finding] = &judgement.findings[..] else {
        panic!("{judgement:#?}");
    };
    let places = Vec::from_iter(finding.also_at.iter().map(|at| (&*at.path, at.line)));
    assert_eq!(places, [1, 2, 3].map(|line| ("src/feed.py", line)));
    let reasons = Vec::from_iter(judgement.dropped.iter().map(|dropped| dropped.reason));
    assert_eq!(reasons, [DropReason::QuoteNotFound, DropReason::NoSuchFile]);
    assert_eq!(
        finding.actual.as_deref(),
        Some("one too many\nAlso: it is slow")
    );
}
