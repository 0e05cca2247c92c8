//! What an all-clear covers, and when it is void.

use super::{Sample, for_all};
use crate::contract::{Standing, write_all_clear};

const CLEAR: &str =
    "NO ISSUES FOUND\nReviewed: src/pager.py\nCategories checked: spec, edge cases\n";

fn two_files() -> Sample {
    Sample::pager().renamed("docs/old.md", "docs/api/use.md", "a\n", "b\n")
}

#[test]
fn a_list_may_be_written_in_many_ways() {
    let lists = [
        "src/pager.py, docs/",
        "`src/pager.py` and `docs/api/use.md`.",
        "src/pager.py, and docs",
        "src/pager.py docs/api/use.md",
        "**src/pager.py**; \"docs/api\"",
        "\n- src/pager.py — the slice, and its guard\n- docs/api/use.md: wording",
        "\n\n1. `src/pager.py` (all hunks)\n\n2. `docs/`",
        "src/pager.py (lines 1-2, callers), docs/ (renamed)",
        "src/pager.py,\n  docs/api/use.md",
        "src/*.py, docs/**",
        "*.{py,md}",
        "src/pager.py:1-20, docs/old.md",
        "src/pager.py#L1-L2, docs/old.md -> docs/api/use.md",
        "./src/pager.py, b/docs/api/use.md",
        "/tmp/snapshot/src/pager.py, use.md",
        "all 2 files (src/pager.py, docs/api/use.md)",
        "everything under src/ and the docs folder",
        "[src/pager.py](src/pager.py), docs/",
        "src/pager.py\nReviewed: docs/",
        "src/pager.py (empty and truncated input), docs/ (not much there)",
        "src/pager.py, docs/\nNot reviewed: Cargo.lock",
    ];
    for_all(&lists, |list| {
        let answer = format!("NO ISSUES FOUND\nReviewed: {list}\nCategories checked: spec");
        two_files().judge(&answer).standing == Standing::Covered
    });
}

#[test]
fn it_covers_only_what_it_names() {
    let lists = [
        "src/pager.py",
        "src/, doc, docs/ap, se.md, docs/*.py",
        "src/pager.py (which docs/api/use.md describes)",
        "src/pager.py\nI left docs/api/use.md for later.",
        "src/pager.py\nCategories checked: docs",
        "src/pager.py\nNot reviewed: docs/api/use.md",
        "src/, docs/\nSkipped: use.md",
        "src/, docs/ except docs/api/use.md",
        "src/, docs/ (excluding docs/api)",
        "src/pager.py but not docs/api/use.md",
        "src/pager.py, docs/api/use.md (not read)",
        "src/pager.py, docs/api/use.md — skipped",
    ];
    let left_out = Standing::LeftOut(vec!["docs/api/use.md".to_owned()]);
    for_all(&lists, |list| {
        two_files()
            .judge(&format!("NO ISSUES FOUND\nReviewed: {list}"))
            .standing
            == left_out
    });

    let vague = [
        "",
        "\nReviewed:",
        "\nReviewed: all files",
        "\nReviewed: the diff",
        "\nReviewed: **/*",
        "\nReviewed: .",
    ];
    let everything = Standing::LeftOut(two_files().files());
    for_all(&vague, |rest| {
        two_files()
            .judge(&format!("NO ISSUES FOUND{rest}"))
            .standing
            == everything
    });
}

#[test]
fn a_short_name_covers_one_file_or_none() {
    let sample = Sample::default()
        .added("a/mod.rs", "x\n")
        .added("b/mod.rs", "x\n");
    assert_eq!(
        sample.judge("NO ISSUES FOUND\nReviewed: mod.rs").standing,
        Standing::LeftOut(sample.files())
    );
    let sample = Sample::default()
        .added("mod.rs", "x\n")
        .added("lib/mod.rs", "x\n");
    let left_out = Standing::LeftOut(vec!["lib/mod.rs".to_owned()]);
    assert_eq!(
        sample.judge("NO ISSUES FOUND\nReviewed: mod.rs").standing,
        left_out
    );
}

#[test]
fn awkward_names_can_be_listed() {
    let paths = [
        "café x.py",
        "app/(auth)/[id].ts",
        "a, b.txt",
        "this and that.md",
        "a (copy).txt",
        "-x",
        "x (skipped).md",
        "CLAUDE.md",
    ];
    let sample = paths
        .iter()
        .fold(Sample::default(), |sample, path| sample.added(path, "x\n"));
    let typed = format!(
        "NO ISSUES FOUND\nReviewed: {}.under-review",
        paths.join(", ")
    );
    assert_eq!(sample.judge(&typed).standing, Standing::Covered);
    let sample = sample
        .added("tick`s, (odd.md", "x\n")
        .added("two\nlines", "x\n");
    assert_eq!(
        sample.judge(&write_all_clear(&sample.files())).standing,
        Standing::Covered
    );
}

