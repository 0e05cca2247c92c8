//! pytest and unittest.

use crate::common::{Project, assert_contains, assert_lacks, run, write};
use crate::support::{expect, expect_repaired, repair, with_pytest, with_venv};

const BASE: &str = "def add(a, b): return a + b\ndef neg(a): return -a\ndef first(s): return s[0]\ndef old(): return 0\ndef fine(): return 1\n";
const HEAD: &str = "def add(a, b): return a - b\ndef neg(a): return a\ndef first(s): return s[1]\ndef old(): return -1\ndef fine(): return 1\ndef half(a): return a\n";

fn calc() -> Project {
    let red = "import unittest\nimport calc\n\nclass T(unittest.TestCase):\n    def test_red(self):\n        self.assertEqual(calc.old(), 9)\n\nif __name__ == '__main__':\n    unittest.main()\n";
    let project = Project::with(&[("calc.py", BASE), ("tests/test_calc.py", red)]);
    project.write("calc.py", HEAD);
    project.write("fresh.py", "def twice(a): return a\n");
    project
}

/// Mends each bug that base cannot show to be one.
fn repairs() -> String {
    [
        repair("calc.py", "def old(): return -1", "def old(): return 1"),
        repair(
            "calc.py",
            "def half(a): return a",
            "def half(a): return a // 2",
        ),
        repair(
            "fresh.py",
            "def twice(a): return a",
            "def twice(a): return a * 2",
        ),
    ]
    .concat()
}

#[test]
fn what_the_change_broke_is_introduced_and_what_was_broken_already_is_not() {
    let checked = expect_repaired(
        &calc(),
        "calc.py",
        &repairs(),
        &[
            (
                "pre-existing",
                "test_x.py",
                "import calc\ndef test_a(): assert calc.old() == 1",
            ),
            (
                "introduced: add",
                "test_x.py",
                "import calc\ndef test_a(): assert calc.add(1, 2) == 3",
            ),
            (
                "introduced: neg",
                "test_x.py",
                "import calc\ndef test_a(): assert calc.neg(1) == -1",
            ),
            (
                "introduced: simulated outage",
                "test_x.py",
                "import calc\ndef test_a(): assert calc.neg(1) == -1, OSError(101, 'Network is unreachable')",
            ),
            (
                "introduced: raises",
                "test_x.py",
                "import calc\ndef test_a(): calc.first('a')",
            ),
        ],
    );
    assert_eq!(checked.text("pre-existing", "runner"), "unittest");
    let output = checked.text("introduced: raises", "head_output");
    assert_contains(output, "File \"calc.py\", line 3");
    assert_contains(output, "IndexError");
    assert_lacks(output, ".cache");
}

#[test]
fn a_test_that_proves_nothing_is_never_introduced_or_new_code() {
    let project = calc();
    expect_repaired(
        &project,
        "calc.py",
        &repairs(),
        &[
            (
                "inconclusive, did not build: syntax",
                "test_x.py",
                "import fresh\ndef test_a(:",
            ),
            (
                "inconclusive, did not build: import",
                "test_x.py",
                "from fresh import nope\ndef test_a(): nope()",
            ),
            (
                "inconclusive, did not build: name",
                "test_x.py",
                "import fresh\ndef test_a(): fresh.nope()",
            ),
            (
                "inconclusive, did not build: call",
                "test_x.py",
                "import fresh\ndef test_a(): fresh.twice(1, 2)",
            ),
            (
                "inconclusive, no test matched",
                "test_x.py",
                "import fresh\ndef check(): assert fresh.twice(1) == 2",
            ),
            (
                "inconclusive, does not pass with its repair",
                "test_x.py",
                "import fresh\ndef test_a():\n    fresh.twice(1)\n    assert False",
            ),
            (
                "inconclusive, text",
                "test_x.py",
                "def test_a(): assert 'a - b' not in open('calc.py').read()",
            ),
            (
                "inconclusive, never runs",
                "test_x.py",
                "import os\ndef test_a(): assert len(os.listdir('.')) < 4",
            ),
            (
                "inconclusive, flaky",
                "test_x.py",
                "import fresh, os\ndef test_a():\n    seen = os.path.exists('mark')\n    open('mark', 'w')\n    assert seen or fresh.twice(1) == 2",
            ),
        ],
    );
    // Alone, so that a short limit cannot catch another test on a busy machine.
    project.user_settings("[prove]\ntimeout = 1");
    let hangs = "import calc, time\ndef test_a():\n    while calc.neg(1) == 1: time.sleep(1)";
    expect(
        &project,
        "calc.py",
        &[("inconclusive, timed out", "test_x.py", hangs)],
    );
}

