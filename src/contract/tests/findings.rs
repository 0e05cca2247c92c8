//! Findings as models write them.

use super::{Sample, for_all};
use crate::contract::{MAX_ANSWER_BYTES, MAX_FINDINGS, Standing, check_form};
use crate::model::claim::{DropReason, Kind};

const FINDING: &str = "\
DEFECT: src/pager.py:2
Quote: return items[start:start + size + 1]
Expected: a page holds `size` items
Actual: it holds one more
Reproducer: page([1, 2, 3], 0, 2) returns [1, 2, 3]
";

const TEST: &str = "```python\n# tests/test_size.py\ndef test_size():\n    assert len(page([1, 2, 3], 0, 2)) == 2\n```\n";

fn relabelled(dress: impl Fn(&str, &str) -> String) -> String {
    let lines = FINDING.lines().filter_map(|line| line.split_once(": "));
    lines
        .map(|(label, value)| dress(label, value) + "\n")
        .collect()
}

#[test]
fn dressing_does_not_change_a_finding() {
    let quoted =
        |quote: &str| FINDING.replace("Quote: return items[start:start + size + 1]", quote);
    let answers = [
        format!("I read the diff.\n\n## Findings\n\n{FINDING}\nThat is all I found.\nGood luck."),
        format!("\u{FEFF}{}", FINDING.replace('\n', "\r\n")),
        format!("```\n{FINDING}```"),
        format!("Here it is:\n\n```text\n{FINDING}```\nDone."),
        format!("~~~markdown\nMy review.\n\n{FINDING}~~~"),
        format!("```\n{FINDING}"),
        format!("### DEFECT 1: Off by one\n\n{FINDING}---\nOverall fine."),
        FINDING.replace("Reproducer", "Trigger"),
        format!("{FINDING}Reasoning: the sum is wrong"),
        format!("{FINDING}Severity: high\nSuggested fix: drop the `+ 1`"),
        format!("{FINDING}\nNO ISSUES FOUND\nReviewed: src/pager.py"),
        format!("{FINDING}NO ISSUES FOUND\nReviewed: src/pager.py"),
        format!("{FINDING}## Summary\nOne defect."),
        format!("{FINDING}\nSummary: one defect in all."),
        FINDING.replace('\n', "\n\n"),
        FINDING
            .replace("Expected", "Spec says")
            .replace("Reproducer", "Minimal reproducer"),
        relabelled(|label, value| format!("**{label}:** {value}")),
        relabelled(|label, value| format!("**{label}**: {value}")),
        relabelled(|label, value| format!("**{label}: {value}**")),
        relabelled(|label, value| format!("- __{label}:__ {value}")),
        relabelled(|label, value| format!("    {}  :\t{value}  ", label.to_lowercase())),
        relabelled(|label, value| format!("{}:{value}", label.to_uppercase())),
        relabelled(|label, value| format!("{label}:\n{value}")),
        format!("1. {}", FINDING.trim().replace('\n', "\n   - ")),
        quoted("Quote:\n```python\nreturn items[start:start + size + 1]\n```"),
        quoted("Quote: ```python\nreturn items[start:start + size + 1]\n```"),
        quoted("Quote:\n\n```\n# src/pager.py\nreturn items[start:start + size + 1]\n```"),
        quoted("Quote:\n> return items[start:start + size + 1]"),
        quoted("Quote: return items[start:start + size + 1]\nThis is the line at fault."),
        quoted("Quote: return items[start:start + size + 1]\nRoot cause: a stray term"),
        quoted("Quote: N/A"),
        quoted(""),
    ];
    let sample = Sample::pager();
    let plain = sample.only_finding(FINDING);
    assert_eq!(plain.summary, "it holds one more");
    assert_eq!(plain.expected.as_deref(), Some("a page holds `size` items"));
    for_all(&answers, |answer| {
        let judgement = sample.judge(answer);
        judgement.findings == [plain.clone()] && judgement.dropped.is_empty()
    });
}