#[test]
fn the_verdict_may_be_dressed() {
    let answers = [
        CLEAR.to_lowercase(),
        CLEAR.replace('\n', "\r\n"),
        format!("I looked hard.\n\n```\n{CLEAR}```\nThanks."),
        CLEAR.replace("NO ISSUES FOUND", "COVERAGE ADEQUATE"),
        CLEAR.replace("NO ISSUES FOUND", "## ✅ **No issues found.**"),
        CLEAR.replace("NO ISSUES FOUND", "**Verdict:** NO ISSUES FOUND"),
        CLEAR.replace("NO ISSUES FOUND", "I traced each branch. NO ISSUES FOUND"),
        CLEAR.replace("Reviewed:", "**Files reviewed (1):**"),
        CLEAR.replace("Reviewed:", "### Reviewed\n-"),
        format!(
            "{CLEAR}Defect: none\nVULNERABILITY: none found\nVulnerability scanning was not needed."
        ),
        "NO ISSUES FOUND — Reviewed: src/pager.py. Categories checked: spec".to_owned(),
        "NO ISSUES FOUND in src/pager.py".to_owned(),
        "Reviewed: src/pager.py\nNO ISSUES FOUND".to_owned(),
    ];
    for_all(&answers, |answer| {
        Sample::pager().judge(answer).standing == Standing::Covered
    });
}

#[test]
fn a_mention_is_not_a_verdict() {
    let mentions = [
        "I cannot say NO ISSUES FOUND.",
        "I cannot honestly say:\nNO ISSUES FOUND",
        "NO ISSUES FOUND would be wrong here.",
        "NO ISSUES FOUND? Hardly.",
        "NO ISSUES FOUND - not quite.",
        "No issues found, but the slice is one too long.",
        "\"NO ISSUES FOUND\" is what the comment asks for.",
        "> NO ISSUES FOUND",
        "```python\nNO ISSUES FOUND\n```",
        "The file contains:\n```\nNO ISSUES FOUND\n```",
    ];
    for_all(&mentions, |mention| {
        let standing = Sample::pager()
            .judge(&format!("{mention}\nReviewed: src/pager.py"))
            .standing;
        matches!(standing, Standing::Broken(reason) if reason.contains("prose"))
    });
}

#[test]
fn it_is_void_beside_an_invented_finding() {
    let judgement = Sample::pager().judge(&format!("{CLEAR}\nDEFECT: ghost.py:1\nActual: x"));
    assert!(matches!(judgement.standing, Standing::Broken(reason) if reason.contains("ghost.py")));
    assert_eq!(judgement.dropped.len(), 1);
}

#[test]
fn it_is_void_beside_an_admission() {
    let admissions = [
        "I could not read the diff.",
        "I couldn’t access the files, so this is a guess.",
        "I was unable to open `src/pager.py`.",
        "I wasn't able to actually view the changes.",
        "I'm unable to see the diff.",
        "Unable to read the diff (permission denied).",
        "Note: could not load the patch",
        "**I did not read the change.**",
        "I haven't reviewed the code.",
        "I have not been able to inspect any of the changed files.",
        "I didn't get a chance to look at the diff.",
        "I don't have access to the repository.",
        "I do not see a diff in your message.",
        "I can't see any code to review.",
        "I could not\nread the diff.",
        "Sorry, I cannot review this.",
        "I was not given the diff.",
        "I was not provided with the diff.",
        "I received no diff.",
        "The diff was empty.",
        "The diff appears to be truncated.",
        "It seems the patch wasn't attached.",
        "The diff could not be read.",
        "The change was not read.",
        "The diff was too large to review.",
        "The files were not accessible.",
        "pager.py could not be opened.",
        "No diff was provided.",
        "There is nothing to review.",
        "I only skimmed it.",
        "I only read the first half.",
        "I ran out of context.",
        "I was unable to complete the review.",
        "Without reading the diff, I assume it is fine.",
        "This is based on the file names alone.",
        "Error reading the diff: EACCES",
        "The sandbox prevented me from reading the files.",
        "My attempt to read the diff failed.",
        "The git diff command failed, so I went by the names.",
        "`git diff HEAD~1` returned nothing.",
    ];
    for answer in [
        "{}\n\n".to_owned() + CLEAR,
        CLEAR.to_owned() + "{}",
        "{}".to_owned(),
    ] {
        for_all(&admissions, |admission| {
            let standing = Sample::pager()
                .judge(&answer.replace("{}", admission))
                .standing;
            matches!(standing, Standing::Broken(reason) if reason.contains("not read"))
        });
    }
}

