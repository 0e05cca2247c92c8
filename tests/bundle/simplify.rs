//! `--simplify` and `gainsay apply`, with a real test runner.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::common::{Project, assert_contains, assert_lacks};
use crate::coordinator::coordinate;
use crate::host::{Host, Reply, isolated};
use crate::{Run, each, list};

const URLS: &str = "import re


def slug(title):
    title = title.lower()
    return _dashes(title)


def _dashes(text):
    return re.sub(' ', '-', text)


def legacy(title):
    return '/v1/' + title
";
const TESTS: &str = "import unittest
import urls

class Slug(unittest.TestCase):
    def test_slug(self):
        self.assertEqual(urls.slug('A b'), 'a-b')
";
const INLINE: &str = "ALSO: urls.py:6\nQuote: return _dashes(title)\nReplace with:\n\
                      ```python\n    return re.sub(' ', '-', title)\n```\n";
const NO_RUN: [&str; 3] = ["--simplify", "urls.py", "--no-run"];

fn project() -> Project {
    let (before, _) = URLS.split_once("\n\ndef legacy").unwrap();
    let project = Project::with(&[("urls.py", before), ("test_urls.py", TESTS)]);
    project.write("urls.py", URLS);
    project.commit("Serve the v1 URLs");
    project
}

fn removal(lines: &str, quote: &str) -> String {
    format!("REMOVE: urls.py:{lines}\nQuote: {quote}\nExisted for: the v1 routes\n")
}

fn legacy() -> String {
    removal("13-14", "def legacy(title):")
}

fn dashes() -> String {
    removal("9-10", "def _dashes(text):")
}

fn without_legacy() -> String {
    URLS.replace("\n\ndef legacy(title):\n    return '/v1/' + title\n", "")
}

fn offered(project: &Project, answer: &str) -> Vec<String> {
    let report = Run::start(project, &NO_RUN).answered(answer);
    let ids = each(list(&report, "removals"), "id");
    ids.into_iter().map(str::to_owned).collect()
}

fn details(report: &Value) -> String {
    each(list(report, "dropped"), "detail").join("\n")
}

#[test]
fn the_job_says_who_added_each_definition_and_who_refers_to_it() {
    let project = project();
    let whole = Run::start(&project, &["--simplify", "."]).text(0);
    assert_contains(
        &whole,
        "`legacy` at urls.py:13-14: nothing refers to it; added in",
    );
    assert_contains(
        &whole,
        "`_dashes` at urls.py:9-10: referred to in 1 place: urls.py:6",
    );
    for args in [&["--simplify"][..], &["--simplify", "HEAD~1..HEAD"]] {
        let change = Run::start(&project, args).text(0);
        assert_contains(&change, "\"Serve the v1 URLs\"");
        assert_lacks(&change, "`slug` at");
    }
}