#[test]
fn headers_come_in_many_shapes() {
    let headers = [
        "DEFECT src/pager.py:2",
        "Defect: `src/pager.py:2`",
        "defect: `src/pager.py`:2",
        "## 1. DEFECT: **src/pager.py:2**",
        "**1. DEFECT: src/pager.py:2**",
        "`DEFECT: src/pager.py:2`",
        "🔴 DEFECT #2: src/pager.py:2.",
        "Finding 3: DEFECT — src/pager.py:2",
        "[DEFECT] src/pager.py:2",
        "DEFECT (high): src/pager.py:2",
        "DEFECT: src/pager.py:2-4",
        "DEFECT: src/pager.py:2:5",
        "DEFECT: src/pager.py#L2-L3",
        "DEFECT: src/pager.py: 2",
        "DEFECT: src/pager.py, line 2",
        "DEFECT: src/pager.py (line 2)",
        "DEFECT: [src/pager.py:2](src/pager.py#L2)",
        "DEFECT: ./src/pager.py:2",
        "DEFECT: b/src/pager.py:2",
        "DEFECT: src\\pager.py:2",
        "DEFECT: pager.py:2",
        "DEFECT: /tmp/run 7/snapshot/src/pager.py:2",
        "DEFECT: Off by one in src/pager.py:2",
        "DEFECT: Off by one (`src/pager.py:2`)",
        "DEFECT:\nsrc/pager.py:2",
        "DEFECT: off by one\nFile: src/pager.py\nLine: 2",
        "DEFECT: src/pager.py\nQuote: size + 1",
    ];
    let sample = Sample::pager();
    for_all(&headers, |header| {
        let findings = sample
            .judge(&format!("{header}\nActual: one too many"))
            .findings;
        matches!(&findings[..], [f] if f.at.path == "src/pager.py" && f.at.line == 2)
    });
}

#[test]
fn awkward_paths_are_read_whole() {
    let paths = [
        "café x.py",
        "app/(auth)/[id].ts",
        "(group)/a.ts",
        "[slug]/page.tsx",
        "-rf.py",
        "a:b.py",
        "logs/12:30.txt",
        "pkg/__init__.py",
        "__main__.py",
        "docs/sign in page.md",
        "a - b (copy).txt",
        "Makefile",
        "a/x.py",
        ".env",
        "notes/line 3 notes.md",
    ];
    let sample = paths.iter().fold(Sample::default(), |sample, path| {
        sample.added(path, "one\ntwo\n")
    });
    for header in ["DEFECT: {}:2", "**DEFECT:** `{}:2` — wrong, unlike b.py:1"] {
        for_all(&paths, |path| {
            let findings = sample
                .judge(&format!("{}\nActual: wrong", header.replace("{}", path)))
                .findings;
            matches!(&findings[..], [f] if f.at.path == *path && f.at.line == 2)
        });
    }
}

#[test]
fn the_summary_is_given_or_derived() {
    let cases = [
        (
            " — Off by one\nSummary: Pages overlap\nActual: x",
            "Pages overlap",
        ),
        (" — Off by one\nActual: x", "Off by one"),
        (": Off by one", "Off by one"),
        (
            " (new side)\nActual: It holds one more. So pages\noverlap.",
            "It holds one more.",
        ),
        ("\nExpected: two items", "Expected: two items"),
        (
            "\nThe slice ends one item late.",
            "The slice ends one item late.",
        ),
        (
            "\nQuote: size + 1\n\nThe slice ends one item late.",
            "The slice ends one item late.",
        ),
        (&format!("\n{TEST}"), "Failing test: test_size"),
    ];
    for (rest, summary) in cases {
        assert_eq!(
            Sample::pager()
                .only_finding(&format!("DEFECT: src/pager.py:2{rest}"))
                .summary,
            summary
        );
    }
}

#[test]
fn other_kinds_keep_their_fields() {
    let sample = Sample::pager();
    let legacy = sample.only_finding(
        "VULNERABILITY src/pager.py:2 [Tier 3 — System execution]: reads past the page",
    );
    assert_eq!((legacy.kind, legacy.tier), (Kind::Vulnerability, Some(3)));
    assert_eq!(
        (&*legacy.summary, &*legacy.category),
        ("reads past the page", "security")
    );

    let only_tier = sample.only_finding("VULNERABILITY src/pager.py:2 [Tier 1 — leaks a row]");
    assert_eq!(
        (only_tier.tier, &*only_tier.summary),
        (Some(1), "leaks a row")
    );

    let fields =
        "\nTier: 2 (persistence)\nCategory: Data Loss\nActual: leaks\nExploit: ask for page 0";
    let full = sample.only_finding(&format!("VULNERABILITY: src/pager.py:2{fields}"));
    assert_eq!((full.tier, &*full.category), (Some(2), "data-loss"));
    assert_eq!(full.reproducer.as_deref(), Some("ask for page 0"));

    for word in ["MISSING-TEST:", "Missing test:", "MISSING_TEST"] {
        let finding =
            sample.only_finding(&format!("{word} src/pager.py:2 no test has a size of 0"));
        assert_eq!(finding.kind, Kind::MissingTest);
    }
}

#[test]
fn fields_run_over_lines() {
    let answer = "DEFECT: src/pager.py:2\nActual: one\nmore\n\nAnd worse.\nReproducer:\n```\n>>> page(x)\n\n[1]\n```\n\nThanks.";
    let finding = Sample::pager().only_finding(answer);
    assert_eq!(finding.actual.as_deref(), Some("one\nmore\n\nAnd worse."));
    assert_eq!(finding.reproducer.as_deref(), Some(">>> page(x)\n\n[1]"));
}