const EACH_RESULT: &[(&str, &str, &str)] = &[
    (
        "introduced: script",
        "test_x.py",
        "import calc\nassert calc.neg(1) == -1",
    ),
    (
        "introduced: appended script",
        "tests/test_calc.py",
        "assert calc.neg(1) == -1",
    ),
    (
        "new-code: skipped on base",
        "test_x.py",
        "import calc, os, unittest\nclass T(unittest.TestCase):\n    def test_control(self): assert calc.fine()\n    @unittest.skipUnless(hasattr(calc, 'half'), '')\n    def test_a(self): assert calc.half(2) == 1",
    ),
    (
        "introduced: appended",
        "tests/test_calc.py",
        "    def test_new(self):\n        self.assertEqual(calc.neg(1), -1)",
    ),
    (
        "not-reproduced: appended",
        "tests/test_calc.py",
        "def test_new(): assert calc.add(1, 0) == 1",
    ),
    (
        "new-code: module",
        "tests/test_x.py",
        "from fresh import twice\ndef test_a(): assert twice(1) == 2",
    ),
    (
        "new-code: function",
        "tests/test_x.py",
        "import calc\ndef test_a(): assert calc.half(2) == 1",
    ),
    (
        "inconclusive, did not build",
        "tests/test_x.py",
        "from calc import nope\ndef test_a(): nope()",
    ),
];

#[test]
fn unittest_gives_each_result() {
    expect_repaired(&calc(), "calc.py", &repairs(), EACH_RESULT);
}

#[test]
fn pytest_gives_each_result() {
    let project = calc();
    with_pytest(&project);
    let needs_a_plugin = (
        "inconclusive: async",
        "test_x.py",
        "import calc\nasync def test_a(): assert calc.fine()",
    );
    project.write("leak.py", "def size(path): return len(open(path).read())\n");
    let fails_once_it_returns = (
        "new-code: leak",
        "test_x.py",
        "import leak, pytest\n@pytest.mark.filterwarnings('error')\ndef test_a(): assert leak.size(__file__)",
    );
    let closes = repair(
        "leak.py",
        "def size(path): return len(open(path).read())",
        "def size(path):\n    with open(path) as file: return len(file.read())",
    );
    let checked = expect_repaired(
        &project,
        "calc.py",
        &(repairs() + &closes),
        &[EACH_RESULT, &[needs_a_plugin, fails_once_it_returns]].concat(),
    );
    assert_eq!(checked.text("new-code: module", "runner"), "pytest");
    assert_contains(
        checked.text("new-code: module", "head_output"),
        "assert 1 == 2",
    );
}

#[test]
fn an_error_as_the_reviewed_module_loads_is_a_failure_but_a_missing_dependency_is_not() {
    let project = Project::with(&[("a.py", "N = 1\n"), ("b.py", "N = 1\n")]);
    project.write("a.py", "N = missing\n");
    project.write("b.py", "import not_installed\nN = 1\n");
    expect(
        &project,
        "a.py",
        &[
            (
                "introduced",
                "test_x.py",
                "import a\ndef test_a(): assert a.N == 1",
            ),
            (
                "inconclusive, dependency",
                "test_x.py",
                "import b\ndef test_a(): assert b.N == 1",
            ),
        ],
    );
}

