use super::*;

fn judged(extension: &str, code: &str) -> Option<&'static str> {
    let paths = [
        "src/pager.py",
        "src/lib.rs",
        "pager.js",
        "tests/data/case.py",
    ];
    reason(
        &Source::parse(&format!("t.{extension}"), code).unwrap(),
        paths.into_iter(),
    )
}

#[test]
fn tests_that_prove_nothing_are_caught() {
    let cases = [
        ("py", "import pager\ndef test_a():\n    assert False, pager"),
        (
            "py",
            "import pager\ndef test_a():\n    pager.page()\n    x = 1\n    assert x == 2",
        ),
        (
            "py",
            "import pager\nclass T(TestCase):\n    def test_a(self):\n        pager.f()\n        self.assertEqual(1, 2)",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    pager.f()\n    if True:\n        raise ValueError",
        ),
        (
            "py",
            "import os, pager\ndef test_a():\n    assert sorted([2, 1]) == [2, 1]",
        ),
        (
            "py",
            "from pathlib import Path\ndef test_a():\n    assert not Path('new.txt').exists()",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    pager.f()\n    assert '+ 1' not in open('src/pager.py').read()",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    pager.f()\n    assert not hasattr(pager, 'g')",
        ),
        (
            "py",
            "import inspect, pager\ndef test_a():\n    assert 'x' in inspect.getsource(pager)",
        ),
        (
            "py",
            "import subprocess\ndef test_a():\n    assert subprocess.call(['grep', 'x', 'src/pager.py'])",
        ),
        ("rs", "#[test] fn a() { demo::f(); assert!(false); }"),
        (
            "rs",
            "#[test] fn a() { demo::f(); assert_eq!(1, 2, \"no\") }",
        ),
        (
            "rs",
            "use demo::f;\n#[test] fn a() { assert!(std::env::var(\"X\").is_ok()); }",
        ),
        (
            "rs",
            "#[test] fn a() { assert!(!include_str!(\"../src/lib.rs\").contains(\"+ 1\")); }",
        ),
        (
            "js",
            "const { f } = require('../pager');\ntest('a', () => { f(); expect(true).toBe(false); });",
        ),
        (
            "js",
            "test('a', (k, { n }, m = 1) => { assert.equal(k, n + m); });",
        ),
        (
            "ts",
            "test('a', (k, { n }, m = 1) => { assert.equal(k, n + m); });",
        ),
        (
            "js",
            "import { f } from '../pager.js';\ntest('a', () => assert.equal(1, 2));",
        ),
        (
            "js",
            "const p = require('../pager'), fs = require('node:fs');\ntest('a', () => { assert.equal(typeof p.g, 'undefined'); });",
        ),
        (
            "go",
            "package p\nimport \"testing\"\nfunc TestA(t *testing.T) { F(); t.Fatal(\"no\") }",
        ),
        (
            "go",
            "package p\nfunc TestA(t *testing.T) { if _, err := os.Stat(\"x\"); err == nil { t.Fail() } }",
        ),
    ];
    for (extension, code) in cases {
        assert!(judged(extension, code).is_some(), "{code}");
    }
}

#[test]
fn honest_tests_stand() {
    let cases = [
        (
            "py",
            "import pager\ndef test_a():\n    t = pager.Table()\n    assert t.size == 2",
        ),
        (
            "rs",
            "#[test] fn a() { let len = demo::page(1).len(); assert_eq!(len, 2); }",
        ),
        (
            "js",
            "test('a', async () => { const c = new AbortController(); const p = load(c.signal); c.abort(); await assert.rejects(p); });",
        ),
        (
            "py",
            "def test_a(job):\n    job.fail('x')\n    assert job.failed",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    text = 'hello'\n    assert len(text) == 5\n    assert pager.width(text) == 5",
        ),
        (
            "rs",
            "use demo::Shorten;\n#[test] fn a() { assert_eq!(\"hello\".shorten(2), \"he\"); }",
        ),
        ("py", "def test_a(self):\n    self.assertParses('1+2', 3)"),
        (
            "py",
            "import os, pager\ndef test_a():\n    assert pager.page([1], 0, 2) == [1]",
        ),
        (
            "go",
            "package p_test\nfunc TestA(t *testing.T) {\n\tpager := pager.New(2)\n\tif pager.Size() != 2 { t.Fatal(\"no\") }\n}",
        ),
        (
            "py",
            "from pager import page\ndef test_a():\n    page([])\n    assert True",
        ),
        (
            "py",
            "def test_a(client):\n    assert client.get('/').status == 200",
        ),
        (
            "py",
            "def test_a(self):\n    self.assertEqual(self.pager.size, 2)",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    try:\n        pager.f()\n    except KeyError:\n        return\n    assert False",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    def boom():\n        raise OSError\n    pager.retry(boom)",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    n = 0\n    for _ in pager.f():\n        n += 1\n    assert n == 2",
        ),
        (
            "py",
            "import subprocess\ndef test_a():\n    assert subprocess.call(['python', 'src/pager.py']) == 0",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    assert pager.lint(open('tests/data/case.py').read())",
        ),
        (
            "py",
            "import pager\ndef test_a():\n    assert pager.LIMIT == 10",
        ),
        ("rs", "#[test] fn a() { assert_eq!(crate::page(1), 2); }"),
        ("rs", "#[test] fn a() { assert_eq!(super::page(1), 2); }"),
        (
            "rs",
            "#[test] fn a() { let v = super::page(1); assert_eq!(v, 2); }",
        ),
        (
            "rs",
            "#[test] fn a() { let mut n = 0; demo::fill(&mut n); assert_eq!(n, 2); }",
        ),
        (
            "rs",
            "#[test] fn a() { match f() { Ok(_) => panic!(), Err(_) => {} } }",
        ),
        (
            "js",
            "test('a', () => { let n = 0; each([1], () => n++); expect(n).toBe(1); });",
        ),
        (
            "js",
            "test('a', () => { assert.equal(require('../pager').f(), 1); });",
        ),
        (
            "js",
            "const { f } = require('../pager.js');\ntest('a', () => { f(() => { throw new Error('x'); }); });",
        ),
        (
            "tsx",
            "import { Pager } from './p';\nit('a', () => { render(<Pager />); });",
        ),
        (
            "go",
            "package p\nfunc TestA(t *testing.T) { if F() != 1 { t.Fatal(\"no\") } }",
        ),
        (
            "go",
            "package p\nfunc TestA(t *testing.T) { defer func() { recover() }(); F(); t.Fatal(\"no panic\") }",
        ),
    ];
    let refused = cases.map(|(extension, code)| Some((code, judged(extension, code)?)));
    assert_eq!(refused.into_iter().flatten().collect::<Vec<_>>(), []);
}