#[test]
fn one_bad_finding_leaves_the_others_standing() {
    let bad = [
        (
            "DEFECT: src/pager.py:N/A\nQuote: size + 1\nActual: x",
            DropReason::Malformed,
        ),
        (
            "DEFECT: src/pager.py: N/A, unlike src/pager.py:2\nActual: x",
            DropReason::Malformed,
        ),
        ("DEFECT: src/pager.py:-1\nActual: x", DropReason::Malformed),
        ("DEFECT: src/pager.py\nActual: x", DropReason::Malformed),
        ("DEFECT: N/A\nActual: x", DropReason::Malformed),
        ("DEFECT: the whole design\nActual: x", DropReason::Malformed),
        (
            "DEFECT: the pager is wrong in general",
            DropReason::Malformed,
        ),
        (
            "DEFECT: src/pager.py:2\nQuote: size + 1",
            DropReason::Malformed,
        ),
        (
            "DEFECT: src/ghost.py:99999\nActual: x",
            DropReason::NoSuchFile,
        ),
        (
            "DEFECT: src/pager.py:99999999999999999999\nActual: x",
            DropReason::QuoteNotFound,
        ),
        (
            "DEFECT: src/pager.py:2\nQuote: launch()\nActual: x",
            DropReason::QuoteNotFound,
        ),
    ];
    let sample = Sample::pager();
    for_all(&bad, |(bad, reason)| {
        let judgement = sample.judge(&format!("{FINDING}\n{bad}\n\n{FINDING}"));
        let alone = sample.judge(bad);
        judgement.findings.len() == 2
            && matches!(&judgement.dropped[..], [dropped] if dropped.reason == *reason)
            && alone.dropped == judgement.dropped
            && matches!(alone.standing, Standing::Broken(why) if why.contains(&alone.dropped[0].detail))
    });
}

#[test]
fn a_test_belongs_to_the_finding_it_follows() {
    let bare = TEST.replace("```python", "```");
    let answers = [
        format!("{FINDING}{TEST}"),
        format!("{FINDING}\nThis test fails:\n\n{bare}"),
        format!("{FINDING}{}", TEST.trim_end().trim_end_matches('`')),
        format!("````\n{FINDING}{TEST}````"),
        format!("```\n{FINDING}{TEST}```"),
        format!("```\n{FINDING}{bare}```"),
        format!("```\n{FINDING}```\n{TEST}"),
        format!("- {}", format!("{FINDING}{TEST}").replace('\n', "\n  ")),
        format!(
            "{FINDING}Fix:\n```python\n# src/pager.py\nreturn items[start:start + size]\n```\n{TEST}"
        ),
    ];
    let code = TEST
        .trim_start_matches("```python\n")
        .trim_end_matches("```\n");
    for_all(&answers, |answer| {
        match &Sample::pager().judge(answer).findings[..] {
            [finding] => finding
                .test
                .as_ref()
                .is_some_and(|t| t.path == "tests/test_size.py" && t.code == code),
            _ => false,
        }
    });
}

