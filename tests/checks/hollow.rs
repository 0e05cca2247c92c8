//! `gainsay hollow`.

use serde_json::Value;

use crate::common::{Project, assert_contains};
use crate::toolchains::gainsay;

const TESTS: &str = "import unittest


class Cache(unittest.TestCase):
    def setUp(self):
        self.cache = {}

    def test_hit(self):
        self.cache['a'] = 1
        self.assertEqual(self.cache.get('a'), 1)

    def test_eviction(self):
        self.cache.update(
            a=1,
        )
        self.cache.clear()
        # Nothing is left.
        self.assertIsNone(self.cache.get('a'))

    def test_red(self):
        self.cache['a'] = 1
        self.fail()
";

#[track_caller]
fn hollow(project: &Project, code: i32, args: &[&str]) -> Value {
    gainsay(project, &[&["hollow", "--format", "json"], args].concat())
        .expect_code(code)
        .json()
}

#[test]
fn an_untracked_test_is_run_and_stays_out_of_git() {
    let project = Project::with(&[("README.md", "A cache.\n")]);
    project.write("test_cache.py", TESTS);
    let objects = project.objects();
    assert_eq!(
        hollow(&project, 0, &["test_cache.py:9"])["result"],
        "depends"
    );
    assert_eq!(project.objects(), objects);
}

#[test]
fn a_test_must_go_red_without_its_set_up() {
    let project = Project::with(&[("test_cache.py", TESTS)]);
    assert_eq!(
        hollow(&project, 0, &["./test_cache.py:9"])["result"],
        "depends"
    );
    assert_eq!(
        hollow(&project, 0, &["test_cache.py:6", "--test", "test_hit"])["result"],
        "depends"
    );

    let found = hollow(&project, 0, &["test_cache.py:14"]);
    assert_eq!(
        (&found["result"], &found["finding"]["kind"]),
        (&"hollow".into(), &"MISSING-TEST".into())
    );
    assert_contains(
        found["summary"].as_str().unwrap(),
        "`test_eviction` passes without",
    );
    assert_eq!(project.read("test_cache.py"), TESTS);
}

#[test]
fn a_test_that_is_red_already_proves_nothing() {
    let project = Project::with(&[("test_cache.py", TESTS)]);
    assert_eq!(
        hollow(&project, 3, &["test_cache.py:21"])["result"],
        "inconclusive"
    );
}

#[test]
fn a_line_that_sets_nothing_up_is_refused() {
    let project = Project::with(&[("test_cache.py", TESTS), ("cache.py", "x = 1\n")]);
    for (args, reason) in [
        (&["test_cache.py:10"][..], "is an assertion"),
        (&["test_cache.py:8"], "a whole function"),
        (&["test_cache.py:17"], "no statement"),
        (&["test_cache.py:999"], "no statement"),
        (
            &["test_cache.py:9", "--test", "test_nope"],
            "no test called",
        ),
        (&["cache.py:1"], "not test code"),
        (&["../outside.py:1"], "no file"),
        (&["test_cache.py"], "give a file and a line"),
    ] {
        assert_contains(
            &project
                .gainsay(&[&["hollow"], args].concat())
                .expect_code(2)
                .stderr,
            reason,
        );
    }
}
