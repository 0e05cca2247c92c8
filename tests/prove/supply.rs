//! What git ignores and tests need: generated modules, built packages, and installed copies.

use std::os::unix::fs::symlink;

use crate::common::{Project, assert_contains, assert_lacks, write};
use crate::support::{expect, expect_repaired, repair, with_venv};

const TOTAL: &str = "import cart\ndef test_a(): assert cart.total([1, 2]) == 3";

#[test]
fn a_generated_module_is_supplied_and_a_secret_never_is() {
    let total =
        |more: &str| format!("def total(xs): return sum(xs) + X{more}\nfrom api_pb2 import X\n");
    let ignored =
        "api_pb2.py\nlib/secrets.py\n*.sql\n.env\nlocal_settings.py\nclient.py\ninstance/\ndist/\n";
    let project = Project::with(&[("cart.py", &total("")), (".gitignore", ignored)]);
    let random: String = std::iter::repeat_with(fastrand::alphanumeric)
        .take(20)
        .collect();
    project.write("api_pb2.py", "X = 0\n");
    project.write(".env", format!("DB_PASSWORD={random}\n"));
    project.write("local_settings.py", "HOST = 'mine'\n");
    project.write("lib/tracked.py", "");
    project.write("lib/secrets.py", "WORD = 'mine'\n");
    project.write("dump.sql", "select 1;\n");
    project.write("instance/config.py", "HOST = 'mine'\n");
    project.write("client.py", format!("password = 'x{random}'\n"));
    project.write("dist/bundle.js", format!("go('{random}')\n"));
    project.write("cart.py", total(" + 1"));
    let lists = "import glob, os\ndef test_a(): assert 0, (os.listdir(), glob.glob('*/*'))";
    let checked = expect(
        &project,
        "cart.py",
        &[
            ("introduced", "test_x.py", TOTAL),
            ("inconclusive", "test_x.py", lists),
        ],
    );
    let seen = checked.text("inconclusive", "head_output");
    assert_contains(seen, "api_pb2.py");
    for name in [
        ".env",
        "secrets.py",
        "dump.sql",
        "local_settings",
        "config.py",
        "client.py",
        "bundle.js",
    ] {
        assert_lacks(seen, name);
    }
}

#[test]
fn an_ignored_folder_is_there_to_write_in_without_its_files() {
    let logs = "open('data/logs/cart', 'w')\nassert __import__('os').listdir('spool') == []\n";
    let cart = |total: &str| format!("def total(xs): return {total}\n{logs}");
    let project = Project::with(&[
        ("cart.py", &cart("sum(xs)")),
        (".gitignore", "data\nspool/\n"),
    ]);
    project.write("data/logs/old", "");
    project.write("data/rates", "1");
    std::fs::create_dir(project.root.join("spool")).unwrap();
    project.write("cart.py", cart("sum(xs) + 1"));
    expect(&project, "cart.py", &[("introduced", "test_x.py", TOTAL)]);

    project.write("cart.py", cart("sum(xs) * int(open('data/rates').read())"));
    let tests = [("inconclusive, may need data/", "test_x.py", TOTAL)];
    expect(&project, "cart.py", &tests);
}

/// A project whose ignored `rate.py` is made from `rate.txt`, and was made before the change.
fn with_stale_module(more: &[(&str, &str)]) -> Project {
    let files = [
        (
            "cart.py",
            "def total(xs): return sum(xs) + rate.X\nimport rate\n",
        ),
        ("rate.txt", "X = 0\n"),
        (".gitignore", "rate.py\n"),
    ];
    let project = Project::with(&[&files, more].concat());
    project.write("rate.py", "X = 0\n");
    project
}

#[test]
fn a_generated_module_is_built_again_when_the_change_touches_its_source() {
    for way in [
        ("Makefile", "rate.py: rate.txt\n\tcp rate.txt rate.py\n"),
        (".gainsay.toml", "[prove]\nbuild = 'cp rate.txt rate.py'\n"),
    ] {
        let project = with_stale_module(&[way]);
        project.write("rate.txt", "X = 1\n");
        expect(&project, "rate.txt", &[("introduced", "test_x.py", TOTAL)]);
    }
}

#[test]
fn a_stale_module_that_nothing_builds_neither_proves_nor_clears() {
    let project = with_stale_module(&[]);
    project.write("rate.txt", "X = 1\nY = 0\n");
    let tests = [("inconclusive, set `build`", "test_x.py", TOTAL)];
    expect(&project, "rate.txt", &tests);
    project.write(
        "cart.py",
        "def total(xs): return sum(xs) + rate.Y\nimport rate\n",
    );
    expect(&project, "cart.py", &tests);
}

const CORE: &str = "packages/core/src/index.js";
const ADDS: &str = "exports.add = (a, b) => a + b;";
const SUBTRACTS: &str = "exports.add = (a, b) => a - b;";
const APP_TEST: &str =
    "require('node:test')('a', () => require('assert').equal(require('.').sum, 3));";

fn workspace() -> Project {
    let core =
        r#"{"name": "core", "main": "dist/index.js", "scripts": {"build": "cp -R src dist"}}"#;
    let project = Project::with(&[
        (".gitignore", "node_modules\ndist\n"),
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        ("packages/core/package.json", core),
        (CORE, ADDS),
        (
            "packages/app/package.json",
            r#"{"dependencies": {"core": "file:../core"}}"#,
        ),
        (
            "packages/app/index.js",
            "exports.sum = require('core').add(1, 2);\n",
        ),
    ]);
    project.write(CORE, SUBTRACTS);
    project
}

#[test]
fn a_workspace_package_is_built_from_each_sides_sources() {
    for state in ["unbuilt", "stale", "installed as a copy"] {
        let project = workspace();
        if state == "installed as a copy" {
            project.write("node_modules/core/index.js", ADDS);
        } else {
            std::fs::create_dir(project.root.join("node_modules")).unwrap();
            symlink("../packages/core", project.root.join("node_modules/core")).unwrap();
        }
        if state == "stale" {
            project.write("packages/core/dist/index.js", ADDS);
        }
        let tests = [("introduced", "packages/app/x.test.js", APP_TEST)];
        let checked = expect_repaired(&project, CORE, &repair(CORE, SUBTRACTS, ADDS), &tests);
        assert_eq!(
            checked.claim("introduced")["repair"]["verified"],
            true,
            "{state}"
        );
    }
}

#[test]
fn a_python_sibling_installed_as_a_copy_resolves_to_the_reviewed_code() {
    let (core, adds) = (
        "libs/core/src/core/__init__.py",
        "def add(xs): return sum(xs)\n",
    );
    let project = Project::with(&[
        ("libs/core/pyproject.toml", ""),
        (core, adds),
        ("app/pyproject.toml", ""),
        ("app/cart.py", "from core import add as total\n"),
    ]);
    write(&with_venv(&project).join("core/__init__.py"), adds);
    project.write(core, "def add(xs): return sum(xs) + 1\n");
    expect(&project, core, &[("introduced", "app/test_x.py", TOTAL)]);
}