#[test]
fn only_removals_that_pass_the_fence_and_the_tests_are_offered() {
    let project = project();
    let answer = [
        legacy(),
        dashes() + INLINE,
        dashes(),
        removal("1-1", "import re"),
        removal("5-5", "title = title.lower()"),
        legacy().replace("the v1 routes", "unknown"),
        legacy().replace("Existed for", "Note"),
        removal("2-3", "def ghost():"),
    ];
    let run = Run::start(&project, &["--simplify", "urls.py"]);
    let report = run.answered(&answer.join("\n"));
    let removals = list(&report, "removals");
    let results = each(removals.iter().map(|r| &r["tests"]), "result");
    assert_eq!(results, ["passed"; 2], "{report:#}");
    assert_eq!(removals[0]["added_in"][0]["subject"], "Serve the v1 URLs");
    assert_eq!(list(&report, "dropped").len(), 6);
    for why in [
        "`_dashes` has living callers: urls.py:6",
        "still uses the `re`",
        "without it, the tests fail",
        "reason for existing is not known",
        "no reason for its existing is stated",
    ] {
        assert_contains(&details(&report), why);
    }
    let shown = project.gainsay(&["next", &run.id]).expect_code(0).stdout;
    assert_contains(&shown, "-def legacy(title):");
    assert_contains(&shown, "2 safe removals, 0 unverified, 0 flags;");
    assert_lacks(&shown, "NO ISSUES FOUND");
    assert_contains(&shown, "also pass with 2 safe removals made together");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn with_no_tests_or_red_ones_a_removal_is_unverified() {
    let red = TESTS.replace("'a-b'", "'wrong'");
    for tests in [("README.md", "none"), ("test_urls.py", &red)] {
        let project = Project::with(&[("urls.py", URLS), tests]);
        let run = Run::start(&project, &["--simplify", "urls.py"]);
        let report = run.answered(&legacy());
        assert_eq!(report["removals"][0]["tests"]["result"], "unverified");
        assert_contains(&project.gainsay(&["next"]).stdout, "Unverified removal");
    }
}

#[test]
fn a_wrong_line_is_corrected_and_prose_or_a_stray_removal_goes_back() {
    let project = project();
    for lines in ["10-11", "2"] {
        let report = Run::start(&project, &NO_RUN).answered(&removal(lines, "def legacy(title):"));
        let edit = &report["removals"][0]["edits"][0];
        assert_eq!((&edit["first"], &edit["last"]), (&13.into(), &14.into()));
    }
    assert_contains(
        &Run::start(&project, &NO_RUN).rejection("Looks tidy."),
        "REMOVE:",
    );
    let narrow = Run::start(&project, &["--simplify", "urls.py:4-6"]);
    assert_contains(&narrow.rejection(&legacy()), "outside");
    let report = narrow.answered("NO ISSUES FOUND\nReviewed: urls.py\n");
    assert_eq!(report["outcome"], "clean");
}

#[test]
fn what_is_over_500_lines_is_flagged_with_the_guess_and_left_whole() {
    let function = |lines: usize| format!("def run():\n{}", "    step()\n".repeat(lines - 1));
    let (long, script) = (
        format!("import os\n{}", function(501)),
        "step\n".repeat(501),
    );
    let project = Project::with(&[
        ("fits.py", &function(500)),
        ("long.py", &long),
        ("long.sh", &script),
        ("notes.md", &script),
    ]);
    let run = Run::start(&project, &["--simplify", "."]);
    assert_contains(&run.text(0), "`run` at long.py:2 is 501 lines long");
    let report = run.answered(
        "LONG: long.py\nConcerns: imports; steps\nLONG: long.py:2\nConcerns: setup; work\n\
         NO ISSUES FOUND\nReviewed: fits.py, long.py, long.sh, notes.md\n",
    );
    let flags = list(&report, "flags");
    assert_eq!(each(flags, "path"), ["long.py", "long.py", "long.sh"]);
    assert_eq!(
        each(&flags[..2], "concerns"),
        ["imports; steps", "setup; work"]
    );
    assert!(list(&report, "removals").is_empty());

    let alone = project
        .gainsay(&["review", "--simplify", "long.py"])
        .expect_code(0);
    assert_contains(&alone.stdout, "long.py is 502 lines long");
    assert_contains(&alone.stdout, "No model read");
}

#[test]
fn apply_makes_just_the_named_removal_and_keeps_the_files_form() {
    let project = project();
    let as_saved = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let file = project.root.join("urls.py");
    project.write("urls.py", as_saved(URLS));
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o755)).unwrap();
    let ids = offered(&project, &(legacy() + &dashes() + INLINE));

    project.write(".env", "TOKEN=private\n");
    let objects = project.objects();
    let applied = project.gainsay(&["apply", &ids[0][..6]]).expect_code(0);
    assert_eq!(project.objects(), objects);
    assert_contains(&applied.stdout, "unverified");
    assert_eq!(project.read("urls.py"), as_saved(&without_legacy()));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(project.git(&["diff", "--cached"]), "");
}

