//! `--fix`.

use std::os::unix::fs::PermissionsExt;

use crate::common::{Project, assert_contains};
use crate::script::{BUG, Job, OLD_BUG, Reviewed, bug, claim, pager, review, shop, tested_bug};

const GOOD: &str = "return items[start:][:size]";

fn replace(path: &str, old: &str, new: &str) -> String {
    format!("File: {path}\n<<<<<<< OLD\n{old}\n=======\n{new}\n>>>>>>> NEW\n")
}

fn slice_becomes(new: &str) -> String {
    replace("pager.py", &format!("    {BUG}"), &format!("    {new}"))
}

fn fix(
    project: &Project,
    args: &[&str],
    claims: &str,
    mut script: impl FnMut(&Job) -> Option<String>,
) -> Reviewed {
    review(project, &[&["--fix"], args].concat(), |job| {
        let found = job.is_angle("correctness").then(|| claims.to_owned());
        let usual = (job.role == "fixer").then(|| slice_becomes(GOOD));
        found.or_else(|| script(job)).or(usual)
    })
}

#[test]
fn a_fix_that_goes_green_is_applied_and_its_siblings_are_reported_but_not_fixed() {
    let project = shop();
    let crlf = |slice| pager(slice).replace('\n', "\r\n");
    project.git(&["config", "core.autocrlf", "true"]);
    project.write("pager.py", crlf(BUG));
    let file = project.root.join("pager.py");
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o755)).unwrap();
    let (head, feed) = (project.git(&["rev-parse", "HEAD"]), project.read("feed.py"));
    let reviewed = fix(&project, &[], &tested_bug("too many"), |job| {
        let sibling = format!(
            "Rule: slices end in time\n{}",
            claim("feed.py", OLD_BUG, "sibling")
        );
        (job.role == "amplifier").then_some(sibling)
    });
    assert_contains(&reviewed.text, "fixed in your files; its test now passes");
    assert_eq!(
        (project.read("pager.py"), project.read("feed.py")),
        (crlf(GOOD), feed)
    );
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(project.git(&["rev-parse", "HEAD"]), head);
    assert_eq!(project.git(&["status", "--porcelain"]), "M pager.py");
    assert_eq!(reviewed.finding("sibling")["axis"], "siblings");
    assert_eq!(reviewed.finding("too many")["status"], "fixed");
    assert_eq!(reviewed.asked("fixer").len(), 1);
    let review = reviewed
        .jobs
        .iter()
        .find(|job| job.is_angle("The fix"))
        .unwrap();
    assert_contains(&review.text, &format!("+    {GOOD}"));
}

#[test]
fn a_fix_is_thrown_away_if_it_leaves_the_hunks_stays_red_or_brings_a_finding() {
    let project = shop();
    let claims =
        bug("strays") + &tested_bug("stays red") + &bug("breaks more") + &bug("only plausible");
    let reviewed = fix(&project, &[], &claims, |job| match &*job.role {
        "fixer" if job.text.contains("Summary: strays") => {
            Some(replace("pager.py", "LIMIT = 50", "LIMIT = 1"))
        }
        "fixer" if job.text.contains("Summary: stays red") => Some(slice_becomes("return items")),
        _ if job.is_about("refuter", "only plausible") => {
            Some("VERDICT: DEPENDS\nFact: the callers".to_owned())
        }
        _ => job
            .is_angle("The fix")
            .then(|| claim("pager.py", GOOD, "it copies the tail")),
    });
    assert_eq!(project.read("pager.py"), pager(BUG));
    assert_contains(&reviewed.text, "reaches outside the hunks under review");
    assert_contains(&reviewed.text, " still fails");
    assert_contains(
        &reviewed.text,
        "it brings a CONFIRMED finding, pager.py:7: it copies the tail",
    );
    assert_eq!(reviewed.report["fixes"].as_array().unwrap().len(), 3);
    assert!(reviewed.asked("amplifier").is_empty());
}

#[test]
fn nothing_is_written_if_the_files_moved_meanwhile() {
    let project = shop();
    let typed = pager(BUG) + "# still typing\n";
    let reviewed = fix(&project, &["--no-amplify"], &bug("too many"), |job| {
        if job.is_angle("The fix") {
            project.write("pager.py", &typed);
        }
        None
    });
    assert_eq!(project.read("pager.py"), typed);
    assert_contains(
        &reviewed.text,
        "not applied, because your pager.py is not what was reviewed",
    );
    let commit = reviewed.report["fixes"][0]["commit"].as_str().unwrap();
    assert_contains(&project.git(&["show", &format!("{commit}:pager.py")]), GOOD);
    assert!(reviewed.asked("amplifier").is_empty());
}

#[test]
fn separate_fixes_go_in_together_and_a_refuted_objection_stops_none() {
    let project = shop();
    project.write("pager.py", pager(BUG).replace("50", "-1"));
    let claims =
        tested_bug("too many") + &claim("pager.py", "LIMIT = -1", "negative") + &bug("clashes");
    let reviewed = fix(&project, &["--no-amplify"], &claims, |job| {
        match &*job.role {
            "fixer" if job.text.contains("Summary: negative") => {
                Some(replace("pager.py", "LIMIT = -1", "LIMIT = 50"))
            }
            "fixer" if job.text.contains("Summary: clashes") => Some(slice_becomes("return []")),
            _ if job.is_about("refuter", "objection") => Some("VERDICT: REFUTED".to_owned()),
            _ => job
                .is_angle("The fix")
                .then(|| claim("pager.py", "def page", "objection")),
        }
    });
    assert_eq!(project.read("pager.py"), pager(GOOD));
    assert_contains(
        &reviewed.text,
        "not applied, because it overlaps another fix",
    );
    assert_eq!(reviewed.code, 0);
}

#[test]
fn a_fixed_finding_is_marked_fixed_after_an_earlier_review_too() {
    let project = shop();
    review(&project, &[], |job| {
        job.is_angle("correctness").then(|| bug("too many"))
    });
    let reviewed = fix(&project, &["--no-amplify"], &bug("too many"), |_| None);
    assert_eq!(project.read("pager.py"), pager(GOOD));
    assert_eq!(reviewed.finding("too many")["status"], "fixed");
}

#[test]
fn a_missing_test_is_not_called_fixed_by_an_edit_to_the_code() {
    let project = shop();
    let gap = bug("untested").replace("DEFECT", "MISSING-TEST");
    let reviewed = fix(&project, &[], &gap, |_| None);
    assert_contains(&reviewed.text, "not fixed; it needs a new test");
    assert_eq!(project.read("pager.py"), pager(BUG));
    assert!(reviewed.asked("fixer").is_empty());
}

#[test]
fn a_fix_is_tested_within_what_is_left_of_the_reviews_budget() {
    let project = shop();
    project.user_settings("[review]\nparallel = 1\n[prove]\nbudget = 1\n");
    let endless_until_fixed = tested_bug("too many").replace(
        "class Size",
        "while len(pager.page([1, 2], 0, 1)) > 1:\n    __import__('time').sleep(1)\n\nclass Size",
    );
    let reviewed = fix(&project, &["--no-amplify"], &endless_until_fixed, |_| None);
    let detail = reviewed.report["fixes"][0]["detail"].as_str().unwrap();
    assert_contains(detail, "was not run (the time budget");
    assert_eq!(project.read("pager.py"), pager(BUG));
}