#[test]
fn each_finding_may_have_its_own_fence() {
    let answer = format!("```\n{FINDING}{TEST}```\n\nAnd:\n\n```\n{FINDING}```\n");
    let findings = Sample::pager().judge(&answer).findings;
    assert_eq!(
        findings
            .iter()
            .map(|f| f.test.is_some())
            .collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_test_by_itself_is_a_finding() {
    let comments = [
        ("# tests/test_a.py", "tests/test_a.py"),
        ("#tests/my pager.py", "tests/my pager.py"),
        ("# tests/test_a.py goes at the end", "tests/test_a.py"),
        ("// ./a.test.ts", "a.test.ts"),
        ("// file: pkg/a_test.go (append)", "pkg/a_test.go"),
        ("-- spec/a_spec.lua", "spec/a_spec.lua"),
        ("/* test/a.c */", "test/a.c"),
        (
            "// app/(auth)/[id].spec.ts — new",
            "app/(auth)/[id].spec.ts",
        ),
        ("// src/PagerTest.java", "src/PagerTest.java"),
        ("// src/lib.rs (append)\n#[test]", "src/lib.rs"),
        ("#!/bin/sh\n# tests/a.sh", "tests/a.sh"),
    ];
    for_all(&comments, |(comment, path)| {
        let findings = Sample::pager()
            .judge(&format!("This fails:\n```\n{comment}\ncheck()\n```"))
            .findings;
        matches!(&findings[..], [f] if f.at.path == *path && f.at.line == 1 && f.at.excerpt.marked().starts_with(comment))
    });
    assert_eq!(
        Sample::pager()
            .judge(&format!("{FINDING}{TEST}{TEST}"))
            .findings
            .len(),
        2
    );
    Sample::pager().only_finding(&format!("````markdown\n{TEST}````"));
}

#[test]
fn other_code_is_no_test() {
    let fences = [
        "# src/pager.py\ndef page():\n    assert size > 0",
        "# src/latest.py\nx = 1",
        "# this test fails on tests/test_a.py\nx = 1",
        "# tests/test_empty.py",
        "def test_without_a_path(): pass",
    ];
    for_all(&fences, |code| {
        Sample::pager()
            .why_broken(&format!("```python\n{code}\n```"))
            .contains("prose")
    });
}

#[test]
fn a_lone_test_must_stay_in_the_project() {
    let paths = [
        "/tmp/test_a.py",
        "../test_a.py",
        "tests/../../test_a.py",
        "~/test_a.py",
        ".git/test_a.py",
    ];
    for_all(&paths, |path| {
        let judgement = Sample::pager().judge(&TEST.replace("tests/test_size.py", path));
        judgement.findings.is_empty() && judgement.dropped[0].reason == DropReason::Malformed
    });
}

#[test]
fn code_is_never_a_header_or_a_field() {
    let text = "usage = '''\nDEFECT: ghost.py:1\nNO ISSUES FOUND\n    expected: u32,\n'''\n";
    let sample = Sample::default().added("doc.py", text);
    let indented: String = text.lines().map(|line| format!("    {line}\n")).collect();
    let bodies = [
        format!("Quote:\n```\n{text}```"),
        format!("Quote:\n{indented}"),
        "Quote: DEFECT: ghost.py:1".to_owned(),
        "Quote:\nDEFECT: ghost.py:1".to_owned(),
        "Reproducer: feed it\n```\nDEFECT: ghost.py:1\n```".to_owned(),
        format!("```python\n# tests/test_doc.py\n{text}```"),
    ];
    for body in bodies {
        let finding = sample.only_finding(&format!("DEFECT: doc.py:1\n{body}\nActual: wrong"));
        assert_eq!(
            (finding.expected, finding.actual.as_deref()),
            (None, Some("wrong"))
        );
    }
}

#[test]
fn an_unclosed_fence_does_not_swallow_the_next_finding() {
    let answer = format!("{FINDING}```python\n# tests/test_a.py\nassert page()\n\n{FINDING}");
    assert_eq!(Sample::pager().judge(&answer).findings.len(), 2);
}

#[test]
fn limits_are_stated() {
    let judgement = Sample::pager().judge(&FINDING.repeat(MAX_FINDINGS + 3));
    assert_eq!(
        (judgement.findings.len(), judgement.dropped.len()),
        (MAX_FINDINGS, 3)
    );
    assert!(judgement.dropped[0].detail.contains("at most 1000"));
    assert!(
        Sample::pager()
            .why_broken(&"x".repeat(MAX_ANSWER_BYTES + 1))
            .contains("1 MiB")
    );
}

#[test]
fn form_is_checked_without_code() {
    for_all(&[FINDING, TEST, "NO ISSUES FOUND"], |answer| {
        check_form(answer).is_ok()
    });
    let broken = [
        "",
        "Looks fine.",
        "DEFECT: a.py:1",
        "DEFECT: a.py:N/A\nActual: x",
        "I could not read it.\nNO ISSUES FOUND",
    ];
    for_all(&broken, |answer| check_form(answer).is_err());
}

#[test]
fn an_indented_quote_may_look_like_a_field() {
    let code = Sample::default().added("a.go", "x := T{\n    path: p,\n    Timeout: 30,\n}\n");
    for (quote, line) in [("Quote:\n    Timeout: 30,", 3), ("Code:\n    path: p,", 2)] {
        assert_eq!(
            code.only_finding(&format!("DEFECT: a.go:1\n{quote}\nActual: wrong"))
                .at
                .line,
            line
        );
    }
}

#[test]
fn words_after_the_path_may_mention_a_line() {
    let answer = "DEFECT: src/pager.py — the slice on line 2 is too long\nQuote: size + 1\nActual: one too many";
    assert_eq!(Sample::pager().only_finding(answer).at.path, "src/pager.py");
}

#[test]
fn an_unclosed_fence_does_not_take_the_next_findings_closer() {
    let test = "```python\n# tests/test_a.py\ndef test_a(): assert page([], 0, 1)\n";
    let finding = |actual| format!("DEFECT: src/pager.py:2\nActual: {actual}\n{test}");
    let judgement = Sample::pager().judge(&format!("{}\n{}```\n", finding("one"), finding("two")));
    assert_eq!(judgement.findings.len(), 2);
}
