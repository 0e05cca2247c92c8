//! `gainsay keep` and `gainsay apply` take what a review offers, and never the user's work.

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;

use crate::common::{GAINSAY, Project, assert_contains};
use crate::pager::{self, BROKEN, GOOD, TRUE_FINDING};
use crate::support::*;

#[track_caller]
fn assert_refused(project: &Project, args: &[&str], why: &str) {
    let state = || {
        (
            project.git(&["status", "--porcelain"]),
            project.git(&["diff"]),
        )
    };
    let before = state();
    let mut command = project.command(GAINSAY);
    command.args(args).assert().code(1).stderr(contains(why));
    assert_eq!(state(), before);
}

#[test]
fn the_test_is_kept_and_the_repair_taken_once() {
    let (project, id) = proven_pager();
    project.write("src/pager.py", BROKEN.replace('\n', "\r\n"));
    let kept = project.gainsay(&["keep", &id[..5]]).expect_code(0);
    assert_contains(&kept.stdout, "It fails until");
    let test = project.read("test_size.py");
    assert!(test.starts_with("import unittest\n"), "{test}");
    project.gainsay(&["apply", &id]).expect_code(0);
    assert_eq!(project.read("src/pager.py"), GOOD.replace('\n', "\r\n"));

    let again = project.gainsay(&["keep", &id]).expect_code(0);
    assert_contains(&again.stdout, "already. It passes");
    assert_eq!(project.read("test_size.py"), test);
    assert_refused(&project, &["apply", &id], "has changed");
}

#[test]
fn what_follows_a_review_runs_on_untracked_files_and_gives_git_none() {
    let (project, id) = proven_pager();
    project.write(".env", "TOKEN=private\n");
    let objects = project.objects();
    for (args, code) in [
        (&["verify"][..], 4),
        (&["replay", &id], 0),
        (&["keep", &id], 0),
        (&["apply", &id], 0),
        (&["callers", "page"], 0),
    ] {
        project.gainsay(args).expect_code(code);
        assert_eq!(project.objects(), objects, "{args:?}");
    }

    project.write("src/mended.py", GOOD);
    project.write("src/pager.py", "from src.mended import page\n");
    let temporary = project.outer.join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let mut replay = project.command(GAINSAY);
    replay.env("TMPDIR", &temporary).args(["replay", &id]);
    replay.assert().stdout(contains("passes now"));
    assert_eq!(project.objects(), objects);
    assert_eq!(files_under(&temporary), [] as [std::path::PathBuf; 0]);
}

#[test]
fn files_that_have_moved_on_are_left_alone() {
    let (project, id) = proven_pager();
    project.write("test_size.py", "mine = 1\n");
    assert_refused(&project, &["keep", &id], "test_size.py has changed");
    assert_eq!(project.read("test_size.py"), "mine = 1\n");
    project.write("src/pager.py", format!("{BROKEN}\nmine = 1\n"));
    assert_refused(&project, &["apply", &id], "src/pager.py has changed");
}

#[test]
fn a_finding_with_nothing_to_offer_says_so() {
    let project = pager::project();
    let id = first_id(&check(&project, TRUE_FINDING));
    assert_refused(&project, &["keep", &id], "came with no test");
    let id = first_id(&check(&project, &proven_claim()));
    assert_refused(&project, &["apply", &id], "no verified repair");
}

/// A claim that `call` should give `wanted`, repaired by putting `right` for the line `wrong`.
fn claim(call: &str, wanted: &str, wrong: &str, right: &str) -> String {
    let name = call.split('(').next().unwrap();
    format!(
        "DEFECT: calc.py:1\nSummary: {call} is off\nQuote: {wrong}\nExpected: {wanted}\nActual: another number\n\
         ```python\n# test_{name}.py\nimport unittest, calc\nclass T(unittest.TestCase):\n    \
         def test_it(self):\n        self.assertEqual(calc.{call}, {wanted})\n```\n\
         ```diff\n-    {wrong}\n+    {right}\n```\n\n"
    )
}

#[test]
fn repairs_in_one_file_are_taken_in_turn_while_they_still_cure() {
    let project = Project::with(&[("rate.py", "RATE = 2\n")]);
    project.write(
        "calc.py",
        "from rate import RATE\ndef half(n):\n    return n // 3\ndef scale(n):\n    return n + RATE\n\
         def quarter(n):\n    return half(half(n))\n",
    );
    let answer = [
        claim("half(6)", "3", "return n // 3", "return n // 2"),
        claim("scale(5)", "10", "return n + RATE", "return n * RATE"),
        claim("quarter(12)", "3", "return n // 3", "return n // 2")
            .replace("Quote: return n // 3", "Quote: return half(half(n))"),
    ];
    let report = review(&project, &answer.concat(), "exit 1");
    let ids = each(&report["findings"], "id");
    assert_eq!(ids.len(), 2, "one repair cures two of the claims");
    assert_eq!(each(&report["findings"][0]["also_at"], "line"), ["7"]);

    project.gainsay(&["apply", &ids[0]]).expect_code(0);
    project.write("rate.py", "RATE = 3\n");
    assert_refused(
        &project,
        &["apply", &ids[1]],
        "fails in spite of the repair",
    );
    project.write("rate.py", "RATE = 2\n");
    project.gainsay(&["apply", &ids[1]]).expect_code(0);
    assert_contains(
        &project.read("calc.py"),
        "n // 2\ndef scale(n):\n    return n * RATE\n",
    );
}

#[test]
fn a_removal_is_refused_once_a_caller_or_a_test_needs_the_code() {
    let urls = "def slug(t):\n    return t.lower()\n\n\ndef legacy(t):\n    return '/v1/' + t\n";
    let test = "import unittest, urls\nclass T(unittest.TestCase):\n    def test_slug(self):\n        \
                self.assertEqual(urls.slug('A'), 'a')\n";
    let project = Project::with(&[("urls.py", urls), ("test_urls.py", test)]);
    model(
        &project,
        "REMOVE: urls.py:5-6\nQuote: def legacy(t):\nExisted for: the v1 routes\n",
        "exit 1",
    );
    let report = project
        .gainsay(&[&REVIEW[..], &["--simplify", "urls.py"]].concat())
        .json();
    let id = &each(&report["removals"], "id")[0];

    project.write("app.py", "from urls import legacy\n");
    assert_refused(&project, &["apply", id], "living callers: app.py:1");
    project.write("app.py", "");
    project.write(
        "test_urls.py",
        format!("{test}        getattr(urls, 'leg' + 'acy')\n"),
    );
    assert_refused(&project, &["apply", id], "the tests fail");
    project.write("test_urls.py", test);
    project.gainsay(&["apply", id]).expect_code(0);
    assert_eq!(
        project.read("urls.py"),
        "def slug(t):\n    return t.lower()\n"
    );
}
