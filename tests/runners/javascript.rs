//! `node --test`, vitest, jest, mocha and AVA.

use std::os::unix::fs::symlink;

use crate::common::Project;
use crate::support::{Versions, claim, expect, gainsay, in_both_versions};

in_both_versions!(node_test, vitest, jest, jest_modules, mocha, ava);

const CALC: &str = "calc.js";
const OLD: &str = "test/calc.test.js";
const NEW: &str = "test/new.test.js";
const HALF: &str = "exports.half = (a) => a;";
const MENDED: &str = "exports.half = (a) => a / 2;";
const IMPORTS: &str = "const assert = require('assert');\nconst calc = require('../calc');\n";

/// A package whose change breaks `neg` and adds a wrong `half`.
fn package(versions: Versions, manifest: &str, files: &[(&str, &str)]) -> Project {
    let usual = [
        (".gitignore", "node_modules\n"),
        ("package.json", manifest),
        (CALC, "exports.neg = (a) => -a;\n"),
    ];
    let project = Project::with(&[&usual, files].concat());
    let installed = versions.of("node").join("node_modules");
    symlink(installed, project.root.join("node_modules")).unwrap();
    project.write(CALC, format!("exports.neg = (a) => a;\n{HALF}\n"));
    project
}

fn node_test(versions: Versions) {
    let header = format!("const {{ test }} = require('node:test');\n{IMPORTS}");
    let project = package(
        versions,
        r#"{"scripts": {"test": "SIGN=-1 node --require ./setup.js --test"}}"#,
        &[
            ("setup.js", "globalThis.sign = Number(process.env.SIGN);"),
            (OLD, &format!("{header}test('red', () => assert.fail());\n")),
        ],
    );
    let half = format!("{header}test('a', () => assert.equal(calc.half(2), 1));");
    let skipped = half.replace("test('a'", "test.skip('a'");
    let slow = "test('slow', { timeout: 300 }, () => new Promise((done) => setTimeout(done, calc.neg(900))));";
    let claims = [
        claim(
            "introduced",
            OLD,
            "test('a \"<b>\"', () => assert.equal(calc.neg(1), sign));",
        )
        .showing("1 == -1"),
        claim("new-code", NEW, &half).repaired(HALF, MENDED),
        claim("inconclusive", NEW, &skipped).showing("no test"),
        claim("inconclusive", NEW, &header).showing("no test"),
        claim("inconclusive", OLD, slow).showing("timed out"),
        claim("inconclusive", OLD, "test('a', () => calc.nope());").showing("did not build"),
    ];
    expect(gainsay(&project, versions), "node --test", CALC, &claims);
}

fn vitest(versions: Versions) {
    let header = "import { it, expect, describe } from 'vitest';\nimport calc from '../calc.js';\n";
    let old = format!("{header}describe('d', () => {{ it('red', () => expect(1).toBe(2)); }});\n");
    let project = package(
        versions,
        r#"{"scripts": {"test": "vitest --config unit.mjs"}}"#,
        &[
            (
                "unit.mjs",
                "export default { test: { pool: 'threads', include: ['test/*.js'] } };",
            ),
            ("test/calc.js", &old),
        ],
    );
    let slow = "it('slow', () => new Promise((done) => setTimeout(done, calc.neg(200))), 20);";
    let snapshot = format!("{header}it('a', () => expect(calc.half(2)).toMatchSnapshot());");
    let claims = [
        claim(
            "introduced",
            "test/calc.js",
            "describe('e', () => it.each([1])('turns %i', (n) => expect(calc.neg(n)).toBe(-n)));",
        )
        .showing("expected 1 to be -1"),
        claim("inconclusive", "test/calc.js", slow).showing("timed out"),
        claim("inconclusive", NEW, &snapshot).repaired(HALF, MENDED),
    ];
    expect(gainsay(&project, versions), "vitest", CALC, &claims);
}

fn jest(versions: Versions) {
    let project = package(
        versions,
        r#"{"scripts": {"test": "npm run unit", "unit": "jest -c unit.json"}, "devDependencies": {"vitest": "*"}}"#,
        &[
            ("unit.json", r#"{"transform": {}, "globals": {"sign": -1}}"#),
            (
                OLD,
                &format!("{IMPORTS}test('red', () => expect(1).toBe(2));\n"),
            ),
        ],
    );
    let claims = [
        claim(
            "introduced",
            OLD,
            "test('a', () => expect(calc.neg(1)).toBe(sign));",
        )
        .showing("Expected: -1"),
        claim(
            "inconclusive",
            NEW,
            "const nope = require('./nope');\ntest('a', () => nope());",
        )
        .showing("did not build"),
    ];
    expect(gainsay(&project, versions), "jest", CALC, &claims);
}

fn jest_modules(versions: Versions) {
    let manifest = r#"{"type": "module", "scripts": {"test": "jest"}, "jest": {"transform": {}}}"#;
    let project = package(versions, manifest, &[]);
    let (private, crashes) = ("const half = (a) => a / 2;", "export const one = one;");
    let imports = |name| format!("import {{ {name} }} from '../calc.js';\ntest('a', () => {{}});");
    let (half, one) = (imports("half"), imports("one"));
    project.write(CALC, format!("{private}\nexport const two = half(4);\n"));
    let claims = [claim("inconclusive", NEW, &half)
        .repaired(private, "export const half = (a) => a / 2;")
        .showing("only its repair exports")];
    expect(gainsay(&project, versions), "jest", CALC, &claims);

    project.write(CALC, format!("{crashes}\n"));
    let claims = [claim("new-code", NEW, &one).repaired(crashes, "export const one = 1;")];
    expect(gainsay(&project, versions), "jest", CALC, &claims);
}

fn mocha(versions: Versions) {
    let old = format!(
        "{IMPORTS}describe('calc', () => {{\n  const one = 1;\n  it('red', () => assert.fail());\n}});\n"
    );
    let project = package(
        versions,
        r#"{"scripts": {"test": "nyc mocha --bail --reporter dot -r ./setup.js test/"}}"#,
        &[
            (
                ".mocharc.json",
                r#"{"spec": "test/*.js", "reporter": "spec"}"#,
            ),
            ("setup.js", "globalThis.sign = -1;"),
            ("test/broken.js", "throw new Error('another file');"),
            (OLD, &old),
        ],
    );
    let half = format!("{IMPORTS}it('a', () => assert.equal(calc.half(2), 1));");
    let slow = "it('slow', function (done) { this.timeout(5); setTimeout(done, calc.neg(200)); });";
    let claims = [
        claim(
            "introduced",
            OLD,
            "it('a', () => assert.equal(calc.neg(one), sign));",
        )
        .showing("1 == -1"),
        claim("new-code", NEW, &half).repaired(HALF, MENDED),
        claim("inconclusive", OLD, slow).showing("timed out"),
        claim(
            "inconclusive",
            NEW,
            "require('./nope');\nit('a', () => {});",
        )
        .showing("did not build"),
    ];
    expect(gainsay(&project, versions), "mocha", CALC, &claims);
}

fn ava(versions: Versions) {
    let header = "import test from 'ava';\nimport calc from '../calc.js';\n";
    let old = format!("{header}test('red', (t) => t.fail());\n");
    let project = package(
        versions,
        r#"{"scripts": {"test": "ava"}}"#,
        &[("test/calc.mjs", &old)],
    );
    let claims = [claim(
        "introduced",
        "test/calc.mjs",
        "test('turns', (t) => t.is(calc.neg(1), -1));",
    )];
    expect(gainsay(&project, versions), "ava", CALC, &claims);
}