#[test]
fn apply_changes_nothing_unless_it_can_make_every_removal() {
    let project = project();
    let rewrite =
        removal("14-14", "return '/v1/' + title") + "Replace with: return f'/v1/{title}'\n";
    let ids = offered(&project, &(legacy() + &rewrite + &dashes() + INLINE));
    let refusal = |ids: &[&str]| {
        project
            .gainsay(&[&["apply"], ids].concat())
            .expect_code(1)
            .stderr
    };
    assert_contains(&refusal(&[&ids[0], "ffffffffffff"]), "no report offers");
    assert_contains(&refusal(&[&ids[0], &ids[1]]), "overlap");
    assert_eq!(project.read("urls.py"), URLS);

    let moved = format!("# URLs.\n{URLS}");
    project.write("urls.py", &moved);
    assert_contains(&refusal(&[&ids[0]]), "has changed since");
    assert_eq!(project.read("urls.py"), moved);

    project.write("urls.py", URLS);
    project.gainsay(&["apply", &ids[0], &ids[2]]).expect_code(0);
    let simple = "import re\n\n\ndef slug(title):\n    title = title.lower()\n    return re.sub(' ', '-', title)\n";
    assert_eq!(project.read("urls.py"), simple);
}

#[test]
fn other_kinds_of_review_and_senseless_targets_are_usage_errors() {
    let project = project();
    for extra in [
        "--deep",
        "--debate",
        "--security-audit",
        "--test-audit",
        "--cross",
        "urls.py:9-2",
    ] {
        project
            .gainsay(&["start", "--simplify", extra])
            .expect_code(2);
    }
    project
        .gainsay(&["start", "--simplify", "ghost.py"])
        .expect_code(1);
}

#[test]
fn in_claude_code_the_report_needs_no_permission_and_applying_does() {
    isolated(|| {
        let project = project();
        let mut driver = coordinate(|_| Reply::text(legacy()));
        let mut report = String::new();
        let session = Host::new(&project).run("/gainsay:simplify urls.py", |request| {
            if !report.is_empty() {
                return Reply::text("Not applied.");
            }
            let latest = request.results.last().map(|result| &result.text);
            match latest.and_then(|text| text.split_once("Safe removal [")) {
                Some((_, offer)) => {
                    offer.clone_into(&mut report);
                    Reply::bash(&format!("gainsay apply {}", &offer[..12]))
                }
                None => driver(request),
            }
        });
        assert_contains(&report, "tests: 1 passed");
        assert_eq!(session.denials.len(), 1);
        assert_contains(&session.denials[0].to_string(), "gainsay apply");
        assert_eq!(project.read("urls.py"), URLS);

        let approved = [Reply::bash(&format!("gainsay apply {}", &report[..12]))];
        let host = Host::new(&project).allow("Bash(gainsay apply:*)");
        host.run("Apply it", crate::host::in_order(approved));
        assert_eq!(project.read("urls.py"), without_legacy());
    });
}

#[test]
fn a_folder_honours_the_projects_skip_list_and_takes_no_further_paths() {
    let project = Project::with(&[
        (".gainsay.toml", "[review]\nskip = ['private']\n"),
        ("urls.py", URLS),
        ("private/b.py", "print('for no reviewer')\n"),
    ]);
    let job = Run::start(&project, &["--simplify", "."]).text(0);
    assert_contains(&job, "def legacy");
    assert_lacks(&job, "for no reviewer");
    project
        .gainsay(&["start", "--simplify", ".", "--", "urls.py"])
        .expect_code(2);
}

#[test]
fn another_projects_tests_do_not_make_a_removal_safe() {
    let project = Project::with(&[
        ("a/pyproject.toml", "[project]\nname = 'a'\n"),
        ("a/urls.py", URLS),
        ("a/test_urls.py", TESTS),
        ("b/pyproject.toml", "[project]\nname = 'b'\n"),
        ("b/calc.py", "def size(n):\n    n = abs(n)\n    return n\n"),
    ]);
    let answer = legacy().replace("urls.py", "a/urls.py")
        + "\nREMOVE: b/calc.py:2-2\nQuote: n = abs(n)\nExisted for: negative sizes\n";
    let report = Run::start(&project, &["--simplify", "."]).answered(&answer);
    let results = each(
        list(&report, "removals").iter().map(|r| &r["tests"]),
        "result",
    );
    assert_eq!(results, ["passed", "unverified"], "{report:#}");
}

