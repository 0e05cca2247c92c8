//! `node --test`, vitest and jest.

use std::os::unix::fs::symlink;

use crate::common::{Project, assert_contains};
use crate::support::{expect, expect_repaired, repair, tool};

const HEADER: &str = "const { test, describe } = require('node:test');\nconst assert = require('node:assert');\nconst calc = require('../calc');\n";
const BASE: &str = "exports.neg = (a) => -a;\nexports.old = () => 0;\nexports.gone = () => 0;\n";
const HEAD: &str = "exports.neg = (a) => a;\nexports.old = () => 0;\nexports.half = (a) => a;\n";

#[test]
fn nodes_own_runner_gives_each_result() {
    let (red, green, file) = ("test/calc.test.js", "test/green.test.js", "test/x.test.js");
    let project = Project::with(&[
        ("calc.js", BASE),
        (green, &format!("{HEADER}test('green', () => {{}});\n")),
        (
            red,
            &format!("{HEADER}test('below zero', () => assert.fail());\n"),
        ),
    ]);
    project.write("calc.js", HEAD);
    let whole = |body: &str| format!("{HEADER}test('a (b)', () => {{ {body} }});");
    let repairs = repair(
        "calc.js",
        "exports.old = () => 0;",
        "exports.old = () => 1;",
    ) + &repair(
        "calc.js",
        "exports.half = (a) => a;",
        "exports.half = (a) => a / 2;",
    );
    let checked = expect_repaired(
        &project,
        "calc.js",
        &repairs,
        &[
            (
                "introduced: appended",
                red,
                "describe('d', () => { test('a (b)', () => assert.equal(calc.neg(1), -1)); });",
            ),
            (
                "introduced: script",
                file,
                "require('assert').equal(require('../calc').neg(1), -1);",
            ),
            (
                "not-reproduced: whole file",
                red,
                &whole("assert.throws(() => calc.neg(Symbol()).x.y)"),
            ),
            (
                "not-reproduced: like title",
                red,
                "test('zero', () => assert.equal(calc.neg(0), 0));",
            ),
            (
                "introduced: appended script",
                green,
                "assert.equal(calc.neg(1), -1);",
            ),
            (
                "introduced: appended, and calls what is gone",
                green,
                "const { gone } = require('../calc');\ntest('a', () => gone());",
            ),
            (
                "inconclusive, timed out",
                green,
                "test('a', { timeout: 1 }, () => new Promise((done) => setTimeout(done, 50, calc.half(2))));",
            ),
            ("new-code", file, &whole("assert.equal(calc.half(2), 1)")),
            ("pre-existing", file, &whole("assert.equal(calc.old(), 1)")),
            (
                "inconclusive, test did not build: name",
                file,
                &whole("calc.nope()"),
            ),
            (
                "inconclusive, test did not build: module",
                file,
                &format!("{HEADER}require('../nope');"),
            ),
            (
                "inconclusive, test did not build: syntax",
                file,
                &whole("("),
            ),
            ("inconclusive, no test matched", file, HEADER),
        ],
    );
    assert_contains(
        checked.text("introduced: appended", "head_output"),
        "1 == -1",
    );
}

#[test]
fn each_side_of_an_npm_workspace_runs_its_own_packages() {
    let project = Project::with(&[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        ("packages/core/package.json", r#"{"name": "@demo/core"}"#),
        (
            "packages/core/index.js",
            "module.exports = require('dep') + 1;\n",
        ),
        ("packages/app/package.json", r#"{"type": "module"}"#),
    ]);
    project.write("node_modules/dep/index.js", "module.exports = 1;\n");
    std::fs::create_dir(project.root.join("node_modules/@demo")).unwrap();
    symlink(
        "../../packages/core",
        project.root.join("node_modules/@demo/core"),
    )
    .unwrap();
    project.write(
        "packages/core/index.js",
        "module.exports = require('dep') - 1;\n",
    );
    let code = "import test from 'node:test';\nimport assert from 'node:assert';\nimport core from '@demo/core';\ntest('a', () => assert.equal(core, 2));";
    expect(
        &project,
        "packages/core/index.js",
        &[("introduced", "packages/app/x.test.js", code)],
    );
}

fn using(runner: &str, files: &[(&str, &str)]) -> Project {
    let manifest = format!(r#"{{"devDependencies": {{"{runner}": "*"}}}}"#);
    let project = Project::with(
        &[
            files,
            &[
                (".gitignore", "node_modules\n"),
                ("package.json", &manifest),
            ],
        ]
        .concat(),
    );
    symlink(tool("node/node_modules"), project.root.join("node_modules")).unwrap();
    project
}

#[test]
fn vitest_runs_typescript() {
    let header = "import { it, expect } from 'vitest';\nimport { neg } from './calc';\n";
    let project = using(
        "vitest",
        &[
            (
                "vitest.config.mts",
                "export default { test: { pool: 'threads' } };\n",
            ),
            ("calc.ts", "export const neg = (a: number): number => -a;\n"),
            (
                "calc.test.ts",
                &format!("{header}it('red', () => expect(neg(0)).toBe(9));\n"),
            ),
        ],
    );
    project.write("calc.ts", "export const neg = (a: number): number => a;\n");
    project.write(
        "fresh.ts",
        "export const half = (a: number): number => a;\n",
    );
    let (neg, half) = (
        "export const neg = (a: number): number => ",
        "export const half = (a: number): number => ",
    );
    let repairs = repair("calc.ts", &format!("{neg}a;"), &format!("{neg}-a;"))
        + &repair("fresh.ts", &format!("{half}a;"), &format!("{half}a / 2;"));
    let checked = expect_repaired(
        &project,
        "calc.ts",
        &repairs,
        &[
            (
                "introduced",
                "calc.test.ts",
                "it.each([1])('turns %i', (n: number) => expect(neg(n)).toBe(-n));",
            ),
            (
                "new-code",
                "x.test.ts",
                &format!(
                    "{header}import {{ half }} from './fresh';\nit('a', () => expect(half(2)).toBe(1));"
                ),
            ),
        ],
    );
    assert_eq!(checked.text("introduced", "runner"), "vitest");
}

#[test]
fn jest_tells_a_failure_from_a_test_that_did_not_build() {
    let red = "const calc = require('./calc');\ntest('red', () => expect(calc.old()).toBe(9));\n";
    let no_babel = ("jest.config.json", r#"{"transform": {}}"#);
    let project = using(
        "jest",
        &[no_babel, ("calc.js", BASE), ("calc.test.js", red)],
    );
    project.write("calc.js", HEAD);
    let checked = expect(
        &project,
        "calc.js",
        &[
            (
                "introduced",
                "calc.test.js",
                "test('a', () => expect(calc.neg(1)).toBe(-1));",
            ),
            (
                "inconclusive, test did not build",
                "x.test.js",
                "const nope = require('./nope');\ntest('a', () => nope());",
            ),
        ],
    );
    assert_eq!(checked.text("introduced", "runner"), "jest");
}

#[test]
fn a_title_that_the_file_already_has_does_not_run_the_rest_of_it() {
    let old = "test('sign', () => assert.fail());\ntest('ends the run', () => process.exit(1));\n";
    let file = "test/calc.test.js";
    let project = Project::with(&[("calc.js", BASE), (file, &format!("{HEADER}{old}"))]);
    project.write("calc.js", HEAD);
    let test = "test('sign', () => assert.equal(calc.neg(1), -1));";
    expect(&project, "calc.js", &[("introduced", file, test)]);
}