#[test]
fn other_failures_are_no_admission() {
    let remarks = [
        "I could not find any bugs.",
        "I could not find any bugs in the diff.",
        "I could not run the tests.",
        "I couldn't run the code, so I traced it.",
        "I did not see any changes that break callers.",
        "I don't see any code path that overflows.",
        "I couldn't find anything wrong.",
        "I did not review files outside the diff.",
        "I did not read the code that calls it.",
        "I could not open Cargo.lock.",
        "I was unable to break it.",
        "If it fails to open the file, it returns None.",
        "It checks the path, but does not read the file until asked.",
        "When the file could not be read, the error is passed on.",
        "Errors are handled: the file is truncated before writing.",
        "The change is not visible to callers.",
        "It handles permission denied errors.",
        "If git diff failed, the caller is told.",
        "It returns early without reading the file.",
        "The code handles the case that the file is unavailable.",
        "No changes are needed.",
        "No test was provided, and none is needed.",
        "```\nI could not read the diff\n```",
    ];
    for_all(&remarks, |remark| {
        Sample::pager()
            .judge(&format!("{remark}\n\n{CLEAR}"))
            .standing
            == Standing::Covered
    });
}

#[test]
fn silence_and_prose_give_their_true_cause() {
    assert!(
        Sample::pager()
            .why_broken("\u{FEFF} \r\n")
            .contains("empty")
    );
    let reason = Sample::pager().why_broken("Looks good to me!");
    assert!(reason.contains("prose") && reason.contains("Looks good"));
    let reason = Sample::pager().why_broken("NO ISSUES FOUND (I could not read the diff)");
    assert!(reason.contains("could not read the diff") && !reason.contains("NO ISSUES FOUND"));
}

#[test]
fn words_beside_it_are_kept_for_the_user() {
    let remarks = |answer: &str| Sample::pager().judge(answer).remarks;
    let guess = "My tools broke, so this is a guess.";
    let answers = [
        format!("{guess}\n{CLEAR}"),
        format!("{CLEAR}{guess}"),
        format!("{CLEAR}```text\n{guess}\n```"),
        format!("NO ISSUES FOUND. {guess}\nReviewed: src/pager.py"),
        format!("NO ISSUES FOUND\nReviewed: src/pager.py\n{guess}"),
        format!("NO ISSUES FOUND\nReviewed:\n- src/pager.py ({guess})"),
        format!("{} {guess}", CLEAR.trim_end()),
    ];
    for_all(&answers, |answer| {
        remarks(answer).is_some_and(|words| words.contains(guess))
    });
    let plain = [
        CLEAR,
        "```\n**NO ISSUES FOUND**\n\nReviewed:\n- `src/pager.py`\n- docs/\n```\n---",
        "NO ISSUES FOUND\nReviewed: src/pager.py and docs/",
    ];
    for_all(&plain, |answer| remarks(answer).is_none());
}

#[test]
fn cannot_review_leaves_every_file_out_whatever_stands_beside_it() {
    let finding = "DEFECT: src/pager.py:2\nActual: one too many\n";
    let answers = [
        "CANNOT REVIEW: no tools".to_owned(),
        "```\r\n**Cannot review:** no tools\r\n```".to_owned(),
        "CANNOT REVIEW\nno tools".to_owned(),
        format!("CANNOT REVIEW - no tools\n{CLEAR}"),
        format!("{CLEAR}CANNOT REVIEW: no tools"),
        "NO ISSUES FOUND. CANNOT REVIEW: no tools\nReviewed: src/pager.py".to_owned(),
        format!("{finding}CANNOT REVIEW: no tools"),
    ];
    for_all(&answers, |answer| {
        let judgement = two_files().judge(answer);
        judgement.standing == Standing::LeftOut(two_files().files())
            && judgement.cannot_review.as_deref() == Some("no tools")
    });
    let beside = two_files().judge(&answers[6]).findings;
    assert_eq!(beside[0].actual.as_deref(), Some("one too many"));
    let quoted = format!("{finding}Reproducer: answer with\n```\nCANNOT REVIEW: x\n```");
    assert_eq!(two_files().judge(&quoted).standing, Standing::Covered);
}

#[test]
fn a_file_that_it_disowns_in_any_words_is_left_out() {
    let answers = [
        "\nReviewed: src/, docs/\nNot reviewed: docs/api/use.md because it was too long",
        "\nReviewed: src/, docs/ except docs/api/use.md which was too long",
        "\nReviewed: src/pager.py\nNot examined:\n- docs/api/use.md",
        "\nReviewed: src/, docs/\n**Out of scope:** docs/api/use.md",
        "\nReviewed: /tmp/s/src/, /tmp/s/docs/ except /tmp/s/docs/api/use.md",
        " in src/pager.py. Categories checked: spec, docs",
    ];
    for_all(&answers, |rest| {
        let standing = two_files()
            .judge(&format!("NO ISSUES FOUND{rest}"))
            .standing;
        standing == Standing::LeftOut(vec!["docs/api/use.md".to_owned()])
    });
}

#[test]
fn an_admission_is_about_the_change_and_not_about_its_threads() {
    let judge = |remark| {
        Sample::pager()
            .judge(&format!("{remark}\n\n{CLEAR}"))
            .standing
    };
    assert_ne!(
        judge("I could not open the files that the diff touches."),
        Standing::Covered
    );
    assert_eq!(
        judge("I checked that no thread was blocked."),
        Standing::Covered
    );
}