#[test]
fn removals_that_empty_a_module_only_together_do_not_delete_it() {
    let urls = "def old_a():\n    return 1\n\n\ndef old_b():\n    return 2\n";
    let project = Project::with(&[("urls.py", urls), ("main.py", "from urls import *\n")]);
    let answer = removal("1-2", "def old_a():") + "\n" + &removal("5-6", "def old_b():");
    let report = Run::start(&project, &NO_RUN).answered(&answer);
    let ids = each(list(&report, "removals"), "id");
    project.gainsay(&["apply", ids[0], ids[1]]).expect_code(0);
    assert_eq!(project.read("urls.py"), "");
}

#[test]
fn an_import_stays_while_another_file_takes_it_from_there() {
    for (main, offered) in [
        ("from pkg import parse\n\nparse('1')\n", 0),
        ("import pkg\n\npkg.parse('1')\n", 0),
        ("from pkg.core import parse\n\nparse('1')\n", 1),
    ] {
        let project = Project::with(&[
            (
                "pkg/__init__.py",
                "from .core import parse\n\nVERSION = 1\n",
            ),
            ("pkg/core.py", "def parse(text):\n    return int(text)\n"),
            ("main.py", main),
        ]);
        let answer = removal("1-1", "from .core import parse").replace("urls", "pkg/__init__");
        let report = Run::start(&project, &["--simplify", "pkg", "--no-run"]).answered(&answer);
        assert_eq!(list(&report, "removals").len(), offered, "{main}");
    }
}

#[test]
fn an_edit_on_the_same_day_is_not_the_commit_that_added_the_code() {
    let project = project();
    project.write("urls.py", URLS.replace("legacy(title)", "legacy(title='')"));
    let added: u64 = project.git(&["log", "-1", "--format=%at"]).parse().unwrap();
    let later = format!("--date={} +0000", added + 1);
    project.git(&["commit", "-qam", "Add a default", &later]);
    let report = Run::start(&project, &NO_RUN).answered(&removal("13-14", "def legacy(title=''):"));
    assert_eq!(
        report["removals"][0]["added_in"][0]["subject"],
        "Serve the v1 URLs"
    );
}

#[test]
fn a_deleted_definition_takes_its_decorators_with_it() {
    let text = "@cache\ndef legacy():\n    pass\n\ndef slug():\n    pass\n";
    let project = Project::with(&[("urls.py", text)]);
    let legacy = removal("2-3", "def legacy():");
    for (also, first) in [("", 1), ("ALSO: urls.py:1-1\nQuote: @cache\n", 2)] {
        let report = Run::start(&project, &NO_RUN).answered(&format!("{legacy}{also}"));
        assert_eq!(report["removals"][0]["edits"][0]["first"], first);
    }
}

#[test]
fn a_skipped_file_is_not_edited_under_a_shorter_name() {
    let project = Project::with(&[("urls.py", URLS), ("web/yarn.lock", "left-pad@1:\nqs@6:\n")]);
    let answer = removal("1-1", "left-pad@1:").replace("urls.py", "yarn.lock");
    let run = Run::start(&project, &["--simplify", ".", "--no-run"]);
    assert_contains(&run.rejection(&answer), "web/yarn.lock is not to be edited");
}

#[test]
fn a_commit_that_rewrote_every_line_did_not_add_the_code() {
    let project = project();
    let restyled = "def legacy(name):\n    return \"/v1/\" + name\n";
    project.write("urls.py", format!("{restyled}{}", without_legacy()));
    project.commit("Restyle");
    let run = Run::start(&project, &NO_RUN);
    let job = run.text(0);
    let uses = job.lines().find(|line| line.starts_with("`legacy` at"));
    assert_contains(uses.unwrap(), "Serve the v1 URLs");
    let report = run.answered(&removal("1-2", "def legacy(name):"));
    let commits = each(list(&report["removals"][0], "added_in"), "subject");
    assert_eq!(commits, ["Serve the v1 URLs", "Restyle"]);

    let kept = removal("1-1", "def legacy(name):") + "Replace with:\n```\ndef legacy():\n```\n";
    let report = Run::start(&project, &NO_RUN).answered(&kept);
    assert_eq!(report["removals"][0]["added_in"][0]["subject"], "Restyle");
}