#[test]
fn each_side_runs_its_own_code_despite_editable_installs() {
    for sandbox in ["auto", "landlock", "off"] {
        let project = Project::with(&[
            ("services/api/pyproject.toml", ""),
            (
                "services/api/src/api/__init__.py",
                "from shared import N\nfrom mapped import M\nfrom ._version import V\n",
            ),
            ("libs/one/lib/shared.py", "N = 1\n"),
            ("libs/two/mapped/__init__.py", "M = 1\n"),
            (".gitignore", "_version.py\n"),
        ]);
        project.user_settings(&format!("[prove]\nsandbox = '{sandbox}'"));
        project.write("services/api/src/api/_version.py", "# generated\nV = 1\n");
        let (packages, root) = (with_venv(&project), project.root.display());
        write(
            &packages.join("one.pth"),
            format!("{root}/libs/one/lib\nimport __editable___two_finder\n"),
        );
        write(
            &packages.join("__editable___two_finder.py"),
            format!(
                "import sys, importlib.util\nMAPPING = {{'mapped': '{root}/libs/two/mapped'}}\nclass Finder:\n    def find_spec(name, *_):\n        if name in MAPPING:\n            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')\nsys.meta_path.append(Finder)\n"
            ),
        );
        project.write("libs/one/lib/shared.py", "N = 2\n");
        project.write("libs/two/mapped/__init__.py", "M = 2\n");
        expect(
            &project,
            "libs/one/lib/shared.py",
            &[(
                "introduced",
                "services/api/tests/test_x.py",
                "import api\ndef test_a(): assert 1 in (api.N, api.M) and api.N == api.M",
            )],
        );
    }
}

#[test]
fn modules_in_src_do_not_hide_the_standard_librarys() {
    let project = Project::with(&[("src/json.py", ""), ("src/calc.py", BASE)]);
    project.write("src/calc.py", HEAD);
    expect(
        &project,
        "src/calc.py",
        &[(
            "introduced",
            "test_x.py",
            "from src import calc\ndef test_a(): assert calc.neg(1) == -1",
        )],
    );
}

#[test]
fn a_call_that_only_the_change_made_wrong_is_introduced() {
    let project = calc();
    project.write("calc.py", BASE.replace("add(a, b)", "add(a, *, b)"));
    let test = "import calc\ndef test_a(): assert calc.add(1, 2) == 3";
    expect(&project, "calc.py", &[("introduced", "test_x.py", test)]);
}

#[test]
fn the_environment_that_poetry_or_pipenv_keeps_for_the_project_is_used() {
    let project = Project::with(&[("calc.py", "import money\nN = 1\n")]);
    project.write("calc.py", "import money\nN = 2\n");
    write(&with_venv(&project).join("money.py"), "");
    let python = "import base64, hashlib, os; print(base64.urlsafe_b64encode(hashlib.sha256(os.getcwd().encode()).digest()).decode()[:8])";
    let mark = run(
        project
            .command(project.root.join(".venv/bin/python"))
            .args(["-c", python]),
        "",
    )
    .stdout;
    let poetrys = format!(".cache/pypoetry/virtualenvs/calc-{}-py3.11", mark.trim());
    let mut environment = project.root.join(".venv");
    for (place, owner, result) in [
        (&*poetrys, "", "introduced"),
        (".local/share/virtualenvs/calc-a", "", "inconclusive"),
        (
            ".local/share/virtualenvs/calc-b",
            project.root.to_str().unwrap(),
            "introduced",
        ),
    ] {
        let place = project.home.join(place);
        std::fs::create_dir_all(place.parent().unwrap()).unwrap();
        std::fs::rename(std::mem::replace(&mut environment, place), &environment).unwrap();
        write(&environment.join(".project"), owner);
        let test = "import calc\ndef test_a(): assert calc.N == 1";
        expect(&project, "calc.py", &[(result, "test_x.py", test)]);
    }
}
